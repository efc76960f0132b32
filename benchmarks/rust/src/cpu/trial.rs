//! The measuring and checking of one library at one number of threads.

use std::time::{Duration, Instant};

use jcuhash::{BulkMap, Container, Device, Options, Result};

use crate::workload::{NOT_FOUND, Workload};

/// One thread takes seconds for a call, and is not worth repeating.
const BUDGET: Duration = Duration::from_millis(250);
const MOST_RUNS: usize = 5;

/// What the benchmark asks of a map.
pub trait Map: Sized {
    const LIBRARY: &str;

    /// A new map of these pairs, sized for them. It uses this many threads, here and for lookups.
    fn build(keys: &[i32], values: &[i32], threads: usize) -> Result<Self>;

    /// Writes each key's value, or [`NOT_FOUND`].
    fn find(&self, keys: &[i32], values: &mut [i32]) -> Result<()>;

    /// What the table holds, by the library's own count.
    fn table_bytes(&self) -> u64;
}

impl Map for BulkMap<i32, i32> {
    const LIBRARY: &str = "JCuHash";

    fn build(keys: &[i32], values: &[i32], threads: usize) -> Result<Self> {
        let options = Options::default().expected_size(keys.len() as u64);
        let mut map = Self::new(&Device::cpu_with_threads(threads)?, options)?;
        map.put(keys, values).map(|_| map)
    }

    fn find(&self, keys: &[i32], values: &mut [i32]) -> Result<()> {
        self.get(keys, NOT_FOUND, values)
    }

    fn table_bytes(&self) -> u64 {
        self.bytes()
    }
}

/// One operation of one library.
pub struct Measurement {
    pub library: &'static str,
    pub rows: usize,
    pub median: Duration,
    pub runs: usize,
    pub table_bytes: u64,
    pub wrong_answers: usize,
}

pub struct Measurements {
    pub build: Measurement,
    pub present: Measurement,
}

/// The sorted times of an odd number of calls, and the last one's result. Dropping the others' is not timed.
fn time_calls<T>(mut call: impl FnMut() -> Result<T>) -> Result<(Vec<Duration>, T)> {
    let mut times = Vec::new();
    loop {
        let start = Instant::now();
        let result = call()?;
        times.push(start.elapsed());
        if times.len() % 2 == 1 && (times.len() >= MOST_RUNS || times.iter().sum::<Duration>() >= BUDGET) {
            times.sort();
            return Ok((times, result));
        }
    }
}

/// Builds the map and looks up every key. The lookups check the build.
pub fn measure<M: Map>(workload: &Workload, threads: usize) -> Result<Measurements> {
    let rows = workload.keys.len();
    let (build_times, map) = time_calls(|| M::build(&workload.keys, &workload.values, threads))?;
    let mut found = vec![NOT_FOUND; rows];
    let (find_times, ()) = time_calls(|| map.find(&workload.queries, &mut found))?;
    let measurement = |times: Vec<Duration>, wrong_answers| Measurement {
        library: M::LIBRARY,
        rows,
        median: times[times.len() / 2],
        runs: times.len(),
        table_bytes: map.table_bytes(),
        wrong_answers,
    };
    Ok(Measurements {
        build: measurement(build_times, 0),
        present: measurement(find_times, workload.count_wrong(&found)),
    })
}
