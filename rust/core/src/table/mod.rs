//! The one hash table under every container.
//!
//! [`Table`] does what is the same on every device: it sizes and grows its storage, keeps the stash, and restarts with
//! a new hash. It writes a batch as the [`plan`] says. A [`Backend`] does the rest.

mod absorb;
pub mod plan;
#[cfg(test)]
mod plan_tests;
pub mod sizing;
mod wear;
mod write;

use self::sizing::{MIN_CAPACITY, Sizing};
use self::wear::Wear;
use crate::errand;
use crate::error::{Error, Result};
use crate::layout::seed::{next_seed, seed_for};
use crate::layout::{Geometry, Shape, Stash, Storage, array_bytes};
use crate::memory::{Array, Buffer, Lifetime, Pairs, Span, chunks};
use crate::passes::{Answer, Backend, Batch, Erased, Rule, Selection};

/// More than one key in this many in the stash means a bad hash. Uneven segments alone give a tenth of that.
const RESTART_STASH_SHARE: u64 = 32;
/// A stash this small is never a reason to restart.
const HARMLESS_STASH: u64 = 64;
/// After this many restarts in a row the keys stay in the stash, where lookups still find them.
const MAX_RESTARTS: u32 = 3;
/// After maintenance has lacked memory, the next try comes when the capacity divided by this has been written.
const RETRY_SHARE: u64 = 6;
/// A table that is reset for few keys uses only this many slots per key, so that more of it fits a cache.
const RESET_SPACE_USAGE: f64 = 1.5;
/// Up to this share of the slots, inserting seldom needs a long chain of evictions.
const MOST_PASSING_LOAD: f64 = 0.9;
/// No back end partitions or reorders an erase of so few rows.
const ERASE_ROWS_WITHOUT_SCRATCH: u64 = 4096;

pub struct Table {
    storage: Storage,
    sizing: Sizing,
    len: u64,
    capacity: u64,
    wear: Wear,
    build_attempts: u32,
    /// The size of the stash that the last restarts failed to get rid of.
    stubborn_stash: u64,
    rows_until_maintenance: u64,
    /// See [`plan::Target`].
    had_duplicates: bool,
}

impl Table {
    pub fn new(backend: &dyn Backend, shape: Shape, capacity: u64, sizing: Sizing) -> Result<Table> {
        sizing.check()?;
        let capacity = capacity.max(MIN_CAPACITY);
        let storage = uninitialized_storage(backend, shape, capacity, &sizing, sizing.first_seed(capacity))?;
        Ok(Table::over(storage, capacity, sizing))
    }

    fn over(storage: Storage, capacity: u64, sizing: Sizing) -> Table {
        Table {
            storage,
            sizing,
            len: 0,
            capacity,
            wear: Wear::default(),
            build_attempts: 1,
            stubborn_stash: 0,
            rows_until_maintenance: 0,
            had_duplicates: false,
        }
    }

    pub fn len(&self) -> u64 {
        self.len
    }

    pub fn capacity(&self) -> u64 {
        self.capacity
    }

    /// How many more keys fit without growing.
    pub fn room(&self) -> u64 {
        self.capacity - self.len
    }

    /// How many keys beyond its capacity it holds well for a moment.
    pub fn headroom(&self) -> u64 {
        ((self.storage.slots() as f64 * MOST_PASSING_LOAD) as u64).saturating_sub(self.capacity)
    }

    pub fn storage(&self) -> &Storage {
        &self.storage
    }

    pub fn build_attempts(&self) -> u32 {
        self.build_attempts
    }

    /// Also changes the hash, since the keys that come next may be the old ones in the old order.
    pub fn clear(&mut self) {
        self.storage.geometry.seed = next_seed(self.storage.geometry.seed);
        self.storage.uninitialized = true;
        self.storage.stash = None;
        (self.len, self.wear, self.stubborn_stash) = (0, Wear::default(), 0);
    }

    /// Empties the table for one batch of at most `keys` keys, and uses only as much of its memory as those need.
    pub fn reset_for(&mut self, backend: &dyn Backend, keys: u64) -> Result<()> {
        self.clear();
        let spread = (keys as f64 * (RESET_SPACE_USAGE / self.sizing.space_usage).max(1.0)) as u64;
        let Storage { shape, geometry: Geometry { seed, .. }, .. } = self.storage;
        self.storage.geometry = geometry(backend, shape, spread.min(self.capacity), &self.sizing, seed)?;
        Ok(())
    }

    /// Follows a write of `rows`. The table is right without maintenance, so a lack of memory only puts that off. The
    /// next try comes when enough rows have been written to pay for it.
    fn maintain_if_due(&mut self, backend: &dyn Backend, rows: u64) -> Result<()> {
        self.renew_if_due(backend, rows)?;
        self.rows_until_maintenance = self.rows_until_maintenance.saturating_sub(rows);
        if self.rows_until_maintenance > 0 {
            return Ok(());
        }
        match self.maintain(backend) {
            Err(Error::OutOfMemory { .. }) => self.rows_until_maintenance = self.capacity / RETRY_SHARE,
            other => other?,
        }
        Ok(())
    }

    /// Replaces a stash that erasing has worn, and restarts a table whose hash crowds the stash.
    fn maintain(&mut self, backend: &dyn Backend) -> Result<()> {
        self.replace_stash_if_due(backend)?;
        let tolerated = (self.len / RESTART_STASH_SHARE + HARMLESS_STASH).max(2 * self.stubborn_stash);
        for _ in 0..MAX_RESTARTS {
            if self.storage.stashed() <= tolerated {
                return Ok(());
            }
            log::debug!("restarting with new constants: {} of {} keys are stashed", self.storage.stashed(), self.len);
            self.rebuild(backend, self.capacity)?;
            self.build_attempts += 1;
        }
        self.stubborn_stash = self.storage.stashed();
        Ok(())
    }

    /// Moves the pairs into a new storage for `capacity` keys or more, with a new seed. A failure changes nothing.
    pub fn rebuild(&mut self, backend: &dyn Backend, capacity: u64) -> Result<()> {
        let capacity = capacity.max(self.len).max(MIN_CAPACITY);
        let seed = seed_for(self.storage.geometry.seed, capacity);
        let mut next = Table::over(
            uninitialized_storage(backend, self.storage.shape, capacity, &self.sizing, seed)?,
            capacity,
            self.sizing,
        );
        if self.len > 0 {
            let pairs = self.export(backend, Lifetime::Scratch)?;
            next.fill(backend, Batch::of_distinct(&pairs, Rule::Last))?;
        }
        if capacity > self.capacity {
            errand::note_growth();
        }
        (self.storage, self.capacity, self.wear) = (next.storage, capacity, Wear::default());
        Ok(())
    }

    /// A copy of every byte, to go back to if a change of several steps fails.
    pub fn duplicate(&self, backend: &dyn Backend) -> Result<Table> {
        let copy = |memory: &Buffer| -> Result<Buffer> {
            let copy = backend.allocate(memory.bytes(), Lifetime::Kept)?;
            backend.copy(copy.at(0), memory.at(0)).map(|()| copy)
        };
        let stash =
            self.storage.stash.as_ref().map(|stash| copy(&stash.memory).map(|memory| Stash { memory, ..*stash }));
        let (memory, stash) = (copy(&self.storage.memory)?, stash.transpose()?);
        let storage = Storage { memory, stash, ..self.storage };
        Ok(Table { storage, ..*self })
    }

    /// The rows whose key the table has, or lacks; `None` if that is all of them.
    pub fn rows_by_presence(&self, backend: &dyn Backend, keys: Span, present: bool) -> Result<Option<Array>> {
        let flags = backend.array(keys.len(), 1, Lifetime::Scratch)?;
        self.find(backend, keys, Answer::Presence, flags.span())?;
        backend.select(flags.span(), Selection::Equal(present.into()), 4)
    }

    /// Each key's value, or the bits of `missing`, as scratch.
    pub fn values_of(&self, backend: &dyn Backend, keys: Span, missing: u64) -> Result<Array> {
        let values = backend.array(keys.len(), self.storage.shape.value, Lifetime::Scratch)?;
        self.find(backend, keys, Answer::ValueOr(missing), values.span()).map(|()| values)
    }

    /// Never fails for lack of memory.
    pub fn find(&self, backend: &dyn Backend, keys: Span, answer: Answer, out: Span) -> Result<()> {
        match answer {
            _ if keys.len() == 0 => Ok(()),
            _ if self.len > 0 => backend.find(&self.storage, keys, answer, out),
            Answer::ValueOr(missing) => backend.fill(out, missing),
            Answer::Presence => backend.fill(out, 0),
        }
    }

    /// Never fails for lack of memory.
    pub fn erase(&mut self, backend: &dyn Backend, keys: Span) -> Result<()> {
        for (from, rows) in chunks(keys.len(), backend.tuning().batch_rows) {
            match self.erase_batch(backend, keys.slice(from, rows)) {
                Err(Error::OutOfMemory { .. }) => chunks(rows, ERASE_ROWS_WITHOUT_SCRATCH)
                    .try_for_each(|(first, rows)| self.erase_batch(backend, keys.slice(from + first, rows))),
                erased => erased,
            }?;
        }
        if self.len == 0 && self.is_worn_throughout() {
            self.clear();
        }
        Ok(())
    }

    fn erase_batch(&mut self, backend: &dyn Backend, keys: Span) -> Result<()> {
        let erased = if self.len > 0 { backend.erase(&self.storage, keys)? } else { Erased::default() };
        self.note_erased(erased);
        Ok(())
    }

    /// Follows the emptying of slots.
    pub fn note_erased(&mut self, erased: Erased) {
        self.len -= erased.keys;
        self.note_wear(erased);
        if let Some(stash) = &mut self.storage.stash {
            stash.len -= erased.stashed;
        }
    }

    /// An empty table of this one's shape and sizing.
    pub fn empty_like(&self, backend: &dyn Backend, capacity: u64) -> Result<Table> {
        Table::new(backend, self.storage.shape, capacity, self.sizing)
    }

    /// All pairs, in no order.
    pub fn export(&self, backend: &dyn Backend, lifetime: Lifetime) -> Result<Pairs> {
        let pairs = backend.pairs(self.len, self.storage.shape, lifetime)?;
        if self.len > 0 {
            backend.export(&self.storage, pairs.keys.span(), pairs.values.span())?;
        }
        Ok(pairs)
    }

    /// How many keys a lookup finds in the first bucket that it reads, the second and so on, and last in the stash.
    pub fn probe_histogram(&self, backend: &dyn Backend) -> Result<Vec<u64>> {
        let counts = if self.len > 0 { backend.count_by_choice(&self.storage)? } else { [0; 5] };
        Ok([&counts[..self.storage.geometry.choices as usize], &[self.storage.stashed()]].concat())
    }
}

fn geometry(backend: &dyn Backend, shape: Shape, capacity: u64, sizing: &Sizing, seed: u64) -> Result<Geometry> {
    sizing
        .geometry(shape, capacity, seed, backend.tuning())
        .or_else(|wanted| Err(Error::OutOfMemory { wanted, free: backend.memory_info()?.free }))
}

fn uninitialized_storage(
    backend: &dyn Backend,
    shape: Shape,
    capacity: u64,
    sizing: &Sizing,
    seed: u64,
) -> Result<Storage> {
    let geometry = geometry(backend, shape, capacity, sizing, seed)?;
    let memory = backend.allocate(array_bytes(geometry.buckets.into()), Lifetime::Kept)?;
    let has_random_seed = sizing.seed.is_none();
    Ok(Storage { shape, geometry, has_random_seed, memory, uninitialized: true, stash: None })
}
