//! Maximal independent sets on the GPU, or on the CPU where there is none.
//!
//! The method, with one status byte for each vertex that also holds its priority, is that of ECL-MIS by Martin Burtscher
//! and colleagues. The order of the vertices is not: see `docs/graphs.md`.

mod adjacency;
mod cpu;
mod cuda;
mod graph;
mod read;
mod status;
mod vertices;

pub use graph::Graph;
#[doc(hidden)]
pub use graph::Statuses;

pub use read::GraphFormat;
#[doc(hidden)]
pub use read::{EdgeFile, read_edges};
#[doc(hidden)]
pub use status::Encoding;
pub use vertices::Vertices;
