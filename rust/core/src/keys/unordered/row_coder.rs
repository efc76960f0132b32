//! The cheapest code that tells the keys at hand apart.

use super::packing::Packing;
use crate::error::Result;
use crate::layout::seed::random_seed;
use crate::memory::{Array, Lifetime, Span};
use crate::passes::{Backend, Coding, FieldKind, FieldSpans, MAX_PACKED_FIELDS, Mismatch, Survey};

#[derive(Clone)]
pub enum RowCoder {
    /// One integer of 4 or 8 bytes without nulls is its own code. It has a range if that gives it a place.
    Plain(Option<Packing>),
    Packed(Packing),
    /// For numbers without nulls. Verifying a row skips its last field, which saves a random access.
    Chained {
        seed: u64,
        mask: u64,
    },
    /// Two keys may have the same code, so rows are verified.
    ByRow(Coding),
}

/// The codes of some rows.
pub struct Codes<'a> {
    first_field: Span<'a>,
    /// `None` if the first field is the codes.
    made: Option<Array>,
    /// A bit for each row that has to be verified; `None` if none has.
    hashed: Option<Array>,
    verified_fields: usize,
}

impl Codes<'_> {
    pub fn span(&self) -> Span<'_> {
        self.made.as_ref().map_or(self.first_field, Array::span)
    }

    pub fn need_verifying(&self) -> bool {
        self.hashed.is_some()
    }

    /// As [`KeyPasses::verify_keys`](crate::passes::KeyPasses::verify_keys), for the rows that these are the codes of.
    pub fn verify(
        &self,
        backend: &dyn Backend,
        keys: &[FieldSpans],
        stored: &[FieldSpans],
        ids: Span,
        mismatch: Mismatch,
    ) -> Result<u64> {
        let [keys, stored] = [keys, stored].map(|fields| &fields[..self.verified_fields]);
        self.hashed.as_ref().map_or(Ok(0), |hashed| backend.verify_keys(keys, stored, hashed.span(), ids, mismatch))
    }
}

/// Whether keys of these fields have ranges.
pub fn can_survey(keys: &[FieldSpans]) -> bool {
    keys.len() <= MAX_PACKED_FIELDS && keys.iter().all(|field| field.kind != FieldKind::Text)
}

pub fn is_plain(keys: &[FieldSpans]) -> bool {
    matches!(keys, [only] if only.kind == FieldKind::Bits && only.nulls.is_none() && matches!(only.elements.width(), 4 | 8))
}

/// Narrower keys are mostly their own codes, and need no verifying.
fn can_chain(keys: &[FieldSpans]) -> bool {
    let widths = || keys.iter().map(|field| field.elements.width());
    let has_nulls = keys.iter().any(|field| field.nulls.is_some());
    can_survey(keys) && !has_nulls && widths().all(|width| width <= 8) && widths().sum::<u32>() > 8
}

impl RowCoder {
    /// One for each of these sets of rows, after two rows have had the same fingerprint so many times. Where a test has
    /// shortened the fingerprints, they get longer each time.
    pub(super) fn with_fingerprints(backend: &dyn Backend, all_keys: &[&[FieldSpans]], clashes: u32) -> RowCoder {
        let bits = (backend.tuning().fingerprint_bits + 8 * clashes).min(64);
        if all_keys.iter().all(|keys| can_chain(keys)) {
            return RowCoder::Chained { seed: random_seed(), mask: u64::MAX >> (64 - bits) };
        }
        let widths = Vec::from_iter(all_keys[0].iter().map(|field| field.elements.width()));
        RowCoder::ByRow(Coding::new(&widths, random_seed(), bits))
    }

    /// Whether it has a code for each of these rows. Without ranges it needs no surveys.
    pub(super) fn takes(&self, keys: &[FieldSpans], surveys: Option<&[Survey]>) -> bool {
        let holds = |packing: &Packing| surveys.is_some_and(|surveys| packing.holds(surveys));
        match self {
            RowCoder::Plain(range) => is_plain(keys) && range.as_ref().is_none_or(holds),
            RowCoder::Packed(packing) => holds(packing),
            RowCoder::Chained { .. } => can_chain(keys),
            RowCoder::ByRow(_) => true,
        }
    }

    /// The bits of the least code, and how many codes there are from that on; if they have a range.
    pub(super) fn range(&self) -> Option<(u64, u64)> {
        match self {
            RowCoder::Plain(Some(packing)) => Some((packing.digits[0].least.cast_unsigned(), packing.size)),
            RowCoder::Packed(packing) => Some((0, packing.size)),
            _ => None,
        }
    }

    /// For at least one row. It does not wait.
    pub fn code<'a>(&self, backend: &dyn Backend, keys: &[FieldSpans<'a>]) -> Result<Codes<'a>> {
        let mut codes = Codes { first_field: keys[0].elements, made: None, hashed: None, verified_fields: keys.len() };
        let rows = keys[0].len();
        let bit_for_each_row = || backend.array(rows.div_ceil(32) + 1, 4, Lifetime::Scratch);
        match self {
            RowCoder::Plain(_) => {}
            RowCoder::Packed(packing) => {
                let made = codes.made.insert(backend.array(rows, packing.code_width(), Lifetime::Scratch)?);
                backend.pack_keys(keys, &packing.digits, made.span())?;
            }
            &RowCoder::Chained { seed, mask } => {
                let made = codes.made.insert(backend.array(rows, 8, Lifetime::Scratch)?);
                backend.chain_keys(keys, seed, mask, made.span())?;
                backend.fill(codes.hashed.insert(bit_for_each_row()?).span(), u64::MAX)?;
                codes.verified_fields -= 1;
            }
            RowCoder::ByRow(coding) => {
                let made = codes.made.insert(backend.array(rows, 8, Lifetime::Scratch)?);
                let hashed = bit_for_each_row()?;
                backend.code_keys(keys, *coding, made.span(), hashed.span())?;
                codes.hashed = (!coding.is_exact).then_some(hashed);
            }
        }
        Ok(codes)
    }

    pub(super) fn name(&self) -> &'static str {
        match self {
            RowCoder::Plain(_) => "plain",
            RowCoder::Packed(_) => "packed",
            RowCoder::Chained { .. } => "chained",
            RowCoder::ByRow(_) => "coded by row",
        }
    }
}
