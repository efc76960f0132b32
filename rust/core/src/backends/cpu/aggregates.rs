//! The aggregates of groups. See the note on safety in the parent module.
//!
//! With few groups, each thread folds some of the rows into cells of its own. With many, each thread owns some of the
//! groups and finds their rows among all. Either way no two threads write to one cell.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

use super::columns::Numbers;
use super::numbers::{Values, Wide, number_of_rank};
use super::simd::prefetch;
use super::slices::elements;
use super::team::Team;
use super::{CpuBackend, pick, with_width};
use crate::error::Result;
use crate::memory::{Pairs, Span};
use crate::table::aggregate::{Aggregates, Fold, GroupedValues, Outcome, Pick, ValueCounts};
use crate::table::field::FieldSpans;

/// Threads get cells of their own if the rows are this many times as many as all those cells,
const ROWS_PER_OWN_CELL: usize = 4;
/// and the groups at most this many.
const MOST_OWN_CELLS: usize = 1 << 15;
/// Every owner reads all ids, so more than this many gain little.
const MOST_OWNERS: usize = 16;
/// An owner has runs of 2 to this power groups, so that no two write to one cache line.
const OWNED_RUN_BITS: u32 = 6;
/// An owner looks for its rows among this many at a time.
const SCANNED_ROWS: usize = 2048;

/// Calls `work` on several threads, with the rows of the groups that each owns: all of them, in order, a list at a time.
pub(super) fn by_owner(team: Team, ids: &[u32], run_bits: u32, work: impl Fn(&[u32]) + Sync) {
    let owners = team.size().min(MOST_OWNERS) as u32;
    let share = (u32::MAX / owners).saturating_add(1);
    team.run(0..owners, |owner| {
        let (mut rows, first_hash) = ([0; SCANNED_ROWS], owner * share);
        let last = if owner + 1 == owners { u32::MAX - first_hash } else { share - 1 };
        for (block, first) in ids.chunks(SCANNED_ROWS).zip((0..).step_by(SCANNED_ROWS)) {
            let mut len = 0;
            for (&id, row) in block.iter().zip(first..) {
                rows[len % SCANNED_ROWS] = row;
                len += usize::from((id >> run_bits).wrapping_mul(0x9e37_79b1).wrapping_sub(first_hash) <= last);
            }
            work(&rows[..len]);
        }
    });
}

/// The rows of a chunk, and the first word of their groups' cells.
struct Folding<'a> {
    team: Team,
    ids: &'a [u32],
    values: Values<'a>,
    cells: &'a [AtomicU64],
}

impl Folding<'_> {
    /// `value` gives a row's partial result, `combine` joins two, and `apply` adds one to a group's cell.
    #[inline(always)]
    fn fold<P: Copy + Send + Sync>(
        &self,
        neutral: P,
        value: impl Fn(usize) -> P + Sync,
        combine: impl Fn(P, P) -> P + Sync,
        apply: impl Fn(usize, P) + Sync,
    ) {
        let Folding { team, ids, values, cells } = *self;
        if cells.len() > MOST_OWN_CELLS || cells.len() * team.size() * ROWS_PER_OWN_CELL > ids.len() {
            return by_owner(team, ids, OWNED_RUN_BITS, |rows| {
                rows.iter().for_each(|&row| prefetch(cells.as_ptr().wrapping_add(ids[row as usize] as usize)));
                let rows = rows.iter().map(|&row| row as usize).filter(|&row| !values.is_null(row));
                rows.for_each(|row| apply(ids[row] as usize, value(row)));
            });
        }
        // Each thread makes its own, which keeps them off each other's cache lines.
        let (mut own_cells, task) = (vec![Vec::new(); team.size()], team.task_len(ids.len()));
        team.run_with(own_cells.iter_mut(), ids.chunks(task).zip((0..).step_by(task)), |own, (ids, first)| {
            own.resize(cells.len(), neutral);
            let own = &mut own[..];
            for (&id, row) in ids.iter().zip(first..).filter(|&(_, row)| !values.is_null(row)) {
                own[id as usize] = combine(own[id as usize], value(row));
            }
        });
        for id in 0..cells.len() {
            apply(id, own_cells.iter().filter_map(|own| own.get(id).copied()).fold(neutral, &combine));
        }
    }

    fn sum_floats(&self, value: impl Fn(usize) -> f64 + Sync) {
        let add = |cell: &AtomicU64, sum: f64| cell.store((f64::from_bits(cell.load(Relaxed)) + sum).to_bits(), Relaxed);
        self.fold(0.0, value, |a, b| a + b, |id, sum| add(&self.cells[id], sum));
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
        let (cells, values) = (Vec::from_iter(cells.iter().copied().map(atomics)), Values::new(rows.values, rows.reading));
        let folding = Folding { team: self.team(rows.ids.len())?, ids, values, cells: cells[0] };
        let add = |id, sum| add_to_cell(&cells, id, sum);
        match fold {
            Fold::IntegerSum if rows.values.is_none_or(|field| field.elements.width() <= 4) => {
                folding.fold(0, |row| values.integer(row) as i64, |a, b| a + b, |id, sum| add(id, Wide::of(sum.into())));
            }
            Fold::IntegerSum => folding.fold(Wide::default(), |row| Wide::of(values.integer(row)), Wide::plus, add),
            Fold::FloatSum => folding.sum_floats(|row| values.float(row)),
            Fold::Distances { shifts, squared } => {
                let shifts = atomics(shifts);
                folding.sum_floats(|row| {
                    let distance = distance(values.float(row), &shifts[ids[row] as usize]);
                    if squared { distance * distance } else { distance }
                });
            }
            Fold::Least | Fold::Greatest => {
                let flipped = if matches!(fold, Fold::Greatest) { u64::MAX } else { 0 };
                let lower = |id: usize, rank: u64| cells[0][id].store(rank.min(cells[0][id].load(Relaxed)), Relaxed);
                folding.fold(u64::MAX, |row| values.rank(row) ^ flipped, u64::min, lower);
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
