//! The table under the faces, in every shape, against the standard library's map.

use std::collections::BTreeMap;

use jcuhash::Device;
use jcuhash::testing::{BareTable, Rule, Shape, Sizing};
use rand::Rng;

use crate::inputs::{self, ones};

crate::tests!(
    random_batches_match_a_map,
    crowded_tables_hold_every_key,
    regular_keys_spread_like_random_ones,
    colliding_keys_cause_a_restart,
);

const SHAPES: [(u32, u32); 6] = [(4, 4), (8, 8), (4, 8), (8, 4), (4, 0), (8, 0)];

fn signed(bits: u64, width: u32) -> i64 {
    if width == 4 { (bits as i32).into() } else { bits as i64 }
}

fn combine(rule: Rule, old: u64, given: u64, width: u32) -> u64 {
    match rule {
        Rule::Last => given,
        Rule::First => old,
        Rule::Sum => old.wrapping_add(given) & ones(width),
        Rule::Min => std::cmp::min_by_key(old, given, |&bits| signed(bits, width)),
        Rule::Max => std::cmp::max_by_key(old, given, |&bits| signed(bits, width)),
        _ => unreachable!("an integer rule"),
    }
}

fn assert_holds(table: &BareTable, model: &BTreeMap<u64, u64>, queries: &[u64], value_width: u32) {
    let mut pairs = table.export();
    pairs.sort_unstable();
    assert!(pairs.into_iter().eq(model.iter().map(|(&key, &value)| (key, value))), "the exported pairs");
    assert!(table.find(queries, None).into_iter().eq(queries.iter().map(|key| u64::from(model.contains_key(key)))));
    if value_width > 0 {
        assert!(table.find(queries, Some(7)).iter().eq(queries.iter().map(|key| model.get(key).unwrap_or(&7))));
    }
}

fn random_batches_match_a_map(device: &Device) {
    let mut random = inputs::random(1);
    for (case, &(key, value)) in SHAPES.iter().cycle().take(8).enumerate() {
        let space_usage = [1.02, 1.25, 2.0][random.random_range(0..3)];
        let sizing = Sizing { space_usage, choices: Some(2 + case as u32 % 4), seed: Some(random.random()) };
        let most = [400, 9000][case % 2];
        let mut table = BareTable::new(device, Shape { key, value }, random.random_range(0..3) * most, sizing);
        let mut model = BTreeMap::new();
        for _ in 0..10 {
            let keys = inputs::any_batch(&mut random, most, key);
            let before = model.len() as u64;
            if random.random_ratio(1, 4) {
                keys.iter().for_each(|key| _ = model.remove(key));
                assert_eq!(table.erase(&keys), before - model.len() as u64, "{sizing:?}");
            } else {
                let rule = [Rule::Last, Rule::First, Rule::Sum, Rule::Min, Rule::Max][random.random_range(0..5)];
                let values: Vec<u64> = keys.iter().map(|_| random.random::<u64>() & ones(value)).collect();
                for (&key, &given) in keys.iter().zip(&values) {
                    model.entry(key).and_modify(|old| *old = combine(rule, *old, given, value)).or_insert(given);
                }
                assert_eq!(table.write(&keys, &values, rule), model.len() as u64 - before, "{rule:?} {sizing:?}");
            }
            assert_holds(&table, &model, &inputs::uniform(&mut random, most / 3, 2 * most, key), value);
        }
    }
}

/// Full to the last key of the capacity, at once or in two halves, and then all written again.
fn crowded_tables_hold_every_key(device: &Device) {
    for (case, (key, value)) in SHAPES.into_iter().enumerate() {
        let capacity = (2048 * Shape { key, value }.bucket_slots()) * 100 / 102;
        let sizing = Sizing { space_usage: 1.02, choices: None, seed: Some(case as u64) };
        let mut table = BareTable::new(device, Shape { key, value }, capacity, sizing);
        let keys = inputs::distinct(0..capacity, key);
        for part in keys.chunks(keys.len().div_ceil(1 + case % 2)) {
            assert_eq!(table.write(part, part, Rule::Last), part.len() as u64);
        }
        assert_eq!(table.write(&keys, &vec![1; keys.len()], Rule::Sum), 0);
        let model = keys.iter().map(|&key| (key, ((key & ones(value)).wrapping_add(1)) & ones(value))).collect();
        assert_holds(&table, &model, &inputs::distinct(0..capacity + 1000, key), value);
        assert_eq!(table.probe_histogram().iter().sum::<u64>(), capacity);
    }
}

/// At half load about 1% of random keys find their home bucket of eight full, and 4% one of four.
fn regular_keys_spread_like_random_ones(device: &Device) {
    for (width, shift) in [(4, 0), (4, 11), (4, 20), (8, 0), (8, 20), (8, 32), (8, 52)] {
        let sizing = Sizing { space_usage: 2.0, choices: None, seed: Some(shift) };
        let mut table = BareTable::new(device, Shape { key: width, value: width }, 4096, sizing);
        let keys: Vec<u64> = (0..4096).map(|index| index << shift).collect();
        assert_eq!(table.write(&keys, &keys, Rule::Last), 4096);
        assert_eq!(table.find(&keys, Some(1)), keys);
        let at_home = table.probe_histogram()[0];
        assert!(at_home > if width == 4 { 4010 } else { 3870 }, "{at_home} at home, of {width} bytes << {shift}");
        assert_eq!(table.build_attempts(), 1);
    }
}

/// The keys all hash to the first 512 buckets, which have fewer slots than that.
fn colliding_keys_cause_a_restart(device: &Device) {
    let mut table = BareTable::new(device, Shape { key: 4, value: 4 }, 20_000, Sizing::default());
    let keys: Vec<u64> = (0..).filter(|&key| table.home_bucket(key) < 512).take(7000).map(u64::from).collect();
    assert_eq!(table.write(&keys, &keys, Rule::Last), 7000);
    assert_eq!(table.find(&keys, Some(1)), keys);
    assert_eq!((table.build_attempts(), table.probe_histogram()[2]), (2, 0));
}
