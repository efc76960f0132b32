//! Tells an edge list without a header from the other formats that are rows of integers.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use jcuhash::Result;

use super::cells::Cells;
use super::comments::count_vertices;
use super::{EdgeFile, number};

/// Two ids, a weight and a time. Wider rows are more likely those of a matrix or an adjacency list.
const MAX_COLUMNS: usize = 4;

const COUNTS: &str = "counts, or an edge? Delete the line, or pass `EDGE_LIST`";
const METIS: &str = "the counts of a METIS file, or an edge? Pass `METIS` or `EDGE_LIST`";
const MATRIX: &str = "the size of a matrix, or an edge? Pass `MATRIX_MARKET` or `EDGE_LIST`";
const ADJACENCY: &str = "an adjacency list or matrix, which is not read, or an edge list? For that, pass `EDGE_LIST`";

/// What is kept of the rows to judge them.
pub struct Lookalike {
    /// The first row, or nothing unless it is all integers.
    first: Vec<i64>,
    rows: i64,
    /// While the rows could be those of an adjacency list, a sum in which an arc cancels its reverse.
    unmatched_arcs: Option<u64>,
}

impl Lookalike {
    pub fn new(first_row: &Cells) -> Lookalike {
        let first: Vec<_> =
            first_row.iter().map(|cell| number::id(cell).ok()).collect::<Option<_>>().unwrap_or_default();
        Lookalike { unmatched_arcs: (first.len() > 2).then_some(0), first, rows: 0 }
    }

    /// Whether the rows start as those of an adjacency list may, which a spreadsheet pads with empty cells.
    pub fn is_all_integers(&self) -> bool {
        !self.first.is_empty()
    }

    pub fn note(&mut self, row: &Cells) {
        self.unmatched_arcs = self.unmatched_arcs.and_then(|sum| {
            let hash = |arc: (i64, i64)| BuildHasherDefault::<DefaultHasher>::new().hash_one(arc);
            let mut ids = row.iter().map(number::integer);
            let vertex = ids.next()?.filter(|&vertex| Some(vertex) == self.first[0].checked_add(self.rows))?;
            ids.try_fold(sum, |sum, other| {
                let other = other.filter(|&other| other != vertex)?;
                Some(sum.wrapping_add(hash((vertex, other))).wrapping_sub(hash((other, vertex))))
            })
        });
        self.rows += 1;
    }

    /// The question that a whole file with equally long rows leaves open. `lines` is how many follow the first row.
    pub fn doubt(&self, file: &EdgeFile, lines: i64) -> Result<Option<&'static str>> {
        let (rows, from, to) = (file.rows() - 1, &file.from[1..], &file.to[1..]);
        let within = |least: i64, greatest: i64| from.iter().chain(to).all(|id| (least..=greatest).contains(id));
        let has_vertices = |count: i64| -> Result<bool> {
            Ok(count > 1 && (within(1, count) || within(0, count - 1) || count_vertices(from, to)? == count))
        };
        // A METIS line may start with a weight, and have one after each neighbour. That of a lone vertex is empty.
        let width = self.first.len() as i64;
        let has_arcs = |arcs| [width, width - 1, width / 2, (width - 1) / 2].iter().any(|each| arcs == rows * each);
        Ok(match *self.first {
            _ if self.first.len() > MAX_COLUMNS => Some(ADJACENCY),
            [vertices, 0, ..] if rows == 0 => (vertices > 1 && lines == vertices).then_some(METIS),
            _ if rows == 0 => None,
            [vertices, edges] if edges == rows && has_vertices(vertices)? => Some(COUNTS),
            // As an edge the size is a loop, so the readings agree if the rows name every vertex.
            [height, width, entries] if height == width && entries == rows && within(1, height) => {
                (count_vertices(&file.from, &file.to)? != height).then_some(MATRIX)
            }
            [height, width, entries]
                if (entries == rows || (height == width && entries > rows))
                    && within(1, height.max(width))
                    && height.min(width) > 1 =>
            {
                Some(MATRIX)
            }
            [vertices @ (2..), edges @ (1..), format @ (0 | 1 | 10 | 11 | 100 | 101 | 110 | 111), ..]
                if (rows == vertices || format == 0 && rows < vertices && within(1, vertices))
                    && has_arcs(edges.saturating_mul(2)) =>
            {
                Some(METIS)
            }
            [0 | 1, 0 | 1, _, ..] if rows + 1 == width && within(0, 1) => Some(ADJACENCY),
            _ => (self.unmatched_arcs == Some(0)).then_some(ADJACENCY),
        })
    }
}
