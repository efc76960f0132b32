//! A removed key's id becomes free. Where ids do not show, a compaction may renumber the rest.

use super::free_ids::FreeIds;
use super::{Dictionary, NO_ID};
use crate::column::rewritable::Rewritable;
use crate::error::Result;
use crate::keys::admission::numbered;
use crate::memory::{Array, Lifetime, Span};
use crate::passes::{Backend, FieldSpans, Scatter, Selection, Values};

/// Reading so many flags costs about as much as hashing one row.
const FLAGS_PER_ROW: u64 = 16;

impl Dictionary {
    /// The distinct ids of those of a chunk's keys that are present.
    pub fn present_ids(&self, backend: &dyn Backend, keys: &[FieldSpans]) -> Result<Array> {
        let ids = backend.distinct(self.ids_of(backend, keys)?.span(), false)?.keys;
        backend.selected(ids.span(), ids.span(), Selection::Below(NO_ID))
    }

    /// Each of these ids once, however many they are.
    pub fn distinct_ids(&self, backend: &dyn Backend, ids: Span) -> Result<Array> {
        if ids.len() < self.next_id() / FLAGS_PER_ROW {
            return Ok(backend.distinct(ids, false)?.keys);
        }
        let flags = backend.array(self.next_id(), 1, Lifetime::Scratch)?;
        backend.fill(flags.span(), 0)?;
        backend.flag_rows(ids, flags.span())?;
        backend.select(flags.span(), Selection::Equal(1), 4)?.map_or_else(|| backend.row_numbers(self.next_id()), Ok)
    }

    /// Removes the keys of distinct ids that are in use, at least one. A failure changes nothing.
    pub fn remove(&mut self, backend: &dyn Backend, ids: Span) -> Result<()> {
        let next_id = self.next_id();
        self.free.reserve(backend, next_id)?;
        let cleared =
            self.fields.iter().map(|field| field.prepare_clearing(backend, ids)).collect::<Result<Vec<_>>>()?;
        self.table.erase(backend, backend.gathered(self.codes.spans().elements, ids)?.span())?;
        self.free.free(backend, ids)?;
        self.fields
            .iter_mut()
            .zip(&cleared)
            .try_for_each(|(field, cleared)| field.commit(backend, cleared, ids, next_id))
    }

    pub fn free_count(&self) -> u64 {
        self.free.count()
    }

    /// Whether each of these ids is free, as scratch.
    pub fn are_free(&self, backend: &dyn Backend, ids: Span) -> Result<Array> {
        backend.gathered(self.free.flags(), ids)
    }

    /// Whether each id is free, as scratch; `None` if none is.
    pub fn free_flags(&self, backend: &dyn Backend) -> Result<Option<Array>> {
        if self.free.count() == 0 {
            return Ok(None);
        }
        let (flags, known) = (backend.array(self.next_id(), 1, Lifetime::Scratch)?, self.free.flags());
        backend.fill(flags.span(), 0)?;
        backend.copy(flags.span().slice(0, known.len().min(self.next_id())), known).map(|()| Some(flags))
    }

    /// The ids that are in use, ascending; `None` if that is all.
    pub fn live_ids(&self, backend: &dyn Backend) -> Result<Option<Array>> {
        self.free_flags(backend)?.map_or(Ok(None), |flags| backend.select(flags.span(), Selection::Equal(0), 4))
    }

    /// The bytes that each id takes besides its slot and its long texts.
    pub fn bytes_per_id(&self) -> u64 {
        self.arrays().map(|arrays| u64::from(arrays.data_type().width())).sum()
    }

    /// Gives back all spare memory, and sizes the table for `capacity`. With `live_ids`, those are numbered anew from 0. A
    /// failure changes nothing.
    pub fn compact(&mut self, backend: &dyn Backend, live_ids: Option<Span>, capacity: u64) -> Result<()> {
        let compacted = |old: &Rewritable| old.compacted(backend, live_ids);
        let (codes, fields) = (compacted(&self.codes)?, self.fields.iter().map(compacted).collect::<Result<_>>()?);
        if live_ids.is_some() {
            let mut table = self.table.empty_like(backend, capacity)?;
            table.write(backend, numbered(codes.spans().elements, 0))?;
            backend.synchronize()?;
            (self.table, self.free) = (table, FreeIds::default());
        } else {
            self.table.rebuild(backend, capacity)?;
            backend.synchronize()?;
        }
        (self.codes, self.fields) = (codes, fields);
        Ok(())
    }

    /// For restoring an empty dictionary: gives it `next_id` ids without keys. None is free until [`Dictionary::open`].
    pub fn skip_ids(&mut self, backend: &dyn Backend, next_id: u64) -> Result<()> {
        let all = backend.row_numbers(next_id)?;
        let zeros = Scatter { values: Values::Constant(0), places: Some(all.span()), flags: None };
        for arrays in self.arrays_mut() {
            arrays.reserve(backend, next_id, next_id)?;
            arrays.scatter(backend, zeros, next_id)?;
        }
        self.free.reserve(backend, next_id)
    }

    /// Frees some of those.
    pub fn open(&mut self, backend: &dyn Backend, ids: Span) -> Result<()> {
        self.free.free(backend, ids)
    }
}
