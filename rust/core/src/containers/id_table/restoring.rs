//! The steps by which a new table gets another's ids and stamps.

use super::IdTable;
use crate::error::Result;
use crate::memory::Span;
use crate::passes::Backend;
use crate::state::recency::History;

impl IdTable {
    /// Gives an empty index `next_id` ids, of which the keys that come next take the listed ones.
    pub fn expect_ids(&mut self, backend: &dyn Backend, next_id: u64, ids: Span) -> Result<()> {
        self.dictionary.skip_ids(backend, next_id)?;
        self.uses.as_mut().map_or(Ok(()), |uses| uses.grow(backend, next_id))?;
        self.dictionary.open(backend, ids)
    }

    /// Once those keys have come, frees the other ids.
    pub fn free_unused_ids(&mut self, backend: &dyn Backend, ids: Span) -> Result<()> {
        self.dictionary.open(backend, ids)
    }

    /// Takes a stamp for each id, if it keeps any. The device must be idle.
    pub fn restore_uses(&mut self, backend: &dyn Backend, stamps: Span, history: History) -> Result<()> {
        self.uses.as_mut().map_or(Ok(()), |uses| uses.restore(backend, stamps, history))
    }
}
