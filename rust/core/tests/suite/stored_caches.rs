//! Containers in format version 3: with other values than numbers, with recency, or with free ids.

use jcuhash::{
    BulkMap, BulkSet, Container, Device, Error, Fields, Frame, Input, KeyIndex, Mutable, Result, Text, Vector,
};

use crate::damage::{self, Sealed};
use crate::inputs;
use crate::stored::stored;

crate::tests!(version_3_opens_with_its_times_and_ids, damage_is_named, fuzzed_streams_never_crash);

/// The key 1 was last used at the time 10, the key 3 at 20, and the key 2 after it. The time is 30.
const MAP: &[u8] = include_bytes!("../fixtures/map-v3.bin");
/// The keys "a" and null have a text and a flag each, and there is no recency.
const FRAME_MAP: &[u8] = include_bytes!("../fixtures/frame-map-v3.bin");
/// With the recency of writes: 5 was added before any time was set, and 6 at -4.
const SET: &[u8] = include_bytes!("../fixtures/set-v3.bin");
/// It has the ids 0, 2 and 4, which were last used in the order 2, 4, 0.
const INDEX: &[u8] = include_bytes!("../fixtures/index-v3.bin");
const LONG_TEXT: &str = "longer than a record";

fn read_map(device: &Device, bytes: &[u8]) -> Result<BulkMap<i64, Vector<f32>>> {
    BulkMap::read_like(device, &[], Input::from(&[]).as_vectors(2)?, bytes, None)
}

fn read_frame_map(device: &Device, bytes: &[u8]) -> Result<BulkMap<Text, Frame>> {
    let fields = Fields::empty(&[jcuhash::DataType::String, jcuhash::DataType::Boolean])?;
    BulkMap::read_like(device, &[] as &[&str], &fields, bytes, None)
}

fn version_3_opens_with_its_times_and_ids(device: &Device) {
    let mut map = read_map(device, MAP).unwrap();
    let (keys, values) = map.expire(11).unwrap();
    assert_eq!((keys.to_vec().unwrap(), values.to_vec().unwrap()), (vec![1], vec![1.0, 1.5]));
    assert_eq!(map.evict(1).unwrap().0.to_vec().unwrap(), [3]);
    assert_eq!(map.take(&[2]).unwrap().to_vec().unwrap(), [2.0, 2.5]);
    assert_eq!([30, 31].map(|before| map.expire(before).unwrap().0.len()), [0, 1]);

    let mut frames = read_frame_map(device, FRAME_MAP).unwrap();
    let values = crate::rows::read(frames.take(&[None, Some("a")]).unwrap());
    assert_eq!(values, [vec![Some(LONG_TEXT.into()), None], vec![None, Some(vec![1])]]);
    assert!(matches!(frames.evict(1), Err(Error::InvalidState(_))));

    let mut set = BulkSet::<i32>::read_from(device, SET).unwrap();
    set.contains(&[5], &mut [false]).unwrap();
    assert_eq!([-4, -3].map(|before| set.expire(before).unwrap().to_vec().unwrap()), [[5], [6]]);

    let (mut index, mut ids) = (KeyIndex::<Text>::read_from(device, INDEX).unwrap(), [0; 3]);
    assert_eq!((index.len(), index.id_limit(), stored(&index)), (3, 5, INDEX.to_vec()));
    index.add(&["x", "y", "z"], &mut ids).unwrap();
    assert_eq!((ids, [(); 3].map(|()| index.evict(1).unwrap().1.to_vec().unwrap()[0])), ([1, 3, 5], [2, 4, 0]));
}

type Read = fn(&Device, &[u8]) -> Result<Box<dyn Mutable>>;

/// Each reader also writes to what it has opened, and empties that by age.
const READERS: [(&[u8], Read); 4] = [
    (MAP, |device, bytes| {
        let mut map = read_map(device, bytes)?;
        map.put(&[9], Input::from(&[0.0; 2]).as_vectors(2).unwrap()).unwrap();
        _ = map.expire(25).and_then(|_| map.evict(9)).map(|_| assert!(map.is_empty()));
        Ok(Box::new(map))
    }),
    (FRAME_MAP, |device, bytes| Ok(Box::new(read_frame_map(device, bytes)?))),
    (SET, |device, bytes| Ok(Box::new(BulkSet::<i32>::read_from(device, bytes)?))),
    (INDEX, |device, bytes| {
        let (mut index, mut ids) = (KeyIndex::<Text>::read_from(device, bytes)?, [0; 3]);
        index.add(&["xx", "yy", "zz"], &mut ids).unwrap();
        assert_eq!(index.take_keys(&ids[2..]).unwrap().input().to_strings().unwrap(), [Some("zz".into())]);
        _ = index.evict(9).map(|_| assert!(index.is_empty()));
        Ok(Box::new(index))
    }),
];

fn damage_is_named(device: &Device) {
    for (fixture, read) in READERS {
        for (bytes, cause) in damage::cut_and_altered(fixture) {
            let error = read(device, &bytes).err();
            assert!(matches!(&error, Some(Error::Io(_, message)) if message.contains(cause)), "{cause}: {error:?}");
        }
    }
    let other = BulkMap::<i64, f32>::read_from(device, MAP).err().unwrap().to_string();
    assert!(other.contains("VECTOR(FLOAT, 2) values, not a BulkMap with LONG keys and FLOAT values"), "{other}");
}

fn fuzzed_streams_never_crash(device: &Device) {
    let mut random = inputs::random(77);
    for (fixture, read) in READERS {
        let (sealed, mut opened) = (Sealed::of(fixture), 0);
        for _ in 0..if device.is_gpu() { 40 } else { 3000 } {
            match read(device, &sealed.damaged(&mut random)) {
                Err(error) => assert!(matches!(error, Error::Io(..)), "{error:?}"),
                Ok(table) => opened += u32::from(!stored(&*table).is_empty()),
            }
        }
        assert!(opened > 0, "no damage reached a table");
    }
}
