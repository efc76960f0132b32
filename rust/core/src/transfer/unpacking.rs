//! Bringing [`PackedRows`] to a device, at their full width.

use super::call::{Call, Resident, ResidentField};
use super::field::Field;
use super::packed::PackedRows;
use crate::errand;
use crate::error::Result;
use crate::memory::Span;
use crate::passes::Widening;

impl Call {
    /// Brings the rows of a packed field to the device. It is the field of this number, from row `first` on. Waits.
    pub(super) fn unpack(
        &self,
        field: &Field,
        rows: &PackedRows,
        index: usize,
        first: u64,
    ) -> Result<ResidentField<'static>> {
        let len = field.len();
        let pieces = rows.pieces_with(first..first + len);
        let arrays = || pieces.clone().map(|(piece, _)| piece.field(index));
        let (elements, words) = (self.scratch(len, field.data_type.width())?, arrays().map(|own| own.heap.len).sum());
        let heap = (words > 0).then(|| self.scratch(words, 8)).transpose()?;
        let nulls = arrays().any(|own| own.nulls.len > 0).then(|| self.scratch(len, 1)).transpose()?;
        nulls.iter().try_for_each(|flags| self.backend.fill(flags.span(), 0))?;

        let (mut copies, mut heap_shift) = (Vec::new(), 0);
        for (piece, start) in pieces {
            let (own, from, end) = (piece.field(index), start.max(first), (start + piece.rows).min(first + len));
            let of_rows = |place| piece.span(place).slice(from - start, end - from);
            if own.elements.len > 0 {
                copies.push(Widening {
                    from: of_rows(own.elements),
                    to: elements.span().slice(from - first, end - from),
                    heap_shift,
                });
            }
            if let Some(flags) = nulls.as_ref().filter(|_| own.nulls.len > 0) {
                copies.push(Widening {
                    from: of_rows(own.nulls),
                    to: flags.span().slice(from - first, end - from),
                    heap_shift: 0,
                });
            }
            if let Some(heap) = heap.as_ref().filter(|_| own.heap.len > 0) {
                copies.push(Widening {
                    from: piece.span(own.heap),
                    to: heap.span().slice(heap_shift, own.heap.len),
                    heap_shift: 0,
                });
                heap_shift += own.heap.len;
            }
        }
        if self.device.is_gpu() {
            errand::note_bytes_to_gpu(copies.iter().map(|copy| copy.from.bytes()).sum());
        }
        self.backend.widen_all(&copies)?;
        Ok(ResidentField {
            kind: field.data_type.kind(),
            elements: Resident::Copied(elements),
            heap: heap.map_or(Resident::InPlace(Span::default()), Resident::Copied),
            nulls: nulls.map(Resident::Copied),
            suited_rows: u64::MAX,
        })
    }
}
