//! The threads that work on one call: the caller, and others from the process's one [`pool`](super::pool).

use std::iter;

use parking_lot::Mutex;

use super::pool::with_helpers;
use crate::error::Result;

/// Uniform work is cut into this many tasks per thread, so that a late or slow thread causes little delay.
const TASKS_PER_THREAD: usize = 8;

/// At most so many threads, the calling one among them.
#[derive(Clone, Copy)]
pub struct Team {
    size: usize,
}

impl Team {
    pub(crate) fn new(size: usize) -> Team {
        Team { size: size.max(1) }
    }

    pub(crate) fn size(self) -> usize {
        self.size
    }

    /// How many elements go into one task, out of `len` that cost about the same.
    pub fn task_len(self, len: usize) -> usize {
        if self.size == 1 { len } else { len.div_ceil(self.size * TASKS_PER_THREAD) }.max(1)
    }

    /// Runs `first` on the calling thread, and `second` meanwhile if another thread is free, or else afterwards.
    pub fn both<A, B: Send>(self, first: impl FnOnce() -> A, second: impl FnOnce() -> B + Send) -> (A, B) {
        let (second, other) = (Mutex::new(Some(second)), Mutex::new(None));
        let run_second = || {
            let untaken = second.lock().take();
            if let Some(second) = untaken {
                *other.lock() = Some(second());
            }
        };
        let own = with_helpers((self.size - 1).min(1), &run_second, first);
        run_second();
        (own, other.into_inner().expect("one of the two threads has run it"))
    }

    /// Does all tasks, starting them in order, and waits.
    pub fn run<T>(self, tasks: impl Iterator<Item = T> + Send, work: impl Fn(T) + Sync) {
        self.run_with(iter::repeat(()), tasks, |(), task| work(task));
    }

    /// Like [`Team::run`], and returns the results in the order of the tasks, or the first error.
    pub fn try_map<T: Send, R: Send>(
        self,
        tasks: impl Iterator<Item = T>,
        work: impl Fn(T) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        let tasks: Vec<T> = tasks.collect();
        let mut results: Vec<_> = tasks.iter().map(|_| None).collect();
        self.run(tasks.into_iter().zip(&mut results), |(task, result)| *result = Some(work(task)));
        results.into_iter().flatten().collect()
    }

    /// Like [`Team::run`], where each thread has one of `states` to itself.
    pub fn run_with<S: Send, T>(
        self,
        mut states: impl Iterator<Item = S>,
        tasks: impl Iterator<Item = T> + Send,
        work: impl Fn(&mut S, T) + Sync,
    ) {
        let tasks = Mutex::new(tasks.fuse());
        let next_task = || tasks.lock().next();
        let member = &|mut state: S| iter::from_fn(next_task).for_each(|task| work(&mut state, task));
        let callers = states.next().expect("there is a state for the calling thread");
        let states = Mutex::new(Vec::from_iter(states.take(self.size - 1)));
        let helpers = states.lock().len();
        let help = || {
            let own = states.lock().pop();
            member(own.expect("there is a state for each helper"));
        };
        with_helpers(helpers, &help, || member(callers));
    }
}
