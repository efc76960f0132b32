//! Sends integers across the bus in as few bytes as their values need.

use super::call::Call;
use super::operand::{Operand, Place};
use crate::backends::cpu::narrow::least_width;
use crate::error::{Error, Result};
use crate::memory::{Span, chunks};
use crate::passes::{FieldKind, FieldSpans, Reading};

/// From so many rows on, numbers and text go to a GPU in a shorter form.
const COMPACT_UPLOAD_ROWS: u64 = 1 << 16;
/// The way back needs a further wait for the GPU, which pays only from so many bytes on.
const COMPACT_DOWNLOAD_BYTES: u64 = 8 << 20;
/// So many of the first numbers show whether narrowing them is worth a try.
const SAMPLED_ROWS: u64 = 256;
/// Narrowed numbers take turns as if they had this many bytes. Shorter turns would need more launches, and longer ones
/// would leave threads idle.
const TURN_WIDTH: u32 = 8;
/// The GPU narrows so many numbers at a time, which bounds the scratch.
const NARROWED_ROWS: u64 = 1 << 25;

impl Call {
    /// Whether so many rows are worth the kernels that undo a shorter form.
    pub(super) fn sends_compactly(&self, rows: u64) -> bool {
        self.device.is_gpu() && self.device.tuning.forced.compact_transfer.unwrap_or(rows >= COMPACT_UPLOAD_ROWS)
    }

    /// Whether the first numbers of an operand on the host fit fewer bytes than they have.
    pub(super) fn narrowing_pays(&self, source: Operand) -> bool {
        let is_narrow = |all: Span| {
            // SAFETY: they lie on the host, and are an input, which does not change.
            unsafe { least_width(all.slice(0, all.len().min(SAMPLED_ROWS))) < all.width() }
        };
        self.sends_compactly(source.len())
            && source.data_type.kind() != FieldKind::Float
            && !source.data_type.is_vector()
            && source.span().is_some_and(is_narrow)
    }

    pub(super) fn upload_narrowed(&self, to: Span, source: Span) -> Result<()> {
        self.workers(to.len(), TURN_WIDTH, u64::MAX)?.upload_narrowed(to, source)
    }

    /// As [`Call::download`]. Returns false where this way does not pay, or lacks memory.
    pub(super) fn download_narrowed(&self, to: Operand, source: Span) -> Result<bool> {
        let is_long = self.device.tuning.forced.compact_transfer.unwrap_or(source.bytes() >= COMPACT_DOWNLOAD_BYTES);
        let has_integers =
            to.data_type.kind() == FieldKind::Bits && !to.data_type.is_vector() && to.width() > 1 && to.len() > 0;
        if !(self.device.is_gpu() && is_long && has_integers && matches!(to.place, Place::Host(_))) {
            return Ok(false);
        }
        match self.download_if_narrow(to, source.slice(0, to.len())) {
            Err(Error::OutOfMemory { .. }) => Ok(false),
            outcome => outcome,
        }
    }

    fn download_if_narrow(&self, to: Operand, source: Span) -> Result<bool> {
        let range = self.backend.survey(&[source.into()])?[0];
        // SAFETY: the numbers are ours.
        let width = unsafe { least_width(Span::of(&[range.least, range.greatest])) };
        if range.is_wide || width >= to.width() {
            return Ok(false);
        }
        log::debug!(target: "plans", "{} numbers come back in {width} bytes each", to.len());
        let most_rows = NARROWED_ROWS.min(self.device.tuning.batch_rows).min(to.len());
        let (numbers, misfits) = (self.scratch(most_rows, width)?, self.scratch(most_rows, 1)?);
        for (from, rows) in chunks(to.len(), most_rows) {
            let narrow = FieldSpans { nulls: Some(misfits.span()), ..numbers.span().into() }.slice(0, rows);
            let wide = FieldSpans::from(source.slice(from, rows));
            self.backend.convert_integers((wide, Reading::Signed), (narrow, Reading::Signed))?;
            self.workers(rows, width.max(TURN_WIDTH / 2), u64::MAX)?.download(to.slice(from, rows), narrow.elements)?;
        }
        self.backend.finish().map(|()| true)
    }
}
