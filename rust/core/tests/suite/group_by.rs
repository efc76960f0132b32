//! Group-by against a model, and its limits and failures.

use jcuhash::Aggregate::{self, *};
use jcuhash::DataType::{self, *};
use jcuhash::{Column, Device, Error, Fields, Frame, GroupBy, Input, Text, testing};
use rand::Rng;
use rand::rngs::SmallRng;
use rand::seq::{IndexedRandom, SliceRandom};

use crate::rows::{self, Row, RowType};
use crate::{group_model, inputs};

crate::tests!(
    numbers_by_few_and_many_groups,
    values_of_any_type_are_picked_and_counted,
    one_integer_key_with_one_aggregate,
    nulls_may_come_only_in_a_later_batch,
    sums_are_exact_or_an_error,
    sums_of_every_magnitude_by_any_number_of_groups,
    quantiles_and_correlations_of_extreme_numbers,
    a_sum_of_flags_counts_those_that_are_set,
    without_rows_only_the_group_of_no_keys_is_there,
    a_failed_add_changes_nothing,
    memory_follows_the_groups,
    what_cannot_be_aggregated_is_refused,
);

const MONEY: DataType = Decimal { precision: 30, scale: 2 };
pub const NUMBERS: &[DataType] = &[Int, Byte, UInt, Long, Float, Double, MONEY];
pub const ANY: &[DataType] = &[String, Short, Boolean, Bytes, Uuid, Double, MONEY, ULong, Date];

/// Rows of [`NUMBERS`] whose sums fit. One in `null_share` of the values is null.
pub fn numbers(random: &mut SmallRng, keys: impl Iterator<Item = i32>, null_share: u32) -> Vec<Row> {
    let row = |key: i32| {
        let (bits, is_small) = (random.random::<i128>(), random.random());
        let cut = |kept: u32| (bits >> (128 - if is_small { 5 } else { kept })).to_le_bytes();
        let float = if random.random_ratio(1, 9000) { f64::NAN } else { (bits as i16).into() };
        let values = [
            cut(8)[..1].to_vec(),
            cut(32)[..4].to_vec(),
            cut(45)[..8].to_vec(),
            (float as f32 / 7.0).to_le_bytes().into(),
            (float / 3.0).to_le_bytes().into(),
            cut(95).into(),
        ];
        let values = values.map(|value| (!random.random_ratio(1, null_share)).then_some(value));
        [Some(key.to_le_bytes().into())].into_iter().chain(values).collect()
    };
    keys.map(row).collect()
}

/// Adds the rows in batches of these lengths, and checks the result after each.
pub fn add_and_check(
    device: &Device,
    types: &'static [DataType],
    rows: &[Row],
    batches: &[usize],
    keys: &[usize],
    aggregates: &[Aggregate],
) {
    let group_by = GroupBy::new(device, &Fields::empty(types).unwrap(), keys, aggregates).unwrap();
    let mut done = 0;
    for &len in batches {
        RowType::Frame(types).with_batch(device, &rows[done..done + len], |batch| group_by.add(batch.cast())).unwrap();
        done += len;
        let result = rows::read(group_by.result().unwrap());
        assert_eq!(group_by.len(), result.len() as u64);
        group_model::check(types, &rows[..done], keys, aggregates, result);
    }
}

pub fn run_and_check(
    device: &Device,
    types: &'static [DataType],
    rows: &[Row],
    keys: &[usize],
    aggregates: &[Aggregate],
) {
    let result =
        RowType::Frame(types).with_batch(device, rows, |batch| GroupBy::run(device, batch.cast(), keys, aggregates));
    group_model::check(types, rows, keys, aggregates, rows::read(result.unwrap()));
}

/// Takes each kernel that has shared memory through its work once.
pub fn tour(device: &Device) {
    let random = &mut inputs::random(51);
    for rows in
        [numbers(random, (0..1200).map(|row| row % 7), 9), numbers(random, (0..9000).map(|row| row * 9 / 10), 9)]
    {
        run_and_check(device, NUMBERS, &rows, &[0], &[Sum(6), Stddev(5), Min(3), Max(6), Median(2)]);
    }
}

fn numbers_by_few_and_many_groups(device: &Device) {
    let random = &mut inputs::random(52);
    let aggregates = [
        CountRows,
        Sum(1),
        Mean(2),
        Sum(3),
        Sum(4),
        Mean(5),
        Sum(6),
        Mean(6),
        Variance(3),
        Stddev(4),
        Min(1),
        Max(2),
        Max(3),
        Min(4),
        Max(5),
        Count(5),
        Variance(6),
        Stddev(2),
        Median(4),
        Quantile(6, 0.9),
        Correlation(1, 3),
        Correlation(6, 2),
        Quantile(4, 1.0),
        Quantile(1, 0.0),
    ];
    let skewed = Vec::from_iter((0..9000).map(|_| 9000f64.powf(random.random()) as i32));
    let shapes = [
        (0..9000).map(|row| row % 3).collect(),
        (0..9000).map(|row| row / 40).collect(),
        skewed,
        inputs::uniform(random, 9000, 3000, 4).iter().map(|&key| key as i32).collect(),
    ];
    for (shape, keys) in shapes.into_iter().enumerate() {
        let rows = numbers(random, keys.into_iter(), 5);
        let some = Vec::from_iter(aggregates.into_iter().skip(shape % 2).step_by(2));
        add_and_check(device, NUMBERS, &rows, &[8500, 500], &[0], &some);
    }
    run_and_check(device, NUMBERS, &numbers(random, 0..2000, 5), &[], &aggregates);
}

fn values_of_any_type_are_picked_and_counted(device: &Device) {
    let random = &mut inputs::random(53);
    let population = RowType::Frame(ANY).population(random, 900);
    for (keys, fields) in [(&[0][..], [3, 4, 5]), (&[2, 1], [0, 6, 7]), (&[], [0, 2, 8]), (&[5, 4, 8], [3, 1, 6])] {
        let aggregates = fields.map(|at| [Min(at), Max(at), First(at), Last(at), CountDistinct(at)]).concat();
        add_and_check(device, ANY, &rows::draw(random, &population, 1400), &[700, 0, 1, 699], keys, &aggregates);
    }
    run_and_check(device, ANY, &population, &[3, 0], &[]);
}

fn one_integer_key_with_one_aggregate(device: &Device) {
    let rows = numbers(&mut inputs::random(54), (0..3000).map(|row| row * row % 701 - 1), u32::MAX);
    for aggregate in [CountRows, Sum(3), Sum(5), Min(3), Max(0), Max(5)] {
        run_and_check(device, NUMBERS, &rows, &[0], &[aggregate]);
    }
}

fn nulls_may_come_only_in_a_later_batch(device: &Device) {
    let random = &mut inputs::random(55);
    let mut rows =
        [numbers(random, 0..300, u32::MAX), numbers(random, 200..500, 2), numbers(random, 450..600, u32::MAX)].concat();
    (rows[310][0], rows[590][0]) = (None, None);
    for aggregates in [&[Sum(3), Min(5)][..], &[Mean(1), Count(2)]] {
        add_and_check(device, NUMBERS, &rows, &[300, 300, 150], &[0], aggregates);
    }
}

fn only<T: jcuhash::Element>(result: &Column<Frame>, field: usize) -> T {
    let values = result.input().field_at::<T>(field).unwrap().to_vec().unwrap();
    assert_eq!(values.len(), 1);
    values[0]
}

fn sums_are_exact_or_an_error(device: &Device) {
    fn run<T: jcuhash::Element>(device: &Device, values: &[T], aggregate: Aggregate) -> jcuhash::Result<Column<Frame>> {
        let keys = vec![7; values.len()];
        GroupBy::run(device, &Fields::of::<i32>(&keys)?.and::<T>(values)?.named(["key", "amount"]), &[0], &[aggregate])
    }
    let overflows =
        |result: jcuhash::Result<_>| matches!(result, Err(Error::Overflow(cause)) if cause.contains("\"amount\""));
    assert_eq!(only::<i64>(&run(device, &[1_100_000_000; 2], Sum(1)).unwrap(), 1), 2_200_000_000);
    assert_eq!(
        only::<i64>(&run(device, &[i64::MAX, i64::MAX, i64::MIN, i64::MIN, i64::MIN, 2], Sum(1)).unwrap(), 1),
        i64::MIN
    );
    assert!(overflows(run(device, &[i64::MAX; 2], Sum(1))) && overflows(run(device, &[i64::MIN, -1], Sum(1))));
    assert!(overflows(run(device, &[u64::MAX], Sum(1))) && overflows(run(device, &[i64::MIN; 2], Sum(1))));
    assert_eq!(only::<f64>(&run(device, &[i64::MAX; 4096], Mean(1)).unwrap(), 1), i64::MAX as f64);
    assert_eq!(only::<f64>(&run(device, &[u64::MAX; 4096], Mean(1)).unwrap(), 1), u64::MAX as f64);

    let (device, mut ints) = (&crate::sums::with_short_chunks(device), vec![i32::MIN; 3000]);
    ints[2000..].fill(i32::MAX);
    assert_eq!(only::<i64>(&run(device, &ints, Sum(1)).unwrap(), 1), ints.iter().copied().map(i64::from).sum());

    let most = 10i128.pow(38) - 1;
    let swing = [[most; 500], [-most; 500]].concat();
    assert_eq!(only::<i128>(&run(device, &swing[1..], Sum(1)).unwrap(), 1), -most);
    assert!(overflows(run(device, &[most, 1], Sum(1))) && overflows(run(device, &swing[500..], Sum(1))));
    assert!((only::<f64>(&run(device, &swing[500..], Mean(1)).unwrap(), 1) / 1e38 + 1.0).abs() < 1e-12);

    let group_by = GroupBy::new(device, &Fields::empty(&[Long]).unwrap(), &[], &[Sum(0)]).unwrap();
    group_by.add(&Fields::of::<i64>(&[i64::MAX, 5]).unwrap()).unwrap();
    assert!(matches!(group_by.result(), Err(Error::Overflow(_))));
    group_by.add(&Fields::of::<i64>(&[-6]).unwrap()).unwrap();
    assert_eq!(only::<i64>(&group_by.result().unwrap(), 0), i64::MAX - 1);
}

/// Most rows belong to the first two groups, which get nearly the greatest and the least number of so many bits. So each width in
/// which a pass may add them up is met at its limit. Where only odd rows have a value, an evenly spaced sample sees none.
fn sums_of_every_magnitude_by_any_number_of_groups(device: &Device) {
    const ROWS: i32 = 8192;
    for (bits, groups) in (48..56).chain([63, 64, 65, 100]).zip([30, 60, 120, 250, 1000, 3000].into_iter().cycle()) {
        for (groups, only_odd_rows) in [(groups, false), (groups, true), (3500, false), (3500, true)] {
            let keys = Vec::from_iter((0..ROWS).map(|row| if row < groups { row } else { row / 4096 % 2 }));
            let values = Vec::from_iter(keys.iter().zip(0..).map(|(&key, row)| match key {
                _ if only_odd_rows && row % 2 == 0 => 0,
                0 => (1 << bits) - 9,
                1 => 9 - (1 << bits),
                _ => i128::from(key - 40) << (key % 90),
            }));
            let mut expected = vec![0; groups as usize];
            keys.iter().zip(&values).for_each(|(&key, value)| expected[key as usize] += value);

            let rows = Fields::of::<i32>(&keys).unwrap().and::<i128>(&values).unwrap();
            let result = GroupBy::run(device, &rows, &[0], &[Sum(1)]).unwrap();
            let keys = result.input().field_at::<i32>(0).unwrap().to_vec().unwrap();
            let sums = result.input().field_at::<i128>(1).unwrap().to_vec().unwrap();
            assert_eq!(keys.len(), expected.len());
            assert!(keys.iter().map(|&key| expected[key as usize]).eq(sums), "{bits} bits in {groups} groups");
        }
    }
}

fn quantiles_and_correlations_of_extreme_numbers(device: &Device) {
    const TYPES: &[DataType] = &[Int, Double, Long, Decimal { precision: 38, scale: -3 }];
    let floats: [&[f64]; 8] = [
        &[f64::MAX, f64::MIN, 1e308],
        &[1e-320, 3e-322, 0.0, -0.0],
        &[1e15, 1e15 + 1.0, 1e15 + 3.0],
        &[1e200, 1.0, 2.0, 1e-200],
        &[0.1],
        &[f64::INFINITY, f64::NEG_INFINITY, 1.0],
        &[f64::NAN, -f64::NAN, 5.0, f64::INFINITY],
        &[0.0, -0.0],
    ];
    let longs: [&[i64]; 3] = [&[i64::MAX, i64::MAX - 1, i64::MAX - 5], &[i64::MIN, i64::MAX, 0], &[7]];
    let (random, greatest) = (&mut inputs::random(57), 10i128.pow(38) - 1);
    let decimals: [&[i128]; 2] = [&[greatest, greatest - 1, greatest - 3], &[greatest, -greatest, 1]];
    let mut row = |group: usize| -> Row {
        let cells = [
            (group as i32).to_le_bytes().to_vec(),
            floats[group % 8].choose(random).unwrap().to_le_bytes().into(),
            longs[group % 3].choose(random).unwrap().to_le_bytes().into(),
            decimals[group / 8 % 2].choose(random).unwrap().to_le_bytes().into(),
        ];
        cells.map(Some).into()
    };
    // The first groups have one row, the next two, and so on.
    let mut rows = Vec::from_iter((0..120).flat_map(|group| vec![group; 1 + group / 24 * group / 24]).map(&mut row));
    rows.shuffle(random);
    let aggregates = [
        Median(1),
        Quantile(1, 0.3),
        Median(2),
        Quantile(3, 0.75),
        Correlation(1, 2),
        Correlation(2, 3),
        Correlation(1, 1),
    ];
    add_and_check(device, TYPES, &rows, &[300, rows.len() - 300], &[0], &aggregates);
}

fn a_sum_of_flags_counts_those_that_are_set(device: &Device) {
    let result = GroupBy::run(device, &Fields::of::<bool>(&[true, false, true]).unwrap(), &[], &[Sum(0)]).unwrap();
    assert_eq!(only::<i64>(&result, 0), 2);
}

fn without_rows_only_the_group_of_no_keys_is_there(device: &Device) {
    for keys in [&[][..], &[0], &[1, 0]] {
        run_and_check(
            device,
            ANY,
            &[],
            keys,
            &[CountRows, Sum(1), Min(0), Max(1), CountDistinct(3), Stddev(5), Median(1), Correlation(1, 5)],
        );
    }
    let counted = GroupBy::run(device, &Fields::of::<Text>(&["a", "b"]).unwrap(), &[], &[CountRows]).unwrap();
    assert_eq!(only::<i64>(&counted, 0), 2);
}

/// Whether for lack of memory at any point, or for a row that is refused in its last chunk.
fn a_failed_add_changes_nothing(device: &Device) {
    let (random, aggregates) = (
        &mut inputs::random(56),
        [Sum(1), Last(0), Min(3), CountDistinct(8), Variance(1), Median(1), Correlation(1, 7)],
    );
    let population = RowType::Frame(ANY).population(random, 200);
    let mut rows = rows::draw(random, &population, 170);
    rows[..50].iter_mut().for_each(|row| row[1] = Some(vec![3, 0]));
    let mut invalid = rows[50..].to_vec();
    invalid[119][0] = Some(vec![0xff]);
    for batch_rows in [64, 1024] {
        let device = &testing::tuned(device, testing::Tuning { batch_rows, ..testing::tuning(device) });
        let group_by = GroupBy::new(device, &Fields::empty(ANY).unwrap(), &[7], &aggregates).unwrap();
        let check = |group_by: &GroupBy, rows| {
            group_model::check(ANY, rows, &[7], &aggregates, rows::read(group_by.result().unwrap()))
        };
        for (from, to) in [(0, 50), (50, 170)] {
            let refused = RowType::Frame(ANY).with_host_batch(&invalid, |batch| group_by.add(batch.cast()));
            assert!(matches!(refused, Err(Error::InvalidArgument(cause)) if cause.contains("row 119")));
            check(&group_by, &rows[..from]);
            RowType::Frame(ANY).with_batch(device, &rows[from..to], |batch| {
                let mut allocations = 0;
                while testing::with_failing_allocation(allocations, || group_by.add(batch.cast())).0.is_err() {
                    check(&group_by, &rows[..from]);
                    allocations += random.random_range(1..30);
                }
            });
            check(&group_by, &rows[..to]);
        }
    }
}

fn memory_follows_the_groups(device: &Device) {
    let (keys, mut most) = (Vec::from_iter((0..300).map(|row| row % 100)), [0; 2]);
    let group_by = GroupBy::new(device, &Fields::empty(&[Int, String]).unwrap(), &[0], &[Last(1), Max(1)]).unwrap();
    for batch in 0..24 {
        let texts = Vec::from_iter((0..300).map(|row| format!("{:060}", 300 * batch + row)));
        group_by.add(&Fields::of::<i32>(&keys).unwrap().and::<Text>(&texts).unwrap()).unwrap();
        most[batch / 12] = most[batch / 12].max(group_by.bytes());
    }
    // Shares compact their texts at moments that depend on the hash. Keeping all texts would double the bytes.
    assert!(most[1] <= most[0] + most[0] / 8, "{most:?}");
    let result = group_by.result().unwrap();
    let greatest = result.input().field_at::<Text>(2).unwrap().to_strings().unwrap().into_iter().max();
    assert_eq!(greatest, Some(Some(format!("{:060}", 7199))));
}

fn what_cannot_be_aggregated_is_refused(device: &Device) {
    let like = Fields::empty(ANY).unwrap().named(["city"]);
    let cause = |keys: &[usize], aggregate| GroupBy::new(device, &like, keys, &[aggregate]).err().unwrap().to_string();
    assert_eq!(
        cause(&[1], Sum(0)),
        "the column \"city\" is of type STRING, and sum takes only integers, floats and decimals"
    );
    assert!(cause(&[1], Variance(2)).contains("BOOLEAN") && cause(&[], Mean(8)).contains("DATE"));
    assert!(cause(&[], Median(0)).contains("STRING") && cause(&[], Correlation(1, 8)).contains("DATE"));
    assert!([-0.1, 1.5, f64::NAN].iter().all(|&share| cause(&[], Quantile(1, share)).contains("from 0 to 1")));
    assert!(cause(&[], Correlation(1, 9)).contains("no field 9"));
    assert!(cause(&[1, 1], CountRows).contains("twice") && cause(&[], Min(9)).contains("no field 9"));
    let group_by = GroupBy::new(device, &like, &[0], &[]).unwrap();
    let other = Fields::of::<i32>(Input::from(&[1])).unwrap();
    assert_eq!(group_by.add(&other), Err(Error::InvalidArgument("field 0 must be of type STRING, not INT".into())));
}
