//! The least input that takes every kernel with shared memory through its work, since compute-sanitizer's racecheck is
//! too slow for the other tests.

use jcuhash::Device;
use jcuhash::cudpp::{HashTable, Kind};
use jcuhash::testing::{BareTable, Rule, Shape, Sizing};

use crate::{basic, inputs, multivalue};

crate::tests!(narrow_pairs, wide_pairs, sorted_pairs);

fn write_find_and_erase(device: &Device, width: u32) {
    let rows = 5000 * 4 / u64::from(width);
    let sizing = Sizing { space_usage: 1.05, ..Sizing::default() };
    let mut table = BareTable::new(device, Shape { key: width, value: width }, rows, sizing);
    let (keys, first) = (inputs::distinct(0..rows, width), rows as usize * 3 / 4);
    assert_eq!(table.write(&keys[..first], &keys[..first], Rule::Last), first as u64);
    assert_eq!(table.erase(&keys[..100]), 100);
    assert_eq!(table.write(&keys, &keys, Rule::First), rows - first as u64 + 100);
    let repeated = [&keys[..], &[keys[9]; 2500]].concat();
    assert_eq!(table.write(&repeated, &vec![0; repeated.len()], Rule::Sum), 0);
    assert_eq!(table.find(&keys, Some(1)), keys);
    assert_eq!(table.export().len(), keys.len());
}

fn narrow_pairs(device: &Device) {
    write_find_and_erase(device, 4);
}

fn wide_pairs(device: &Device) {
    write_find_and_erase(device, 8);
}

fn sorted_pairs(device: &Device) {
    let keys: Vec<u64> = inputs::distinct(0..8300, 4).iter().map(|key| key & 0x3ff).collect();
    let table = HashTable::new(device, Kind::Multivalue, 0, 1.25).unwrap();
    basic::insert(&table, &keys, &(0..8300).collect::<Vec<_>>());
    multivalue::check(&table, &keys, &keys[..100]);
}
