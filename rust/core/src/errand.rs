//! What a program's thread has asked of this library, as all threads that work on it see it: whether it has been called
//! off, and what it has done so far.
//!
//! An errand that is called off is refused memory. Every change is ready for that, and so ends with its table whole.

use std::cell::{Cell, RefCell};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, OnceLock};

use crate::error::{Error, Result};

/// The program is asked about an interrupt after so much work, which takes a millisecond or so.
const BYTES_BETWEEN_QUESTIONS: u64 = 4 << 20;

static IS_INTERRUPTED: OnceLock<fn() -> bool> = OnceLock::new();

thread_local! {
    static CURRENT: RefCell<Arc<Errand>> = RefCell::default();
    /// Whether the current errand is another thread's.
    static IS_HELPING: Cell<bool> = const { Cell::new(false) };
    static IS_TIDYING_UP: Cell<bool> = const { Cell::new(false) };
    static BYTES_SINCE_QUESTION: Cell<u64> = const { Cell::new(0) };
}

#[derive(Default)]
pub(crate) struct Errand {
    is_called_off: AtomicBool,
    /// One more than its number.
    gpu: AtomicU64,
    bytes_to_gpu: AtomicU64,
    bytes_from_gpu: AtomicU64,
    has_grown: AtomicBool,
    refusing_limit: AtomicU64,
}

/// What a thread's calls have done.
pub struct Tally {
    /// The number of the GPU that they used.
    pub gpu: Option<u64>,
    /// The bytes of rows that crossed the bus that way.
    pub bytes_to_gpu: u64,
    /// And the other way.
    pub bytes_from_gpu: u64,
    /// Whether a table got a greater capacity.
    pub has_grown: bool,
}

/// Registers a function that tells whether the calling thread's errand is to stop. Only the first registration counts.
pub fn set_interrupt_check(is_interrupted: fn() -> bool) {
    let _ = IS_INTERRUPTED.set(is_interrupted);
}

/// Whether this thread's errand has been called off, and still is.
pub fn is_called_off() -> bool {
    with_current(|errand| errand.is_called_off.load(Relaxed)).unwrap_or(false) && ask()
}

/// What this thread's calls have done since it last asked.
pub fn take_tally() -> Tally {
    let take = |count: &AtomicU64| count.swap(0, Relaxed);
    CURRENT.with_borrow(|errand| Tally {
        gpu: take(&errand.gpu).checked_sub(1),
        bytes_to_gpu: take(&errand.bytes_to_gpu),
        bytes_from_gpu: take(&errand.bytes_from_gpu),
        has_grown: errand.has_grown.swap(false, Relaxed),
    })
}

/// The memory limit that has last refused this thread something, if one has since it last asked.
pub fn take_refusing_limit() -> Option<u64> {
    with_current(|errand| errand.refusing_limit.swap(0, Relaxed)).filter(|&limit| limit > 0)
}

/// A thread that is ending has no errand any more.
fn with_current<T>(work: impl FnOnce(&Arc<Errand>) -> T) -> Option<T> {
    CURRENT.try_with(|errand| work(&errand.borrow())).ok()
}

/// Finds out whether the errand is called off. Only its own thread can ask the program.
#[cold]
pub(crate) fn ask() -> bool {
    let answer = IS_INTERRUPTED
        .get()
        .filter(|_| !IS_HELPING.get())
        .map(|is_interrupted| !IS_TIDYING_UP.get() && is_interrupted());
    let note = |errand: &Arc<Errand>| {
        answer.inspect(|&answer| errand.is_called_off.store(answer, Relaxed));
        errand.is_called_off.load(Relaxed)
    };
    let is_called_off = with_current(note).unwrap_or(false);
    // After a yes, even the least work asks again.
    BYTES_SINCE_QUESTION.set(if is_called_off { BYTES_BETWEEN_QUESTIONS } else { 0 });
    is_called_off
}

/// Refuses work on so many bytes if the errand is called off. Call it only where a lack of memory could come too.
#[inline]
pub(crate) fn go_on(bytes: u64) -> Result<()> {
    let is_due = BYTES_SINCE_QUESTION.with(|unasked| {
        unasked.set(unasked.get().saturating_add(bytes));
        unasked.get() >= BYTES_BETWEEN_QUESTIONS
    });
    if is_due && ask() { Err(Error::OutOfMemory { wanted: bytes, free: 0 }) } else { Ok(()) }
}

/// Runs what follows a failure, which gets memory even if the errand is called off.
pub(crate) fn tidying_up<T>(work: impl FnOnce() -> T) -> T {
    struct ListenAgain(bool);
    impl Drop for ListenAgain {
        fn drop(&mut self) {
            IS_TIDYING_UP.set(self.0);
            ask();
        }
    }
    let _at_the_end = ListenAgain(IS_TIDYING_UP.replace(true));
    work()
}

pub(crate) fn note_gpu(ordinal: u32) {
    with_current(|errand| errand.gpu.store(u64::from(ordinal) + 1, Relaxed));
}

pub(crate) fn note_bytes_to_gpu(bytes: u64) {
    with_current(|errand| errand.bytes_to_gpu.fetch_add(bytes, Relaxed));
}

pub(crate) fn note_bytes_from_gpu(bytes: u64) {
    with_current(|errand| errand.bytes_from_gpu.fetch_add(bytes, Relaxed));
}

pub(crate) fn note_growth() {
    with_current(|errand| errand.has_grown.store(true, Relaxed));
}

pub(crate) fn note_refusing_limit(bytes: u64) {
    with_current(|errand| errand.refusing_limit.store(bytes, Relaxed));
}

impl Errand {
    /// This thread's, for its helpers.
    pub(crate) fn current() -> Arc<Errand> {
        // An earlier call may have left it called off.
        is_called_off();
        with_current(Arc::clone).unwrap_or_default()
    }

    /// Makes it this thread's errand while `work` runs, which does not panic.
    pub(crate) fn help_with<T>(self: &Arc<Self>, work: impl FnOnce() -> T) -> T {
        let own = CURRENT.replace(self.clone());
        IS_HELPING.set(true);
        let result = work();
        IS_HELPING.set(false);
        CURRENT.set(own);
        result
    }
}
