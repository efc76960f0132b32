//! The aggregates that users ask for, and what each needs to be kept.

use crate::column::{DataType, MAX_PRECISION};
use crate::error::{Result, require};
use crate::table::aggregate::{Choice, Outcome};
use crate::table::field::Reading;

/// What a [`GroupBy`](crate::GroupBy) computes for each group, of the field of this number.
///
/// All but `CountRows` skip nulls. For a group without values they give null, or 0 where they count.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Aggregate {
    /// An `i64`, as are the next two.
    CountRows,
    /// The values that are not null.
    Count(usize),
    /// The values that differ as keys.
    CountDistinct(usize),
    /// Of integers the exact `i64`, and of decimals the exact one of 38 digits: else an
    /// [`Error::Overflow`](crate::Error::Overflow). Of floats an `f64`.
    Sum(usize),
    /// An `f64`, of numbers or decimals.
    Mean(usize),
    /// An `f64`, of a sample of numbers; null for one value.
    Variance(usize),
    /// Its square root.
    Stddev(usize),
    /// Of any type. NaN is above every number; text, bytes and UUIDs go by their unsigned bytes.
    Min(usize),
    /// As `Min`.
    Max(usize),
    /// In the order of the rows and batches.
    First(usize),
    /// As `First`.
    Last(usize),
}

/// What is kept for each group. Aggregates that need the same share it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kept {
    Rows,
    Nulls(usize),
    IntegerSum(usize),
    FloatSum(usize),
    /// The sum of the distances from a shift, that of their squares, and the shift.
    Distances(usize),
    Least(usize),
    Greatest(usize),
    Picked(usize, Choice),
    Distinct(usize),
}

/// How one aggregate is computed.
#[derive(Clone)]
pub struct Plan {
    pub kept: Kept,
    /// `None` if what is kept is the result.
    pub outcome: Option<Outcome>,
    pub field: Option<usize>,
    pub result_type: DataType,
    /// What errors call the field.
    pub label: String,
}

impl Aggregate {
    pub(super) fn field(self) -> Option<usize> {
        use Aggregate::*;
        match self {
            CountRows => None,
            Count(field) | CountDistinct(field) | Sum(field) | Mean(field) | Variance(field) | Stddev(field) => {
                Some(field)
            }
            Min(field) | Max(field) | First(field) | Last(field) => Some(field),
        }
    }

    /// For a field of this type, which is number `at` among those that are read.
    pub(super) fn plan(self, at: usize, of: DataType, label: String) -> Result<Plan> {
        use DataType::{Decimal, Double, Long};
        let (is_float, is_wide) = (of.reading() == Reading::Float, of.width() > 8);
        let takes_decimals = matches!(self, Aggregate::Sum(_) | Aggregate::Mean(_));
        require!(
            !(takes_decimals || matches!(self, Aggregate::Variance(_) | Aggregate::Stddev(_)))
                || of.is_integer()
                || is_float
                || (takes_decimals && matches!(of, Decimal { .. })),
            "{label} is of type {of}, and {} takes only {}",
            format!("{self:?}").to_lowercase().split('(').next().unwrap_or_default(),
            if takes_decimals { "integers, floats and decimals" } else { "integers and floats" }
        );
        let exact_sum = |limit| Some(Outcome::IntegerSum { limit });
        let (kept, outcome, result_type) = match (self, of) {
            (Aggregate::CountRows | Aggregate::Count(_), _) => (Kept::Rows, Some(Outcome::Count), Long),
            (Aggregate::CountDistinct(_), _) => (Kept::Distinct(at), None, Long),
            (Aggregate::Sum(_), _) if is_float => (Kept::FloatSum(at), Some(Outcome::FloatSum), Double),
            (Aggregate::Sum(_), Decimal { scale, .. }) => (
                Kept::IntegerSum(at),
                exact_sum(10u128.pow(MAX_PRECISION.into())),
                Decimal { precision: MAX_PRECISION, scale },
            ),
            (Aggregate::Sum(_), _) => (Kept::IntegerSum(at), exact_sum(1 << 63), Long),
            (Aggregate::Mean(_), _) if is_float => (Kept::FloatSum(at), Some(Outcome::FloatMean), Double),
            (Aggregate::Mean(_), _) => {
                let divisor = if let Decimal { scale, .. } = of { 10f64.powi(scale.into()) } else { 1.0 };
                (Kept::IntegerSum(at), Some(Outcome::IntegerMean { divisor }), Double)
            }
            (Aggregate::Variance(_), _) => (Kept::Distances(at), Some(Outcome::Variance), Double),
            (Aggregate::Stddev(_), _) => (Kept::Distances(at), Some(Outcome::Deviation), Double),
            (Aggregate::Min(_), _) if is_wide => (Kept::Picked(at, Choice::Least), None, of),
            (Aggregate::Max(_), _) if is_wide => (Kept::Picked(at, Choice::Greatest), None, of),
            (Aggregate::Min(_), _) => (Kept::Least(at), Some(Outcome::Least(of.reading())), of),
            (Aggregate::Max(_), _) => (Kept::Greatest(at), Some(Outcome::Greatest(of.reading())), of),
            (Aggregate::First(_), _) => (Kept::Picked(at, Choice::First), None, of),
            (Aggregate::Last(_), _) => (Kept::Picked(at, Choice::Last), None, of),
        };
        Ok(Plan { kept, outcome, field: self.field().map(|_| at), result_type, label })
    }
}

impl Plan {
    /// Whether it needs each group's number of rows even if no value is null.
    pub fn needs_rows(&self) -> bool {
        use Outcome::*;
        matches!(self.outcome, Some(Count | IntegerMean { .. } | FloatMean | Variance | Deviation))
    }
}
