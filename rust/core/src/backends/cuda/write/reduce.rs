//! Reducing a batch to one row for each key (`kernels/table/write/reduce.cuh`).

use super::plan::{OneTable, Partitions, Plan};
use crate::backends::cuda::driver::Grid;
use crate::backends::cuda::kernels::{
    self, PairList, Pointer, REDUCE_ITEMS, REDUCE_THREADS, ReduceArguments, ReducePartitionsArguments, Reduced,
    ScratchTable, SharedLayout,
};
use crate::backends::cuda::queue::Queue;
use crate::error::Result;
use crate::memory::{Pairs, Span};
use crate::table::batch::{Batch, Rule, Values};
use crate::table::layout::Shape;
use crate::table::sizing::{next_seed, random_seed};

/// The rows that a block of `reduce_rows` takes at a time.
const ROUND_ROWS: u32 = REDUCE_THREADS * REDUCE_ITEMS;
/// No search in a table that is at most half full takes this many steps.
const PATIENCE: u32 = 256;

/// Rows to reduce under a rule for which order does not matter.
#[derive(Clone, Copy)]
struct Reduction {
    shape: Shape,
    rows: kernels::Batch,
    rule: Rule,
    seed: u64,
    by_row: Option<ByRow>,
}

/// For rows whose values are their numbers: where the result's values come from.
#[derive(Clone, Copy)]
struct ByRow {
    value_bytes: u32,
    source: kernels::Batch,
}

impl Reduction {
    /// The first or the last row of each key, with its value.
    fn by_row(keys: Span, rule: Rule, value_bytes: u32, values: Values, seed: u64) -> Reduction {
        Reduction {
            shape: Shape { key: keys.width(), value: value_bytes.min(4) },
            rows: kernels::Batch::new(keys, Values::Counting(0)),
            rule: if rule == Rule::First { Rule::Min } else { Rule::Max },
            seed,
            by_row: Some(ByRow { value_bytes, source: kernels::Batch::new(keys, values) }),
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
            Some(ByRow { value_bytes, source }) => Reduced { list, source, value_bytes },
            None => Reduced { list, ..Reduced::default() },
        }
    }
}

impl Queue {
    /// Each key of the batch once, with the value that its rule gives, in no order.
    pub fn reduce(&self, shape: Shape, batch: Batch, seed: u64) -> Result<Pairs> {
        let seed = next_seed(!seed);
        self.reduce_unordered(match batch.rule {
            Rule::First | Rule::Last => Reduction::by_row(batch.keys, batch.rule, shape.value, batch.values, seed),
            rule => Reduction { shape, rows: batch.into(), rule, seed, by_row: None },
        })
    }

    pub fn distinct_keys(&self, keys: Span, first_rows: bool) -> Result<Pairs> {
        let value_bytes = if first_rows { 4 } else { 0 };
        self.reduce_unordered(Reduction::by_row(keys, Rule::First, value_bytes, Values::Counting(0), random_seed()))
    }

    fn reduce_unordered(&self, reduction: Reduction) -> Result<Pairs> {
        let Reduction { shape, rows, seed, .. } = reduction;
        let (plan, mut pairs) = (self.plan(shape, rows, seed)?, None);
        if let Plan::OneTable(table) = plan {
            self.reduce_in_table(reduction, table, |len| {
                Ok(PairList::new(pairs.insert(self.scratch_pairs(len, reduction.result_shape())?), 0, Pointer::NULL))
            })?;
        }
        // A table that gave up has shown the estimate to be worthless.
        let partitions = match plan {
            Plan::OneTable(_) => self.partitions_for(shape, rows.rows, rows.rows.into()),
            Plan::Partitions(partitions) => partitions,
        };
        pairs.map_or_else(|| self.reduce_partitioned(reduction, partitions), Ok)
    }

    /// Unless the table gives up, writes the pairs to the list that `output` gives for their number.
    fn reduce_in_table(
        &self,
        reduction: Reduction,
        OneTable { most_keys, cache, probes }: OneTable,
        output: impl FnOnce(u64) -> Result<PairList>,
    ) -> Result<()> {
        let Reduction { shape, rows, rule, seed, .. } = reduction;
        let limit = most_keys.min(rows.rows);
        let slots = self.scratch((2 * u64::from(limit) + 1) * reduction.slot_bytes())?;
        let taken = self.scratch(u64::from(limit + 1) * 4)?;
        let table = ScratchTable {
            slots: slots.at(0).into(),
            taken: taken.at(4).into(),
            len: taken.at(0).into(),
            size: 2 * limit,
            limit,
            patience: if limit < rows.rows { PATIENCE } else { 0 },
            seed,
            rule: rule.into(),
        };
        let mut arguments =
            ReduceArguments { table, batch: rows, out: Reduced::default(), cache, cache_probes: probes };
        self.launch(kernels::CLEAR_SCRATCH, shape, Grid::Threads(u64::from(table.size) + 1), &arguments)?;
        let blocks = rows.rows.div_ceil(ROUND_ROWS).min(self.gpu.properties().multiprocessors);
        self.launch(kernels::REDUCE_ROWS, shape, with_table(blocks, shape, cache), &arguments)?;
        let len: u32 = self.read(taken.at(0))?;
        if len <= limit {
            arguments.out = reduction.result_in(output(len.into())?);
            self.launch(kernels::COLLECT_SCRATCH, shape, Grid::Threads(len.into()), &arguments)?;
        }
        Ok(())
    }

    fn reduce_partitioned(&self, reduction: Reduction, plan: Partitions) -> Result<Pairs> {
        let (Reduction { shape, rows, rule, seed, .. }, Partitions { count, slots, slice_rows }) = (reduction, plan);
        let partitioned = self.partition_counted(shape, rows, count, seed)?;

        let mut out = self.scratch_pairs(rows.rows.into(), reduction.result_shape())?;
        let mut leftover = self.scratch_pairs(rows.rows.into(), shape)?;
        let lens = self.counters(2)?;
        let arguments = ReducePartitionsArguments {
            partitions: partitioned.bins,
            out: reduction.result_in(PairList::new(&out, 0, lens.at(0).into())),
            leftover: PairList::new(&leftover, 0, lens.at(4).into()),
            seed,
            slice_rows,
            slots,
            rule: rule.into(),
        };
        let grid = with_table(count + rows.rows.div_ceil(slice_rows), shape, SharedLayout { slots, copies: 1 });
        self.launch(kernels::REDUCE_PARTITIONS, shape, grid, &arguments)?;
        let [mut len, left] = self.read::<[u32; 2]>(lens.at(0))?.map(u64::from);
        if left > 0 {
            leftover.truncate(left);
            // These keys come from a few partitions, so the same hash would crowd them together.
            let leftover_rows = Reduction { rows: (&leftover).into(), seed: next_seed(seed), ..reduction };
            self.reduce_in_table(leftover_rows, self.table_for_any_keys(shape), |more| {
                len += more;
                out.truncate(len);
                Ok(PairList::new(&out, len - more, Pointer::NULL))
            })?;
        }
        out.truncate(len);
        Ok(out)
    }
}

/// Blocks that each have shared memory for such a table.
fn with_table(blocks: u32, shape: Shape, SharedLayout { slots, copies }: SharedLayout) -> Grid {
    Grid::WithShared(blocks.into(), (slots + 1) * copies * shape.pair_bytes() as u32)
}
