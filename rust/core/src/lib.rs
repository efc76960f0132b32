//! Bulk hash tables on the GPU, or on the CPU where there is none.
//!
//! [`BulkMap`], [`BulkSet`], [`KeyIndex`] and [`BulkMultimap`] take whole batches, from slices or from [`Column`]s on a
//! [`Device`]. [`cudpp`] has CUDPP's tables.

mod backend;
mod batch;
mod call;
mod choice;
mod column;
mod container;
mod cpu;
mod cuda;
pub mod cudpp;
mod device;
mod element;
mod error;
#[cfg(feature = "extension")]
#[doc(hidden)]
pub mod extension;
mod index;
mod keyed;
mod lane;
mod layout;
mod map;
mod memory;
mod multimap;
mod options;
mod reclaim;
mod run_code;
mod runs;
mod set;
mod sizing;
mod store;
mod stored;
mod table;
#[cfg(feature = "testing")]
#[doc(hidden)]
pub mod testing;
mod tuning;
mod view;

pub use choice::DeviceChoice;
pub use column::Column;
pub use container::{Container, Inserted, Mutable, Statistics};
#[doc(hidden)]
pub use cpu::{HostBlock, allocate_pages};
pub use device::{Device, MemoryInfo};
pub use element::{DataType, Dynamic, Element, Scalar};
pub use error::{Error, Result};
pub use index::KeyIndex;
pub use map::{BulkMap, Merge};
pub use multimap::BulkMultimap;
pub use options::Options;
pub use reclaim::set_garbage_collector;
pub use set::BulkSet;
pub use stored::{Contents, Decoder, Encoder, Kind, Snapshot};
pub use view::{HostArray, Input, Output};
