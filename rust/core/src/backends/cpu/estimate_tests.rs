//! Samples and sketches, and writes whose estimates are right or wrong.

use std::collections::HashMap;

use super::write::Dice;
use super::*;
use crate::layout::Shape;
use crate::layout::seed::fix_random_seeds;
use crate::memory::Pairs;
use crate::passes::{Batch, Duplicates, Estimate, Forced, RepeatPasses, Rule, Values};
use crate::table::Table;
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
    let cpu = CpuBackend::new(Some(5), Tuning { forced: Forced::large_paths(true), ..Tuning::default() });
    let keys = even_keys(1, 40_000, 6000);
    // Positive whole numbers, whose sums are exact and whose bits are in the order of their values.
    let values: Vec<u64> = even_keys(2, keys.len(), 1000).into_iter().map(|n| f64::from(n).to_bits()).collect();
    let check = |rule, merge: fn(u64, u64) -> u64| {
        let expected = model(&keys, &values, merge);
        let (keys, values) = (Span::of(&keys), Values::Column(Span::of(&values)));
        for expected_keys in [1, 1000, 6000, 100_000] {
            let estimate = Estimate { sketched_keys: Some(expected_keys), ..Estimate::default() };
            let pairs =
                cpu.reduce(Batch { keys, values, rule, duplicates: Duplicates::Expected }, 8, estimate).unwrap();
            assert!(contents(&pairs) == expected, "{rule:?}, expecting {expected_keys} keys");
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
    fix_random_seeds(0);
    let cpu = CpuBackend::new(Some(3), Tuning::default());
    for distinct in [1, 100, 5000, 300_000] {
        let narrow: Vec<u32> = (0..2 * distinct).map(|row| row % distinct).collect();
        let wide: Vec<u64> = narrow.iter().map(|&key| u64::from(key) << 32).collect();
        for keys in [Span::of(&narrow), Span::of(&wide)] {
            let estimate = cpu.sketch(keys).unwrap();
            assert!(estimate.abs_diff(distinct.into()) <= u64::from(distinct / 8 + 1), "{estimate} for {distinct}");
        }
    }
}

#[test]
fn a_sample_tells_how_keys_repeat() {
    fix_random_seeds(0);
    let cpu = CpuBackend::new(Some(1), Tuning::default());
    let sample = |keys: Vec<u32>| cpu.sample(Span::of(&keys)).unwrap();
    assert!((4.0..20.0).contains(&sample(even_keys(1, 400_000, 4)).keys()));
    assert!((4000.0..10_000.0).contains(&sample(even_keys(2, 400_000, 5000)).keys()));
    assert!(!sample(even_keys(2, 400_000, 5000)).may_hide_keys(400_000, 25_000.0));
    assert!(sample(skewed_keys(3, 1_000_000, 1_000_000)).may_hide_keys(1_000_000, 100_000.0));
    assert!(!sample((0..400_000).collect()).has_duplicates);
    let sorted = sample((0..400_000).map(|row| row / 20).collect());
    assert!(sorted.has_runs() && sorted.has_duplicates && sorted.keys() > 20_000.0);
    assert!(!sample(even_keys(4, 400_000, 2)).has_runs());
}

#[test]
fn a_growing_table_follows_the_model_on_every_plan() {
    fix_random_seeds(0);
    let [large, small] = [true, false].map(Forced::large_paths);
    for (forced, threads) in [(Forced::default(), 1), (Forced::default(), 4), (large, 3), (small, 2)] {
        let cpu = CpuBackend::new(Some(threads), Tuning { forced, ..Tuning::default() });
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
