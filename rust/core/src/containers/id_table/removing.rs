//! Removing keys by their ids, or by their age.

use super::{IdTable, StoredValues};
use crate::column::Column;
use crate::containers::store::{Entries, Store};
use crate::data_type::DataType;
use crate::device::Device;
use crate::error::{Error, Result};
use crate::memory::{Lifetime, Span};
use crate::passes::Backend;

/// Free ids stay until they are half of all, and take as much memory as the table divided by this.
const WASTE_TABLE_SHARE: u64 = 16;

impl IdTable {
    /// Removes the keys of distinct ids that are in use. A failure changes nothing.
    pub fn remove(&mut self, backend: &dyn Backend, ids: Span) -> Result<()> {
        if ids.len() == 0 {
            return Ok(());
        }
        let cleared = if let StoredValues::Any(values) = &self.values {
            values.prepare_clearing(backend, ids)?
        } else {
            Vec::new()
        };
        self.dictionary.remove(backend, ids)?;
        if let StoredValues::Any(values) = &mut self.values {
            values.commit_clearing(backend, &cleared, ids)?;
        }
        self.uses.as_mut().map_or(Ok(()), |uses| uses.forget(backend, ids))?;
        self.compact_if_due(backend)
    }

    /// The contents are right without a compaction, so a lack of memory only puts that off. A table with a maximum size is
    /// going to need its ids again.
    fn compact_if_due(&mut self, backend: &dyn Backend) -> Result<()> {
        let value_bytes: u64 = self.value_spans().iter().map(|field| u64::from(field.elements.width())).sum();
        let (free_ids, table) = (self.dictionary.free_count(), self.dictionary.table());
        let wasted_bytes = free_ids * (self.dictionary.bytes_per_id() + value_bytes);
        let is_due = free_ids > table.len().max(self.tolerated_free_ids)
            && wasted_bytes > table.storage().bytes() / WASTE_TABLE_SHARE;
        if !is_due || self.shows_ids || self.options.maximum_size.is_some() {
            return Ok(());
        }
        self.tolerated_free_ids = free_ids + free_ids / 4;
        Error::unless_out_of_memory(self.rehash(backend, table.capacity()))
    }

    /// Removes up to `count` of the keys that were used longest ago, and only such whose stamps are below the bound. Returns
    /// them, with a map's values or an index's ids. A failure changes nothing.
    pub fn remove_oldest(&mut self, device: &Device, backend: &dyn Backend, count: u64, bound: u64) -> Result<Entries> {
        let outcome = self.try_remove_oldest(device, backend, count, bound);
        let (next_id, uses) = (self.dictionary.next_id(), self.uses.as_mut().expect("it has recency"));
        match &outcome {
            Ok((keys, _)) => uses.finish_change(backend, keys.len())?,
            Err(_) => backend.synchronize().and_then(|()| uses.go_back(backend, next_id, None))?,
        }
        outcome
    }

    fn try_remove_oldest(&mut self, device: &Device, backend: &dyn Backend, count: u64, bound: u64) -> Result<Entries> {
        let uses = self.uses.as_mut().expect("it has recency");
        let ids = uses.take_oldest(backend, count, bound, uses.next_stamp())?;
        let (ids, keys) = (ids.span(), self.dictionary.take(device, backend, Some(ids.span()))?);
        let mut values = self.take_values(device, backend, Some(ids), false)?;
        if self.shows_ids {
            let copy = backend.array(ids.len(), 4, Lifetime::Kept)?;
            backend.copy(copy.span(), ids)?;
            values = Some(Column::of(device, copy, DataType::Int));
        }
        self.remove(backend, ids).map(|()| (keys, values))
    }
}
