//! Folding rows into cells, merging cells, and their results. See the note on safety in the parent module.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use super::distances::{self, Cell, Sums};
use super::fold::Folding;
use super::numbers::{Values, number_of_rank};
use super::owners::in_blocks;
use super::plain::Numbers;
use super::slices::elements;
use super::wide::Wide;
use super::{BLOCK_ROWS, CpuBackend, with_width};
use crate::error::Result;
use crate::memory::Span;
use crate::passes::{CellPasses, FieldSpans, Fold, GroupedValues, Merging, Outcome, ValueCounts};

/// The arrays of all cells' words.
type Words<'a> = [&'a [AtomicU64]];

fn words_of<'a>(cells: &[Span<'a>]) -> Vec<&'a [AtomicU64]> {
    // SAFETY: during a pass, cells are written only through these atomics.
    cells.iter().map(|&words| unsafe { elements(words) }).collect()
}

fn integer_at<const WORDS: usize>(cells: &Words, id: usize) -> Wide<WORDS> {
    Wide::of_words(cells.iter().map(|words| words[id].load(Relaxed)))
}

/// A word to which nothing is added is not touched, and that is nearly every high word.
#[inline(always)]
fn add_integer<const WORDS: usize>(cells: &Words, id: usize, number: Wide<WORDS>) {
    let mut carry = false;
    for (words, word) in cells.iter().zip(number.0) {
        let added = word.wrapping_add(carry.into());
        if added != 0 {
            let sum;
            (sum, carry) = words[id].load(Relaxed).overflowing_add(added);
            words[id].store(sum, Relaxed);
        }
    }
}

/// As [`add_integer`]. The higher words change only if the carry does not make up for the number's sign.
#[inline(always)]
fn add_word(cells: &Words, id: usize, number: i64) {
    let (sum, carry) = cells[0][id].load(Relaxed).overflowing_add(number.cast_unsigned());
    cells[0][id].store(sum, Relaxed);
    if carry != (number < 0) {
        add_integer::<2>(&cells[1..], id, Wide::of(if carry { 1 } else { -1 }));
    }
}

fn add_floats(a: u64, b: u64) -> u64 {
    (f64::from_bits(a) + f64::from_bits(b)).to_bits()
}

/// Adds up what `term` makes of each row's integer.
fn sum_integers<const WORDS: usize>(folding: &Folding, cells: &Words, term: impl Fn(i128) -> Wide<WORDS> + Sync) {
    let load = |first, out: &mut [Wide<WORDS>]| {
        out.iter_mut().zip(first..).for_each(|(to, row)| *to = term(folding.values.integer(row)));
    };
    folding.fold(Wide::ZERO, load, Wide::plus, |id, sum| add_integer(cells, id, sum));
}

fn sum_distances(folding: &Folding, words: &Words) {
    let Folding { team, ids, values, .. } = *folding;
    let words: [_; 6] = words.try_into().expect("a cell of distances has six words");
    // With one length, one check of an id serves all six.
    let groups = words[0].len();
    let words = words.map(|word| &word[..groups]);
    let (cell, task) = (|id: u32| Cell::at(&words, id as usize), team.task_len(ids.len()));
    let load_floats = |first, out: &mut [u64]| {
        values.load_floats(first, out);
        values.mask(first, out, f64::NAN.to_bits());
    };
    if team.size() == 1 {
        let mut row = 0;
        return in_blocks(ids, 0, load_floats, |ids, floats| {
            for (&id, value) in ids.iter().zip(floats.iter().copied().map(f64::from_bits)) {
                if !values.is_null(row) {
                    cell(id).take_alone(value);
                }
                row += 1;
            }
        });
    }
    team.run(ids.chunks(task).zip((0..).step_by(task)), |(ids, first)| {
        in_blocks(ids, first, load_floats, |ids, floats| {
            ids.iter().zip(floats).for_each(|(&id, &bits)| cell(id).admit(f64::from_bits(bits)));
        });
    });
    let load = |first, out: &mut [Sums]| {
        let floats = &mut [0; BLOCK_ROWS][..out.len()];
        values.load_floats(first, floats);
        for ((sums, &bits), &id) in out.iter_mut().zip(&*floats).zip(&ids[first..]) {
            *sums = cell(id).sums_of(f64::from_bits(bits));
        }
    };
    folding.fold(Sums::default(), load, distances::add, |id, sums| cell(id as u32).add(sums));
}

/// Gives each group's number of values.
fn counter(counts: ValueCounts) -> impl Fn(u64) -> u64 + Sync {
    let (rows, nulls) = (counts.rows.map(Numbers::of), counts.nulls.map(Numbers::of));
    move |id| rows.map_or(1, |rows| rows.get(id) - nulls.map_or(0, |nulls| nulls.get(id)))
}

/// The bits of one group's result, for an output of `width` bytes; `None` if it does not fit.
fn result(outcome: Outcome, cells: &Words, id: usize, count: u64, width: u32) -> Option<u128> {
    let word = || cells[0][id].load(Relaxed);
    let float = match outcome {
        Outcome::Count => return Some(count.into()),
        Outcome::IntegerSum { limit } => {
            let fits = |sum: &i128| sum.unsigned_abs() < limit || (width <= 8 && *sum == -limit.cast_signed());
            return integer_at::<3>(cells, id).narrowed().filter(fits).map(i128::cast_unsigned);
        }
        Outcome::Least(reading) => return Some(number_of_rank(word(), width, reading).into()),
        Outcome::Greatest(reading) => return Some(number_of_rank(!word(), width, reading).into()),
        Outcome::IntegerMean { divisor } => integer_at::<3>(cells, id).rounded() / (count as f64 * divisor),
        Outcome::FloatSum if width == 4 => return Some((f64::from_bits(word()) as f32).to_bits().into()),
        Outcome::FloatSum => f64::from_bits(word()),
        Outcome::FloatMean => f64::from_bits(word()) / count as f64,
        Outcome::IntegerSpread { sum_words, divisor, root } => {
            let (sum, squares) = cells.split_at(sum_words as usize);
            let (sum, squares) = (integer_at::<6>(sum, id), integer_at::<6>(squares, id));
            let exact = squares.times(Wide::of(count.into())).plus(sum.times(sum).negated());
            let variance = exact.rounded() / (count as f64 * (count - 1) as f64);
            if root { variance.sqrt() / divisor } else { variance / divisor / divisor }
        }
        Outcome::FloatSpread { root } => Cell::at(cells, id).spread(count, root),
    };
    Some(float.to_bits().into())
}

impl CellPasses for CpuBackend {
    fn fold(&self, rows: GroupedValues, fold: Fold, cells: &[Span]) -> Result<()> {
        // SAFETY: a call's inputs are live, and do not change.
        let ids = unsafe { elements::<u32>(rows.ids) };
        let (cells, values) = (&words_of(cells)[..], Values::new(rows.values, rows.reading));
        let folding = &Folding { team: self.team(rows.ids.len()), ids, values, cells: cells[0] };
        match fold {
            Fold::IntegerSum if cells.len() == 1 => {
                folding.fold_words(0, |first, out| values.load(first, out), u64::wrapping_add);
            }
            Fold::IntegerSum if values.has_sums_of_one_word() => {
                let apply = |id, sum: u64| add_word(cells, id, sum.cast_signed());
                folding.fold(0, |first, out| values.load(first, out), u64::wrapping_add, apply);
            }
            Fold::IntegerSum => sum_integers::<3>(folding, cells, Wide::of),
            Fold::IntegerSquares if cells.len() <= 3 => sum_integers::<3>(folding, cells, Wide::square_of),
            Fold::IntegerSquares => sum_integers::<5>(folding, cells, Wide::square_of),
            Fold::FloatSum => {
                folding.fold_words((-0f64).to_bits(), |first, out| values.load_floats(first, out), add_floats)
            }
            Fold::Distances => sum_distances(folding, cells),
            Fold::Least | Fold::Greatest => {
                let flipped = if fold == Fold::Greatest { u64::MAX } else { 0 };
                let load = |first, out: &mut [u64]| {
                    values.load_ranks(first, out);
                    out.iter_mut().for_each(|rank| *rank ^= flipped);
                };
                folding.fold_words(u64::MAX, load, u64::min);
            }
        }
        Ok(())
    }

    fn merge_cells(&self, other: Merging, fold: Fold, cells: &[Span]) -> Result<()> {
        let (ours, theirs) = (&words_of(cells)[..], &words_of(other.cells)[..]);
        let (ids, count, (team, tasks)) = (Numbers::of(other.ids), counter(other.counts), self.tasks(other.ids.len()));
        let combine_words = |id: usize, their_id: usize, combine: fn(u64, u64) -> u64| {
            ours[0][id].store(combine(ours[0][id].load(Relaxed), theirs[0][their_id].load(Relaxed)), Relaxed);
        };
        team.run(tasks.into_iter(), |task| {
            for row in task {
                let (id, their_id) = (ids.get(row) as usize, row as usize);
                match fold {
                    Fold::IntegerSum | Fold::IntegerSquares => add_integer::<5>(ours, id, integer_at(theirs, their_id)),
                    Fold::FloatSum => combine_words(id, their_id, add_floats),
                    Fold::Distances => Cell::at(ours, id).merge(Cell::at(theirs, their_id), count(row)),
                    Fold::Least | Fold::Greatest => combine_words(id, their_id, u64::min),
                }
            }
        });
        Ok(())
    }

    fn finish_cells(
        &self,
        outcome: Outcome,
        cells: &[Span],
        counts: ValueCounts,
        out: FieldSpans,
    ) -> Result<Option<u64>> {
        let (cells, count, width) = (words_of(cells), counter(counts), out.elements.width());
        let is_null = |id| count(id) < outcome.fewest_values();
        let first_overflow = AtomicU64::new(u64::MAX);
        with_width!(width, |T| self.change_each(out.elements, |id, element: &mut T| {
            match if is_null(id) { Some(0) } else { result(outcome, &cells, id as usize, count(id), width) } {
                Some(bits) => *element = bits as T,
                None => _ = first_overflow.fetch_min(id, Relaxed),
            }
        }))?;
        if let Some(flags) = out.nulls {
            self.change_each(flags, |id, flag: &mut u8| *flag = is_null(id).into())?;
        }
        Ok(Some(first_overflow.into_inner()).filter(|&id| id != u64::MAX))
    }
}
