//! The passes over *stamps*: a number of eight bytes for each id, which is greater the later that id was last used.

use std::ops::Range;

use super::batch::Values;
use crate::error::Result;
use crate::memory::Span;

/// Of an id that has no key. It is below every stamp as a signed number, and in no range of stamps.
pub const NO_STAMP: u64 = u64::MAX;

pub trait RecencyPasses {
    /// Raises the stamp of `ids[i]`, if there is one, to at least `first`, and at most to `first + i`. Where an id comes
    /// once, it is the latter. Other calls may do this at the same time. Allocates nothing.
    fn stamp(&self, ids: Span, first: u64, stamps: Span) -> Result<()>;

    /// Raises each id's stamp to that of its last row, `first + i`, and clears the flags of its other rows. No stamp is
    /// greater yet, and no other call stamps. Allocates nothing.
    fn stamp_last_rows(&self, ids: Span, first: u64, stamps: Span, is_last: Span) -> Result<()>;

    /// Writes the stamps that lie in the range, and their ids, in any order and as far as they fit. Waits, and returns how
    /// many there are.
    fn collect_stamps(&self, stamps: Span, ids: Values, range: Range<u64>, out: [Span; 2]) -> Result<u64>;
}
