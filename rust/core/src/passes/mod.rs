//! What a back end implements: a small trait for each subject, and the types that its passes take.
//!
//! A *pass* goes once over some spans on the device. Unless it says otherwise, none of its inputs is empty, and its
//! outputs overlap nothing else. Passes run in the order of the calls, but one that hands nothing back to the host may
//! return before it is done. Sizing, growth and validation are the caller's job.

mod batch;
mod buckets;
mod cells;
mod comoments;
mod estimate;
mod field;
mod hardware;
mod ids;
mod keys;
mod memory;
mod order;
mod picks;
mod ranges;
mod recency;
mod repeats;
mod reuse;
mod rows;
mod runs;
mod text;
mod tuning;
mod uploads;
mod values;

pub use self::batch::{Batch, Duplicates, MAX_BATCH_ROWS, Rule, Values};
pub use self::buckets::{Answer, BucketPasses, Erased, Path, StashState, Written};
pub use self::cells::{CellPasses, DISTANCE_CELL, Fold, GroupedValues, Merging, Outcome, ValueCounts};
pub use self::comoments::{Axis, Commit, ComomentPasses, Comoments, PairedValues, UNIT_EXPONENTS};
pub use self::estimate::{Estimate, NewKeyCount, SAMPLE_RUN, Sample};
pub use self::field::{FieldKind, FieldSpans, MAX_FIELDS, Reading, TextRecord};
pub use self::hardware::{Card, Cores, Hardware};
pub use self::ids::{FEW_ROWS, IdIndex, IdPasses, Places};
pub use self::keys::{Coding, KeyPasses, Mismatch};
pub use self::memory::Memory;
pub use self::order::{GroupedRanks, NULL_RANK, OrderPasses, RankOf, Ranking};
pub use self::picks::{Choice, Pick, PickPasses};
pub use self::ranges::{Digit, MAX_PACKED_FIELDS, RangePasses, Survey};
pub use self::recency::{NO_STAMP, RecencyPasses};
pub use self::repeats::RepeatPasses;
pub use self::reuse::{IDS_PER_HINT, Leading, ReusePasses};
pub use self::rows::{RowPasses, Scatter, Selection, Tally, Widening};
pub use self::runs::{Matches, RunCode, RunPasses};
pub use self::text::TextPasses;
#[cfg(feature = "testing")]
pub use self::tuning::Forced;
pub use self::tuning::Tuning;
pub use self::uploads::{TEXT_PADDING, UploadPasses};
pub use self::values::{ValuePasses, VectorMerge};
use bytemuck::Pod;

use crate::error::Result;
use crate::layout::Shape;
use crate::memory::host::zeroed_vec;
use crate::memory::{Array, Lifetime, Pairs, Span};

/// A device, for the length of one call.
pub trait Backend:
    Memory
    + BucketPasses
    + RepeatPasses
    + RowPasses
    + RunPasses
    + KeyPasses
    + RangePasses
    + IdPasses
    + TextPasses
    + CellPasses
    + ComomentPasses
    + OrderPasses
    + PickPasses
    + ValuePasses
    + ReusePasses
    + RecencyPasses
{
    fn tuning(&self) -> &Tuning;

    fn hardware(&self) -> Hardware;

    /// `None` for the CPU, which reads the host's memory where it lies.
    fn uploads(&self) -> Option<&dyn UploadPasses> {
        None
    }
}

impl dyn Backend + '_ {
    pub fn array(&self, len: u64, width: u32, lifetime: Lifetime) -> Result<Array> {
        Ok(Array { buffer: self.allocate(len.saturating_mul(width.into()), lifetime)?, len, width })
    }

    /// Waits, and reads one element.
    pub fn element(&self, span: Span, at: u64) -> Result<u64> {
        let mut bytes = [0u8; 8];
        let copied = self.copy(Span::of_mut(&mut bytes[..span.width() as usize]), span.slice(at, 1));
        copied.and(self.synchronize()).map(|()| u64::from_le_bytes(bytes))
    }

    /// Waits, and reads all elements.
    pub fn to_vec<T: Pod>(&self, span: Span) -> Result<Vec<T>> {
        let mut elements = zeroed_vec(span.len() as usize)?;
        self.copy(Span::of_mut(&mut elements), span).and(self.synchronize()).map(|()| elements)
    }

    /// Sets `out[places[i]]` to `source[i]`, for any number of rows. See [`Scatter`].
    pub fn scatter(&self, source: Span, places: Span, out: Span) -> Result<()> {
        self.scatter_values(Values::Column(source), places, out)
    }

    /// The same for values of any kind.
    pub fn scatter_values(&self, values: Values, places: Span, out: Span) -> Result<()> {
        if places.len() == 0 {
            Ok(())
        } else {
            self.scatter_rows(Scatter { values, places: Some(places), flags: None }, out)
        }
    }

    /// Sets each element whose flag is not 0 to `bits`.
    pub fn fill_flagged(&self, flags: Span, bits: u64, out: Span) -> Result<()> {
        self.scatter_rows(Scatter { values: Values::Constant(bits), places: None, flags: Some(flags) }, out)
    }

    /// The elements of all parts, one after another, as scratch.
    pub fn joined(&self, parts: &[Span], width: u32) -> Result<Array> {
        let all = self.array(parts.iter().map(|part| part.len()).sum(), width, Lifetime::Scratch)?;
        for (to, &part) in all.span().split(parts.iter().map(|part| part.len())).zip(parts) {
            self.copy(to, part)?;
        }
        Ok(all)
    }

    /// The elements of `source` that `rows` names, which may be none, as scratch.
    pub fn gathered(&self, source: Span, rows: Span) -> Result<Array> {
        let out = self.array(rows.len(), source.width(), Lifetime::Scratch)?;
        if rows.len() > 0 {
            self.gather(source, rows, 0, out.span())?;
        }
        Ok(out)
    }

    /// The elements of `source` in the rows that `selection` picks from `column`, as scratch. Takes under 2^32 rows.
    pub fn selected(&self, source: Span, column: Span, selection: Selection) -> Result<Array> {
        if let Some(rows) = self.select(column, selection, 4)? {
            return self.gathered(source, rows.span());
        }
        let all = self.array(source.len(), source.width(), Lifetime::Scratch)?;
        self.copy(all.span(), source).map(|()| all)
    }

    /// The numbers from 0 on, of four bytes each, as scratch.
    pub fn row_numbers(&self, rows: u64) -> Result<Array> {
        let numbers = self.array(rows, 4, Lifetime::Scratch)?;
        if rows > 0 {
            self.count_up(0, numbers.span())?;
        }
        Ok(numbers)
    }

    pub fn pairs(&self, len: u64, shape: Shape, lifetime: Lifetime) -> Result<Pairs> {
        Ok(Pairs { keys: self.array(len, shape.key, lifetime)?, values: self.array(len, shape.value, lifetime)? })
    }
}
