//! The edges that are left at the end of a `dynamic` KONECT file, in which a row adds an edge or removes it.

use jcuhash::Result;
use jcuhash::extension::reserve;

use super::cells::Cells;
use super::{EdgeFile, number};

/// Each row's time, and whether it adds its edge.
#[derive(Default)]
pub struct Events(Vec<(f64, bool)>);

impl Events {
    pub fn push(&mut self, cells: &Cells) -> Result<()> {
        let [sign, time] = [2, 3].map(|column| number::float(cells.get(column)).unwrap_or(0.0));
        reserve(&mut self.0, 1).map(|()| self.0.push((time, sign >= 0.0)))
    }

    /// An edge is there if its latest row adds it. The vertices of any other stay, as loops.
    pub fn replay(&self, rows: EdgeFile, is_directed: bool) -> Result<EdgeFile> {
        let edge = |row: usize| match (rows.from[row], rows.to[row]) {
            (from, to) if is_directed => (from, to),
            (from, to) => (from.min(to), from.max(to)),
        };
        let mut order = Vec::new();
        reserve(&mut order, self.0.len()).map(|()| order.extend(0..self.0.len()))?;
        order
            .sort_unstable_by(|&a, &b| edge(a).cmp(&edge(b)).then(self.0[a].0.total_cmp(&self.0[b].0)).then(a.cmp(&b)));
        let mut left = EdgeFile::default();
        for &latest in order.chunk_by(|&a, &b| edge(a) == edge(b)).filter_map(<[usize]>::last) {
            let (from, to) = edge(latest);
            if self.0[latest].1 {
                left.push(from, to)
            } else {
                left.push(from, from).and_then(|()| left.push(to, to))
            }?;
        }
        Ok(EdgeFile { declared: rows.declared, names: rows.names, ..left })
    }
}
