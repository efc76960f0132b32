//! What a graph and its set should be, from the standard library's collections and the order that the docs give.

use std::collections::{BTreeMap, BTreeSet};

pub type Edges = Vec<(i64, i64)>;

pub struct Model(BTreeMap<i64, BTreeSet<i64>>);

pub fn hash(id: i64) -> u64 {
    let mut bits = id as u64;
    for _ in 0..2 {
        bits = (bits ^ (bits >> 32)).wrapping_mul(0xd6e8_feb8_6659_fd93);
    }
    bits ^ (bits >> 32)
}

impl Model {
    pub fn new(edges: &Edges) -> Model {
        let mut neighbours = BTreeMap::<i64, BTreeSet<i64>>::new();
        for (from, to) in edges.iter().flat_map(|&(from, to)| [(from, to), (to, from)]) {
            neighbours.entry(from).or_default().extend((from != to).then_some(to));
        }
        Model(neighbours)
    }

    pub fn vertices(&self) -> Vec<i64> {
        self.0.keys().copied().collect()
    }

    pub fn edges(&self) -> Edges {
        self.0.iter().flat_map(|(&from, all)| all.range(from..).map(move |&to| (from, to))).collect()
    }

    /// Independent and maximal, since each vertex is taken exactly if no neighbour is.
    pub fn set(&self) -> Vec<i64> {
        let mut order = self.vertices();
        order.sort_by_cached_key(|id| (self.0[id].len(), hash(*id)));
        let mut set = BTreeSet::new();
        for id in order {
            if !self.0[&id].iter().any(|other| set.contains(other)) {
                set.insert(id);
            }
        }
        set.into_iter().collect()
    }
}
