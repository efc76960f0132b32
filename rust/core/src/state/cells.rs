//! An element for each id, in an array that grows with the ids. Elements of no bytes only count the ids.

use crate::error::Result;
use crate::memory::{Array, Lifetime, Span};
use crate::passes::Backend;
use crate::transfer::moving::Moving;

pub struct Cells {
    /// As long as the capacity.
    array: Array,
    len: u64,
    /// The bits that a new id starts with. They are repeated to fill an element of several words.
    pub initial: u64,
    /// It grows by doubling, but not beyond this.
    pub most_ids: u64,
}

impl Cells {
    pub fn new(width: u32, initial: u64) -> Cells {
        Cells { array: Array::empty(width), len: 0, initial, most_ids: u64::MAX }
    }

    pub fn span(&self) -> Span<'_> {
        self.array.span().slice(0, self.len)
    }

    pub fn into_array(mut self) -> Array {
        self.array.truncate(self.len);
        self.array
    }

    pub fn bytes(&self) -> u64 {
        self.array.buffer.bytes()
    }

    /// Forgets the ids from this number on.
    pub fn truncate(&mut self, ids: u64) {
        self.len = self.len.min(ids);
    }

    /// Makes room for this many ids.
    pub fn reserve(&mut self, backend: &dyn Backend, ids: u64) -> Result<()> {
        if ids <= self.array.span().len() {
            return Ok(());
        }
        let larger = backend.array(ids.max(self.most_ids.min(2 * self.len)), self.array.width, Lifetime::Kept)?;
        if self.bytes() > 0 {
            backend.copy(larger.span().slice(0, self.len), self.span())?;
            // Any stream may get the old array once it is dropped.
            backend.synchronize()?;
        }
        self.array = larger;
        Ok(())
    }

    /// Gives it this many ids, no fewer than it has.
    pub fn grow(&mut self, backend: &dyn Backend, ids: u64) -> Result<()> {
        self.reserve(backend, ids)?;
        let new = self.array.span().slice(self.len, ids - self.len);
        backend.fill(if new.width() > 8 { new.cast(new.bytes() / 8, 8) } else { new }, self.initial)?;
        self.len = ids;
        Ok(())
    }

    /// As [`State::copy`](super::State::copy).
    pub fn copy(&self, backend: &dyn Backend, ids: Option<Span>) -> Result<Cells> {
        let len = ids.map_or(self.len, Span::len);
        let array = backend.array(len, self.array.width, Lifetime::Kept)?;
        match ids {
            Some(ids) if array.span().bytes() > 0 => backend.gather(self.span(), ids, self.initial, array.span())?,
            _ => backend.copy(array.span(), self.span())?,
        }
        Ok(Cells { array, len, ..*self })
    }

    /// Moves to another device.
    pub fn relocate(&mut self, moving: &Moving) -> Result<()> {
        moving.replace(&mut self.array)
    }

    pub fn copy_all(all: &[Cells], backend: &dyn Backend, ids: Option<Span>) -> Result<Vec<Cells>> {
        all.iter().map(|cells| cells.copy(backend, ids)).collect()
    }

    pub fn spans(all: &[Cells]) -> Vec<Span<'_>> {
        all.iter().map(Cells::span).collect()
    }
}
