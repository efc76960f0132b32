//! Rows that are dealt into shares by the hash of their codes, so that one thread can later take a share through its
//! cache. See the note on safety in the parent module.
//!
//! A block of rows is sorted by share while it lies in the cache, and then kept in as few bytes as its numbers need.

use std::ops::Range;

use super::ids::scaled_hash;
use super::narrow::{least_width, resize, with_signed};
use super::simd::prefetch;
use super::slices::{elements, elements_mut};
use super::text::copy_words;
use super::with_width;
use super::word::Key;
use crate::error::Result;
use crate::memory::host::{Scratch, allocate};
use crate::memory::{Array, Budget, Buffer, Lifetime, Span};
use crate::passes::{FieldKind, FieldSpans, TextRecord};

/// Blocks are kept in slabs that grow up to this size, which takes few allocations and gets huge pages.
const MOST_SLAB_BYTES: u64 = 16 << 20;
const FEWEST_SLAB_BYTES: u64 = 4 << 20;
/// How many blocks ahead a share's rows are prefetched, and how many bytes of them.
const PREFETCH_BLOCKS: usize = 2;
const PREFETCH_BYTES: u64 = 512;

/// Some consecutive rows of a call.
pub struct DealtRows<'a> {
    shares: usize,
    seed: u64,
    /// By field: the heap of its long texts, if they are left there until their share is read.
    lasting_heaps: Vec<Option<Span<'a>>>,
    slabs: Slabs,
    blocks: Vec<Block>,
}

#[derive(Default)]
struct Slabs {
    all: Vec<Buffer>,
    /// Of the last.
    used_bytes: u64,
}

/// Where in the slabs an array lies.
#[derive(Clone, Copy)]
struct Kept {
    slab: usize,
    offset: u64,
    len: u64,
    width: u32,
}

struct Block {
    /// Each share's first row, and then the number of rows.
    starts: Vec<u32>,
    fields: Vec<BlockField>,
}

struct BlockField {
    kind: FieldKind,
    /// That of its type.
    width: u32,
    elements: Kept,
    nulls: Option<Kept>,
    /// The long texts in the order of the rows, and each share's first word among them.
    heap: Option<(Kept, Vec<u64>)>,
}

impl Slabs {
    fn room_for(&mut self, len: u64, width: u32) -> Result<Kept> {
        let bytes = (len * u64::from(width)).next_multiple_of(64);
        if self.all.last().is_none_or(|slab| self.used_bytes + bytes > slab.bytes()) {
            let usual = self.all.last().map_or(16 * bytes.next_power_of_two(), |last| 2 * last.bytes());
            let most = if self.all.is_empty() { FEWEST_SLAB_BYTES } else { MOST_SLAB_BYTES };
            self.all.push(allocate(usual.min(most).max(bytes), Lifetime::Scratch, &Budget::on_host())?);
            self.used_bytes = 0;
        }
        self.used_bytes += bytes;
        Ok(Kept { slab: self.all.len() - 1, offset: self.used_bytes - bytes, len, width })
    }

    fn span(&self, kept: Kept) -> Span<'_> {
        self.all[kept.slab].at(kept.offset).cast(kept.len, kept.width)
    }

    fn keep_copy(&mut self, elements: Span) -> Result<Kept> {
        let kept = self.room_for(elements.len(), elements.width())?;
        // SAFETY: the elements are ours, and the room is new.
        unsafe { resize(self.span(kept), elements) };
        Ok(kept)
    }
}

/// A copy in which each element has its place, and only `width` bytes.
fn scattered(source: Span, places: &[u32], width: u32) -> Result<Array> {
    let out = scratch(source.len(), width)?;
    with_signed!(source.width(), |From| with_signed!(width, |To| {
        // SAFETY: the source does not change, and the array is new.
        let (source, out) = unsafe { (elements::<From>(source), elements_mut::<To>(out.span())) };
        source.iter().zip(places).for_each(|(&element, &place)| out[place as usize] = element as To);
    }));
    Ok(out)
}

fn scratch(len: u64, width: u32) -> Result<Array> {
    Ok(Array { buffer: allocate(len * u64::from(width), Lifetime::Scratch, &Budget::on_host())?, len, width })
}

fn words_of(records: &[TextRecord]) -> u64 {
    records.iter().map(|record| record.words().len() as u64).sum()
}

/// Each row's place if the rows are sorted by share, and where the shares start.
fn places_by_share(codes: Span, shares: usize, seed: u64) -> Result<(Scratch<u32>, Vec<u32>)> {
    let (mut places, mut starts) = (Scratch::new(codes.len() as usize)?, vec![0; shares + 1]);
    with_width!(codes.width(), C, {
        // SAFETY: a call's inputs are live, and do not change.
        for (share, code) in places.iter_mut().zip(unsafe { elements::<C>(codes) }) {
            *share = scaled_hash(code.bits(), seed, shares) as u32;
            starts[*share as usize] += 1;
        }
    }; 4 u32, 8 u64);
    starts.iter_mut().fold(0, |before, count| before + std::mem::replace(count, before));
    let mut next = starts.clone();
    for place in places.iter_mut() {
        let own = &mut next[*place as usize];
        (*place, *own) = (*own, *own + 1);
    }
    Ok((places, starts))
}

/// The numbers of the rows in the order of their shares, as [`DealtRows`] would deal them, and each share's length.
pub fn rows_by_share(codes: Span, shares: usize, seed: u64) -> Result<(Array, Vec<u64>)> {
    let (places, starts) = places_by_share(codes, shares, seed)?;
    let mut rows = Scratch::<u32>::new(places.len())?;
    places.iter().zip(0..).for_each(|(&place, row)| rows[place as usize] = row);
    Ok((rows.into_array(places.len()), starts.windows(2).map(|share| (share[1] - share[0]).into()).collect()))
}

impl<'a> DealtRows<'a> {
    /// All that are to be read together need the same arguments. A field with a lasting heap has that one in every block.
    pub fn new(shares: usize, seed: u64, lasting_heaps: Vec<Option<Span<'a>>>) -> Self {
        DealtRows { shares, seed, lasting_heaps, slabs: Slabs::default(), blocks: Vec::new() }
    }

    /// Takes a block of rows, with a code of 4 or 8 bytes for each. Rows of one code go to one share, and keep their order.
    pub fn deal(&mut self, codes: Span, fields: &[FieldSpans]) -> Result<()> {
        let (places, starts) = places_by_share(codes, self.shares, self.seed)?;
        let keep = |(index, &field): (usize, &FieldSpans)| {
            let heap = if self.lasting_heaps[index].is_some() { Span::default() } else { field.heap };
            self.keep(&FieldSpans { heap, ..field }, &places, &starts)
        };
        let fields = fields.iter().enumerate().map(keep).collect::<Result<_>>()?;
        self.blocks.push(Block { starts, fields });
        Ok(())
    }

    fn keep(&mut self, field: &FieldSpans, places: &[u32], starts: &[u32]) -> Result<BlockField> {
        let mut keep = |source: Span| {
            // SAFETY: a call's inputs are live, and do not change.
            let sorted = scattered(source, places, unsafe { least_width(source) })?;
            self.slabs.keep_copy(sorted.span())
        };
        let (kind, width, nulls) = (field.kind, field.elements.width(), field.nulls.map(&mut keep).transpose()?);
        if field.heap.len() == 0 {
            return Ok(BlockField { kind, width, elements: keep(field.elements)?, nulls, heap: None });
        }
        let sorted = scattered(field.elements, places, width)?;
        // SAFETY: the records are ours, and the heap does not change.
        let (records, source) = unsafe { (elements_mut::<TextRecord>(sorted.span()), elements::<u64>(field.heap)) };
        let heap = self.slabs.room_for(words_of(records), 8)?;
        // SAFETY: the room is new.
        let (out, mut word_starts) = (unsafe { elements_mut::<u64>(self.slabs.span(heap)) }, vec![0]);
        for share in starts.windows(2) {
            let first = word_starts[word_starts.len() - 1];
            let words =
                copy_words(&mut records[share[0] as usize..share[1] as usize], source, &mut out[first as usize..], 0);
            word_starts.push(first + words);
        }
        let elements = self.slabs.keep_copy(sorted.span())?;
        Ok(BlockField { kind, width, elements, nulls, heap: Some((heap, word_starts)) })
    }
}

/// The rows of one share in one block.
#[derive(Clone, Copy)]
struct Slice<'a> {
    slabs: &'a Slabs,
    block: &'a Block,
    share: usize,
}

impl<'a> Slice<'a> {
    fn rows(self) -> Range<u64> {
        self.block.starts[self.share].into()..self.block.starts[self.share + 1].into()
    }

    fn len(self) -> u64 {
        self.rows().end - self.rows().start
    }

    fn part_of(self, kept: Kept) -> Span<'a> {
        self.slabs.span(kept).slice(self.rows().start, self.len())
    }

    /// The records count these words from 0.
    fn heap(self, field: usize) -> Option<Span<'a>> {
        let (heap, starts) = self.block.fields[field].heap.as_ref()?;
        Some(self.slabs.span(*heap).slice(starts[self.share], starts[self.share + 1] - starts[self.share]))
    }
}

/// The rows of one share, in their order.
pub struct Share<'a> {
    lasting_heaps: &'a [Option<Span<'a>>],
    slices: Vec<Slice<'a>>,
}

/// Some rows of a share, in one field.
struct Collected {
    elements: Array,
    heap: Array,
    nulls: Option<Array>,
}

impl Collected {
    /// Copies the long texts that its records have in that heap into one of its own.
    fn fetch_texts(&mut self, source: Span) -> Result<()> {
        // SAFETY: the records are ours, and the source does not change.
        let (records, source) = unsafe { (elements_mut::<TextRecord>(self.elements.span()), elements(source)) };
        self.heap = scratch(words_of(records), 8)?;
        // SAFETY: the heap is new.
        copy_words(records, source, unsafe { elements_mut(self.heap.span()) }, 0);
        Ok(())
    }
}

impl<'a> Share<'a> {
    pub fn of(all: &'a [DealtRows], share: usize) -> Share<'a> {
        let of_each =
            |dealt: &'a DealtRows| dealt.blocks.iter().map(move |block| Slice { slabs: &dealt.slabs, block, share });
        Share {
            lasting_heaps: all.first().map_or(&[], |dealt| &dealt.lasting_heaps),
            slices: all.iter().flat_map(of_each).filter(|slice| slice.len() > 0).collect(),
        }
    }

    /// Calls `work` with chunks of up to `most_rows`, or of no more than a block had. `done` counts how far `work` has
    /// succeeded, and a later call goes on from there.
    pub fn for_each_chunk(
        &self,
        most_rows: u64,
        done: &mut usize,
        mut work: impl FnMut(&[FieldSpans]) -> Result<()>,
    ) -> Result<()> {
        let mut rest = &self.slices[*done..];
        while let Some(first) = rest.first() {
            let sums = rest.iter().scan(0, |sum, slice| {
                *sum += slice.len();
                Some(*sum)
            });
            let count = sums.take_while(|&sum| sum <= most_rows).count().max(1);
            let slices = rest.split_off(..count).expect("so many are left");
            let fields = &first.block.fields;
            let mut collected = (0..fields.len()).map(|field| collect(slices, field)).collect::<Result<Vec<_>>>()?;
            for (own, heap) in collected.iter_mut().zip(self.lasting_heaps) {
                heap.map_or(Ok(()), |heap| own.fetch_texts(heap))?;
            }
            work(&Vec::from_iter(collected.iter().zip(fields).map(|(own, field)| FieldSpans {
                kind: field.kind,
                elements: own.elements.span(),
                heap: own.heap.span(),
                nulls: own.nulls.as_ref().map(Array::span),
            })))?;
            *done += count;
        }
        Ok(())
    }
}

fn collect(slices: &[Slice], field: usize) -> Result<Collected> {
    let rows = slices.iter().map(|slice| slice.len()).sum();
    let words = slices.iter().filter_map(|slice| slice.heap(field)).map(Span::len).sum();
    let has_nulls = slices.iter().any(|slice| slice.block.fields[field].nulls.is_some());
    let out = Collected {
        elements: scratch(rows, slices[0].block.fields[field].width)?,
        heap: if words > 0 { scratch(words, 8)? } else { Array::empty(8) },
        nulls: has_nulls.then(|| scratch(rows, 1)).transpose()?,
    };
    let (mut row, mut word) = (0, 0);
    for (at, &slice) in slices.iter().enumerate() {
        if let Some(&ahead) = slices.get(at + PREFETCH_BLOCKS) {
            prefetch_start(ahead.part_of(ahead.block.fields[field].elements));
            ahead.heap(field).into_iter().for_each(prefetch_start);
        }
        let (kept, own) = (&slice.block.fields[field], out.elements.span().slice(row, slice.len()));
        // SAFETY: the slabs no longer change, and the outputs are new.
        unsafe {
            resize(own, slice.part_of(kept.elements));
            if let Some(flags) = out.nulls.as_ref().map(|flags| flags.span().slice(row, slice.len())) {
                match kept.nulls {
                    Some(nulls) => _ = resize(flags, slice.part_of(nulls)),
                    None => elements_mut::<u8>(flags).fill(0),
                }
            }
            if let Some(heap) = slice.heap(field) {
                resize(out.heap.span().slice(word, heap.len()), heap);
                elements_mut::<TextRecord>(own).iter_mut().for_each(|record| *record = record.moved_by(word));
                word += heap.len();
            }
        }
        row += slice.len();
    }
    Ok(out)
}

fn prefetch_start(span: Span) {
    (0..span.bytes().min(PREFETCH_BYTES)).step_by(64).for_each(|at| prefetch((span.address() + at) as *const u8));
}
