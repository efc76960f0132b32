//! From edges to adjacency arrays, before and after the sort.

use jcuhash::Result;
use jcuhash::extension::{Span, Work, elements, elements_mut};

use super::tabulate;
use crate::adjacency::NumberedEdges;

/// Writes an arc each way for each edge, and for a loop two from the vertex after the last.
///
/// # Safety
/// The spans are live on the device, and `arcs`, twice as long as the edges, is this call's alone.
pub unsafe fn make_arcs(work: &Work, edges: &NumberedEdges, arcs: Span) -> Result<()> {
    // SAFETY: the caller's promise.
    let ([from, to, vertex_of], arcs) = unsafe {
        ([edges.from, edges.to, edges.vertex_of].map(|span| elements::<u32>(span)), elements_mut::<u64>(arcs))
    };
    tabulate(work, arcs.as_chunks_mut().0, |edge| {
        match [from[edge], to[edge]].map(|number| u64::from(vertex_of[number as usize])) {
            [from, to] if from == to => [(vertex_of.len() as u64) << 32; 2],
            [from, to] => [from << 32 | to, to << 32 | from],
        }
    })
}

/// Splits sorted arcs into their targets, and where each source's start.
///
/// # Safety
/// The spans are live on the device, `neighbours` is as long as the arcs, and the outputs are this call's alone.
pub unsafe fn make_adjacency(work: &Work, sorted: Span, offsets: Span, neighbours: Span) -> Result<()> {
    // SAFETY: the caller's promise.
    let (sorted, offsets, neighbours) =
        unsafe { (elements::<u64>(sorted), elements_mut::<u32>(offsets), elements_mut::<u32>(neighbours)) };
    tabulate(work, neighbours, |arc| sorted[arc] as u32)?;
    tabulate(work, offsets, |vertex| sorted.partition_point(|arc| arc >> 32 < vertex as u64) as u32)
}
