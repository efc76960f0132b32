//! The GPU back end: which kernels run in which order, over a [`driver::Driver`].

mod arguments;
mod columns;
mod context;
mod dock;
mod driver;
#[cfg(feature = "testing")]
pub mod emulator;
mod gpu;
mod lookup;
mod nvidia;
mod partition;
mod pool;
mod queue;
mod reduce;
mod report;
mod segments;
mod sort;
mod thin;
mod uses;
mod write;

pub use context::{gpu_count, has_gpu, open};
pub use dock::Dock;
pub use driver::Stream;
#[cfg(feature = "extension")]
pub use driver::{Fatbin, Grid};
pub use gpu::{Gpu, Lease};
pub use queue::Queue;
pub use uses::Uses;
