//! Summing amounts by key with default options, from few groups to nearly one a row.

use jcuhash::{BulkMap, Device, Merge, Options};

use super::grouped_rows::GroupedRows;
use super::grouped_rows::Groups::{self, Uniform, Zipf};
use crate::results::{Measurement, OURS};
use crate::timing::Repeat;
use crate::{Result, Run};

const REPEAT: Repeat = Repeat { most: 11, budget_ms: 500.0, odd: true };
const CPU_THREADS: usize = 16;
/// `peers/sum_cases.py` has the same.
const CASES: [Groups; 10] = [
    Uniform(4),
    Uniform(100),
    Uniform(2000),
    Uniform(10_000),
    Uniform(100_000),
    Uniform(1_000_000),
    Uniform(10_000_000),
    Uniform(100_000_000),
    Zipf(100_000),
    Zipf(10_000_000),
];

pub fn on_chosen_device(run: &Run) -> Result {
    measure(run, &run.device()?)
}

pub fn on_cpu(run: &Run) -> Result {
    measure(run, &Device::cpu_with_threads(CPU_THREADS)?)
}

fn measure(run: &Run, device: &Device) -> Result {
    for case in CASES {
        // A shrunken run leaves out the cases with more groups than rows.
        if matches!(case, Uniform(groups) | Zipf(groups) if groups > run.size) {
            continue;
        }
        let rows = GroupedRows::new(run.size, case);
        let (keys, amounts) = rows.on(device)?;
        let (timing, entries) = REPEAT.with_drop(|| {
            let mut totals = BulkMap::<i32, f64>::new(device, Options::default())?;
            totals.merge(&keys, &amounts, Merge::Sum)?;
            Ok(totals.entries()?)
        })?;
        let measurement = Measurement::new(OURS, "sum", run.size, timing).wrong(rows.sums().count_wrong(&entries)?);
        run.report(measurement.at("draw", case.name()).at("groups", rows.groups).detail("keys", entries.0.len()));
    }
    Ok(())
}
