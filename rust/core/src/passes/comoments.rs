//! The passes over what a correlation keeps of each group. `kernels/state/comoments.cuh` is the same in CUDA.

use bytemuck::{Pod, Zeroable};

use super::field::{FieldSpans, Reading};
use crate::error::Result;
use crate::memory::Span;

/// A unit of distance is 2 to the power of one of these. It is the first if all distances are below 2^-400, and the last
/// if one is at least 2^400. So no square overflows or vanishes.
pub const UNIT_EXPONENTS: [i64; 3] = [-600, 0, 600];

/// What is known of one of the two fields.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Axis {
    /// One of the values, exactly: an integer of 128 bits, or an `f64` in the first word. Distances from it are rounded
    /// only after the subtraction, so large values with a small spread lose no precision.
    pub reference: [u64; 2],
    /// The mean distance from the reference.
    pub mean: f64,
    /// The sum of the squared distances from the mean.
    pub squares: f64,
    /// One of the [`UNIT_EXPONENTS`].
    pub exponent: i64,
}

/// One group's cell. Without rows it is all zeros.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Comoments {
    /// The rows in which neither field is null.
    pub rows: u64,
    pub axes: [Axis; 2],
    /// The sum of the products of each row's two distances from the means.
    pub products: f64,
}

// SAFETY: it is nothing but numbers of eight bytes.
unsafe impl Zeroable for Comoments {}
// SAFETY: likewise.
unsafe impl Pod for Comoments {}

/// The rows of a chunk, which is no longer than a batch. No id is beyond the cells.
#[derive(Clone, Copy)]
pub struct PairedValues<'a> {
    pub ids: Span<'a>,
    pub fields: [FieldSpans<'a>; 2],
    pub readings: [Reading; 2],
}

/// The second half of a change. It takes no memory, and so fails only if the device does.
pub type Commit<'a> = Box<dyn FnOnce() -> Result<()> + 'a>;

/// The `cells` are [`Comoments`].
pub trait ComomentPasses {
    /// Takes all memory that adding the rows needs.
    fn prepare_comoments<'a>(&'a self, rows: PairedValues<'a>, cells: Span<'a>) -> Result<Commit<'a>>;

    /// Merges each of `others` into the cell of its id. No id comes twice. Allocates nothing.
    fn merge_comoments(&self, ids: Span, others: Span, readings: [Reading; 2], cells: Span) -> Result<()>;

    /// Writes each cell's correlation, and whether it is null.
    fn correlations(&self, cells: Span, out: FieldSpans) -> Result<()>;
}
