//! Getting memory back from a garbage collector, when tables and columns that a program has dropped still hold it.

use std::sync::OnceLock;

use crate::error::{Error, Result};

static COLLECTOR: OnceLock<fn() -> bool> = OnceLock::new();

/// Registers a function that drops the program's unreachable tables and columns, and returns whether there were any. It
/// may run on any thread, in the middle of a call that is out of memory. Only the first registration counts.
#[doc(hidden)]
pub fn set_garbage_collector(collect: fn() -> bool) {
    let _ = COLLECTOR.set(collect);
}

/// Retries an allocation that is out of memory for as long as the garbage collector frees something. A request for more
/// than the device's `total_bytes` fails without a collection.
pub fn reclaiming<T>(total_bytes: impl Fn() -> u64, mut allocate: impl FnMut() -> Result<T>) -> Result<T> {
    loop {
        match (allocate(), COLLECTOR.get()) {
            (Err(Error::OutOfMemory { wanted, .. }), Some(collect)) if wanted <= total_bytes() => {
                // Even if this thread finds nothing, another may have freed enough meanwhile.
                if !collect() {
                    return allocate();
                }
            }
            (outcome, _) => return outcome,
        }
    }
}
