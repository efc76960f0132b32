//! The value that a multimap's table holds for a key: its run among the sorted pairs. `kernels/columns/runs.cuh` is
//! the same in CUDA.
//!
//! The low `start_bits` hold the run's start and the high bits its count minus one, so most lookups need no further
//! read, and a run of one is just its start. If the count does not fit, the high bits are all ones and the low bits are
//! the run's index in `starts`. A code of all ones means no run.

use crate::memory::Span;

#[derive(Clone, Copy, Debug)]
pub struct RunCode<'a> {
    /// Where each run starts, as wide as the codes. Empty if every run has one pair.
    pub starts: Span<'a>,
    pub pairs: u64,
}

impl RunCode<'_> {
    /// Enough bits that no start and no run's index is all ones.
    pub fn start_bits(&self) -> u32 {
        u64::BITS - self.pairs.leading_zeros()
    }

    /// The high bits of a long run's code.
    fn escape(&self) -> u64 {
        u64::MAX >> (64 - 8 * self.starts.width()) >> self.start_bits()
    }

    pub fn encode(&self, index: u64, start: u64, count: u64) -> u64 {
        let (high, low) = if count - 1 < self.escape() { (count - 1, start) } else { (self.escape(), index) };
        high << self.start_bits() | low
    }

    /// The start and the count of a code's run. For a long run, `run` looks them up by its index.
    pub fn decode(&self, code: u64, run: impl FnOnce(u64) -> (u64, u64)) -> (u64, u64) {
        let low_ones = (1 << self.start_bits()) - 1;
        match (code >> self.start_bits(), code & low_ones) {
            (high, start) if high != self.escape() => (start, high + 1),
            (_, index) if index != low_ones => run(index),
            _ => (0, 0),
        }
    }
}

/// The rows of a join, before they are made: one match for each value in the run of each row's code.
#[derive(Clone, Copy)]
pub struct Matches<'a> {
    pub code: RunCode<'a>,
    pub codes: Span<'a>,
    /// Without these, each value is its own position.
    pub values: Option<Span<'a>>,
    /// Whether a row without a run has one match, whose value is all ones.
    pub keeps_unmatched: bool,
}
