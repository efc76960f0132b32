//! Keys that have broken other libraries, and keys that are out of proportion to their neighbours.

use jcuhash::testing::{self, Tuning};
use jcuhash::{
    BulkMap, BulkSet, Container, DataType, Device, Error, Fields, Input, Key, KeyIndex, Merge, Mutable, Options, Text,
};

crate::tests!(
    short_texts_stay_apart,
    a_key_keeps_its_id_beside_longer_ones,
    one_bit_of_fingerprint_is_enough,
    null_is_a_key_of_its_own,
    zeros_and_nans_are_one_key_each,
    unsigned_integers_are_keys,
    bad_rows_are_refused_by_number,
    an_overflow_names_its_key,
    long_keys_differ_in_one_byte,
    churn_takes_bounded_memory,
);

fn ids_of<'a, K: Key>(device: &Device, keys: impl Into<Input<'a, K>>) -> Vec<i32> {
    let keys = keys.into();
    let mut ids = vec![9; keys.len() as usize];
    KeyIndex::new(device, Options::default()).unwrap().add(keys, &mut ids).unwrap();
    ids
}

fn frame_ids(device: &Device, frame: &Fields) -> Vec<i32> {
    let mut ids = vec![9; Input::from(frame).len() as usize];
    KeyIndex::with_fields(device, &frame.types(), Options::default()).unwrap().add(frame, &mut ids).unwrap();
    ids
}

fn refusal<T>(result: jcuhash::Result<T>) -> String {
    match result.err() {
        Some(Error::InvalidArgument(message)) => message,
        other => panic!("{other:?}"),
    }
}

fn short_texts_stay_apart(device: &Device) {
    assert_eq!(
        ids_of::<Text>(device, &[Some(""), Some("\0"), Some("a"), Some("a\0"), None, Some("")]),
        [0, 1, 2, 3, 4, 0]
    );
    let split = Fields::of::<Text>(&["ab", "a", "", "ab"]).unwrap().and::<Text>(&["", "b", "ab", ""]).unwrap();
    assert_eq!(frame_ids(device, &split), [0, 1, 2, 0]);
}

fn a_key_keeps_its_id_beside_longer_ones(device: &Device) {
    let (mut counts, mut found) = (BulkMap::<Text, i32>::new(device, Options::default()).unwrap(), [0; 2]);
    let both = ["x", "twenty bytes of text"];
    counts.increment(&["x"]).and_then(|_| counts.increment(&both)).unwrap();
    counts.get(&both, 0, &mut found).unwrap();
    assert_eq!((counts.len(), found), (2, [2, 1]));
}

fn one_bit_of_fingerprint_is_enough(device: &Device) {
    let device = testing::tuned(device, Tuning { fingerprint_bits: 1, ..testing::tuning(device) });
    let keys = Vec::from_iter((0..600).map(|row| format!("key number {}", row % 300)));
    assert!(ids_of::<Text>(&device, &keys).into_iter().eq((0..600).map(|row| row % 300)));
}

fn null_is_a_key_of_its_own(device: &Device) {
    let numbers = Input::from(&[0, 3, 0, 3]).with_nulls(&[false, false, true, false]).unwrap();
    assert_eq!(frame_ids(device, &Fields::of::<i32>(numbers).unwrap()), [0, 1, 2, 1]);
    let mut plain = BulkSet::<i32>::new(device, Options::default()).unwrap();
    for message in [refusal(plain.add(numbers)), refusal(plain.contains(numbers, &mut [false; 4]))] {
        assert!(
            message.contains("row 2 of the keys is null") && message.contains("a frame of one column"),
            "{message}"
        );
    }
    let mut map = BulkMap::<Text, i32>::new(device, Options::default()).unwrap();
    assert_eq!(refusal(map.put(&["a"; 4], numbers)), "row 2 of the values is null");

    // The table grows between the two rows of (1, null).
    let mut index = KeyIndex::with_fields(device, &[DataType::Int; 2], Options::default()).unwrap();
    let null = Fields::of::<i32>(&[1]).unwrap().and::<i32>(Input::from(&[5]).with_nulls(&[true]).unwrap()).unwrap();
    let (others, mut id) = (Vec::from_iter(0..10_000), [9]);
    index.add(&null, &mut id).unwrap();
    index.add(&Fields::of::<i32>(&[1; 10_000]).unwrap().and::<i32>(&others).unwrap(), &mut [0; 10_000]).unwrap();
    assert_eq!((index.add(&null, &mut id).unwrap().added, id, index.len()), (0, [0], 10_001));
}

fn zeros_and_nans_are_one_key_each(device: &Device) {
    let doubles = [0.0, -0.0, f64::NAN, f64::from_bits(u64::MAX), f64::INFINITY];
    assert_eq!(frame_ids(device, &Fields::of::<f64>(&doubles).unwrap()), [0, 0, 1, 1, 2]);
    let floats = [-0.0, 0.0, f32::from_bits(0x7f80_0001), -f32::NAN, f32::NEG_INFINITY];
    assert_eq!(frame_ids(device, &Fields::of::<f32>(&floats).unwrap()), [0, 0, 1, 1, 2]);
}

fn unsigned_integers_are_keys(device: &Device) {
    assert_eq!(ids_of::<u64>(device, &[u64::MAX, 0, u64::MAX]), [0, 1, 0]);
    assert_eq!(ids_of::<u32>(device, &[u32::MAX, 0, u32::MAX]), [0, 1, 0]);
    assert_eq!(ids_of::<u8>(device, &[u8::MAX, 0, u8::MAX]), [0, 1, 0]);
}

fn bad_rows_are_refused_by_number(device: &Device) {
    let mut set = BulkSet::<Text>::new(device, Options::default()).unwrap();
    let bytes = *b"ab\xffcdefghijklmnopq\xc3";
    for (offsets, cause) in [
        ([1, 2, 1], "row 1 is refused: its offsets fall from 2 to 1"),
        ([0, 1, 20], "row 1 is refused: its offsets, 1 and 20, leave the 19 bytes"),
        ([-1, 1, 2], "row 0 is refused: its offsets, -1 and 1, leave the 19 bytes"),
        ([0, 1, 3], "row 1 is refused: it is not UTF-8 from byte 1 on"),
        ([3, 4, 19], "row 1 is refused: it is not UTF-8 from byte 14 on"),
    ] {
        assert_eq!(refusal(set.add(Input::from_utf8(&offsets, &bytes).unwrap())), cause);
    }
    assert!(set.is_empty());
    let under_a_null = Input::from_utf8(&[0i64, 2, 1], &bytes).unwrap().with_nulls(&[false, true]).unwrap();
    assert_eq!(set.add(under_a_null).unwrap().added, 2);
    assert_eq!(set.add(Input::from_utf8::<i32>(&[], &[]).unwrap()).unwrap().added, 0);
}

fn an_overflow_names_its_key(device: &Device) {
    let keys = Fields::of::<Text>(&["new", "large", "large"]).unwrap().and::<i8>(&[0, -1, -1]).unwrap();
    let mut map = BulkMap::<_, i32>::with_fields(device, &keys.types(), Options::default()).unwrap();
    let overflow = Error::Overflow("the total of the key (\"large\", -1) does not fit an INT".into());
    assert_eq!((map.merge(&keys, &[1, i32::MAX, 1], Merge::Sum), map.len()), (Err(overflow), 0));
}

fn long_keys_differ_in_one_byte(device: &Device) {
    number_long_keys(&testing::tuned(device, Tuning { fingerprint_bits: 1, ..testing::tuning(device) }));
}

/// A thread, a warp and a block each take texts of one of these lengths.
pub fn number_long_keys(device: &Device) {
    let changed = |len: usize, at: usize| "x".repeat(at) + "y" + &"x".repeat(len - at - 1);
    let distinct = [13, 250, 5000, 70_001].map(|len| [0, len / 2, len - 1].map(|at| changed(len, at))).concat();
    let (mut index, mut ids) = (KeyIndex::<Text>::new(device, Options::default()).unwrap(), [9; 24]);
    index.add(&[&distinct[..], &distinct].concat(), &mut ids).unwrap();
    assert!(ids.into_iter().eq((0..12).chain(0..12)));
    assert!(index.keys().unwrap().input().to_strings().unwrap().into_iter().flatten().eq(distinct));
}

fn churn_takes_bounded_memory(device: &Device) {
    let batch = |number: u32| Vec::from_iter((0..500).map(|row| format!("{number:0100}{row}")));
    let mut map = BulkMap::<Text, i64>::new(device, Options::default()).unwrap();
    (0..4).for_each(|number| _ = map.increment(&batch(number)).unwrap());
    let filled = map.bytes();
    for number in 0..40 {
        assert_eq!((map.remove(&batch(number)), map.increment(&batch(number + 4)).unwrap().added), (Ok(500), 500));
        assert!(map.bytes() <= 3 * filled, "{} bytes after {filled}", map.bytes());
    }
    (40..43).for_each(|number| _ = map.remove(&batch(number)).unwrap());
    map.rehash(0).unwrap();
    assert!(map.len() == 500 && map.bytes() <= filled / 2, "{} bytes after {filled}", map.bytes());
}
