//! The least input that takes every kernel with shared memory through its work, since compute-sanitizer's racecheck is
//! too slow for the other tests.

use jcuhash::{BulkMultimap, DataType, Device, Merge, Options};

use crate::batches::TestColumn;
use crate::subject::{Subject, Write};
use crate::{cache, group_by, inputs, join, kernel_writer, key_pitfalls, multimap};

crate::tests!(narrow_pairs, wide_pairs, sorted_pairs, long_texts, groups, joins, caches, writers: UserKernels);

fn write_find_and_erase(device: &Device, width: u32) {
    let rows = 5000 * 4 / u64::from(width);
    let mut subject =
        Subject::new(device, (width, width), Options::default().expected_size(rows).space_usage(1.05).unwrap());
    let keys = inputs::distinct(0..rows, width);
    subject.put(&keys[..rows as usize * 3 / 4]);
    subject.remove(&keys[..100]);
    subject.put(&keys);
    let repeated = [&keys[..], &[keys[9]; 2500]].concat();
    subject.write(&repeated, &repeated, Write::Merge(Merge::WrappingSum));
    subject.check(&keys[..600]);

    let mut counters = Subject::new(device, (width, width), Options::default());
    let few = inputs::distinct(0..40, width).repeat(60);
    counters.write(&few, &[1; 2400], Write::Merge(Merge::Sum));
    counters.check(&[]);
}

fn narrow_pairs(device: &Device) {
    write_find_and_erase(device, 4);
}

fn wide_pairs(device: &Device) {
    write_find_and_erase(device, 8);
}

fn long_texts(device: &Device) {
    key_pitfalls::number_long_keys(device);
}

fn groups(device: &Device) {
    group_by::tour(device);
}

fn caches(device: &Device) {
    cache::tour(device);
}

fn writers(device: &Device) {
    kernel_writer::tour(device);
}

fn joins(device: &Device) {
    join::long_runs_are_shared_among_blocks(device);
}

fn sorted_pairs(device: &Device) {
    let keys: Vec<u64> = inputs::distinct(0..10_300, 4).iter().map(|key| key & 0x3ff).collect();
    let [key_batch, rows] =
        [&keys, &(0..10_300).collect()].map(|numbers| TestColumn::anywhere(device, numbers, DataType::Int));
    multimap::check(
        &BulkMultimap::build(device, key_batch.input(), rows.input()).unwrap(),
        &keys,
        &keys[..50],
        DataType::Int,
    );
}
