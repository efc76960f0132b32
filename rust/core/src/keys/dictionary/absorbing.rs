//! Taking plain keys to which a user's kernels have given ids.

use super::Dictionary;
use crate::error::Result;
use crate::memory::{Array, Buffer, Lifetime, Pairs};
use crate::passes::{Backend, Scatter, Values};
use crate::table::sizing::MAX_COUNT;

impl Dictionary {
    /// Makes room for so many more keys by id, and returns the free ids that the first of them must take.
    pub fn reserve_ids(&mut self, backend: &dyn Backend, keys: u64) -> Result<Array> {
        let free_ids = backend.array(self.free.count().min(keys), 4, Lifetime::Kept)?;
        self.free.lowest(backend, free_ids.span())?;
        self.codes.reserve(backend, self.next_id() + keys - free_ids.span().len(), MAX_COUNT)?;
        Ok(free_ids)
    }

    /// As [`Table::absorb`](crate::table::Table::absorb), for keys and their ids: the first of those that were reserved.
    pub fn absorb(&mut self, backend: &dyn Backend, pairs: Pairs, spare: Buffer, free_ids: u64) -> Result<()> {
        if pairs.len() == 0 {
            return Ok(());
        }
        let (ids, reused) = (pairs.values.span(), free_ids.min(pairs.len()));
        self.free.take(backend, ids, reused)?;
        let keys = Scatter { values: Values::Column(pairs.keys.span()), places: Some(ids), flags: None };
        self.codes.scatter(backend, keys, self.next_id() + pairs.len() - reused)?;
        self.table.absorb(backend, pairs, spare)
    }
}
