//! The estimates, and the plans of a write when those are right and when they are wrong.

use std::collections::HashMap;

use super::estimate::{Sketch, distinct_keys};
use super::plan::room_to_ask_for;
use super::reduce::Reduction;
use super::simd::Portable;
use super::slices::{RowValues, Rows};
use super::write::Dice;
use super::*;
use crate::table::Table;
use crate::table::batch::{Duplicates, Rule, Values};
use crate::table::sizing::Sizing;

/// Rows of `groups` equally frequent keys, among them all ones and 0.
fn even_keys(seed: u64, rows: usize, groups: u32) -> Vec<u32> {
    let mut dice = Dice(seed);
    (0..rows).map(|_| dice.roll(groups).wrapping_sub(1)).collect()
}

/// Keys below `groups` whose frequencies follow Zipf's law.
fn skewed_keys(seed: u64, rows: usize, groups: u32) -> Vec<u32> {
    let mut dice = Dice(seed);
    (0..rows).map(|_| f64::from(groups).powf(f64::from(dice.roll(1 << 30)) / f64::from(1 << 30)) as u32).collect()
}

fn model(keys: &[u32], values: &[u64], merge: impl Fn(u64, u64) -> u64) -> HashMap<u32, u64> {
    let mut model = HashMap::new();
    for (&key, &value) in keys.iter().zip(values) {
        model.entry(key).and_modify(|old| *old = merge(*old, value)).or_insert(value);
    }
    model
}

fn contents(pairs: &Pairs) -> HashMap<u32, u64> {
    // SAFETY: `pairs` owns the memory and outlives the slices.
    let (keys, values) = unsafe { (elements::<u32>(pairs.keys.span()), elements::<u64>(pairs.values.span())) };
    let map: HashMap<_, _> = keys.iter().copied().zip(values.iter().copied()).collect();
    assert_eq!(map.len(), keys.len(), "the keys are distinct");
    map
}

#[test]
fn a_reduction_is_right_whatever_it_expects() {
    let cpu = CpuBackend::new(Some(5), Tuning::default());
    let keys = even_keys(1, 40_000, 6000);
    // Positive whole numbers, whose sums are exact and whose bits are in the order of their values.
    let values: Vec<u64> = even_keys(2, keys.len(), 1000).into_iter().map(|n| f64::from(n).to_bits()).collect();
    let input = Rows { keys: &keys, values: RowValues::Column(&values) };
    let check = |rule, merge: fn(u64, u64) -> u64| {
        let expected = model(&keys, &values, merge);
        for (threads, expected_keys) in [(1, 1), (2, 6000), (5, 1), (3, 100_000)] {
            let plan = Reduction { team: Team::new(threads).unwrap(), expected_keys, max_keys: 6000 };
            let pairs = plan.run(&cpu, Portable, input, rule).unwrap().unwrap();
            assert!(contents(&pairs) == expected, "{rule:?} on {threads} threads");
            assert!(Reduction { max_keys: 3000, ..plan }.run(&cpu, Portable, input, rule).unwrap().is_none());
        }
    };
    check(Rule::Last, |_, new| new);
    check(Rule::First, |old, _| old);
    check(Rule::Sum, u64::wrapping_add);
    check(Rule::Min, u64::min);
    check(Rule::Max, u64::max);
    check(Rule::FloatSum, |old, new| (f64::from_bits(old) + f64::from_bits(new)).to_bits());
    check(Rule::FloatMin, u64::min);
    check(Rule::FloatMax, u64::max);
}

#[test]
fn a_sketch_is_close() {
    let cpu = CpuBackend::new(Some(3), Tuning::default());
    for distinct in [1, 100, 5000, 300_000] {
        let narrow: Vec<u32> = (0..2 * distinct).map(|row| row % distinct).collect();
        let wide: Vec<u64> = narrow.iter().map(|&key| u64::from(key) << 32).collect();
        for sketch in [Sketch::of(&cpu, Portable, &narrow), Sketch::of(&cpu, Portable, &wide)] {
            let estimate = sketch.unwrap().distinct();
            assert!(estimate.abs_diff(distinct.into()) <= u64::from(distinct / 8 + 1), "{estimate} for {distinct}");
        }
    }
}

#[test]
fn only_few_keys_are_reduced() {
    let cpu = CpuBackend::new(Some(1), Tuning::default());
    let reduces = |keys: Vec<u32>| Reduction::plan(&cpu, Portable, &keys).unwrap().is_some();
    assert!(reduces(even_keys(1, 400_000, 4)));
    assert!(reduces(even_keys(2, 400_000, 5000)));
    assert!(reduces(skewed_keys(3, 400_000, 10_000)));
    assert!(!reduces((0..400_000).collect()));
    // A sample alone would take these for about 20,000 keys.
    assert!(distinct_keys(&cpu, Portable, &skewed_keys(4, 1_000_000, 1_000_000), 100_000).unwrap() > 100_000);
}

#[test]
fn any_estimate_soon_gives_enough_room() {
    let rows = 1 << 30;
    for total in [0, 1000, 1 << 40] {
        let mut rooms = std::iter::successors(Some(0), |&room| Some(room_to_ask_for(total, 500, rows, room)));
        assert!(rooms.by_ref().take(200).any(|room| room == rows));
    }
}

#[test]
fn a_growing_table_follows_the_model_on_every_plan() {
    for (large_batches, threads) in [(None, 1), (None, 4), (Some(true), 3), (Some(false), 2)] {
        let cpu = CpuBackend::new(Some(threads), Tuning { large_batches, ..Tuning::default() });
        let mut table = Table::new(&cpu, Shape { key: 4, value: 8 }, 0, Sizing::default()).unwrap();
        let batches = [
            even_keys(1, 50_000, 300),
            even_keys(2, 100_000, 30_000),
            even_keys(3, 100_000, 30_000),
            skewed_keys(4, 100_000, 1 << 24),
            even_keys(5, 100_000, 1 << 24),
            even_keys(6, 100, 1 << 24),
        ];
        for keys in &batches {
            let (keys, values) = (Span::of(keys), Values::Constant(1));
            table.write(&cpu, Batch { keys, values, rule: Rule::Sum, duplicates: Duplicates::Allowed }).unwrap();
        }
        let keys = batches.concat();
        let expected = model(&keys, &vec![1; keys.len()], u64::wrapping_add);
        assert!(contents(&table.export(&cpu, Lifetime::Scratch).unwrap()) == expected);
        assert!(table.capacity() <= 3 * table.len());
    }
}
