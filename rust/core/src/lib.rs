//! Bulk hash tables on the GPU, or on the CPU where there is none.

mod backend;
mod batch;
mod choice;
mod cpu;
mod cuda;
pub mod cudpp;
mod device;
mod error;
mod layout;
mod memory;
mod run_code;
mod runs;
mod sizing;
mod store;
mod table;
#[cfg(feature = "testing")]
#[doc(hidden)]
pub mod testing;
mod tuning;

pub use choice::DeviceChoice;
pub use device::Device;
pub use error::{Error, Result};
