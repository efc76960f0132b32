//! What each aggregate should give, computed from a group's values in the plainest way.

use std::cmp::Ordering;
use std::collections::{BTreeMap, BTreeSet};

use jcuhash::{Aggregate, DataType};
use num_bigint::BigInt;
use num_rational::BigRational;
use num_traits::{Pow, ToPrimitive};

use crate::rows::{Cell, Row, RowType};

/// An integer, a decimal or a flag.
pub fn integer(data_type: DataType, bytes: &[u8]) -> i128 {
    use DataType::*;
    let is_negative = !matches!(data_type, Boolean | UByte | UShort | UInt | ULong) && bytes[bytes.len() - 1] >= 0x80;
    bytes.iter().rfold(-i128::from(is_negative), |number, &byte| number << 8 | i128::from(byte))
}

fn float(data_type: DataType, bytes: &[u8]) -> f64 {
    match data_type {
        DataType::Float => f32::from_le_bytes(bytes.try_into().unwrap()).into(),
        DataType::Double => f64::from_le_bytes(bytes.try_into().unwrap()),
        _ => integer(data_type, bytes) as f64,
    }
}

pub fn order(data_type: DataType, a: &[u8], b: &[u8]) -> Ordering {
    let last_if_nan = |bytes| Some(float(data_type, bytes)).filter(|number| !number.is_nan()).unwrap_or(f64::NAN);
    match data_type {
        DataType::Float | DataType::Double => last_if_nan(a).total_cmp(&last_if_nan(b)),
        DataType::String | DataType::Bytes | DataType::Uuid => a.cmp(b),
        _ => integer(data_type, a).cmp(&integer(data_type, b)),
    }
}

#[derive(Debug)]
pub enum Expected {
    Exactly(Cell),
    /// An `f64`, and how far off it may be.
    Near(f64, f64),
    /// A float that is NaN.
    Nan,
}

/// A number as a whole multiple of its type's unit, if it is finite. That of floats is 2^-1074.
fn units(data_type: DataType, bytes: &[u8]) -> Option<BigInt> {
    if !matches!(data_type, DataType::Float | DataType::Double) {
        return Some(BigInt::from(integer(data_type, bytes)));
    }
    BigRational::from_float(float(data_type, bytes)).map(|number| (number.numer() << 1074) / number.denom())
}

fn divisor(data_type: DataType) -> f64 {
    if let DataType::Decimal { scale, .. } = data_type { 10f64.powi(scale.into()) } else { 1.0 }
}

fn quantile(data_type: DataType, mut values: Vec<&[u8]>, share: f64) -> Expected {
    values.sort_by(|a, b| order(data_type, a, b));
    let position = share * (values.len() - 1) as f64;
    let [low, high] =
        [position.floor(), position.ceil()].map(|at| float(data_type, values[at as usize]) / divisor(data_type));
    let between = if low == high { low } else { low * (1.0 - position.fract()) + high * position.fract() };
    Expected::Near(
        between,
        if between.is_finite() { 1e-14 * low.abs().max(high.abs()) + f64::from_bits(2) } else { 0.0 },
    )
}

/// Only the result is rounded.
fn correlation(types: [DataType; 2], pairs: Vec<[&[u8]; 2]>) -> Expected {
    let (count, mut sums) = (pairs.len(), [const { BigInt::ZERO }; 5]);
    for pair in &pairs {
        let [Some(x), Some(y)] = [0, 1].map(|axis| units(types[axis], pair[axis])) else {
            let is_constant = |axis: usize| {
                pairs.iter().all(|other| other[axis] == pair[axis]) && units(types[axis], pair[axis]).is_some()
            };
            return if count < 2 || is_constant(0) || is_constant(1) { Expected::Exactly(None) } else { Expected::Nan };
        };
        sums.iter_mut().zip([&x * &x, &y * &y, &x * &y, x, y]).for_each(|(sum, term)| *sum += term);
    }
    let [xx, yy, xy, x, y] = sums;
    let (spreads, product) = ((count * xx - &x * &x) * (count * yy - &y * &y), count * xy - x * y);
    if spreads == BigInt::ZERO {
        return Expected::Exactly(None);
    }
    let size = BigRational::new_raw(&product * &product, spreads).to_f64().unwrap().sqrt();
    Expected::Near(if product < BigInt::ZERO { -size } else { size }, 1e-8)
}

/// The variance of a sample or its root, of values that each come so many times. Only the result is rounded.
pub fn exact_spread<'a>(data_type: DataType, values: impl Iterator<Item = (&'a [u8], u64)>, root: bool) -> f64 {
    let unit = match data_type {
        DataType::Float | DataType::Double => BigRational::from(BigInt::from(2)).pow(-1074),
        DataType::Decimal { scale, .. } => BigRational::from(BigInt::from(10)).pow(-i32::from(scale)),
        _ => BigRational::from(BigInt::from(1)),
    };
    let (mut count, mut sum, mut squares) = (BigInt::ZERO, BigInt::ZERO, BigInt::ZERO);
    for (bytes, times) in values {
        let Some(units) = units(data_type, bytes) else { return f64::NAN };
        (count, squares, sum) = (count + times, squares + &units * &units * times, sum + &units * times);
    }
    let (numerator, denominator) = (&count * squares - &sum * &sum, &count * (&count - 1));
    let rounded = |above: BigInt, below: BigInt| BigRational::new_raw(above, below).to_f64().unwrap();
    if root {
        // The root of a number that is 2^400 times as large has 200 more bits.
        let scaled: BigInt = (numerator << 400) / denominator;
        rounded(scaled.sqrt() * unit.numer(), unit.denom() << 200)
    } else {
        rounded(numerator * unit.numer() * unit.numer(), denominator * unit.denom() * unit.denom())
    }
}

impl Expected {
    /// Within the error that a variance may have. One that is infinite must be just that.
    pub fn near(spread: f64) -> Expected {
        Expected::Near(spread, if spread.is_finite() { 1e-8 * spread + f64::from_bits(2) } else { 0.0 })
    }

    pub fn allows(&self, found: &Cell) -> bool {
        let number = |bytes: &Vec<u8>| float(if bytes.len() == 4 { DataType::Float } else { DataType::Double }, bytes);
        match (self, found.as_ref().map(|bytes| move || number(bytes))) {
            (Expected::Exactly(cell), _) => cell == found,
            (&Expected::Near(right, margin), Some(found)) => {
                found() == right || (found() - right).abs() <= margin || (found().is_nan() && right.is_nan())
            }
            (Expected::Nan, Some(found)) => found().is_nan(),
            (_, None) => false,
        }
    }
}

fn expected(types: &[DataType], rows: &[&Row], aggregate: Aggregate) -> Expected {
    use Aggregate::*;
    let count = |count: usize| Expected::Exactly(Some((count as i64).to_le_bytes().into()));
    let at = match aggregate.fields()[..] {
        [] => return count(rows.len()),
        [x, y] => {
            let pairs = rows.iter().filter_map(|row| Some([row[x].as_deref()?, row[y].as_deref()?]));
            return correlation([types[x], types[y]], pairs.collect());
        }
        ref fields => fields[0],
    };
    let (of, values) = (types[at], Vec::from_iter(rows.iter().filter_map(|row| row[at].as_deref())));
    let (len, is_float) = (values.len() as f64, matches!(of, DataType::Float | DataType::Double));
    let floats = || values.iter().map(|bytes| float(of, bytes));
    let sum = |divisor: f64| {
        Expected::Near(floats().sum::<f64>() / divisor, 1e-9 * floats().map(f64::abs).sum::<f64>() / divisor)
    };
    let extreme = |value: Option<&&[u8]>| match value {
        Some(bytes) if is_float && float(of, bytes).is_nan() => Expected::Nan,
        value => Expected::Exactly(value.map(|bytes| bytes.to_vec())),
    };
    match aggregate {
        Count(_) => count(values.len()),
        CountDistinct(_) => count(
            BTreeSet::from_iter(values.iter().map(|bytes| RowType::Single(of).key(&vec![Some(bytes.to_vec())]))).len(),
        ),
        _ if values.is_empty() => Expected::Exactly(None),
        Sum(_) if is_float => sum(1.0),
        Sum(_) => {
            let total: i128 = values.iter().map(|bytes| integer(of, bytes)).sum();
            Expected::Exactly(Some(total.to_le_bytes()[..of.width().max(8) as usize].into()))
        }
        Mean(_) => sum(len * divisor(of)),
        Median(_) => quantile(of, values, 0.5),
        Quantile(_, share) => quantile(of, values, share),
        Variance(_) | Stddev(_) if values.len() == 1 => Expected::Exactly(None),
        Variance(_) | Stddev(_) => {
            let spread = exact_spread(of, values.iter().map(|&bytes| (bytes, 1)), aggregate == Stddev(at));
            Expected::near(spread)
        }
        Min(_) => extreme(values.iter().min_by(|a, b| order(of, a, b))),
        Max(_) => extreme(values.iter().max_by(|a, b| order(of, a, b))),
        First(_) => Expected::Exactly(values.first().map(|bytes| bytes.to_vec())),
        Last(_) => Expected::Exactly(values.last().map(|bytes| bytes.to_vec())),
        other => panic!("the model lacks {other:?}"),
    }
}

/// Checks the result of grouping rows of these types.
pub fn check(types: &'static [DataType], rows: &[Row], keys: &[usize], aggregates: &[Aggregate], result: Vec<Row>) {
    let mut groups = BTreeMap::<Row, Vec<&Row>>::from_iter(keys.is_empty().then(Default::default));
    for row in rows {
        let canonical = RowType::Frame(types).key(row);
        groups.entry(keys.iter().map(|&key| canonical[key].clone()).collect()).or_default().push(row);
    }
    assert_eq!(result.len(), groups.len(), "the groups by {keys:?}");
    for row in result {
        let (key, found) = row.split_at(keys.len());
        let rows = groups.remove(key).unwrap_or_else(|| panic!("the group {key:?} is unknown, or comes twice"));
        assert_eq!(found.len(), aggregates.len());
        for (&aggregate, found) in aggregates.iter().zip(found) {
            let right = expected(types, &rows, aggregate);
            assert!(right.allows(found), "{aggregate:?} of {key:?} is {found:?}, not {right:?}");
        }
    }
}
