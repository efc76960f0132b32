//! The arithmetic of exact sums. `kernels/columns/sums.cuh` is the same in CUDA.
//!
//! A call's values are widened to 8 bytes and added up for each key. Each total is then added to the key's stored value.

/// The most rows whose widened integers are sure to add up without wrapping.
pub const MAX_WIDENED_ROWS: u64 = 1 << 32;

/// A type of value whose plain sum could wrap, or lose precision.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Summand {
    /// Widened to `i64`.
    Int,
    /// "Widened" to its high half. The sum of those and the wrapped sum of the whole values give the exact total.
    Long,
    /// Widened to `f64`.
    Float,
}

impl Summand {
    /// The bits that change no sum: for a float, -0.
    pub fn zero(self) -> u64 {
        if self == Summand::Float { (-0f32).to_bits().into() } else { 0 }
    }

    pub fn widen(self, bits: u64) -> u64 {
        match self {
            Summand::Int => bits as i32 as u64,
            Summand::Long => (bits as i64 >> 32) as u64,
            Summand::Float => f64::from(f32::from_bits(bits as u32)).to_bits(),
        }
    }

    /// A stored value plus a key's total, if that fits. Only `Long` looks at `wrapped`.
    pub fn add(self, stored: u64, widened: u64, wrapped: u64) -> Option<u64> {
        let signed = |bits: u64| i128::from(bits as i64);
        match self {
            Summand::Int => {
                i32::try_from(signed(self.widen(stored)) + signed(widened)).ok().map(|sum| sum as u32 as u64)
            }
            Summand::Long => {
                let low_halves = wrapped.wrapping_sub(widened << 32);
                i64::try_from(signed(stored) + (signed(widened) << 32) + i128::from(low_halves))
                    .ok()
                    .map(|sum| sum as u64)
            }
            Summand::Float => {
                Some(((f64::from_bits(self.widen(stored)) + f64::from_bits(widened)) as f32).to_bits().into())
            }
        }
    }
}
