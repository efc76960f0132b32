//! Looking for duplicates among a few rows of a batch (`kernels/table/write/sample.cuh`).

use crate::backends::cuda::driver::Grid;
use crate::backends::cuda::kernels::{self, SampleArguments};
use crate::backends::cuda::queue::Queue;
use crate::backends::cuda::queue::counters::{Counters, status_field};
use crate::error::Result;
use crate::table::backend::Memory;
use crate::table::batch::{Batch, Duplicates};
use crate::table::storage::Storage;

/// A shorter batch is not sampled.
const FEWEST_ROWS: u64 = 64;

impl Queue {
    /// Sets `duplicates` and `stop` in the counters if the sample has a key twice.
    pub(super) fn sample(&self, storage: &Storage, batch: Batch, counters: &Counters) -> Result<()> {
        if batch.keys.len() < FEWEST_ROWS {
            return Ok(());
        }
        // Among this many, keys that each come twice give about eight duplicates.
        let samples = (4 * batch.keys.len().isqrt()) / 8 * 8;
        let seen = self.scratch_array(2 * samples, storage.shape.key)?;
        self.fill(seen.span(), u64::MAX)?;
        let arguments = SampleArguments {
            batch: batch.into(),
            seen: seen.span().into(),
            stop: status_field!(counters, stop),
            duplicates: status_field!(counters, duplicates),
            seed: storage.geometry.seed,
            samples: samples as u32,
        };
        self.launch(kernels::SAMPLE, storage.shape.key, Grid::Threads(samples), &arguments)
    }

    /// Whether a sample finds no duplicates in a batch that nothing is known about. Waits.
    pub(super) fn looks_distinct(&self, storage: &Storage, batch: Batch) -> Result<bool> {
        if batch.duplicates != Duplicates::Allowed {
            return Ok(false);
        }
        let counters = self.status()?;
        self.sample(storage, batch, &counters)?;
        Ok(counters.read()?.duplicates == 0)
    }
}
