//! A field of any width read as numbers, and the arithmetic of aggregates, as in `kernels/operators/numbers.cuh`.

use bytemuck::{Pod, Zeroable};

use super::slices::elements;
use crate::table::field::{FieldKind, FieldSpans, Reading};

const SIGN_BIT: u64 = 1 << 63;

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

    /// Reads the rows from `first` on, which have at most eight bytes, as `i64`, `u64` or `f64`.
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
            (Elements::Sixteen(_), _) => unreachable!("they are read one by one"),
        }
    }

    /// As `load`, but as `f64` in any case.
    pub fn load_floats(self, first: usize, out: &mut [u64]) {
        self.load(first, out);
        match self.reading {
            Reading::Float => {}
            Reading::Signed => out.iter_mut().for_each(|bits| *bits = (*bits as i64 as f64).to_bits()),
            _ => out.iter_mut().for_each(|bits| *bits = (*bits as f64).to_bits()),
        }
    }

    pub fn load_ranks(self, first: usize, out: &mut [u64]) {
        self.load(first, out);
        let of_float = |bits: u64| match bits {
            _ if f64::from_bits(bits).is_nan() => u64::MAX << 51,
            _ if bits & SIGN_BIT != 0 => !bits,
            _ => bits | SIGN_BIT,
        };
        match self.reading {
            Reading::Float => out.iter_mut().for_each(|bits| *bits = of_float(*bits)),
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

/// The bits of the number that has this rank.
pub fn number_of_rank(rank: u64, width: u32, reading: Reading) -> u64 {
    let float = if rank & SIGN_BIT != 0 { rank ^ SIGN_BIT } else { !rank };
    match reading {
        Reading::Signed => rank ^ SIGN_BIT,
        Reading::Float if width == 4 => (f64::from_bits(float) as f32).to_bits().into(),
        Reading::Float => float,
        _ => rank,
    }
}

/// An integer of three words, in two's complement.
#[derive(Clone, Copy, Default)]
#[repr(C, packed(8))]
pub struct Wide {
    low: u128,
    high: u64,
}

// SAFETY: it is two integers.
unsafe impl Zeroable for Wide {}
// SAFETY: likewise, and it has no padding.
unsafe impl Pod for Wide {}

impl Wide {
    #[inline(always)]
    pub fn of(number: i128) -> Wide {
        Wide { low: number.cast_unsigned(), high: (number >> 127) as u64 }
    }

    /// Of one to three words, the lowest first.
    pub fn of_words(mut words: impl Iterator<Item = u64>) -> Wide {
        let mut last = 0;
        let [low, middle, high] = [(); 3].map(|()| {
            last = words.next().unwrap_or((last as i64 >> 63) as u64);
            last
        });
        Wide { low: u128::from(middle) << 64 | u128::from(low), high }
    }

    #[inline(always)]
    pub fn words(self) -> [u64; 3] {
        [self.low as u64, (self.low >> 64) as u64, self.high]
    }

    #[inline(always)]
    pub fn plus(self, other: Wide) -> Wide {
        let (low, carry) = self.low.overflowing_add(other.low);
        Wide { low, high: self.high.wrapping_add(other.high).wrapping_add(carry.into()) }
    }

    /// `None` if it does not fit.
    pub fn narrowed(self) -> Option<i128> {
        Some(self.low.cast_signed()).filter(|&number| Wide::of(number).high == self.high)
    }

    pub fn rounded(self) -> f64 {
        self.narrowed()
            .map_or_else(|| self.high as i64 as f64 * 2f64.powi(128) + self.low as f64, |number| number as f64)
    }
}
