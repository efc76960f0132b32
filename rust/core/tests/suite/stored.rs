//! The stored form.

use jcuhash::{
    Binary, BulkMap, BulkMultimap, BulkSet, Container, DataType, Device, Error, Fields, Input, KeyIndex, Options,
    Result, Text, TimeUnit, Uuid,
};
use rand::Rng;

use crate::{damage, inputs};

crate::tests!(
    version_1_opens,
    version_2_opens,
    every_type_of_version_2_opens,
    long_texts_end_a_block_early,
    tables_follow_each_other_in_one_stream,
    damage_is_named,
    fuzzed_streams_never_crash
);

const MAP: &[u8] = include_bytes!("../fixtures/map-v1.bin");
const SET: &[u8] = include_bytes!("../fixtures/set-v1.bin");
const INDEX: &[u8] = include_bytes!("../fixtures/index-v1.bin");
const MULTIMAP: &[u8] = include_bytes!("../fixtures/multimap-v1.bin");
const MAP_2: &[u8] = include_bytes!("../fixtures/map-v2.bin");
const SET_2: &[u8] = include_bytes!("../fixtures/set-v2.bin");
const INDEX_2: &[u8] = include_bytes!("../fixtures/index-v2.bin");
const MULTIMAP_2: &[u8] = include_bytes!("../fixtures/multimap-v2.bin");
const ALL_TYPES_2: &[u8] = include_bytes!("../fixtures/all-types-v2.bin");
const INDEX_2_FIELDS: &[DataType] = &[DataType::String, DataType::Int, DataType::Double];
const HEADER_BYTES: usize = 28;

pub fn stored(container: &dyn Container) -> Vec<u8> {
    let mut bytes = Vec::new();
    container.write_to(&mut bytes).unwrap();
    bytes
}

fn version_1_opens(device: &Device) {
    let (mut values, mut present, mut counts) = ([0.0; 4], [false; 3], [0; 3]);
    BulkMap::<i64, f64>::read_from(device, MAP).unwrap().get(&[-1, 0, 1 << 40, 5], 9.0, &mut values).unwrap();
    assert_eq!(values, [0.5, -2.0, 1e300, 9.0]);
    BulkSet::<i32>::read_from(device, SET).unwrap().contains(&[-1, 7, 8], &mut present).unwrap();
    assert_eq!(present, [true, true, false]);
    let index = KeyIndex::<i64>::read_from(device, INDEX).unwrap();
    assert_eq!((index.keys().unwrap().to_vec().unwrap(), stored(&index)), (vec![30, -1, 10], INDEX.to_vec()));
    let multimap = BulkMultimap::<i32, f32>::read_from(device, MULTIMAP).unwrap();
    multimap.count(&[4, 2, 3], &mut counts).unwrap();
    assert_eq!((counts, multimap.get_all(&[4]).unwrap().1.to_vec().unwrap()), ([3, 1, 0], vec![3.0, 1.0, 2.0]));
}

fn version_2_opens(device: &Device) {
    let (mut values, mut present, mut ids) = ([0; 5], [false; 3], [9; 3]);
    let words = [Some(""), None, Some("na\u{ef}ve"), Some("longer than a record"), Some("naive")];
    BulkMap::<Text, i64>::read_from(device, MAP_2).unwrap().get(&words, 9, &mut values).unwrap();
    assert_eq!(values, [1, 2, -3, 1 << 40, 9]);
    let uuids = [Uuid(std::array::from_fn(|at| at as u8)), Uuid::default(), Uuid::default()];
    let uuids = Input::from(&uuids).with_nulls(&[false, false, true]).unwrap();
    BulkSet::<Uuid>::read_from(device, SET_2).unwrap().contains(uuids, &mut present).unwrap();
    assert_eq!(present, [true, false, true]);

    let index = KeyIndex::read_with_fields(device, INDEX_2_FIELDS, INDEX_2).unwrap();
    let ints = Input::from(&[7, -1, 0]).with_nulls(&[false, false, true]).unwrap();
    let doubles = Input::from(&[0.0, -0.0, 0.5]).with_nulls(&[true, false, false]).unwrap();
    let texts = [words[3], None, Some("a")];
    index.ids_of(&Fields::of::<Text>(&texts).unwrap().and(ints).unwrap().and(doubles).unwrap(), &mut ids).unwrap();
    assert_eq!((ids, stored(&index)), ([2, 1, 0], INDEX_2.to_vec()));
    let multimap = BulkMultimap::<Binary, f32>::read_from(device, MULTIMAP_2).unwrap();
    assert_eq!(multimap.get_all(&[&b""[..], b"\xff", b"\xff\0"]).unwrap().1.to_vec().unwrap(), [5.0, 3.0, 1.0]);

    let other =
        KeyIndex::read_with_fields(device, &[DataType::String, DataType::Long], INDEX_2).err().unwrap().to_string();
    assert!(other.contains("FRAME(STRING, INT, DOUBLE) keys, not a KeyIndex with FRAME(STRING, LONG) keys"), "{other}");
}

/// The fixture is an index with a field of each type, in the order of their codes. It has a row of values and one of nulls.
fn every_type_of_version_2_opens(device: &Device) {
    use DataType::*;
    let mut types = vec![Int, Long, Float, Double, Boolean, Byte, Short, String, Bytes, DataType::Uuid];
    types.extend([UByte, UShort, UInt, ULong, Date, DateMillis]);
    for with_unit in [Time, Timestamp, Duration] {
        types.extend([TimeUnit::Seconds, TimeUnit::Millis, TimeUnit::Micros, TimeUnit::Nanos].map(with_unit));
    }
    types.push(Decimal { precision: 20, scale: -2 });
    let index = KeyIndex::read_with_fields(device, &types, ALL_TYPES_2).unwrap();
    assert_eq!((index.len(), stored(&index)), (2, ALL_TYPES_2.to_vec()));
}

fn long_texts_end_a_block_early(device: &Device) {
    let keys = Vec::from_iter((0..7u8).map(|row| vec![row; usize::from(row % 3) << 20 | 1]));
    let mut index = KeyIndex::<Binary>::new(&Device::cpu(), Options::default()).unwrap();
    index.add(&keys, &mut [0; 7]).unwrap();
    let bytes = stored(&index);
    assert!((1..7).contains(&bytes[HEADER_BYTES]), "the rows of the first block");
    let again = KeyIndex::<Binary>::read_from(device, &bytes[..]).unwrap().keys().unwrap();
    assert!(again.input().to_byte_strings().unwrap().into_iter().flatten().eq(keys));
}

fn tables_follow_each_other_in_one_stream(device: &Device) {
    let keys: Vec<i32> = (0..66_000).map(|key| key - 1).collect();
    let values: Vec<i64> = keys.iter().map(|&key| i64::from(key) << 20).collect();
    let mut map = BulkMap::<i32, i64>::new(&Device::cpu(), Options::default()).unwrap();
    map.put(&keys, &values).unwrap();
    let empty = BulkSet::<i64>::new(device, Options::default()).unwrap();
    let multimap = BulkMultimap::build(device, &[5, 1, 5, 5], &[3, 0, 1, 2]).unwrap();
    let bytes = [stored(&map), stored(&empty), stored(&multimap), vec![42]].concat();

    let mut stream = &bytes[..];
    let again = stored(&BulkMap::<i32, i64>::read_from(device, &mut stream).unwrap());
    let mut found = vec![0; keys.len()];
    BulkMap::<i32, i64>::read_from(&Device::cpu(), &again[..]).unwrap().get(&keys, 1, &mut found).unwrap();
    assert!(found == values);
    assert!(BulkSet::<i64>::read_from(device, &mut stream).unwrap().is_empty());
    let multimap = BulkMultimap::<i32, i32>::read_from(device, &mut stream).unwrap();
    assert_eq!((multimap.get_all(&[5]).unwrap().1.to_vec().unwrap(), stream), (vec![3, 1, 2], &[42][..]));
}

/// Gives a stream of one block the checksums that suit its bytes.
fn resealed(mut bytes: Vec<u8>) -> Vec<u8> {
    let (mut checksum, end) = (crc32fast::Hasher::new(), bytes.len() - 4);
    let (fields, mut start) = (usize::from(bytes[15]), 0);
    let sizes =
        [HEADER_BYTES - 4].into_iter().chain([fields, 12].into_iter().filter(|&size| size > 0 && bytes[8] == 2));
    for size in Vec::from_iter(sizes.chain([end])) {
        let part = start.min(end)..end.min(start + size);
        start = part.end + 4;
        checksum.update(&bytes[part.clone()]);
        bytes[part.end..][..4].copy_from_slice(&checksum.clone().finalize().to_le_bytes());
    }
    bytes
}

fn damage_is_named(device: &Device) {
    let refused = |result: Result<BulkMap<i64, f64>>, cause: &str| match result {
        Err(Error::Io(_, message)) => assert!(message.contains(cause), "{cause}: {message}"),
        other => panic!("{cause}: {:?}", other.err()),
    };
    let read = |bytes: &[u8]| BulkMap::read_from(device, bytes);
    let changed = |at: usize, to: &[u8]| resealed([&MAP[..at], to, &MAP[at + to.len()..]].concat());
    damage::cut_and_altered(MAP).for_each(|(bytes, cause)| refused(read(&bytes), cause));
    refused(read(&changed(8, &[4])), "newer format version 4");
    refused(read(&changed(16, &u64::MAX.to_le_bytes())), "cut short");
    refused(read(&changed(HEADER_BYTES, &[0; 16])), "a key twice");
    for (bytes, cause) in damage::cut_and_altered(MAP_2) {
        assert!(BulkMap::<Text, i64>::read_from(device, &bytes[..]).err().unwrap().to_string().contains(cause));
    }
    refused(read(INDEX), "a KeyIndex with LONG keys, not a BulkMap with LONG keys and DOUBLE values");
}

/// Most damaged streams get fitting checksums, so that the damage reaches what lies behind those.
fn fuzzed_streams_never_crash(device: &Device) {
    let (mut random, mut opened) = (inputs::random(10), 0);
    for round in 0..if device.is_gpu() { 200 } else { 20_000 } {
        let mut bytes = [MAP, SET, INDEX, MULTIMAP, MAP_2, SET_2, INDEX_2, MULTIMAP_2][round % 8].to_vec();
        for _ in 0..random.random_range(1..4) {
            let (at, any) = (random.random_range(0..bytes.len()), random.random());
            match random.random_range(0..5) {
                0 => bytes.insert(at, any),
                1 => _ = bytes.remove(at),
                choice => bytes[at] = [0, 255, any][choice - 2],
            }
        }
        let bytes = if round % 5 == 0 { bytes } else { resealed(bytes) };
        let len = match round % 8 {
            0 => BulkMap::<i64, f64>::read_from(device, &bytes[..]).map(|map| map.len()),
            1 => BulkSet::<i32>::read_from(device, &bytes[..]).map(|set| set.len()),
            2 => KeyIndex::<i64>::read_from(device, &bytes[..]).map(|index| index.len()),
            3 => BulkMultimap::<i32, f32>::read_from(device, &bytes[..]).map(|multimap| multimap.len()),
            4 => BulkMap::<Text, i64>::read_from(device, &bytes[..]).map(|map| map.len()),
            5 => BulkSet::<Uuid>::read_from(device, &bytes[..]).map(|set| set.len()),
            6 => KeyIndex::read_with_fields(device, INDEX_2_FIELDS, &bytes[..]).map(|index| index.len()),
            _ => BulkMultimap::<Binary, f32>::read_from(device, &bytes[..]).map(|multimap| multimap.len()),
        };
        match len {
            Ok(len) => assert_eq!(len.to_le_bytes(), bytes[16..24]),
            Err(ref error) => assert!(matches!(error, Error::Io(..)), "{error:?}"),
        }
        opened += u32::from(len.is_ok());
    }
    assert!(opened > 0, "no damage reached a table");
}
