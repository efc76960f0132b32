//! A graph's arrays on its device, and building them from edges.

use jcuhash::extension::{Array, Lifetime, Selection, Span, Work, check_input, on_stream_of, span_of};
use jcuhash::{Column, Device, Error, Input, KeyIndex, Options, Output, Result};

use crate::vertices::write_ids;
use crate::{cpu, cuda};

/// Twice this many arcs still have 32-bit offsets.
const MAX_EDGE_ROWS: u64 = i32::MAX as u64;

/// The vertices that edges name, numbered by ascending id, and each one's neighbours.
pub struct Adjacency {
    pub ids: Column<i64>,
    /// Where each vertex's neighbours start, and where the last one's end. Both arrays are unsigned.
    pub offsets: Column<i32>,
    /// Ascending for each vertex, without itself or repeats.
    pub neighbours: Column<i32>,
}

/// Edges whose ends are numbered by first appearance, and the vertex for each such number.
pub struct NumberedEdges<'a> {
    pub from: Span<'a>,
    pub to: Span<'a>,
    pub vertex_of: Span<'a>,
}

impl Adjacency {
    pub fn from_edges(work: &Work, from: Input<i64>, to: Input<i64>) -> Result<Adjacency> {
        let rows = check_input(from, "from", None)?;
        check_input(to, "to", Some(rows))?;
        if rows > MAX_EDGE_ROWS {
            return Err(Error::InvalidState(format!("{rows} edges are too many: a graph takes {MAX_EDGE_ROWS}")));
        }
        if rows == 0 {
            let device = work.device();
            let (offsets, neighbours) = (Column::allocate(device, 1)?, Column::allocate(device, 0)?);
            return Ok(Adjacency { ids: Column::allocate(device, 0)?, offsets, neighbours });
        }
        let (ids, arcs) = list_arcs(work, from, to, rows)?;
        let arcs = distinct_arcs(work, arcs, ids.len())?;
        let offsets = work.array(ids.len() + 1, 4, Lifetime::Kept)?;
        let neighbours = work.array(arcs.span().len(), 4, Lifetime::Kept)?;
        let split = if work.device().is_gpu() { cuda::make_adjacency } else { cpu::make_adjacency };
        // SAFETY: the arrays are the device's, of the lengths that the pass expects.
        unsafe { split(work, arcs.span(), offsets.span(), neighbours.span()) }?;
        Ok(Adjacency { ids, offsets: work.column(offsets)?, neighbours: work.column(neighbours)? })
    }

    /// The columns that it was built from may have had another stream.
    pub fn on_stream_of(self, device: &Device) -> Adjacency {
        let [offsets, neighbours] = [self.offsets, self.neighbours].map(|column| on_stream_of(column, device));
        Adjacency { ids: on_stream_of(self.ids, device), offsets, neighbours }
    }

    pub fn edge_count(&self) -> u64 {
        self.neighbours.len() / 2
    }

    /// Writes each edge once, from its lower id, in ascending order, to outputs of that length.
    pub fn write_edges(&self, from: &mut Output<i64>, to: &mut Output<i64>) -> Result<()> {
        let (ids, offsets, neighbours) = (self.ids.to_vec()?, self.offsets.to_vec()?, self.neighbours.to_vec()?);
        let of_vertex = |vertex: usize| {
            let all = &neighbours[offsets[vertex] as u32 as usize..offsets[vertex + 1] as u32 as usize];
            all.iter().map(move |&other| (vertex, other as usize)).filter(|(vertex, other)| vertex < other)
        };
        let edges = || (0..ids.len()).flat_map(of_vertex);
        write_ids(from, self.edge_count(), edges().map(|(lower, _)| ids[lower]))?;
        write_ids(to, self.edge_count(), edges().map(|(_, higher)| ids[higher]))
    }
}

/// The ids in ascending order, and an arc each way for each edge: its source's number, then its target's.
fn list_arcs(work: &Work, from: Input<i64>, to: Input<i64>, rows: u64) -> Result<(Column<i64>, Array)> {
    let numbers = |len| work.column::<i32>(work.array(len, 4, Lifetime::Scratch)?);
    let (mut from_numbers, mut to_numbers) = (numbers(rows)?, numbers(rows)?);
    let by_appearance = {
        let mut index = KeyIndex::<i64>::new(work.device(), Options::default())?;
        index.add(from, &mut from_numbers)?;
        index.add(to, &mut to_numbers)?;
        index.keys()?
    };
    let ids = ascending(work, span_of(&by_appearance))?;
    let mut vertex_of = numbers(ids.len())?;
    {
        let mut index = KeyIndex::<i64>::new(work.device(), Options::default().expected_size(ids.len()))?;
        index.add(&ids, &mut vertex_of)?;
        index.ids_of(&by_appearance, &mut vertex_of)?;
    }
    let edges =
        NumberedEdges { from: span_of(&from_numbers), to: span_of(&to_numbers), vertex_of: span_of(&vertex_of) };
    let arcs = work.array(2 * rows, 8, Lifetime::Scratch)?;
    let pair_up = if work.device().is_gpu() { cuda::make_arcs } else { cpu::make_arcs };
    // SAFETY: the arrays are the device's, and the index gave each end a number below the count of vertices.
    unsafe { pair_up(work, &edges, arcs.span()) }?;
    Ok((ids, arcs))
}

fn ascending(work: &Work, ids: Span) -> Result<Column<i64>> {
    // The sort is unsigned, which puts the negative ids last.
    let sorted = work.sorted(ids)?;
    let negative = work.selected(sorted.span(), sorted.span(), Selection::AtLeast(1 << 63))?;
    let (out, negatives) = (work.array(ids.len(), 8, Lifetime::Kept)?, negative.span().len());
    work.copy(out.span().slice(0, negatives), negative.span())?;
    work.copy(out.span().slice(negatives, ids.len() - negatives), sorted.span())?;
    work.column(out)
}

/// Sorts the arcs, and drops the repeats and what the loops left at the end.
fn distinct_arcs(work: &Work, arcs: Array, vertices: u64) -> Result<Array> {
    let sorted = work.sorted(arcs.span())?;
    drop(arcs);
    let mut distinct = work.selected(sorted.span(), sorted.span(), Selection::Changes)?;
    let last = distinct.span().len() - 1;
    if work.element(distinct.span(), last)? == vertices << 32 {
        distinct.truncate(last);
    }
    Ok(distinct)
}
