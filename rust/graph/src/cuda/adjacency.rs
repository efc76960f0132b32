//! From edges to adjacency arrays (`kernels/graph/adjacency.cuh`).

use jcuhash::Result;
use jcuhash::extension::{Grid, Span, Work};

use super::KERNELS;
use crate::adjacency::NumberedEdges;

#[repr(C)]
struct ArcsArguments {
    from: u64,
    to: u64,
    vertex_of: u64,
    arcs: u64,
    edges: u32,
    vertices: u32,
}

#[repr(C)]
struct AdjacencyArguments {
    sorted: u64,
    offsets: u64,
    neighbours: u64,
    arcs: u32,
    vertices: u32,
}

/// # Safety
/// As for [`crate::cpu::make_arcs`], on the GPU.
pub unsafe fn make_arcs(work: &Work, edges: &NumberedEdges, arcs: Span) -> Result<()> {
    let arguments = ArcsArguments {
        from: edges.from.address,
        to: edges.to.address,
        vertex_of: edges.vertex_of.address,
        arcs: arcs.address,
        edges: edges.from.len as u32,
        vertices: edges.vertex_of.len as u32,
    };
    // SAFETY: the caller's promise.
    unsafe { work.launch(KERNELS, "make_arcs", Grid::Threads(edges.from.len), &arguments) }
}

/// # Safety
/// As for [`crate::cpu::make_adjacency`], on the GPU.
pub unsafe fn make_adjacency(work: &Work, sorted: Span, offsets: Span, neighbours: Span) -> Result<()> {
    let arguments = AdjacencyArguments {
        sorted: sorted.address,
        offsets: offsets.address,
        neighbours: neighbours.address,
        arcs: sorted.len as u32,
        vertices: offsets.len as u32 - 1,
    };
    // SAFETY: the caller's promise.
    unsafe { work.launch(KERNELS, "make_adjacency", Grid::Threads(sorted.len.max(offsets.len)), &arguments) }
}
