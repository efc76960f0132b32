//! Copying texts in the order of their records. See the note on safety in the parent module.

use std::hint::select_unpredictable;
use std::ops::Range;

use super::simd::prefetch;
use super::slices::{elements, elements_mut};
use super::tally::TALLY_PART_ROWS;
use super::word::Word;
use super::{CpuBackend, Team};
use crate::error::Result;
use crate::memory::Span;
use crate::passes::{FieldSpans, Tally, TextPasses, TextRecord};

/// A text of up to so many words is copied as if it had that many.
const COPIED_WORDS: usize = 6;
const COPIED_BYTES: usize = 8 * COPIED_WORDS;
/// How many rows ahead a text is prefetched.
const PREFETCH_TEXTS: usize = 16;
/// A task has up to so many parts of a tally. Threads would queue for shorter tasks, and longer ones differ much in size.
const MOST_TASK_PARTS: usize = 16;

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

/// Cuts an output for each row into tasks of whole parts of a tally. Gives each task's first row, its outputs, and the range
/// that the tally's `starts` have for it.
fn tasks<'a, T>(
    team: Team,
    outputs: &'a mut [T],
    starts: &'a [u64],
) -> impl Iterator<Item = (usize, &'a mut [T], Range<u64>)> {
    let parts = team.task_len(starts.len() - 1).min(MOST_TASK_PARTS);
    outputs.chunks_mut(parts * TALLY_PART_ROWS).zip((0..).step_by(parts)).map(|(outputs, first_part)| {
        let next_part = first_part + outputs.len().div_ceil(TALLY_PART_ROWS);
        (first_part * TALLY_PART_ROWS, outputs, starts[first_part]..starts[next_part])
    })
}

fn copy(cpu: &CpuBackend, field: FieldSpans, size: &Tally, heap: Span, first: u64) -> Result<()> {
    let team = cpu.team(field.len().max(size.total / 8));
    // SAFETY: the records are this call's output, and the rest does not change.
    let (records, source, starts) = unsafe {
        (elements_mut::<TextRecord>(field.elements), elements::<u64>(field.heap), elements::<u64>(size.starts.span()))
    };
    team.run(tasks(team, records, starts), |(_, records, words)| {
        // SAFETY: these words are this task's alone.
        let out = unsafe { elements_mut::<u64>(heap.slice(first + words.start, words.end - words.start)) };
        copy_words(records, source, out, first + words.start);
    });
    Ok(())
}

/// Writes the texts of as many rows as there are `ends`, from row `from` on, which fill `out`. The ends count from `first`.
fn pack_rows<End: Word>(field: FieldSpans, from: usize, first: u64, ends: &mut [End], out: &mut [u8]) {
    // SAFETY: a call's inputs are live, and do not change.
    let (stored, heap) =
        unsafe { (elements::<TextRecord>(field.elements), elements::<u64>(field.heap.cast(field.heap.len(), 8))) };
    let (record, mut at) = (records(field), 0);
    for (end, row) in ends.iter_mut().zip(from..) {
        if let Some(ahead) = stored.get(row + PREFETCH_TEXTS) {
            prefetch_text(*ahead, heap);
        }
        let record = record(row);
        // A short text is read where its record lies, after the length. Reading it from a copy would stall.
        let inline = &bytemuck::cast_slice::<_, u8>(&stored[row..])[size_of::<u32>()..];
        let (words, len) = (record.words(), record.bytes());
        let padded = select_unpredictable(words.is_empty(), inline, bytemuck::cast_slice(&heap[words.start..]));
        match (padded.first_chunk::<COPIED_BYTES>(), out[at..].first_chunk_mut()) {
            (Some(from), Some(to)) if len <= COPIED_BYTES => *to = *from,
            _ => out[at..at + len].copy_from_slice(&padded[..len]),
        }
        at += len;
        *end = End::truncate(first + at as u64);
    }
}

fn pack<End: Word>(cpu: &CpuBackend, field: FieldSpans, size: &Tally, first: u64, [ends, bytes]: [Span; 2]) {
    let team = cpu.team(field.len().max(size.total / 64));
    // SAFETY: the ends are this call's output, and the tally does not change.
    let (ends, starts) = unsafe { (elements_mut::<End>(ends), elements::<u64>(size.starts.span())) };
    team.run(tasks(team, ends, starts), |(from, ends, own)| {
        // SAFETY: these bytes are this task's alone.
        let out = unsafe { elements_mut::<u8>(bytes.slice(own.start, own.end - own.start)) };
        pack_rows(field, from, first + own.start, ends, out);
    });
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
        let pack = if ends.width() == 4 { pack::<u32> } else { pack::<u64> };
        pack(self, field, size, first, [ends, bytes]);
        Ok(())
    }
}
