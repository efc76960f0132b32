//! The steps that the plan chooses for typical batches.

use super::plan::Step::{self, CountNew, Grow, Reduce, Sketch, Write};
use super::plan::{Numbering, Plan, Target};
use crate::passes::NewKeyCount::{About, AtMost, Exactly};
use crate::passes::Path::{BySegments, Direct, OneLaunch, ReducedBySegments, ReducedDirect};
use crate::passes::{Card, Cores, Duplicates, Estimate, Hardware, NewKeyCount, Sample, Tuning};

const MILLION: u64 = 1_000_000;
const H100: Hardware = Hardware::Gpu(Card { resident_threads: 132 * 2048, cache_bytes: 50 << 20 });
const SIXTEEN_CORES: Hardware = Hardware::Cpu(Cores { threads: 16, unclaimed: 16, cache_bytes: 2 << 20 });
const ONE_CORE: Hardware = Hardware::Cpu(Cores { threads: 1, unclaimed: 1, cache_bytes: 2 << 20 });

/// A table of 32-bit pairs. Without keys it is uninitialized.
fn table(keys: u64, capacity: u64) -> Target {
    let slots = capacity * 5 / 4;
    let (room, buckets) = (capacity - keys, slots / 8);
    let (is_uninitialized, segments) = (keys == 0, buckets.div_ceil(512));
    Target { keys, room, may_grow: true, is_uninitialized, had_duplicates: false, buckets, slots, segments }
}

/// What a sample is expected to show of rows that are drawn evenly from so many keys.
fn evenly_drawn(batch_rows: u64, keys: u64) -> Estimate {
    let (rows, keys) = (Sample::rows_for(batch_rows), keys as f64);
    let mean = f64::from(rows) / keys;
    let seen = (keys * (1.0 - (-mean).exp())).round() as u32;
    let repeated_keys = (keys * (1.0 - (-mean).exp() * (1.0 + mean))).round() as u32;
    let sample = Sample { rows, repeats: rows - seen, repeated_keys, equal_neighbours: 0, has_duplicates: seen < rows };
    Estimate::default().with_sample(sample)
}

fn looks_distinct(rows: u64) -> Estimate {
    Estimate::default().with_sample(Sample { rows: Sample::rows_for(rows), ..Sample::default() })
}

/// A sample of 100 million rows whose ten million keys follow Zipf's law.
fn zipf() -> Estimate {
    let sample =
        Sample { rows: 40_000, repeats: 17_000, repeated_keys: 2200, equal_neighbours: 200, has_duplicates: true };
    Estimate::default().with_sample(sample)
}

fn known(duplicates: Duplicates) -> Estimate {
    Estimate { duplicates, ..Estimate::default() }
}

fn counted(estimate: Estimate, new_keys: NewKeyCount) -> Estimate {
    Estimate { new_keys: Some(new_keys), ..estimate }
}

fn step(hardware: Hardware, table: Target, rows: u64, estimate: Estimate) -> Step {
    Plan { rows, estimate, table, hardware, tuning: Tuning::default() }.next_step()
}

#[test]
fn a_gpu_writes_a_small_batch_without_a_look_at_it() {
    let unknown = Estimate::default();
    assert_eq!(step(H100, table(50 * MILLION, 100 * MILLION), 1000, unknown), Write(OneLaunch));
    assert_eq!(step(H100, table(50 * MILLION, 100 * MILLION), MILLION, unknown), Write(ReducedDirect));
    assert_eq!(step(H100, table(50 * MILLION, 100 * MILLION), MILLION, known(Duplicates::Absent)), Write(Direct));
    assert_eq!(step(H100, table(0, MILLION), MILLION, unknown), Write(BySegments));
}

#[test]
fn a_gpu_writes_a_large_batch_as_its_sample_says() {
    let (rows, empty, half_full) = (100 * MILLION, table(0, 100 * MILLION), table(100 * MILLION, 200 * MILLION));
    for target in [empty, half_full] {
        assert_eq!(step(H100, target, rows, Estimate::default()), Step::Sample);
        assert_eq!(step(H100, target, rows, looks_distinct(rows)), Write(BySegments));
    }
    assert_eq!(step(H100, empty, rows, evenly_drawn(rows, MILLION)), Write(ReducedBySegments));
    assert_eq!(step(H100, half_full, rows, evenly_drawn(rows, MILLION)), Reduce);
}

#[test]
fn a_gpu_takes_a_middling_batch_to_be_like_the_last() {
    let (rows, target) = (MILLION, table(5 * MILLION, 10 * MILLION));
    assert_eq!(step(H100, target, rows, Estimate::default()), Write(BySegments));
    assert_eq!(step(H100, Target { had_duplicates: true, ..target }, rows, Estimate::default()), Reduce);
}

#[test]
fn crowded_keys_are_not_written_by_segments() {
    let crowded = |duplicates| Estimate { is_crowded: true, ..known(duplicates) };
    assert_eq!(step(H100, table(0, MILLION), MILLION, crowded(Duplicates::Absent)), Write(Direct));
    assert_eq!(step(H100, table(0, MILLION), MILLION, crowded(Duplicates::Expected)), Reduce);
}

#[test]
fn a_new_table_grows_once_for_keys_that_look_distinct() {
    let rows = 100 * MILLION;
    for hardware in [H100, SIXTEEN_CORES] {
        assert_eq!(step(hardware, table(0, 128), rows, Estimate::default()), Step::Sample);
        assert_eq!(step(hardware, table(0, 128), rows, looks_distinct(rows)), Grow { new_keys: rows });
        assert_eq!(step(hardware, table(0, 128), rows, evenly_drawn(rows, 1000)), Reduce);
        assert_eq!(step(hardware, table(0, 128), 1000, known(Duplicates::Absent)), Grow { new_keys: 1000 });
    }
}

#[test]
fn a_sample_alone_never_grows_a_table_that_might_hold_the_keys() {
    let (rows, sized) = (3 * MILLION, table(0, MILLION));
    assert_eq!(step(H100, sized, rows, looks_distinct(rows)), Reduce);
    assert_eq!(step(SIXTEEN_CORES, sized, rows, looks_distinct(rows)), CountNew { roughly: true });
}

#[test]
fn a_full_table_counts_the_new_keys() {
    let (rows, full) = (1000, table(MILLION, MILLION));
    for (hardware, path) in [(H100, OneLaunch), (SIXTEEN_CORES, Direct)] {
        assert_eq!(step(hardware, full, rows, Estimate::default()), CountNew { roughly: false });
        assert_eq!(step(hardware, full, rows, counted(Estimate::default(), Exactly(0))), Write(path));
        assert_eq!(step(hardware, full, rows, counted(Estimate::default(), Exactly(1))), Grow { new_keys: 1 });
    }
    assert_eq!(step(H100, full, rows, counted(Estimate::default(), AtMost(2))), Reduce);
}

#[test]
fn the_cpu_trusts_a_sketch_only_as_far_as_its_error() {
    let (rows, sized) = (100 * MILLION, table(0, 10 * MILLION));
    let many = evenly_drawn(rows, 10 * MILLION);
    assert_eq!(step(SIXTEEN_CORES, sized, rows, many), CountNew { roughly: true });
    assert_eq!(step(SIXTEEN_CORES, sized, rows, counted(many, About(10_200_000))), Write(BySegments));
    assert_eq!(step(SIXTEEN_CORES, sized, rows, counted(many, About(11 * MILLION))), CountNew { roughly: false });
    assert_eq!(step(SIXTEEN_CORES, sized, rows, counted(many, About(20 * MILLION))), Grow { new_keys: 21 * MILLION });
    assert_eq!(step(SIXTEEN_CORES, Target { may_grow: false, ..sized }, rows, many), CountNew { roughly: false });
}

#[test]
fn the_cpu_reduces_few_keys_and_sketches_skewed_ones_first() {
    let (rows, roomy) = (100 * MILLION, table(0, 100 * MILLION));
    for keys in [4, 2000, 10_000, 100_000] {
        assert_eq!(step(SIXTEEN_CORES, roomy, rows, evenly_drawn(rows, keys)), Reduce, "{keys} keys");
    }
    assert_eq!(step(SIXTEEN_CORES, roomy, rows, evenly_drawn(rows, MILLION)), Write(BySegments));
    let heavy = Estimate::default().with_sample(Sample { repeated_keys: 3500, ..zipf().sample.unwrap() });
    assert_eq!(step(SIXTEEN_CORES, roomy, rows, heavy), Sketch);
    assert_eq!(step(SIXTEEN_CORES, roomy, rows, Estimate { sketched_keys: Some(100_000), ..heavy }), Reduce);
    assert_eq!(step(SIXTEEN_CORES, roomy, rows, Estimate { sketched_keys: Some(MILLION), ..heavy }), Write(BySegments));
}

#[test]
fn one_core_partitions_only_many_rows_for_a_large_table() {
    let distinct = known(Duplicates::Absent);
    assert_eq!(step(ONE_CORE, table(0, MILLION), MILLION, distinct), Write(Direct));
    assert_eq!(step(ONE_CORE, table(1, 30 * MILLION), MILLION, distinct), Write(Direct));
    assert_eq!(step(ONE_CORE, table(0, 30 * MILLION), 30 * MILLION, distinct), Write(BySegments));
}

#[test]
fn a_dictionary_orders_as_few_rows_as_it_can() {
    let rows = 100 * MILLION;
    let plan = |estimate, ids| Numbering::plan(rows, estimate, ids, u64::MAX, &Tuning::default());
    let sorted = Sample { rows: 40_000, equal_neighbours: 34_000, has_duplicates: true, ..Sample::default() };
    assert_eq!(plan(Estimate::default().with_sample(sorted), 5), Numbering::ByRuns);
    assert_eq!(plan(looks_distinct(rows), 0), Numbering::ByRow);
    assert_eq!(plan(evenly_drawn(rows, 100), 0), Numbering::AfterPrefix(rows / 16));
    assert_eq!(plan(zipf(), 0), Numbering::AfterPrefix(rows / 16));
    assert_eq!(plan(evenly_drawn(rows, 10 * MILLION), 0), Numbering::AfterPrefix(25 * MILLION));
    assert_eq!(plan(evenly_drawn(rows, rows / 8), 0), Numbering::UnknownRows);
    assert_eq!(plan(evenly_drawn(rows, 100 * MILLION), 0), Numbering::UnknownRows);
    assert_eq!(plan(evenly_drawn(rows, 100), 5), Numbering::UnknownRows);
    assert_eq!(Numbering::plan(rows, looks_distinct(rows), 0, 1000, &Tuning::default()), Numbering::UnknownRows);
}
