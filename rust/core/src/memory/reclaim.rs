//! Getting memory back from a garbage collector, when tables and columns that a program has dropped still hold it.

use std::sync::OnceLock;

use crate::error::{Error, Result};

static COLLECTOR: OnceLock<fn() -> bool> = OnceLock::new();

/// Names the function that drops the tables and columns which the program can no longer reach, and says whether there
/// were any. It runs on any thread, in the middle of a call that lacks memory. Only the first one given counts.
#[doc(hidden)]
pub fn set_garbage_collector(collect: fn() -> bool) {
    let _ = COLLECTOR.set(collect);
}

/// Duplicates an allocation that lacks memory for as long as the garbage collector finds more. A request beyond the
/// device's `total_bytes` is refused without that.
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
