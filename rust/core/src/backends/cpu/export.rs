//! Passes over all of a table's pairs.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use bytemuck::{Zeroable, pod_read_unaligned};

use super::bucket::Bucket;
use super::find::Reader;
use super::region::{RegionRef, candidates};
use super::team::Team;
use super::word::{Key, Row, Word};
use super::{BLOCK_ROWS, slices};
use crate::layout::Shape;
use crate::memory::Span;

/// Two columns that threads append rows to.
pub struct PairWriter<'a> {
    keys: Span<'a>,
    values: Span<'a>,
    len: AtomicU64,
}

impl<'a> PairWriter<'a> {
    /// A span of width 0 is skipped.
    ///
    /// # Safety
    /// Nothing else uses the spans while this exists. They do not overlap.
    pub unsafe fn new(keys: Span<'a>, values: Span<'a>) -> Self {
        PairWriter { keys, values, len: AtomicU64::new(0) }
    }

    pub fn append<K: Key, V: Word>(&self, rows: &[Row<K, V>]) {
        let len = rows.len() as u64;
        let from = self.len.fetch_add(len, Relaxed);
        if self.keys.width() > 0 {
            // SAFETY: the span is ours, and the counter gives these elements to no other call.
            let keys = unsafe { slices::elements_mut(self.keys.slice(from, len)) };
            keys.iter_mut().zip(rows).for_each(|(key, row)| *key = row.key);
        }
        if self.values.width() > 0 {
            // SAFETY: as for the keys.
            let values = unsafe { slices::elements_mut(self.values.slice(from, len)) };
            values.iter_mut().zip(rows).for_each(|(value, row)| *value = row.value);
        }
    }

    pub fn into_len(self) -> u64 {
        self.len.into_inner()
    }
}

pub fn export<K: Key, V: Word>(team: Team, table: &Reader<K, V>, stash: Option<RegionRef<K, V>>, output: &PairWriter) {
    let arrays = [table.region.buckets(), stash.map_or(&[], |stash| stash.buckets())];
    team.run(arrays.iter().flat_map(|buckets| buckets.chunks(team.task_len(buckets.len()))), |buckets| {
        let mut block = [Row::zeroed(); BLOCK_ROWS];
        for buckets in buckets.chunks(BLOCK_ROWS / Bucket::<K, V>::SLOTS) {
            let mut len = 0;
            for bucket in buckets {
                // An empty slot is copied and then overwritten, which saves a branch that nothing predicts.
                for slot in 0..Bucket::<K, V>::SLOTS {
                    block[len] = bucket.row(slot);
                    len += usize::from(bucket.key(slot) != K::EMPTY);
                }
            }
            output.append(&block[..len]);
        }
    });
    output.append(table.outside.sentinel_row().as_slice());
}

pub fn export_writer_slots<K: Key, V: Word>(team: Team, slots: &[u8], vacant: u64, output: &PairWriter) {
    let slot_bytes =
        const { Shape { key: size_of::<K>() as u32, value: size_of::<V>() as u32 }.writer_slot_bytes() as usize };
    let row_of = |slot: &[u8]| Row::<K, V> {
        key: K::truncate(pod_read_unaligned::<K>(&slot[..size_of::<K>()]).bits() ^ !vacant),
        value: pod_read_unaligned(&slot[slot_bytes / 2..][..size_of::<V>()]),
    };
    let (slots, last) = slots.split_at(slots.len() - slot_bytes);
    team.run(slots.chunks(team.task_len(slots.len() / slot_bytes) * slot_bytes), |slots| {
        let mut block = [Row::zeroed(); BLOCK_ROWS];
        for slots in slots.chunks(BLOCK_ROWS * slot_bytes) {
            let mut len = 0;
            for row in slots.chunks_exact(slot_bytes).map(row_of) {
                block[len] = row;
                len += usize::from({ row.key } != K::EMPTY);
            }
            output.append(&block[..len]);
        }
    });
    let last = row_of(last);
    output.append(({ last.key } != K::EMPTY).then_some(Row { key: K::EMPTY, ..last }).as_slice());
}

/// Counts the keys by which of their candidate buckets holds them. The all-ones key counts as in its first.
pub fn count_by_choice<K: Key, V: Word>(team: Team, table: &Reader<K, V>) -> [u64; 5] {
    let geometry = &table.geometry;
    let totals = [table.outside.sentinel_row().is_some().into(), 0, 0, 0, 0].map(AtomicU64::new);
    let task_len = team.task_len(geometry.buckets as usize);
    team.run(table.region.buckets().chunks(task_len).enumerate(), |(task, buckets)| {
        let mut counts = [0; 5];
        for (bucket, number) in buckets.iter().zip(task * task_len..) {
            for Row { key, .. } in bucket.rows() {
                let choice = candidates(geometry, key.hash(geometry.seed)).position(|bucket| bucket as usize == number);
                counts[choice.expect("a key lies in one of its candidates")] += 1;
            }
        }
        totals.iter().zip(counts).for_each(|(total, count)| _ = total.fetch_add(count, Relaxed));
    });
    totals.map(AtomicU64::into_inner)
}
