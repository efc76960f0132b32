//! The GPU's passes.

mod adjacency;
mod decide;

use jcuhash::extension::Fatbin;

pub use adjacency::{make_adjacency, make_arcs};
pub use decide::decide;

static KERNELS: Fatbin = jcuhash::embedded_fatbin!();
