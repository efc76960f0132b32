//! Brings text from a [`TextSource`] into a device's form, on several threads and in bounded memory.
//!
//! Each staging worker turns a block of rows into records, and sends those at once. It keeps the long texts, since their
//! total size is known only at the end. If they pass a limit, the chunk ends early.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::Mutex;

use super::call::{Call, Resident, ResidentField};
use super::field::Field;
use super::operand::{HostArray, Operand, Place};
use super::staging::Turn;
use super::text_block::TextBlock;
use super::text_source::TextSource;
use crate::data_type::DataType;
use crate::error::Result;

impl Call {
    /// Stages the field's rows, which are those of `source` from `first` on. It stops early, but after one row at least,
    /// where their long texts pass `most_words`. Errors count the rows from `first_row`.
    pub(super) fn stage_text<'a>(
        &self,
        field: &Field,
        source: TextSource,
        first: u64,
        first_row: u64,
        most_words: u64,
    ) -> Result<ResidentField<'a>> {
        let mut records = self.scratch(field.len(), field.data_type.width())?;
        let (all_words, heap_words, pieces) = (&AtomicU64::new(0), AtomicU64::new(0), Mutex::new(Vec::new()));
        self.busy_workers(field.len(), field.data_type.width(), u64::MAX)?.run(
            |worker, turn @ Turn { from, rows, .. }| {
                worker.upload_records(records.span(), turn, |records| {
                    if from > 0 && all_words.load(Relaxed) > most_words {
                        return Ok(0);
                    }
                    let mut block = TextBlock::new(field.data_type, first_row, from, records, all_words, most_words);
                    field.nulls.iter().flatten().try_for_each(|flags| block.add_nulls(flags.slice(from, rows)))?;
                    source.read(first + from..first + from + rows, &mut block)?;
                    let piece = block.finish(&heap_words);
                    let len = piece.len;
                    pieces.lock().push(piece);
                    Ok(len)
                })
            },
        )?;

        let (mut pieces, words) = (pieces.into_inner(), heap_words.into_inner());
        pieces.sort_unstable_by_key(|piece| piece.from);
        let len = pieces.iter().fold(0, |len, piece| if piece.from == len { len + piece.len as u64 } else { len });
        records.truncate(len);
        let joined = |data_type: DataType, len, parts: &Parts| {
            let (place, array) = (Place::Array { array: parts, first: 0, len }, self.scratch(len, data_type.width())?);
            self.upload(array.span(), Operand { place, data_type }).map(|()| Resident::Copied(array))
        };
        let heap = match &mut pieces[..] {
            [only] if !self.device.is_gpu() => Resident::Copied(only.take_heap()),
            all => {
                let parts = all.iter().map(|piece| (piece.first_word, bytemuck::cast_slice(piece.heap())));
                joined(DataType::Long, words, &Parts::of(8, parts))?
            }
        };
        let nulls = Parts::of(1, pieces.iter().map(|piece| (piece.from, &piece.nulls[..])));
        let rows_read: usize = pieces.iter().map(|piece| piece.len).sum();
        Ok(ResidentField {
            kind: field.data_type.kind(),
            elements: Resident::Copied(records),
            heap,
            nulls: (!nulls.parts.is_empty()).then(|| joined(DataType::Boolean, len, &nulls)).transpose()?,
            // A quarter less than would fit, so that the next chunk seldom reads rows in vain.
            suited_rows: (0.75 * most_words as f64 * rows_read as f64 / words as f64).max(1.0) as u64,
        })
    }
}

/// An array that is zero but for some parts.
struct Parts<'a> {
    width: usize,
    /// Each one's first byte in the array, and its bytes.
    parts: Vec<(usize, &'a [u8])>,
}

impl<'a> Parts<'a> {
    fn of(width: usize, parts: impl Iterator<Item = (u64, &'a [u8])>) -> Self {
        let parts = parts.filter(|(_, bytes)| !bytes.is_empty()).map(|(first, bytes)| (first as usize * width, bytes));
        Parts { width, parts: parts.collect() }
    }
}

impl HostArray for Parts<'_> {
    fn read(&self, first_element: u64, to: &mut [u8]) -> Result<()> {
        let first = first_element as usize * self.width;
        to.fill(0);
        for &(start, bytes) in &self.parts {
            let (from, end) = (start.max(first), (start + bytes.len()).min(first + to.len()));
            if from < end {
                to[from - first..end - first].copy_from_slice(&bytes[from - start..end - start]);
            }
        }
        Ok(())
    }

    fn write(&self, _: u64, _: &[u8]) -> Result<()> {
        unreachable!("it is only an input")
    }
}
