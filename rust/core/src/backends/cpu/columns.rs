//! The passes over plain columns. See the note on safety in the parent module.

use std::sync::atomic::{AtomicU8, AtomicU32, Ordering};

use bytemuck::Pod;

use super::plain::{Numbers, run_at, write_numbers};
use super::word::Key;
use super::{CpuBackend, distinct, matches, slices, sort, with_shape, with_simd, with_width};
use crate::error::Result;
use crate::memory::{Array, Lifetime, Pairs, Span, chunks};
use crate::table::backend::{Backend, Columns, Selection, Tally};
use crate::table::batch::MAX_BATCH_ROWS;
use crate::table::layout::Shape;
use crate::table::run_code::{Matches, RunCode};
use crate::table::sizing::MAX_COUNT;

/// A selection skips this many rows at a time if none of them is selected.
const SKIPPED_ROWS: u64 = 16;

impl CpuBackend {
    /// Picks the threads for `len` rows, and splits `0..len` into one range per task.
    pub(super) fn tasks(&self, len: u64) -> Result<(super::Team, Vec<std::ops::Range<u64>>)> {
        let team = self.team(len)?;
        let ranges = chunks(len, team.task_len(len as usize) as u64).map(|(from, len)| from..from + len);
        Ok((team, ranges.collect()))
    }

    /// Sets `out[row]` to `number(row)` for every row.
    fn tabulate(&self, out: Span, number: impl Fn(u64) -> u64 + Sync) -> Result<()> {
        let (team, tasks) = self.tasks(out.len())?;
        team.run(tasks.into_iter(), |rows| {
            write_numbers(out.slice(rows.start, rows.end - rows.start), rows.map(&number))
        });
        Ok(())
    }

    /// Calls `change(row, element)` for every element of an output.
    pub(super) fn change_each<T: Pod + Send>(&self, out: Span, change: impl Fn(u64, &mut T) + Sync) -> Result<()> {
        let team = self.team(out.len())?;
        // SAFETY: a call's outputs are live and apart from all else.
        let (elements, task) = (unsafe { slices::elements_mut::<T>(out) }, team.task_len(out.len() as usize));
        team.run(elements.chunks_mut(task).zip((0..).step_by(task)), |(part, first)| {
            part.iter_mut().zip(first..).for_each(|(element, row)| change(row, element));
        });
        Ok(())
    }
}

impl Columns for CpuBackend {
    fn distinct(&self, keys: Span, first_rows: bool) -> Result<Pairs> {
        fn of<K: Key>(cpu: &CpuBackend, keys: Span, first_rows: bool) -> Result<Pairs> {
            // SAFETY: the keys are live and do not change.
            let keys = unsafe { slices::elements::<K>(keys) };
            with_simd!(cpu, |simd| match first_rows {
                true => distinct::distinct::<K, u32>(cpu, simd, keys),
                false => distinct::distinct::<K, ()>(cpu, simd, keys),
            })
        }
        assert!(keys.len() <= MAX_BATCH_ROWS, "a row's number fits 32 bits");
        if keys.width() == 4 { of::<u32>(self, keys, first_rows) } else { of::<u64>(self, keys, first_rows) }
    }

    fn sort(&self, keys: Span, values: Span, out_keys: Span, out_values: Span) -> Result<()> {
        let team = self.team(keys.len())?;
        with_shape!(Shape { key: keys.width(), value: values.width() }, |K, V| {
            // SAFETY: all four are live, and the outputs apart from all else.
            let (input, out) = unsafe {
                (
                    (slices::elements(keys), slices::elements(values)),
                    (slices::elements_mut(out_keys), slices::elements_mut(out_values)),
                )
            };
            sort::sort::<K, V>(team, input, out)
        })
    }

    fn count(&self, column: Span, selection: Selection) -> Result<u64> {
        let (team, tasks) = self.tasks(column.len())?;
        Ok(team.try_map(tasks.into_iter(), |rows| Ok(Numbers::of(column).count(rows, selection)))?.iter().sum())
    }

    fn select(&self, column: Span, selection: Selection, row_width: u32) -> Result<Option<Array>> {
        let (numbers, (team, tasks)) = (Numbers::of(column), self.tasks(column.len())?);
        let chosen = |&row: &u64| numbers.is_selected(row, selection);
        let counts = team.try_map(tasks.iter(), |rows| Ok(numbers.count(rows.clone(), selection)))?;
        let total = counts.iter().sum();
        if total == column.len() {
            return Ok(None);
        }
        let out = (self as &dyn Backend).array(total, row_width, Lifetime::Scratch)?;
        team.run(tasks.into_iter().zip(out.span().split(counts)).filter(|(_, out)| out.len() > 0), |(rows, out)| {
            // Where few rows are selected, counting skips most of the others, and is many times faster.
            let is_sparse = 2 * out.len() * SKIPPED_ROWS < (rows.end - rows.start);
            let parts = chunks(rows.end - rows.start, if is_sparse { SKIPPED_ROWS } else { u64::MAX });
            let parts = parts.map(|(from, len)| rows.start + from..rows.start + from + len);
            let parts = parts.filter(|part| !is_sparse || numbers.count(part.clone(), selection) > 0);
            write_numbers(out, parts.flatten().filter(chosen))
        });
        Ok(Some(out))
    }

    fn gather(&self, source: Span, rows: Span, missing: u8, out: Span) -> Result<()> {
        let source = if rows.width() == 4 { source.slice(0, source.len().min(u32::MAX.into())) } else { source };
        let rows = Numbers::of(rows);
        with_width!(out.width(), |T| {
            // SAFETY: a call's inputs are live, and do not change.
            let (source, missing) = (unsafe { slices::elements::<T>(source) }, T::from(missing));
            self.change_each(out, |at, element| *element = *source.get(rows.get(at) as usize).unwrap_or(&missing))
        })
    }

    fn scatter(&self, source: Span, rows: Span, out: Span) -> Result<()> {
        let ((team, tasks), source, rows) = (self.tasks(rows.len())?, Numbers::of(source), Numbers::of(rows));
        // SAFETY: the output is live, and during this call written only through these atomics.
        let out = unsafe { slices::elements::<AtomicU32>(out) };
        team.run(tasks.into_iter(), |task| {
            task.for_each(|at| out[rows.get(at) as usize].store(source.get(at) as u32, Ordering::Relaxed))
        });
        Ok(())
    }

    fn count_up(&self, first: u64, out: Span) -> Result<()> {
        self.tabulate(out, |at| first + at)
    }

    fn fill_flagged(&self, flags: Span, bits: u64, out: Span) -> Result<()> {
        let (flags, bytes) = (Numbers::of(flags), u128::from(bits).to_le_bytes());
        with_width!(out.width(), |T| {
            let filling: T = bytemuck::pod_read_unaligned(&bytes[..size_of::<T>()]);
            self.change_each(out, |at, element: &mut T| *element = if flags.get(at) != 0 { filling } else { *element })
        })
    }

    fn flag_by_bound(&self, numbers: Span, bound: u64, below: bool, flags: Span) -> Result<()> {
        let numbers = Numbers::of(numbers);
        self.change_each(flags, |at, flag| *flag = u8::from((numbers.get(at) < bound) == below))
    }

    fn flag_rows(&self, rows: Span, flags: Span) -> Result<()> {
        let ((team, tasks), rows) = (self.tasks(rows.len())?, Numbers::of(rows));
        // SAFETY: the flags are live, and during this call written only through these atomics.
        let flags = unsafe { slices::elements::<AtomicU8>(flags) };
        team.run(tasks.into_iter(), |task| {
            task.for_each(|at| {
                // A row may come very often, and reading leaves its flag in every core's cache.
                if let Some(flag) = flags.get(rows.get(at) as usize).filter(|flag| flag.load(Ordering::Relaxed) != 1) {
                    flag.store(1, Ordering::Relaxed);
                }
            })
        });
        Ok(())
    }

    fn count_matches(&self, matches: Matches) -> Result<Tally> {
        matches::count(self, matches)
    }

    fn write_matches(&self, matches: Matches, tally: &Tally, out_rows: Span, out_values: Span) -> Result<()> {
        matches::write(self, matches, tally, [out_rows, out_values])
    }

    fn encode_runs(&self, code: RunCode, codes: Span) -> Result<bool> {
        let starts = Numbers::of(code.starts);
        self.tabulate(codes, |index| {
            let (start, count) = run_at(&code, starts, index);
            code.encode(index, start, count)
        })?;
        Ok(code.pairs <= MAX_COUNT || (0..codes.len()).all(|index| run_at(&code, starts, index).1 <= MAX_COUNT))
    }

    fn decode_runs(&self, code: RunCode, codes: Span, out: Span) -> Result<()> {
        let (starts, codes) = (Numbers::of(code.starts), Numbers::of(codes));
        self.tabulate(out, |at| {
            let (start, count) = code.decode(codes.get(at), |index| run_at(&code, starts, index));
            if out.width() == 4 { count } else { count << 32 | start }
        })
    }
}
