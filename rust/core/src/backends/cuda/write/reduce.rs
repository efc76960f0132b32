//! Reducing a batch to one row for each key (`kernels/table/write/reduce.cuh`).

use super::prefilter::Keep;
use crate::backends::cuda::driver::Grid;
use crate::backends::cuda::kernels::{
    self, PairList, Pointer, REDUCE_BLOCKS, REDUCE_ITEMS, REDUCE_THREADS, ReduceArguments, ReducePartitionsArguments,
    Reduced, ScratchTable, tile_rows,
};
use crate::backends::cuda::queue::Queue;
use crate::error::Result;
use crate::memory::{Pairs, Span};
use crate::table::batch::{Batch, Rule, Values};
use crate::table::layout::Shape;
use crate::table::sizing::{next_seed, random_seed};

/// The scratch table that is tried first may fill 1/N of L2, counting one sector per key.
const SCRATCH_CACHE_SHARE: u64 = 3;
const SECTOR_BYTES: u64 = 32;
/// If a batch has at most this many times more rows than L2 holds keys, the scratch table gets no limit: outgrowing L2
/// costs less than restarting with partitions.
const UNLIMITED_MULTIPLE: u64 = 4;
/// The rows that a block of `reduce_rows` takes at a time.
const ROUND_ROWS: u64 = (REDUCE_THREADS * REDUCE_ITEMS) as u64;
/// A partition with this many times the mean number of rows has a heavy key, and is shared among blocks.
const SLICE_MEANS: u32 = 16;

/// Rows to reduce under a rule for which order does not matter.
#[derive(Clone, Copy)]
struct Reduction {
    shape: Shape,
    rows: kernels::Batch,
    rule: Rule,
    seed: u64,
    by_row: Option<ByRow>,
}

/// For a reduction over row numbers: which of a key's rows to keep, and where to fetch that row's value.
#[derive(Clone, Copy)]
struct ByRow {
    keep: Keep,
    value_bytes: u32,
    source: kernels::Batch,
}

impl Reduction {
    /// The first or the last row of each key, with its value.
    fn by_row(keys: Span, keep: Keep, value_bytes: u32, values: Values, seed: u64) -> Reduction {
        Reduction {
            shape: Shape { key: keys.width(), value: value_bytes.min(4) },
            rows: kernels::Batch::new(keys, Values::Counting(0)),
            rule: match keep {
                Keep::First => Rule::Min,
                Keep::Last => Rule::Max,
            },
            seed,
            by_row: Some(ByRow { keep, value_bytes, source: kernels::Batch::new(keys, values) }),
        }
    }

    fn slot_bytes(&self) -> u64 {
        self.shape.pair_bytes().next_power_of_two()
    }

    fn result_shape(&self) -> Shape {
        self.by_row.map_or(self.shape, |by_row| Shape { value: by_row.value_bytes, ..self.shape })
    }

    fn result_in(&self, list: PairList) -> Reduced {
        match self.by_row {
            Some(ByRow { value_bytes, source, .. }) => Reduced { list, source, value_bytes },
            None => Reduced { list, ..Reduced::default() },
        }
    }
}

impl Queue {
    /// Each key of the batch once, with the value that its rule gives, in no order.
    pub fn reduce(&self, shape: Shape, batch: Batch, seed: u64) -> Result<Pairs> {
        let seed = next_seed(!seed);
        let by_row = |keep| Reduction::by_row(batch.keys, keep, shape.value, batch.values, seed);
        self.reduce_unordered(match batch.rule {
            Rule::First => by_row(Keep::First),
            Rule::Last => by_row(Keep::Last),
            rule => Reduction { shape, rows: batch.into(), rule, seed, by_row: None },
        })
    }

    pub fn distinct_keys(&self, keys: Span, first_rows: bool) -> Result<Pairs> {
        let value_bytes = if first_rows { 4 } else { 0 };
        self.reduce_unordered(Reduction::by_row(keys, Keep::First, value_bytes, Values::Counting(0), random_seed()))
    }

    /// Tries a scratch table that stays in L2, then partitioning. With many keys the table fills early, wasting little.
    fn reduce_unordered(&self, reduction: Reduction) -> Result<Pairs> {
        let Reduction { shape, rows, seed, by_row, .. } = reduction;
        let cached_keys = self.cache_bytes() / SCRATCH_CACHE_SHARE / SECTOR_BYTES;
        let few = u64::from(rows.rows) <= UNLIMITED_MULTIPLE * cached_keys;
        let limit = if few || self.tuning.large_batches == Some(false) { u32::MAX } else { cached_keys.max(1) as u32 };
        let mut pairs = None;
        self.reduce_in_table(reduction, limit, |len| {
            Ok(PairList::new(pairs.insert(self.scratch_pairs(len, reduction.result_shape())?), 0, Pointer::NULL))
        })?;
        if let Some(pairs) = pairs {
            return Ok(pairs);
        }
        let filtered = by_row.map_or(Ok(None), |ByRow { keep, .. }| self.prefilter(shape, rows, keep, seed))?;
        self.reduce_partitioned(Reduction { rows: filtered.as_ref().map_or(rows, Into::into), ..reduction })
    }

    /// If there are at most `limit` distinct keys, writes their pairs to the list from `output(number of keys)`.
    fn reduce_in_table(
        &self,
        reduction: Reduction,
        limit: u32,
        output: impl FnOnce(u64) -> Result<PairList>,
    ) -> Result<()> {
        let Reduction { shape, rows, rule, seed, .. } = reduction;
        let limit = limit.min(rows.rows);
        let resident = u64::from(self.gpu.properties().multiprocessors * REDUCE_BLOCKS);
        let blocks = u64::from(rows.rows).div_ceil(ROUND_ROWS).min(resident);
        let size = 2 * rows.rows.min(limit + (blocks * ROUND_ROWS) as u32);
        let slots = self.scratch(u64::from(size + 1) * reduction.slot_bytes())?;
        let taken = self.scratch(u64::from(limit + 1) * 4)?;
        let table = ScratchTable {
            slots: slots.at(0).into(),
            taken: taken.at(4).into(),
            len: taken.at(0).into(),
            size,
            limit,
            seed,
            rule: rule.into(),
        };
        let mut arguments = ReduceArguments { table, batch: rows, out: Reduced::default() };
        self.launch(kernels::CLEAR_SCRATCH, shape, Grid::Threads(u64::from(size) + 1), &arguments)?;
        self.launch(kernels::REDUCE_ROWS, shape, Grid::Blocks(blocks), &arguments)?;
        let len: u32 = self.read(taken.at(0))?;
        if len <= limit {
            arguments.out = reduction.result_in(output(len.into())?);
            self.launch(kernels::COLLECT_SCRATCH, shape, Grid::Threads(len.into()), &arguments)?;
        }
        Ok(())
    }

    fn reduce_partitioned(&self, reduction: Reduction) -> Result<Pairs> {
        let Reduction { shape, rows, rule, seed, .. } = reduction;
        // Sized so that a partition's shared-memory table is half full if all keys are distinct.
        let mean_rows = (tile_rows(shape.pair_bytes()) / 2) >> (9 - self.tuning.segment_bits);
        let partitions = rows.rows.div_ceil(mean_rows).min(self.tuning.max_fanout.pow(2));
        let partitioned = self.partition_counted(shape, rows, partitions, seed)?;

        let mut out = self.scratch_pairs(rows.rows.into(), reduction.result_shape())?;
        let mut leftover = self.scratch_pairs(rows.rows.into(), shape)?;
        let lens = self.counters(2)?;
        let slice_rows = mean_rows * SLICE_MEANS;
        let arguments = ReducePartitionsArguments {
            partitions: partitioned.bins,
            out: reduction.result_in(PairList::new(&out, 0, lens.at(0).into())),
            leftover: PairList::new(&leftover, 0, lens.at(4).into()),
            seed,
            slice_rows,
            rule: rule.into(),
        };
        let blocks = partitions + rows.rows.div_ceil(slice_rows);
        self.launch(kernels::REDUCE_PARTITIONS, shape, Grid::Blocks(blocks.into()), &arguments)?;
        let [mut len, left] = self.read::<[u32; 2]>(lens.at(0))?.map(u64::from);
        if left > 0 {
            leftover.truncate(left);
            // These keys come from a few partitions, so the same hash would crowd them together.
            let leftover_rows = Reduction { rows: (&leftover).into(), seed: next_seed(seed), ..reduction };
            self.reduce_in_table(leftover_rows, u32::MAX, |more| {
                len += more;
                out.truncate(len);
                Ok(PairList::new(&out, len - more, Pointer::NULL))
            })?;
        }
        out.truncate(len);
        Ok(out)
    }
}
