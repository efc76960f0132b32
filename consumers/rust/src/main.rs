//! Counts words, and numbers keys of two fields, on a GPU if there is one and else on the CPU.

use jcuhash::{BulkMap, Device, DeviceChoice, Fields, KeyIndex, Options, Text};

fn main() -> jcuhash::Result<()> {
    let device = Device::choose(DeviceChoice::Auto)?;
    let words: Vec<&str> = "to be or not to be".split(' ').collect();

    let mut counts = BulkMap::<Text, i64>::new(&device, Options::default())?;
    counts.increment(&words)?;
    let mut found = [0; 3];
    counts.get(&["be", "or", "question"], 0, &mut found)?;
    assert_eq!(found, [2, 1, 0]);

    let lines = [1u32, 1, 1, 1, 1, 2];
    let keys = Fields::of::<Text>(&words)?.and::<u32>(&lines)?;
    let mut index = KeyIndex::with_fields(&device, &keys.types(), Options::default())?;
    let mut ids = [0; 6];
    index.add(&keys, &mut ids)?;
    assert_eq!(ids, [0, 1, 2, 3, 0, 4]);

    println!("PASSED");
    Ok(())
}
