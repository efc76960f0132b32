//! Selecting, moving and flagging the rows of plain columns. See the note on safety in the parent module.

use std::ops::Range;
use std::sync::atomic::{AtomicU8, Ordering};

use bytemuck::Pod;

use super::bits::set_bits;
use super::narrow::resize;
use super::plain::{Numbers, write_numbers};
use super::word::Word;
use super::{CpuBackend, moving, slices};
use crate::error::Result;
use crate::memory::{Array, Lifetime, Span, chunks};
use crate::passes::{Backend, RowPasses, Scatter, Selection, TextRecord, Widening};

impl CpuBackend {
    /// Picks the threads for `len` rows, and splits `0..len` into one range per task.
    pub(super) fn tasks(&self, len: u64) -> (super::Team, Vec<Range<u64>>) {
        let team = self.team(len);
        let ranges = chunks(len, team.task_len(len as usize) as u64).map(|(from, len)| from..from + len);
        (team, ranges.collect())
    }

    /// Sets `out[row]` to `number(row)` for every row.
    pub(super) fn tabulate(&self, out: Span, number: impl Fn(u64) -> u64 + Sync) -> Result<()> {
        let (team, tasks) = self.tasks(out.len());
        team.run(tasks.into_iter(), |rows| {
            write_numbers(out.slice(rows.start, rows.end - rows.start), rows.map(&number))
        });
        Ok(())
    }

    /// Calls `change(row, element)` for every element of an output.
    pub(super) fn change_each<T: Pod + Send>(&self, out: Span, change: impl Fn(u64, &mut T) + Sync) -> Result<()> {
        let team = self.team(out.len());
        // SAFETY: a call's outputs are live and apart from all else.
        let (elements, task) = (unsafe { slices::elements_mut::<T>(out) }, team.task_len(out.len() as usize));
        team.run(elements.chunks_mut(task).zip((0..).step_by(task)), |(part, first)| {
            part.iter_mut().zip(first..).for_each(|(element, row)| change(row, element));
        });
        Ok(())
    }
}

/// Fills `out` with the numbers of the selected rows, of which there are as many.
fn list_selected<R: Word>(numbers: Numbers, rows: Range<u64>, selection: Selection, out: &mut [R]) {
    let mut listed = 0;
    for first in rows.clone().step_by(u64::BITS as usize) {
        for at in set_bits(numbers.selected_bits(first..rows.end.min(first + u64::from(u64::BITS)), selection)) {
            out[listed] = R::truncate(first + at as u64);
            listed += 1;
        }
    }
}

impl RowPasses for CpuBackend {
    fn widen_all(&self, copies: &[Widening]) -> Result<()> {
        let team = self.team(copies.iter().map(|copy| copy.to.len()).sum());
        team.run(copies.iter(), |&Widening { from, to, heap_shift }| {
            // SAFETY: the source does not change, and each output is this task's alone.
            unsafe {
                resize(to, from);
                if heap_shift > 0 {
                    slices::elements_mut::<TextRecord>(to)
                        .iter_mut()
                        .for_each(|each| *each = each.moved_by(heap_shift));
                }
            }
        });
        Ok(())
    }

    fn count(&self, column: Span, selection: Selection) -> Result<u64> {
        let (team, tasks) = self.tasks(column.len());
        Ok(team.try_map(tasks.into_iter(), |rows| Ok(Numbers::of(column).count(rows, selection)))?.iter().sum())
    }

    fn select(&self, column: Span, selection: Selection, row_width: u32) -> Result<Option<Array>> {
        let (numbers, (team, tasks)) = (Numbers::of(column), self.tasks(column.len()));
        let counts = team.try_map(tasks.iter(), |rows| Ok(numbers.count(rows.clone(), selection)))?;
        let total = counts.iter().sum();
        if total == column.len() {
            return Ok(None);
        }
        let out = (self as &dyn Backend).array(total, row_width, Lifetime::Scratch)?;
        team.run(tasks.into_iter().zip(out.span().split(counts)).filter(|(_, out)| out.len() > 0), |(rows, out)| {
            // SAFETY: these row numbers are this task's alone.
            unsafe {
                match row_width {
                    4 => list_selected::<u32>(numbers, rows, selection, slices::elements_mut(out)),
                    _ => list_selected::<u64>(numbers, rows, selection, slices::elements_mut(out)),
                }
            }
        });
        Ok(Some(out))
    }

    fn gather(&self, source: Span, rows: Span, missing: u64, out: Span) -> Result<()> {
        moving::gather(self, source, rows, missing, out)
    }

    fn scatter_rows(&self, scatter: Scatter, out: Span) -> Result<()> {
        moving::scatter(self, scatter, out);
        Ok(())
    }

    fn count_up(&self, first: u64, out: Span) -> Result<()> {
        self.tabulate(out, |at| first + at)
    }

    fn flag_by_bound(&self, numbers: Span, bound: u64, below: bool, flags: Span) -> Result<()> {
        let numbers = Numbers::of(numbers);
        self.change_each(flags, |at, flag| *flag = u8::from((numbers.get(at) < bound) == below))
    }

    fn flag_rows(&self, rows: Span, flags: Span) -> Result<()> {
        let ((team, tasks), rows) = (self.tasks(rows.len()), Numbers::of(rows));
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
}
