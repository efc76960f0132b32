//! Selecting, moving and flagging the rows of plain columns.

use super::batch::Values;
use crate::error::Result;
use crate::memory::{Array, Span};

/// Which rows of a column to select.
#[derive(Clone, Copy, Debug)]
pub enum Selection {
    /// The first row, and each row that differs from the one before.
    Changes,
    /// The rows equal to these bits.
    Equal(u64),
    /// The rows that are at least this, compared as unsigned numbers.
    AtLeast(u64),
    /// The other rows.
    Below(u64),
}

/// The size of what a later pass makes of some rows.
pub struct Tally {
    pub total: u64,
    /// For each of the back end's own parts of the rows, the size of those before it; and then the total.
    pub starts: Array,
}

/// Signed numbers that are copied to a width that is no smaller.
#[derive(Clone, Copy)]
pub struct Widening<'a> {
    pub from: Span<'a>,
    pub to: Span<'a>,
    /// If not 0, they are records of text, whose heap now starts so many words later.
    pub heap_shift: u64,
}

/// Rows, at least one, and where in an output they go.
#[derive(Clone, Copy)]
pub struct Scatter<'a> {
    /// Constant bits are repeated to fill a wider element.
    pub values: Values<'a>,
    /// Each row's place; without these it is the row's own. A row whose place the output lacks is left out. Places may
    /// repeat only for equal values of 1, 4 or 8 bytes.
    pub places: Option<Span<'a>>,
    /// If there are these, a row whose flag is 0 is left out.
    pub flags: Option<Span<'a>>,
}

impl Scatter<'_> {
    pub fn len(self) -> u64 {
        self.places.or(self.flags).expect("without either it would be a copy").len()
    }
}

pub trait RowPasses {
    /// Makes many copies at once, and waits. For a GPU the sources are mapped.
    fn widen_all(&self, copies: &[Widening]) -> Result<()>;

    /// The numbers of the selected rows, ascending, as scratch; or `None` if all rows are selected.
    fn select(&self, column: Span, selection: Selection, row_width: u32) -> Result<Option<Array>>;

    /// How many rows are selected.
    fn count(&self, column: Span, selection: Selection) -> Result<u64>;

    /// Sets `out[i]` to `source[rows[i]]`, or to the bits of `missing` if the source has no such row. Those are repeated to
    /// fill a wider element. The source may be empty, and never has a row -1.
    fn gather(&self, source: Span, rows: Span, missing: u64, out: Span) -> Result<()>;

    /// Allocates nothing.
    fn scatter_rows(&self, scatter: Scatter, out: Span) -> Result<()>;

    /// Sets `out[i]` to `first + i`, for elements of 4 or 8 bytes.
    fn count_up(&self, first: u64, out: Span) -> Result<()>;

    /// Sets each flag to whether its number of 4 or 8 bytes is `below` the bound, or else at least that.
    fn flag_by_bound(&self, numbers: Span, bound: u64, below: bool, flags: Span) -> Result<()>;

    /// Sets `flags[row]` to 1 for each of `rows` that has a flag.
    fn flag_rows(&self, rows: Span, flags: Span) -> Result<()>;
}
