//! The map and the set, in every shape, against the standard library's map.

use jcuhash::{BulkMap, Column, Container, Device, Error, Inserted, Merge, Options};
use rand::Rng;

use crate::batches::TestColumn;
use crate::inputs;
use crate::subject::{SHAPES, Subject, Table, WRITES, Write};

crate::tests!(
    random_batches_match_the_model,
    an_erased_slot_lets_no_key_in_twice,
    repeats_near_and_far_apart_count_once,
    skewed_batches_keep_the_first_or_the_last_value,
    floats_merge_as_in_java,
    copies_keep_contents_capacity_and_options,
    bad_batches_change_nothing,
    any_byte_but_zero_is_true,
);

fn random_batches_match_the_model(device: &Device) {
    let mut random = inputs::random(1);
    for (case, &shape) in SHAPES.iter().cycle().take(12).enumerate() {
        let most = if case < 6 { 400 } else { 9000 };
        let options = Options::default().seed(random.random()).expected_size(random.random_range(0..4) * most / 2);
        let options = options.space_usage([1.02, 1.25, 2.0][random.random_range(0..3)]).unwrap();
        let options = options.hash_functions(2 + case as u32 % 4).unwrap();
        let mut subject = Subject::new(device, shape, if case % 5 < 2 { options.fixed_capacity() } else { options });
        for _ in 0..8 {
            let keys = inputs::any_batch(&mut random, most, shape.0);
            let values: Vec<u64> = keys.iter().map(|_| random.random()).collect();
            match random.random_range(0..20) {
                0..4 => _ = subject.remove(&keys),
                4 => {
                    subject.container().rehash(keys.len() as u64).unwrap();
                    let capacity = keys.len().max(subject.model.len()).max(128) as u64;
                    assert_eq!(subject.container().capacity(), capacity);
                    subject.limit = subject.limit.and(Some(capacity));
                }
                5 => subject.container().clear().map(|()| subject.model.clear()).unwrap(),
                choice => _ = subject.write(&keys, &values, WRITES[choice % 7]),
            }
            subject.check(&inputs::uniform(&mut random, most / 6, 2 * most, shape.0));
        }
    }
}

fn an_erased_slot_lets_no_key_in_twice(device: &Device) {
    let mut subject = Subject::new(device, (4, 4), Options::default().expected_size(3700).space_usage(1.1).unwrap());
    let keys: Vec<u64> = (0..3700).collect();
    let (even, odd): (Vec<u64>, Vec<u64>) = keys.iter().partition(|&key| key % 2 == 0);
    subject.put(&keys);
    subject.remove(&even);
    assert_eq!(subject.put(&odd).added, 0);
    assert_eq!(subject.remove(&odd), 1850);
    subject.check(&keys);
    assert!(subject.container().is_empty());
}

fn repeats_near_and_far_apart_count_once(device: &Device) {
    for keys in [(0..37_500).map(|row| row % 7500).collect::<Vec<u64>>(), (0..37_500).map(|row| row / 5).collect()] {
        // About one sample in twenty shows no repeat here.
        let mut subject = Subject::new(device, (8, 4), Options::default());
        let rows: Vec<u64> = (0..37_500).collect();
        assert_eq!(subject.write(&keys, &rows, Write::Put), Inserted { added: 7500, existing: 30_000, failed: 0 });
        assert!(subject.container().capacity() < 15_000, "the table grew with the repeats");
        assert_eq!(subject.remove(&[5; 1000]), 1);
        subject.check(&keys[..500]);
        assert_eq!(subject.remove(&keys), 7499);
    }
}

fn skewed_batches_keep_the_first_or_the_last_value(device: &Device) {
    let mut random = inputs::random(2);
    for (&shape, write) in SHAPES.iter().zip([Write::Put, Write::PutIfAbsent, Write::Put].into_iter().cycle()) {
        let mut subject = Subject::new(device, shape, Options::default().expected_size(20_000));
        let mut keys = inputs::zipf(&mut random, 19_000, 5000, shape.0);
        // The key of all ones is rare, and far from either end.
        keys.iter_mut().filter(|key| **key == inputs::ones(shape.0)).for_each(|key| *key = 7);
        keys[9000..9003].fill(inputs::ones(shape.0));
        subject.write(&keys, &(0..19_000).collect::<Vec<u64>>(), write);
        subject.check(&[]);
    }
}

fn floats_merge_as_in_java(device: &Device) {
    macro_rules! check {
        ($float:ty) => {{
            let (tiny, infinite, nan) = (<$float>::from_bits(1), <$float>::INFINITY, <$float>::NAN);
            let groups: [(&[$float], [$float; 3]); 6] = [
                (&[0.0, -0.0], [0.0, -0.0, 0.0]),
                (&[-0.0, -0.0], [-0.0, -0.0, -0.0]),
                (&[1.0, nan, -1.0], [nan, nan, nan]),
                (&[tiny, tiny, tiny], [3.0 * tiny, tiny, tiny]),
                (&[-2.5, -1.5, -infinite], [-infinite, -infinite, -1.5]),
                (&[0.5; 2000], [1000.0, 0.5, 0.5]),
            ];
            let rows =
                (0i64..).zip(groups).flat_map(|(key, (values, _))| values.iter().map(move |&value| (key, value)));
            let (keys, values): (Vec<i64>, Vec<$float>) = rows.unzip();
            for (at, how) in [Merge::Sum, Merge::Min, Merge::Max].into_iter().enumerate() {
                for batch_rows in [keys.len(), 700] {
                    let mut map = BulkMap::<i64, $float>::new(device, Options::default()).unwrap();
                    let order =
                        |rows: usize| (0..rows).step_by(3).chain((1..rows).step_by(3)).chain((2..rows).step_by(3));
                    let (keys, values): (Vec<i64>, Vec<$float>) =
                        order(keys.len()).map(|row| (keys[row], values[row])).unzip();
                    for (keys, values) in keys.chunks(batch_rows).zip(values.chunks(batch_rows)) {
                        map.merge(keys, values, how).unwrap();
                    }
                    map.increment(&[9, 9]).unwrap();
                    let mut got = [0.0; 7];
                    map.get(&[0, 1, 2, 3, 4, 5, 9], 4.0, &mut got).unwrap();
                    let expected: Vec<$float> = groups.iter().map(|group| group.1[at]).chain([2.0]).collect();
                    assert_eq!(format!("{got:?}"), format!("{expected:?}"), "{how:?}");
                }
            }
        }};
    }
    check!(f32);
    check!(f64);
}

fn copies_keep_contents_capacity_and_options(device: &Device) {
    for shape in [(4, 8), (8, 0)] {
        let mut subject = Subject::new(device, shape, Options::default().expected_size(3000).fixed_capacity());
        subject.put(&inputs::distinct(0..2900, shape.0));
        for to in [&Device::cpu(), device, device] {
            subject.table = match &subject.table {
                Table::Map(map) => Table::Map(map.copy_to(to).unwrap()),
                Table::Set(set) => Table::Set(set.copy_to(to).unwrap()),
            };
            assert_eq!((subject.container().capacity(), subject.container().device()), (3000, to));
            subject.check(&inputs::distinct(2800..3100, shape.0));
        }
        assert_eq!(subject.put(&inputs::distinct(0..3200, shape.0)).failed, 200);
    }
}

fn bad_batches_change_nothing(device: &Device) {
    let refused = |result: jcuhash::Result<()>, cause: &str| {
        assert!(
            matches!(&result, Err(Error::InvalidArgument(message)) if message.contains(cause)),
            "{cause}: {result:?}"
        );
    };
    refused(BulkMap::<f32, i32>::new(device, Options::default()).map(drop), "not FLOAT");
    refused(Options::default().hash_functions(6).map(drop), "2 to 5");
    let too_large = BulkMap::<i32, i32>::new(device, Options::default().expected_size(u64::MAX));
    assert!(matches!(too_large, Err(Error::OutOfMemory { .. })));

    let mut map = BulkMap::<i32, i32>::new(device, Options::default()).unwrap();
    map.put(&[1], &[2]).unwrap();
    let column = Column::from_slice(device, &[1, 5, 6]).unwrap();
    refused(map.put(&[1, 3], &[4]).map(drop), "length 2, not 1");
    refused(map.put(jcuhash::Input::from(&[1i64]).cast(), &[4]).map(drop), "type INT, not LONG");
    refused(map.get(&[1], 0, &mut [0; 2]), "length 1, not 2");
    refused(column.input().slice(2, u64::MAX).map(drop), "passes the length");
    // SAFETY: the call is refused.
    refused(
        map.get(column.input().slice(0, 2).unwrap(), 0, unsafe { column.shared_output() }.slice(1, 2).unwrap()),
        "overlaps",
    );
    if device.is_gpu() {
        refused(map.copy_to(&Device::cpu()).unwrap().remove(&column).map(drop), "a column lies on");
    }
    assert_eq!(
        (map.len(), map.entries().unwrap().1.to_vec().unwrap(), column.to_vec().unwrap()),
        (1, vec![2], vec![1, 5, 6])
    );
}

fn any_byte_but_zero_is_true(device: &Device) {
    let column =
        TestColumn::anywhere(device, &[0, 1, 2, 255], jcuhash::DataType::Boolean).input::<bool>().copy_to(device);
    assert_eq!(column.unwrap().to_vec().unwrap().into_iter().map(u8::from).collect::<Vec<_>>(), [0, 1, 1, 1]);
}
