//! The edges that are left at the end of a `dynamic` KONECT file, in which a row adds an edge or removes it.

use jcuhash::Result;
use jcuhash::extension::reserve;

use super::cells::Cells;
use super::{EdgeFile, number};

/// What the first comment of a KONECT file says.
#[derive(Clone, Copy)]
pub struct Banner {
    pub is_directed: bool,
    pub is_dynamic: bool,
}

pub struct Events {
    pub is_directed: bool,
    /// Each row's time, and whether it adds its edge.
    pub rows: Vec<(f64, bool)>,
}

impl Events {
    pub fn push(&mut self, cells: &Cells) -> Result<()> {
        let [sign, time] = [2, 3].map(|column| number::float(cells.get(column)).unwrap_or(0.0));
        reserve(&mut self.rows, 1).map(|()| self.rows.push((time, sign >= 0.0)))
    }

    /// An edge is there if its latest row adds it. The vertices of any other stay, as loops.
    pub fn replay(&self, rows: EdgeFile) -> Result<EdgeFile> {
        let edge = |row: usize| match (rows.from[row], rows.to[row]) {
            (from, to) if self.is_directed => (from, to),
            (from, to) => (from.min(to), from.max(to)),
        };
        let mut order = Vec::new();
        reserve(&mut order, self.rows.len()).map(|()| order.extend(0..self.rows.len()))?;
        order.sort_unstable_by(|&a, &b| {
            edge(a).cmp(&edge(b)).then(self.rows[a].0.total_cmp(&self.rows[b].0)).then(a.cmp(&b))
        });
        let mut left = EdgeFile::default();
        for &latest in order.chunk_by(|&a, &b| edge(a) == edge(b)).filter_map(<[usize]>::last) {
            let (from, to) = edge(latest);
            if self.rows[latest].1 {
                left.push(from, to)
            } else {
                left.push(from, from).and_then(|()| left.push(to, to))
            }?;
        }
        Ok(EdgeFile { declared: rows.declared, names: rows.names, ..left })
    }
}
