//! When each id was last used.
//!
//! Each row of each call has a number, and an id's *stamp* is that of a row in the last call that named it. So stamps
//! differ, only grow, and give the order of use. The [`clock`] knows the user's time for each, and [`oldest`] finds the
//! least.

mod clock;
mod oldest;

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::RwLock;

pub use self::clock::Clock;
use self::oldest::Oldest;
use super::cells::Cells;
use crate::error::{Error, Result};
use crate::memory::{Array, Span};
use crate::passes::{Backend, NO_STAMP, Values};

pub struct Uses {
    stamps: Cells,
    /// The number of the next call's first row.
    next: AtomicU64,
    /// Lookups stamp side by side, and a copy of the stamps is made alone.
    stamping: RwLock<()>,
    clock: Clock,
    oldest: Oldest,
}

/// What a container's copy needs to go on with the same order and times, besides the stamps.
#[derive(Clone)]
pub struct History {
    pub clock: Clock,
    /// It is above every stamp.
    pub next_stamp: u64,
}

impl Uses {
    pub fn new(backend: &dyn Backend, capacity: u64, most_ids: u64) -> Result<Uses> {
        let mut stamps = Cells::new(8, NO_STAMP);
        stamps.most_ids = most_ids;
        stamps.reserve(backend, capacity)?;
        Ok(Uses::of(stamps, History { clock: Clock::default(), next_stamp: 0 }))
    }

    fn of(stamps: Cells, History { clock, next_stamp }: History) -> Uses {
        Uses { stamps, next: next_stamp.into(), stamping: RwLock::default(), clock, oldest: Oldest::default() }
    }

    pub fn bytes(&self) -> u64 {
        self.stamps.bytes() + self.oldest.bytes()
    }

    /// The first of the stamps for a call of so many rows.
    pub fn begin_call(&self, rows: u64) -> u64 {
        self.next.fetch_add(rows, Relaxed)
    }

    /// Notes that a call has named these ids, of which any may be -1. Allocates nothing.
    pub fn stamp(&self, backend: &dyn Backend, ids: Span, first_of_call: u64) -> Result<()> {
        let _stamping = self.stamping.read();
        backend.stamp(ids, first_of_call, self.stamps.span())
    }

    /// The stamps of these ids, as scratch, for [`Uses::go_back`].
    pub fn stamps_of(&self, backend: &dyn Backend, ids: Span) -> Result<Array> {
        backend.gathered(self.stamps.span(), ids)
    }

    /// As [`Uses::stamp`], and clears the flag of each row that is not its id's last.
    pub fn stamp_last_rows(
        &mut self,
        backend: &dyn Backend,
        ids: Span,
        first_of_call: u64,
        is_last: Span,
    ) -> Result<()> {
        backend.stamp_last_rows(ids, first_of_call, self.stamps.span(), is_last)
    }

    /// Undoes a change that has found only `len` ids, and has perhaps stamped some. The device must be idle.
    pub fn go_back(&mut self, backend: &dyn Backend, len: u64, ids_and_stamps: Option<[Span; 2]>) -> Result<()> {
        self.stamps.truncate(len);
        self.oldest = Oldest::default();
        ids_and_stamps.map_or(Ok(()), |[ids, stamps]| backend.scatter(stamps, ids, self.stamps.span()))
    }

    /// Gives it so many ids. The new ones have no stamp.
    pub fn grow(&mut self, backend: &dyn Backend, ids: u64) -> Result<()> {
        self.stamps.grow(backend, ids)
    }

    /// For ids whose keys are removed. Allocates nothing.
    pub fn forget(&mut self, backend: &dyn Backend, ids: Span) -> Result<()> {
        backend.scatter_values(Values::Constant(NO_STAMP), ids, self.stamps.span())
    }

    /// Keeps the time. The device must be idle.
    pub fn clear(&mut self) {
        self.stamps.truncate(0);
        self.oldest = Oldest::default();
        self.clock.forget_before(*self.next.get_mut());
    }

    /// Up to `count` ids with the least stamps below `bound`, as scratch. Each must then be removed or stamped, or else the
    /// change undone. No later stamp may be below `first_unused`.
    pub fn take_oldest(&mut self, backend: &dyn Backend, count: u64, bound: u64, first_unused: u64) -> Result<Array> {
        self.oldest.take(backend, self.stamps.span(), count, bound.min(first_unused), first_unused)
    }

    /// Follows a change of so many rows, and works ahead for those that will evict. It never fails for lack of memory.
    pub fn finish_change(&mut self, backend: &dyn Backend, rows: u64) -> Result<()> {
        self.clock.forget_before(self.oldest.floor());
        Error::unless_out_of_memory(self.oldest.look_ahead(backend, self.stamps.span(), rows, *self.next.get_mut()))
    }

    pub fn next_stamp(&self) -> u64 {
        self.next.load(Relaxed)
    }

    /// The stamps below this are those from before that time.
    pub fn first_stamp_from(&self, time: i64) -> u64 {
        self.clock.first_stamp_from(time).unwrap_or(self.next_stamp())
    }

    pub fn advance_time(&mut self, now: i64) {
        self.clock.advance(*self.next.get_mut(), now);
    }

    /// Whether the clock knows far more times than the ids can have.
    pub fn has_needless_times(&self) -> bool {
        self.clock.is_long_for(self.stamps.span().len())
    }

    /// Waits.
    pub fn drop_needless_times(&mut self, backend: &dyn Backend) -> Result<()> {
        self.clock.keep_only(&backend.to_vec(self.stamps.span())?);
        Ok(())
    }

    /// A copy of the stamps of these ids, or of all, for a column. Waits.
    pub fn export(&self, backend: &dyn Backend, ids: Option<Span>) -> Result<(Array, History)> {
        let _alone = self.stamping.write();
        let stamps = self.stamps.copy(backend, ids)?.into_array();
        backend.synchronize()?;
        Ok((stamps, History { clock: self.clock.clone(), next_stamp: self.next_stamp() }))
    }

    /// Replaces the stamps of all ids, and the history. The device must be idle.
    pub fn restore(&mut self, backend: &dyn Backend, stamps: Span, history: History) -> Result<()> {
        backend.copy(self.stamps.span(), stamps)?;
        (self.clock, self.next, self.oldest) = (history.clock, history.next_stamp.into(), Oldest::default());
        // The first write that evicts then finds its keys as fast as any other.
        self.finish_change(backend, stamps.len())
    }

    /// A copy without spare memory. With `ids` it has only those, numbered from 0.
    pub fn compacted(&self, backend: &dyn Backend, ids: Option<Span>) -> Result<Uses> {
        let history = History { clock: self.clock.clone(), next_stamp: self.next_stamp() };
        Ok(Uses::of(self.stamps.copy(backend, ids)?, history))
    }
}
