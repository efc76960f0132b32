//! Counts the threads that are in a call, so that a short call leaves the cores to the others.

use std::cell::Cell;
use std::marker::PhantomData;
use std::sync::MutexGuard;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

static CALLERS: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    static NESTED_CALLS: Cell<u32> = const { Cell::new(0) };
}

/// Counts its thread until dropped. Like a lock's guard, it cannot move to another thread.
pub struct Caller(PhantomData<MutexGuard<'static, ()>>);

impl Caller {
    pub fn enter() -> Caller {
        if NESTED_CALLS.replace(NESTED_CALLS.get() + 1) == 0 {
            CALLERS.fetch_add(1, Relaxed);
        }
        Caller(PhantomData)
    }

    /// At least one.
    pub fn count() -> usize {
        CALLERS.load(Relaxed).max(1)
    }
}

impl Drop for Caller {
    fn drop(&mut self) {
        if NESTED_CALLS.replace(NESTED_CALLS.get() - 1) == 1 {
            CALLERS.fetch_sub(1, Relaxed);
        }
    }
}
