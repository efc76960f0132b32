//! From edges to adjacency arrays (`kernels/graph/adjacency.cuh`).

use jcuhash::Result;
use jcuhash::extension::{Grid, Span, Work};

use super::kernels::{self, AdjacencyArguments, ArcsArguments};
use crate::adjacency::NumberedEdges;

/// # Safety
/// As for [`crate::cpu::make_arcs`], on the GPU.
pub unsafe fn make_arcs(work: &Work, edges: &NumberedEdges, arcs: Span) -> Result<()> {
    let arguments = ArcsArguments {
        from: edges.from.into(),
        to: edges.to.into(),
        vertex_of: edges.vertex_of.into(),
        arcs: arcs.into(),
        edges: edges.from.len() as u32,
        vertices: edges.vertex_of.len() as u32,
    };
    // SAFETY: the caller's promise.
    unsafe { work.launch(kernels::MAKE_ARCS, Grid::Threads(edges.from.len()), &arguments) }
}

/// # Safety
/// As for [`crate::cpu::make_adjacency`], on the GPU.
pub unsafe fn make_adjacency(work: &Work, sorted: Span, offsets: Span, neighbours: Span) -> Result<()> {
    let arguments = AdjacencyArguments {
        sorted: sorted.into(),
        offsets: offsets.into(),
        neighbours: neighbours.into(),
        arcs: sorted.len() as u32,
        vertices: offsets.len() as u32 - 1,
    };
    // SAFETY: the caller's promise.
    unsafe { work.launch(kernels::MAKE_ADJACENCY, Grid::Threads(sorted.len().max(offsets.len())), &arguments) }
}
