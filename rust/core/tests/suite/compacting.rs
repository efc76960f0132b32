//! CUDPP's compacting table.

use std::collections::{BTreeSet, HashMap};

use jcuhash::Device;
use jcuhash::cudpp::{HashTable, Kind};
use jcuhash::testing::Numbers;

use crate::basic::{NOT_FOUND, retrieve};
use crate::inputs;

crate::tests!(ids_are_dense_at_every_multiplicity, grows_and_is_replaced);

/// Checks that the table gives `keys` the ids from 0 on, and any other key none.
pub fn check(table: &HashTable, keys: &[u64], queries: &[u64]) {
    let distinct: Vec<u64> = BTreeSet::from_iter(keys.iter().copied()).into_iter().collect();
    let ids = retrieve(table, &distinct);
    assert!(BTreeSet::from_iter(ids.iter().copied()).into_iter().eq(0..distinct.len() as u64));
    let model: HashMap<u64, u64> = distinct.into_iter().zip(ids).collect();
    assert!(retrieve(table, queries).iter().eq(queries.iter().map(|key| model.get(key).unwrap_or(&NOT_FOUND))));
}

fn insert_and_check(table: &HashTable, keys: &[u64], queries: &[u64]) {
    let keys_there = Numbers::new(table.device(), keys, 4);
    // SAFETY: the keys are ours, and the values are ignored.
    unsafe { table.insert(keys_there.address(), 0, keys.len() as u64) }.unwrap();
    check(table, keys, queries);
}

fn ids_are_dense_at_every_multiplicity(device: &Device) {
    for (keys, queries, space_usage) in inputs::cudpp_cases(&mut inputs::random(4)) {
        insert_and_check(
            &HashTable::new(device, Kind::Compacting, keys.len() as u32, space_usage).unwrap(),
            &keys,
            &queries,
        );
    }
}

fn grows_and_is_replaced(device: &Device) {
    let (table, mut random) = (HashTable::new(device, Kind::Compacting, 0, 1.25).unwrap(), inputs::random(5));
    for most in [100, 5000, 5000, 300, 9000] {
        insert_and_check(&table, &inputs::any_batch(&mut random, most, 4), &inputs::distinct(0..500, 4));
    }
    insert_and_check(&table, &[], &[0, NOT_FOUND]);
}
