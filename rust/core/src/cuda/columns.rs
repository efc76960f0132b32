//! The passes over plain columns (`kernels/column.cuh`, `scan.cuh`, `runs.cuh`).

use super::driver::Grid;
use super::queue::Queue;
use crate::Result;
use crate::backend::{Backend, Columns, Selection};
use crate::layout::Shape;
use crate::memory::{Array, Lifetime, Pairs, Span};
use crate::run_code::RunCode;

const SELECT_TILE_ROWS: u64 = 4096;
const JOIN_TILE_ROWS: u64 = 4096;
const DECODE_THREAD_ROWS: u64 = 4;

#[derive(Clone, Copy, Default)]
#[repr(C)]
struct RowNumbers {
    numbers: u64,
    len: u64,
    width: u32,
}

impl From<Span> for RowNumbers {
    fn from(span: Span) -> RowNumbers {
        RowNumbers { numbers: span.address, len: span.len, width: span.width }
    }
}

#[repr(C)]
struct ScanArguments {
    counts: u64,
    totals: u64,
    len: u64,
}

#[repr(C)]
struct SelectArguments {
    column: u64,
    len: u64,
    compared: u64,
    tile_counts: u64,
    out: RowNumbers,
    selection: u32,
}

#[repr(C)]
struct GatherArguments {
    source: u64,
    rows: RowNumbers,
    out: u64,
    last_row: u64,
}

#[repr(C)]
struct RunCodeView {
    starts: RowNumbers,
    pairs: u64,
    start_bits: u32,
}

impl From<RunCode> for RunCodeView {
    fn from(code: RunCode) -> RunCodeView {
        RunCodeView { starts: code.starts.into(), pairs: code.pairs, start_bits: code.start_bits() }
    }
}

#[repr(C)]
struct RunArguments {
    code: RunCodeView,
    codes: u64,
    out: u64,
    len: u64,
    with_starts: u32,
}

#[repr(C)]
struct FlagArguments {
    rows: RowNumbers,
    flags: u64,
}

#[repr(C)]
struct JoinArguments {
    code: RunCodeView,
    codes: RowNumbers,
    before_in_tile: u64,
    before_tile: u64,
    values: u64,
    out_rows: u64,
    out_values: u64,
    matches: u64,
}

impl Queue {
    /// Turns `rows` rows of `len` 64-bit counts at `counts` into the sums before each, and writes each row's total.
    pub(super) fn scan(&self, counts: u64, rows: u64, len: u64, totals: u64) -> Result<()> {
        self.launch("scan", (), Grid::Blocks(rows), &ScanArguments { counts, totals, len })
    }
}

impl Columns for Queue {
    fn distinct(&self, keys: Span, first_rows: bool) -> Result<Pairs> {
        self.distinct_keys(keys, first_rows)
    }

    fn sort(&self, keys: Span, values: Span, out_keys: Span, out_values: Span) -> Result<()> {
        self.sort_pairs([keys, values], [out_keys, out_values])
    }

    fn select(&self, column: Span, selection: Selection, row_width: u32) -> Result<Option<Array>> {
        let tiles = column.len.div_ceil(SELECT_TILE_ROWS);
        let counts = self.scratch((tiles + 1) * 8)?;
        let (selection, compared) = match selection {
            Selection::Changes => (0, 0),
            Selection::Equal(number) => (1, number),
            Selection::AtLeast(number) => (2, number),
        };
        let select = |out| {
            let arguments = SelectArguments {
                column: column.address,
                len: column.len,
                compared,
                tile_counts: counts.address(),
                out,
                selection,
            };
            self.launch("select", column.width, Grid::Blocks(tiles), &arguments)
        };
        select(RowNumbers::default())?;
        self.scan(counts.address(), 1, tiles, counts.address() + tiles * 8)?;
        let total: u64 = self.read(counts.address() + tiles * 8)?;
        if total == column.len {
            return Ok(None);
        }
        let out = self.scratch_array(total, row_width)?;
        if total > 0 {
            select(out.span.into())?;
        }
        Ok(Some(out))
    }

    fn gather(&self, source: Span, rows: Span, out: Span) -> Result<()> {
        let arguments =
            GatherArguments { source: source.address, rows: rows.into(), out: out.address, last_row: source.len - 1 };
        self.launch("gather", out.width, Grid::Threads(out.len), &arguments)
    }

    fn flag_rows(&self, rows: Span, flags: Span) -> Result<()> {
        self.launch("flag", (), Grid::Threads(rows.len), &FlagArguments { rows: rows.into(), flags: flags.address })
    }

    fn join_runs(&self, code: RunCode, codes: Span, values: Span) -> Result<Pairs> {
        let tiles = codes.len.div_ceil(JOIN_TILE_ROWS);
        let counts = self.scratch((tiles * JOIN_TILE_ROWS + tiles + 1) * 8)?;
        let before_tile = counts.address() + tiles * JOIN_TILE_ROWS * 8;
        let mut arguments = JoinArguments {
            code: code.into(),
            codes: codes.into(),
            before_in_tile: counts.address(),
            before_tile,
            values: values.address,
            out_rows: 0,
            out_values: 0,
            matches: 0,
        };
        self.launch("count_matches", (), Grid::Threads(tiles * JOIN_TILE_ROWS), &arguments)?;
        self.scan(counts.address(), tiles, JOIN_TILE_ROWS, before_tile)?;
        self.scan(before_tile, 1, tiles, before_tile + tiles * 8)?;
        arguments.matches = self.read(before_tile + tiles * 8)?;
        let out =
            (self as &dyn Backend).pairs(arguments.matches, Shape { key: 8, value: values.width }, Lifetime::Kept)?;
        (arguments.out_rows, arguments.out_values) = (out.keys.span.address, out.values.span.address);
        if out.len() > 0 {
            self.launch("write_matches", values.width, Grid::Threads(out.len()), &arguments)?;
        }
        Ok(out)
    }

    fn encode_runs(&self, code: RunCode, codes: Span) -> Result<bool> {
        let too_long = self.counters(1)?;
        let arguments = RunArguments {
            code: code.into(),
            codes: codes.address,
            out: too_long.address(),
            len: codes.len,
            with_starts: 0,
        };
        self.launch("encode_runs", codes.width, Grid::Threads(codes.len), &arguments)?;
        Ok(self.read::<u32>(too_long.address())? == 0)
    }

    fn decode_runs(&self, code: RunCode, codes: Span, out: Span) -> Result<()> {
        let with_starts = (out.len > codes.len).into();
        let arguments =
            RunArguments { code: code.into(), codes: codes.address, out: out.address, len: codes.len, with_starts };
        self.launch("decode_runs", codes.width, Grid::Threads(codes.len.div_ceil(DECODE_THREAD_ROWS)), &arguments)
    }
}
