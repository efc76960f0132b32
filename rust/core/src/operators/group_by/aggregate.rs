//! The aggregates that users ask for, and the state that each needs.

use crate::data_type::DataType;
use crate::error::{Result, require};
use crate::passes::{Backend, Reading};
use crate::state::{Finish, Source, States, correlation, count, distinct, extreme, moments, pick, quantile, sum};

/// What a [`GroupBy`](crate::GroupBy) computes for each group, of the field of this number.
///
/// All but `CountRows` skip nulls. For a group without values they give null, or 0 where they count.
#[derive(Clone, Copy, Debug, PartialEq)]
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
    /// The quantile at 0.5.
    Median(usize),
    /// An `f64`, of numbers or decimals, at a share from 0 to 1. It is exact, and linear between two values, as SQL's
    /// `percentile_cont`. NaN is above every number. It keeps twelve bytes for each value.
    Quantile(usize, f64),
    /// Pearson's, an `f64`, of numbers or decimals, over the rows where neither is null. It is null for under two rows,
    /// and if either is constant.
    Correlation(usize, usize),
}

/// A group-by refuses a share that is NaN.
impl Eq for Aggregate {}

impl Aggregate {
    pub(super) fn depends_on_order(&self) -> bool {
        matches!(self, Aggregate::First(_) | Aggregate::Last(_))
    }

    fn fields_mut(&mut self) -> Vec<&mut usize> {
        use Aggregate::*;
        match self {
            CountRows => Vec::new(),
            Count(field) | CountDistinct(field) | Sum(field) | Mean(field) | Variance(field) | Stddev(field) => {
                vec![field]
            }
            Min(field) | Max(field) | First(field) | Last(field) | Median(field) | Quantile(field, _) => vec![field],
            Correlation(x, y) => vec![x, y],
        }
    }

    /// The numbers of the fields that it reads.
    #[doc(hidden)]
    pub fn fields(mut self) -> Vec<usize> {
        self.fields_mut().into_iter().map(|field| *field).collect()
    }

    /// The same for fields that have other numbers.
    pub(super) fn renumbered(mut self, new_number: impl Fn(usize) -> usize) -> Aggregate {
        self.fields_mut().into_iter().for_each(|field| *field = new_number(*field));
        self
    }

    /// What it takes besides its first field: the bits of a share, or the number of a second field.
    #[doc(hidden)]
    pub fn parameter(self) -> Option<u64> {
        match self {
            Aggregate::Quantile(_, share) => Some(share.to_bits()),
            Aggregate::Correlation(_, y) => Some(y as u64),
            _ => None,
        }
    }

    /// The way back from [`Aggregate::parameter`].
    #[doc(hidden)]
    pub fn with_parameter(self, parameter: u64) -> Aggregate {
        match self {
            Aggregate::Quantile(field, _) => Aggregate::Quantile(field, f64::from_bits(parameter)),
            Aggregate::Correlation(x, _) => Aggregate::Correlation(x, parameter as usize),
            _ => self,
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
            Median(_) => "median",
            Quantile(..) => "quantile",
            Correlation(..) => "correlation",
        }
    }

    /// The way back from [`Aggregate::name`]. A parameter is 0.
    pub(super) fn named(name: &str, field: usize) -> Option<Aggregate> {
        use Aggregate::*;
        let plain =
            [Count, CountDistinct, Sum, Mean, Variance, Stddev, Min, Max, First, Last, Median].map(|of| of(field));
        plain.into_iter().chain([CountRows, Quantile(field, 0.0), Correlation(field, 0)]).find(|of| of.name() == name)
    }

    /// Refuses a field of a type that it does not take. `label` is what the error calls the field.
    pub(super) fn check(self, data_type: DataType, label: &str) -> Result<()> {
        use Aggregate::*;
        let name = self.name();
        let is_arithmetic = !matches!(self, Count(_) | CountDistinct(_) | Min(_) | Max(_) | First(_) | Last(_));
        if let Quantile(_, share) = self {
            require!((0.0..=1.0).contains(&share), "the quantile of {label} must be from 0 to 1, not {share}");
        }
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

    /// Adds what it needs to the states, which read fields of these types.
    pub(super) fn start(self, states: &mut States, backend: &dyn Backend, types: &[DataType]) -> Result<Finish> {
        let source = |field| Source { field, data_type: types[field] };
        match self {
            Aggregate::CountRows => Ok(count::count(states, None)),
            Aggregate::Count(field) => Ok(count::count(states, Some(source(field)))),
            Aggregate::CountDistinct(field) => distinct::count_distinct(states, backend, source(field)),
            Aggregate::Sum(field) => sum::sum(states, source(field)),
            Aggregate::Mean(field) => sum::mean(states, source(field)),
            Aggregate::Variance(field) => moments::variance(states, source(field)),
            Aggregate::Stddev(field) => moments::stddev(states, source(field)),
            Aggregate::Min(field) => extreme::min(states, source(field)),
            Aggregate::Max(field) => extreme::max(states, source(field)),
            Aggregate::First(field) => pick::first(states, source(field)),
            Aggregate::Last(field) => pick::last(states, source(field)),
            Aggregate::Median(field) => quantile::quantile(states, backend, source(field), 0.5),
            Aggregate::Quantile(field, share) => quantile::quantile(states, backend, source(field), share),
            Aggregate::Correlation(x, y) => correlation::correlation(states, [source(x), source(y)]),
        }
    }
}
