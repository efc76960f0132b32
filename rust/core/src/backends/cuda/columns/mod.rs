//! The passes over plain columns (`kernels/columns`).

mod sort;
mod sums;

use crate::backends::cuda::driver::Grid;
use crate::backends::cuda::kernels::{
    self, DECODE_ITEMS, FlagArguments, GatherArguments, JoinArguments, RowNumbers, RunArguments, SELECT_ITEMS,
    SELECT_THREADS, ScanArguments, SelectArguments,
};
use crate::backends::cuda::queue::Queue;
use crate::error::Result;
use crate::memory::{Array, Lifetime, Pairs, Span};
use crate::table::backend::{Backend, Columns, Selection};
use crate::table::layout::Shape;
use crate::table::run_code::RunCode;
use crate::table::sizing::random_seed;

/// Waiting for a sample costs about 3% of writing so many rows.
const ROWS_WORTH_A_WAIT: u64 = 1 << 25;
const JOIN_TILE_ROWS: u64 = kernels::JOIN_TILE_ROWS as u64;

impl From<RunCode<'_>> for kernels::RunCode {
    fn from(code: RunCode) -> kernels::RunCode {
        kernels::RunCode { starts: code.starts.into(), pairs: code.pairs, start_bits: code.start_bits() }
    }
}

impl Queue {
    /// For each of `rows` rows of `len` 64-bit counts, computes exclusive prefix sums in place and writes the total.
    fn scan(&self, counts: Span, rows: u64, len: u64, totals: Span) -> Result<()> {
        self.launch(
            kernels::SCAN,
            (),
            Grid::Blocks(rows),
            &ScanArguments { counts: counts.into(), totals: totals.into(), len },
        )
    }
}

impl Columns for Queue {
    fn distinct(&self, keys: Span, first_rows: bool) -> Result<Pairs> {
        self.distinct_keys(keys, first_rows)
    }

    fn shows_duplicates(&self, keys: Span) -> Result<bool> {
        let pays = self.tuning.large_batches.unwrap_or(keys.len() >= ROWS_WORTH_A_WAIT);
        Ok(pays && self.sample(keys, random_seed())?.has_duplicates)
    }

    fn sort(&self, keys: Span, values: Span, out_keys: Span, out_values: Span) -> Result<()> {
        self.sort_pairs([keys, values], [out_keys, out_values])
    }

    fn select(&self, column: Span, selection: Selection, row_width: u32) -> Result<Option<Array>> {
        let tiles = column.len().div_ceil((SELECT_THREADS * SELECT_ITEMS).into());
        let counts = self.scratch((tiles + 1) * 8)?;
        let (selection, compared) = match selection {
            Selection::Changes => (kernels::Selection::Changes, 0),
            Selection::Equal(number) => (kernels::Selection::Equal, number),
            Selection::AtLeast(number) => (kernels::Selection::AtLeast, number),
        };
        let select = |out| {
            let arguments = SelectArguments {
                column: column.into(),
                len: column.len(),
                compared,
                tile_counts: counts.at(0).into(),
                out,
                selection,
            };
            self.launch(kernels::SELECT, column.width(), Grid::Blocks(tiles), &arguments)
        };
        select(RowNumbers::default())?;
        self.scan(counts.at(0), 1, tiles, counts.at(tiles * 8))?;
        let total: u64 = self.read(counts.at(tiles * 8))?;
        if total == column.len() {
            return Ok(None);
        }
        let out = self.scratch_array(total, row_width)?;
        if total > 0 {
            select(out.span().into())?;
        }
        Ok(Some(out))
    }

    fn gather(&self, source: Span, rows: Span, out: Span) -> Result<()> {
        let arguments =
            GatherArguments { source: source.into(), rows: rows.into(), out: out.into(), last_row: source.len() - 1 };
        self.launch(kernels::GATHER, out.width(), Grid::Threads(out.len()), &arguments)
    }

    fn flag_rows(&self, rows: Span, flags: Span) -> Result<()> {
        self.launch(
            kernels::FLAG,
            (),
            Grid::Threads(rows.len()),
            &FlagArguments { rows: rows.into(), flags: flags.into() },
        )
    }

    fn join_runs(&self, code: RunCode, codes: Span, values: Span) -> Result<Pairs> {
        let tiles = codes.len().div_ceil(JOIN_TILE_ROWS);
        let counts = self.scratch((tiles * JOIN_TILE_ROWS + tiles + 1) * 8)?;
        let before_tile = counts.at(tiles * JOIN_TILE_ROWS * 8);
        let mut arguments = JoinArguments {
            code: code.into(),
            codes: codes.into(),
            before_in_tile: counts.at(0).into(),
            before_tile: before_tile.into(),
            values: values.into(),
            ..JoinArguments::default()
        };
        self.launch(kernels::COUNT_MATCHES, (), Grid::Threads(tiles * JOIN_TILE_ROWS), &arguments)?;
        self.scan(counts.at(0), tiles, JOIN_TILE_ROWS, before_tile)?;
        self.scan(before_tile, 1, tiles, before_tile.skip(tiles * 8))?;
        arguments.matches = self.read(before_tile.skip(tiles * 8))?;
        let out =
            (self as &dyn Backend).pairs(arguments.matches, Shape { key: 8, value: values.width() }, Lifetime::Kept)?;
        (arguments.out_rows, arguments.out_values) = (out.keys.span().into(), out.values.span().into());
        if out.len() > 0 {
            self.launch(kernels::WRITE_MATCHES, values.width(), Grid::Threads(out.len()), &arguments)?;
        }
        Ok(out)
    }

    fn encode_runs(&self, code: RunCode, codes: Span) -> Result<bool> {
        let too_long = self.counters(1)?;
        let arguments =
            RunArguments { code: code.into(), codes: codes.into(), out: too_long.at(0).into(), len: codes.len() };
        self.launch(kernels::ENCODE_RUNS, codes.width(), Grid::Threads(codes.len()), &arguments)?;
        Ok(self.read::<u32>(too_long.at(0))? == 0)
    }

    fn decode_runs(&self, code: RunCode, codes: Span, out: Span) -> Result<()> {
        let arguments = RunArguments { code: code.into(), codes: codes.into(), out: out.into(), len: codes.len() };
        self.launch(
            kernels::DECODE_RUNS,
            Shape { key: codes.width(), value: out.width() },
            Grid::Threads(codes.len().div_ceil(DECODE_ITEMS.into())),
            &arguments,
        )
    }
}
