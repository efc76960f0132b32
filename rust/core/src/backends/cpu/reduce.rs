//! Turns a batch with few keys into one row for each key, without moving its rows between threads.
//!
//! Each thread combines one stretch of the rows in a table of its own. Neighbours' tables are then merged, the later
//! into the earlier, so that the first and the last row of a key remain so.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use super::bucket::Bucket;
use super::export::PairWriter;
use super::group_table::GroupTable;
use super::simd::Simd;
use super::slices::Rows;
use super::team::Team;
use super::word::{Key, Word};
use super::{BLOCK_ROWS, CpuBackend, estimate};
use crate::error::Result;
use crate::memory::{Lifetime, Pairs};
use crate::table::backend::Backend;
use crate::table::batch::Rule;

/// With more keys the threads' tables crowd each other out of the shared cache, and partitioning the rows is faster.
const MAX_KEYS: usize = 1 << 18;
/// A thread needs this many rows for each key to make up for clearing, merging and reading out its table.
const MIN_ROWS_PER_KEY: usize = 16;
/// A shorter batch is not worth a sample.
const MIN_ROWS: usize = 8 << 10;
/// To give each enough rows, a reduction may use as few as one in this many of the threads.
const MIN_THREAD_SHARE: usize = 4;
/// A reduction gives up at this many times the keys that it would be chosen for, so a slightly low estimate is harmless.
const TOLERANCE: usize = 2;
/// How many rows a thread adds between checks on whether to give up.
const STEP_ROWS: usize = 8 * BLOCK_ROWS;

/// The distinct keys with their combined values, as scratch; or `None` if there are too many for this to pay.
pub fn reduce<K: Key, V: Word>(
    cpu: &CpuBackend,
    simd: impl Simd,
    input: Rows<K, V>,
    rule: Rule,
) -> Result<Option<Pairs>> {
    Reduction::plan(cpu, simd, input.keys)?.map_or(Ok(None), |plan| plan.run(cpu, simd, input, rule))
}

pub struct Reduction {
    pub team: Team,
    /// The number of keys that each thread's table starts with room for.
    pub expected_keys: usize,
    /// The reduction gives up once a thread has met more keys.
    pub max_keys: usize,
}

impl Reduction {
    /// Samples the keys, and returns `None` if they seem too many.
    pub fn plan<K: Key>(cpu: &CpuBackend, simd: impl Simd, keys: &[K]) -> Result<Option<Reduction>> {
        let rows_per_key = match cpu.tuning.large_batches {
            Some(true) => 2,
            None if keys.len() >= MIN_ROWS => MIN_ROWS_PER_KEY,
            _ => return Ok(None),
        };
        let threads = cpu.team(keys.len() as u64)?.size();
        // The keys in all threads' tables together that the rows pay for.
        let affordable = keys.len() / rows_per_key;
        let most = (affordable / threads.div_ceil(MIN_THREAD_SHARE)).min(MAX_KEYS).min(cpu.cache_bytes() / 2);
        if most == 0 {
            return Ok(None);
        }
        let expected_keys =
            cpu.tuning.estimated(estimate::distinct_keys(cpu, simd, keys, most)? as f64).ceil() as usize;
        if expected_keys > most {
            return Ok(None);
        }
        let team = Team::new(threads.min(affordable / expected_keys))?;
        Ok(Some(Reduction { team, expected_keys, max_keys: most * TOLERANCE }))
    }

    /// Returns `None` if it gives up. There is at least one row.
    pub fn run<K: Key, V: Word>(
        &self,
        cpu: &CpuBackend,
        simd: impl Simd,
        input: Rows<K, V>,
        rule: Rule,
    ) -> Result<Option<Pairs>> {
        let given_up = AtomicBool::new(false);
        let stretches = input.chunks(input.keys.len().div_ceil(self.team.size()));
        let mut tables = self.team.try_map(stretches, |stretch| {
            let mut table = GroupTable::new(cpu, self.expected_keys, rule)?;
            for rows in stretch.chunks(STEP_ROWS).take_while(|_| !given_up.load(Relaxed)) {
                table.add(simd, rows)?;
                if table.len() > self.max_keys {
                    given_up.store(true, Relaxed);
                }
            }
            Ok(table)
        })?;
        if given_up.into_inner() {
            return Ok(None);
        }

        while tables.len() > 1 {
            let team = cpu.team(tables.iter().map(|table| table.len() as u64).sum())?;
            let mut rest = tables.into_iter();
            let neighbours = std::iter::from_fn(|| Some((rest.next()?, rest.next())));
            tables = team.try_map(neighbours, |(mut earlier, later)| {
                later.map_or(Ok(()), |later| earlier.add_table(simd, &later)).map(|()| earlier)
            })?;
        }

        let pairs = (cpu as &dyn Backend).pairs(tables[0].len() as u64, Bucket::<K, V>::SHAPE, Lifetime::Scratch)?;
        // SAFETY: the arrays are new, and ours alone.
        let output = unsafe { PairWriter::new(pairs.keys.span(), pairs.values.span()) };
        tables[0].for_each_block(|rows| {
            output.append(rows);
            Ok(())
        })?;
        Ok(Some(pairs))
    }
}
