//! The four containers, and their stored form.
//!
//! The map, the set and the index wrap a [`typed_table`], which passes a user's batches to the table, and keys
//! that are not plain integers through a dictionary first. The multimap keeps its values as [`runs`].

mod exact_sum;
mod index;
mod kernel_view;
mod map;
mod multimap;
mod options;
pub mod runs;
mod set;
pub mod stored;
mod traits;
mod typed_table;
mod write;

pub use index::KeyIndex;
pub use kernel_view::KernelView;
pub use map::{BulkMap, Merge};
pub use multimap::BulkMultimap;
pub use options::Options;
pub use set::BulkSet;
pub use traits::{Container, Mutable};
pub use typed_table::{Inserted, Statistics};
