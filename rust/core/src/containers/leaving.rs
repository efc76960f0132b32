//! A table's calls by which keys leave: by name, by time, and by their order of use.

use super::store::Entries;
use super::typed_table::{AnyStore, TypedTable};
use crate::column::Input;
use crate::error::{Error, Result};
use crate::memory::Array;
use crate::state::recency::Uses;
use crate::transfer::field::Field;

impl TypedTable {
    pub fn remove<K>(&mut self, keys: Input<K>) -> Result<u64> {
        let (keys, len_before) = (&self.key_type.fields_of(keys)?, self.table().len());
        if let AnyStore::Ids(_) = self.store {
            self.remove_by_id(keys)?;
        } else {
            self.change_in_chunks(keys, None, |store, backend, chunk, _| match store {
                AnyStore::Pairs(pairs) => pairs.erase(backend, chunk[0].elements).map(|()| 0),
                AnyStore::Ids(_) => unreachable!("a store keeps its kind"),
            })?;
        }
        Ok(len_before - self.table().len())
    }

    /// Finds all the ids before it removes any, so that a row that is refused changes nothing.
    fn remove_by_id(&mut self, keys: &[Field]) -> Result<()> {
        let call = self.changing_call(keys, None)?;
        let (store, mut by_chunk) = (self.store.by_id_mut(), Vec::new());
        call.in_chunks(call.chunk_rows_for_passes(keys, None), keys, None, |backend, chunk, _| {
            store.dictionary().present_ids(backend, chunk).map(|ids| by_chunk.push(ids))
        })?;
        by_chunk.retain(|ids| ids.span().len() > 0);
        call.and_wait(|backend| {
            if by_chunk.len() > 1 {
                // Several chunks may have the same key.
                let all = backend.joined(&Vec::from_iter(by_chunk.iter().map(Array::span)), 4)?;
                by_chunk = vec![store.dictionary().distinct_ids(backend, all.span())?];
            }
            by_chunk.first().map_or(Ok(()), |ids| store.remove(backend, ids.span()))
        })
    }

    fn uses(&self) -> Result<&Uses> {
        let uses = self.store.if_by_id().and_then(|by_id| by_id.uses());
        uses.ok_or_else(|| {
            Error::InvalidState("the table does not know when its keys were used: make it with recency".into())
        })
    }

    pub fn advance_time(&mut self, now: i64) -> Result<()> {
        let tidying = self.uses()?.has_needless_times().then(|| self.changing_call(&[], None)).transpose()?;
        let uses = self.store.by_id_mut().uses_mut().expect("it has recency");
        if let Some(call) = tidying {
            Error::unless_out_of_memory(uses.drop_needless_times(&*call.backend))?;
        }
        uses.advance_time(now);
        Ok(())
    }

    pub fn expire(&mut self, before: i64) -> Result<Entries> {
        self.remove_oldest(u64::MAX, self.uses()?.first_stamp_from(before))
    }

    pub fn evict(&mut self, count: u64) -> Result<Entries> {
        self.remove_oldest(count, self.uses()?.next_stamp())
    }

    fn remove_oldest(&mut self, count: u64, bound: u64) -> Result<Entries> {
        let (call, count) = (self.changing_call(&[], None)?, count.min(self.table().len()));
        call.and_wait(|backend| self.store.by_id_mut().remove_oldest(&call.device, backend, count, bound))
    }
}
