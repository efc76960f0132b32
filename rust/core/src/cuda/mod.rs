//! The GPU back end: which kernels run in which order, over a [`driver::Driver`].

pub mod api;
mod arguments;
mod columns;
mod context;
mod discovery;
mod dock;
mod driver;
#[cfg(feature = "testing")]
pub mod emulator;
mod gpu;
mod identity;
mod library;
mod lookup;
mod nvidia;
mod nvml;
mod partition;
pub mod pointer;
mod pool;
mod queue;
mod reduce;
mod report;
mod segments;
mod sort;
mod thin;
mod uses;
mod write;

#[cfg(feature = "extension")]
pub use context::{Context, Primary};
pub use discovery::{after_reset, gpu_count, gpu_expected, open, open_any};
pub use dock::Dock;
pub use driver::Stream;
#[cfg(feature = "extension")]
pub use driver::{Fatbin, Grid};
pub use gpu::{Gpu, Lease};
pub use identity::{ordinal_of_index, ordinal_of_uuid, parse_uuid};
pub use queue::Queue;
pub use uses::Uses;
