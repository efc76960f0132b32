//! Failing and counting allocations. Tests only.

use std::cell::Cell;
use std::sync::Arc;

use crate::error::{Error, Result};

thread_local! {
    static ALLOCATION_TOKEN: Arc<()> = Arc::default();
    static ALLOCATIONS_BEFORE_FAILURE: Cell<Option<u32>> = const { Cell::new(None) };
}

/// Runs `call` and makes this thread's allocation number `failing` fail. Also returns whether it got that far.
pub fn with_failing_allocation<T>(failing: u32, call: impl FnOnce() -> T) -> (T, bool) {
    ALLOCATIONS_BEFORE_FAILURE.set(Some(failing));
    let result = call();
    (result, ALLOCATIONS_BEFORE_FAILURE.take().is_none())
}

/// How many of the buffers that this thread made still live.
pub fn live_allocations() -> usize {
    ALLOCATION_TOKEN.with(|token| Arc::strong_count(token) - 1)
}

pub(crate) fn allocation_token() -> Arc<()> {
    ALLOCATION_TOKEN.with(Arc::clone)
}

pub(crate) fn count_allocation(wanted: u64) -> Result<()> {
    let before = ALLOCATIONS_BEFORE_FAILURE.get();
    ALLOCATIONS_BEFORE_FAILURE.set(before.and_then(|count| count.checked_sub(1)));
    if before == Some(0) { Err(Error::OutOfMemory { wanted, free: 0 }) } else { Ok(()) }
}
