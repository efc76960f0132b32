//! What a back end does for the aggregates of groups.
//!
//! Each row has the id of its group, and each group a *cell*: one to three words of 64 bits, each word in an array of its
//! own. A [`Fold`] takes rows into cells, and an [`Outcome`] makes a result of them. Values that no cell can hold are
//! kept elsewhere, and chosen by a [`Pick`].

use super::field::{FieldSpans, Reading};
use crate::error::Result;
use crate::memory::{Pairs, Span};

#[derive(Clone, Copy)]
pub enum Fold<'a> {
    /// In two's complement over all the words, from 0.
    IntegerSum,
    /// As `f64`, from 0.
    FloatSum,
    /// The same for each value's distance from its group's shift, or the square of that. A shift is all ones until it
    /// becomes one of the group's values, so that large values with a small spread lose no precision.
    Distances { shifts: Span<'a>, squared: bool },
    /// The least *rank*, from all ones: an unsigned number that has the order of the values, with NaN last.
    Least,
    /// The same for the rank's complement.
    Greatest,
}

/// The rows of a chunk. No id is beyond the cells.
#[derive(Clone, Copy)]
pub struct GroupedValues<'a> {
    pub ids: Span<'a>,
    /// Nulls are skipped. Without a field every row has the value 1.
    pub values: Option<FieldSpans<'a>>,
    pub reading: Reading,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Outcome {
    /// How many values the group has. It reads no cell.
    Count,
    /// Its magnitude must be below the limit, unless it is the least `i64`, in an output of those.
    IntegerSum {
        limit: u128,
    },
    IntegerMean {
        divisor: f64,
    },
    FloatSum,
    FloatMean,
    /// Of a sample. The cell is the sum of the distances, and that of their squares.
    Variance,
    /// The square root of that.
    Deviation,
    Least(Reading),
    Greatest(Reading),
}

impl Outcome {
    /// A group with fewer values has a null.
    pub fn fewest_values(self) -> u64 {
        match self {
            Outcome::Count => 0,
            Outcome::Variance | Outcome::Deviation => 2,
            _ => 1,
        }
    }
}

/// How many rows each group has, and how many of those are null. Without the first, every group has a value.
#[derive(Clone, Copy)]
pub struct ValueCounts<'a> {
    pub rows: Option<Span<'a>>,
    pub nulls: Option<Span<'a>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Choice {
    First,
    Last,
    /// This and the next are for elements of 16 bytes, and for text.
    Least,
    Greatest,
}

#[derive(Clone, Copy)]
pub struct Pick<'a> {
    pub choice: Choice,
    /// The values from earlier chunks, and for each group the row of its own among them, or all ones.
    pub kept: FieldSpans<'a>,
    pub places: Span<'a>,
    /// Four bytes for each group to work in, all ones before and after.
    pub winners: Span<'a>,
}

/// No chunk is empty or longer than a batch, and there is at least one group.
pub trait Aggregates {
    /// It allocates nothing.
    fn accumulate(&self, rows: GroupedValues, fold: Fold, cells: &[Span]) -> Result<()>;

    /// Writes each group's result, and if `out` has flags whether that is null. Waits, and says whether all results fit.
    fn finish_groups(&self, outcome: Outcome, cells: &[Span], counts: ValueCounts, out: FieldSpans) -> Result<bool>;

    /// The id of each group that has a better value in this chunk than the one it kept, and the row of its best.
    fn pick(&self, rows: GroupedValues, pick: Pick) -> Result<Pairs>;
}
