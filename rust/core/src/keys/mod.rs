//! From a key of any type to a dense id.
//!
//! A [`KeyType`] says what a container's keys are. The [`coder`] turns each key into a code of 64 bits. A [`Dictionary`]
//! gives each code an id in the order of [`admission`], keeps the keys by id, and checks every row against them.
//!
//! Group-bys and joins need no order and remove nothing. They take the shortcuts of [`unordered`].

pub mod admission;
mod coder;
mod dictionary;
mod ids;
mod key_type;
mod unordered;

pub use dictionary::{Admission, Arrivals, Dictionary, Mark, NO_ID, Room};
pub use ids::check_id_count;
pub use key_type::KeyType;
pub use unordered::{KeyIds, KeyRows, KeysMark, RowCoder};
