//! The index.

use std::collections::HashMap;

use jcuhash::{Container, DataType, Device, Dynamic, Error, Inserted, KeyIndex, KeyType, Mutable, Options};

use crate::batches::{self, TestColumn, integer};
use crate::inputs;

crate::tests!(ids_follow_first_appearance, an_unknown_id_writes_nothing);

const NO_ID: u64 = u32::MAX as u64;

fn ids_follow_first_appearance(device: &Device) {
    let mut random = inputs::random(8);
    for (width, most, limit) in [(4, 300, None), (8, 25_000, None), (4, 6000, Some(5000)), (8, 300, Some(200))] {
        let options =
            limit.map_or(Options::default(), |limit| Options::default().expected_size(limit).fixed_capacity());
        let mut index = KeyIndex::<Dynamic>::with_type(device, KeyType::of(integer(width)).unwrap(), options).unwrap();
        let (mut by_id, mut ids) = (Vec::new(), HashMap::new());
        for round in 0..5 {
            let (keys, before) = (inputs::any_batch(&mut random, most, width), by_id.len());
            for &key in &keys {
                if !ids.contains_key(&key) && limit != Some(by_id.len() as u64) {
                    ids.insert(key, by_id.len() as u64);
                    by_id.push(key);
                }
            }
            let expected: Vec<u64> = keys.iter().map(|key| *ids.get(key).unwrap_or(&NO_ID)).collect();
            let (added, failed) =
                ((by_id.len() - before) as u64, expected.iter().filter(|&&id| id == NO_ID).count() as u64);
            let batch = TestColumn::anywhere(device, &keys, integer(width));
            let [mut given, mut found] = [(); 2].map(|()| TestColumn::for_answers(device, keys.len(), DataType::Int));
            assert_eq!(
                index.add(batch.input(), given.output()),
                Ok(Inserted { added, existing: keys.len() as u64 - added - failed, failed })
            );
            match round {
                1 => index = index.copy_to(&Device::cpu()).unwrap().copy_to(device).unwrap(),
                2 => index.rehash(index.capacity()).unwrap(),
                _ => {}
            }
            index.ids_of(batch.input(), found.output()).unwrap();
            assert!(
                given.read() == expected && found.read() == expected && batches::read(&index.keys().unwrap()) == by_id
            );
        }
        let backwards = TestColumn::anywhere(device, &(0..index.len()).rev().collect::<Vec<_>>(), DataType::Int);
        let mut keys = TestColumn::for_answers(device, by_id.len(), integer(width));
        index.keys_of(backwards.input(), keys.output()).unwrap();
        assert!(keys.read().iter().eq(by_id.iter().rev()));
    }
}

fn an_unknown_id_writes_nothing(device: &Device) {
    let mut index = KeyIndex::<i64>::new(device, Options::default()).unwrap();
    index.add(&[7, 8], &mut [0; 2]).unwrap();
    index.clear().unwrap();
    let (mut ids, mut keys) = ([9; 3], [9; 2]);
    index.add(&[-1, 4, -1], &mut ids).unwrap();
    assert_eq!(ids, [0, 1, 0]);
    for (ids, unknown) in [([0, 2], "id 2 "), ([-1, 0], "id -1 "), ([5, 6], "id 5 ")] {
        assert!(
            matches!(index.keys_of(&ids, &mut keys), Err(Error::InvalidArgument(message)) if message.contains(unknown))
        );
    }
    assert_eq!(keys, [9; 2]);
}
