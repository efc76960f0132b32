//! The aggregates of groups (`kernels/operators`).

use crate::backends::cuda::driver::Grid;
use crate::backends::cuda::kernels::{
    self, ACCUMULATE_ITEMS, ACCUMULATE_THREADS, AccumulateArguments, Cells, FinishArguments, PickArguments,
};
use crate::backends::cuda::queue::Queue;
use crate::backends::cuda::queue::counters::status_field;
use crate::error::Result;
use crate::memory::{Pairs, Span, chunks};
use crate::table::aggregate::{Aggregates, Choice, Fold, GroupedValues, Outcome, Pick, ValueCounts};
use crate::table::field::{FieldKind, FieldSpans, Reading};
use crate::table::layout::Shape;

/// A block's cells where not all groups fit: this many, with copies for the heaviest.
const FIRST_GROUPS: u64 = 1024;
const FIRST_GROUPS_COPIES: u64 = 4;
/// With more copies of each cell, adding them up at the end costs more than they save.
const MOST_COPIES: u64 = 256;
/// Cells that take up to this share of L2 stay there while the rows stream by.
const CELLS_CACHE_SHARE: f64 = 0.45;
/// An atomic that misses L2 costs as much as reading a row this many times. So the rows are read up to that often, each
/// time for as many groups as fit L2.
const MOST_PASSES: u64 = 10;

impl From<Span<'_>> for Cells {
    fn from(words: Span) -> Cells {
        Cells { words: words.into() }
    }
}

impl Queue {
    /// The slots of a block's cells, the copies of each, and their bytes.
    fn shared_cells(&self, groups: u64, cell_bytes: u64, block_rows: u64) -> [u64; 3] {
        let room = u64::from(self.shared_bytes(1)) / cell_bytes;
        let power_of_two_up_to = |most: u64| 1 << most.max(1).ilog2();
        if groups <= room.min(block_rows) {
            let copies = power_of_two_up_to((room.min(block_rows) / 2 / groups).min(MOST_COPIES));
            return [groups, copies, groups * copies * cell_bytes];
        }
        let slots = power_of_two_up_to(FIRST_GROUPS.min(room / (FIRST_GROUPS_COPIES + 1)).min(groups - 1));
        [slots, FIRST_GROUPS_COPIES, slots * (FIRST_GROUPS_COPIES * cell_bytes + 4)]
    }

    /// How many groups one pass over the rows takes.
    fn groups_per_pass(&self, groups: u64, rows: u64) -> u64 {
        let passes = groups.div_ceil((CELLS_CACHE_SHARE * self.cache_bytes() as f64 / 8.0) as u64);
        if passes <= MOST_PASSES && rows >= 2 * groups { groups.div_ceil(passes) } else { groups }
    }
}

impl Aggregates for Queue {
    fn accumulate(
        &self,
        GroupedValues { ids, values, reading }: GroupedValues,
        fold: Fold,
        cells: &[Span],
    ) -> Result<()> {
        // A value is folded as it is, and not as the key that it would be.
        let values = values.map(|field| match field.kind {
            FieldKind::Float => FieldSpans { kind: FieldKind::Bits, ..field },
            _ => field,
        });
        let mut arguments = AccumulateArguments {
            ids: ids.into(),
            values: values.map(FieldSpans::into).unwrap_or_default(),
            cells: cells.into(),
            rows: ids.len() as u32,
            cell_words: cells.len() as u32,
            reading: reading.into(),
            greatest: matches!(fold, Fold::Greatest).into(),
            ..AccumulateArguments::default()
        };
        if let Fold::Distances { shifts, squared } = fold {
            (arguments.shifts, arguments.squares) = (shifts.into(), squared.into());
        }
        let partial_words = values.map_or(0, |field| field.elements.width()) / 8 + 1;
        let blocks = ids.len().div_ceil((ACCUMULATE_THREADS * ACCUMULATE_ITEMS).into());
        let blocks = blocks.min(self.gpu.properties().multiprocessors.into());
        for (first_group, groups) in chunks(cells[0].len(), self.groups_per_pass(cells[0].len(), ids.len())) {
            let cell_bytes = if matches!(fold, Fold::IntegerSum) { 8 * u64::from(partial_words) } else { 8 };
            let [slots, copies, bytes] = self.shared_cells(groups, cell_bytes, ids.len().div_ceil(blocks));
            let [first_group, groups, slots, copies] = [first_group, groups, slots, copies].map(|count| count as u32);
            let (grid, arguments) = (
                Grid::WithShared(blocks, bytes as u32),
                &AccumulateArguments { first_group, groups, slots, copies, ..arguments },
            );
            match fold {
                Fold::IntegerSum => self.launch(kernels::SUM_INTEGERS, partial_words, grid, arguments),
                Fold::FloatSum | Fold::Distances { .. } => self.launch(kernels::SUM_FLOATS, (), grid, arguments),
                Fold::Least | Fold::Greatest => self.launch(kernels::LEAST_RANKS, (), grid, arguments),
            }?;
        }
        Ok(())
    }

    fn finish_groups(&self, outcome: Outcome, cells: &[Span], counts: ValueCounts, out: FieldSpans) -> Result<bool> {
        let (counters, mut limit, mut divisor, mut reading) = (self.status()?, 0, 0.0, Reading::Signed);
        match outcome {
            Outcome::IntegerSum { limit: given } => limit = given,
            Outcome::IntegerMean { divisor: given } => divisor = given,
            Outcome::Least(given) | Outcome::Greatest(given) => reading = given,
            _ => {}
        }
        macro_rules! by_name {
            ($($name:ident)*) => { match outcome { $(Outcome::$name { .. } => kernels::Outcome::$name),* } };
        }
        let arguments = FinishArguments {
            cells: cells.into(),
            row_counts: counts.rows.into(),
            null_counts: counts.nulls.into(),
            out: out.into(),
            nulls: out.nulls.into(),
            overflowed: status_field!(counters, overflow),
            groups: out.len(),
            divisor_bits: divisor.to_bits(),
            limit_low: limit as u64,
            limit_high: (limit >> 64) as u64,
            outcome: by_name!(Count IntegerSum IntegerMean FloatSum FloatMean Variance Deviation Least Greatest),
            reading: reading.into(),
        };
        self.launch(kernels::FINISH_GROUPS, (), Grid::Threads(out.len()), &arguments)?;
        Ok(counters.read()?.overflow == 0)
    }

    fn pick(&self, GroupedValues { ids, values, reading }: GroupedValues, pick: Pick) -> Result<Pairs> {
        let most = ids.len().min(pick.places.len());
        let (mut picked, counters) = (self.scratch_pairs(most, Shape { key: 4, value: 4 })?, self.status()?);
        let arguments = PickArguments {
            ids: ids.into(),
            values: values.unwrap_or_default().into(),
            kept: pick.kept.into(),
            places: pick.places.into(),
            winners: pick.winners.into(),
            picked_ids: (&picked.keys).into(),
            picked_rows: (&picked.values).into(),
            picked: status_field!(counters, keys),
            rows: ids.len() as u32,
            choice: match pick.choice {
                Choice::First => kernels::Choice::First,
                Choice::Last => kernels::Choice::Last,
                Choice::Least => kernels::Choice::Least,
                Choice::Greatest => kernels::Choice::Greatest,
            },
            reading: reading.into(),
        };
        self.launch(kernels::PICK_ROWS, (), Grid::Threads(ids.len()), &arguments)?;
        self.launch(kernels::COLLECT_PICKS, (), Grid::Threads(most), &arguments)?;
        picked.truncate(counters.read()?.keys.into());
        Ok(picked)
    }
}
