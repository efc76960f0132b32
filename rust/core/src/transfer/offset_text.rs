//! Sends text in Arrow's form to a GPU as it lies. The host checks it while it copies, and the GPU makes the records.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use bytemuck::Pod;

use super::call::{Call, Resident, ResidentField};
use super::field::Field;
use super::operand::{HostArray, Operand, Place};
use super::text_block::is_utf8_by_row;
use super::text_source::TextSource;
use crate::backends::cpu::{Team, elements};
use crate::data_type::DataType;
use crate::error::Result;
use crate::memory::Span;
use crate::passes::{FieldSpans, TEXT_PADDING, TextRecord};
use crate::table::sizing::MAX_COUNT;

/// Each word of a heap stands for at least so many bytes of text.
const BYTES_PER_HEAP_WORD: u64 = 6;

/// Elements that are checked as they are read.
struct Checked<'a, T> {
    elements: &'a [T],
    /// It sees each part together with the element before it.
    passes: fn(&[T]) -> bool,
    has_failed: AtomicBool,
}

impl<T: Pod + Sync> HostArray for Checked<'_, T> {
    fn read(&self, first_element: u64, to: &mut [u8]) -> Result<()> {
        // So many bytes are still in the first-level cache when they are copied.
        const PART_BYTES: usize = 16 << 10;
        let firsts = (first_element as usize..).step_by(PART_BYTES / size_of::<T>());
        for (to, first) in to.chunks_mut(PART_BYTES).zip(firsts) {
            let end = first + to.len() / size_of::<T>();
            to.copy_from_slice(bytemuck::cast_slice(&self.elements[first..end]));
            if !(self.passes)(&self.elements[first.saturating_sub(1)..end]) {
                self.has_failed.store(true, Relaxed);
            }
        }
        Ok(())
    }

    fn write(&self, _: u64, _: &[u8]) -> Result<()> {
        unreachable!("it is only an input")
    }
}

fn ascend<T: Ord>(offsets: &[T]) -> bool {
    offsets.iter().zip(&offsets[1..]).fold(true, |so_far, (before, each)| so_far & (before <= each))
}

impl Call {
    /// As [`Call::stage_text`]. `None` where that has to do it: for other sources, for few rows, and to judge bad ones.
    pub(super) fn send_offset_text<'a>(
        &self,
        field: &Field<'a>,
        source: TextSource,
        first: u64,
        most_words: u64,
    ) -> Result<Option<ResidentField<'a>>> {
        let TextSource::Offsets { offsets, bytes } = source else { return Ok(None) };
        let (Place::Host(offsets), Place::Host(bytes)) = (offsets.place, bytes.place) else { return Ok(None) };
        if field.len() == 0 || !self.sends_compactly(field.len()) {
            return Ok(None);
        }
        let offsets = offsets.slice(first, field.len() + 1);
        // SAFETY: they lie on the host, and are an input, which does not change.
        unsafe {
            match offsets.width() {
                4 => self.send_as::<i32>(field, elements(offsets), elements(bytes), most_words),
                _ => self.send_as::<i64>(field, elements(offsets), elements(bytes), most_words),
            }
        }
    }

    fn send_as<'a, T: Pod + Ord + Sync + Into<i64>>(
        &self,
        field: &Field<'a>,
        offsets: &[T],
        bytes: &[u8],
        most_words: u64,
    ) -> Result<Option<ResidentField<'a>>> {
        let of_short_texts = TextRecord::INLINE_BYTES as u64 * field.len();
        let most_bytes = most_words.saturating_mul(BYTES_PER_HEAP_WORD).max(of_short_texts).min(MAX_COUNT);
        let start: i64 = offsets[0].into();
        let rows = offsets[1..].partition_point(|&end| end.into().saturating_sub(start) <= most_bytes as i64);
        let (offsets, end) = (&offsets[..=rows], offsets[rows].into());
        let range = usize::try_from(start).ok().zip(usize::try_from(end).ok());
        let Some(text) = range.and_then(|(start, end)| bytes.get(start..end)).filter(|_| rows > 0) else {
            return Ok(None);
        };

        let sent_offsets = self.scratch(offsets.len() as u64, size_of::<T>() as u32)?;
        let sent_text = self.scratch(text.len() as u64 + TEXT_PADDING, 1)?;
        if !self.upload_checked(sent_offsets.span(), offsets, ascend)? {
            return Ok(None);
        }
        let is_ascii = self.upload_checked(sent_text.span().slice(0, text.len() as u64), text, <[u8]>::is_ascii)?;
        if !is_ascii && field.data_type == DataType::String && !self.is_utf8(offsets, bytes)? {
            return Ok(None);
        }

        let (records, nulls) = (self.scratch(rows as u64, 16)?, self.resident_nulls(&field.slice(0, rows as u64))?);
        let given = FieldSpans { nulls: nulls.as_ref().map(Resident::span), ..sent_offsets.span().into() };
        let uploads = self.backend.uploads().expect("only a GPU is sent anything");
        let heap = uploads.unpack_text(given, sent_text.span(), records.span())?;
        Ok(Some(ResidentField {
            kind: field.data_type.kind(),
            elements: Resident::Copied(records),
            heap: Resident::Copied(heap),
            nulls,
            suited_rows: if (rows as u64) < field.len() { rows as u64 } else { u64::MAX },
        }))
    }

    /// Returns whether all the elements pass.
    fn upload_checked<T: Pod + Sync>(&self, to: Span, elements: &[T], passes: fn(&[T]) -> bool) -> Result<bool> {
        let checked = Checked { elements, passes, has_failed: AtomicBool::new(false) };
        let data_type = match size_of::<T>() {
            1 => DataType::UByte,
            4 => DataType::Int,
            _ => DataType::Long,
        };
        self.upload(to, Operand { place: Place::Array { array: &checked, first: 0, len: to.len() }, data_type })?;
        Ok(!checked.has_failed.into_inner())
    }

    /// For offsets that ascend within the bytes.
    fn is_utf8<T: Copy + Sync + Into<i64>>(&self, offsets: &[T], bytes: &[u8]) -> Result<bool> {
        let team = Team::new(self.device.threads().min(self.device.tuning.gpu_workers));
        let (rows, task) = (offsets.len() - 1, team.task_len(offsets.len() - 1));
        let check = |first: usize| Ok(is_utf8_by_row(&offsets[first..=rows.min(first + task)], bytes));
        Ok(team.try_map((0..rows).step_by(task), check)?.into_iter().all(|is_utf8| is_utf8))
    }
}
