//! Sums are exact, or fail and change nothing.

use std::collections::BTreeMap;

use jcuhash::testing::{self, Tuning};
use jcuhash::{BulkMap, Device, Error, Merge, Options};
use rand::Rng;

use crate::inputs;
use crate::subject::{Subject, Write};

crate::tests!(
    integer_sums_match_wide_arithmetic,
    only_the_final_total_counts,
    a_refused_key_has_no_total,
    counters_stop_at_the_greatest_value,
    floats_are_added_as_doubles,
);

/// The same device, on which a call of a few hundred rows has several chunks.
pub fn with_short_chunks(device: &Device) -> Device {
    testing::tuned(device, Tuning { batch_rows: 256, ..testing::tuning(device) })
}

fn integer_sums_match_wide_arithmetic(device: &Device) {
    let (mut random, mut overflows) = (inputs::random(12), 0);
    for case in 0..12 {
        let shape = [(4, 4), (8, 8), (4, 8), (8, 4)][case % 4];
        let device = if case % 3 == 0 { with_short_chunks(device) } else { device.clone() };
        let options = if case % 5 == 0 { Options::default().fixed_capacity() } else { Options::default() };
        let (mut subject, bits) = (Subject::new(&device, shape, options), 8 * shape.1);
        let signed = |value: u64| i128::from((value << (64 - bits)) as i64 >> (64 - bits));
        for step in 0..6 {
            let rows = random.random_range(1..600);
            let keys = inputs::uniform(&mut random, rows, 200, shape.0);
            let shift = 64 - bits + [0, 2, 3, 20][random.random_range(0..4)];
            let values: Vec<u64> = keys.iter().map(|_| (random.random::<i64>() >> shift) as u64).collect();
            if step == 3 {
                subject.write(&keys[..1], &values[..1], Write::Put);
                continue;
            }
            let before = subject.model.clone();
            let (counts, _) = subject.write_model(&keys, &values, Write::Merge(Merge::WrappingSum));
            let mut totals: BTreeMap<u64, i128> = BTreeMap::new();
            for (&key, &value) in keys.iter().zip(&values).filter(|(key, _)| subject.model.contains_key(key)) {
                *totals.entry(key).or_insert(before.get(&key).map_or(0, |&old| signed(old))) += signed(value);
            }
            totals.retain(|key, total| signed(subject.model[key]) != *total);
            let batches = subject.batches(&keys, &values);
            match subject.write_table(&batches, Write::Merge(Merge::Sum)) {
                Err(Error::Overflow(message)) => {
                    let name = |&key: &u64| if shape.0 == 4 { (key as i32).into() } else { key as i64 };
                    assert!(totals.keys().any(|key| message.contains(&format!("key {} ", name(key)))), "{message}");
                    (subject.model, overflows) = (before, overflows + 1);
                }
                written => assert_eq!((written, totals.len()), (Ok(counts), 0)),
            }
            subject.check(&[]);
        }
    }
    assert!((1..60).contains(&overflows), "{overflows} of the sums overflowed");
}

fn only_the_final_total_counts(device: &Device) {
    macro_rules! check {
        ($integer:ty) => {
            for (edge, step) in [(<$integer>::MAX, 1), (<$integer>::MIN, -1)] {
                let mut map = BulkMap::<i32, $integer>::new(&with_short_chunks(device), Options::default()).unwrap();
                let far = step * <$integer>::MAX;
                map.put(&[-7], &[edge - step]).unwrap();
                map.merge(&[-7; 601], &[vec![far; 300], vec![-far; 300], vec![step]].concat(), Merge::Sum).unwrap();
                let refused = map.merge(&[3, -7], &[step, step], Merge::Sum);
                assert!(matches!(refused, Err(Error::Overflow(message)) if message.contains("key -7 ")));
                assert_eq!(map.entries().unwrap().1.to_vec().unwrap(), [edge]);
                map.merge(&[-7], &[step], Merge::WrappingSum).unwrap();
                assert_eq!(map.entries().unwrap().1.to_vec().unwrap(), [!edge]);
            }
        };
    }
    check!(i32);
    check!(i64);
}

fn a_refused_key_has_no_total(device: &Device) {
    for device in [device, &with_short_chunks(device)] {
        let mut map = BulkMap::<i32, i32>::new(device, Options::default().fixed_capacity()).unwrap();
        let keys: Vec<i32> = (0..128).chain([999; 300]).collect();
        assert_eq!(map.merge(&keys, &vec![i32::MAX; keys.len()], Merge::Sum).unwrap().failed, 300);
        assert_eq!(map.merge(&[999, 999], &[i32::MAX; 2], Merge::Sum).unwrap().failed, 2);
        assert_eq!(map.entries().unwrap().1.to_vec().unwrap(), [i32::MAX; 128]);
    }
}

/// Each call on its own is harmless, so the bound on the stored values has to notice.
fn counters_stop_at_the_greatest_value(device: &Device) {
    let mut map = BulkMap::<i64, i32>::new(device, Options::default()).unwrap();
    map.increment(&(0..20).collect::<Vec<i64>>()).unwrap();
    let added = (0..20).take_while(|_| map.merge(&[5], &[(1 << 28) - 1], Merge::Sum).is_ok()).count();
    let counted = (0..20).take_while(|_| map.increment(&[5, 5]).is_ok()).count();
    let mut value = [0];
    map.get(&[5], 0, &mut value).unwrap();
    assert_eq!((added, counted, value), (8, 3, [i32::MAX]));
}

fn floats_are_added_as_doubles(device: &Device) {
    for device in [device, &with_short_chunks(device)] {
        let (mut map, large) = (BulkMap::<i32, f32>::new(device, Options::default()).unwrap(), 16_777_216.0);
        map.put(&[1], &[large]).unwrap();
        map.increment(&[1; 1000]).unwrap();
        map.merge(&[2; 1001], &[vec![large], vec![1.0; 1000]].concat(), Merge::WrappingSum).unwrap();
        map.merge(&[3; 3], &[f32::MAX, f32::MAX, -f32::MAX], Merge::Sum).unwrap();
        let mut totals = [0.0; 3];
        map.get(&[1, 2, 3], 0.0, &mut totals).unwrap();
        assert_eq!(totals, [large + 1000.0, large + 1000.0, f32::MAX]);
    }
}
