//! Turns a block of texts into records, and collects the long ones, which lie in a heap.

use std::fmt;
use std::hint::select_unpredictable;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use super::operand::Operand;
use super::staging::fetch;
use crate::data_type::DataType;
use crate::error::{Error, Result};
use crate::memory::host::{Scratch, reserve};
use crate::memory::{Array, Span};
use crate::passes::TextRecord;
use crate::table::sizing::MAX_COUNT;

/// A block reports the size of its long texts whenever that has grown by this many words.
const UNREPORTED_WORDS: usize = 1 << 10;
/// A block's heap starts with room for this many words.
const FIRST_HEAP_WORDS: usize = 1 << 9;
/// [`TextBlock::push_many`] takes up to so many rows, whose lengths have no bit beyond those of the second number.
const ROWS_AT_ONCE: usize = 1 << 10;
const LONGEST_AT_ONCE: usize = 255;
/// The first bit of each byte of text in a record. ASCII has none of them.
const HIGH_BITS: u128 = u128::from_le_bytes([0x80; 16]) << 32;
/// The bits of a record that a text of each length takes.
const TEXT_MASKS: [u128; TextRecord::INLINE_BYTES + 1] = {
    let (mut masks, mut len) = ([0; TextRecord::INLINE_BYTES + 1], 1);
    while len < masks.len() {
        (masks[len], len) = (masks[len - 1] << 8 | 0xff << 32, len + 1);
    }
    masks
};

/// The record of the first `len` of these bytes. It is of no use if `len` is more than they are.
#[inline(always)]
fn inline_record(bytes: &[u8; TextRecord::INLINE_BYTES], len: usize) -> TextRecord {
    // Reading each half of the record by itself is faster than shifting all of it.
    let [a, b, c, d, rest @ ..] = *bytes;
    let text = u128::from(u32::from_le_bytes([a, b, c, d])) << 32 | u128::from(u64::from_le_bytes(rest)) << 64;
    TextRecord(text & TEXT_MASKS[len.min(TextRecord::INLINE_BYTES)] | len as u128)
}

/// The rows that one worker reads at a time.
#[doc(hidden)]
pub struct TextBlock<'a> {
    data_type: DataType,
    /// The number that the caller knows the block's first row by.
    first_row: u64,
    /// For listed rows: the source's number of the row that the caller knows as 0.
    source_origin: u64,
    records: &'a mut [TextRecord],
    piece: Piece,
    /// Total size in words of the long texts in the blocks that have reported so far.
    all_words: &'a AtomicU64,
    reported_words: usize,
    most_words: u64,
}

/// What a block leaves besides its records.
#[derive(Default)]
pub(super) struct Piece {
    pub from: u64,
    pub len: usize,
    pub first_word: u64,
    /// Scratch, since its pages are reused. The first `words` are in use.
    heap: Option<Scratch<u64>>,
    words: usize,
    /// Empty, or a flag for each row that the block was given.
    pub nulls: Vec<u8>,
}

impl Piece {
    pub fn heap(&self) -> &[u64] {
        self.heap.as_deref().map_or(&[], |heap| &heap[..self.words])
    }

    /// The whole heap, with room for more words. If it has to grow, it takes room for at least `expected` more.
    fn reserve_heap(&mut self, words: usize, expected: usize) -> Result<&mut [u64]> {
        let first = self.words;
        if self.heap.as_ref().is_none_or(|heap| first + words > heap.len()) {
            let mut larger = Scratch::new(first + words.max(expected).max(FIRST_HEAP_WORDS))?;
            larger[..first].copy_from_slice(self.heap());
            self.heap = Some(larger);
        }
        Ok(self.heap.as_mut().expect("it has just got one"))
    }

    pub fn take_heap(&mut self) -> Array {
        self.heap.take().map_or(Array::empty(8), |heap| heap.into_array(self.words))
    }
}

/// Whether each of some rows is UTF-8. Their offsets ascend within the bytes.
pub(super) fn is_utf8_by_row<T: Copy + Into<i64>>(offsets: &[T], bytes: &[u8]) -> bool {
    let place = |&offset: &T| offset.into() as usize;
    let (start, end) = (place(&offsets[0]), place(&offsets[offsets.len() - 1]));
    let is_cut_well = |text: &str| offsets.iter().all(|offset| text.is_char_boundary(place(offset) - start));
    bytes[start..end].is_ascii() || str::from_utf8(&bytes[start..end]).is_ok_and(is_cut_well)
}

impl<'a> TextBlock<'a> {
    /// Rows are taken fastest if so many bytes can be read from the start of each.
    pub const READ_BYTES: usize = 48;

    /// For the rows from `from` on of a chunk that starts at the caller's row `first_row`. It takes no more long texts
    /// once `all_words` has passed `most_words`.
    pub(super) fn new(
        data_type: DataType,
        first_row: u64,
        from: u64,
        records: &'a mut [TextRecord],
        all_words: &'a AtomicU64,
        most_words: u64,
    ) -> Self {
        let piece = Piece { from, ..Piece::default() };
        TextBlock {
            data_type,
            first_row: first_row + from,
            source_origin: 0,
            records,
            piece,
            all_words,
            reported_words: 0,
            most_words,
        }
    }

    /// How many rows it has taken.
    #[expect(clippy::len_without_is_empty, reason = "readers compare it with the rows that they have pushed")]
    pub fn len(&self) -> usize {
        self.piece.len
    }

    /// Before listed rows are pushed: the caller counts them from this row of their source.
    pub(super) fn call_rows_from(&mut self, source_row: u64) {
        self.source_origin = source_row;
    }

    /// Tells which row of its source the next listed row is, for errors.
    #[inline]
    pub fn next_is_source_row(&mut self, row: u64) {
        self.first_row = (row - self.source_origin).wrapping_sub(self.piece.len as u64);
    }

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
            let record = TextRecord(first_bytes() << 32 & TEXT_MASKS[len] | len as u128);
            if record.0 & HIGH_BITS != 0 {
                self.check_encoding(&bytes[..len])?;
            }
            record
        } else if let Some(record) = self.push_to_heap(&bytes[..len])? {
            record
        } else {
            return Ok(false);
        };
        self.piece.len += 1;
        Ok(true)
    }

    /// Takes some of the first rows at once, which is several times faster than pushing them. Each lies in `bytes` from
    /// one offset to the next. Returns how many it took: none if one of them is bad or very long, and none that ends in
    /// the last [`TextBlock::READ_BYTES`].
    #[inline(never)]
    pub fn push_many<T: Copy + Into<i64>>(&mut self, offsets: &[T], bytes: &[u8]) -> Result<usize> {
        let last_end = bytes.len() as i64 - Self::READ_BYTES as i64;
        let (ends, is_inside) = (&offsets[1..offsets.len().min(ROWS_AT_ONCE + 1)], |&end: &T| end.into() <= last_end);
        // A search would wait for one cache miss after another, and nearly always find the last.
        let rows = if ends.last().is_some_and(is_inside) { ends.len() } else { ends.partition_point(is_inside) };
        let (offsets, first) = (&offsets[..=rows], self.piece.len);
        let spans = || offsets.iter().zip(&offsets[1..]).map(|(&start, &end)| (start.into(), end.into()));
        // A length that is negative is very long here.
        let lengths = || spans().map(|(start, end): (i64, i64)| end.wrapping_sub(start) as usize);
        let length_bits = lengths().fold(0, |bits, len| bits | len);
        let are_inside = offsets[0].into() >= 0 && offsets[rows].into() <= last_end;
        if !(self.data_type.is_text() && length_bits <= LONGEST_AT_ONCE && are_inside)
            || (self.data_type == DataType::String && !is_utf8_by_row(offsets, bytes))
        {
            return Ok(0);
        }
        let heap_words = |len: usize| select_unpredictable(len > TextRecord::INLINE_BYTES, len.div_ceil(8), 0);
        let words: usize = if length_bits <= TextRecord::INLINE_BYTES { 0 } else { lengths().map(heap_words).sum() };
        let inline = |text: &[u8], len: usize| inline_record(text.first_chunk().expect("more bytes follow"), len);
        if words == 0 {
            for (record, (start, end)) in self.records[first..].iter_mut().zip(spans()) {
                *record = inline(&bytes[start as usize..], (end - start) as usize);
            }
        } else if self.all_words.load(Relaxed) > self.most_words {
            return Ok(0);
        } else {
            let (mut at, spare_words) = (self.piece.words, Self::READ_BYTES / 8);
            let still_expected = (words * (self.records.len() - first) / rows).min(self.most_words as usize);
            let heap = self.piece.reserve_heap(words + spare_words, still_expected + still_expected / 8)?;
            for (record, (start, end)) in self.records[first..].iter_mut().zip(spans()) {
                let (text, len) = (&bytes[start as usize..], (end - start) as usize);
                // One size for nearly all texts needs no branch. What is too much is overwritten by the next.
                let room = bytemuck::cast_slice_mut::<u64, u8>(&mut heap[at..]);
                room[..Self::READ_BYTES].copy_from_slice(&text[..Self::READ_BYTES]);
                if len > Self::READ_BYTES {
                    room[..len].copy_from_slice(&text[..len]);
                }
                room[len..len + 8].fill(0);
                let is_long = len > TextRecord::INLINE_BYTES;
                *record = select_unpredictable(is_long, TextRecord::in_heap(len, at as u64), inline(text, len));
                at += heap_words(len);
            }
            self.piece.words = at;
            self.report_words(at);
        }
        for (record, &flag) in self.records[first..first + rows].iter_mut().zip(self.piece.nulls.iter().skip(first)) {
            *record = select_unpredictable(flag != 0, TextRecord(0), *record);
        }
        self.piece.len += rows;
        Ok(rows)
    }

    /// Tells the other blocks that this one has so many words. Returns how many all had before.
    fn report_words(&mut self, words: usize) -> u64 {
        let more = words.saturating_sub(self.reported_words);
        self.reported_words += more;
        self.all_words.fetch_add(more as u64, Relaxed)
    }

    /// The error that refuses the next row.
    pub fn refusal(&self, cause: fmt::Arguments) -> Error {
        Error::InvalidArgument(format!(
            "row {} is refused: {cause}",
            self.first_row.wrapping_add(self.piece.len as u64)
        ))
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
        if first + words > self.reported_words + UNREPORTED_WORDS {
            // A chunk's first row is taken in any case.
            if self.report_words(first + words) > self.most_words && self.piece.from + self.piece.len as u64 > 0 {
                return Ok(None);
            }
        }
        self.check_length(text.len())?;
        self.check_encoding(text)?;
        let room = &mut self.piece.reserve_heap(words, first.min(self.most_words as usize / 16))?[first..first + words];
        room[words - 1] = 0;
        bytemuck::cast_slice_mut(room)[..text.len()].copy_from_slice(text);
        self.piece.words += words;
        Ok(Some(TextRecord::in_heap(text.len(), first as u64)))
    }

    fn make_nulls(&mut self) -> Result<()> {
        if self.piece.nulls.is_empty() {
            reserve(&mut self.piece.nulls, self.records.len())?;
            self.piece.nulls.resize(self.records.len(), 0);
        }
        Ok(())
    }

    pub(super) fn add_nulls(&mut self, flags: Operand) -> Result<()> {
        let mut added = vec![0u8; self.records.len()];
        self.make_nulls().and_then(|()| fetch(flags, Span::of_mut(&mut added)))?;
        self.piece.nulls.iter_mut().zip(added).for_each(|(flag, added)| *flag |= added);
        Ok(())
    }

    /// Gives the long texts a place in the chunk's heap, which has `heap_words` so far.
    pub(super) fn finish(mut self, heap_words: &AtomicU64) -> Piece {
        if self.piece.words > 0 {
            self.piece.first_word = heap_words.fetch_add(self.piece.words as u64, Relaxed);
        }
        if self.piece.first_word > 0 {
            self.records[..self.piece.len]
                .iter_mut()
                .for_each(|record| *record = record.moved_by(self.piece.first_word));
        }
        self.piece
    }
}
