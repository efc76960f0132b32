//! The aggregates that users ask for, and the state that each needs.

use crate::data_type::DataType;
use crate::error::{Result, require};
use crate::passes::{Backend, Reading};
use crate::state::{Finish, Source, States, count, distinct, extreme, moments, pick, sum};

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
    /// [`Error::Overflow`](crate::Error::Overflow). Of floats an `f64`. Of flags, how many are set.
    Sum(usize),
    /// An `f64`, of numbers or decimals.
    Mean(usize),
    /// An `f64`, of a sample of numbers or decimals; null for one value. It is within 10^-8 of the exact value, or
    /// infinite if that is too large.
    Variance(usize),
    /// Its square root.
    Stddev(usize),
    /// Of any type but a vector. NaN is above every number; text, bytes and UUIDs go by their unsigned bytes.
    Min(usize),
    /// As `Min`.
    Max(usize),
    /// In the order of the rows and batches.
    First(usize),
    /// As `First`.
    Last(usize),
}

impl Aggregate {
    /// The number of the field that it reads.
    #[doc(hidden)]
    pub fn field(self) -> Option<usize> {
        use Aggregate::*;
        match self {
            CountRows => None,
            Count(field) | CountDistinct(field) | Sum(field) | Mean(field) | Variance(field) | Stddev(field) => {
                Some(field)
            }
            Min(field) | Max(field) | First(field) | Last(field) => Some(field),
        }
    }

    /// What the stored form calls it.
    pub(super) fn name(self) -> &'static str {
        use Aggregate::*;
        match self {
            CountRows => "rows",
            Count(_) => "count",
            CountDistinct(_) => "countDistinct",
            Sum(_) => "sum",
            Mean(_) => "mean",
            Variance(_) => "variance",
            Stddev(_) => "stddev",
            Min(_) => "min",
            Max(_) => "max",
            First(_) => "first",
            Last(_) => "last",
        }
    }

    /// The way back from [`Aggregate::name`].
    pub(super) fn named(name: &str, field: usize) -> Option<Aggregate> {
        use Aggregate::*;
        let all = [|_| CountRows, Count, CountDistinct, Sum, Mean, Variance, Stddev, Min, Max, First, Last];
        all.into_iter().map(|of| of(field)).find(|aggregate| aggregate.name() == name)
    }

    /// Refuses a field of a type that it does not take. `label` is what the error calls the field.
    pub(super) fn check(self, data_type: DataType, label: &str) -> Result<()> {
        use Aggregate::*;
        let (name, is_arithmetic) = (self.name(), matches!(self, Sum(_) | Mean(_) | Variance(_) | Stddev(_)));
        require!(
            !data_type.is_vector() || matches!(self, Count(_) | First(_) | Last(_)),
            "{label} is of type {data_type}, and {name} takes no vectors"
        );
        if !is_arithmetic || matches!((self, data_type), (Sum(_), DataType::Boolean)) {
            return Ok(());
        }
        require!(
            data_type.is_integer()
                || data_type.reading() == Reading::Float
                || matches!(data_type, DataType::Decimal { .. }),
            "{label} is of type {data_type}, and {name} takes only integers, floats and decimals"
        );
        Ok(())
    }

    /// Adds what it needs to the states. It has a source if it has a field.
    pub(super) fn start(self, states: &mut States, backend: &dyn Backend, source: Option<Source>) -> Result<Finish> {
        let Some(source) = source else { return Ok(count::count(states, None)) };
        match self {
            Aggregate::CountRows | Aggregate::Count(_) => Ok(count::count(states, Some(source))),
            Aggregate::CountDistinct(_) => distinct::count_distinct(states, backend, source),
            Aggregate::Sum(_) => sum::sum(states, source),
            Aggregate::Mean(_) => sum::mean(states, source),
            Aggregate::Variance(_) => moments::variance(states, source),
            Aggregate::Stddev(_) => moments::stddev(states, source),
            Aggregate::Min(_) => extreme::min(states, source),
            Aggregate::Max(_) => extreme::max(states, source),
            Aggregate::First(_) => pick::first(states, source),
            Aggregate::Last(_) => pick::last(states, source),
        }
    }
}
