//! The passes over plain columns (`kernels/columns`).

mod fields;
mod sort;
mod sums;

use crate::backends::cuda::driver::Grid;
use crate::backends::cuda::kernels::{
    self, DECODE_ITEMS, FlagArguments, GATHER_ITEMS, GatherArguments, MATCH_ITEMS, MATCH_THREADS, MATCHES_PER_BLOCK,
    MatchArguments, RowNumbers, RunArguments, SELECT_ITEMS, SELECT_THREADS, ScanArguments, SelectArguments,
};
use crate::backends::cuda::queue::Queue;
use crate::error::Result;
use crate::memory::{Array, Pairs, Span};
use crate::table::backend::{Columns, Selection, Tally};
use crate::table::layout::Shape;
use crate::table::run_code::{Matches, RunCode};
use crate::table::sizing::random_seed;

/// Waiting for a sample costs about 3% of writing so many rows.
const ROWS_WORTH_A_WAIT: u64 = 1 << 25;
/// Flagging fewer rows than one in this many does not pay for a pass over all the flags.
const FLAGS_PER_ROW_FOR_BITS: u64 = 32;

impl From<RunCode<'_>> for kernels::RunCode {
    fn from(code: RunCode) -> kernels::RunCode {
        kernels::RunCode { starts: code.starts.into(), pairs: code.pairs, start_bits: code.start_bits() }
    }
}

impl From<Matches<'_>> for MatchArguments {
    fn from(Matches { code, codes, values, keeps_unmatched }: Matches) -> MatchArguments {
        MatchArguments {
            code: code.into(),
            codes: codes.into(),
            rows: codes.len(),
            tiles: codes.len().div_ceil((MATCH_THREADS * MATCH_ITEMS).into()),
            values: values.map(RowNumbers::from).unwrap_or_default(),
            keeps_unmatched: keeps_unmatched.into(),
            ..MatchArguments::default()
        }
    }
}

impl Queue {
    /// Has `launch` write a count for each tile, and adds those up.
    fn tally(&self, tiles: u64, launch: impl FnOnce(Span) -> Result<()>) -> Result<Tally> {
        let starts = self.scratch_array(tiles + 1, 8)?;
        launch(starts.span())?;
        self.scan(starts.span(), 1, tiles, starts.span().skip(tiles))?;
        Ok(Tally { total: self.read(starts.span().skip(tiles))?, starts })
    }

    /// For each of `rows` rows of `len` 64-bit counts, computes exclusive prefix sums in place and writes the total.
    fn scan(&self, counts: Span, rows: u64, len: u64, totals: Span) -> Result<()> {
        self.launch(
            kernels::SCAN,
            (),
            Grid::Blocks(rows),
            &ScanArguments { counts: counts.into(), totals: totals.into(), len },
        )
    }

    /// Returns how many rows are selected, the arguments that list them, and the memory of those.
    fn count_by_tile(&self, column: Span, selection: Selection) -> Result<(u64, SelectArguments, Array)> {
        let tiles = column.len().div_ceil((SELECT_THREADS * SELECT_ITEMS).into());
        let (selection, compared) = match selection {
            Selection::Changes => (kernels::Selection::Changes, 0),
            Selection::Equal(number) => (kernels::Selection::Equal, number),
            Selection::AtLeast(number) => (kernels::Selection::AtLeast, number),
            Selection::Below(number) => (kernels::Selection::Below, number),
        };
        let mut arguments = SelectArguments {
            column: column.into(),
            len: column.len(),
            compared,
            selection,
            ..SelectArguments::default()
        };
        let Tally { total, starts } = self.tally(tiles, |counts| {
            arguments.tile_counts = counts.into();
            self.launch(kernels::SELECT, column.width(), Grid::Blocks(tiles), &arguments)
        })?;
        Ok((total, arguments, starts))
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

    fn count(&self, column: Span, selection: Selection) -> Result<u64> {
        self.count_by_tile(column, selection).map(|(total, ..)| total)
    }

    fn select(&self, column: Span, selection: Selection, row_width: u32) -> Result<Option<Array>> {
        let (total, arguments, counts) = self.count_by_tile(column, selection)?;
        if total == column.len() {
            return Ok(None);
        }
        let out = self.scratch_array(total, row_width)?;
        if total > 0 {
            let arguments = SelectArguments { out: out.span().into(), ..arguments };
            self.launch(kernels::SELECT, column.width(), Grid::Blocks(counts.span().len() - 1), &arguments)?;
        }
        Ok(Some(out))
    }

    fn gather(&self, source: Span, rows: Span, missing: u8, out: Span) -> Result<()> {
        let source_rows = if rows.width() == 4 { source.len().min(u32::MAX.into()) } else { source.len() };
        let (source, rows, missing) = (source.into(), rows.into(), missing.into());
        let arguments = GatherArguments { source, rows, out: out.into(), source_rows, missing };
        self.launch(kernels::GATHER, out.width(), Grid::Threads(out.len().div_ceil(GATHER_ITEMS.into())), &arguments)
    }

    fn scatter(&self, source: Span, rows: Span, out: Span) -> Result<()> {
        let arguments =
            GatherArguments { source: source.into(), rows: rows.into(), out: out.into(), ..GatherArguments::default() };
        self.launch(kernels::SCATTER, (), Grid::Threads(rows.len()), &arguments)
    }

    fn count_up(&self, first: u64, out: Span) -> Result<()> {
        self.fill_by_kernel(out, None, first, 1)
    }

    fn fill_flagged(&self, flags: Span, bits: u64, out: Span) -> Result<()> {
        self.fill_by_kernel(out, Some(flags), bits, 0)
    }

    fn flag_by_bound(&self, numbers: Span, bound: u64, below: bool, flags: Span) -> Result<()> {
        let (rows, below) = (numbers.into(), below.into());
        let arguments = FlagArguments { rows, flags: flags.into(), bound, below, ..FlagArguments::default() };
        self.launch(kernels::FLAG_BY_BOUND, (), Grid::Threads(flags.len()), &arguments)
    }

    fn flag_rows(&self, rows: Span, flags: Span) -> Result<()> {
        let mut arguments = FlagArguments {
            rows: rows.into(),
            flags: flags.into(),
            flag_rows: flags.len(),
            ..FlagArguments::default()
        };
        if flags.len() <= self.cache_bytes() / 2 || rows.len() * FLAGS_PER_ROW_FOR_BITS < flags.len() {
            return self.launch(kernels::FLAG_ROWS, (), Grid::Threads(rows.len()), &arguments);
        }
        let bits = self.counters(flags.len().div_ceil(32))?;
        arguments.bits = (&bits).into();
        self.launch(kernels::FLAG_ROWS, (), Grid::Threads(rows.len()), &arguments)?;
        self.launch(kernels::SPREAD_BITS, (), Grid::Threads(flags.len().div_ceil(32)), &arguments)
    }

    fn count_matches(&self, matches: Matches) -> Result<Tally> {
        let arguments = MatchArguments::from(matches);
        self.tally(arguments.tiles, |counts| {
            let arguments = MatchArguments { tile_starts: counts.into(), ..arguments };
            let kernel =
                if matches.code.starts.len() == 0 { kernels::COUNT_SINGLE_MATCHES } else { kernels::COUNT_MATCHES };
            self.launch(kernel, matches.codes.width(), Grid::Blocks(arguments.tiles), &arguments)
        })
    }

    fn write_matches(&self, matches: Matches, tally: &Tally, out_rows: Span, out_values: Span) -> Result<()> {
        let (tile_starts, out_rows, out_values) = ((&tally.starts).into(), out_rows.into(), out_values.into());
        let arguments = MatchArguments { tile_starts, out_rows, out_values, ..matches.into() };
        let (kernel, blocks) = match matches.code.starts.len() {
            0 => (kernels::WRITE_SINGLE_MATCHES, arguments.tiles),
            _ => (kernels::WRITE_MATCHES, arguments.tiles + tally.total.div_ceil(MATCHES_PER_BLOCK.into())),
        };
        self.launch(kernel, matches.codes.width(), Grid::Blocks(blocks), &arguments)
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
