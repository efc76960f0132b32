//! A number for each group, in an array that grows with the groups.

use crate::error::Result;
use crate::memory::{Array, Lifetime, Span};
use crate::table::backend::Backend;

pub struct Cells {
    array: Array,
    len: u64,
    /// What a new group starts with.
    initial: u64,
}

impl Cells {
    pub fn new(width: u32, initial: u64) -> Cells {
        Cells { array: Array::empty(width), len: 0, initial }
    }

    pub fn span(&self) -> Span<'_> {
        self.array.span().slice(0, self.len)
    }

    pub fn bytes(&self) -> u64 {
        self.array.buffer.bytes()
    }

    /// Forgets the groups from this number on.
    pub fn truncate(&mut self, groups: u64) {
        self.len = self.len.min(groups);
    }

    /// Makes room for this many groups, no fewer than it has.
    pub fn grow(&mut self, backend: &dyn Backend, groups: u64) -> Result<()> {
        if groups > self.array.span().len() {
            let grown = self.with_capacity(backend, groups.max(2 * self.len))?;
            // The old array is free for any stream once it is dropped.
            backend.synchronize()?;
            *self = grown;
        }
        backend.fill(self.array.span().slice(self.len, groups - self.len), self.initial).map(|()| self.len = groups)
    }

    pub fn duplicate(&self, backend: &dyn Backend) -> Result<Cells> {
        self.with_capacity(backend, self.len)
    }

    fn with_capacity(&self, backend: &dyn Backend, capacity: u64) -> Result<Cells> {
        let array = backend.array(capacity, self.span().width(), Lifetime::Kept)?;
        backend.copy(array.span().slice(0, self.len), self.span()).map(|()| Cells { array, ..*self })
    }
}
