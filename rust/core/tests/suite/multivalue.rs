//! CUDPP's multivalue table.

use jcuhash::cudpp::{HashTable, Kind};
use jcuhash::testing::{self, Numbers};
use jcuhash::{Device, Error};

use crate::basic::{insert, retrieve};
use crate::inputs;

crate::tests!(
    runs_are_sorted_and_stable_at_every_multiplicity,
    keys_that_differ_in_few_bytes_are_sorted,
    an_empty_table_has_no_values,
    takes_its_own_values_as_input,
    answers_need_two_words_apart_from_the_keys,
);

/// Checks a table whose values are the rows of `keys`.
pub fn check(table: &HashTable, keys: &[u64], queries: &[u64]) {
    let mut rows: Vec<u64> = (0..keys.len() as u64).collect();
    rows.sort_by_key(|&row| keys[row as usize]);
    assert_eq!(table.values_len().unwrap() as usize, keys.len());
    // SAFETY: the table holds a value for each key, and outlives the call.
    let values = unsafe { testing::read_words(table.device(), table.all_values().unwrap(), keys.len() as u64) };
    assert!(values == rows);
    let run = |&query: &u64| {
        let start = rows.partition_point(|&row| keys[row as usize] < query) as u64;
        let count = rows.partition_point(|&row| keys[row as usize] <= query) as u64 - start;
        [if count == 0 { 0 } else { start }, count]
    };
    assert!(retrieve(table, queries).into_iter().eq(queries.iter().flat_map(run)));
}

fn insert_and_check(table: &HashTable, keys: &[u64], queries: &[u64]) {
    insert(table, keys, &(0..keys.len() as u64).collect::<Vec<_>>());
    check(table, keys, queries);
}

fn runs_are_sorted_and_stable_at_every_multiplicity(device: &Device) {
    for (keys, queries, space_usage) in inputs::cudpp_cases(&mut inputs::random(6)) {
        insert_and_check(
            &HashTable::new(device, Kind::Multivalue, keys.len() as u32, space_usage).unwrap(),
            &keys,
            &queries,
        );
    }
}

/// Among 70,000 pairs a code counts up to 32,767, so the last case also has runs that it cannot count.
fn keys_that_differ_in_few_bytes_are_sorted(device: &Device) {
    let table = HashTable::new(device, Kind::Multivalue, 0, 1.25).unwrap();
    for (mask, rows) in
        [(0xff, 900), (0x8000_0000, 1), (0x0f00_0f00, 10_240), (0xff03_ff00, 3000), (0x0001_0000, 70_000)]
    {
        let keys: Vec<u64> = inputs::distinct(0..rows, 4).iter().map(|key| key & mask).collect();
        insert_and_check(&table, &keys, &[&keys[..keys.len().min(500)], &[1 << 20]].concat());
    }
}

fn an_empty_table_has_no_values(device: &Device) {
    let table = HashTable::new(device, Kind::Multivalue, 5, 1.25).unwrap();
    for _ in 0..2 {
        assert_eq!((table.values_len(), table.all_values(), retrieve(&table, &[7])), (Ok(0), Ok(0), vec![0, 0]));
        insert_and_check(&table, &[7, 3, 7], &[3, 7, 9]);
        insert(&table, &[], &[]);
    }
}

fn takes_its_own_values_as_input(device: &Device) {
    let table = HashTable::new(device, Kind::Multivalue, 0, 1.25).unwrap();
    insert_and_check(&table, &[0; 11_000], &[]);
    let keys = inputs::distinct(0..11_000, 4).iter().map(|key| key & 0xff).collect::<Vec<_>>();
    let keys_there = Numbers::new(device, &keys, 4);
    // SAFETY: both arrays are live when the call starts, and the table keeps its own for as long as it reads it.
    unsafe { table.insert(keys_there.address(), table.all_values().unwrap(), 11_000) }.unwrap();
    check(&table, &keys, &keys[..100]);
}

fn answers_need_two_words_apart_from_the_keys(device: &Device) {
    let table = HashTable::new(device, Kind::Multivalue, 5, 1.25).unwrap();
    insert(&table, &[7, 3, 7], &[0, 1, 2]);
    let words = Numbers::new(device, &[7, 9, 9, 9], 4);
    let first = words.address();
    // SAFETY: the first two calls are refused, and the last stays within our array.
    unsafe {
        assert!(matches!(table.retrieve(first, first, 1), Err(Error::InvalidArgument(_))));
        assert!(matches!(table.insert(first, first, 1 << 31), Err(Error::InvalidArgument(_))));
        table.retrieve(first, first + 4, 1).unwrap();
    }
    assert_eq!(words.read(), [7, 1, 2, 9]);
}
