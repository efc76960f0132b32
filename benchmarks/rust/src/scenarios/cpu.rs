//! `BulkMap` on the CPU beside hashbrown, on one thread and on all.

use std::thread;

use hashbrown::HashMap;
use jcuhash::{BulkMap, Container, Device, Options};

use crate::results::{Measurement, OURS};
use crate::timing::Repeat;
use crate::{Result, Run};

/// One thread takes seconds for a call, and is not worth repeating.
const REPEAT: Repeat = Repeat { most: 5, budget_ms: 250.0, odd: true };
const NOT_FOUND: i32 = -1;

trait Map: Sized {
    const CONTENDER: &str;

    /// A new map of these pairs, sized for them. It uses this many threads, here and for lookups.
    fn build(keys: &[i32], values: &[i32], threads: usize) -> Result<Self>;
    fn find(&self, keys: &[i32], values: &mut [i32]) -> Result;
    fn table_bytes(&self) -> u64;
}

impl Map for BulkMap<i32, i32> {
    const CONTENDER: &str = OURS;

    fn build(keys: &[i32], values: &[i32], threads: usize) -> Result<Self> {
        let options = Options::default().expected_size(keys.len() as u64);
        let mut map = Self::new(&Device::cpu_with_threads(threads)?, options)?;
        map.put(keys, values)?;
        Ok(map)
    }

    fn find(&self, keys: &[i32], values: &mut [i32]) -> Result {
        Ok(self.get(keys, NOT_FOUND, values)?)
    }

    fn table_bytes(&self) -> u64 {
        self.bytes()
    }
}

/// Only one thread can write a map of hashbrown's, so each gets its own.
struct Sharded(Vec<HashMap<i32, i32>>);

/// The keys are random, so their high bits spread them evenly.
fn shard_of(key: i32, shards: usize) -> usize {
    ((u64::from(key.cast_unsigned()) * shards as u64) >> 32) as usize
}

impl Map for Sharded {
    const CONTENDER: &str = "hashbrown";

    fn build(keys: &[i32], values: &[i32], threads: usize) -> Result<Self> {
        let build_shard = |shard| {
            let mut map = HashMap::with_capacity(keys.len() / threads);
            for (&key, &value) in keys.iter().zip(values).filter(|&(&key, _)| shard_of(key, threads) == shard) {
                map.insert(key, value);
            }
            map
        };
        thread::scope(|scope| {
            let builders: Vec<_> = (0..threads).map(|shard| scope.spawn(move || build_shard(shard))).collect();
            Ok(Sharded(builders.into_iter().map(|builder| builder.join().expect("it does not panic")).collect()))
        })
    }

    fn find(&self, keys: &[i32], values: &mut [i32]) -> Result {
        let (shards, rows) = (&self.0[..], keys.len().div_ceil(self.0.len()));
        thread::scope(|scope| {
            for (keys, values) in keys.chunks(rows).zip(values.chunks_mut(rows)) {
                scope.spawn(move || {
                    for (key, value) in keys.iter().zip(values) {
                        *value = shards[shard_of(*key, shards.len())].get(key).copied().unwrap_or(NOT_FOUND);
                    }
                });
            }
        });
        Ok(())
    }

    fn table_bytes(&self) -> u64 {
        self.0.iter().map(|shard| shard.allocation_size() as u64).sum()
    }
}

/// The keys of `cuda/random.cuh`.
fn key_at(row: i32) -> i32 {
    let mut bits = (row.cast_unsigned() + 1).wrapping_mul(0x9E37_79B1);
    bits = (bits ^ (bits >> 16)).wrapping_mul(0x21F0_AAAD);
    bits = (bits ^ (bits >> 15)).wrapping_mul(0x735A_2D97);
    (!(bits ^ (bits >> 15))).cast_signed()
}

/// The lookups check the build.
fn measure<M: Map>(run: &Run, [keys, values, queries, answers]: [&[i32]; 4], threads: usize) -> Result {
    let (build, map) = REPEAT.on_host(|| M::build(keys, values, threads))?;
    let mut found = vec![NOT_FOUND; queries.len()];
    let (present, ()) = REPEAT.on_host(|| map.find(queries, &mut found))?;
    let wrong = found.iter().zip(answers).filter(|(found, right)| found != right).count() as u64;
    for (operation, timing, wrong) in [("build", build, 0), ("present", present, wrong)] {
        let measurement = Measurement::new(M::CONTENDER, operation, run.size, timing).wrong(wrong);
        run.report(measurement.at("threads", threads).detail("table_bytes", map.table_bytes()));
    }
    Ok(())
}

/// Builds a map of distinct keys, each with its row as the value, and looks up every key in another order.
pub fn beside_hashbrown(run: &Run) -> Result {
    let values: Vec<i32> = (0..run.size as i32).collect();
    // The multiples of a prime above every size visit each row once.
    let answers: Vec<i32> = (0..run.size).map(|row| (row * 4_294_967_291 % run.size) as i32).collect();
    let [keys, queries] = [&values, &answers].map(|rows| rows.iter().copied().map(key_at).collect::<Vec<_>>());
    let mut thread_counts = vec![1, thread::available_parallelism()?.get()];
    thread_counts.dedup();
    thread_counts.into_iter().try_for_each(|threads| {
        measure::<BulkMap<i32, i32>>(run, [&keys, &values, &queries, &answers], threads)?;
        measure::<Sharded>(run, [&keys, &values, &queries, &answers], threads)
    })
}
