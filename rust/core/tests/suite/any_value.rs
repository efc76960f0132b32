//! Vectors and other values that no slot holds. The models of [`crate::cache`] cover storing and finding them.

use std::collections::BTreeSet;

use jcuhash::Aggregate::{First, Last, Sum};
use jcuhash::{
    BulkMap, BulkSet, Container, DataType, Device, Error, Fields, GroupBy, Input, Join, JoinType, Merge, Options,
    Output, Text, Vector,
};
use rand::Rng;

use crate::inputs;

crate::tests!(
    vectors_merge_element_by_element,
    a_sum_of_integer_vectors_is_exact,
    the_longest_vectors_are_stored_whole,
    vectors_pass_through_frames,
    replaced_text_gives_its_memory_back,
    what_a_type_cannot_do_is_refused
);

fn vectors<T: jcuhash::Element>(numbers: &[T], length: u32) -> Input<'_, Vector<T>> {
    Input::from(numbers).as_vectors(length).unwrap()
}

fn vectors_merge_element_by_element(device: &Device) {
    let mut random = inputs::random(90);
    type Combine = fn(f32, f32) -> f32;
    let hows: [(Merge, Combine); 3] =
        [(Merge::Sum, |one, other| one + other), (Merge::Min, f32::min), (Merge::Max, f32::max)];
    for (length, (how, combine)) in [1, 5, 32].into_iter().flat_map(|length| hows.map(|how| (length, how))) {
        let mut map = BulkMap::<i32, Vector<f32>>::of_vectors(device, length as u32, Options::default()).unwrap();
        let mut model: Vec<Option<f32>> = vec![None; 60 * length];
        for _ in 0..3 {
            let keys = Vec::from_iter((0..200).map(|_| random.random_range(0..7) * random.random_range(0..9)));
            // Their sums are exact in any order.
            let values = Vec::from_iter((0..200 * length).map(|_| random.random_range(-500..500) as f32 / 4.0));
            map.merge(&keys, vectors(&values, length as u32), how).unwrap();
            for (at, &value) in values.iter().enumerate() {
                let kept = &mut model[keys[at / length] as usize * length + at % length];
                *kept = Some(kept.map_or(value, |kept| combine(kept, value)));
            }
        }
        let mut found = vec![0.0; model.len()];
        let out = Output::from(&mut found).as_vectors(length as u32).unwrap();
        map.get(&Vec::from_iter(0..60), Vector(0.1), out).unwrap();
        assert!(found.into_iter().eq(model.into_iter().map(|value| value.unwrap_or(0.1))), "{how:?} of {length}");
    }
}

fn a_sum_of_integer_vectors_is_exact(device: &Device) {
    let mut map = BulkMap::<i64, Vector<i8>>::of_vectors(device, 2, Options::default()).unwrap();
    map.merge(&[7, 7, 7], vectors(&[100, 1, 100, 2, -90, 3], 2), Merge::Sum).unwrap();
    let overflow = map.merge(&[8, 7], vectors(&[1, 1, 18, 0], 2), Merge::Sum).unwrap_err();
    assert!(matches!(&overflow, Error::Overflow(message) if message.contains("the key 7")), "{overflow}");
    assert_eq!((map.len(), map.take(&[7]).unwrap().to_vec().unwrap()), (1, vec![110, 6]));
}

fn the_longest_vectors_are_stored_whole(device: &Device) {
    const LENGTH: usize = 1 << 16;
    let numbers = Vec::from_iter((0..3 * LENGTH).map(|at| at as f64));
    let mut map = BulkMap::<Text, Vector<f64>>::of_vectors(device, LENGTH as u32, Options::default()).unwrap();
    map.put(&["a", "b", "a"], vectors(&numbers, LENGTH as u32)).unwrap();
    assert!(map.bytes() < 4 << 20, "two rows take {} bytes", map.bytes());
    let (no_keys, bytes): (&[&str], _) = (&[], crate::stored::stored(&map));
    let again =
        BulkMap::<Text, _>::read_like(device, no_keys, vectors::<f64>(&[], LENGTH as u32), &bytes[..], None).unwrap();
    assert!(again.take(&["b", "a"]).unwrap().to_vec().unwrap() == numbers[LENGTH..]);
}

fn vectors_pass_through_frames(device: &Device) {
    let keys = Vec::from_iter((0..3000).map(|row| row % 7));
    let (numbers, is_null) = (Vec::from_iter(0..9000i16), Vec::from_iter((0..3000).map(|row| row < 2)));
    let frame = Fields::of(&keys).unwrap().and(vectors(&numbers, 3).with_nulls(&is_null).unwrap()).unwrap();
    // The row that each vector came from, or -1 for a null.
    let rows = |frame: Input<jcuhash::Frame>, field: usize| {
        let (field, mut found) = (frame.vectors_at::<i16>(field).unwrap(), vec![0; 3 * frame.len() as usize]);
        Output::from(&mut found).as_vectors(3).unwrap().copy_from_or(field, Vector(-3)).unwrap();
        assert!(found.chunks(3).all(|row| row == [-3; 3] || row == [row[0], row[0] + 1, row[0] + 2]));
        Vec::from_iter(found.chunks(3).map(|row| row[0] / 3))
    };
    for frame in [Input::from(&frame), Input::from(&frame).copy_to(device).unwrap().input()] {
        assert_eq!(rows(frame.take(&[2999, -1, 1, 5]).unwrap().input(), 1), [2999, -1, -1, 5]);
        let keep = Vec::from_iter((0..3000).map(|row| row % 1000 == 999));
        assert_eq!(rows(frame.filter(&keep).unwrap().input(), 1), [999, 1999, 2999]);

        let group_by = GroupBy::new(device, frame, &[0], &[First(1), Last(1)]).unwrap();
        group_by
            .add(frame.slice(0, 1500).unwrap())
            .and_then(|()| group_by.add(frame.slice(1500, 1500).unwrap()))
            .unwrap();
        let restored = GroupBy::read_from(
            device,
            &{
                let mut bytes = Vec::new();
                group_by.write_to(&mut bytes).unwrap();
                bytes
            }[..],
        );
        let groups = restored.unwrap().result().unwrap();
        let ends = BTreeSet::from_iter(rows(groups.input(), 1).into_iter().zip(rows(groups.input(), 2)));
        assert!(ends.into_iter().eq((2..9).zip([2998, 2999, 2993, 2994, 2995, 2996, 2997])));

        let join = Join::build(device, frame.slice(0, 5).unwrap(), &[0]).unwrap();
        let joined = join.probe(frame.slice(10, 4).unwrap(), JoinType::Left, &[0]).unwrap();
        assert_eq!((rows(joined.input(), 1), rows(joined.input(), 2)), (vec![10, 11, 12, 13], vec![3, 4, -1, -1]));
    }
}

fn replaced_text_gives_its_memory_back(device: &Device) {
    let (mut map, keys) = (BulkMap::<i32, Text>::new(device, Options::default()).unwrap(), Vec::from_iter(0..200));
    for round in 0..100 {
        let texts = Vec::from_iter((0..50).map(|row| format!("{:01000}", round * 50 + row)));
        map.put(&keys[round % 4 * 50..][..50], &texts).unwrap();
        assert!(map.bytes() < 1_200_000, "200 KB of text take {} bytes in round {round}", map.bytes());
    }
    assert_eq!(map.take(&[0]).unwrap().input().to_strings().unwrap(), [Some(format!("{:01000}", 4800))]);
}

fn what_a_type_cannot_do_is_refused(device: &Device) {
    let refused = |outcome: jcuhash::Result<()>, cause: &str| match outcome {
        Err(Error::InvalidArgument(message)) => assert!(message.contains(cause), "{cause}: {message}"),
        other => panic!("{cause}: {other:?}"),
    };
    let mut texts = BulkMap::<i32, Text>::new(device, Options::default()).unwrap();
    refused(texts.merge(&[1], &["a"], Merge::Max).map(drop), "merge needs values that are numbers or vectors");
    refused(texts.increment(&[1]).map(drop), "not of type STRING");
    let mut pairs = BulkMap::<i32, Vector<f32>>::of_vectors(device, 2, Options::default()).unwrap();
    refused(pairs.put(&[1], vectors(&[0.0; 2], 2).with_nulls(&[true]).unwrap()).map(drop), "null");
    refused(pairs.put(&[1], vectors(&[0.0; 3], 3)).map(drop), "VECTOR(FLOAT, 2), not VECTOR(FLOAT, 3)");
    refused(Input::from(&[0; 3]).as_vectors(2).map(drop), "3");
    refused(DataType::vector(DataType::Int, 65_537).map(drop), "1 to 65536");
    let pair = DataType::vector(DataType::Int, 2).unwrap();
    refused(BulkSet::with_fields(device, &[pair], Options::default()).map(drop), "VECTOR");
    let frame = Fields::empty(&[DataType::Int, pair]).unwrap();
    refused(GroupBy::new(device, &frame, &[0], &[Sum(1)]).map(drop), "VECTOR");
    refused(GroupBy::new(device, &frame, &[1], &[]).map(drop), "VECTOR");
    assert!(texts.is_empty() && pairs.is_empty());
}
