//! Bulk hash tables on the GPU, or on the CPU where there is none.

mod backend;
mod batch;
mod error;
mod layout;
mod memory;
mod store;
mod tuning;

pub use error::{Error, Result};
