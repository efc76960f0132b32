//! Reading and writing plain columns of any width as numbers. See the note on safety in the parent module.

use super::simd::prefetch;
use super::slices;
use super::word::Word;
use crate::memory::Span;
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

    #[inline(always)]
    pub fn is_selected(self, row: u64, selection: Selection) -> bool {
        match selection {
            Selection::Changes => row == 0 || self.get(row) != self.get(row - 1),
            Selection::Equal(number) => self.get(row) == number,
            Selection::AtLeast(number) => self.get(row) >= number,
            Selection::Below(number) => self.get(row) < number,
        }
    }

    pub fn count(self, rows: std::ops::Range<u64>, selection: Selection) -> u64 {
        /// The compiler makes this loop compare many at once.
        fn within<T: Copy + PartialOrd + TryFrom<u64>>(numbers: &[T], least: u64, most: u64) -> u64 {
            let (Ok(least), most) = (T::try_from(least), T::try_from(most).ok()) else { return 0 };
            let count = |part: &[T]| {
                part.iter().map(|&each| u32::from(each >= least && most.is_none_or(|most| each <= most))).sum::<u32>()
            };
            numbers.chunks(u32::MAX as usize).map(|part| u64::from(count(part))).sum()
        }
        let (least, most) = match selection {
            Selection::Changes => return self.count_changes(rows),
            Selection::Equal(number) => (number, number),
            Selection::AtLeast(number) => (number, u64::MAX),
            Selection::Below(0) => return 0,
            Selection::Below(number) => (0, number - 1),
        };
        let rows = rows.start as usize..rows.end as usize;
        match self {
            Numbers::Bytes(numbers) => within(&numbers[rows], least, most),
            Numbers::Narrow(numbers) => within(&numbers[rows], least, most),
            Numbers::Wide(numbers) => within(&numbers[rows], least, most),
        }
    }

    fn count_changes(self, rows: std::ops::Range<u64>) -> u64 {
        fn among<T: Eq>(numbers: &[T]) -> u64 {
            numbers.iter().zip(numbers.iter().skip(1)).map(|(before, each)| u64::from(before != each)).sum()
        }
        let with_previous = rows.start.saturating_sub(1) as usize..rows.end as usize;
        u64::from(rows.contains(&0))
            + match self {
                Numbers::Bytes(numbers) => among(&numbers[with_previous]),
                Numbers::Narrow(numbers) => among(&numbers[with_previous]),
                Numbers::Wide(numbers) => among(&numbers[with_previous]),
            }
    }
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
