//! Keys that come and go for ever. Work is counted in the emulator's steps, and never timed.

use jcuhash::testing;
use jcuhash::{BulkMap, BulkSet, Container, Device, Input, KeyIndex, Mutable, Options, Text, Vector};

crate::tests!(
    a_set_under_churn_stays_as_it_was: DefaultThresholds,
    a_cache_of_text_stays_as_it_was: DefaultThresholds,
    an_index_under_expiry_stays_as_it_was: DefaultThresholds,
    a_row_costs_at_most_40_bytes_more_than_its_own: DefaultThresholds,
);

const TURNOVERS: i64 = 10;

/// The size of a table, and the keys of a call. The emulator is slow.
fn sizes(device: &Device) -> (i64, i64) {
    if device.is_gpu() { (8000, 250) } else { (50_000, 500) }
}

/// Calls `step` with the numbers of each next keys, until the table has turned over ten times.
fn check_steady<T: Mutable>(device: &Device, new: impl Fn(&Device) -> T, step: impl Fn(&mut T, Vec<i64>)) {
    let (mut table, (size, call)) = (new(device), sizes(device));
    let (mut work, mut bytes, mut probes) = (Vec::new(), Vec::new(), Vec::new());
    for turnover in 0..=TURNOVERS {
        let mut most_bytes = 0;
        for first in (turnover * size..(turnover + 1) * size).step_by(call as usize) {
            let steps = testing::emulated_steps(device, || step(&mut table, Vec::from_iter(first..first + call)));
            work.extend((turnover > 1).then_some(steps));
            most_bytes = most_bytes.max(table.bytes());
        }
        assert_eq!(table.len(), size as u64);
        let histogram = table.statistics().unwrap().probe_histogram;
        probes.push(histogram.iter().zip(1..).map(|(keys, buckets)| keys * buckets).sum::<u64>());
        bytes.push(most_bytes);
    }
    work.sort();
    assert!(work[work.len() - 1] <= 20 * work[work.len() / 2], "the steps of the calls: {work:?}");
    for (name, numbers) in [("bytes", bytes), ("buckets that lookups read", probes)] {
        let (early, late) = (numbers[2..5].iter().max().unwrap(), numbers[5..].iter().max().unwrap());
        assert!(*late <= early + early / 10, "{name}: {numbers:?}");
    }
}

fn a_set_under_churn_stays_as_it_was(device: &Device) {
    let new = |device: &Device| BulkSet::<i64>::new(device, Options::default()).unwrap();
    check_steady(device, new, |set, keys| {
        set.remove(&Vec::from_iter(keys.iter().map(|key| key - sizes(device).0))).unwrap();
        assert_eq!(set.add(&keys).unwrap().added, keys.len() as u64);
    });
}

fn a_cache_of_text_stays_as_it_was(device: &Device) {
    let options = Options::default().maximum_size(sizes(device).0 as u64);
    let new = |device: &Device| BulkMap::<Text, Text>::new(device, options).unwrap();
    check_steady(device, new, |map, keys| {
        let texts = Vec::from_iter(keys.iter().map(|key| format!("a key longer than a record {key:09}")));
        assert_eq!(map.put(&texts, &texts).unwrap().added, keys.len() as u64);
    });
}

fn an_index_under_expiry_stays_as_it_was(device: &Device) {
    let options = Options::default().recency(jcuhash::Recency::Write);
    let new = |device: &Device| KeyIndex::<i64>::new(device, options).unwrap();
    check_steady(device, new, |index, keys| {
        index.advance_time(keys[0]).unwrap();
        index.expire(keys[0] - sizes(device).0 + 1).unwrap();
        index.add(&keys, &mut vec![0; keys.len()]).unwrap();
        assert!(index.id_limit() <= sizes(device).0 as u64);
    });
}

fn a_row_costs_at_most_40_bytes_more_than_its_own(device: &Device) {
    let (size, call) = (20_000, 2500);
    let mut map = BulkMap::<i64, Vector<f32>>::of_vectors(device, 4, Options::default().maximum_size(size)).unwrap();
    let numbers = vec![0.5; 4 * call];
    for keys in Vec::from_iter(0..3 * size as i64).chunks(call) {
        map.put(keys, Input::from(&numbers).as_vectors(4).unwrap()).unwrap();
        assert!(map.bytes() <= size * (8 + 16 + 40), "{} bytes a row", map.bytes() / size);
    }
}
