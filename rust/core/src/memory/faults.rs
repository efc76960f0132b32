//! Failing and counting allocations. Tests only.

use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use crate::error::{Error, Result};

thread_local! {
    static METER: Arc<Meter> = Arc::default();
    static ALLOCATIONS_BEFORE_FAILURE: Cell<Option<u32>> = const { Cell::new(None) };
    static HAS_NO_MEMORY: Cell<bool> = const { Cell::new(false) };
}

/// Runs `call` and makes this thread's allocation number `failing` fail. Also returns whether it got that far.
pub fn with_failing_allocation<T>(failing: u32, call: impl FnOnce() -> T) -> (T, bool) {
    ALLOCATIONS_BEFORE_FAILURE.set(Some(failing));
    let result = call();
    (result, ALLOCATIONS_BEFORE_FAILURE.take().is_none())
}

/// Runs `call` and makes all of this thread's allocations fail.
pub fn without_memory<T>(call: impl FnOnce() -> T) -> T {
    HAS_NO_MEMORY.set(true);
    let result = call();
    HAS_NO_MEMORY.set(false);
    result
}

/// The bytes of the buffers that one thread has made.
#[derive(Default)]
struct Meter {
    live: AtomicU64,
    peak: AtomicU64,
    total: AtomicU64,
}

/// Counts a buffer in its thread's meter, until dropped.
pub(crate) struct Metered(Arc<Meter>, u64);

impl Metered {
    pub(crate) fn new(bytes: u64) -> Metered {
        let meter = METER.with(Arc::clone);
        meter.peak.fetch_max(meter.live.fetch_add(bytes, Relaxed) + bytes, Relaxed);
        meter.total.fetch_add(bytes, Relaxed);
        Metered(meter, bytes)
    }
}

impl Drop for Metered {
    fn drop(&mut self) {
        self.0.live.fetch_sub(self.1, Relaxed);
    }
}

/// How many of the buffers that this thread made still live.
pub fn live_allocations() -> usize {
    METER.with(|meter| Arc::strong_count(meter) - 1)
}

/// The bytes that a call has allocated on its own thread.
#[derive(Clone, Copy, Debug)]
pub struct Allocated {
    /// The most that lived at once.
    pub peak: u64,
    /// All together.
    pub total: u64,
}

/// Runs `call`, and measures it.
pub fn allocated_by(call: impl FnOnce()) -> Allocated {
    let meter = METER.with(Arc::clone);
    let (live, total) = (meter.live.load(Relaxed), meter.total.load(Relaxed));
    meter.peak.store(live, Relaxed);
    call();
    Allocated { peak: meter.peak.load(Relaxed) - live, total: meter.total.load(Relaxed) - total }
}

pub(crate) fn count_allocation(wanted: u64) -> Result<()> {
    let before = ALLOCATIONS_BEFORE_FAILURE.get();
    ALLOCATIONS_BEFORE_FAILURE.set(before.and_then(|count| count.checked_sub(1)));
    if before == Some(0) || HAS_NO_MEMORY.get() { Err(Error::OutOfMemory { wanted, free: 0 }) } else { Ok(()) }
}
