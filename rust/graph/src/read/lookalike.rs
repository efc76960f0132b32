//! Tells an edge list without a header row from the other formats that are rows of integers.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use super::fields::Fields;
use super::{EdgeFile, id};

/// Two ids, a weight and a time. Wider rows are more likely those of a matrix or an adjacency list.
pub const MAX_COLUMNS: usize = 4;

/// What is kept of the rows to judge them.
pub struct Lookalike {
    /// The first row, or nothing unless it is all integers.
    first: Vec<i64>,
    /// While the rows could be those of an adjacency list, a sum in which an arc cancels its reverse.
    unmatched_arcs: Option<u64>,
}

impl Lookalike {
    pub fn new(fields: &Fields, first_row: &[u8]) -> Lookalike {
        let first =
            fields.iter(first_row).map(|field| id::parse(field).ok()).collect::<Option<Vec<_>>>().unwrap_or_default();
        Lookalike { unmatched_arcs: (first.len() > 2).then_some(0), first }
    }

    /// Takes in a row, and how many came before it.
    pub fn note(&mut self, fields: &Fields, row: &[u8], before: usize) {
        self.unmatched_arcs = self.unmatched_arcs.and_then(|sum| {
            let hash = |arc: (i64, i64)| BuildHasherDefault::<DefaultHasher>::new().hash_one(arc);
            let mut ids = fields.iter(row).map(id::integer);
            let vertex = ids.next()?.filter(|&vertex| Some(vertex) == self.first[0].checked_add(before as i64))?;
            ids.try_fold(sum, |sum, other| {
                let other = other.filter(|&other| other != vertex)?;
                Some(sum.wrapping_add(hash((vertex, other))).wrapping_sub(hash((other, vertex))))
            })
        });
    }

    /// What the file may be if its rows differ in length, the first time after `rows` rows.
    pub fn of_uneven_rows(&self, rows: usize, columns: usize) -> Option<&'static str> {
        match *self.first {
            [] => None,
            [height, width, _] if height == width && rows == 1 && columns == 2 => Some(BANNERLESS),
            _ => Some("a METIS file, an adjacency list, or edges below a line of counts"),
        }
    }

    /// What else a whole file with equally long rows could be. `lines` is how many follow the first row.
    pub fn of_even_rows(&self, file: &EdgeFile, lines: u64) -> Option<&'static str> {
        let rows = file.from.len() as i64 - 1;
        if rows < 1 {
            let is_edgeless = matches!(*self.first, [vertices, 0, ..] if vertices > 1 && lines == vertices as u64);
            return is_edgeless.then_some("a METIS file");
        }
        let within = |least: i64, greatest: i64| {
            file.from[1..].iter().chain(&file.to[1..]).all(|id| (least..=greatest).contains(id))
        };
        let numbered = |vertices: i64| vertices > 1 && (within(1, vertices) || within(0, vertices - 1));
        match *self.first {
            [vertices, edges] if edges == rows && numbered(vertices) => {
                Some("a METIS file, or edges below a line that counts the vertices and the edges")
            }
            [height, width, entries]
                if (entries == rows || (height == width && entries > rows))
                    && within(1, height.max(width))
                    && height.min(width) > 1 =>
            {
                Some(BANNERLESS)
            }
            [vertices, edges, format @ (0 | 1 | 10 | 11 | 100 | 101 | 110 | 111), ..]
                if self.is_regular_metis(vertices, edges, format, rows) && (format != 0 || within(1, vertices)) =>
            {
                Some("a METIS file")
            }
            _ if self.unmatched_arcs == Some(0) => Some("an adjacency list"),
            [0 | 1, 0 | 1, _, ..] if rows + 1 == self.first.len() as i64 && rows > 1 && within(0, 1) => {
                Some("an adjacency matrix")
            }
            _ => None,
        }
    }

    /// The digits of `format` say whether a row has a size, vertex weights, and a weight after each neighbour.
    fn is_regular_metis(&self, vertices: i64, edges: i64, format: i64, rows: i64) -> bool {
        let vertex_weights =
            format / 10 % 10 * self.first.get(3).map_or(1, |&count| count.clamp(1, MAX_COLUMNS as i64));
        let arc_fields = self.first.len() as i64 - format / 100 - vertex_weights;
        let per_arc = 1 + format % 10;
        // The row of a vertex without edges or weights is blank.
        (rows == vertices || (format == 0 && rows < vertices))
            && edges > 0
            && arc_fields % per_arc == 0
            && edges.checked_mul(2) == Some(rows * arc_fields / per_arc)
    }
}

const BANNERLESS: &str = "Matrix Market without its banner";
