//! Finding the set.

use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::Relaxed;

use jcuhash::Result;
use jcuhash::extension::{Lifetime, Span, Work, elements, elements_mut, span_of};

use super::tabulate;
use crate::adjacency::Adjacency;
use crate::status::{Encoding, LAST_LEVEL, OUT, tie_breaker};

/// Rounds go on while each settles at least this share of the open vertices, which bounds their work.
const WORTHWHILE_SHARE: usize = 8;

/// Sets every vertex's status to in or out. Threads work in rounds as the GPU's do, and what those leave is taken in
/// order by one.
///
/// # Safety
/// The graph, which has a vertex, and `statuses`, a byte for each, lie on the device. Those are this call's alone.
pub unsafe fn decide(work: &Work, graph: &Adjacency, encoding: Encoding, statuses: Span) -> Result<()> {
    let list = work.array(statuses.len(), 4, Lifetime::Scratch)?;
    // SAFETY: the caller's promise; and a graph does not change.
    let (search, mut open) = unsafe {
        let (ids, offsets) = (elements(span_of(&graph.ids)), elements::<u32>(span_of(&graph.offsets)));
        tabulate(work, elements_mut(statuses), |vertex| encoding.initial(offsets[vertex + 1] - offsets[vertex]))?;
        let (neighbours, statuses) = (elements(span_of(&graph.neighbours)), elements(statuses));
        (Search { ids, offsets, neighbours, statuses, encoding }, elements_mut::<u32>(list.span()))
    };
    tabulate(work, open, |vertex| vertex as u32)?;
    loop {
        let before = open.len();
        open = search.round(work, open)?;
        if before - open.len() <= before / WORTHWHILE_SHARE {
            break;
        }
    }
    open.sort_unstable_by_key(|&vertex| search.rank(vertex));
    open.iter().filter(|&&vertex| search.is_open(vertex)).for_each(|&vertex| search.join(vertex));
    Ok(())
}

struct Search<'a> {
    ids: &'a [i64],
    offsets: &'a [u32],
    neighbours: &'a [u32],
    statuses: &'a [AtomicU8],
    encoding: Encoding,
}

impl Search<'_> {
    fn neighbours(&self, vertex: u32) -> &[u32] {
        &self.neighbours[self.offsets[vertex as usize] as usize..self.offsets[vertex as usize + 1] as usize]
    }

    fn status(&self, vertex: u32) -> u8 {
        self.statuses[vertex as usize].load(Relaxed)
    }

    fn is_open(&self, vertex: u32) -> bool {
        self.encoding.is_open(self.status(vertex))
    }

    /// The vertex's place in the order.
    fn rank(&self, vertex: u32) -> (usize, u64) {
        (self.neighbours(vertex).len(), tie_breaker(self.ids[vertex as usize]))
    }

    /// Whether a neighbour is in the set, or open and before the vertex.
    fn is_held_back(&self, vertex: u32) -> bool {
        let level = (self.neighbours(vertex).len() as u32).min(LAST_LEVEL);
        self.neighbours(vertex).iter().any(|&other| {
            let its_level = self.encoding.level(self.status(other));
            its_level < level || its_level == level && self.rank(other) < self.rank(vertex)
        })
    }

    fn join(&self, vertex: u32) {
        self.statuses[vertex as usize].store(self.encoding.inside(), Relaxed);
        // Reading first spares the other cores their copies of a hub's line.
        for &other in self.neighbours(vertex).iter().filter(|&&other| self.status(other) != OUT) {
            self.statuses[other as usize].store(OUT, Relaxed);
        }
    }

    /// Tries each of the vertices that is open, and returns those that were held back.
    fn round<'a>(&self, work: &Work, vertices: &'a mut [u32]) -> Result<&'a mut [u32]> {
        let team = work.team(vertices.len() as u64);
        let task_len = team.task_len(vertices.len());
        let mut held = vec![0; vertices.len().div_ceil(task_len)];
        team.run(vertices.chunks_mut(task_len).zip(&mut held), |(part, held)| {
            let mut kept = 0;
            for index in 0..part.len() {
                match part[index] {
                    vertex if !self.is_open(vertex) => {}
                    vertex if !self.is_held_back(vertex) => self.join(vertex),
                    vertex => (part[kept], kept) = (vertex, kept + 1),
                }
            }
            *held = kept;
        });
        let mut len = 0;
        for (first, count) in (0..).step_by(task_len).zip(held) {
            vertices.copy_within(first..first + count, len);
            len += count;
        }
        Ok(&mut vertices[..len])
    }
}
