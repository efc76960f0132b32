//! The four containers, and their stored form.
//!
//! The map, the set and the index wrap a [`typed_table`], which passes a user's batches to a [`store`]. That is a
//! [`pair_table`] for plain integer keys with at most a number each, and else an [`id_table`]. The multimap keeps its values as [`runs`].

mod copying;
mod exact_sum;
mod id_table;
mod index;
mod kernel_view;
mod kernel_writer;
mod leaving;
mod lookups;
mod map;
mod multimap;
mod options;
mod pair_table;
pub mod runs;
mod set;
mod store;
pub mod stored;
mod traits;
mod typed_table;

pub use index::KeyIndex;
pub use kernel_view::KernelView;
pub use kernel_writer::{KernelCounts, KernelWriter};
pub use map::{BulkMap, Merge};
pub use multimap::BulkMultimap;
pub use options::{Options, Recency};
pub use set::BulkSet;
pub use traits::{Container, Mutable};
pub use typed_table::{Inserted, Statistics};
