//! Times the path that the GPU back end chooses beside the two that it can be forced to take, around each threshold,
//! and prints a CSV table. It is an example of this crate only because forcing needs the feature `testing`.

use std::time::Instant;

use jcuhash::testing::{self, Tuning};
use jcuhash::{BulkMap, Column, Device, Input, Options, Result};

const MOST_KEYS: u64 = 100_000_000;
const RUNS: usize = 5;

struct Bench {
    device: Device,
    /// Distinct, and in no order that the hash knows.
    keys: Column<i32>,
}

impl Bench {
    fn keys(&self, from: u64, len: u64) -> Result<Input<'_, i32>> {
        self.keys.input().slice(from, len)
    }

    /// Prints the median microseconds of `call` on a map of `len` keys and room for `capacity`, by each path.
    fn compare(
        &self,
        operation: &str,
        [len, capacity, rows]: [u64; 3],
        mut call: impl FnMut(&mut BulkMap<i32, i32>) -> Result<()>,
    ) -> Result<()> {
        let mut medians = Vec::new();
        for large_batches in [None, Some(false), Some(true)] {
            let device = testing::tuned(&self.device, Tuning { large_batches, ..Tuning::default() });
            let mut map = BulkMap::new(&device, Options::default().expected_size(capacity))?;
            let mut times = Vec::new();
            for _ in 0..RUNS {
                jcuhash::Mutable::clear(&mut map)?;
                map.put(self.keys(0, len)?, self.keys(0, len)?)?;
                let start = Instant::now();
                call(&mut map)?;
                device.synchronize()?;
                times.push(start.elapsed());
            }
            times.sort();
            medians.push(times[RUNS / 2].as_secs_f64() * 1e6);
        }
        let [chosen, direct, large] = medians[..] else { unreachable!("three paths") };
        println!("{operation},{len},{rows},{chosen:.0},{direct:.0},{large:.0},{:.2}", chosen / direct.min(large));
        Ok(())
    }
}

fn main() -> Result<()> {
    let device = Device::cuda(0)?;
    let keys: Vec<i32> = (0..MOST_KEYS as i32).map(|index| index.wrapping_mul(0x2545_f491)).collect();
    let bench = Bench { keys: Column::from_slice(&device, &keys)?, device };
    let mut out = Column::<i32>::allocate(&bench.device, MOST_KEYS)?;
    println!("operation,keys,rows,chosen_us,direct_us,large_us,chosen_over_better");
    for len in [4, 5, 6, 8, 10, 30, 100].map(|millions| millions * 1_000_000) {
        // Beyond the table's own keys the queries are absent.
        for rows in [len / 16, len / 8, len / 4, len / 2, len, 4 * len].into_iter().filter(|&rows| rows <= MOST_KEYS) {
            bench.compare("get", [len, len, rows], |map| {
                map.get(bench.keys(0, rows)?, 0, out.output().slice(0, rows)?)
            })?;
        }
    }
    for capacity in [100_000, 1_000_000, 10_000_000, MOST_KEYS] {
        let len = capacity * 3 / 4;
        for rows in [1000, 300, 100, 50, 25, 12, 6].map(|share| capacity / share) {
            bench.compare("put", [len, capacity, rows], |map| {
                map.put(bench.keys(len, rows)?, bench.keys(0, rows)?).map(drop)
            })?;
        }
    }
    Ok(())
}
