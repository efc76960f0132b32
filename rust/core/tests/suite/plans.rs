//! Each path is taken where it is meant to be, and gives the model's result, however wrong the estimate that chose it.

use jcuhash::testing::{self, Forced, Tuning};
use jcuhash::{Device, KeyIndex, Merge, Options};
use rand::Rng;

use crate::subject::{SHAPES, Subject, Write};
use crate::{inputs, plan_log};

crate::tests!(
    any_estimate_gives_the_same_result,
    a_reduction_suits_its_keys: Gpu,
    a_missed_duplicate_is_noticed: Gpu,
    skewed_lookups_keep_their_order: Gpu,
    the_cpu_reduces_only_few_keys: Cpu,
    too_low_an_estimate_overfills_no_table: Cpu,
    a_dictionary_suits_its_keys,
);

const ROWS: u64 = 20_000;

fn any_estimate_gives_the_same_result(device: &Device) {
    let mut random = inputs::random(11);
    let writes =
        [Write::Put, Write::Merge(Merge::WrappingSum), Write::PutIfAbsent, Write::Merge(Merge::Min), Write::Increment];
    let mut cases = SHAPES.into_iter().cycle().zip(writes.into_iter().cycle());
    for estimate_error in [-12, -3, 0, 12] {
        // A small cache makes even these batches worth an estimate.
        let tuning = Tuning { estimate_error, cache_bytes: Some(32 << 10), ..testing::tuning(device) };
        for (groups, skewed) in [(3, false), (150, false), (1000, false), (7000, false), (7000, true), (1 << 20, true)]
        {
            let (shape, write) = cases.next().unwrap();
            // A table with room for every row takes the reduced pairs straight into its segments.
            let options = Options::default().expected_size(if random.random() { 2 * ROWS } else { 0 });
            let mut subject = Subject::new(&testing::tuned(device, tuning), shape, options);
            for rows in [ROWS, ROWS / 4] {
                let draw = if skewed { inputs::zipf } else { inputs::uniform };
                let keys = draw(&mut random, rows, groups, shape.0);
                subject.write(&keys, &keys.iter().map(|_| random.random()).collect::<Vec<u64>>(), write);
                subject.check(&keys[..100]);
            }
        }
    }
}

/// The same device with a cache that few keys exceed, and with these paths.
/// It has one staging worker, since the plans of any other thread would not be read.
fn forcing(device: &Device, forced: Forced) -> Device {
    testing::tuned(device, Tuning { forced, gpu_workers: 1, cache_bytes: Some(32 << 10), ..Tuning::default() })
}

/// The plans of putting the keys into a new map, which must then equal its model.
fn plans_of_put(device: &Device, options: Options, keys: &[u64]) -> String {
    let mut subject = Subject::new(device, (4, 4), options);
    let plans = plan_log::of(|| _ = subject.write(keys, &Vec::from_iter(0..keys.len() as u64), Write::Put));
    subject.check(&keys[..100]);
    assert!(subject.container().capacity() >= subject.container().len());
    plans
}

#[track_caller]
pub fn assert_mentions(plans: &str, parts: &[&str]) {
    assert!(parts.iter().all(|part| plans.contains(part)), "not all of {parts:?} are in:\n{plans}");
}

fn a_reduction_suits_its_keys(device: &Device) {
    let (device, random) = (&forcing(device, Forced::large_paths(true)), &mut inputs::random(13));
    let plans = |keys: Vec<u64>| plans_of_put(device, Options::default().expected_size(ROWS), &keys);
    assert_mentions(&plans(inputs::distinct(0..ROWS, 4)), &["Sample", "Write(BySegments)"]);
    assert_mentions(&plans(inputs::uniform(random, ROWS, 3, 4)), &["ReducedBySegments", "in tables", "16 probes"]);
    // A sample of so few rows takes Zipf's keys for even ones now and then, but never these.
    let half_heavy = (0..ROWS).map(|row| inputs::key(if random.random() { row % 5 } else { row }, 4));
    assert_mentions(&plans(half_heavy.collect()), &["in tables, with 4 copies and 1 probes"]);
    assert_mentions(&plans(inputs::uniform(random, ROWS, 9000, 4)), &["of 20000 rows in 32 partitions"]);
}

fn a_missed_duplicate_is_noticed(device: &Device) {
    let device = &forcing(device, Forced { sampling: Some(false), ..Forced::large_paths(true) });
    let keys = [inputs::distinct(0..ROWS, 4), vec![inputs::key(77, 4)]].concat();
    let plans = plans_of_put(device, Options::default().expected_size(2 * ROWS), &keys);
    assert_mentions(&plans, &["Write(BySegments)", "Write(ReducedBySegments)"]);
}

/// Their buckets stay in the cache anyway.
fn skewed_lookups_keep_their_order(device: &Device) {
    let forced = Forced { reordered_lookup: Some(true), copied_lookup: Some(false), ..Forced::default() };
    let (device, mut random) = (&forcing(device, forced), inputs::random(12));
    for shape in SHAPES {
        let mut subject = Subject::new(device, shape, Options::default());
        let keys = inputs::distinct(0..3000, shape.0);
        subject.write(&keys, &keys, Write::Put);
        let skewed =
            Vec::from_iter((0..5000).map(|_| keys[random.random_range(0..3000) >> random.random_range(0..12)]));
        assert_mentions(&plan_log::of(|| subject.check(&skewed)), &["as given, being skewed"]);
        assert_mentions(&plan_log::of(|| subject.check(&inputs::distinct(0..5000, shape.0))), &["reordered"]);
    }
}

fn the_cpu_reduces_only_few_keys(device: &Device) {
    let (device, random) = (&forcing(device, Forced::default()), &mut inputs::random(14));
    let plans = |keys: Vec<u64>| plans_of_put(device, Options::default(), &keys);
    assert_mentions(&plans(inputs::uniform(random, ROWS, 200, 4)), &["Sample", "Reduce"]);
    let of_many = plans(inputs::uniform(random, ROWS, 9000, 4));
    assert_mentions(&of_many, &["CountNew { roughly: true }", "Grow"]);
    assert!(!of_many.contains("Reduce"), "{of_many}");
}

fn too_low_an_estimate_overfills_no_table(device: &Device) {
    let forced = Forced { sampling: Some(false), rough_count: Some(true), ..Forced::default() };
    let device = &testing::tuned(device, Tuning { forced, estimate_error: -12, ..Tuning::default() });
    let plans = plans_of_put(device, Options::default(), &inputs::distinct(0..3000, 4));
    assert!(plans.contains("roughly: true") && !plans.contains("Grow"), "{plans}");
}

fn a_dictionary_suits_its_keys(device: &Device) {
    let device = &forcing(device, Forced { sampling: Some(true), ..testing::tuning(device).forced });
    // Each key is the id that it should get.
    let plans = |keys: Vec<i32>| {
        let (mut index, mut ids) = (KeyIndex::<i32>::new(device, Options::default()).unwrap(), vec![0; keys.len()]);
        let plans = plan_log::of(|| _ = index.add(&keys, &mut ids).unwrap());
        assert!(ids == keys);
        plans
    };
    assert_mentions(&plans((0..9000).collect()), &["ByRow"]);
    assert_mentions(&plans((0..9000).map(|row| row / 50).collect()), &["ByRuns"]);
    assert_mentions(&plans((0..9000).map(|row| row % 20).chain([20]).collect()), &["AfterPrefix"]);
    assert_mentions(&plans((0..9000).map(|row| row * 3 / 4).collect()), &["UnknownRows"]);
}
