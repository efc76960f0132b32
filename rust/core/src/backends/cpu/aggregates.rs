//! The aggregates of groups. See the note on safety in the parent module.
//!
//! With few groups, each thread folds some of the rows into cells of its own. With many, the rows are dealt to
//! the [`owners`](super::owners) of their groups. Runs of one group are folded by any thread, which then takes a lock.
//! So no two threads write to one cell.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

use bytemuck::Pod;
use parking_lot::Mutex;

use super::numbers::{Values, Wide, number_of_rank};
use super::owners::{by_owner, in_blocks};
use super::plain::Numbers;
use super::runs::{has_runs, runs};
use super::simd::prefetch;
use super::slices::elements;
use super::team::Team;
use super::{BLOCK_ROWS, CpuBackend, PREFETCH_ROWS, pick, with_width};
use crate::error::Result;
use crate::memory::{Pairs, Span};
use crate::table::aggregate::{Aggregates, Fold, GroupedValues, Outcome, Pick, ValueCounts};
use crate::table::field::FieldSpans;

/// Threads get cells of their own if the rows are this many times as many as all those cells,
const ROWS_PER_OWN_CELL: usize = 4;
/// and the groups at most this many.
const MOST_OWN_CELLS: usize = 1 << 15;

/// The rows of a chunk, and the first word of their groups' cells.
struct Folding<'a> {
    team: Team,
    ids: &'a [u32],
    values: Values<'a>,
    cells: &'a [AtomicU64],
}

impl Folding<'_> {
    /// `load` gives the partial results of the rows from a number on, `combine` joins two, and `apply` adds one to a
    /// group's cell.
    fn fold<P: Pod + Send + Sync>(
        &self,
        neutral: P,
        load: impl Fn(usize, &mut [P]) + Sync,
        combine: impl Fn(P, P) -> P + Sync,
        apply: impl Fn(usize, P) + Sync,
    ) {
        let Folding { team, ids, values, cells } = *self;
        let load = |first, out: &mut [P]| {
            load(first, out);
            values.mask(first, out, neutral);
        };
        if has_runs(ids) {
            return self.fold_runs(neutral, load, combine, apply);
        }
        if cells.len() > MOST_OWN_CELLS || cells.len() * team.size() * ROWS_PER_OWN_CELL > ids.len() {
            return by_owner(team, ids, load, |ids, values| {
                for (at, (&id, &value)) in ids.iter().zip(values).enumerate() {
                    prefetch(cells.as_ptr().wrapping_add(*ids.get(at + PREFETCH_ROWS).unwrap_or(&id) as usize));
                    apply(id as usize, value);
                }
            });
        }
        // Each thread makes its own, which keeps them off each other's cache lines.
        let (mut own_cells, task) = (vec![Vec::new(); team.size()], team.task_len(ids.len()));
        team.run_with(own_cells.iter_mut(), ids.chunks(task).zip((0..).step_by(task)), |own, (ids, first)| {
            own.resize(cells.len(), neutral);
            let own = &mut own[..];
            in_blocks(ids, first, load, |ids, values| {
                ids.iter().zip(values).for_each(|(&id, &value)| own[id as usize] = combine(own[id as usize], value));
            });
        });
        for id in 0..cells.len() {
            apply(id, own_cells.iter().filter_map(|own| own.get(id).copied()).fold(neutral, &combine));
        }
    }

    fn fold_runs<P: Pod + Send + Sync>(
        &self,
        neutral: P,
        load: impl Fn(usize, &mut [P]) + Sync,
        combine: impl Fn(P, P) -> P + Sync,
        apply: impl Fn(usize, P) + Sync,
    ) {
        let (task, cells_in_use) = (self.team.task_len(self.ids.len()), Mutex::new(()));
        let flush = |folded: &mut Vec<(u32, P)>| {
            let _alone = cells_in_use.lock();
            folded.drain(..).for_each(|(id, partial)| apply(id as usize, partial));
        };
        self.team.run(self.ids.chunks(task).zip((0..).step_by(task)), |(ids, first)| {
            let mut folded = Vec::new();
            in_blocks(ids, first, &load, |ids, mut values| {
                for run in runs(ids) {
                    let values = values.split_off(..run.len()).expect("each id has a value");
                    folded.push((run[0], values.iter().copied().fold(neutral, &combine)));
                }
                if folded.len() >= BLOCK_ROWS {
                    flush(&mut folded);
                }
            });
            flush(&mut folded);
        });
    }

    /// For partial results that combine with a cell as they do with each other.
    fn fold_words(
        &self,
        neutral: u64,
        load: impl Fn(usize, &mut [u64]) + Sync,
        combine: impl Fn(u64, u64) -> u64 + Sync,
    ) {
        let apply = |id: usize, word| self.cells[id].store(combine(self.cells[id].load(Relaxed), word), Relaxed);
        self.fold(neutral, load, &combine, apply);
    }

    fn sum_floats(&self, load: impl Fn(usize, &mut [u64]) + Sync) {
        self.fold_words(0, load, |a, b| (f64::from_bits(a) + f64::from_bits(b)).to_bits());
    }
}

/// A word to which nothing is added is not touched, and that is nearly every high word.
#[inline(always)]
fn add_to_cell(cells: &[&[AtomicU64]], id: usize, number: Wide) {
    let mut carry = false;
    for (words, word) in cells.iter().zip(number.words()) {
        let added = word.wrapping_add(carry.into());
        if added != 0 {
            let sum;
            (sum, carry) = words[id].load(Relaxed).overflowing_add(added);
            words[id].store(sum, Relaxed);
        }
    }
}

/// A value's distance from its group's shift, which it becomes if there is none yet.
#[inline(always)]
fn distance(value: f64, shift: &AtomicU64) -> f64 {
    let bits = match shift.load(Relaxed) {
        u64::MAX if !value.is_nan() => shift.compare_exchange(u64::MAX, value.to_bits(), Relaxed, Relaxed).err(),
        bits => Some(bits),
    };
    value - bits.map_or(value, f64::from_bits)
}

/// The bits of one group's result; `None` if that does not fit.
fn result(outcome: Outcome, mut cell: impl Iterator<Item = u64>, count: u64, width: u32) -> Option<u128> {
    let mut word = || cell.next().unwrap_or(0);
    let float = match outcome {
        Outcome::Count => return Some(count.into()),
        Outcome::IntegerSum { limit } => {
            let fits = |&sum: &i128| sum.unsigned_abs() < limit || (width == 8 && sum == i64::MIN.into());
            return Wide::of_words(cell).narrowed().filter(fits).map(i128::cast_unsigned);
        }
        Outcome::Least(reading) => return Some(number_of_rank(word(), width, reading).into()),
        Outcome::Greatest(reading) => return Some(number_of_rank(!word(), width, reading).into()),
        Outcome::IntegerMean { divisor } => Wide::of_words(cell).rounded() / (count as f64 * divisor),
        Outcome::FloatSum => f64::from_bits(word()),
        Outcome::FloatMean => f64::from_bits(word()) / count as f64,
        Outcome::Variance | Outcome::Deviation => {
            let (sum, squares) = (f64::from_bits(word()), f64::from_bits(word()));
            let squares = squares - sum * (sum / count as f64);
            let variance = if squares < 0.0 { 0.0 } else { squares / (count - 1) as f64 };
            if outcome == Outcome::Variance { variance } else { variance.sqrt() }
        }
    };
    Some(float.to_bits().into())
}

impl Aggregates for CpuBackend {
    fn accumulate(&self, rows: GroupedValues, fold: Fold, cells: &[Span]) -> Result<()> {
        // SAFETY: the ids do not change, and during this call the cells and shifts are written only through atomics.
        let (ids, atomics) = (unsafe { elements::<u32>(rows.ids) }, |words| unsafe { elements::<AtomicU64>(words) });
        let (cells, values) =
            (Vec::from_iter(cells.iter().copied().map(atomics)), Values::new(rows.values, rows.reading));
        let folding = Folding { team: self.team(rows.ids.len())?, ids, values, cells: cells[0] };
        match fold {
            Fold::IntegerSum if cells.len() == 1 => {
                folding.fold_words(0, |first, out| values.load(first, out), u64::wrapping_add)
            }
            Fold::IntegerSum => {
                let load = |first, out: &mut [Wide]| {
                    out.iter_mut().zip(first..).for_each(|(to, row)| *to = Wide::of(values.integer(row)))
                };
                folding.fold(Wide::default(), load, Wide::plus, |id, sum| add_to_cell(&cells, id, sum));
            }
            Fold::FloatSum => folding.sum_floats(|first, out| values.load_floats(first, out)),
            Fold::Distances { shifts, squared } => folding.sum_floats(|first, out| {
                values.load_floats(first, out);
                for (bits, row) in out.iter_mut().zip(first..).filter(|&(_, row)| !values.is_null(row)) {
                    let distance = distance(f64::from_bits(*bits), &atomics(shifts)[ids[row] as usize]);
                    *bits = if squared { distance * distance } else { distance }.to_bits();
                }
            }),
            Fold::Least | Fold::Greatest => {
                let flipped = if matches!(fold, Fold::Greatest) { u64::MAX } else { 0 };
                let load = |first, out: &mut [u64]| {
                    values.load_ranks(first, out);
                    out.iter_mut().for_each(|rank| *rank ^= flipped);
                };
                folding.fold_words(u64::MAX, load, u64::min);
            }
        }
        Ok(())
    }

    fn finish_groups(&self, outcome: Outcome, cells: &[Span], counts: ValueCounts, out: FieldSpans) -> Result<bool> {
        let (cells, all_fit) = (Vec::from_iter(cells.iter().copied().map(Numbers::of)), AtomicBool::new(true));
        let (rows, nulls) = (counts.rows.map(Numbers::of), counts.nulls.map(Numbers::of));
        let count = |id| rows.map_or(1, |rows| rows.get(id) - nulls.map_or(0, |nulls| nulls.get(id)));
        let is_null = |id| count(id) < outcome.fewest_values();
        with_width!(out.elements.width(), |T| self.change_each(out.elements, |id, element: &mut T| {
            let cell = cells.iter().map(|words| words.get(id));
            match if is_null(id) { Some(0) } else { result(outcome, cell, count(id), out.elements.width()) } {
                Some(bits) => *element = bits as T,
                None => all_fit.store(false, Relaxed),
            }
        }))?;
        out.nulls.map_or(Ok(()), |flags| self.change_each(flags, |id, flag: &mut u8| *flag = is_null(id).into()))?;
        Ok(all_fit.into_inner())
    }

    fn pick(&self, rows: GroupedValues, pick: Pick) -> Result<Pairs> {
        pick::pick(self, rows, pick)
    }
}
