//! Untyped memory on one device: buffers that own it, spans that borrow it, and where the host's comes from.
//!
//! This is the lowest layer. A span can be made only from memory that outlives it, so the layers above need `unsafe`
//! only where they turn one into a slice or take an address from a user.

mod budget;
mod buffer;
#[cfg(feature = "testing")]
pub mod faults;
pub mod host;
pub mod idle;
pub mod idle_list;
pub mod reclaim;
mod span;

pub use budget::{AppliedBudget, Budget, Claim};
pub use buffer::{Allocator, Array, Buffer, Charge, Lifetime, MemoryInfo, Pairs, Usage};
pub use span::{Span, chunks};
