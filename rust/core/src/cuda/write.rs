//! The ways of writing a batch, and the direct one (`kernels/direct.cuh`).
//!
//! Keys are never compared while keys move, so the kernels that insert need distinct keys. A large batch is tried as
//! it is, since the segment kernels notice twins; any other is reduced first.

use std::mem::offset_of;

use super::arguments::{BatchView, PairList, TableView, WriteStatus};
use super::driver::Grid;
use super::queue::Queue;
use super::segments::Attempt;
use crate::Result;
use crate::batch::{Batch, Repeats, Rule, Written};
use crate::store::Store;

#[repr(C)]
pub struct DirectArguments {
    pub table: TableView,
    pub batch: BatchView,
    pub homeless: PairList,
    pub status: u64,
    pub list_heads: u64,
    pub list_links: u64,
    pub lists: u32,
    pub rule: Rule,
}

impl Queue {
    pub(super) fn write_batch(&self, store: &Store, batch: Batch, room: u64) -> Result<Written> {
        let refused = batch.repeats == Repeats::Refused;
        if batch.repeats != Repeats::Expected {
            match self.write_by_segment(store, batch, room)? {
                Attempt::Written(written) => return Ok(written),
                Attempt::Twins if refused => return Ok(Written::Repeats),
                Attempt::Twins | Attempt::Unsuited => {}
            }
        }
        if batch.repeats == Repeats::Absent {
            return self.write_directly(store, batch, room);
        }
        let distinct = self.reduce(store.shape, batch, store.geometry.seed)?;
        if refused && distinct.len() < batch.keys.len {
            return Ok(Written::Repeats);
        }
        self.write_batch(store, Batch::of_distinct(&distinct, batch.rule), room)
    }

    /// Writes distinct keys, however they are spread.
    fn write_directly(&self, store: &Store, batch: Batch, room: u64) -> Result<Written> {
        let rows = batch.keys.len;
        if rows > room {
            let present = if store.blank { 0 } else { self.count_over_keys("count_present", store, batch.keys)?[0] };
            if rows - u64::from(present) > room {
                return Ok(Written::NeedsRoom(rows - u64::from(present)));
            }
        }
        let lists = store.geometry.segments().min(rows as u32);
        let counters = self.counters((size_of::<WriteStatus>() / 4) as u64 + u64::from(lists))?;
        let links = self.scratch(rows * 4)?;
        let mut homeless = self.scratch_pairs(rows, store.shape)?;
        let status = counters.address();
        let arguments = DirectArguments {
            table: store.into(),
            batch: batch.into(),
            homeless: PairList::new(&homeless, status + offset_of!(WriteStatus, homeless) as u64),
            status,
            list_heads: status + size_of::<WriteStatus>() as u64,
            list_links: links.address(),
            lists,
            rule: batch.rule,
        };
        if store.blank {
            self.clear_buckets(arguments.table.main)?;
        }
        self.launch("claim", store.shape, Grid::Threads(rows), &arguments)?;
        self.launch("evict", store.shape, Grid::Threads(lists.into()), &arguments)?;
        let status: WriteStatus = self.read(status)?;
        homeless.truncate(status.homeless.into());
        Ok(Written::Done { added: status.added.into(), homeless: Some(homeless) })
    }
}
