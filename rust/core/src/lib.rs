//! Bulk hash tables on the GPU, or on the CPU where there is none.
//!
//! [`BulkMap`], [`BulkSet`], [`KeyIndex`] and [`BulkMultimap`] take whole batches, from slices or from [`Column`]s on a
//! [`Device`]. Keys are integers, [`Text`], [`Binary`], [`Uuid`]s, or a [`Frame`] of several fields.
//! [`GroupBy`] aggregates the rows of frames by key, and [`Join`] joins them. [`cudpp`] has CUDPP's tables.
//!
//! The modules are layers. Each uses only those after it: `cudpp`, `operators`, `containers`, `state`, `keys`, `column`,
//! `transfer`, `data_type`, `device`, `backends`, `table`, `passes`, `layout`, `memory`, `system`, `error`.

mod backends;
mod column;
mod containers;
pub mod cudpp;
mod data_type;
mod device;
#[doc(hidden)]
pub mod errand;
mod error;
#[cfg(feature = "extension")]
#[doc(hidden)]
pub mod extension;
mod keys;
mod layout;
mod memory;
mod operators;
mod passes;
mod state;
mod system;
mod table;
#[cfg(feature = "testing")]
#[doc(hidden)]
pub mod testing;
mod transfer;

pub use backends::cpu::set_most_threads;
pub use column::{Column, Fields, HostRows, Input, Output};
pub use containers::stored::{Decoder, Encoder, Kind, Snapshot, StoredContainer};
pub use containers::{
    BulkMap, BulkMultimap, BulkSet, Container, Inserted, KernelCounts, KernelView, KernelWriter, KeyIndex, Merge,
    Mutable, Options, Recency, Statistics,
};
pub use data_type::{Binary, DataType, Dynamic, Element, Frame, Key, Scalar, Text, TimeUnit, Uuid, Vector, VectorType};
pub use device::{Device, DeviceChoice};
pub use error::{Error, Result};
pub use keys::KeyType;
#[doc(hidden)]
pub use memory::Claim;
pub use memory::MemoryInfo;
#[doc(hidden)]
pub use memory::host::{HostBlock, allocate_pages};
pub use memory::idle::release_idle_memory;
pub use memory::reclaim::set_garbage_collector;
pub use operators::{
    Aggregate, ColumnLabel, GroupBy, GroupLabels, Join, JoinBuilder, JoinProbe, JoinType, StoredGroups,
};
pub use state::any_value::ValueType;
pub use transfer::operand::HostArray;
pub use transfer::text_block::TextBlock;
pub use transfer::text_source::{Encoding, HostText};
