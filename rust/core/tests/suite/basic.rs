//! CUDPP's basic table.

use std::collections::HashMap;

use jcuhash::cudpp::{HashTable, KEY_NOT_FOUND, Kind};
use jcuhash::testing::Numbers;
use jcuhash::{Device, Error};
use rand::Rng;

use crate::inputs;

crate::tests!(
    each_insert_replaces_the_contents_and_the_last_value_wins,
    one_twin_among_many_keys_is_noticed,
    small_tables_hold_their_whole_size,
    empty_calls_succeed_whatever_the_pointers,
    retrieves_in_place_and_at_an_offset,
    bad_arguments_change_nothing,
    a_table_beyond_the_memory_is_refused,
);

pub const NOT_FOUND: u64 = KEY_NOT_FOUND as u64;

pub fn insert(table: &HashTable, keys: &[u64], values: &[u64]) {
    let [keys_there, values] = [keys, values].map(|numbers| Numbers::new(table.device(), numbers, 4));
    // SAFETY: both arrays are ours, and long enough.
    unsafe { table.insert(keys_there.address(), values.address(), keys.len() as u64) }.unwrap();
}

pub fn retrieve(table: &HashTable, keys: &[u64]) -> Vec<u64> {
    let words = if table.kind() == Kind::Multivalue { 2 } else { 1 };
    let (keys_there, out) =
        (Numbers::new(table.device(), keys, 4), Numbers::new(table.device(), &vec![5; words * keys.len()], 4));
    // SAFETY: both arrays are ours, long enough, and live until `read` has waited.
    unsafe { table.retrieve(keys_there.address(), out.address(), keys.len() as u64) }.unwrap();
    out.read()
}

/// Gives each key its row as the value, and checks the answers for those keys and `others`.
fn insert_and_check(table: &HashTable, keys: &[u64], others: &[u64]) {
    insert(table, keys, &(0..keys.len() as u64).collect::<Vec<_>>());
    check(table, keys, others);
}

pub fn check(table: &HashTable, keys: &[u64], others: &[u64]) {
    let model: HashMap<u64, u64> = keys.iter().copied().zip(0..).collect();
    let queries = [keys, others].concat();
    assert!(retrieve(table, &queries).iter().eq(queries.iter().map(|key| model.get(key).unwrap_or(&NOT_FOUND))));
}

fn each_insert_replaces_the_contents_and_the_last_value_wins(device: &Device) {
    let mut random = inputs::random(2);
    for (input_size, space_usage) in [(0, 1.25), (10_000, 1.02), (30_000, 2.0)] {
        let table = HashTable::new(device, Kind::Basic, input_size, space_usage).unwrap();
        for _ in 0..5 {
            insert_and_check(&table, &inputs::any_batch(&mut random, 25_000, 4), &inputs::distinct(0..2000, 4));
        }
    }
}

/// In a crowded table the duplicates may be in their bucket, spilled, or beyond their segment's room.
fn one_twin_among_many_keys_is_noticed(device: &Device) {
    let mut random = inputs::random(3);
    for round in 0..40 {
        let table = HashTable::new(device, Kind::Basic, 1000, 1.02).unwrap();
        let mut keys = inputs::distinct(0..999, 4);
        keys.push(keys[if round == 0 { 0 } else { random.random_range(900..999) }]);
        insert_and_check(&table, &keys, &[]);
    }
}

fn small_tables_hold_their_whole_size(device: &Device) {
    for size in (1..=300).filter(|size| size % 7 == 1 || (240..250).contains(size)) {
        let table = HashTable::new(device, Kind::Basic, size, 1.05).unwrap();
        insert_and_check(&table, &inputs::distinct(1..1 + u64::from(size), 4), &[NOT_FOUND]);
    }
}

fn empty_calls_succeed_whatever_the_pointers(device: &Device) {
    let table = HashTable::new(device, Kind::Basic, 0, 1.5).unwrap();
    assert_eq!(retrieve(&table, &[0, 1, NOT_FOUND]), [NOT_FOUND; 3]);
    insert(&table, &[1], &[2]);
    // SAFETY: without rows no address is used.
    unsafe { table.retrieve(3, 0, 0).and_then(|()| table.insert(0, 7, 0)) }.unwrap();
    assert_eq!(retrieve(&table, &[1]), [NOT_FOUND]);
}

fn retrieves_in_place_and_at_an_offset(device: &Device) {
    let table = HashTable::new(device, Kind::Basic, 9000, 1.25).unwrap();
    let (keys, rows) = (inputs::distinct(0..9001, 4), (0..9001).collect::<Vec<u64>>());
    let [keys_there, rows_there] = [&keys, &rows].map(|numbers| Numbers::new(device, numbers, 4));
    let second = keys_there.address() + 4;
    // SAFETY: both arrays are ours, and have 9000 words after their first.
    unsafe { table.insert(second, rows_there.address() + 4, 9000).and_then(|()| table.retrieve(second, second, 9000)) }
        .unwrap();
    assert_eq!(keys_there.read(), [&keys[..1], &rows[1..]].concat());
}

fn bad_arguments_change_nothing(device: &Device) {
    for space_usage in [0.0, 1.019, -2.0, f32::NAN, f32::INFINITY] {
        assert!(matches!(HashTable::new(device, Kind::Basic, 10, space_usage), Err(Error::InvalidArgument(_))));
    }
    let table = HashTable::new(device, Kind::Basic, 10, 1.02).unwrap();
    insert(&table, &[1, 2], &[3, 4]);
    let [keys, out] = [[1, 2, 5, 6]; 2].map(|numbers| Numbers::new(device, &numbers, 4));
    let (good, other) = (keys.address(), out.address());
    let mut cases = vec![
        (0, other, 2, "null"),
        (good, 0, 2, "null"),
        (good + 2, other, 2, "multiple of 4"),
        (good, other, 1 << 62, "rows"),
    ];
    if device.is_gpu() {
        cases.extend([(good, other + 4, 4, "allocation ends"), (&raw const cases as u64, other, 1, "can reach")]);
    }
    for (keys, values, rows, cause) in cases {
        // SAFETY: each call is refused before it touches memory.
        for refused in unsafe { [table.insert(keys, values, rows), table.retrieve(keys, values, rows)] } {
            assert!(
                matches!(&refused, Err(Error::InvalidArgument(message)) if message.contains(cause)),
                "{cause}: {refused:?}"
            );
        }
    }
    // SAFETY: as above.
    assert!(matches!(unsafe { table.retrieve(good, good + 4, 2) }, Err(Error::InvalidArgument(_))));
    assert!(matches!(
        (table.values_len(), table.all_values()),
        (Err(Error::InvalidArgument(_)), Err(Error::InvalidArgument(_)))
    ));
    assert_eq!([keys.read(), out.read()], [[1, 2, 5, 6]; 2]);
    assert_eq!(retrieve(&table, &[1, 2, 5]), [3, 4, NOT_FOUND]);
}

fn a_table_beyond_the_memory_is_refused(device: &Device) {
    for space_usage in [100.0, f32::MAX] {
        assert!(matches!(
            HashTable::new(device, Kind::Basic, 2_000_000_000, space_usage),
            Err(Error::OutOfMemory { .. })
        ));
    }
    insert_and_check(&HashTable::new(device, Kind::Basic, 10, 2.0).unwrap(), &[8, 9], &[10]);
}
