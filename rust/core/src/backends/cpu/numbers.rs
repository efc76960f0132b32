//! A field of any width read as numbers or as ranks, as in `kernels/state/numbers.cuh`.

use super::slices::elements;
use crate::passes::{FieldKind, FieldSpans, Reading};

pub const SIGN_BIT: u64 = 1 << 63;

#[derive(Clone, Copy)]
enum Elements<'a> {
    Ones,
    Flags(&'a [u8]),
    One(&'a [u8]),
    Two(&'a [u16]),
    Four(&'a [u32]),
    Eight(&'a [u64]),
    Sixteen(&'a [i128]),
}

#[derive(Clone, Copy)]
pub struct Values<'a> {
    elements: Elements<'a>,
    nulls: Option<&'a [u8]>,
    reading: Reading,
}

impl<'a> Values<'a> {
    /// Without a field every row has the value 1.
    pub fn new(field: Option<FieldSpans<'a>>, reading: Reading) -> Self {
        let Some(FieldSpans { kind, elements: all, nulls, .. }) = field else {
            return Values { elements: Elements::Ones, nulls: None, reading };
        };
        // SAFETY: a call's inputs are live, and do not change.
        unsafe {
            let all = match all.width() {
                1 if kind == FieldKind::Flag => Elements::Flags(elements(all)),
                1 => Elements::One(elements(all)),
                2 => Elements::Two(elements(all)),
                4 => Elements::Four(elements(all)),
                8 => Elements::Eight(elements(all)),
                _ => Elements::Sixteen(elements(all)),
            };
            Values { elements: all, nulls: nulls.map(|nulls| elements(nulls)), reading }
        }
    }

    #[inline(always)]
    pub fn is_null(self, row: usize) -> bool {
        self.nulls.is_some_and(|nulls| nulls[row] != 0)
    }

    #[inline(always)]
    pub fn integer(self, row: usize) -> i128 {
        macro_rules! widened {
            ($number:expr) => {
                if self.reading == Reading::Signed { $number.cast_signed().into() } else { $number.into() }
            };
        }
        match self.elements {
            Elements::Ones => 1,
            Elements::Flags(all) => (all[row] != 0).into(),
            Elements::One(all) => widened!(all[row]),
            Elements::Two(all) => widened!(all[row]),
            Elements::Four(all) => widened!(all[row]),
            Elements::Eight(all) => widened!(all[row]),
            Elements::Sixteen(all) => all[row],
        }
    }

    /// Whether the sum of any of its integers is sure to fit an `i64`. It gives up on many rows, which it would have to
    /// read from memory twice.
    pub fn has_sums_of_one_word(self) -> bool {
        const MOST_ROWS: usize = 1 << 16;
        const MOST_BITS: u32 = 63 - MOST_ROWS.ilog2();
        // Above a number's magnitude, each bit equals the one below it.
        match (self.elements, self.reading) {
            (Elements::Eight(all), Reading::Signed) if all.len() <= MOST_ROWS => {
                all.iter().fold(0, |seen, bits| seen | (bits ^ bits << 1)) >> MOST_BITS == 0
            }
            (Elements::Sixteen(all), _) if all.len() <= MOST_ROWS => {
                let offset = |number: &i128| number.wrapping_add(1 << (MOST_BITS - 1));
                all.iter().fold(0, |seen, number| seen | offset(number)) >> MOST_BITS == 0
            }
            (Elements::Eight(_) | Elements::Sixteen(_), _) => false,
            _ => true,
        }
    }

    /// Reads the rows from `first` on as `i64`, `u64` or `f64`. Of 16 bytes it reads the low eight.
    pub fn load(self, first: usize, out: &mut [u64]) {
        fn each<T: Copy>(all: &[T], out: &mut [u64], widened: impl Fn(T) -> u64) {
            out.iter_mut().zip(all).for_each(|(bits, &element)| *bits = widened(element));
        }
        match (self.elements, self.reading) {
            (Elements::Ones, _) => out.fill(1),
            (Elements::Flags(all), _) => each(&all[first..], out, |flag| (flag != 0).into()),
            (Elements::One(all), Reading::Signed) => each(&all[first..], out, |number| number as i8 as u64),
            (Elements::Two(all), Reading::Signed) => each(&all[first..], out, |number| number as i16 as u64),
            (Elements::Four(all), Reading::Signed) => each(&all[first..], out, |number| number as i32 as u64),
            (Elements::Four(all), Reading::Float) => {
                each(&all[first..], out, |bits| f64::from(f32::from_bits(bits)).to_bits())
            }
            (Elements::One(all), _) => each(&all[first..], out, u64::from),
            (Elements::Two(all), _) => each(&all[first..], out, u64::from),
            (Elements::Four(all), _) => each(&all[first..], out, u64::from),
            (Elements::Eight(all), _) => each(&all[first..], out, |bits| bits),
            (Elements::Sixteen(all), _) => each(&all[first..], out, |number| number as u64),
        }
    }

    /// As `load`, but as `f64` in any case.
    pub fn load_floats(self, first: usize, out: &mut [u64]) {
        if let Elements::Sixteen(all) = self.elements {
            return out.iter_mut().zip(&all[first..]).for_each(|(bits, &number)| *bits = rounded(number).to_bits());
        }
        self.load(first, out);
        match self.reading {
            Reading::Float => {}
            Reading::Signed => out.iter_mut().for_each(|bits| *bits = (*bits as i64 as f64).to_bits()),
            _ => out.iter_mut().for_each(|bits| *bits = (*bits as f64).to_bits()),
        }
    }

    /// An integer, or the bits of a float as an `f64`.
    #[inline(always)]
    pub fn exact(self, row: usize) -> i128 {
        match (self.elements, self.reading) {
            (Elements::Four(all), Reading::Float) => f64::from(f32::from_bits(all[row])).to_bits().into(),
            _ => self.integer(row),
        }
    }

    pub fn load_ranks(self, first: usize, out: &mut [u64]) {
        self.load(first, out);
        match self.reading {
            Reading::Float => out.iter_mut().for_each(|bits| *bits = rank_of_float(f64::from_bits(*bits))),
            Reading::Signed => out.iter_mut().for_each(|bits| *bits ^= SIGN_BIT),
            _ => {}
        }
    }

    /// Overwrites what was loaded for each null.
    pub fn mask<T: Copy>(self, first: usize, out: &mut [T], with: T) {
        for (value, &flag) in out.iter_mut().zip(self.nulls.map_or(&[][..], |nulls| &nulls[first..])) {
            *value = std::hint::select_unpredictable(flag != 0, with, *value);
        }
    }
}

/// The processor converts one word many times faster than two.
#[inline(always)]
pub fn rounded(number: i128) -> f64 {
    #[cold]
    #[inline(never)]
    fn of_two_words(number: i128) -> f64 {
        number as f64
    }
    i64::try_from(number).map_or_else(|_| of_two_words(number), |word| word as f64)
}

#[inline(always)]
pub fn rank_of_float(number: f64) -> u64 {
    let bits = if number.is_nan() { 0x7ff8 << 48 } else { number.to_bits() };
    bits ^ ((bits.cast_signed() >> 63).cast_unsigned() | SIGN_BIT)
}

pub fn float_of_rank(rank: u64) -> f64 {
    f64::from_bits(if rank & SIGN_BIT != 0 { rank ^ SIGN_BIT } else { !rank })
}

/// The bits of the number that has this rank.
pub fn number_of_rank(rank: u64, width: u32, reading: Reading) -> u64 {
    match reading {
        Reading::Signed => rank ^ SIGN_BIT,
        Reading::Float if width == 4 => (float_of_rank(rank) as f32).to_bits().into(),
        Reading::Float => float_of_rank(rank).to_bits(),
        _ => rank,
    }
}
