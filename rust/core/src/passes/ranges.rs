//! The range of a key's fields, and codes that are made of their numbers.
//!
//! Here every element but text counts as its *ordinal*: the signed integer that has the bits of its key.

use super::field::FieldSpans;
use crate::error::Result;
use crate::memory::Span;

/// The most fields in a packed or a chained code.
pub const MAX_PACKED_FIELDS: usize = 8;

/// What one pass over a field has shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Survey {
    /// Of the ordinals that are not null. Without any, it is above the greatest.
    pub least: i64,
    pub greatest: i64,
    /// The ordinals of the first and the last row.
    pub first: i64,
    pub last: i64,
    pub has_nulls: bool,
    /// Whether some ordinal needs more than 64 bits. The numbers above then mean nothing.
    pub is_wide: bool,
    /// Whether some ordinal is below the one before it.
    pub descends: bool,
}

impl Survey {
    /// Of these rows, and then those of `later`.
    pub fn followed_by(self, later: Survey) -> Survey {
        Survey {
            least: self.least.min(later.least),
            greatest: self.greatest.max(later.greatest),
            first: self.first,
            last: later.last,
            has_nulls: self.has_nulls || later.has_nulls,
            is_wide: self.is_wide || later.is_wide,
            descends: self.descends || later.descends || later.first < self.last,
        }
    }

    pub fn is_sorted(self) -> bool {
        !(self.has_nulls || self.is_wide || self.descends)
    }
}

/// One field of a packed code. Its digit is its ordinal less `least`, or `values` for a null.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Digit {
    pub least: i64,
    /// How many ordinals it takes. The last of them is at most `i64::MAX`.
    pub values: u64,
    pub takes_nulls: bool,
}

impl Digit {
    pub fn base(self) -> u64 {
        self.values + u64::from(self.takes_nulls)
    }
}

/// No field is text.
pub trait RangePasses {
    /// Waits.
    fn survey(&self, fields: &[FieldSpans]) -> Result<Vec<Survey>>;

    /// Writes each row's digits as one number of 4 or 8 bytes, the first field highest. A row that has a field outside
    /// its digit gets all ones.
    fn pack_keys(&self, keys: &[FieldSpans], digits: &[Digit], codes: Span) -> Result<()>;

    /// Writes a code of 8 bytes for fields of up to that many: the last field's ordinal, XORed with those bits of the others'
    /// fingerprint that `mask` has. So two rows with one code are equal if all but their last fields are.
    fn chain_keys(&self, keys: &[FieldSpans], seed: u64, mask: u64, codes: Span) -> Result<()>;
}
