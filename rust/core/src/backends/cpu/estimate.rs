//! Estimates of how many distinct keys a batch has. They choose paths and sizes; no result depends on them.

use super::bucket::Bucket;
use super::group_table::GroupTable;
use super::region::RegionRef;
use super::route::find_places;
use super::simd::Simd;
use super::slices::{RowValues, Rows};
use super::word::{Key, Word};
use super::write::Dice;
use super::{BLOCK_ROWS, CpuBackend};
use crate::error::Result;
use crate::memory::host::Scratch;
use crate::table::batch::Rule;
use crate::table::sizing::random_seed;

/// A sample is large enough that this many of its keys come twice, if the batch has as many keys as it is to detect.
/// The estimate is then good to about a fifth.
const SAMPLE_REPEATS: usize = 32;
/// A sketch's standard error is one over the root of this, 1.6%. The registers fit the first-level cache.
const REGISTERS: usize = 4096;
/// The first of this many parts of a skewed batch is sketched alone, since it often has too many keys already.
const SKEWED_PARTS: usize = 8;

/// Estimates the distinct keys, well enough to tell whether they exceed `most`. Reads all keys only if they are skewed.
pub fn distinct_keys<K: Key>(cpu: &CpuBackend, simd: impl Simd, keys: &[K], most: usize) -> Result<usize> {
    let Sample { rows, seen, once, twice } = sample(cpu, simd, keys, most)?;
    // Chao's estimator: many keys seen once, beside few seen twice, mean that many were not seen at all.
    let at_least = seen + once * once.saturating_sub(1) / (2 * (twice + 1));
    // Good and Turing's, which agrees with it if all keys are equally frequent. Otherwise both are far too low.
    let if_even = seen * rows / (rows - once).max(1);
    if at_least > most || at_least <= 2 * if_even {
        return Ok(at_least);
    }
    let sketched = |keys| Sketch::of(cpu, simd, keys).map(|sketch| at_least.max(sketch.distinct() as usize));
    let in_first_part = sketched(&keys[..keys.len() / SKEWED_PARTS])?;
    if in_first_part > most { Ok(in_first_part) } else { sketched(keys) }
}

/// How many distinct keys some random rows had, and how many of those came once and twice.
struct Sample {
    rows: usize,
    seen: usize,
    once: usize,
    twice: usize,
}

fn sample<K: Key>(cpu: &CpuBackend, simd: impl Simd, keys: &[K], most: usize) -> Result<Sample> {
    let mut dice = Dice(random_seed());
    let mut sample = Scratch::<K>::new((2 * SAMPLE_REPEATS * most).isqrt())?;
    sample.fill_with(|| keys[dice.roll(keys.len() as u32) as usize]);
    let mut counts = GroupTable::<K, u32>::new(cpu, sample.len(), Rule::Sum)?;
    counts.add(simd, Rows { keys: &sample, values: RowValues::Sequence { first: 1, step: 0 } })?;
    let (mut once, mut twice) = (0, 0);
    counts.for_each_block(|rows| {
        once += rows.iter().filter(|row| row.value == 1).count();
        twice += rows.iter().filter(|row| row.value == 2).count();
        Ok(())
    })?;
    Ok(Sample { rows: sample.len(), seen: counts.len(), once, twice })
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
        let (team, mut whole) = (cpu.team(keys.len() as u64)?, Sketch::new(random_seed()));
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
                find_places(keys, seed, REGISTERS as u32, &mut registers);
                ranks.iter_mut().zip(keys).for_each(|(rank, key)| *rank = key.hash(seed).stash_home(u32::MAX));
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
