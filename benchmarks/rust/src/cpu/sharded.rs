//! hashbrown on any number of threads. Only one thread can write a map, so each gets its own.

use std::thread;

use hashbrown::HashMap;
use jcuhash::Result;

use crate::trial::Map;
use crate::workload::NOT_FOUND;

pub struct Sharded(Vec<HashMap<i32, i32>>);

/// The keys are random, so their high bits spread them evenly.
fn shard_of(key: i32, shards: usize) -> usize {
    ((u64::from(key.cast_unsigned()) * shards as u64) >> 32) as usize
}

impl Map for Sharded {
    const LIBRARY: &str = "hashbrown";

    fn build(keys: &[i32], values: &[i32], threads: usize) -> Result<Self> {
        let mut shards: Vec<_> = (0..threads).map(|_| HashMap::new()).collect();
        thread::scope(|scope| {
            for (number, shard) in shards.iter_mut().enumerate() {
                scope.spawn(move || {
                    // Filled in place, the maps' lengths would share cache lines.
                    let mut map = HashMap::with_capacity(keys.len() / threads);
                    for (&key, &value) in keys.iter().zip(values) {
                        if shard_of(key, threads) == number {
                            map.insert(key, value);
                        }
                    }
                    *shard = map;
                });
            }
        });
        Ok(Sharded(shards))
    }

    fn find(&self, keys: &[i32], values: &mut [i32]) -> Result<()> {
        let shards = &self.0[..];
        let rows = keys.len().div_ceil(shards.len());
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
