//! The graphs, and the check of a set. Each edge follows from its row alone, so the threads do not change a graph.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use rayon::prelude::*;

const SEED: u64 = 1;

/// Graph500's chances of the first quadrant, the first two and the first three: 0.57, 0.19, 0.19 and 0.05 summed.
const QUADRANT_BOUNDS: [f64; 3] = [0.57, 0.76, 0.95];

#[derive(Clone, Copy)]
pub enum Shape {
    /// A square grid whose borders wrap around, with its ids row by row.
    Torus { side: usize },
    /// 2^`scale` vertices, and edges whose ends are drawn evenly.
    Uniform { scale: u32, edges: usize },
    /// 2^`scale` vertices, and edges whose ends are drawn a bit at a time. The ids are not permuted.
    Rmat { scale: u32, edges: usize },
}

/// Edges as drawn, with their repeats and loops. Every id below `vertices` occurs.
pub struct Edges {
    pub vertices: usize,
    pub from: Vec<i64>,
    pub to: Vec<i64>,
}

/// The output of SplitMix64 at this position.
fn random_bits(position: usize) -> u64 {
    let mut bits = SEED.wrapping_add((position as u64 + 1).wrapping_mul(0x9E37_79B9_7F4A_7C15));
    bits = (bits ^ (bits >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    bits = (bits ^ (bits >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
    bits ^ (bits >> 31)
}

/// Each vertex has two rows: its edge to the right, and its edge down.
fn torus_edge(side: usize, row: usize) -> (usize, usize) {
    let vertex = row / 2;
    let right = vertex - vertex % side + (vertex + 1) % side;
    (vertex, if row.is_multiple_of(2) { right } else { (vertex + side) % (side * side) })
}

fn uniform_edge(scale: u32, row: usize) -> (usize, usize) {
    let end = |position| (random_bits(position) >> (u64::BITS - scale)) as usize;
    (end(2 * row), end(2 * row + 1))
}

fn rmat_edge(scale: u32, row: usize) -> (usize, usize) {
    let bounds = QUADRANT_BOUNDS.map(|bound| (bound * u64::MAX as f64) as u64);
    let levels = scale as usize;
    (row * levels..(row + 1) * levels).map(random_bits).fold((0, 0), |(from, to), bits| {
        let quadrant = bounds.iter().filter(|&&bound| bits >= bound).count();
        (2 * from + quadrant / 2, 2 * to + quadrant % 2)
    })
}

impl Shape {
    pub fn name(&self) -> &'static str {
        match self {
            Shape::Torus { .. } => "torus",
            Shape::Uniform { .. } => "uniform",
            Shape::Rmat { .. } => "rmat",
        }
    }

    pub fn generate(self) -> Edges {
        match self {
            Shape::Torus { side } => Edges::new(side * side, 2 * side * side, |row| torus_edge(side, row)),
            Shape::Uniform { scale, edges } => Edges::new(1 << scale, edges, |row| uniform_edge(scale, row)),
            Shape::Rmat { scale, edges } => Edges::new(1 << scale, edges, |row| rmat_edge(scale, row)),
        }
    }
}

impl Edges {
    /// Adds a loop for each isolated vertex, since a graph has only the vertices that its edges name.
    pub fn new(vertices: usize, rows: usize, edge: impl Fn(usize) -> (usize, usize) + Sync + Send) -> Edges {
        let (from, to) = (0..rows).into_par_iter().map(edge).map(|(from, to)| (from as i64, to as i64)).unzip();
        let mut edges = Edges { vertices, from, to };
        let isolated = edges.vertices_except(edges.pairs().flat_map_iter(|(from, to)| [from, to]));
        edges.from.extend(&isolated);
        edges.to.extend(&isolated);
        edges
    }

    /// The edges without the loops.
    pub fn pairs(&self) -> impl ParallelIterator<Item = (usize, usize)> {
        let pairs = self.from.par_iter().zip(&self.to).map(|(&from, &to)| (from as usize, to as usize));
        pairs.filter(|(from, to)| from != to)
    }

    /// Both directions of each of [`Edges::pairs`].
    pub fn arcs(&self) -> impl ParallelIterator<Item = (usize, usize)> {
        self.pairs().flat_map_iter(|(from, to)| [(from, to), (to, from)])
    }

    fn vertices_except(&self, named: impl ParallelIterator<Item = usize>) -> Vec<i64> {
        let seen: Vec<_> = (0..self.vertices).map(|_| AtomicBool::new(false)).collect();
        // Reading first keeps the threads from fighting over a hub's cache line.
        named.filter(|&vertex| !seen[vertex].load(Relaxed)).for_each(|vertex| seen[vertex].store(true, Relaxed));
        (0..self.vertices).filter(|&vertex| !seen[vertex].load(Relaxed)).map(|vertex| vertex as i64).collect()
    }

    /// Zero only for a maximal independent set: the ids that repeat or are no vertex, the edges within the set, and the
    /// vertices that could join it.
    pub fn count_faults(&self, set: &[i64]) -> usize {
        let mut member = vec![false; self.vertices];
        let mut bad_ids = 0;
        for &id in set {
            match usize::try_from(id).ok().and_then(|vertex| member.get_mut(vertex)) {
                Some(member @ false) => *member = true,
                _ => bad_ids += 1,
            }
        }
        let within = self.pairs().filter(|&(from, to)| member[from] && member[to]).count();
        let unreached = self.vertices_except(self.arcs().filter(|&(from, _)| member[from]).map(|(_, to)| to));
        bad_ids + within + unreached.iter().filter(|&&vertex| !member[vertex as usize]).count()
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn a_torus_wraps_around_its_rows_and_columns() {
        let arcs: BTreeSet<_> = Shape::Torus { side: 4 }.generate().arcs().collect();
        let neighbours = |vertex| arcs.iter().filter(|arc| arc.0 == vertex).map(|arc| arc.1).collect::<Vec<_>>();
        assert_eq!(arcs.len(), 4 * 16);
        assert_eq!([0, 5, 15].map(neighbours), [[1, 3, 4, 12], [1, 4, 6, 9], [3, 11, 12, 14]]);
    }

    #[test]
    fn every_bit_of_the_ends_falls_into_the_quadrants_as_stated() {
        const SCALE: u32 = 8;
        const ROWS: usize = 100_000;
        for (shape, chances) in [
            (Shape::Uniform { scale: SCALE, edges: ROWS }, [0.25; 4]),
            (Shape::Rmat { scale: SCALE, edges: ROWS }, [0.57, 0.19, 0.19, 0.05]),
        ] {
            let edges = shape.generate();
            for bit in 0..SCALE {
                let mut shares = [0.0; 4];
                for (from, to) in edges.from.iter().zip(&edges.to).take(ROWS) {
                    shares[(2 * ((from >> bit) & 1) + ((to >> bit) & 1)) as usize] += 1.0 / ROWS as f64;
                }
                assert!(shares.iter().zip(chances).all(|(share, chance)| (share - chance).abs() < 0.01), "{shares:?}");
            }
        }
    }

    #[test]
    fn isolated_vertices_get_a_loop() {
        let edges = Edges::new(4, 1, |_| (2, 0));
        assert_eq!((edges.from, edges.to), (vec![2, 1, 3], vec![0, 1, 3]));
    }

    #[test]
    fn only_a_maximal_independent_set_has_no_faults() {
        let path_and_one = Edges::new(4, 2, |row| (row, row + 1));
        assert_eq!(path_and_one.count_faults(&[0, 2, 3]), 0);
        assert_eq!(path_and_one.count_faults(&[1, 3]), 0);
        for set in [&[0, 1, 3][..], &[0, 3], &[1], &[1, 3, 3], &[1, 3, 4], &[-1, 1, 3]] {
            assert_eq!(path_and_one.count_faults(set), 1, "{set:?}");
        }
    }
}
