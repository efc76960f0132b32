//! A device's memory limit, and how much memory keys take.

use jcuhash::{BulkSet, Column, Container, Device, Error, KeyIndex, Options, Text, Uuid, testing};

use crate::inputs;

crate::tests!(calls_stay_within_a_limit_or_change_nothing, idle_memory_makes_room, one_call_leaves_no_room_to_spare);

fn calls_stay_within_a_limit_or_change_nothing(device: &Device) {
    let words = Vec::from_iter((0..6000).map(|row| format!("{row:040}")));
    let (mut has_refused, mut limit) = (false, 100_000);
    loop {
        let mut set = BulkSet::<Text>::new(&device.with_memory_limit(limit).unwrap(), Options::default()).unwrap();
        set.add(&words[..3]).unwrap();
        let mut outcome = None;
        let allocated = testing::allocated_by(|| outcome = Some(set.add(&words)));
        // A GPU's staging buffers lie on the host.
        assert!(device.is_gpu() || allocated.peak <= limit, "{allocated:?} under {limit}");
        match outcome.unwrap() {
            Ok(inserted) => break assert!(has_refused && inserted.added == 5997 && set.bytes() <= limit),
            Err(error) => assert!(matches!(error, Error::OutOfMemory { .. }) && set.len() == 3, "{error}"),
        }
        (has_refused, limit) = (true, limit * 3 / 2);
    }
}

fn idle_memory_makes_room(device: &Device) {
    let limited = device.with_memory_limit(4 << 20).unwrap();
    for len in [3 << 20, 2 << 20, 4 << 20] {
        let column = Column::<i8>::allocate(&limited, len).unwrap();
        assert!(Column::<i8>::allocate(&limited, (4 << 20) - len + 1).is_err());
        assert_eq!((column.len(), limited.memory_info().unwrap().total), (len, 4 << 20));
    }
}

fn one_call_leaves_no_room_to_spare(device: &Device) {
    let device = &testing::tuned(device, testing::Tuning { batch_rows: 4096, ..testing::tuning(device) });
    let keys =
        Vec::from_iter(inputs::distinct(0..18_000, 8).into_iter().map(|key| Uuid(u128::from(key).to_be_bytes())));
    let mut index = KeyIndex::<Uuid>::new(device, Options::default()).unwrap();
    index.add(&keys, &mut vec![0; keys.len()]).unwrap();
    assert!(index.bytes() <= 45 * index.len(), "{} bytes", index.bytes());
}
