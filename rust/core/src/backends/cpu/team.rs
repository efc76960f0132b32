//! The threads that work on one call: the caller, and others from the process's one pool.

use std::iter;
use std::num::NonZero;

use once_cell::sync::{Lazy, OnceCell};
use parking_lot::Mutex;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::error::{Error, Result};

/// Uniform work is cut into this many tasks per thread, so that a late or slow thread causes little delay.
const TASKS_PER_THREAD: usize = 8;

pub static CORES: Lazy<usize> = Lazy::new(|| std::thread::available_parallelism().map_or(1, NonZero::get));
static POOL: OnceCell<ThreadPool> = OnceCell::new();

/// A number of threads, the calling one among them.
#[derive(Clone, Copy)]
pub struct Team {
    size: usize,
    pool: Option<&'static ThreadPool>,
}

impl Team {
    pub(crate) fn new(size: usize) -> Result<Team> {
        if size <= 1 {
            return Ok(Team { size: 1, pool: None });
        }
        let pool = POOL
            .get_or_try_init(|| {
                ThreadPoolBuilder::new().num_threads(*CORES).thread_name(|index| format!("jcuhash-{index}")).build()
            })
            .map_err(|error| Error::Device(format!("cannot start the CPU's threads: {error}")))?;
        Ok(Team { size, pool: Some(pool) })
    }

    pub(crate) fn size(self) -> usize {
        self.size
    }

    /// How many elements go into one task, out of `len` that cost about the same.
    pub fn task_len(self, len: usize) -> usize {
        if self.size == 1 { len } else { len.div_ceil(self.size * TASKS_PER_THREAD) }.max(1)
    }

    /// Runs `first` on the calling thread, and `second` in parallel if the team has another thread.
    pub fn both<A, B: Send>(self, first: impl FnOnce() -> A, second: impl FnOnce() -> B + Send) -> (A, B) {
        let Some(pool) = self.pool else { return (first(), second()) };
        let mut other = None;
        let own = pool.in_place_scope(|scope| {
            scope.spawn(|_| other = Some(second()));
            first()
        });
        (own, other.expect("the scope waits for it"))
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
        match self.pool {
            None => member(callers),
            Some(pool) => pool.in_place_scope(|scope| {
                states.take(self.size - 1).for_each(|state| scope.spawn(move |_| member(state)));
                member(callers);
            }),
        }
    }
}
