//! The codes that stand for keys of any type in a table, and the passes that make and verify them.

use super::field::{FieldSpans, Reading};
use crate::error::Result;
use crate::layout::seed::next_seed;
use crate::memory::Span;

/// How a key becomes a *code* of 64 bits. A key that is short enough is packed into its code, and any other gets a
/// fingerprint, which has to be verified. Each row decides for itself, so a key has the same code in every batch.
///
/// | Code | For |
/// |---|---|
/// | The fields' bits, joined | With a `tag`: a key without nulls, unless its first byte is the tag's |
/// | `tag`, and the packed fields | A key that takes at most `packed_bits`. A null takes one bit, and any other field one more than its value. Text is its bytes, and three bits of length |
/// | `tag`, the bit above `packed_bits`, and a fingerprint | Any other |
#[derive(Clone, Copy)]
pub struct Coding {
    pub seeds: [u64; 3],
    /// Not 0 where the fields fill nearly all 64 bits, and so leave none for their nulls.
    pub tag: u64,
    pub packed_bits: u32,
    /// Tests clear most of these bits.
    pub fingerprint_mask: u64,
    /// Whether every key is packed.
    pub is_exact: bool,
}

impl Coding {
    /// A first byte that few numbers in real data have, whether integers or floats.
    const TAG: u64 = 0xa7 << 56;

    /// For fields of these widths.
    pub fn new(widths: &[u32], seed: u64, fingerprint_bits: u32) -> Coding {
        let bits = 8 * widths.iter().sum::<u32>();
        let is_exact = bits + (widths.len() as u32) < 64;
        let (tag, packed_bits) = if bits <= 64 && !is_exact { (Self::TAG, 55) } else { (0, 63) };
        let fingerprint_mask = u64::MAX >> (64 - fingerprint_bits);
        Coding { seeds: [seed; 3], tag, packed_bits, fingerprint_mask, is_exact }.reseeded()
    }

    /// The same with independent fingerprints.
    pub fn reseeded(self) -> Coding {
        let mut seed = self.seeds[2];
        let seeds = [(); 3].map(|()| {
            seed = next_seed(seed);
            seed | 1
        });
        Coding { seeds, ..self }
    }
}

/// The id that [`KeyPasses::verify_keys`] gives a row that is not the stored key.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u32)]
pub enum Mismatch {
    Absent = u32::MAX,
    Count = u32::MAX - 1,
}

pub trait KeyPasses {
    /// Writes each row's code, and sets a bit in `hashed`, 32 to a word, if that is a fingerprint. One more word
    /// there is the back end's own, and all ones suits any.
    fn code_keys(&self, keys: &[FieldSpans], coding: Coding, codes: Span, hashed: Span) -> Result<()>;

    /// Gives each flagged row a new code, which mixes its old one with its fingerprint under `coding`.
    fn refine_codes(&self, keys: &[FieldSpans], coding: Coding, flags: Span, codes: Span) -> Result<()>;

    /// Compares each hashed row with the stored key of its id, if it has one, and replaces the id if the two differ.
    /// Only for [`Mismatch::Count`] does it wait, and return how many rows differ.
    fn verify_keys(
        &self,
        keys: &[FieldSpans],
        stored: &[FieldSpans],
        hashed: Span,
        ids: Span,
        mismatch: Mismatch,
    ) -> Result<u64>;

    /// Replaces each element with the one that stands for its key, and each null's with zeros.
    fn normalize(&self, field: FieldSpans) -> Result<()>;

    /// Takes one field into each row's hash of 64 bits, as `docs/group-and-join.md` defines it for `partition`.
    fn hash_field(&self, field: FieldSpans, reading: Reading, hashes: Span) -> Result<()>;

    /// Writes each hash's remainder by `parts`, in four bytes.
    fn parts_of_hashes(&self, hashes: Span, parts: u32, out: Span) -> Result<()>;

    /// Writes each integer in the width and reading of `out`, and flags it there if it is null or does not fit.
    fn convert_integers(&self, field: (FieldSpans, Reading), out: (FieldSpans, Reading)) -> Result<()>;
}
