//! The part of JCuda's CUDA runtime that jcuhash-runtime offers, on the driver API or on the CPU. `runtime` chooses the
//! device and its context. `storage` allocates, `memory` tracks the allocations so that a pointer from Java can be
//! checked, and `transfer` copies and fills. `event` and `properties` complete it, and `natives` is Java's way in.

mod context;
mod error;
mod event;
pub mod memory;
pub mod natives;
mod properties;
pub mod runtime;
mod storage;
mod transfer;
