//! The passes over a map's values, where those lie in an array by id.

use super::batch::{Batch, Rule};
use super::field::Reading;
use crate::error::Result;
use crate::memory::Span;

/// Rows of `length` numbers each, sorted into a run for each id.
#[derive(Clone, Copy)]
pub struct VectorMerge<'a> {
    /// By row and by id, both as plain numbers.
    pub values: Span<'a>,
    pub stored: Span<'a>,
    pub length: u32,
    pub reading: Reading,
    /// Any but `First` and `Last`.
    pub rule: Rule,
    /// Whether an integer sum must fit.
    pub is_exact: bool,
    /// The rows' numbers and their ids in that order, and where each run starts.
    pub rows: Span<'a>,
    pub ids: Span<'a>,
    pub starts: Span<'a>,
    /// By row. If the first row of a run is flagged, its id has no stored value.
    pub is_new: Option<Span<'a>>,
}

/// No column is longer than a batch.
pub trait ValuePasses {
    /// The least number of bits `n` such that every signed integer of the column lies in `-2^n..2^n`. Waits.
    fn magnitude_bits(&self, values: Span) -> Result<u32>;

    /// The batch's keys are ids. Combines each row's value with `stored[id]` under the batch's rule. On a GPU the ids
    /// must be distinct. It allocates nothing.
    fn combine_values(&self, batch: Batch, stored: Span) -> Result<()>;

    /// Writes each run's new vector as plain numbers, and waits. Returns a run whose sum does not fit, if there is one.
    fn merge_vectors(&self, merge: VectorMerge, out: Span) -> Result<Option<u64>>;
}
