//! The passes of a write whose new keys take ids that other keys have had.

use crate::error::Result;
use crate::memory::Span;

/// A cache line of flags.
pub const IDS_PER_HINT: u64 = 64;

/// Which rows take part in [`ReusePasses::find_leaders`], and which of a key's rows leads.
#[derive(Clone, Copy)]
pub enum Leading<'a> {
    /// The first, among the rows whose id here is -1.
    FirstUnknown(Span<'a>),
    /// The last. The keys are ids, and -1 takes no part.
    Last,
}

/// Ids are free where their flag is set. The `hints` are the back end's own: a byte for each [`IDS_PER_HINT`] flags, 0 at
/// first.
pub trait ReusePasses {
    /// Writes each row's leader, which for a row that takes no part is itself, and flags the rows that lead.
    fn find_leaders(&self, keys: Span, leading: Leading, leaders: Span, is_leader: Span) -> Result<()>;

    /// Flags distinct ids. Allocates nothing.
    fn free_ids(&self, ids: Span, flags: Span, hints: Span) -> Result<()>;

    /// Fills `out` with the lowest free ids, ascending. There are enough.
    fn lowest_free_ids(&self, flags: Span, hints: Span, out: Span) -> Result<()>;
}
