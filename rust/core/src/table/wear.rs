//! Undoing the wear of erasing, a few segments at a time.
//!
//! Erasing leaves stale marks, and keys outside a home bucket that has room again. Both make lookups longer. A key's
//! candidates lie in one segment, so the writes that follow renew the segments in turn, and no call pays for all.

use super::{Table, sizing};
use crate::error::Result;
use crate::memory::Lifetime;
use crate::passes::{Backend, Erased};

/// Each erased key pays for renewing so many slots. All are then renewed once in about a sixth of a turnover.
const SLOTS_PER_ERASED_KEY: u64 = 7;
/// With so many slots for each key, few buckets overflow, and it pays for fewer.
const SPARSE_SLOTS_PER_KEY: u64 = 2;
const SPARSE_SLOTS_PER_ERASED_KEY: u64 = 3;
/// A write renews at most so many slots for each of its rows, and so catches up after a large erase.
const MOST_SLOTS_PER_ROW: u64 = 8 * SLOTS_PER_ERASED_KEY;
/// Fewer are not worth a pass.
const FEWEST_SEGMENTS: u64 = 4;

#[derive(Clone, Copy, Default)]
pub struct Wear {
    /// How many slots are due for renewal.
    slots: u64,
    next_segment: u32,
    /// The keys that have left the stash since that was made.
    stashed: u64,
}

impl Table {
    pub(super) fn note_wear(&mut self, erased: Erased) {
        let is_sparse = self.storage.slots() >= SPARSE_SLOTS_PER_KEY * self.capacity;
        let per_key = if is_sparse { SPARSE_SLOTS_PER_ERASED_KEY } else { SLOTS_PER_ERASED_KEY };
        self.wear.slots = (self.wear.slots + per_key * erased.keys).min(self.storage.slots());
        self.wear.stashed += erased.stashed;
    }

    pub(super) fn is_worn_throughout(&self) -> bool {
        self.wear.slots == self.storage.slots()
    }

    /// Follows a write of `rows`. It takes no memory.
    pub(super) fn renew_if_due(&mut self, backend: &dyn Backend, rows: u64) -> Result<()> {
        let all = u64::from(self.storage.geometry.segments());
        let segment_slots = self.storage.slots() / all;
        // Each pass reads the whole stash.
        let stash_segments =
            self.storage.stash.as_ref().map_or(0, |stash| stash.buckets >> self.storage.geometry.segment_bits);
        let fewest = FEWEST_SEGMENTS.max(stash_segments.into()).min(all);
        let mut due = (self.wear.slots / segment_slots).min(fewest.max(MOST_SLOTS_PER_ROW * rows / segment_slots));
        if due < fewest {
            return Ok(());
        }
        self.wear.slots -= due * segment_slots;
        while due > 0 {
            let first = self.wear.next_segment;
            let end = (u64::from(first) + due).min(all);
            backend.renew(&self.storage, first..end as u32)?;
            (due, self.wear.next_segment) = (due - (end - u64::from(first)), (end % all) as u32);
        }
        Ok(())
    }

    /// A stash has marks of its own, and only a new one clears those.
    pub(super) fn replace_stash_if_due(&mut self, backend: &dyn Backend) -> Result<()> {
        let shape = self.storage.shape;
        let Some(stash) = &self.storage.stash else { return Ok(()) };
        if self.wear.stashed > sizing::stash_capacity(shape, stash.buckets) / 2 {
            self.move_to_new_stash(backend, &backend.pairs(0, shape, Lifetime::Scratch)?, None)?;
            self.wear.stashed = 0;
        }
        Ok(())
    }
}
