//! Writing a batch, step by step as the [plan](super::plan) says.

use super::plan::{Plan, Step, Target};
use super::{Table, sizing};
use crate::error::{Error, Result};
use crate::layout::{Stash, array_bytes};
use crate::memory::{Lifetime, Pairs, chunks};
use crate::passes::{Backend, Batch, Duplicates, Estimate, NewKeyCount, Path, StashState, Written};

/// What a write does about new keys beyond the capacity.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Excess {
    Grow,
    Refuse,
    /// The caller knows that there are none.
    Impossible,
}

impl Table {
    /// Writes a batch of any length, growing the table as needed. If one of at most `batch_rows` fails, nothing has
    /// changed but the capacity.
    pub fn write(&mut self, backend: &dyn Backend, batch: Batch) -> Result<()> {
        for (from, rows) in chunks(batch.keys.len(), backend.tuning().batch_rows) {
            self.write_estimated(backend, batch.slice(from, rows), estimate_of(batch))?;
        }
        Ok(())
    }

    /// As `write`, for a batch of at most `batch_rows` about which the caller has learned something.
    pub fn write_estimated(&mut self, backend: &dyn Backend, batch: Batch, estimate: Estimate) -> Result<()> {
        let (len_before, capacity_before) = (self.len, self.capacity);
        self.follow_plan(backend, batch, estimate, Excess::Grow)?;
        let enough = sizing::grown_capacity(len_before, capacity_before, self.len).max(capacity_before);
        if self.capacity > capacity_before && self.capacity >= 2 * enough {
            // An estimate was far too high, as when a sample has missed the duplicates.
            Error::unless_out_of_memory(self.rebuild(backend, enough))?;
        } else if self.len > self.capacity {
            // An estimate was too low. The keys are all there, so without memory to grow the table is merely full.
            let grown = sizing::grown_capacity(self.len, self.capacity, self.len);
            self.capacity = self.len;
            Error::unless_out_of_memory(self.rebuild(backend, grown))?;
        }
        self.maintain_if_due(backend, batch.keys.len())
    }

    /// Writes a batch of at most `batch_rows` if its new keys fit the capacity, and says whether it did.
    pub fn write_if_fitting(&mut self, backend: &dyn Backend, batch: Batch) -> Result<bool> {
        let fits = self.follow_plan(backend, batch, estimate_of(batch), Excess::Refuse)?;
        if fits {
            self.maintain_if_due(backend, batch.keys.len())?;
        }
        Ok(fits)
    }

    /// As `write`, for a batch whose new keys are known to fit. No estimate makes the table grow.
    pub fn write_fitting(&mut self, backend: &dyn Backend, batch: Batch) -> Result<()> {
        self.fill(backend, batch)?;
        self.maintain_if_due(backend, batch.keys.len())
    }

    /// As `write_fitting`, without maintenance.
    pub(super) fn fill(&mut self, backend: &dyn Backend, batch: Batch) -> Result<()> {
        for (from, rows) in chunks(batch.keys.len(), backend.tuning().batch_rows) {
            self.follow_plan(backend, batch.slice(from, rows), estimate_of(batch), Excess::Impossible)?;
        }
        Ok(())
    }

    /// Returns false if the batch is refused.
    fn follow_plan(
        &mut self,
        backend: &dyn Backend,
        batch: Batch,
        mut estimate: Estimate,
        excess: Excess,
    ) -> Result<bool> {
        let rows = batch.keys.len();
        loop {
            let batch = Batch { duplicates: estimate.duplicates, ..batch };
            let room = if excess == Excess::Impossible { rows } else { self.room() };
            let table = Target {
                had_duplicates: self.had_duplicates,
                ..Target::new(&self.storage, self.len, room, excess == Excess::Grow)
            };
            let step =
                Plan { rows, estimate, table, hardware: backend.hardware(), tuning: *backend.tuning() }.next_step();
            log::debug!(target: "plans", "write of {rows} rows: {step:?}");
            match step {
                Step::Sample => estimate = estimate.with_sample(backend.sample(batch.keys)?),
                Step::Sketch => estimate.sketched_keys = Some(backend.sketch(batch.keys)?),
                Step::CountNew { roughly } => {
                    estimate.new_keys = Some(backend.count_new(&self.storage, batch, roughly)?)
                }
                Step::Reduce => {
                    let pairs = backend.reduce(batch, self.storage.shape.value, estimate)?;
                    self.had_duplicates = pairs.len() < rows;
                    let reduced = Batch::of_distinct(&pairs, batch.rule);
                    let estimate = Estimate { is_crowded: estimate.is_crowded, ..estimate_of(reduced) };
                    return self.follow_plan(backend, reduced, estimate, excess);
                }
                Step::Grow { .. } if excess == Excess::Refuse => return Ok(false),
                Step::Grow { new_keys } => {
                    self.rebuild(backend, sizing::grown_capacity(self.len, self.capacity, self.len + new_keys))?;
                    estimate.is_crowded = false;
                }
                Step::Write(path) => {
                    let most_new = match estimate.new_keys {
                        Some(NewKeyCount::Exactly(most) | NewKeyCount::AtMost(most)) => most,
                        _ => rows,
                    };
                    if self.write_by(backend, batch, path, estimate, most_new)? {
                        return Ok(true);
                    }
                    if path == Path::BySegments && estimate.duplicates == Duplicates::Allowed {
                        estimate.duplicates = Duplicates::Expected;
                    } else {
                        estimate.is_crowded = true;
                    }
                }
            }
        }
    }

    /// Returns false if the path rejects the keys.
    fn write_by(
        &mut self,
        backend: &dyn Backend,
        batch: Batch,
        path: Path,
        estimate: Estimate,
        most_new: u64,
    ) -> Result<bool> {
        let spare = self.spare_stash(backend, most_new)?;
        let Written::Done { added, unplaced, new_memory } =
            backend.write(&self.storage, batch, path, estimate, most_new)?
        else {
            return Ok(false);
        };
        if let Some(memory) = new_memory {
            self.storage.memory = memory;
        }
        if let Some(unplaced) = unplaced.filter(|pairs| pairs.len() > 0) {
            self.stash(backend, &unplaced, spare)?;
        }
        self.storage.uninitialized = false;
        self.len += added;
        Ok(true)
    }

    /// Reserves scratch large enough to serve as the stash after a write of `new_keys`. A write can evict an earlier
    /// key from the buckets, and that key would be lost if the stash then failed to grow.
    fn spare_stash(&self, backend: &dyn Backend, new_keys: u64) -> Result<Option<Stash>> {
        if self.storage.uninitialized || new_keys <= self.stash_room() {
            return Ok(None);
        }
        new_stash(backend, self.buckets_to_stash(new_keys), Lifetime::Scratch).map(Some)
    }

    /// The fewest that hold the stash's pairs and so many more.
    pub(super) fn buckets_to_stash(&self, new_keys: u64) -> u64 {
        (self.storage.stashed() + new_keys).div_ceil(self.storage.shape.bucket_slots())
    }

    fn stash_room(&self) -> u64 {
        let room = |stash: &Stash| sizing::stash_capacity(self.storage.shape, stash.buckets).saturating_sub(stash.len);
        self.storage.stash.as_ref().map_or(0, room)
    }

    fn stash(&mut self, backend: &dyn Backend, unplaced: &Pairs, spare: Option<Stash>) -> Result<()> {
        let len = self.storage.stashed() + unplaced.len();
        if unplaced.len() <= self.stash_room() {
            self.storage.stash.as_mut().expect("only a stash has room").len = len;
            return backend.stash(&self.storage, StashState::InUse, unplaced);
        }
        self.move_to_new_stash(backend, unplaced, spare)
    }

    /// Replaces the stash with one that also has the `unplaced` pairs, which may be none.
    pub(super) fn move_to_new_stash(
        &mut self,
        backend: &dyn Backend,
        unplaced: &Pairs,
        spare: Option<Stash>,
    ) -> Result<()> {
        let len = self.storage.stashed() + unplaced.len();
        let buckets = sizing::stash_buckets(self.storage.shape, len.max(1));
        let new = new_stash(backend, buckets, Lifetime::Kept).or_else(|error| spare.ok_or(error))?;
        let old = self.storage.stash.replace(Stash { len, ..new });
        backend.stash(&self.storage, StashState::New { replaces: old.as_ref() }, unplaced)
    }
}

/// What the batch itself says.
fn estimate_of(batch: Batch) -> Estimate {
    Estimate { duplicates: batch.duplicates, ..Estimate::default() }
}

/// A stash whose memory is not set up yet.
fn new_stash(backend: &dyn Backend, buckets: u64, lifetime: Lifetime) -> Result<Stash> {
    Ok(Stash { memory: backend.allocate(array_bytes(buckets), lifetime)?, buckets: buckets as u32, len: 0 })
}
