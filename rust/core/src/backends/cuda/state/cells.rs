//! Folding rows into cells, merging cells, and their results (`kernels/state/fold.cuh`, `merge.cuh`, `finish.cuh`).

use crate::backends::cuda::driver::Grid;
use crate::backends::cuda::kernels::{self, Cells, FOLD_THREADS, FinishArguments, FoldArguments, MergeArguments};
use crate::backends::cuda::queue::Queue;
use crate::backends::cuda::queue::counters::status_field;
use crate::error::Result;
use crate::memory::{Span, chunks};
use crate::passes::{CellPasses, FieldKind, FieldSpans, Fold, GroupedValues, Merging, Outcome, ValueCounts};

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
/// The words of a sum of the widest integers.
const MOST_SUM_WORDS: u64 = 3;
/// The blocks take turns with so many rows, and there are no more blocks than turns.
const BLOCK_ROWS: u64 = 4 * FOLD_THREADS as u64;

impl From<Span<'_>> for Cells {
    fn from(words: Span) -> Cells {
        Cells { words: words.into() }
    }
}

impl From<ValueCounts<'_>> for kernels::ValueCounts {
    fn from(ValueCounts { rows, nulls }: ValueCounts) -> Self {
        kernels::ValueCounts { rows: rows.into(), nulls: nulls.into() }
    }
}

/// The cells that a block has in shared memory.
struct SharedCells {
    slots: u64,
    /// Of each slot.
    copies: u64,
    bytes: u64,
}

impl From<&SharedCells> for kernels::BlockCells {
    fn from(cells: &SharedCells) -> Self {
        kernels::BlockCells { slots: cells.slots as u32, copies: cells.copies as u32 }
    }
}

impl Queue {
    fn shared_cells(&self, groups: u64, cell_bytes: u64, block_rows: u64) -> SharedCells {
        let room = u64::from(self.shared_bytes(1)) / cell_bytes;
        let power_of_two_up_to = |most: u64| 1 << most.max(1).ilog2();
        if groups <= room.min(block_rows) {
            let copies = power_of_two_up_to((room.min(block_rows) / 2 / groups).min(MOST_COPIES));
            return SharedCells { slots: groups, copies, bytes: groups * copies * cell_bytes };
        }
        let slots = power_of_two_up_to(FIRST_GROUPS.min(room / (FIRST_GROUPS_COPIES + 1)).min(groups - 1));
        // Each slot also has four bytes for the id of its owner.
        SharedCells { slots, copies: FIRST_GROUPS_COPIES, bytes: slots * (FIRST_GROUPS_COPIES * cell_bytes + 4) }
    }

    /// How many groups one pass over the rows takes.
    fn groups_per_pass(&self, groups: u64, rows: u64) -> u64 {
        let passes = groups.div_ceil((CELLS_CACHE_SHARE * self.cache_bytes() as f64 / 8.0) as u64);
        if passes <= MOST_PASSES && rows >= 2 * groups { groups.div_ceil(passes) } else { groups }
    }
}

impl CellPasses for Queue {
    fn fold(&self, rows: GroupedValues, fold: Fold, cells: &[Span]) -> Result<()> {
        let GroupedValues { ids, values, reading, in_order } = rows;
        // A value is folded as it is, and not as the key that it would be.
        let values = values.map(|field| match field.kind {
            FieldKind::Float => FieldSpans { kind: FieldKind::Bits, ..field },
            _ => field,
        });
        let arguments = FoldArguments {
            ids: ids.into(),
            values: values.map(FieldSpans::into).unwrap_or_default(),
            cells: cells.into(),
            rows: ids.len() as u32,
            cell_words: cells.len() as u32,
            reading: reading.into(),
            greatest: (fold == Fold::Greatest).into(),
            ..FoldArguments::default()
        };
        if fold == Fold::Distances {
            self.launch(kernels::ADMIT_DISTANCES, (), Grid::Threads(ids.len()), &arguments)?;
        }
        // The words of what a block adds up for a group.
        let words = match fold {
            Fold::IntegerSum => values.map_or(0, |field| field.elements.width()) / 8 + 1,
            Fold::IntegerSquares => cells.len() as u32,
            Fold::Distances => 4,
            Fold::FloatSum | Fold::Least | Fold::Greatest => 1,
        };
        let blocks = ids.len().div_ceil(BLOCK_ROWS).min(self.gpu.properties().multiprocessors.into());
        let block_rows = ids.len().div_ceil(blocks);
        let fits =
            |words: u32| self.shared_cells(cells[0].len(), 8 * u64::from(words), block_rows).slots == cells[0].len();
        let sums_small = fold == Fold::IntegerSum && !fits(words) && fits(1);
        let words = if sums_small { 1 } else { words };
        let per_pass = if in_order { cells[0].len() } else { self.groups_per_pass(cells[0].len(), ids.len()) };
        for (first_group, groups) in chunks(cells[0].len(), per_pass) {
            let shared = self.shared_cells(groups, 8 * u64::from(words), block_rows);
            let whole = self.shared_cells(groups, 8 * MOST_SUM_WORDS, block_rows);
            let grid = Grid::WithShared(blocks, shared.bytes.max(if sums_small { whole.bytes } else { 0 }) as u32);
            let arguments = &FoldArguments {
                first_group: first_group as u32,
                groups: groups as u32,
                block_cells: (&shared).into(),
                whole_cells: (&whole).into(),
                small_bound: i64::MAX as u64 / block_rows.next_multiple_of(BLOCK_ROWS),
                ..arguments
            };
            match fold {
                Fold::IntegerSum if sums_small => self.launch(kernels::SUM_SMALL_INTEGERS, (), grid, arguments),
                Fold::IntegerSum => self.launch(kernels::SUM_INTEGERS, words, grid, arguments),
                Fold::IntegerSquares => self.launch(kernels::SUM_SQUARES, words, grid, arguments),
                Fold::FloatSum => self.launch(kernels::SUM_FLOATS, (), grid, arguments),
                Fold::Distances => self.launch(kernels::SUM_DISTANCES, (), grid, arguments),
                Fold::Least | Fold::Greatest => self.launch(kernels::LEAST_RANKS, (), grid, arguments),
            }?;
        }
        Ok(())
    }

    fn merge_cells(&self, other: Merging, fold: Fold, cells: &[Span]) -> Result<()> {
        let arguments = MergeArguments {
            ids: other.ids.into(),
            ours: cells.into(),
            theirs: other.cells.into(),
            their_counts: other.counts.into(),
            groups: other.ids.len(),
            contents: match fold {
                Fold::IntegerSum | Fold::IntegerSquares => kernels::CellContents::Integer,
                Fold::FloatSum => kernels::CellContents::Float,
                Fold::Distances => kernels::CellContents::Distances,
                Fold::Least | Fold::Greatest => kernels::CellContents::Rank,
            },
        };
        self.launch(kernels::MERGE_CELLS, (), Grid::Threads(arguments.groups), &arguments)
    }

    fn finish_cells(
        &self,
        outcome: Outcome,
        cells: &[Span],
        counts: ValueCounts,
        out: FieldSpans,
    ) -> Result<Option<u64>> {
        let counters = self.status()?;
        let mut arguments = FinishArguments {
            counts: counts.into(),
            out: out.into(),
            nulls: out.nulls.into(),
            overflowed: status_field!(counters, overflow),
            groups: out.len(),
            ..FinishArguments::default()
        };
        let mut first_cells = cells;
        arguments.outcome = match outcome {
            Outcome::Count => kernels::Outcome::Count,
            Outcome::IntegerSum { limit } => {
                (arguments.limit_low, arguments.limit_high) = (limit as u64, (limit >> 64) as u64);
                kernels::Outcome::IntegerSum
            }
            Outcome::IntegerMean { divisor } => {
                arguments.divisor_bits = divisor.to_bits();
                kernels::Outcome::IntegerMean
            }
            Outcome::FloatSum => kernels::Outcome::FloatSum,
            Outcome::FloatMean => kernels::Outcome::FloatMean,
            Outcome::IntegerSpread { sum_words, divisor, root } => {
                let (sums, squares) = cells.split_at(sum_words as usize);
                (first_cells, arguments.squares) = (sums, squares.into());
                (arguments.divisor_bits, arguments.root) = (divisor.to_bits(), root.into());
                kernels::Outcome::IntegerSpread
            }
            Outcome::FloatSpread { root } => {
                arguments.root = root.into();
                kernels::Outcome::FloatSpread
            }
            Outcome::Least(reading) => {
                arguments.reading = reading.into();
                kernels::Outcome::Least
            }
            Outcome::Greatest(reading) => {
                arguments.reading = reading.into();
                kernels::Outcome::Greatest
            }
        };
        arguments.cells = first_cells.into();
        self.launch(kernels::FINISH_CELLS, (), Grid::Threads(out.len()), &arguments)?;
        Ok(u64::from(counters.read()?.overflow).checked_sub(1))
    }
}
