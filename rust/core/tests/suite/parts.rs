//! Putting frames together, and splitting one by its keys.

use jcuhash::DataType::{self, *};
use jcuhash::{Column, Device, Fields, Input, Text};

use crate::group_by::ANY;
use crate::group_model::integer;
use crate::inputs;
use crate::rows::{self, Row, RowType};

crate::tests!(
    parts_follow_the_documented_hash,
    the_hash_never_changes,
    frames_from_any_place_follow_one_another,
    what_has_no_parts_is_refused,
);

/// As docs/group-and-join.md defines it.
fn hash(types: &[DataType], key: &Row) -> u64 {
    let step = |hash: u64, word: u64| {
        let x = hash.wrapping_add(word).wrapping_add(0x9e3779b97f4a7c15);
        let x = (x ^ x >> 30).wrapping_mul(0xbf58476d1ce4e5b9);
        let x = (x ^ x >> 27).wrapping_mul(0x94d049bb133111eb);
        x ^ x >> 31
    };
    let unsigned = |bytes: &[u8]| bytes.iter().rfold(0, |number, &byte| number << 8 | u128::from(byte));
    types.iter().zip(key).fold(0, |hash, (&of, cell)| {
        let Some(bytes) = cell else { return step(hash, 0x6c6c756e) };
        let number = match of {
            String | Bytes => {
                let terms = bytes.chunks(8).zip(0..).map(|(word, place)| step(step(0, place), unsigned(word) as u64));
                u128::from(terms.fold(0, u64::wrapping_add)) << 64 | bytes.len() as u128
            }
            Float | Double | Uuid => unsigned(bytes),
            _ => integer(of, bytes) as u128,
        };
        step(step(hash, number as u64), (number >> 64) as u64)
    })
}

fn parts_follow_the_documented_hash(device: &Device) {
    let random = &mut inputs::random(77);
    let population = RowType::Frame(ANY).population(random, 700);
    for (keys, parts, len) in [
        (&[0][..], 7, 900),
        (&[1, 2, 3, 4], 2, 300),
        (&[8, 7, 6, 5], 40, 30),
        (&[3], 1, 9),
        (&[1], 3, 0),
        (&[4], 900, 2),
    ] {
        let (rows, types) = (rows::draw(random, &population, len), Vec::from_iter(keys.iter().map(|&key| ANY[key])));
        let mut expected = vec![Vec::new(); parts];
        for row in &rows {
            let canonical = RowType::Frame(ANY).key(row);
            let key = keys.iter().map(|&key| canonical[key].clone()).collect();
            expected[(hash(&types, &key) % parts as u64) as usize].push(row.clone());
        }
        let found = RowType::Frame(ANY).with_batch(device, &rows, |batch| batch.cast().partition(parts, keys)).unwrap();
        assert!(found.into_iter().map(rows::read).eq(expected), "{keys:?}");
    }
}

fn the_hash_never_changes(device: &Device) {
    let part_of = |key: Fields| {
        let parts = Input::from(&key).copy_to(device).unwrap().input().partition(1000, &[0]).unwrap();
        parts.iter().position(|part| !part.is_empty()).unwrap()
    };
    let minus_one = [part_of(Fields::of::<i8>(&[-1]).unwrap()), part_of(Fields::of::<i64>(&[-1]).unwrap())];
    assert_eq!(minus_one, [298; 2]);
    assert_eq!(part_of(Fields::of::<Text>(&["JCuHash on any device"]).unwrap()), 41);
}

fn frames_from_any_place_follow_one_another(device: &Device) {
    let (frame, random) = (RowType::Frame(ANY), &mut inputs::random(78));
    let rows = frame.population(random, 700);
    let all = frame.with_batch(device, &rows[..301], |first| {
        frame.with_host_batch(&rows[301..], |rest| {
            let (first, rest) = (first.cast(), rest.cast());
            [device, &Device::cpu()].map(|to| Column::concat(to, &[first, first.slice(9, 0).unwrap(), rest]).unwrap())
        })
    });
    assert!(all.into_iter().all(|all| rows::read(all) == rows));
}

fn what_has_no_parts_is_refused(device: &Device) {
    let [ints, longs] = [Int, Long].map(|of| Fields::empty(&[of]).unwrap());
    let (ints, longs) = (Input::from(&ints), Input::from(&longs));
    let concat = |frames: &[_]| Column::concat(device, frames).err().unwrap().to_string();
    assert!(concat(&[]).contains("at least one") && concat(&[ints, longs]).contains("INT, not LONG"));
    let partition = |parts, keys: &[usize]| ints.partition(parts, keys).err().unwrap().to_string();
    assert!(partition(0, &[0]).contains("not 0") && partition(1 << 17, &[0]).contains("65536"));
    assert!(partition(2, &[]).contains("1 to 64") && partition(2, &[1]).contains("no field 1"));
}
