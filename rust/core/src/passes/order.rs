//! The passes that order numbers. A *rank* is an unsigned number of 64 bits that has the order of its value.

use super::field::{FieldSpans, Reading};
use crate::error::Result;
use crate::memory::Span;

/// No value has this [`RankOf::Rounded`], in either direction.
pub const NULL_RANK: u64 = u64::MAX;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RankOf {
    /// The value as an `f64`, so long integers that differ may tie. The zeros tie too, and NaN is above every number.
    Rounded,
    /// The low word of an integer that is widened to 128 bits.
    LowWord,
    /// Its high word.
    HighWord,
}

#[derive(Clone, Copy)]
pub struct Ranking<'a> {
    /// Integers or floats. A null gets [`NULL_RANK`].
    pub values: FieldSpans<'a>,
    pub reading: Reading,
    pub of: RankOf,
    /// Whether the greatest value has the least rank.
    pub descending: bool,
}

/// Values in any order, each with the id of its group. There may be none.
#[derive(Clone, Copy)]
pub struct GroupedRanks<'a> {
    pub ids: Span<'a>,
    /// Of [`RankOf::Rounded`], and not `descending`.
    pub ranks: Span<'a>,
    /// What a value is divided by to give its number: the unit of a decimal.
    pub divisor: f64,
}

pub trait OrderPasses {
    fn rank(&self, ranking: Ranking, ranks: Span) -> Result<()>;

    /// Sets each flag to whether its row's rank is below the bound.
    fn flag_ranks_below(&self, ranking: Ranking, bound: u64, flags: Span) -> Result<()>;

    /// For each share from 0 to 1, writes every group's quantile as an `f64`, and whether it is null for lack of values.
    fn quantiles(&self, values: GroupedRanks, outs: &[(f64, FieldSpans)]) -> Result<()>;
}
