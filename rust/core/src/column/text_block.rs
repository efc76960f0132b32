//! Brings text from a [`TextSource`] into a device's form, on several threads and in bounded memory.
//!
//! Each staging worker turns a block of rows into records, and sends those at once. It keeps the long texts, since their
//! total size is known only at the end. If they pass a limit, the chunk ends early.

use std::fmt;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::Mutex;

use super::call::{Call, Resident, ResidentField};
use super::data_type::DataType;
use super::field::Field;
use super::operand::{HostArray, Operand, Place};
use super::staging::Turn;
use super::text_source::{TextSource, fetch};
use crate::error::{Error, Result};
use crate::memory::Span;
use crate::memory::host::{Scratch, reserve};
use crate::table::field::TextRecord;
use crate::table::sizing::MAX_COUNT;

/// A block tells the others about its long texts whenever they have grown by this many words.
const UNTOLD_WORDS: usize = 1 << 10;
/// A block's heap starts with room for this many words.
const FIRST_HEAP_WORDS: usize = 1 << 9;
/// The first bit of each byte that a record can hold. ASCII has none of them.
const HIGH_BITS: u128 = u128::from_le_bytes([0x80; 16]) >> 32;
/// The bits of a text of each length that a record can hold.
const SHORT_MASKS: [u128; TextRecord::INLINE_BYTES + 1] = {
    let (mut masks, mut len) = ([0; TextRecord::INLINE_BYTES + 1], 1);
    while len < masks.len() {
        (masks[len], len) = (masks[len - 1] << 8 | 0xff, len + 1);
    }
    masks
};

/// The rows that one worker reads at a time.
#[doc(hidden)]
pub struct TextBlock<'a> {
    data_type: DataType,
    /// The number that the caller knows the block's first row by.
    first_row: u64,
    records: &'a mut [TextRecord],
    piece: Piece,
    /// The words of all blocks' long texts, as far as they have told.
    all_words: &'a AtomicU64,
    told_words: usize,
    most_words: u64,
}

/// What a block leaves besides its records.
#[derive(Default)]
struct Piece {
    from: u64,
    len: usize,
    first_word: u64,
    /// Scratch, since its pages are reused. The first `words` are in use.
    heap: Option<Scratch<u64>>,
    words: usize,
    /// Empty, or a flag for each row that the block was given.
    nulls: Vec<u8>,
}

impl Piece {
    fn heap(&self) -> &[u64] {
        self.heap.as_deref().map_or(&[], |heap| &heap[..self.words])
    }

    /// Room for more words. If it has to grow, it takes as many again as it has, up to `most_spare`.
    fn extend_heap(&mut self, words: usize, most_spare: usize) -> Result<&mut [u64]> {
        let first = self.words;
        if self.heap.as_ref().is_none_or(|heap| first + words > heap.len()) {
            let mut larger = Scratch::new(first + words.max(first.min(most_spare)).max(FIRST_HEAP_WORDS))?;
            larger[..first].copy_from_slice(self.heap());
            self.heap = Some(larger);
        }
        self.words += words;
        Ok(&mut self.heap.as_mut().expect("it has just got one")[first..first + words])
    }
}

impl TextBlock<'_> {
    /// Whether the caller has made the next row null. It must then be pushed, but not judged.
    #[inline]
    pub fn next_is_null(&self) -> bool {
        self.piece.nulls.get(self.piece.len).is_some_and(|&flag| flag != 0)
    }

    pub fn push_null(&mut self) -> Result<()> {
        self.make_nulls()?;
        (self.records[self.piece.len], self.piece.nulls[self.piece.len]) = (TextRecord(0), 1);
        self.piece.len += 1;
        Ok(())
    }

    /// Takes the first `len` of these bytes, and is faster if there are more. Returns false if it has no room for them.
    #[inline]
    pub fn push(&mut self, bytes: &[u8], len: usize) -> Result<bool> {
        if self.next_is_null() {
            return self.push_null().map(|()| true);
        }
        let first_bytes = || match bytes.first_chunk() {
            Some(chunk) => u128::from_le_bytes(*chunk),
            None => bytes[..len].iter().rfold(0, |bits, &byte| bits << 8 | u128::from(byte)),
        };
        self.records[self.piece.len] = if !self.data_type.is_text() {
            TextRecord(first_bytes())
        } else if len <= TextRecord::INLINE_BYTES {
            let text = first_bytes() & SHORT_MASKS[len];
            if text & HIGH_BITS != 0 {
                self.check_encoding(&bytes[..len])?;
            }
            TextRecord(text << 32 | len as u128)
        } else if let Some(record) = self.push_to_heap(&bytes[..len])? {
            record
        } else {
            return Ok(false);
        };
        self.piece.len += 1;
        Ok(true)
    }

    /// Takes as many rows as are null or short ASCII, which is several times faster than pushing them. Each lies in
    /// `bytes` from one offset to the next. Returns how many it took.
    #[inline(never)]
    pub(super) fn push_short<T: Copy + Into<i64>>(&mut self, offsets: &[T], bytes: &[u8]) -> usize {
        let (first, nulls) = (self.piece.len, &self.piece.nulls[..]);
        let mut taken = 0;
        for (pair, record) in offsets.windows(2).zip(&mut self.records[first..]) {
            let is_null = nulls.get(first + taken).is_some_and(|&flag| flag != 0);
            let (start, end): (i64, i64) = (pair[0].into(), pair[1].into());
            let len = if is_null { 0 } else { end.wrapping_sub(start) as usize };
            let Some((mask, chunk)) =
                SHORT_MASKS.get(len).zip(bytes.get(start as usize..).and_then(<[u8]>::first_chunk))
            else {
                break;
            };
            let text = u128::from_le_bytes(*chunk) & mask;
            if text & HIGH_BITS != 0 {
                break;
            }
            (*record, taken) = (TextRecord(text << 32 | len as u128), taken + 1);
        }
        self.piece.len += taken;
        taken
    }

    /// The error that refuses the next row.
    pub fn refusal(&self, cause: fmt::Arguments) -> Error {
        Error::InvalidArgument(format!("row {} is refused: {cause}", self.first_row + self.piece.len as u64))
    }

    pub fn check_length(&self, len: usize) -> Result<()> {
        match len as u64 {
            ..=MAX_COUNT => Ok(()),
            _ => Err(self.refusal(format_args!("it has {len} bytes, and one value may have {MAX_COUNT}"))),
        }
    }

    fn check_encoding(&self, text: &[u8]) -> Result<()> {
        match (self.data_type == DataType::String && !text.is_ascii()).then(|| str::from_utf8(text)) {
            Some(Err(error)) => Err(self.refusal(format_args!("it is not UTF-8 from byte {} on", error.valid_up_to()))),
            _ => Ok(()),
        }
    }

    fn push_to_heap(&mut self, text: &[u8]) -> Result<Option<TextRecord>> {
        let (first, words) = (self.piece.words, text.len().div_ceil(8));
        if first + words - self.told_words > UNTOLD_WORDS {
            let before = self.all_words.fetch_add((first + words - self.told_words) as u64, Relaxed);
            self.told_words = first + words;
            // A chunk's first row is taken in any case.
            if before > self.most_words && self.piece.from + self.piece.len as u64 > 0 {
                return Ok(None);
            }
        }
        self.check_length(text.len())?;
        self.check_encoding(text)?;
        let room = self.piece.extend_heap(words, self.most_words as usize / 16)?;
        room[words - 1] = 0;
        bytemuck::cast_slice_mut(room)[..text.len()].copy_from_slice(text);
        Ok(Some(TextRecord::in_heap(text.len(), first as u64)))
    }

    fn make_nulls(&mut self) -> Result<()> {
        if self.piece.nulls.is_empty() {
            reserve(&mut self.piece.nulls, self.records.len())?;
            self.piece.nulls.resize(self.records.len(), 0);
        }
        Ok(())
    }

    fn add_nulls(&mut self, flags: Operand) -> Result<()> {
        let mut added = vec![0u8; self.records.len()];
        self.make_nulls().and_then(|()| fetch(flags, Span::of_mut(&mut added)))?;
        self.piece.nulls.iter_mut().zip(added).for_each(|(flag, added)| *flag |= added);
        Ok(())
    }

    /// Gives the long texts a place in the chunk's heap, which has `heap_words` so far.
    fn finish(mut self, heap_words: &AtomicU64) -> Piece {
        if self.piece.words > 0 {
            self.piece.first_word = heap_words.fetch_add(self.piece.words as u64, Relaxed);
            for record in self.records[..self.piece.len].iter_mut().filter(|record| !record.words().is_empty()) {
                record.0 += u128::from(self.piece.first_word) << 64;
            }
        }
        self.piece
    }
}

impl Call {
    /// Stages the field's rows, which are those of `source` from `first` on. It stops early, but after one row at least,
    /// where their long texts pass `most_words`. Errors count the rows from `first_row`.
    pub(super) fn stage_text<'a>(
        &self,
        field: &Field,
        (source, first): (TextSource, u64),
        first_row: u64,
        most_words: u64,
    ) -> Result<ResidentField<'a>> {
        let mut records = self.scratch(field.len(), field.data_type.width())?;
        let (all_words, heap_words, pieces) = (&AtomicU64::new(0), AtomicU64::new(0), Mutex::new(Vec::new()));
        self.workers(field.len(), field.data_type.width(), u64::MAX)?.run(
            |worker, turn @ Turn { from, rows, .. }| {
                worker.upload_records(records.span(), turn, |records| {
                    if from > 0 && all_words.load(Relaxed) > most_words {
                        return Ok(0);
                    }
                    let (data_type, first_row, piece) =
                        (field.data_type, first_row + from, Piece { from, ..Piece::default() });
                    let mut block =
                        TextBlock { data_type, first_row, records, piece, all_words, told_words: 0, most_words };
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
        let heap = Parts::of(8, pieces.iter().map(|piece| (piece.first_word, bytemuck::cast_slice(piece.heap()))));
        let nulls = Parts::of(1, pieces.iter().map(|piece| (piece.from, &piece.nulls[..])));
        let rows_read: usize = pieces.iter().map(|piece| piece.len).sum();
        Ok(ResidentField {
            kind: field.data_type.kind(),
            elements: Resident::Copied(records),
            heap: joined(DataType::Long, words, &heap)?,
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
