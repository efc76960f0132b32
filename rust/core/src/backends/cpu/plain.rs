//! Reading and writing plain columns of any width as numbers. See the note on safety in the parent module.

use std::ops::Range;

use super::bits::bits_of_flags;
use super::simd::prefetch;
use super::slices;
use super::word::Word;
use crate::memory::{Span, chunks};
use crate::passes::{RunCode, Selection};

/// A column of any width, read as numbers. The width is the same throughout a loop, so the branch is nearly free.
#[derive(Clone, Copy)]
pub enum Numbers<'a> {
    Bytes(&'a [u8]),
    Narrow(&'a [u32]),
    Wide(&'a [u64]),
}

impl<'a> Numbers<'a> {
    pub fn of(input: Span<'a>) -> Self {
        // SAFETY: a call's inputs are live, and do not change.
        unsafe {
            match input.width() {
                1 => Numbers::Bytes(slices::elements(input)),
                4 => Numbers::Narrow(slices::elements(input)),
                _ => Numbers::Wide(slices::elements(input)),
            }
        }
    }

    #[inline(always)]
    pub fn get(self, row: u64) -> u64 {
        match self {
            Numbers::Bytes(numbers) => numbers[row as usize].into(),
            Numbers::Narrow(numbers) => numbers[row as usize].into(),
            Numbers::Wide(numbers) => numbers[row as usize],
        }
    }

    /// The row need not exist.
    #[inline(always)]
    pub fn prefetch(self, row: u64) {
        match self {
            Numbers::Bytes(numbers) => prefetch(numbers.as_ptr().wrapping_add(row as usize)),
            Numbers::Narrow(numbers) => prefetch(numbers.as_ptr().wrapping_add(row as usize)),
            Numbers::Wide(numbers) => prefetch(numbers.as_ptr().wrapping_add(row as usize)),
        }
    }

    /// How many of these rows are selected.
    pub fn count(self, rows: Range<u64>, selection: Selection) -> u64 {
        let parts = chunks(rows.end - rows.start, u32::MAX.into()).map(|(from, len)| (rows.start + from, len));
        parts.map(|(from, len)| self.summarize::<Count>(from..from + len, selection)).sum()
    }

    /// A bit for each of up to 64 rows that is selected, the lowest for the first row.
    pub fn selected_bits(self, rows: Range<u64>, selection: Selection) -> u64 {
        self.summarize::<Bits>(rows, selection)
    }

    #[inline(always)]
    fn summarize<S: Summary>(self, rows: Range<u64>, selection: Selection) -> u64 {
        let rows = rows.start as usize..rows.end as usize;
        match self {
            Numbers::Bytes(numbers) => summarize::<S, _>(numbers, rows, selection),
            Numbers::Narrow(numbers) => summarize::<S, _>(numbers, rows, selection),
            Numbers::Wide(numbers) => summarize::<S, _>(numbers, rows, selection),
        }
    }
}

/// What is made of each row's verdict. The compiler makes its loop compare many rows at once.
trait Summary {
    fn of(are_selected: impl Iterator<Item = bool>) -> u64;

    /// The summary of a selected row, and then of some others.
    fn after_selected_row(others: u64) -> u64;
}

struct Count;

impl Summary for Count {
    #[inline(always)]
    fn of(are_selected: impl Iterator<Item = bool>) -> u64 {
        are_selected.map(u32::from).sum::<u32>().into()
    }

    fn after_selected_row(others: u64) -> u64 {
        others + 1
    }
}

struct Bits;

impl Summary for Bits {
    #[inline(always)]
    fn of(are_selected: impl Iterator<Item = bool>) -> u64 {
        let mut flags = [0; 64];
        flags.iter_mut().zip(are_selected).for_each(|(flag, is_selected)| *flag = is_selected.into());
        bits_of_flags(flags)
    }

    fn after_selected_row(others: u64) -> u64 {
        others << 1 | 1
    }
}

/// For at least one row.
#[inline(always)]
fn summarize<S: Summary, T: Copy + Ord + TryFrom<u64>>(all: &[T], rows: Range<usize>, selection: Selection) -> u64 {
    let (least, most) = match selection {
        Selection::Changes => {
            let with_previous = &all[rows.start.saturating_sub(1)..rows.end];
            let changes = S::of(with_previous.iter().zip(&with_previous[1..]).map(|(before, each)| before != each));
            return if rows.start == 0 { S::after_selected_row(changes) } else { changes };
        }
        Selection::Equal(number) => (number, number),
        Selection::AtLeast(number) => (number, u64::MAX),
        Selection::Below(0) => return 0,
        Selection::Below(number) => (0, number - 1),
    };
    let (Ok(least), most) = (T::try_from(least), T::try_from(most).ok()) else { return 0 };
    S::of(all[rows].iter().map(|&each| each >= least && most.is_none_or(|most| each <= most)))
}

/// The start and the length of run number `index`.
pub fn run_at(code: &RunCode, starts: Numbers, index: u64) -> (u64, u64) {
    let end = if index + 1 < code.starts.len() { starts.get(index + 1) } else { code.pairs };
    (starts.get(index), end - starts.get(index))
}

/// Writes the low bits of `numbers` to an output of 4 or 8 bytes an element.
pub fn write_numbers(out: Span, numbers: impl Iterator<Item = u64>) {
    fn write<T: Word>(out: Span, numbers: impl Iterator<Item = u64>) {
        // SAFETY: a call's outputs are live and apart from all else, and each thread has a slice of its own.
        let out = unsafe { slices::elements_mut::<T>(out) };
        out.iter_mut().zip(numbers).for_each(|(place, number)| *place = T::truncate(number));
    }
    if out.width() == 4 { write::<u32>(out, numbers) } else { write::<u64>(out, numbers) }
}

#[test]
fn counts_and_bits_agree_with_each_rows_verdict() {
    let wide = Vec::from_iter((0..200u64).map(|row| row * row / 7 % 5));
    let narrow = Vec::from_iter(wide.iter().map(|&number| number as u32));
    let bytes = Vec::from_iter(wide.iter().map(|&number| number as u8));
    let with_bound = |bound| [Selection::Equal(bound), Selection::AtLeast(bound), Selection::Below(bound)];
    for selection in [0, 3, 256, 1 << 32, u64::MAX].into_iter().flat_map(with_bound).chain([Selection::Changes]) {
        let is_selected = |row: usize| match selection {
            Selection::Changes => row == 0 || wide[row] != wide[row - 1],
            Selection::Equal(number) => wide[row] == number,
            Selection::AtLeast(number) => wide[row] >= number,
            Selection::Below(number) => wide[row] < number,
        };
        for rows in [0..1, 0..64, 1..65, 70..79, 199..200] {
            let bits = rows.clone().rfold(0, |bits, row| bits << 1 | u64::from(is_selected(row as usize)));
            for numbers in [Numbers::Bytes(&bytes), Numbers::Narrow(&narrow), Numbers::Wide(&wide)] {
                assert_eq!(numbers.selected_bits(rows.clone(), selection), bits, "{selection:?} of {rows:?}");
                assert_eq!(numbers.count(rows.clone(), selection), u64::from(bits.count_ones()));
            }
        }
    }
}
