//! From keys to codes, and from codes to ids (`kernels/keys`).

mod codes;
mod ids;
mod ranges;
mod reuse;

use crate::backends::cuda::kernels::{KEY_ITEMS, KEY_THREADS};

fn key_blocks(rows: u64) -> u64 {
    rows.div_ceil((KEY_THREADS * KEY_ITEMS).into())
}
