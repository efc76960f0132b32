//! Giving ids to codes of 4 or 8 bytes in one pass, in no promised order.

use crate::error::Result;
use crate::memory::{Array, Span};

/// An id of four bytes for each code of a range. A code without one has all ones.
#[derive(Clone, Copy)]
pub struct Places<'a> {
    /// The bits of the code that has the first place.
    pub least: u64,
    pub ids: Span<'a>,
}

/// Where codes have their ids. All its bits are ones while it is empty.
#[derive(Clone, Copy)]
pub enum IdIndex<'a> {
    Places(Places<'a>),
    /// A table with linear probing that is at most half full. A slot is 16 bytes: a code in eight, and then its id. The
    /// last slot is for the code of all ones.
    Slots {
        seed: u64,
        slots: Span<'a>,
    },
}

/// The most rows that [`IdPasses::number_few`] takes.
pub const FEW_ROWS: u64 = 4096;

/// Only [`IdPasses::find_ids`] takes codes that have no place.
pub trait IdPasses {
    /// Gives each code of an empty index the number of one of its rows as its id. It takes under 2^31 rows.
    fn enter_rows(&self, index: IdIndex, codes: Span) -> Result<()>;

    /// Writes each code's id, or all ones.
    fn find_ids(&self, places: Places, codes: Span, ids: Span) -> Result<()>;

    /// Writes each code's id, and gives new codes those from `first_id` on. Lists a row of each new code, in the order
    /// of their ids, and waits. Returns how many are new; or `None` if the list has too little room, and then the index
    /// is spoiled.
    fn number_codes(
        &self,
        index: IdIndex,
        codes: Span,
        first_id: u64,
        ids: Span,
        new_rows: Span,
    ) -> Result<Option<u64>>;

    /// Numbers the codes whose id is all ones from `first_id` on, in order of first appearance, and lists the first row of
    /// each. Waits, and returns how many they are.
    fn number_few(&self, codes: Span, first_id: u64, ids: Span, first_rows: Span) -> Result<u64>;

    /// Gives each run of equal codes the next id, from `first_id` on. Returns the first row of each, as scratch.
    fn number_runs(&self, codes: Span, first_id: u64, ids: Span) -> Result<Array>;
}
