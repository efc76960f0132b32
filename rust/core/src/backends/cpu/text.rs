//! Copying texts in the order of their records. See the note on safety in the parent module.

use std::hint::select_unpredictable;

use super::CpuBackend;
use super::plain::write_numbers;
use super::simd::prefetch;
use super::slices::{elements, elements_mut};
use super::tally::TALLY_PART_ROWS;
use crate::error::Result;
use crate::memory::Span;
use crate::passes::{FieldSpans, Tally, TextPasses, TextRecord};

/// A text of up to so many words is copied as if it had that many.
const COPIED_WORDS: usize = 6;
/// How many rows ahead a text is prefetched.
const PREFETCH_TEXTS: usize = 16;

/// Gives each row's record, which for a null is that of no text.
fn records(field: FieldSpans) -> impl Fn(usize) -> TextRecord + Sync {
    // SAFETY: a call's inputs are live, and do not change.
    let (records, nulls) = unsafe { (elements(field.elements), field.nulls.map(|nulls| elements::<u8>(nulls))) };
    move |row| if nulls.is_some_and(|nulls| nulls[row] != 0) { TextRecord(0) } else { records[row] }
}

fn measure(cpu: &CpuBackend, field: FieldSpans, size: impl Fn(TextRecord) -> usize + Sync) -> Result<Tally> {
    let record = records(field);
    cpu.tally(field.len(), |rows| rows.map(|row| size(record(row)) as u64).sum())
}

/// Copies the records' long texts to the start of `out`, and may overwrite the rest of it. Points the records there, as if
/// it began at word `first`. Returns the words of the texts.
pub fn copy_words(records: &mut [TextRecord], source: &[u64], out: &mut [u64], first: u64) -> u64 {
    let mut at = 0;
    for row in 0..records.len() {
        if let Some(ahead) = records.get(row + PREFETCH_TEXTS) {
            prefetch_text(*ahead, source);
        }
        let (record, words) = (records[row], records[row].words());
        // Most texts are short, and one size for all of them needs no branch.
        match (source[words.start..].first_chunk::<COPIED_WORDS>(), out[at..].first_chunk_mut()) {
            (Some(from), Some(to)) if words.len() <= COPIED_WORDS => *to = *from,
            _ => out[at..at + words.len()].copy_from_slice(&source[words.clone()]),
        }
        let moved = TextRecord::in_heap(record.bytes(), first + at as u64);
        records[row] = select_unpredictable(words.is_empty(), record, moved);
        at += words.len();
    }
    at as u64
}

#[inline(always)]
fn prefetch_text(record: TextRecord, heap: &[u64]) {
    let words = record.words();
    prefetch(heap.as_ptr().wrapping_add(words.start));
    prefetch(heap.as_ptr().wrapping_add(words.end.saturating_sub(1)));
}

fn copy(cpu: &CpuBackend, field: FieldSpans, size: &Tally, heap: Span, first: u64) -> Result<()> {
    let team = cpu.team(field.len().max(size.total / 8));
    // SAFETY: the records are this call's output, and the rest does not change.
    let (records, source, starts) = unsafe {
        (elements_mut::<TextRecord>(field.elements), elements::<u64>(field.heap), elements::<u64>(size.starts.span()))
    };
    team.run(records.chunks_mut(TALLY_PART_ROWS).zip(starts.windows(2)), |(records, part)| {
        // SAFETY: these words are this part's alone.
        let out = unsafe { elements_mut::<u64>(heap.slice(first + part[0], part[1] - part[0])) };
        copy_words(records, source, out, first + part[0]);
    });
    Ok(())
}

fn pack(cpu: &CpuBackend, field: FieldSpans, size: &Tally, first: u64, [ends, bytes]: [Span; 2]) -> Result<()> {
    let (team, record) = (cpu.team(field.len().max(size.total / 64)), records(field));
    // SAFETY: a call's inputs are live, and do not change.
    let (heap, starts) =
        unsafe { (elements(field.heap.cast(field.heap.len(), 8)), elements::<u64>(size.starts.span())) };
    team.run(starts.windows(2).zip((0..).step_by(TALLY_PART_ROWS)), |(part, from)| {
        // SAFETY: these bytes are this part's alone.
        let (out, mut at) = (unsafe { elements_mut::<u8>(bytes.slice(part[0], part[1] - part[0])) }, 0);
        let copy = |row: usize| {
            prefetch_text(record((row + PREFETCH_TEXTS).min(field.len() as usize - 1)), heap);
            let record = record(row);
            let (words, inline) = (record.words(), [(record.0 >> 32) as u64, (record.0 >> 96) as u64, 0, 0, 0, 0]);
            let padded = select_unpredictable(words.is_empty(), &inline[..], &heap[words.start..]);
            match (padded.first_chunk::<COPIED_WORDS>(), out[at..].first_chunk_mut::<{ 8 * COPIED_WORDS }>()) {
                (Some(from), Some(to)) if words.len() <= COPIED_WORDS => *to = bytemuck::cast(*from),
                _ => out[at..at + record.bytes()].copy_from_slice(record.text(heap)),
            }
            at += record.bytes();
            first + part[0] + at as u64
        };
        let len = TALLY_PART_ROWS.min(field.len() as usize - from);
        write_numbers(ends.slice(from as u64, len as u64), (from..from + len).map(copy));
    });
    Ok(())
}

impl TextPasses for CpuBackend {
    fn measure_text(&self, records: Span) -> Result<Tally> {
        measure(self, records.into(), |record| record.words().len())
    }

    fn copy_text(&self, field: FieldSpans, size: &Tally, heap: Span, first: u64) -> Result<()> {
        copy(self, field, size, heap, first)
    }

    fn measure_bytes(&self, field: FieldSpans) -> Result<Tally> {
        measure(self, field, TextRecord::bytes)
    }

    fn pack_text(&self, field: FieldSpans, size: &Tally, first: u64, ends: Span, bytes: Span) -> Result<()> {
        pack(self, field, size, first, [ends, bytes])
    }
}
