//! The distinct keys of a batch: its rows are partitioned by hash, and each bin goes through a set that fits the cache.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use bytemuck::Zeroable;

use super::bucket::Bucket;
use super::export::PairWriter;
use super::find::Reader;
use super::partition::{DROPPED, Partition, label_each};
use super::route::find_homes;
use super::simd::{Simd, prefetch};
use super::slices::Rows;
use super::team::Team;
use super::word::{Key, Row, Word};
use super::{BLOCK_ROWS, CpuBackend, PREFETCH_ROWS};
use crate::error::Result;
use crate::layout::Geometry;
use crate::layout::seed::random_seed;
use crate::memory::host::Scratch;
use crate::memory::{Lifetime, Pairs};
use crate::passes::{Backend, Rule};

/// In a set that is at most half full, few keys need a second bucket.
const SET_SLOTS_PER_ROW: usize = 2;

/// Each distinct key, with the number of its first row as an `R`.
pub fn distinct<K: Key, R: Word>(cpu: &CpuBackend, simd: impl Simd, keys: &[K]) -> Result<Pairs> {
    let binned = BinnedKeys::<K, R>::new(cpu, simd, keys, |_, _| {})?;
    let most = binned.partition.len() as u64;
    let mut pairs = (cpu as &dyn Backend).pairs(most, Bucket::<K, R>::SHAPE, Lifetime::Scratch)?;
    // SAFETY: the arrays are new, and ours alone.
    let output = unsafe { PairWriter::new(pairs.keys.span(), pairs.values.span()) };
    binned.for_first_rows(simd, |rows| output.append(rows))?;
    let len = output.into_len();
    pairs.truncate(len);
    Ok(pairs)
}

/// Counts the distinct keys that are not in `table`. With `None`, counts all distinct keys.
pub fn count_absent<K: Key, V: Word>(
    cpu: &CpuBackend,
    simd: impl Simd,
    keys: &[K],
    table: Option<&Reader<K, V>>,
) -> Result<u64> {
    let binned = BinnedKeys::<K, ()>::new(cpu, simd, keys, |keys, labels| {
        let Some(table) = table else { return };
        let mut floors = [0; BLOCK_ROWS];
        for (keys, labels) in keys.chunks(BLOCK_ROWS).zip(labels.chunks_mut(BLOCK_ROWS)) {
            simd.enter(
                #[inline(always)]
                || table.look_up(simd, keys, &mut floors, |_| DROPPED, 0),
            );
            labels.iter_mut().zip(&floors).for_each(|(label, &floor)| *label = floor.max(*label));
        }
    })?;
    let count = AtomicU64::new(0);
    binned.for_first_rows(simd, |rows| _ = count.fetch_add(rows.len() as u64, Relaxed))?;
    Ok(count.into_inner())
}

/// Numbered rows in bins, where all rows of a key share a bin.
struct BinnedKeys<K, R> {
    team: Team,
    seed: u64,
    partition: Partition<K, R>,
}

impl<K: Key, R: Word> BinnedKeys<K, R> {
    /// `filter` may change the labels of keys to [`DROPPED`].
    fn new(cpu: &CpuBackend, simd: impl Simd, keys: &[K], filter: impl Fn(&[K], &mut [u16]) + Sync) -> Result<Self> {
        let team = cpu.team_for_costly(keys.len() as u64);
        let seed = random_seed();
        let set_bytes = size_of_val(keys) * SET_SLOTS_PER_ROW;
        let mut partition = Partition::new(cpu, team, keys.len(), set_bytes, usize::MAX)?;
        let bins = partition.bins() as u32;
        partition.fill(Rows::numbered(keys), Rule::First, |keys, labels| {
            // Bin by the hash's stride, because the sets pick their buckets by its other half.
            label_each(simd, keys, labels, move |key: K| key.hash(seed).stash_home(bins) as u16);
            filter(keys, labels);
        });
        Ok(BinnedKeys { team, seed, partition })
    }

    /// Calls `visit` with blocks that together hold the first row of every key.
    fn for_first_rows(&self, simd: impl Simd, visit: impl Fn(&[Row<K, R>]) + Sync) -> Result<()> {
        let BinnedKeys { team, seed, partition } = self;
        let mut sizes = vec![0; partition.bins()];
        team.run(sizes.iter_mut().enumerate(), |(bin, buckets)| {
            *buckets = (partition.bin_len(bin) * SET_SLOTS_PER_ROW).div_ceil(Bucket::<K, ()>::SLOTS);
        });
        let largest = sizes.iter().copied().fold(1, usize::max);
        let mut memory = Scratch::new(largest * team.size().min(sizes.len()))?;
        let bins = sizes.into_iter().enumerate().filter(|&(_, buckets)| buckets > 0);
        team.run_with(memory.chunks_mut(largest), bins, |memory, (bin, buckets)| {
            let mut set = KeySet::new(&mut memory[..buckets], *seed);
            let mut firsts = [Row::zeroed(); BLOCK_ROWS];
            partition.for_each_block(bin, |rows| {
                let len = simd.enter(
                    #[inline(always)]
                    || set.insert_block(simd, rows, &mut firsts),
                );
                visit(&firsts[..len]);
            });
        });
        Ok(())
    }
}

/// A hash set with linear probing over buckets. It is sized so that it never fills up.
struct KeySet<'a, K> {
    buckets: &'a mut [Bucket<K, ()>],
    /// Used only to compute home buckets.
    geometry: Geometry,
    has_all_ones: bool,
}

impl<'a, K: Key> KeySet<'a, K> {
    fn new(buckets: &'a mut [Bucket<K, ()>], seed: u64) -> Self {
        buckets.fill(Bucket::EMPTY);
        let geometry = Geometry { seed, buckets: buckets.len() as u32, segment_bits: 0, choices: 0, eviction_steps: 0 };
        KeySet { buckets, geometry, has_all_ones: false }
    }

    /// Copies the rows whose keys are new to `firsts`, and counts them.
    #[inline(always)]
    fn insert_block<R: Word>(&mut self, simd: impl Simd, rows: &[Row<K, R>], firsts: &mut [Row<K, R>]) -> usize {
        let mut homes = [0; BLOCK_ROWS + PREFETCH_ROWS];
        find_homes(&self.geometry, rows, &mut homes);
        let mut len = 0;
        for (&row, (&home, &ahead)) in rows.iter().zip(homes.iter().zip(&homes[PREFETCH_ROWS..])) {
            prefetch(self.buckets.as_ptr().wrapping_add(ahead as usize));
            firsts[len] = row;
            len += usize::from(self.insert(simd, row.key, home as usize));
        }
        len
    }

    #[inline(always)]
    fn insert(&mut self, simd: impl Simd, key: K, mut number: usize) -> bool {
        if key == K::EMPTY {
            return !std::mem::replace(&mut self.has_all_ones, true);
        }
        loop {
            let bucket = &mut self.buckets[number];
            // Slots fill from the front, so the key comes before any empty one. Writing it again saves a branch.
            let matches = simd.matches(bucket, key);
            let usable = matches | simd.matches(bucket, K::EMPTY);
            if usable != 0 {
                bucket.set_key(usable.trailing_zeros() as usize, key);
                return matches == 0;
            }
            number = if number + 1 == self.buckets.len() { 0 } else { number + 1 };
        }
    }
}
