//! Selecting, moving and flagging rows (`kernels/columns/scan.cuh`, `gather.cuh`, `move.cuh`).

use crate::backends::cuda::driver::Grid;
use crate::backends::cuda::kernels::{
    self, FlagArguments, GATHER_ITEMS, GatherArguments, Kernel, MOVE_ITEMS, MOVE_THREADS, MoveArguments, Pointer,
    RowNumbers, SELECT_ITEMS, SELECT_THREADS, ScanArguments, SelectArguments, WidenAllArguments,
};
use crate::backends::cuda::queue::Queue;
use crate::error::Result;
use crate::memory::{Array, Span, chunks};
use crate::passes::{Memory, RowPasses, Scatter, Selection, Tally, Widening};

/// One block widens so many rows.
const WIDENING_ROWS: u64 = 4096;
/// Flagging fewer rows than one in this many does not pay for a pass over all the flags.
const FLAGS_PER_ROW_FOR_BITS: u64 = 32;

impl Queue {
    /// Runs a kernel of `move.cuh` on units of so many bytes.
    fn move_rows(&self, kernel: Kernel<MoveArguments>, unit: u32, arguments: MoveArguments, out: Span) -> Result<()> {
        let row_units = out.width() / unit;
        let blocks = (arguments.places.len * u64::from(row_units)).div_ceil((MOVE_THREADS * MOVE_ITEMS).into());
        self.launch(kernel, unit, Grid::Blocks(blocks), &MoveArguments { out: out.into(), row_units, ..arguments })
    }

    /// Has `launch` write a count for each tile, and adds those up.
    pub(super) fn tally(&self, tiles: u64, launch: impl FnOnce(Span) -> Result<()>) -> Result<Tally> {
        let starts = self.scratch_array(tiles + 1, 8)?;
        launch(starts.span())?;
        let total =
            self.reported_number(|on_host| self.scan(starts.span(), 1, tiles, starts.span().skip(tiles), on_host))?;
        Ok(Tally { total, starts })
    }

    /// For each of `rows` rows of `len` 64-bit counts, computes exclusive prefix sums in place and writes the total. That of a
    /// single row also goes to `total_on_host`, unless this is null.
    pub(super) fn scan(&self, counts: Span, rows: u64, len: u64, totals: Span, total_on_host: Pointer) -> Result<()> {
        let arguments = ScanArguments { counts: counts.into(), totals: totals.into(), total_on_host, len };
        self.launch(kernels::SCAN, (), Grid::Blocks(rows), &arguments)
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

    /// As [`IdPasses::number_runs`](crate::passes::IdPasses::number_runs).
    pub fn select_changes_and_number(&self, column: Span, first_number: u64, numbers: Span) -> Result<Array> {
        let (total, arguments, counts) = self.count_by_tile(column, Selection::Changes)?;
        let out = self.scratch_array(total, 4)?;
        let (numbers, first_number) = (numbers.into(), first_number as u32);
        let arguments = SelectArguments { out: out.span().into(), numbers, first_number, ..arguments };
        self.launch(kernels::SELECT, column.width(), Grid::Blocks(counts.span().len() - 1), &arguments)?;
        Ok(out)
    }
}

/// How many of an array's rows these numbers can name. None names a row -1.
fn reachable_rows(array: Span, numbers: Option<Span>) -> u64 {
    if numbers.is_some_and(|numbers| numbers.width() == 4) { array.len().min(u32::MAX.into()) } else { array.len() }
}

impl RowPasses for Queue {
    fn widen_all(&self, copies: &[Widening]) -> Result<()> {
        // Each is the words of a `WideningTask`.
        let mut tasks = Vec::new();
        for &Widening { from, to, heap_shift } in copies {
            assert!(from.is_mapped(), "the GPU can reach the source");
            let widths = u64::from(from.width()) << 32 | u64::from(to.width()) << 48;
            for (first, rows) in chunks(to.len(), WIDENING_ROWS) {
                tasks.push([from.skip(first).address(), to.skip(first).address(), heap_shift, rows | widths]);
            }
        }
        if tasks.is_empty() {
            return Ok(());
        }
        let on_device = self.scratch_array(tasks.as_flattened().len() as u64, 8)?;
        let (grid, arguments) = (Grid::Blocks(tasks.len() as u64), WidenAllArguments { tasks: (&on_device).into() });
        let sent = self.copy(on_device.span(), Span::of(tasks.as_flattened()));
        sent.and_then(|()| self.launch(kernels::WIDEN_ALL, (), grid, &arguments)).and(self.synchronize())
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

    fn gather(&self, source: Span, rows: Span, missing: u64, out: Span) -> Result<()> {
        let (source_rows, unit) = (reachable_rows(source, Some(rows)), source.unit().min(out.unit()));
        if unit < out.width() {
            let (places, place_count) = (rows.into(), source_rows);
            let arguments =
                MoveArguments { source: source.into(), places, place_count, bits: missing, ..Default::default() };
            return self.move_rows(kernels::GATHER_ROWS, unit, arguments, out);
        }
        let arguments =
            GatherArguments { source: source.into(), rows: rows.into(), out: out.into(), source_rows, missing };
        self.launch(kernels::GATHER, out.width(), Grid::Threads(out.len().div_ceil(GATHER_ITEMS.into())), &arguments)
    }

    fn scatter_rows(&self, scatter @ Scatter { values, places, flags }: Scatter, out: Span) -> Result<()> {
        let given = kernels::Batch::new(Span::default(), values);
        let arguments = MoveArguments {
            source: given.values,
            places: places.map_or(RowNumbers { len: scatter.len(), ..RowNumbers::default() }, Span::into),
            flags: flags.into(),
            place_count: reachable_rows(out, places),
            bits: given.first_value,
            step: given.value_step.into(),
            ..MoveArguments::default()
        };
        self.move_rows(kernels::SCATTER_ROWS, values.column().unwrap_or(out).unit().min(out.unit()), arguments, out)
    }

    fn count_up(&self, first: u64, out: Span) -> Result<()> {
        self.fill_by_kernel(out, first, 1)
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
}
