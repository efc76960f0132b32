//! Estimates of how many distinct keys a batch has. They choose paths and sizes; no result depends on them.

use super::bucket::Bucket;
use super::region::RegionRef;
use super::simd::{Simd, prefetch};
use super::word::{Key, Word};
use super::write::Dice;
use super::{BLOCK_ROWS, CpuBackend};
use crate::error::Result;
use crate::layout::seed::random_seed;
use crate::memory::host::Scratch;
use crate::passes::{SAMPLE_RUN, Sample};

/// A sketch's standard error is one over the root of this, 1.6%. The registers fit the first-level cache.
const REGISTERS: usize = 4096;
const RUN_ROWS: usize = SAMPLE_RUN as usize;

pub fn sample<K: Key>(keys: &[K]) -> Result<Sample> {
    let mut sample = Sample { rows: Sample::rows_for(keys.len() as u64), ..Sample::default() };
    let (run_count, mut dice) = (sample.rows as usize / RUN_ROWS, Dice(random_seed()));
    if run_count == 0 {
        return Ok(sample);
    }
    let stretches = keys.chunks(keys.len() / run_count).take(run_count);
    let runs = Vec::from_iter(stretches.map(|stretch| {
        let first = dice.roll((stretch.len() - RUN_ROWS + 1) as u32) as usize;
        prefetch(&raw const stretch[first]);
        &stretch[first..first + RUN_ROWS]
    }));

    let mut seen = SeenKeys::new(sample.rows as usize)?;
    for run in runs {
        // In how many earlier runs each row's key came.
        let mut earlier_runs = [0; RUN_ROWS];
        for (at, key) in run.iter().enumerate() {
            let leader = run.iter().position(|other| other == key).expect("it is in its run");
            if leader == at {
                earlier_runs[at] = seen.add(*key);
                sample.repeated_keys += u32::from(earlier_runs[at] == 1);
            }
            sample.repeats += u32::from(earlier_runs[leader] > 0);
            sample.equal_neighbours += u32::from(at > 0 && run[at - 1] == *key);
            sample.has_duplicates |= leader < at || earlier_runs[at] > 0;
        }
    }
    Ok(sample)
}

/// Counts how often keys come, up to twice.
struct SeenKeys<K> {
    keys: Scratch<K>,
    /// A slot is free if its count is 0.
    counts: Scratch<u8>,
    seed: u64,
}

impl<K: Key> SeenKeys<K> {
    fn new(most_keys: usize) -> Result<Self> {
        let mut counts = Scratch::new(4 * most_keys)?;
        counts.fill(0);
        Ok(SeenKeys { keys: Scratch::new(counts.len())?, counts, seed: random_seed() })
    }

    /// Returns the key's earlier count.
    fn add(&mut self, key: K) -> u8 {
        let mut slot = key.hash(self.seed).stash_home(self.counts.len() as u32) as usize;
        while self.counts[slot] > 0 && self.keys[slot] != key {
            slot = (slot + 1) % self.counts.len();
        }
        let earlier = self.counts[slot];
        (self.keys[slot], self.counts[slot]) = (key, (earlier + 1).min(2));
        earlier
    }
}

/// Counts distinct keys approximately, in one read of them.
///
/// One part of a key's hash picks a register, which keeps the smallest other part that it has met. Duplicates change
/// nothing, and `n` distinct keys leave a minimum of about `1 / n` of the range.
pub struct Sketch {
    seed: u64,
    minima: [u32; REGISTERS],
}

impl Sketch {
    fn new(seed: u64) -> Sketch {
        Sketch { seed, minima: [u32::MAX; REGISTERS] }
    }

    pub fn of<K: Key>(cpu: &CpuBackend, simd: impl Simd, keys: &[K]) -> Result<Sketch> {
        let (team, mut whole) = (cpu.team(keys.len() as u64), Sketch::new(random_seed()));
        let mut parts: Vec<_> = (0..team.size()).map(|_| Sketch::new(whole.seed)).collect();
        team.run_with(parts.iter_mut(), keys.chunks(team.task_len(keys.len())), |part, keys| {
            keys.chunks(BLOCK_ROWS).for_each(|keys| part.add_block(simd, keys));
        });
        for part in &parts {
            whole.minima.iter_mut().zip(&part.minima).for_each(|(least, &other)| *least = other.min(*least));
        }
        Ok(whole)
    }

    /// Adds the keys in a table's buckets, and returns their number.
    pub fn add_table<K: Key, V: Word>(&mut self, simd: impl Simd, table: RegionRef<K, V>) -> u64 {
        let (mut block, mut total) = ([K::EMPTY; BLOCK_ROWS], 0);
        for buckets in table.buckets().chunks(BLOCK_ROWS / Bucket::<K, V>::SLOTS) {
            let mut len = 0;
            for bucket in buckets {
                for slot in 0..Bucket::<K, V>::SLOTS {
                    block[len] = bucket.key(slot);
                    len += usize::from(block[len] != K::EMPTY);
                }
            }
            self.add_block(simd, &block[..len]);
            total += len as u64;
        }
        total
    }

    fn add_block<K: Key>(&mut self, simd: impl Simd, keys: &[K]) {
        let (mut registers, mut ranks, seed) = ([0; BLOCK_ROWS], [0; BLOCK_ROWS], self.seed);
        simd.enter(
            #[inline(always)]
            || {
                for ((register, rank), key) in registers.iter_mut().zip(&mut ranks).zip(keys) {
                    let hash = key.hash(seed);
                    (*register, *rank) = (hash.home_among(REGISTERS as u32), hash.stash_home(u32::MAX));
                }
            },
        );
        for (&register, &rank) in registers.iter().zip(&ranks[..keys.len()]) {
            let least = &mut self.minima[register as usize % REGISTERS];
            *least = rank.min(*least);
        }
    }

    /// The most likely number of distinct keys.
    pub fn distinct(&self) -> u64 {
        let used = self.minima.iter().filter(|&&least| least != u32::MAX).count();
        let sum: u64 = self.minima.iter().map(|&least| u64::from(least) + 1).sum();
        ((REGISTERS * used) as f64 * f64::from(u32::MAX) / sum as f64) as u64
    }
}
