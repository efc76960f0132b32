//! From a key of any type to a dense id, over the one table.
//!
//! A [`KeyType`] says what a container's keys are. The [`coder`] turns each key into a code of 64 bits. A [`Dictionary`]
//! gives each code an id in the order of [`admission`], keeps the keys by id, and checks every row against them.

pub mod admission;
mod coder;
mod dictionary;
mod key_type;

pub use dictionary::{Dictionary, Mark, NO_ID};
pub use key_type::KeyType;
