//! Lookups, a block of keys at a time.
//!
//! Each round reads one candidate bucket for every unresolved key, with no branch on what it finds, so the loads of
//! many keys are in flight at once. The first round resolves most keys. A long batch in a small table is
//! looked up in a sparse copy instead, where a key needs one comparison.

use std::hint::select_unpredictable;

use bytemuck::Pod;

use super::bucket::Bucket;
use super::group_table::GroupTable;
use super::region::{Outside, RegionRef};
use super::runs::{has_runs, runs};
use super::simd::Simd;
use super::word::{Key, Word};
use super::{BLOCK_ROWS, CpuBackend, PREFETCH_ROWS, slices};
use crate::error::Result;
use crate::layout::{Geometry, Storage};
use crate::memory::Span;
use crate::passes::Rule;

/// A copy pays if each thread then looks up this many keys for each of the table's slots,
const ROWS_PER_COPIED_SLOT: u64 = 32;
/// and if it has at most this many, so that the copy stays in a core's cache.
const MOST_COPIED_SLOTS: u64 = 4096;

/// Read-only access to a table.
pub struct Reader<'a, K, V> {
    pub geometry: Geometry,
    pub region: RegionRef<'a, K, V>,
    pub outside: Outside<'a, K, V>,
}

impl<'a, K: Key, V: Word> Reader<'a, K, V> {
    /// # Safety
    /// The storage does not change for `'a`.
    pub unsafe fn of(storage: &'a Storage) -> Self {
        // SAFETY: the caller's promise.
        let (region, outside) =
            unsafe { (RegionRef::of(&storage.memory, storage.geometry.buckets), Outside::of(storage)) };
        Reader { geometry: storage.geometry, region, outside }
    }

    /// Looks up at most [`BLOCK_ROWS`] keys. The answer is `present(value)` for a key that is found, else `absent`.
    #[inline(always)]
    pub fn look_up<A: Copy>(
        &self,
        simd: impl Simd,
        keys: &[K],
        answers: &mut [A],
        present: impl Fn(V) -> A,
        absent: A,
    ) {
        let (geometry, region) = (self.geometry, self.region.clone());
        let answers = &mut answers[..keys.len()];
        let mut buckets = [0; BLOCK_ROWS + PREFETCH_ROWS];
        for (bucket, key) in buckets.iter_mut().zip(keys) {
            *bucket = geometry.home_bucket(key.hash(geometry.seed));
        }

        // The unresolved rows. `buckets[i]` is the next candidate of row `open[i]`.
        let mut open = [0u16; BLOCK_ROWS];
        for (row, open) in open.iter_mut().enumerate().take(keys.len()) {
            *open = row as u16;
        }
        let mut len = keys.len();
        for _ in 0..geometry.choices {
            buckets[..len.min(PREFETCH_ROWS)].iter().for_each(|&bucket| region.prefetch(bucket));
            let mut missed = 0;
            for index in 0..len.min(BLOCK_ROWS) {
                region.prefetch(buckets[index + PREFETCH_ROWS]);
                region.prefetch_mark(buckets[index + PREFETCH_ROWS]);
                let (row, bucket) = (open[index], buckets[index]);
                let matches = simd.matches(region.bucket(bucket), keys[row as usize]);
                let slot = (matches | 1 << (Bucket::<K, V>::SLOTS - 1)).trailing_zeros() as usize;
                let answer = present(region.bucket(bucket).value(slot));
                answers[row as usize] = select_unpredictable(matches != 0, answer, absent);
                (open[missed % BLOCK_ROWS], buckets[missed % BLOCK_ROWS]) = (row, bucket);
                missed += usize::from(matches == 0);
            }
            len = 0;
            for index in 0..missed.min(BLOCK_ROWS) {
                let (row, bucket) = (open[index], buckets[index]);
                (open[len % BLOCK_ROWS], buckets[len % BLOCK_ROWS]) = (row, bucket);
                len += usize::from(region.is_marked(bucket));
            }
            for (bucket, &row) in buckets.iter_mut().zip(&open[..len]) {
                *bucket = geometry.next_bucket(*bucket, keys[row as usize].hash(geometry.seed));
            }
        }

        let mut look_outside = |row: usize| {
            let slot = self.outside.find(keys[row], keys[row].hash(geometry.seed));
            answers[row] = slot.map_or(absent, |slot| present(slot.value()));
        };
        open[..len].iter().for_each(|&row| look_outside(row.into()));
        // The all-ones key matches any empty slot in the rounds above, so its answers must be redone.
        if keys.contains(&K::EMPTY) {
            (0..keys.len()).filter(|&row| keys[row] == K::EMPTY).for_each(look_outside);
        }
    }

    /// `None` if it would not pay for this many rows a thread, or there is no memory for it.
    fn sparse_copy(&self, cpu: &CpuBackend, simd: impl Simd, storage: &Storage, rows: u64) -> Option<GroupTable<K, V>> {
        let pays = cpu.tuning.forced.copied_lookup.unwrap_or(rows >= ROWS_PER_COPIED_SLOT * storage.slots());
        if !pays || storage.slots() > MOST_COPIED_SLOTS || storage.stash.is_some() {
            return None;
        }
        let pairs = self.region.buckets().iter().flat_map(Bucket::rows).chain(self.outside.sentinel_row());
        let mut copy = GroupTable::new(cpu, storage.slots() as usize, Rule::First).ok()?;
        copy.add_pairs(simd, pairs).ok().map(|()| copy)
    }
}

/// # Safety
/// The storage does not change. Both spans are live, and nothing else writes `keys` or uses `out`. They are the same or
/// do not overlap.
pub unsafe fn find<K: Key, V: Word, A: Pod + Sync>(
    cpu: &CpuBackend,
    simd: impl Simd,
    storage: &Storage,
    [keys, out]: [Span; 2],
    present: impl Fn(V) -> A + Sync,
    absent: A,
) -> Result<()> {
    // SAFETY: the caller's promise.
    let (table, team) = (unsafe { Reader::<K, V>::of(storage) }, cpu.team_for_table(keys.len(), storage.bytes()));
    let copy = table.sparse_copy(cpu, simd, storage, keys.len() / team.size() as u64);
    let task_rows = team.task_len(keys.len() as usize).next_multiple_of(BLOCK_ROWS);
    team.run((0..keys.len()).step_by(task_rows), |start| {
        let mut block = [K::EMPTY; BLOCK_ROWS];
        for from in (start..keys.len().min(start + task_rows as u64)).step_by(BLOCK_ROWS) {
            let len = (keys.len() - from).min(BLOCK_ROWS as u64);
            let block = &mut block[..len as usize];
            // SAFETY: only this task has these rows, and it writes their answers after this borrow has ended.
            block.copy_from_slice(unsafe { slices::elements(keys.slice(from, len)) });
            // SAFETY: only this task has these rows, and it reads their keys from the copy.
            let answers = unsafe { slices::elements_mut(out.slice(from, len)) };
            let look_up = |keys: &[K], answers: &mut [A]| match &copy {
                Some(copy) => simd.enter(
                    #[inline(always)]
                    || copy.look_up(keys, answers, &present, absent),
                ),
                None => simd.enter(
                    #[inline(always)]
                    || table.look_up(simd, keys, answers, &present, absent),
                ),
            };
            if has_runs(block) { once_for_each_run(block, answers, look_up) } else { look_up(block, answers) }
        }
    });
    Ok(())
}

fn once_for_each_run<K: Key, A: Pod>(keys: &[K], mut answers: &mut [A], look_up: impl Fn(&[K], &mut [A])) {
    let (mut firsts, mut lengths, mut found) = ([K::EMPTY; BLOCK_ROWS], [0u16; BLOCK_ROWS], [A::zeroed(); BLOCK_ROWS]);
    let count = runs(keys).enumerate().map(|(at, run)| (firsts[at], lengths[at]) = (run[0], run.len() as u16)).count();
    look_up(&firsts[..count], &mut found[..count]);
    for (&answer, &len) in found.iter().zip(&lengths[..count]) {
        answers.split_off_mut(..len.into()).expect("the runs are as long as the keys").fill(answer);
    }
}
