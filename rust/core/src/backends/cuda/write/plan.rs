//! Where the rows of each key meet, chosen from an estimate of the batch's distinct keys. A wrong estimate costs time,
//! and never changes a result.

use crate::backends::cuda::driver::Grid;
use crate::backends::cuda::kernels::{
    self, PARTITION_BLOCKS, REDUCE_THREADS, SKETCH_BITS, SKETCH_BLOCKS, SKETCH_THREADS, SharedLayout, SketchArguments,
};
use crate::backends::cuda::queue::Queue;
use crate::error::Result;
use crate::table::layout::Shape;

/// A batch with no more rows than L2 has room for at this many bytes each is not worth an estimate.
const CACHE_BYTES_PER_ROW: u64 = 24;
/// Its blocks keep this many keys in shared memory, to catch the heavy ones.
const HEAVY_KEY_SLOTS: u32 = 2048;
/// Shared memory and L1 are one store. With more than this, L1 has too little left for the loads in flight.
const MOST_SHARED_BYTES: u32 = 193 << 10;
/// A block's table is this full where there is room, so that most searches take one step.
const SPARSE_LOAD: f64 = 0.25;
/// Keys that would fill it further than this are partitioned.
const MOST_LOAD: f64 = 0.75;
/// A partition's table is this full, which leaves room for an estimate that is too low.
const PARTITION_LOAD: f64 = 0.45;
/// With fewer partitions, the lanes of a warp would queue for their counters.
const FEWEST_PARTITIONS: f64 = 32.0;
/// Long partitions are cut into about this many slices for each block that the card runs at once.
const SLICES_PER_BLOCK: u32 = 2;

#[derive(Clone, Copy)]
pub enum Plan {
    OneTable(OneTable),
    Partitions(Partitions),
}

/// The rows meet in each block's `cache`, and then in one scratch table, which gives up beyond `most_keys`.
#[derive(Clone, Copy)]
pub struct OneTable {
    pub most_keys: u32,
    pub cache: SharedLayout,
    pub probes: u32,
}

/// The rows meet in `count` partitions, each in a table of `slots`. Blocks share one that has more than `slice_rows`.
#[derive(Clone, Copy)]
pub struct Partitions {
    pub count: u32,
    pub slots: u32,
    pub slice_rows: u32,
}

impl Queue {
    pub(super) fn plan(&self, shape: Shape, rows: kernels::Batch, seed: u64) -> Result<Plan> {
        if u64::from(rows.rows) <= self.cache_bytes() / CACHE_BYTES_PER_ROW || self.tuning.large_batches == Some(false)
        {
            return Ok(Plan::OneTable(self.table_for_any_keys(shape)));
        }
        let keys = self.estimate_keys(shape, rows, seed)? * 2f64.powi(self.tuning.estimate_error);
        log::debug!("{} rows have about {keys:.0} distinct keys", rows.rows);
        let entries = self.shared_entries(shape, 1);
        if keys > MOST_LOAD * f64::from(entries) {
            return Ok(Plan::Partitions(self.partitions_for(shape, rows.rows, keys)));
        }
        let slots = ((keys / SPARSE_LOAD) as u32).max(16).min(entries - 1);
        let copies = 1 << (entries / 2 / (slots + 1)).clamp(1, REDUCE_THREADS).ilog2();
        Ok(Plan::OneTable(OneTable { most_keys: 2 * slots, cache: SharedLayout { slots, copies }, probes: 32 }))
    }

    /// A table that never gives up.
    pub(super) fn table_for_any_keys(&self, shape: Shape) -> OneTable {
        let cache = SharedLayout { slots: HEAVY_KEY_SLOTS.min(self.shared_entries(shape, 1) - 1), copies: 1 };
        OneTable { most_keys: u32::MAX, cache, probes: 2 }
    }

    pub(super) fn partitions_for(&self, shape: Shape, rows: u32, keys: f64) -> Partitions {
        let slots = self.shared_entries(shape, PARTITION_BLOCKS) - 1;
        let count = (keys.min(rows.into()) / (PARTITION_LOAD * f64::from(slots))).ceil().max(FEWEST_PARTITIONS) as u32;
        // Slices keep every block busy, but each leaves a table's worth of pairs to be reduced again.
        let resident = self.gpu.properties().multiprocessors * PARTITION_BLOCKS;
        let slice_rows = (rows / (SLICES_PER_BLOCK * resident)).max(4 * slots);
        Partitions { count: count.min(self.tuning.max_fanout.pow(2)), slots, slice_rows }
    }

    /// How many pairs fit a block's shared memory, if this many blocks share a multiprocessor.
    fn shared_entries(&self, shape: Shape, blocks: u32) -> u32 {
        let bytes = self.gpu.properties().shared_bytes.min(MOST_SHARED_BYTES) / blocks - 1024;
        // Tests that force short segments get tables that much smaller.
        (bytes / shape.pair_bytes() as u32) >> (9 - self.tuning.segment_bits)
    }

    fn estimate_keys(&self, shape: Shape, batch: kernels::Batch, seed: u64) -> Result<f64> {
        let registers = self.counters(1 << SKETCH_BITS)?;
        let resident = self.gpu.properties().multiprocessors * SKETCH_BLOCKS;
        let blocks = Grid::Blocks(batch.rows.div_ceil(SKETCH_THREADS).min(resident).into());
        self.launch(
            kernels::SKETCH,
            shape.key,
            blocks,
            &SketchArguments { batch, registers: (&registers).into(), seed },
        )?;
        Ok(distinct_keys(&self.read::<[u32; 1 << SKETCH_BITS]>(registers.at(0))?))
    }
}

/// HyperLogLog's estimate (Flajolet et al., 2007). While many registers are empty, their number is the better guide.
fn distinct_keys(registers: &[u32]) -> f64 {
    let count = registers.len() as f64;
    let harmonic = 0.7213 * count * count / registers.iter().map(|&place| 1.0 / (1u64 << place) as f64).sum::<f64>();
    let empty = registers.iter().filter(|&&place| place == 0).count() as f64;
    if harmonic <= 2.5 * count && empty > 0.0 { count * (count / empty).ln() } else { harmonic }
}
