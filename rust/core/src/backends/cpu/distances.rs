//! The arithmetic of [`Fold::Distances`](crate::passes::Fold). `kernels/state/distances.cuh` is the same in CUDA.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

/// The bits of a shift that is not set yet.
const NO_SHIFT: u64 = u64::MAX;
/// From each range to the next, distances are scaled by 2^-600.
pub const RANGE_STEP: f64 = f64::from_bits((1023 - 600) << 52);
/// The least distances of range 1 and of range 2: 2^-400 and 2^400.
const RANGE_STARTS: [f64; 2] = [f64::from_bits((1023 - 400) << 52), f64::from_bits((1023 + 400) << 52)];

/// A number of twice the precision of an `f64`: its rounded value, and the error of that.
type Precise = [f64; 2];

#[inline(always)]
fn plus([a, a_error]: Precise, [b, b_error]: Precise) -> Precise {
    // Knuth's error of a sum.
    let sum = a + b;
    let from_b = sum - a;
    let error = (a - (sum - from_b)) + (b - from_b) + a_error + b_error;
    // Moving the error's leading bits into the value keeps the error small however many numbers are added.
    let rounded = sum + error;
    [rounded, error - (rounded - sum)]
}

/// The leading and the other bits of a number, whose products are exact. Dekker's error of a product is made of those,
/// since not every processor can multiply and add in one step.
#[inline(always)]
fn halves(number: f64) -> (f64, f64) {
    let spread = number * f64::from((1 << 27) + 1);
    let high = spread - (spread - number);
    (high, number - high)
}

#[inline(always)]
fn times([a, a_error]: Precise, b: f64) -> Precise {
    let ((a_high, a_low), (b_high, b_low), product) = (halves(a), halves(b), a * b);
    [product, (a_high * b_high - product) + a_high * b_low + a_low * b_high + a_low * b_low + a_error * b]
}

#[inline(always)]
fn square(number: f64) -> Precise {
    let ((high, low), product) = (halves(number), number * number);
    [product, (high * high - product) + (high + high) * low + low * low]
}

/// The sum of some distances, and that of their squares.
pub type Sums = [Precise; 2];

#[inline(always)]
pub fn add(a: Sums, b: Sums) -> Sums {
    [plus(a[0], b[0]), plus(a[1], b[1])]
}

/// The sums if each of their `count` distances were greater by `offset`.
fn moved([sum, squares]: Sums, count: u64, offset: f64) -> Sums {
    let moved_sum = plus(sum, times([count as f64, 0.0], offset));
    [moved_sum, plus(squares, times(plus(sum, moved_sum), offset))]
}

/// The same distances, in the scale of the next range.
fn in_next_range([sum, squares]: Sums) -> Sums {
    [sum.map(|part| part * RANGE_STEP), squares.map(|part| part * RANGE_STEP * RANGE_STEP)]
}

#[inline(always)]
pub fn range_of(distance: f64) -> u64 {
    RANGE_STARTS.iter().filter(|&&start| distance.abs() >= start).count() as u64
}

#[inline(always)]
pub fn scaled_distance(value: f64, shift: f64, range: u64) -> f64 {
    match range {
        0 => (value - shift) / RANGE_STEP,
        1 => value - shift,
        // The plain difference might overflow.
        _ => value * RANGE_STEP - shift * RANGE_STEP,
    }
}

/// One group's cell.
#[derive(Clone, Copy)]
pub struct Cell<'a> {
    words: [&'a AtomicU64; 6],
}

impl<'a> Cell<'a> {
    #[inline(always)]
    pub fn at(all: &[&'a [AtomicU64]], id: usize) -> Self {
        Cell { words: [&all[0][id], &all[1][id], &all[2][id], &all[3][id], &all[4][id], &all[5][id]] }
    }

    fn shift(self) -> &'a AtomicU64 {
        self.words[4]
    }

    fn range(self) -> &'a AtomicU64 {
        self.words[5]
    }

    #[inline(always)]
    fn sums(self) -> Sums {
        let part = |word: usize| f64::from_bits(self.words[word].load(Relaxed));
        [[part(0), part(1)], [part(2), part(3)]]
    }

    /// Makes the cell ready for a value: sets its shift, and raises its range. Many threads may do this at once, while
    /// none adds to the cell.
    #[inline(always)]
    pub fn admit(self, value: f64) {
        if value.is_nan() {
            return;
        }
        if self.shift().load(Relaxed) == NO_SHIFT {
            let _ = self.shift().compare_exchange(NO_SHIFT, value.to_bits(), Relaxed, Relaxed);
        }
        let needed = range_of(value - f64::from_bits(self.shift().load(Relaxed)));
        if needed > self.range().load(Relaxed) {
            self.raise_range(needed);
        }
    }

    #[cold]
    fn raise_range(self, needed: u64) {
        for _ in self.range().fetch_max(needed, Relaxed)..needed {
            // The squares are scaled twice.
            for word in [0, 1, 2, 2, 3, 3] {
                let scaled = |bits| Some((f64::from_bits(bits) * RANGE_STEP).to_bits());
                let _ = self.words[word].fetch_update(Relaxed, Relaxed, scaled);
            }
        }
    }

    /// What an admitted value adds to the cell.
    #[inline(always)]
    pub fn sums_of(self, value: f64) -> Sums {
        let distance = scaled_distance(value, f64::from_bits(self.shift().load(Relaxed)), self.range().load(Relaxed));
        [[distance, 0.0], square(distance)]
    }

    /// No other thread may use the sums meanwhile.
    #[inline(always)]
    pub fn add(self, sums: Sums) {
        for (word, part) in self.words.iter().zip(add(self.sums(), sums).as_flattened()) {
            word.store(part.to_bits(), Relaxed);
        }
    }

    /// Admits a value and adds it. No other thread may use the cell meanwhile.
    #[inline(always)]
    pub fn take_alone(self, value: f64) {
        // It is NaN if the cell has no shift yet.
        let distance = value - f64::from_bits(self.shift().load(Relaxed));
        if self.range().load(Relaxed) == 1 && distance.abs() < RANGE_STARTS[1] {
            // Adding a negative zero changes nothing, so the compiler leaves it out.
            self.add([[distance, -0.0], square(distance)]);
        } else {
            self.take_unusual(value);
        }
    }

    #[inline(never)]
    fn take_unusual(self, value: f64) {
        self.admit(value);
        self.add(self.sums_of(value));
    }

    /// Takes in a cell of `count` values.
    pub fn merge(self, other: Cell, count: u64) {
        if count == 0 {
            return;
        }
        let (other_shift, other_range) = (f64::from_bits(other.shift().load(Relaxed)), other.range().load(Relaxed));
        self.admit(other_shift);
        self.raise_range(other_range);
        let range = self.range().load(Relaxed);
        let sums = (other_range..range).fold(other.sums(), |sums, _| in_next_range(sums));
        self.add(moved(sums, count, scaled_distance(other_shift, f64::from_bits(self.shift().load(Relaxed)), range)));
    }

    /// The variance of its `count` values as a sample, or the square root of that.
    pub fn spread(self, count: u64, root: bool) -> f64 {
        let sums = self.sums();
        let [sum, squares] = moved(sums, count, -sums[0][0] / count as f64).map(|[value, error]| value + error);
        let about_mean = squares - sum * (sum / count as f64);
        let variance = if about_mean < 0.0 { 0.0 } else { about_mean / (count - 1) as f64 };
        let unit = [RANGE_STEP, 1.0, 1.0 / RANGE_STEP][self.range().load(Relaxed) as usize];
        if root { variance.sqrt() * unit } else { variance * unit * unit }
    }
}
