//! Calls whose work or memory must follow their own job. Work is counted in the emulator's steps, and never timed.

use std::io;

use jcuhash::Aggregate::{Last, Sum};
use jcuhash::DataType::{Int, Long, String as Str};
use jcuhash::testing::{self, Forced, Tuning};
use jcuhash::{
    BulkMap, BulkMultimap, Container, Device, Error, Fields, GroupBy, Input, Join, JoinType, Merge, Mutable, Options,
    Text,
};
use rand::seq::SliceRandom;

use crate::inputs;

crate::tests!(
    keys_in_the_tables_order_are_no_more_work: EmulatedGpu,
    a_copy_between_equal_seeds_does_not_crowd,
    a_small_exact_sum_does_not_read_a_large_capacity: EmulatedGpu,
    few_rows_of_long_text_take_little_memory,
    a_multimap_copies_a_long_key_once,
    a_refused_call_gives_its_memory_back,
    last_does_not_recopy_the_text_of_other_groups,
    a_group_by_takes_thousands_of_columns: Cpu,
);

fn map_of(device: &Device, options: Options, keys: i64) -> BulkMap<i64, i64> {
    let (mut map, keys) = (BulkMap::new(device, options).unwrap(), Vec::from_iter(0..keys));
    map.put(&keys, &keys).unwrap();
    map
}

/// The keys of `entries`, sorted by their home bucket as a GPU roughly gives them.
fn in_table_order(keys: i64, seed: u64) -> Vec<i64> {
    let mut all = Vec::from_iter(0..keys);
    all.sort_by_key(|&key| testing::home_bucket(key as u64, 8, seed, keys as u64, u32::MAX));
    all
}

fn keys_in_the_tables_order_are_no_more_work(device: &Device) {
    const KEYS: i64 = 20_000;
    let options = Options::default().seed(5).expected_size(KEYS as u64);
    let (mut map, ordered) = (map_of(device, options, KEYS), in_table_order(KEYS, 5));
    let mut shuffled = ordered.clone();
    shuffled.shuffle(&mut inputs::random(81));
    type Call = fn(&mut BulkMap<i64, i64>, &[i64]);
    let calls: [Call; 5] = [
        |map, keys| _ = map.put(keys, keys).unwrap(),
        |map, keys| _ = map.merge(&keys.repeat(2), &keys.repeat(2), Merge::Sum).unwrap(),
        |map, keys| map.get(keys, 0, &mut keys.to_vec()).unwrap(),
        |map, keys| _ = map.remove(keys).and_then(|_| map.put_if_absent(keys, keys)).unwrap(),
        |map, keys| {
            let options = Options::default().seed(5).expected_size(map.capacity());
            BulkMap::<i64, i64>::new(map.device(), options).unwrap().increment(&keys.repeat(2)).unwrap();
        },
    ];
    for (number, call) in calls.into_iter().enumerate() {
        let [in_order, at_random] =
            [&ordered, &shuffled].map(|keys| testing::emulated_steps(device, || call(&mut map, &keys[..1500])));
        assert!(in_order <= 4 * at_random, "call {number} takes {in_order} steps, and {at_random} on other keys");
    }
}

fn a_copy_between_equal_seeds_does_not_crowd(device: &Device) {
    let options = Options::default().seed(9);
    let mut source = map_of(device, options.expected_size(20_000), 20_000);
    let first = &in_table_order(20_000, 9)[..2000];
    source.clear().unwrap();
    for mut target in
        [BulkMap::new(device, options).unwrap(), BulkMap::new(device, options.expected_size(2000)).unwrap(), source]
    {
        target.put(first, first).unwrap();
        let statistics = target.statistics().unwrap();
        assert!(statistics.build_attempts == 1 && statistics.stash_size < 50, "{statistics:?}");
    }
}

fn a_small_exact_sum_does_not_read_a_large_capacity(device: &Device) {
    let device = &testing::tuned(device, Tuning { forced: Forced::default(), ..testing::tuning(device) });
    let (keys, large) = (Vec::from_iter(0..100), vec![1 << 61; 200]);
    let steps = |capacity| {
        let mut map = map_of(device, Options::default().expected_size(capacity), 100);
        testing::emulated_steps(device, || {
            for _ in 0..3 {
                map.put(&keys, &keys).and_then(|_| map.merge(&keys, &keys, Merge::Sum)).unwrap();
                // No bound proves these sums, and they go into an empty map.
                map.remove(&keys).and_then(|_| map.merge(&keys.repeat(2), &large, Merge::Sum)).unwrap();
            }
        })
    };
    let (in_small, in_large) = (steps(10_000), steps(300_000));
    assert!(in_large <= in_small * 5 / 4, "{in_large} steps in a large map, and {in_small} in a small one");
}

fn few_rows_of_long_text_take_little_memory(device: &Device) {
    const MOST_BYTES: u64 = 3 << 20;
    let texts = Vec::from_iter((0..4000).map(|row| format!("{row:04000}")));
    let (keys, wanted) = (Vec::from_iter(0..4000), [Some(texts[17].clone())]);
    let rows = Input::<i32>::from(&[17]).copy_to(device).unwrap();
    let take = testing::allocated_by(|| {
        assert_eq!(Input::<Text>::from(&texts).take(&rows).unwrap().input().to_strings().unwrap(), wanted);
    });
    let join = Join::build(device, &Fields::of::<i32>(&[17]).unwrap(), &[0]).unwrap();
    let left = Fields::of::<i32>(&keys).unwrap().and::<Text>(&texts).unwrap();
    let probe = testing::allocated_by(|| {
        let joined = join.probe(&left, JoinType::Inner, &[0]).unwrap();
        assert_eq!(joined.input().field_at::<Text>(1).unwrap().to_strings().unwrap(), wanted);
    });
    assert!(take.peak < MOST_BYTES && probe.peak < MOST_BYTES, "{take:?}, {probe:?}");

    // A key has to be read in full, but only a chunk at a time.
    let device = &testing::tuned(device, Tuning { batch_rows: 8000, gpu_workers: 1, ..testing::tuning(device) });
    let join = Join::build(device, &Fields::of::<Text>(&texts[17..18]).unwrap(), &[0]).unwrap();
    let by_text = testing::allocated_by(|| assert_eq!(join.probe(&left, JoinType::Semi, &[1]).unwrap().len(), 1));
    assert!(by_text.peak < 2 * MOST_BYTES, "{by_text:?}");

    let bad: [&[u8]; 4] = [b"a", b"\xff", b"c", b"\xfe"];
    let bytes = bad.concat();
    let text = Input::from_utf8(&[0, 1, 2, 3, 4], &bytes).unwrap().slice(1, 3).unwrap();
    assert!(text.take(&[2]).err().unwrap().to_string().starts_with("row 2 is refused"));
}

fn a_multimap_copies_a_long_key_once(device: &Device) {
    // Each staging worker has a buffer, whatever it copies.
    let device = &testing::tuned(device, Tuning { gpu_workers: 1, ..testing::tuning(device) });
    let (key, values) = ("k".repeat(10_000), Vec::from_iter(0..4000));
    let keys = Vec::from_iter(values.iter().map(|&value| if value % 1000 == 0 { "short" } else { &key }));
    let multimap = BulkMultimap::<Text, i32>::build(device, &keys, &values).unwrap();
    let mut copy = None;
    let copying = testing::allocated_by(|| copy = multimap.copy_to(device).ok());
    let writing = testing::allocated_by(|| multimap.write_to(&mut io::sink()).unwrap());
    // All pairs' keys would take 40 MB.
    assert!(copying.peak < 1 << 20 && writing.peak < 24 << 20, "{copying:?}, {writing:?}");
    let mut stored = Vec::new();
    copy.unwrap().write_to(&mut stored).unwrap();
    let restored = BulkMultimap::<Text, i32>::read_from(device, &stored[..]).unwrap();
    let found = restored.get_all(&["short", &key]).unwrap().1.to_vec().unwrap();
    assert!(found.into_iter().eq((0..4000).step_by(1000).chain((0..4000).filter(|value| value % 1000 != 0))));
}

fn a_refused_call_gives_its_memory_back(device: &Device) {
    let device = &testing::tuned(device, Tuning { batch_rows: 2000, ..testing::tuning(device) });
    let mut bytes = String::from_iter((0..6000).map(|row| format!("{row:020}"))).into_bytes();
    *bytes.last_mut().unwrap() = 0xff;
    let (offsets, values) = (Vec::from_iter((0..=6000).map(|row| 20 * row)), vec![1i64; 6000]);
    let keys = Input::from_utf8(&offsets, &bytes).unwrap();
    let batch = Fields::of::<Text>(keys).unwrap().and::<i64>(&values).unwrap();

    let group_by = GroupBy::new(device, &batch, &[0], &[Sum(1), Last(0)]).unwrap();
    group_by.add(Input::from(&batch).slice(0, 10).unwrap()).unwrap();
    let before = group_by.bytes();
    assert!(matches!(group_by.add(&batch), Err(Error::InvalidArgument(_))));
    assert!(group_by.len() == 10 && group_by.bytes() <= before, "{before} bytes, then {}", group_by.bytes());

    let mut map = BulkMap::<Text, i64>::new(device, Options::default()).unwrap();
    map.increment(keys.slice(0, 10).unwrap()).unwrap();
    let before = (map.capacity(), map.bytes());
    assert!(matches!(map.increment(keys), Err(Error::InvalidArgument(_))));
    assert!(
        map.len() == 10 && map.capacity() == before.0 && map.bytes() <= before.1,
        "{before:?}, then {}",
        map.bytes()
    );
}

fn last_does_not_recopy_the_text_of_other_groups(device: &Device) {
    const LONG_TEXT: usize = 4 << 20;
    let group_by = GroupBy::new(device, &Fields::empty(&[Int, Str]).unwrap(), &[0], &[Last(1)]).unwrap();
    let add =
        |key: i32, text: &str| group_by.add(&Fields::of::<i32>(&[key]).unwrap().and::<Text>(&[text]).unwrap()).unwrap();
    add(0, &"x".repeat(LONG_TEXT));
    // The log is compacted once, and grows once.
    (0..3).for_each(|_| add(1, "a text that lies in the heap"));
    let forty_more = testing::allocated_by(|| (0..40).for_each(|_| add(1, "another that lies in the heap")));
    let of_staging = testing::allocated_by(|| {
        (0..40).for_each(|_| _ = Input::<Text>::from(&["another that lies in the heap"]).copy_to(device))
    });
    assert!(forty_more.total < 2 * of_staging.total + LONG_TEXT as u64, "{forty_more:?}, {of_staging:?}");
}

fn a_group_by_takes_thousands_of_columns(device: &Device) {
    const COLUMNS: usize = 20_000;
    let values = Vec::from_iter((0..COLUMNS as i64).map(|column| [column, 1]));
    let first = Fields::of::<i64>(&values[0]).unwrap();
    let batch = values[1..].iter().fold(first, |frame, column| frame.and::<i64>(column).unwrap());
    let sums = GroupBy::run(device, &batch, &[], &Vec::from_iter((0..COLUMNS).map(Sum))).unwrap();
    assert_eq!(sums.input().types(), [Long; COLUMNS]);
    assert_eq!(sums.input().field_at::<i64>(COLUMNS - 1).unwrap().to_vec().unwrap(), [COLUMNS as i64]);
}
