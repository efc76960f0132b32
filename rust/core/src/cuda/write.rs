//! The ways of writing a batch, and the direct ones (`kernels/direct.cuh`, `few.cuh`).
//!
//! Keys are never compared while keys move, so the kernels that insert need distinct keys. A small batch is reduced and
//! written in one launch. A large one is tried as it is, since the segment kernels notice twins; else it is reduced.

use super::arguments::{BatchView, PairList, TableView};
use super::driver::Grid;
use super::queue::Queue;
use super::report::{Counters, Report, status_field};
use super::segments::Attempt;
use crate::Result;
use crate::batch::{Batch, Repeats, Rule, Written};
use crate::layout::Shape;
use crate::memory::Pairs;
use crate::store::Store;

/// Every block of `write_few` reads all keys. Up to this many, that costs less than the launches of a direct write.
const FEW_ROWS: u64 = 100_000;
/// It costs less than a write by segments for this many rows, and one more for so many slots of the table. All three
/// are fitted to `examples/paths.rs`.
const FEWEST_ROWS: u64 = 10_000;
const SLOTS_PER_FEW_ROW: u64 = 200;
/// A block of `write_few` should have about this many keys: a wave of them takes as long however short it is.
const FEW_BLOCK_ROWS: u64 = 128;

#[repr(C)]
pub struct DirectArguments {
    table: TableView,
    batch: BatchView,
    homeless: PairList,
    report: Report,
    list_heads: u64,
    list_links: u64,
    lists: u32,
    blocks_per_segment: u32,
    rule: Rule,
}

impl DirectArguments {
    /// For `claim` alone: what finds no free slot is homeless.
    pub fn new(store: &Store, batch: Batch, homeless: PairList, counters: &Counters) -> DirectArguments {
        let (table, rule, report) = (store.into(), batch.rule, counters.counting());
        DirectArguments {
            table,
            batch: batch.into(),
            homeless,
            report,
            list_heads: 0,
            list_links: 0,
            lists: 0,
            blocks_per_segment: 0,
            rule,
        }
    }
}

impl Queue {
    pub(super) fn write_batch(&self, store: &Store, batch: Batch, room: u64) -> Result<Written> {
        let (rows, refused) = (batch.keys.len, batch.repeats == Repeats::Refused);
        let few = self.tuning.large_batches.is_none() && rows <= FEW_ROWS;
        let few_first = few && !store.blank && rows <= FEWEST_ROWS + store.slots() / SLOTS_PER_FEW_ROW;
        if batch.repeats != Repeats::Expected && !few_first {
            match self.write_by_segment(store, batch, room)? {
                Attempt::Written(written) => return Ok(written),
                Attempt::Twins if refused => return Ok(Written::Repeats),
                Attempt::Twins | Attempt::Unsuited => {}
            }
        }
        if batch.repeats == Repeats::Absent {
            return match self.most_new_keys(store, batch, room)? {
                new_keys if new_keys > room => Ok(Written::NeedsRoom(new_keys)),
                _ if few => self.write_few(store, batch),
                _ => self.write_directly(store, batch),
            };
        }
        if few && !refused && self.most_new_keys(store, batch, room)? <= room {
            return self.write_few(store, batch);
        }
        let distinct = self.reduce(store.shape, batch, store.geometry.seed)?;
        if refused && distinct.len() < rows {
            return Ok(Written::Repeats);
        }
        self.write_batch(store, Batch::of_distinct(&distinct, batch.rule), room)
    }

    /// A bound on the batch's new keys. Above `room` it is the number of absent rows, which for distinct keys is exact.
    fn most_new_keys(&self, store: &Store, batch: Batch, room: u64) -> Result<u64> {
        let rows = batch.keys.len;
        if rows <= room || store.blank {
            return Ok(rows);
        }
        Ok(rows - u64::from(self.count_over_keys("count_present", store, batch.keys)?.keys))
    }

    /// Has `launch` write to the table in global memory, which is set up first if blank.
    fn in_global_memory(
        &self,
        store: &Store,
        batch: Batch,
        launch: impl FnOnce(DirectArguments, &Counters) -> Result<()>,
    ) -> Result<Written> {
        let (rows, Shape { key, value }, counters) = (batch.keys.len, store.shape, self.status()?);
        // A 32-bit link for each row lies behind the homeless keys, which spares a small write an allocation.
        let keys = self.scratch_array(rows + (4 * rows).div_ceil(key.into()), key)?;
        let mut homeless = Pairs { keys, values: self.scratch_array(rows, value)? };
        homeless.truncate(rows);
        let list = PairList::new(&homeless, status_field!(counters, homeless));
        let list_links = homeless.keys.span.address + homeless.keys.span.bytes();
        let arguments = DirectArguments { list_links, ..DirectArguments::new(store, batch, list, &counters) };
        if store.blank {
            self.clear_buckets(arguments.table.main)?;
        }
        launch(arguments, &counters)?;
        let status = counters.read()?;
        homeless.truncate(status.homeless.into());
        Ok(Written::Done { added: status.keys.into(), homeless: Some(homeless) })
    }

    /// Writes a small batch whose new keys fit.
    fn write_few(&self, store: &Store, batch: Batch) -> Result<Written> {
        let segments = u64::from(store.geometry.segments());
        let blocks =
            batch.keys.len.div_ceil(FEW_BLOCK_ROWS).min(self.gpu.properties().multiprocessors.into()).min(segments);
        // As a fraction of 2^32, where 0 stands for 1.
        let blocks_per_segment = ((blocks << 32) / segments) as u32;
        self.in_global_memory(store, batch, |arguments, counters| {
            let arguments = DirectArguments { report: counters.last(blocks), blocks_per_segment, ..arguments };
            self.launch("write_few", store.shape, Grid::Blocks(blocks), &arguments)
        })
    }

    /// Writes distinct keys that fit, however they are spread.
    fn write_directly(&self, store: &Store, batch: Batch) -> Result<Written> {
        let rows = batch.keys.len;
        let lists = store.geometry.segments().min(rows as u32);
        let heads = self.counters(lists.into())?;
        self.in_global_memory(store, batch, |arguments, _| {
            let arguments = DirectArguments { list_heads: heads.address(), lists, ..arguments };
            self.launch("claim", store.shape, Grid::Threads(rows), &arguments)?;
            self.launch("evict", store.shape, Grid::Threads(lists.into()), &arguments)
        })
    }
}
