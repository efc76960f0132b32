//! Coding, verifying and converting keys of any type. See the note on safety in the parent module.

use std::hint::select_unpredictable;
use std::ops::Range;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use bytemuck::Pod;

use super::bits::set_bits;
use super::hashes::hash_rows;
use super::numbers::Values;
use super::plain::Numbers;
use super::simd::{Simd, prefetch};
use super::slices::{elements, elements_mut};
use super::{CpuBackend, Team, with_simd, with_width};
use crate::error::Result;
use crate::memory::Span;
use crate::passes::{Coding, FieldKind, FieldSpans, KeyPasses, Mismatch, Reading, TextRecord};

/// Rows are coded and verified this many at a time, one field after another. It is a word of the bits that say which
/// rows are hashed.
const BLOCK_ROWS: usize = 32;
const MOST_UNBRANCHED_WORDS: usize = 6;

/// Evaluates `$body` with the constant `$words`: the texts of these records are hashed and compared as if each had so many
/// words, which needs no branch. Only very long ones have more.
macro_rules! with_unbranched_words {
    ($records:expr, |$words:ident| $body:expr) => {
        with_unbranched_words!($records, $words, $body; 0..=16 => 2, 17..=24 => 3, 25..=32 => 4, _ => MOST_UNBRANCHED_WORDS)
    };
    ($records:expr, $words:ident, $body:expr; $($bytes:pat => $count:expr),+) => {
        match $records.iter().fold(0, |longest, record| longest.max(record.bytes() as u32)) {
            $($bytes => {
                const $words: usize = $count;
                $body
            })+
        }
    };
}

/// A field as slices.
#[derive(Clone, Copy)]
pub struct Field<'a> {
    pub kind: FieldKind,
    pub width: usize,
    pub bytes: &'a [u8],
    heap: &'a [u64],
    pub nulls: Option<&'a [u8]>,
}

impl<'a> Field<'a> {
    pub fn of(field: &FieldSpans<'a>) -> Self {
        let FieldSpans { kind, elements: all, heap, nulls } = *field;
        // SAFETY: a call's inputs are live, and do not change.
        unsafe {
            let (bytes, heap) = (elements(all.cast(all.bytes(), 1)), elements(heap.cast(heap.len(), 8)));
            Field { kind, width: all.width() as usize, bytes, heap, nulls: nulls.map(|nulls| elements(nulls)) }
        }
    }

    /// Whether every row is its key as it lies there: no row is null, or has another form.
    pub fn is_as_stored(&self) -> bool {
        self.nulls.is_none() && matches!(self.kind, FieldKind::Bits | FieldKind::Text)
    }

    /// A row as a key, in which a null is all zeros, and so is -0.0; and whether it is null. `T` has the field's width.
    #[inline(always)]
    pub fn key<T: Pod + Into<u128>>(&self, elements: &[T], row: usize) -> (u128, bool) {
        let is_null = self.nulls.is_some_and(|nulls| nulls[row] != 0);
        let bits = select_unpredictable(is_null, 0, elements[row].into());
        (canonical(self.kind, size_of::<T>(), bits), is_null)
    }

    /// For text.
    #[inline(always)]
    fn records(&self, rows: Range<usize>) -> &[TextRecord] {
        &bytemuck::cast_slice(self.bytes)[rows]
    }

    /// Nothing, unless the key is a long text.
    #[inline(always)]
    pub fn words(&self, key: u128) -> &[u64] {
        if self.kind == FieldKind::Text { &self.heap[TextRecord(key).words()] } else { &[] }
    }
}

/// The element that stands for all that are the same key as this one.
#[inline(always)]
fn canonical(kind: FieldKind, width: usize, bits: u128) -> u128 {
    let infinite: u128 = if width == 4 { f32::INFINITY.to_bits().into() } else { f64::INFINITY.to_bits().into() };
    match (kind, bits & !(1 << (8 * width - 1))) {
        (FieldKind::Flag, _) => (bits != 0).into(),
        (FieldKind::Float, 0) => 0,
        (FieldKind::Float, magnitude) if magnitude > infinite => infinite | infinite >> 1,
        _ => bits,
    }
}

/// The two halves of the 128-bit product, folded together.
#[inline(always)]
pub fn mix(a: u64, b: u64) -> u64 {
    let product = u128::from(a) * u128::from(b);
    product as u64 ^ (product >> 64) as u64
}

impl Field<'_> {
    /// Calls `visit` with each of a block's rows: its place there, the field's width, its key, and whether that is null.
    #[inline(always)]
    fn for_each_key(&self, rows: Range<usize>, mut visit: impl FnMut(usize, usize, u128, bool)) {
        with_width!(self.width, |T| {
            let (elements, places) = (bytemuck::cast_slice::<u8, T>(self.bytes), 0..BLOCK_ROWS);
            if self.is_as_stored() {
                places.zip(&elements[rows]).for_each(|(at, &key)| visit(at, size_of::<T>(), key as _, false));
            } else {
                for (at, row) in places.zip(rows) {
                    let (key, is_null) = self.key(elements, row);
                    visit(at, size_of::<T>(), key, is_null);
                }
            }
        });
    }
}

/// Writes the code of each of a block's rows that needs no fingerprint. Returns a bit for each other one.
#[inline(always)]
fn pack_block(fields: &[Field], coding: &Coding, first: usize, codes: &mut [u64]) -> u32 {
    let rows = first..first + codes.len();
    let fixed_bits =
        |field: &Field| if field.is_as_stored() && field.kind != FieldKind::Text { 8 * field.width } else { 0 };
    let has_no_short_text = |field: &Field| {
        let is_long = |record: &TextRecord| record.bytes() >= 8;
        field.kind == FieldKind::Text
            && field.nulls.is_none()
            && field.records(rows.clone()).iter().fold(true, |all, record| all & is_long(record))
    };
    if fields.iter().map(fixed_bits).sum::<usize>() > 64 || fields.iter().any(has_no_short_text) {
        return u32::MAX >> (BLOCK_ROWS - codes.len());
    }
    let [mut joined, mut packed, mut bits, mut nulls] = [[0u64; BLOCK_ROWS]; 4];
    for field in fields {
        let mut push = |at: usize, value: u64, width: u64, is_null: bool| {
            let width = if is_null { 0 } else { width };
            packed[at] = (packed[at].wrapping_shl(width as u32) | value) << 1 | u64::from(is_null);
            bits[at] += width + 1;
        };
        if field.kind == FieldKind::Text {
            field.for_each_key(
                rows.clone(),
                #[inline(always)]
                |at, _, record, is_null| {
                    let len = u64::from(record as u32);
                    push(at, ((record >> 32) as u64) << 3 | (len % 8), 8 * len.min(8) + 3, is_null);
                },
            );
        } else {
            field.for_each_key(
                rows.clone(),
                #[inline(always)]
                |at, width, key, is_null| {
                    push(at, key as u64, 8 * width as u64, is_null);
                    joined[at] = joined[at].wrapping_shl(8 * width as u32) | key as u64;
                    nulls[at] |= u64::from(is_null);
                },
            );
        }
    }
    codes.iter_mut().zip(0..BLOCK_ROWS).fold(0, |hashed, (code, at)| {
        let is_whole = (coding.tag != 0) & (nulls[at] == 0) & ((joined[at] ^ coding.tag) >> 56 != 0);
        *code = select_unpredictable(is_whole, joined[at], coding.tag | packed[at]);
        hashed | u32::from(!is_whole & (bits[at] > coding.packed_bits.into())) << at
    })
}

/// What stands for the first `len` of these words in a fingerprint.
#[inline(always)]
fn sum_of_terms<const WORDS: usize>(words: &[u64], len: usize, coding: &Coding) -> u64 {
    let term = |at: usize, word: u64| mix(word ^ coding.seeds[1].wrapping_mul(2 * at as u64 + 1), coding.seeds[2]);
    match words.first_chunk::<WORDS>() {
        Some(first) if len <= WORDS => {
            (0..WORDS).map(|at| select_unpredictable(at < len, term(at, first[at]), 0)).fold(0, u64::wrapping_add)
        }
        _ => words[..len].iter().enumerate().map(|(at, &word)| term(at, word)).fold(0, u64::wrapping_add),
    }
}

/// The fingerprint of each of a block's rows.
#[inline(always)]
fn fingerprints(fields: &[Field], coding: &Coding, rows: Range<usize>) -> [u64; BLOCK_ROWS] {
    let [first_seed, second_seed, third_seed] = coding.seeds;
    let mut hashes = [first_seed; BLOCK_ROWS];
    for field in fields {
        let mut push = |at: usize, low: u64, high: u64, is_null: bool| {
            hashes[at] = mix(low ^ if is_null { third_seed } else { second_seed }, high ^ hashes[at]);
        };
        if field.heap.is_empty() {
            field.for_each_key(
                rows.clone(),
                #[inline(always)]
                |at, _, key, is_null| push(at, key as u64, (key >> 64) as u64, is_null),
            );
            continue;
        }
        with_unbranched_words!(field.records(rows.clone()), |WORDS| field.for_each_key(
            rows.clone(),
            #[inline(always)]
            |at, _, record, is_null| {
                let words = TextRecord(record).words();
                let sum = sum_of_terms::<WORDS>(&field.heap[words.start..], words.len(), coding);
                push(at, record as u64, select_unpredictable(words.is_empty(), (record >> 64) as u64, sum), is_null);
            },
        ));
    }
    hashes.iter_mut().for_each(|hash| *hash &= coding.fingerprint_mask);
    hashes
}

/// Writes the codes of a block of rows. Returns a bit for each that is a fingerprint.
#[inline(always)]
fn code_block(fields: &[Field], coding: &Coding, first: usize, codes: &mut [u64]) -> u32 {
    let hashed = pack_block(fields, coding, first, codes);
    if hashed != 0 {
        let fingerprints = fingerprints(fields, coding, first..first + codes.len());
        for (at, (code, fingerprint)) in codes.iter_mut().zip(fingerprints).enumerate() {
            *code = select_unpredictable(hashed >> at & 1 != 0, hashed_code(coding, fingerprint), *code);
        }
    }
    hashed
}

#[inline(always)]
fn hashed_code(coding: &Coding, bits: u64) -> u64 {
    coding.tag | 1 << coding.packed_bits | (bits & ((1 << coding.packed_bits) - 1))
}

/// Whether the first `len` words differ. Nearly all are equal, and few enough that calling `memcmp` would cost more.
#[inline(always)]
fn differ<const WORDS: usize>(words: &[u64], others: &[u64], len: usize) -> bool {
    /// From its place `MOST_UNBRANCHED_WORDS - len` on, it has `len` words of ones, and then zeros.
    const MASKS: [[u64; MOST_UNBRANCHED_WORDS]; 2] = [[u64::MAX; MOST_UNBRANCHED_WORDS], [0; MOST_UNBRANCHED_WORDS]];
    match (words.first_chunk::<WORDS>(), others.first_chunk::<WORDS>()) {
        (Some(words), Some(others)) if len <= WORDS => {
            let masks = &MASKS.as_flattened()[MOST_UNBRANCHED_WORDS - len..];
            (0..WORDS).fold(0, |bits, at| bits | (words[at] ^ others[at]) & masks[at]) != 0
        }
        _ => words[..len].iter().zip(others).fold(0, |bits, (word, other)| bits | word ^ other) != 0,
    }
}

/// A bit for each of a block's `open` rows that differs from the stored key of its id.
fn differing(field: &Field, stored: &Field, first: usize, ids: &[u32], open: u32) -> u32 {
    let (id, mut different) = (|at: usize| ids[at].cast_signed().max(0) as usize, 0);
    if !field.heap.is_empty() {
        let [keys, held]: [&[u128]; 2] = [field, stored].map(|field| bytemuck::cast_slice(field.bytes));
        with_unbranched_words!(field.records(first..first + ids.len()), |WORDS| {
            for at in set_bits(open.into()) {
                let ((key, is_null), (held, held_is_null)) = (field.key(keys, first + at), stored.key(held, id(at)));
                // The rest of a long text's record tells only where it lies.
                let (words, held_words) = (TextRecord(key).words(), TextRecord(held).words());
                let rest_differs = words.is_empty() & (key >> 64 != held >> 64);
                let differs = (key as u64 != held as u64) | rest_differs | (is_null != held_is_null)
                    || differ::<WORDS>(&field.heap[words.start..], &stored.heap[held_words.start..], words.len());
                different |= u32::from(differs) << at;
            }
        });
        return different;
    }
    with_width!(field.width, |T| {
        let [keys, held]: [&[T]; 2] = [field, stored].map(|field| bytemuck::cast_slice(field.bytes));
        if field.is_as_stored() && stored.is_as_stored() {
            let rows = keys[first..first + ids.len()].iter().enumerate();
            rows.for_each(|(at, &key)| different |= u32::from(key != held[id(at)]) << at);
        } else {
            let differs = |at| field.key(keys, first + at) != stored.key(held, id(at));
            (0..ids.len()).for_each(|at| different |= u32::from(differs(at)) << at);
        }
    });
    different & open
}

/// Prefetches what the next blocks of ids will be compared with: the long texts for one, and the elements for the one
/// after that.
#[inline(always)]
fn prefetch_stored(stored: &Field, ids: &[u32]) {
    let (next, later) = ids.split_at(BLOCK_ROWS.min(ids.len()));
    for &id in later.iter().take(BLOCK_ROWS) {
        prefetch(stored.bytes.as_ptr().wrapping_add(id as usize * stored.width));
    }
    if !stored.heap.is_empty() {
        let records: &[TextRecord] = bytemuck::cast_slice(stored.bytes);
        let texts = next.iter().filter_map(|&id| records.get(id as usize)).map(|record| record.words());
        texts.for_each(|words| prefetch(stored.heap.as_ptr().wrapping_add(words.start)));
    }
}

impl CpuBackend {
    /// Calls `work` with each part of `out`, which is whole blocks, and the number of its first row.
    pub(super) fn in_blocks<T: Pod + Send>(&self, out: Span, work: impl Fn(usize, &mut [T]) + Sync) -> Result<()> {
        share_blocks(self.team(out.len()), out, work)
    }

    /// The threads for a pass over these keys.
    fn team_for_keys(&self, keys: &[FieldSpans]) -> Team {
        match keys.iter().any(|field| field.kind == FieldKind::Text) {
            true => self.team_for_costly(keys[0].len()),
            false => self.team(keys[0].len()),
        }
    }
}

/// As [`CpuBackend::in_blocks`], on these threads.
fn share_blocks<T: Pod + Send>(team: Team, out: Span, work: impl Fn(usize, &mut [T]) + Sync) -> Result<()> {
    let task = team.task_len(out.len() as usize).next_multiple_of(BLOCK_ROWS);
    // SAFETY: a call's outputs are live and apart from all else.
    let parts = unsafe { elements_mut::<T>(out) }.chunks_mut(task);
    team.run(parts.zip((0..).step_by(task)), |(part, first)| work(first, part));
    Ok(())
}

impl KeyPasses for CpuBackend {
    fn code_keys(&self, keys: &[FieldSpans], coding: Coding, codes: Span, hashed: Span) -> Result<()> {
        let fields = Vec::from_iter(keys.iter().map(Field::of));
        share_blocks(self.team_for_keys(keys), codes, |first, part: &mut [u64]| {
            let words = hashed.slice((first / BLOCK_ROWS) as u64, part.len().div_ceil(BLOCK_ROWS) as u64);
            // SAFETY: these words are this part's alone.
            let words = unsafe { elements_mut::<u32>(words) };
            for ((block, word), first) in part.chunks_mut(BLOCK_ROWS).zip(words).zip((first..).step_by(BLOCK_ROWS)) {
                *word = with_simd!(self, |simd| simd.enter(
                    #[inline(always)]
                    || code_block(&fields, &coding, first, block)
                ));
            }
        })
    }

    fn refine_codes(&self, keys: &[FieldSpans], coding: Coding, flags: Span, codes: Span) -> Result<()> {
        // SAFETY: a call's inputs are live, and do not change.
        let (fields, flags) = (Vec::from_iter(keys.iter().map(Field::of)), unsafe { elements::<u8>(flags) });
        self.in_blocks(codes, |first, part: &mut [u64]| {
            for (block, first) in part.chunks_mut(BLOCK_ROWS).zip((first..).step_by(BLOCK_ROWS)) {
                let rows = first..first + block.len();
                if flags[rows.clone()].iter().all(|&flag| flag == 0) {
                    continue;
                }
                let refined = block.iter_mut().zip(fingerprints(&fields, &coding, rows.clone())).zip(&flags[rows]);
                for ((code, fingerprint), _) in refined.filter(|&(_, &flag)| flag != 0) {
                    *code = hashed_code(&coding, mix(*code ^ coding.seeds[1], fingerprint ^ coding.seeds[2]));
                }
            }
        })
    }

    fn verify_keys(
        &self,
        keys: &[FieldSpans],
        stored: &[FieldSpans],
        hashed: Span,
        ids: Span,
        mismatch: Mismatch,
    ) -> Result<u64> {
        let [fields, stored] = [keys, stored].map(|fields| Vec::from_iter(fields.iter().map(Field::of)));
        // SAFETY: a call's inputs are live, and do not change.
        let (hashed, count) = (unsafe { elements::<u32>(hashed) }, AtomicU64::new(0));
        // Stored keys that take no more than this stay in the cache beside the rows.
        let cached_bytes = self.cache_bytes() / 4;
        share_blocks(self.team_for_keys(keys), ids, |first, part: &mut [u32]| {
            for start in (0..part.len()).step_by(BLOCK_ROWS) {
                let (block, later) = part[start..].split_at_mut(BLOCK_ROWS.min(ids.len() as usize - first - start));
                let has_id = block.iter().rfold(0, |bits, id| bits << 1 | !id >> 31);
                let open = hashed[(first + start) / BLOCK_ROWS] & has_id;
                if open == 0 {
                    continue;
                }
                let mut different = 0;
                for (field, stored) in fields.iter().zip(&stored) {
                    if size_of_val(stored.bytes) + size_of_val(stored.heap) > cached_bytes {
                        prefetch_stored(stored, later);
                    }
                    different |= differing(field, stored, first + start, block, open);
                }
                if different != 0 {
                    count.fetch_add(different.count_ones().into(), Relaxed);
                    set_bits(different.into()).for_each(|at| block[at] = mismatch as u32);
                }
            }
        })?;
        Ok(count.into_inner())
    }

    fn normalize(&self, field: FieldSpans) -> Result<()> {
        // SAFETY: the flags are live, and do not change.
        let nulls = field.nulls.map(|nulls| unsafe { elements::<u8>(nulls) });
        with_width!(field.elements.width(), |T| self.change_each(field.elements, |row, element: &mut T| {
            let is_null = nulls.is_some_and(|nulls| nulls[row as usize] != 0);
            *element = if is_null { 0 } else { canonical(field.kind, size_of::<T>(), *element as _) as _ };
        }))
    }

    fn hash_field(&self, field: FieldSpans, reading: Reading, hashes: Span) -> Result<()> {
        let field = Field::of(&field);
        self.in_blocks(hashes, |first, part| hash_rows(&field, reading, first, part))
    }

    fn parts_of_hashes(&self, hashes: Span, parts: u32, out: Span) -> Result<()> {
        let hashes = Numbers::of(hashes);
        self.tabulate(out, |row| hashes.get(row) % u64::from(parts))
    }

    fn convert_integers(&self, (field, from): (FieldSpans, Reading), (out, to): (FieldSpans, Reading)) -> Result<()> {
        let (values, unused) = (Values::new(Some(field), from), 128 - 8 * out.elements.width());
        let converted = |row: u64| {
            let fits = |&number: &i128| match to {
                Reading::Signed => number << unused >> unused == number,
                _ => (number.cast_unsigned() << unused >> unused).cast_signed() == number,
            };
            Some(values.integer(row as usize)).filter(fits).filter(|_| !values.is_null(row as usize))
        };
        with_width!(out.elements.width(), |T| {
            self.change_each(out.elements, |row, number: &mut T| *number = converted(row).unwrap_or(0) as T)
        })?;
        out.nulls.map_or(Ok(()), |nulls| {
            self.change_each(nulls, |row, flag: &mut u8| *flag = converted(row).is_none().into())
        })
    }
}
