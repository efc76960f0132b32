//! Measuring what a later pass will write, part by part, so that threads can write those parts at once.

use super::{CpuBackend, slices};
use crate::error::Result;
use crate::memory::Lifetime;
use crate::passes::{Backend, Tally};

/// The rows in one part of a [`Tally`].
pub const TALLY_PART_ROWS: usize = 1024;

impl CpuBackend {
    /// Adds up the `size` of each part of `len` rows.
    pub(super) fn tally(&self, len: u64, size: impl Fn(std::ops::Range<usize>) -> u64 + Sync) -> Result<Tally> {
        let (team, parts) = (self.team(len), (len as usize).div_ceil(TALLY_PART_ROWS));
        let starts = (self as &dyn Backend).array(parts as u64 + 1, 8, Lifetime::Scratch)?;
        // SAFETY: the array is new.
        let (sizes, task) = (unsafe { slices::elements_mut::<u64>(starts.span()) }, team.task_len(parts));
        team.run(sizes[..parts].chunks_mut(task).zip((0..).step_by(task)), |(sizes, first)| {
            for (out, from) in sizes.iter_mut().zip((first * TALLY_PART_ROWS..).step_by(TALLY_PART_ROWS)) {
                *out = size(from..(len as usize).min(from + TALLY_PART_ROWS));
            }
        });
        sizes[parts] = 0;
        let total = sizes.iter_mut().fold(0, |before, size| before + std::mem::replace(size, before));
        Ok(Tally { total, starts })
    }
}
