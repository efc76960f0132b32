//! Looking for duplicates among a few rows of a batch (`kernels/table/sample.cuh`).

use crate::backends::cuda::driver::Grid;
use crate::backends::cuda::kernels::{self, SAMPLE_RUN, SAMPLE_THREADS, SampleArguments, Status};
use crate::backends::cuda::queue::Queue;
use crate::backends::cuda::queue::counters::Counters;
use crate::error::Result;
use crate::memory::Span;
use crate::table::backend::Memory;

const MOST_ROWS: u64 = u16::MAX as u64;

/// What a sample showed.
#[derive(Clone, Copy)]
pub struct Sample {
    pub rows: u32,
    /// The rows whose key came before.
    pub repeats: u32,
    /// The keys that came more than once.
    pub repeated_keys: u32,
    /// Whether the batch has duplicates for certain. Those among neighbouring rows are not counted above.
    pub has_duplicates: bool,
}

impl Sample {
    /// From the counters that `queue_sample` of these keys left.
    pub fn of(keys: Span, status: Status) -> Sample {
        let (repeats, repeated_keys) = (status.repeats % (1 << 16), status.repeats >> 16);
        Sample { rows: sample_rows(keys), repeats, repeated_keys, has_duplicates: status.stop != 0 }
    }
}

/// Among this many, keys that each come twice give about eight duplicates. The limit keeps both counts in one word.
fn sample_rows(keys: Span) -> u32 {
    (4 * keys.len().isqrt()).min(keys.len()).min(MOST_ROWS) as u32 / SAMPLE_RUN * SAMPLE_RUN
}

impl Queue {
    /// Sets `stop` in the counters if it finds a duplicate, and otherwise leaves them at zero. With `last`, they are read
    /// next.
    pub(super) fn queue_sample(&self, keys: Span, seed: u64, counters: &Counters, last: bool) -> Result<()> {
        let samples = sample_rows(keys);
        if samples == 0 {
            return Ok(());
        }
        let slots = 2 * u64::from(samples);
        let seen = self.scratch_array(slots * u64::from(keys.width() / 4) + slots.div_ceil(32), 4)?;
        self.fill(seen.span(), u64::MAX)?;
        let blocks = samples.div_ceil(SAMPLE_THREADS).into();
        let report = if last { counters.last(blocks) } else { counters.counting() };
        let rows = keys.len() as u32;
        let arguments = SampleArguments { keys: keys.into(), seen: (&seen).into(), report, seed, rows, samples };
        self.launch(kernels::SAMPLE, keys.width(), Grid::Blocks(blocks), &arguments)
    }

    /// Waits.
    pub fn sample(&self, keys: Span, seed: u64) -> Result<Sample> {
        let counters = self.status()?;
        self.queue_sample(keys, seed, &counters, true)?;
        Ok(Sample::of(keys, counters.read()?))
    }
}
