//! The ids whose keys have been removed.

use crate::error::Result;
use crate::memory::{Array, Lifetime, Span};
use crate::passes::{Backend, IDS_PER_HINT, Values};

/// It takes no memory until an id is freed.
pub struct FreeIds {
    /// As [`crate::passes::ReusePasses`] has them. An id beyond the flags is not free.
    flags: Array,
    hints: Array,
    count: u64,
}

impl Default for FreeIds {
    fn default() -> FreeIds {
        FreeIds { flags: Array::empty(1), hints: Array::empty(1), count: 0 }
    }
}

impl FreeIds {
    pub fn count(&self) -> u64 {
        self.count
    }

    pub fn flags(&self) -> Span<'_> {
        self.flags.span()
    }

    pub fn bytes(&self) -> u64 {
        self.flags.buffer.bytes() + self.hints.buffer.bytes()
    }

    /// Lets it free any id below this number.
    pub fn reserve(&mut self, backend: &dyn Backend, ids: u64) -> Result<()> {
        if ids <= self.flags().len() {
            return Ok(());
        }
        let extended = |old: &Array, len: u64| -> Result<Array> {
            let (old, new) = (old.span(), backend.array(len, 1, Lifetime::Kept)?);
            backend.copy(new.span().slice(0, old.len()), old)?;
            backend.fill(new.span().skip(old.len()), 0).map(|()| new)
        };
        // A table that is kept at one size passes it a little now and then.
        let len = ids + ids / 8;
        let extended = extended(&self.flags, len)
            .and_then(|flags| Ok((flags, extended(&self.hints, len.div_ceil(IDS_PER_HINT))?)));
        backend.synchronize()?;
        (self.flags, self.hints) = extended?;
        Ok(())
    }

    /// For distinct ids that are in use. Allocates nothing.
    pub fn free(&mut self, backend: &dyn Backend, ids: Span) -> Result<()> {
        self.count += ids.len();
        if ids.len() == 0 { Ok(()) } else { backend.free_ids(ids, self.flags(), self.hints.span()) }
    }

    /// Fills `out`, which is no longer than the count, with the lowest.
    pub fn lowest(&mut self, backend: &dyn Backend, out: Span) -> Result<()> {
        if out.len() == 0 { Ok(()) } else { backend.lowest_free_ids(self.flags(), self.hints.span(), out) }
    }

    /// Puts ids to use, of which so many are free. Allocates nothing.
    pub fn take(&mut self, backend: &dyn Backend, ids: Span, count: u64) -> Result<()> {
        self.count -= count;
        if count == 0 { Ok(()) } else { backend.scatter_values(Values::Constant(0), ids, self.flags()) }
    }
}
