//! A field of any width read as numbers, and the arithmetic of aggregates, as in `kernels/operators/numbers.cuh`.

use super::slices::elements;
use crate::table::field::{FieldKind, FieldSpans, Reading};

const SIGN_BIT: u64 = 1 << 63;

/// The variant is the same throughout a loop, so the branch is nearly free.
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

    /// This and the next are for elements of at most eight bytes.
    #[inline(always)]
    pub fn float(self, row: usize) -> f64 {
        match (self.reading, self.elements) {
            (Reading::Float, Elements::Four(all)) => f32::from_bits(all[row]).into(),
            (Reading::Float, Elements::Eight(all)) => f64::from_bits(all[row]),
            (Reading::Signed, _) => self.integer(row) as i64 as f64,
            _ => self.integer(row) as u64 as f64,
        }
    }

    #[inline(always)]
    pub fn rank(self, row: usize) -> u64 {
        match self.reading {
            Reading::Signed => self.integer(row) as u64 ^ SIGN_BIT,
            Reading::Float => {
                let bits = if self.float(row).is_nan() { 0x7ff8 << 48 } else { self.float(row).to_bits() };
                if bits & SIGN_BIT != 0 { !bits } else { bits | SIGN_BIT }
            }
            _ => self.integer(row) as u64,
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
    pub low: u128,
    high: u64,
}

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
        self.narrowed().map_or_else(|| self.high as i64 as f64 * 2f64.powi(128) + self.low as f64, |number| number as f64)
    }
}
