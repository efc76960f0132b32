//! The process's threads that help callers.
//!
//! A call of 30,000 rows has several passes that are each shorter than a thread's wake-up. So a caller never waits for a
//! helper that has not started, and a helper looks out for the next pass for a moment before it sleeps.

use std::any::Any;
use std::num::NonZero;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use std::sync::{Arc, Condvar, PoisonError};
use std::time::{Duration, Instant};
use std::{hint, thread};

use once_cell::sync::Lazy;
use parking_lot::{Mutex, RwLock};

use crate::errand::{self, Errand};
use crate::memory::Budget;

/// About two wake-ups. A thread spins so long before it sleeps.
const SPIN_TIME: Duration = Duration::from_micros(100);
/// A helper that has slept so long ends.
const IDLE_TIME: Duration = Duration::from_secs(2);
/// A caller that waits for its helpers looks for an interrupt so often.
const INTERRUPT_PATIENCE: Duration = Duration::from_millis(10);

static MOST_THREADS: Lazy<AtomicUsize> = Lazy::new(|| thread::available_parallelism().map_or(1, NonZero::get).into());
static JOBS: RwLock<Vec<Arc<Job>>> = RwLock::new(Vec::new());
/// The sum of all jobs' `seats`, or more.
static OPEN_SEATS: AtomicUsize = AtomicUsize::new(0);
static THREADS: AtomicUsize = AtomicUsize::new(0);
static SPINNING: AtomicUsize = AtomicUsize::new(0);
/// The standard library's kind wakes all sleepers with one system call.
static SLEEPING: (std::sync::Mutex<usize>, Condvar) = (std::sync::Mutex::new(0), Condvar::new());

/// The most threads that work on one call, the caller among them. Unless it was set, there is one for each core.
pub fn most_threads() -> usize {
    MOST_THREADS.load(Relaxed)
}

/// Has the library compute on at most so many threads from now on. With 1, that is the caller's.
pub fn set_most_threads(threads: NonZero<usize>) {
    MOST_THREADS.store(threads.get(), Relaxed);
}

struct Job {
    /// It is valid only for a helper that has a seat.
    help: *const (dyn Fn() + Sync),
    /// How many more helpers may start.
    seats: AtomicUsize,
    finished: AtomicUsize,
    caller: thread::Thread,
    errand: Arc<Errand>,
    budget: Budget,
    panic: Mutex<Option<Box<dyn Any + Send>>>,
}

// SAFETY: `help` points to something that is `Sync`.
unsafe impl Send for Job {}
// SAFETY: likewise.
unsafe impl Sync for Job {}

/// Runs `own`, and meanwhile `help` on each of up to `helpers` other threads. That may be none, so `own` has to do
/// whatever they leave.
pub fn with_helpers<T>(helpers: usize, help: &(dyn Fn() + Sync), own: impl FnOnce() -> T) -> T {
    let seats = helpers.min(most_threads() - 1);
    if seats == 0 {
        return own();
    }
    // SAFETY: only the lifetime changes. This function returns after every helper that got a seat has finished.
    let help = unsafe { std::mem::transmute::<&(dyn Fn() + Sync), *const (dyn Fn() + Sync)>(help) };
    let (finished, caller) = (AtomicUsize::new(0), thread::current());
    let (errand, budget) = (Errand::current(), Budget::on_host());
    let job = Arc::new(Job { help, seats: seats.into(), finished, caller, errand, budget, panic: Mutex::default() });
    let open_seats = OPEN_SEATS.fetch_add(seats, SeqCst) + seats;
    JOBS.write().push(job.clone());
    call_helpers(open_seats);

    let outcome = catch_unwind(AssertUnwindSafe(own));
    let untaken = job.seats.swap(0, SeqCst);
    OPEN_SEATS.fetch_sub(untaken, SeqCst);
    JOBS.write().retain(|other| !Arc::ptr_eq(other, &job));
    let all_have_finished = || job.finished.load(Acquire) == seats - untaken;
    spin_until(all_have_finished);
    while !all_have_finished() {
        thread::park_timeout(INTERRUPT_PATIENCE);
        if !all_have_finished() {
            errand::ask();
        }
    }
    let helpers_panic = job.panic.lock().take();
    helpers_panic.map_or(outcome, Err).unwrap_or_else(|panic| resume_unwind(panic))
}

/// Wakes or starts enough threads for so many seats, as far as the system allows.
fn call_helpers(open_seats: usize) {
    let wanted = open_seats.saturating_sub(SPINNING.load(SeqCst));
    if wanted == 0 {
        return;
    }
    let sleeping = *SLEEPING.0.lock().unwrap_or_else(PoisonError::into_inner);
    match sleeping {
        0 => {}
        _ if 2 * wanted >= sleeping => SLEEPING.1.notify_all(),
        _ => (0..wanted).for_each(|_| SLEEPING.1.notify_one()),
    }
    for _ in sleeping..wanted {
        let one_more = |threads: usize| Some(threads + 1).filter(|&threads| threads < most_threads());
        let Ok(number) = THREADS.fetch_update(SeqCst, SeqCst, one_more) else { return };
        if let Err(error) = thread::Builder::new().name(format!("jcuhash-{number}")).spawn(serve) {
            THREADS.fetch_sub(1, SeqCst);
            return log::debug!("working on fewer threads: {error}");
        }
    }
}

/// Returns whether `is_done` came true in time.
fn spin_until(is_done: impl Fn() -> bool) -> bool {
    let start = Instant::now();
    while !is_done() {
        if start.elapsed() > SPIN_TIME {
            return false;
        }
        (0..8).for_each(|_| hint::spin_loop());
    }
    true
}

fn serve() {
    while wait_for_seats() {
        let take_seat = |job: &&Arc<Job>| job.seats.fetch_update(SeqCst, SeqCst, |seats| seats.checked_sub(1)).is_ok();
        let Some(job) = JOBS.read().iter().find(take_seat).cloned() else { continue };
        OPEN_SEATS.fetch_sub(1, SeqCst);
        let _budget = job.budget.apply_on_host();
        // SAFETY: this thread has a seat, and has not finished.
        if let Err(panic) = job.errand.help_with(|| catch_unwind(AssertUnwindSafe(unsafe { &*job.help }))) {
            *job.panic.lock() = Some(panic);
        }
        job.finished.fetch_add(1, Release);
        job.caller.unpark();
    }
    THREADS.fetch_sub(1, SeqCst);
}

/// Returns false if none came for long.
fn wait_for_seats() -> bool {
    let has_seats = || OPEN_SEATS.load(SeqCst) > 0;
    SPINNING.fetch_add(1, SeqCst);
    let has_come = spin_until(has_seats);
    SPINNING.fetch_sub(1, SeqCst);
    if has_come {
        return true;
    }
    let mut sleeping = SLEEPING.0.lock().unwrap_or_else(PoisonError::into_inner);
    *sleeping += 1;
    // A wake-up for seats that are gone by now still shows that more may come.
    let (mut sleeping, has_timed_out) = if has_seats() {
        (sleeping, false)
    } else {
        let (sleeping, wait) = SLEEPING.1.wait_timeout(sleeping, IDLE_TIME).unwrap_or_else(PoisonError::into_inner);
        (sleeping, wait.timed_out())
    };
    *sleeping -= 1;
    !has_timed_out
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Runs `help` on one helper for certain.
    fn with_one_helper(help: impl Fn() + Sync) {
        set_most_threads(NonZero::new(most_threads().max(2)).unwrap());
        let started = AtomicUsize::new(0);
        let help = || {
            started.fetch_add(1, SeqCst);
            help();
        };
        while started.load(SeqCst) == 0 {
            with_helpers(1, &help, || thread::sleep(Duration::from_millis(1)));
        }
    }

    #[test]
    fn a_caller_waits_for_a_helper_that_has_started() {
        let done = AtomicUsize::new(0);
        with_one_helper(|| {
            thread::sleep(Duration::from_millis(20));
            done.fetch_add(1, Relaxed);
        });
        assert_eq!(done.into_inner(), 1);
    }

    #[test]
    #[should_panic(expected = "in a helper")]
    fn a_helpers_panic_reaches_the_caller() {
        with_one_helper(|| panic!("in a helper"));
    }

    #[test]
    fn nested_jobs_of_many_callers_do_each_task_once() {
        let share = |tasks: usize, task: &(dyn Fn() + Sync)| {
            let next = AtomicUsize::new(0);
            let member = || (0..).take_while(|_| next.fetch_add(1, Relaxed) < tasks).for_each(|_| task());
            with_helpers(3, &member, member);
        };
        let done = AtomicUsize::new(0);
        thread::scope(|scope| {
            for _ in 0..4 {
                scope.spawn(|| share(200, &|| share(50, &|| _ = done.fetch_add(1, Relaxed))));
            }
        });
        assert_eq!(done.into_inner(), 4 * 200 * 50);
    }
}
