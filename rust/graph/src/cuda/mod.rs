//! The GPU's passes.

mod adjacency;
mod decide;
mod kernels;

pub use adjacency::{make_adjacency, make_arcs};
pub use decide::decide;
