//! Looks up three keys in a table of two, on the CPU.

use jcuhash::Device;
use jcuhash::cudpp::{HashTable, KEY_NOT_FOUND, Kind};

fn main() -> jcuhash::Result<()> {
    let (keys, values, queries) = ([4u32, 9], [2u32, 3], [9u32, 5, 4]);
    let mut answers = [0u32; 3];
    let table = HashTable::new(&Device::cpu(), Kind::Basic, 2, 1.25)?;
    // SAFETY: the CPU's memory is the host's, and each array holds as many words as its call has rows.
    unsafe {
        table.insert(keys.as_ptr() as u64, values.as_ptr() as u64, 2)?;
        table.retrieve(queries.as_ptr() as u64, answers.as_mut_ptr() as u64, 3)?;
    }
    assert_eq!(answers, [3, KEY_NOT_FOUND, 2]);
    println!("PASSED");
    Ok(())
}
