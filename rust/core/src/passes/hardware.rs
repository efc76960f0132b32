//! What a plan needs to know of a device.

use super::tuning::Tuning;

/// The fewest rows or buckets worth waking a thread for: they take about as long as the wake-up.
const ROWS_PER_THREAD: u64 = 8 << 10;
/// A row that misses the cache, or is a text, costs as much as this many others.
const COSTLY_ROW: u64 = 4;
/// Work of fewer rows takes only the cores that other callers leave.
const SHORT_WORK_ROWS: u64 = 1 << 17;

#[derive(Clone, Copy, Debug)]
pub enum Hardware {
    Cpu(Cores),
    Gpu(Card),
}

#[derive(Clone, Copy, Debug)]
pub struct Cores {
    /// The most threads for one call, the caller among them.
    pub threads: usize,
    /// How many cores there are for each thread that is in a call now.
    pub unclaimed: usize,
    /// The cache that one thread has to itself.
    pub cache_bytes: u64,
}

impl Cores {
    /// The threads that are worth using on this many rows or buckets.
    pub fn threads_for(self, rows: u64, tuning: &Tuning) -> usize {
        self.threads_at(ROWS_PER_THREAD, rows, tuning)
    }

    /// The same for texts, or rows that go through several passes.
    pub fn threads_for_costly(self, rows: u64, tuning: &Tuning) -> usize {
        self.threads_at(ROWS_PER_THREAD / COSTLY_ROW, rows, tuning)
    }

    /// The same for rows that each reach into a table of this size.
    pub fn threads_for_table(self, rows: u64, table_bytes: u64, tuning: &Tuning) -> usize {
        if table_bytes > self.cache_bytes {
            self.threads_for_costly(rows, tuning)
        } else {
            self.threads_for(rows, tuning)
        }
    }

    fn threads_at(self, rows_per_thread: u64, rows: u64, tuning: &Tuning) -> usize {
        let useful = match tuning.forced.all_threads {
            Some(true) => rows,
            Some(false) => 1,
            None if rows < SHORT_WORK_ROWS => (rows / rows_per_thread).min(self.unclaimed as u64),
            None => rows / rows_per_thread,
        };
        self.threads.min(useful.max(1) as usize)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Card {
    /// How many threads fill it.
    pub resident_threads: u64,
    /// Its second-level cache.
    pub cache_bytes: u64,
}
