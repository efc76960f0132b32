//! The hash by which `partition` splits rows. It never changes. `kernels/keys/hashes.cuh` is the same in CUDA.

use super::keys::Field;
use super::with_width;
use crate::passes::{FieldKind, Reading, TextRecord};

const NULL_WORD: u64 = 0x6c6c_756e;

/// The next output of SplitMix64, were its state `hash + word`.
#[inline(always)]
fn with_word(hash: u64, word: u64) -> u64 {
    let state = hash.wrapping_add(word).wrapping_add(0x9e37_79b9_7f4a_7c15);
    let state = (state ^ state >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let state = (state ^ state >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    state ^ state >> 31
}

/// Takes the field's rows from `first` on into their hashes.
pub fn hash_rows(field: &Field, reading: Reading, first: usize, hashes: &mut [u64]) {
    let unused_bits = if reading == Reading::Signed { 128 - 8 * field.width } else { 0 };
    with_width!(field.width, |T| {
        let elements = bytemuck::cast_slice::<u8, T>(field.bytes);
        for (hash, row) in hashes.iter_mut().zip(first..) {
            *hash = match field.key(elements, row) {
                (_, true) => with_word(*hash, NULL_WORD),
                (record, _) if field.kind == FieldKind::Text => {
                    let (bytes, inline) = (TextRecord(record).bytes(), [(record >> 32) as u64, (record >> 96) as u64]);
                    let words = if bytes > TextRecord::INLINE_BYTES {
                        field.words(record)
                    } else {
                        &inline[..bytes.div_ceil(8)]
                    };
                    let term = |(&word, place): (&u64, u64)| with_word(with_word(0, place), word);
                    let sum = words.iter().zip(0..).map(term).fold(0, u64::wrapping_add);
                    with_word(with_word(*hash, bytes as u64), sum)
                }
                (bits, _) => {
                    let number = (bits << unused_bits).cast_signed() >> unused_bits;
                    with_word(with_word(*hash, number as u64), (number >> 64) as u64)
                }
            };
        }
    });
}
