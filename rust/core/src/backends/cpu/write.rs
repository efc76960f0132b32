//! Applies a batch to the buckets. A thread owns the segments that it writes, so it needs no atomics there.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use super::bucket::Bucket;
use super::region::{Outside, Region, Search};
use super::route::{Route, find_homes};
use super::simd::Simd;
use super::slices::Rows;
use super::unplaced::Unplaced;
use super::word::{Key, Row, Word};
use super::{BLOCK_ROWS, CpuBackend, PREFETCH_ROWS};
use crate::error::Result;
use crate::layout::{Geometry, Hash, Storage};
use crate::passes::{Batch, Rule, Written};

/// # Safety
/// Nothing else uses the storage, and the batch's spans are live, lie outside it and do not change.
pub unsafe fn apply<K: Key, V: Word>(
    cpu: &CpuBackend,
    simd: impl Simd,
    storage: &Storage,
    batch: Batch,
    partitioned: bool,
    most_new: u64,
) -> Result<Written> {
    // SAFETY: the caller's promise.
    let input = unsafe { Rows::<K, V>::of(batch) };
    let route = Route::new(cpu, storage, input.keys.len(), partitioned)?;
    let unplaced = Unplaced::new(cpu, most_new)?;
    // SAFETY: the storage is ours, and the two cover different parts of it.
    let (table, outside) = unsafe { (Region::of(&storage.memory, storage.geometry.buckets), Outside::of(storage)) };
    if storage.uninitialized {
        outside.clear_sentinel_bucket();
    }
    let writer = Writer { simd, geometry: storage.geometry, rule: batch.rule, outside, unplaced };
    let added = AtomicU64::new(0);
    route.run(simd, table, input, batch.rule, true, |region, rows| {
        let new_keys = simd.enter(
            #[inline(always)]
            || writer.write_block(region.reborrow(), rows),
        );
        if new_keys > 0 {
            added.fetch_add(new_keys, Relaxed);
        }
    })?;
    Ok(Written::Done { added: added.into_inner(), unplaced: writer.unplaced.into_pairs(), new_memory: None })
}

/// What the threads of one write share.
struct Writer<'a, S, K, V> {
    simd: S,
    geometry: Geometry,
    rule: Rule,
    outside: Outside<'a, K, V>,
    unplaced: Unplaced<K, V>,
}

impl<S: Simd, K: Key, V: Word> Writer<'_, S, K, V> {
    /// Returns the number of new keys.
    ///
    /// The first loop handles the rows that need only their home bucket, and defers the others. A key's rows stay in
    /// order: a row is deferred if its home lacks the key and is full or marked, and that loop cannot undo either.
    #[inline(always)]
    fn write_block(&self, mut region: Region<K, V>, rows: &[Row<K, V>]) -> u64 {
        let (simd, geometry, rule) = (self.simd, self.geometry, self.rule);
        let mut homes = [0; BLOCK_ROWS + PREFETCH_ROWS];
        find_homes(&geometry, rows, &mut homes);
        homes[..rows.len().min(PREFETCH_ROWS)].iter().for_each(|&home| region.shared().prefetch(home));

        let mut added = 0;
        let mut later = [0u16; BLOCK_ROWS];
        let mut later_len = 0;
        for (index, (&row, (&home, &ahead))) in rows.iter().zip(homes.iter().zip(&homes[PREFETCH_ROWS..])).enumerate() {
            region.shared().prefetch(ahead);
            region.shared().prefetch_mark(ahead);
            let marked = region.shared().is_marked(home);
            let bucket = region.bucket_mut(home);
            let key = row.key;
            if key != K::EMPTY {
                if let Some(slot) = simd.slot_of(bucket, key) {
                    bucket.set_value(slot, bucket.value(slot).merge(row.value, rule));
                    continue;
                }
                if let Some(slot) = simd.slot_of(bucket, K::EMPTY).filter(|_| !marked) {
                    bucket.set_row(slot, row);
                    added += 1;
                    continue;
                }
            }
            region.shared().prefetch(geometry.next_bucket(home, key.hash(geometry.seed)));
            later[later_len] = index as u16;
            later_len += 1;
        }
        for &index in &later[..later_len] {
            added += u64::from(self.write_row(&mut region, rows[index as usize]));
        }
        added
    }

    /// Returns whether the key is new.
    #[inline(always)]
    fn write_row(&self, region: &mut Region<K, V>, row: Row<K, V>) -> bool {
        let Row { key, value } = row;
        let hash = key.hash(self.geometry.seed);
        match region.shared().search(self.simd, &self.geometry, key, hash) {
            Search::Found { bucket, slot } => {
                let bucket = region.bucket_mut(bucket);
                bucket.set_value(slot, bucket.value(slot).merge(value, self.rule));
                return false;
            }
            Search::Outside => {
                let home = self.geometry.home_bucket(hash);
                if let Some(slot) = self.outside.find(key, hash).or_else(|| self.unplaced.find(key, home)) {
                    slot.set_value(slot.value().merge(value, self.rule));
                    return false;
                }
            }
            Search::Absent => {}
        }
        if key == K::EMPTY {
            self.outside.fill_sentinel_slot(value);
        } else if !self.take_free_slot(region, row, hash) {
            self.evict(region, row, hash);
        }
        true
    }

    /// Puts a pair in the first of its candidates that has room, and marks those before it.
    #[inline(always)]
    fn take_free_slot(&self, region: &mut Region<K, V>, row: Row<K, V>, hash: Hash) -> bool {
        let mut bucket = self.geometry.home_bucket(hash);
        for choice in 1..=self.geometry.choices {
            if let Some(slot) = self.simd.slot_of(region.shared().bucket(bucket), K::EMPTY) {
                region.bucket_mut(bucket).set_row(slot, row);
                return true;
            }
            if choice < self.geometry.choices {
                region.mark(bucket);
                bucket = self.geometry.next_bucket(bucket, hash);
            }
        }
        false
    }

    /// Makes room for a pair that [`Writer::take_free_slot`] could not place, by a random walk: the pair evicts another
    /// from one of its candidates, and the evicted pair looks for room in turn.
    #[inline(always)]
    fn evict(&self, region: &mut Region<K, V>, mut row: Row<K, V>, mut hash: Hash) {
        let geometry = &self.geometry;
        let mut dice = Dice(row.key.bits() ^ geometry.seed);
        let mut came_from = None;
        for _ in 0..geometry.eviction_steps {
            let mut choice = dice.roll(geometry.choices);
            if Some(candidate(geometry, hash, choice)) == came_from {
                choice = if choice == 0 { geometry.choices - 1 } else { choice - 1 };
            }
            let number = candidate(geometry, hash, choice);
            let (bucket, slot) = (region.bucket_mut(number), dice.roll(Bucket::<K, V>::SLOTS as u32) as usize);
            let evicted = bucket.row(slot);
            bucket.set_row(slot, row);
            (row, hash, came_from) = (evicted, evicted.key.hash(geometry.seed), Some(number));
            if self.take_free_slot(region, row, hash) {
                return;
            }
        }
        // With its last candidate marked too, a search for the key goes on outside the buckets.
        region.mark(candidate(geometry, hash, geometry.choices - 1));
        self.unplaced.push(row, geometry.home_bucket(hash));
    }
}

#[inline(always)]
fn candidate(geometry: &Geometry, hash: Hash, choice: u32) -> u32 {
    (0..choice).fold(geometry.home_bucket(hash), |bucket, _| geometry.next_bucket(bucket, hash))
}

/// Knuth's 64-bit linear congruential generator.
pub struct Dice(pub u64);

impl Dice {
    /// A number below `sides`.
    #[inline(always)]
    pub fn roll(&mut self, sides: u32) -> u32 {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (((self.0 >> 32) * u64::from(sides)) >> 32) as u32
    }
}
