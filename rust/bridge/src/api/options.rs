//! Java's `Options`.

use jcuhash::{Options, Recency};
use jni::Env;
use jni::objects::JLongArray;

use super::error::Result;

/// What stands for an option that is not set, where 0 is a valid one.
const UNSET: i64 = -1;

/// The way back from `Options.packed`, which has checked them.
pub fn unpack(env: &Env, packed: &JLongArray) -> Result<Options> {
    let mut numbers = [0; 8];
    packed.get_region(env, 0, &mut numbers)?;
    let [expected_size, is_fixed, is_seeded, seed, space_usage, hash_functions, recency, maximum_size] = numbers;
    let mut options = Options::default().expected_size(expected_size as u64);
    if is_fixed != 0 {
        options = options.fixed_capacity();
    }
    if is_seeded != 0 {
        options = options.seed(seed as u64);
    }
    if space_usage != 0 {
        options = options.space_usage(f64::from_bits(space_usage as u64))?;
    }
    if hash_functions != 0 {
        options = options.hash_functions(hash_functions as u32)?;
    }
    if recency != UNSET {
        options = options.recency([Recency::Write, Recency::Access][recency as usize]);
    }
    Ok(if maximum_size == UNSET { options } else { options.maximum_size(maximum_size as u64) })
}
