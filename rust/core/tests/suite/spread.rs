//! The variance and the standard deviation, on values that are hard for them, beside exact arithmetic.

use jcuhash::Aggregate::{Stddev, Variance};
use jcuhash::DataType::{self, Decimal, Double, Int, Long, ULong};
use jcuhash::testing::EMULATOR_NAME;
use jcuhash::{Device, Fields, GroupBy};
use rand::Rng;
use rand::seq::SliceRandom;

use crate::group_model::{self, Expected, exact_spread};
use crate::inputs;
use crate::rows::{self, Row, RowType};

crate::tests!(
    integers_are_subtracted_before_they_are_rounded,
    floats_of_any_size_give_the_exact_spread,
    an_outlying_first_value_does_no_harm,
);

/// Each list is a group. Its rows are added in random order and batches, to two group-bys that are then merged.
fn check<const WIDTH: usize>(device: &Device, types: &'static [DataType; 2], groups: &[Vec<[u8; WIDTH]>]) {
    let (random, aggregates) = (&mut inputs::random(61), [Variance(1), Stddev(1)]);
    let row = |key: i32, value: &[u8; WIDTH]| vec![Some(key.to_le_bytes().into()), Some(value.to_vec())];
    let keyed = groups.iter().zip(0..).flat_map(|(values, key)| values.iter().map(move |value| row(key, value)));
    let mut all: Vec<Row> = keyed.collect();
    for _ in 0..3 {
        let parts = [(); 2].map(|()| GroupBy::new(device, &Fields::empty(types).unwrap(), &[0], &aggregates).unwrap());
        for (number, batch) in all.chunks(random.random_range(all.len() / 5 + 1..=all.len())).enumerate() {
            RowType::Frame(types).with_batch(device, batch, |batch| parts[number % 2].add(batch.cast())).unwrap();
        }
        let [merged, other] = parts;
        merged.merge(&other).unwrap();
        group_model::check(types, &all, &[0], &aggregates, rows::read(merged.result().unwrap()));
        all.shuffle(random);
    }
}

fn integers_are_subtracted_before_they_are_rounded(device: &Device) {
    let large = 1_800_000_000_000_000_000;
    let longs = [
        vec![large + 120, large + 130],
        vec![i64::MIN, i64::MAX, 0],
        vec![i64::MIN; 70],
        vec![-large - 1, -large, 1 - large],
    ];
    check(device, &[Int, Long], &longs.map(|group| group.into_iter().map(i64::to_le_bytes).collect()));
    check(device, &[Int, ULong], &[[u64::MAX, u64::MAX - 2, u64::MAX].map(u64::to_le_bytes).into()]);
    check(device, &[Int, Int], &[[i32::MIN, i32::MIN, i32::MIN, i32::MIN, i32::MAX].map(i32::to_le_bytes).into()]);
    let most = 10i128.pow(38) - 1;
    let decimals = [vec![400, 450, 500], vec![most, most - 1, most - 2], [[most; 40], [-most; 40]].concat()];
    let decimals = decimals.map(|group| group.into_iter().map(i128::to_le_bytes).collect());
    check(device, &[Int, Decimal { precision: 38, scale: 2 }], &decimals);
}

fn floats_of_any_size_give_the_exact_spread(device: &Device) {
    let random = &mut inputs::random(62);
    let mut groups = vec![
        vec![1e9 + 1.0, 1e9 + 2.0, 1e9 + 3.0],
        vec![1e15, 1e15 + 0.125, 1e15 + 0.125],
        vec![1e200, 3e200, 8e200],
        [vec![0.0], vec![1e153; 999]].concat(),
        [[3e153; 200], [-3e153; 200]].concat(),
        vec![f64::MAX, f64::MIN, 0.0, 1.0],
        vec![f64::MAX; 9],
        vec![1e-200, 3e-200, 0.0],
        vec![5e-324, 1e-310, 0.0],
        vec![0.0, 1e-300, 1.0, 1e130],
        vec![1.0, f64::INFINITY],
        vec![f64::NEG_INFINITY; 2],
        vec![f64::NAN, 1.0, 2.0],
    ];
    // Each has values around one of the sizes at which a group's scale changes, or around none.
    for exponent in [-400, 400, 0, 1000, -1000] {
        groups.push(
            (0..30)
                .map(|_| random.random_range(-1.0..1.0) * 2f64.powi(exponent + random.random_range(-3..3)))
                .collect(),
        );
    }
    check(
        device,
        &[Int, Double],
        &Vec::from_iter(groups.into_iter().map(|group| group.into_iter().map(f64::to_le_bytes).collect())),
    );
}

/// Plain sums of the distances from that value are off by 10^-7 after 40,000 rows.
fn an_outlying_first_value_does_no_harm(device: &Device) {
    let (batches, rows) = (if device.name() == EMULATOR_NAME { 2 } else { 20 }, 20_000);
    // With many other groups, each row is added to its cell on its own.
    for other_groups in [0, 40_000] {
        let group_by = GroupBy::new(device, &Fields::empty(&[Int, Double]).unwrap(), &[0], &[Variance(1)]).unwrap();
        let add = |keys: Vec<i32>, value: f64| {
            group_by.add(&Fields::of::<i32>(&keys).unwrap().and::<f64>(&vec![value; keys.len()]).unwrap()).unwrap();
        };
        add((0..=other_groups).collect(), 0.0);
        for _ in 0..batches {
            add((0..rows * 5 / 4).map(|row| if row % 5 == 0 { -1 } else { 0 }).collect(), 19.99);
        }
        let values = [(&0f64.to_le_bytes()[..], 1), (&19.99f64.to_le_bytes(), batches * rows as u64)];
        let right = Expected::near(exact_spread(Double, values.into_iter(), false));
        let found = rows::read(group_by.result().unwrap()).into_iter().find(|row| row[0] == Some(vec![0; 4])).unwrap();
        assert!(right.allows(&found[1]), "{found:?} is not {right:?}");
    }
}
