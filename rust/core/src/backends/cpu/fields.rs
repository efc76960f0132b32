//! The passes over fields of any type. See the note on safety in the parent module.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use super::numbers::Values;
use super::simd::prefetch;
use super::slices::{elements, elements_mut};
use super::{CpuBackend, text, with_width};
use crate::error::Result;
use crate::memory::Span;
use crate::table::backend::{Fields, Mismatch, Tally};
use crate::table::field::{Coding, FieldKind, FieldSpans, Reading, TextRecord};

/// Rows are coded and verified this many at a time, one field after another. It is a word of the bits that say which
/// rows are hashed.
const BLOCK_ROWS: usize = 32;

/// One field of a block of rows, as keys: a null is all zeros, and so is -0.0.
struct Keys {
    elements: [u128; BLOCK_ROWS],
    nulls: u32,
}

/// A field as slices.
#[derive(Clone, Copy)]
struct Field<'a> {
    kind: FieldKind,
    width: usize,
    bytes: &'a [u8],
    heap: &'a [u64],
    nulls: Option<&'a [u8]>,
}

impl<'a> Field<'a> {
    fn of(field: &FieldSpans<'a>) -> Self {
        let FieldSpans { kind, elements: all, heap, nulls } = *field;
        // SAFETY: a call's inputs are live, and do not change.
        unsafe {
            let (bytes, heap) = (elements(all.cast(all.bytes(), 1)), elements(heap.cast(heap.len(), 8)));
            Field { kind, width: all.width() as usize, bytes, heap, nulls: nulls.map(|nulls| elements(nulls)) }
        }
    }

    #[inline(always)]
    fn load(&self, rows: impl Iterator<Item = usize> + Clone) -> Keys {
        let mut keys = Keys { elements: [0; BLOCK_ROWS], nulls: 0 };
        with_width!(self.width, |T| {
            let all: &[T] = bytemuck::cast_slice(self.bytes);
            keys.elements.iter_mut().zip(rows.clone()).for_each(|(key, row)| *key = all[row] as _);
        });
        if matches!(self.kind, FieldKind::Flag | FieldKind::Float) {
            keys.elements.iter_mut().for_each(|key| *key = canonical(self.kind, self.width, *key));
        }
        if let Some(nulls) = self.nulls {
            for (at, (key, row)) in keys.elements.iter_mut().zip(rows).enumerate() {
                keys.nulls |= u32::from(nulls[row] != 0) << at;
                *key = if nulls[row] != 0 { 0 } else { *key };
            }
        }
        keys
    }

    /// Nothing, unless the key is a long text.
    #[inline(always)]
    fn words(&self, key: u128) -> &[u64] {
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
fn mix(a: u64, b: u64) -> u64 {
    let product = u128::from(a) * u128::from(b);
    product as u64 ^ (product >> 64) as u64
}

/// What the fields so far give for one row, in each of the three forms of a code.
#[derive(Clone, Copy, Default)]
struct Forms {
    joined: u64,
    packed: u64,
    packed_bits: u32,
    has_null: bool,
    hash: u64,
}

fn forms(fields: &[Field], coding: Coding, rows: std::ops::Range<usize>) -> [Forms; BLOCK_ROWS] {
    let [first_seed, second_seed, third_seed] = coding.seeds;
    let mut forms = [Forms { hash: first_seed, ..Forms::default() }; BLOCK_ROWS];
    for field in fields {
        let keys = field.load(rows.clone());
        for (at, (form, &key)) in forms.iter_mut().zip(&keys.elements).enumerate() {
            let (null, low, mut high) = (keys.nulls >> at & 1 != 0, key as u64, (key >> 64) as u64);
            let (mut value, mut width) = (low, 8 * field.width as u32);
            form.joined = form.joined.wrapping_shl(width) | value;
            if field.kind == FieldKind::Text {
                (value, width) = (((key >> 32) as u64) << 3 | (low % 8), 8 * (low as u32).min(8) + 3);
            }
            if let words @ [_, ..] = field.words(key) {
                let term = |(&word, odd)| mix(word ^ second_seed.wrapping_mul(odd), third_seed);
                high = words.iter().zip((1..).step_by(2)).map(term).fold(0, u64::wrapping_add);
            }
            let width = if null { 0 } else { width };
            form.packed = (form.packed.wrapping_shl(width) | value) << 1 | u64::from(null);
            form.packed_bits += width + 1;
            form.has_null |= null;
            form.hash = mix(low ^ if null { third_seed } else { second_seed }, high ^ form.hash);
        }
    }
    forms
}

fn hashed_code(coding: Coding, bits: u64) -> u64 {
    coding.tag | 1 << coding.packed_bits | (bits & ((1 << coding.packed_bits) - 1))
}

/// For equally many words. Nearly all are equal, and few enough that calling `memcmp` would cost more.
#[inline(always)]
fn differ(words: &[u64], others: &[u64]) -> bool {
    words.iter().zip(others).fold(0, |bits, (word, other)| bits | word ^ other) != 0
}

/// A bit for each of a block's rows that differs from the stored key of its id.
fn differing(field: &Field, stored: &Field, first: usize, ids: &[u32], open: u32) -> u32 {
    let keys = field.load(first..first + ids.len());
    let held = stored.load(ids.iter().map(|&id| id.cast_signed().max(0) as usize));
    let mut different = keys.nulls ^ held.nulls;
    if !field.heap.is_empty() {
        held.elements.iter().for_each(|&key| prefetch(stored.words(key).as_ptr()));
    }
    for (at, (&key, &held)) in keys.elements.iter().zip(&held.elements).enumerate() {
        let differs = match field.words(key) {
            [] => key != held,
            words => open >> at & 1 != 0 && (key as u64 != held as u64 || differ(words, stored.words(held))),
        };
        different |= u32::from(differs) << at;
    }
    different & open
}

impl CpuBackend {
    /// Calls `work` with each part of `out`, which is whole blocks, and the number of its first row.
    fn in_blocks<T: bytemuck::Pod + Send>(&self, out: Span, work: impl Fn(usize, &mut [T]) + Sync) -> Result<()> {
        let team = self.team(out.len())?;
        let task = team.task_len(out.len() as usize).next_multiple_of(BLOCK_ROWS);
        // SAFETY: a call's outputs are live and apart from all else.
        let parts = unsafe { elements_mut::<T>(out) }.chunks_mut(task);
        team.run(parts.zip((0..).step_by(task)), |(part, first)| work(first, part));
        Ok(())
    }
}

impl Fields for CpuBackend {
    fn code_keys(&self, keys: &[FieldSpans], coding: Coding, codes: Span, hashed: Span) -> Result<()> {
        let fields = Vec::from_iter(keys.iter().map(Field::of));
        self.in_blocks(codes, |first, part: &mut [u64]| {
            let words = hashed.slice((first / BLOCK_ROWS) as u64, part.len().div_ceil(BLOCK_ROWS) as u64);
            // SAFETY: these words are this part's alone.
            let words = unsafe { elements_mut::<u32>(words) };
            for ((block, word), first) in part.chunks_mut(BLOCK_ROWS).zip(words).zip((first..).step_by(BLOCK_ROWS)) {
                let forms = forms(&fields, coding, first..first + block.len());
                *word = 0;
                for (at, (code, form)) in block.iter_mut().zip(&forms).enumerate() {
                    let whole = coding.tag != 0 && !form.has_null && (form.joined ^ coding.tag) >> 56 != 0;
                    let is_hashed = !whole && form.packed_bits > coding.packed_bits;
                    let exact = if whole { form.joined } else { coding.tag | form.packed };
                    *code = if is_hashed { hashed_code(coding, form.hash & coding.fingerprint_mask) } else { exact };
                    *word |= u32::from(is_hashed) << at;
                }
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
                let refined = block.iter_mut().zip(forms(&fields, coding, rows.clone())).zip(&flags[rows]);
                for ((code, form), _) in refined.filter(|&(_, &flag)| flag != 0) {
                    let fingerprint = form.hash & coding.fingerprint_mask;
                    *code = hashed_code(coding, mix(*code ^ coding.seeds[1], fingerprint ^ coding.seeds[2]));
                }
            }
        })
    }

    fn verify_keys(&self, keys: [&[FieldSpans]; 2], hashed: Span, ids: Span, mismatch: Mismatch) -> Result<u64> {
        let [fields, stored] = keys.map(|fields| Vec::from_iter(fields.iter().map(Field::of)));
        // SAFETY: a call's inputs are live, and do not change.
        let (hashed, count) = (unsafe { elements::<u32>(hashed) }, AtomicU64::new(0));
        self.in_blocks(ids, |first, part: &mut [u32]| {
            for start in (0..part.len()).step_by(BLOCK_ROWS) {
                let (block, later) = part[start..].split_at_mut(BLOCK_ROWS.min(ids.len() as usize - first - start));
                let has_id = block.iter().rfold(0, |bits, id| bits << 1 | !id >> 31);
                let open = hashed[(first + start) / BLOCK_ROWS] & has_id;
                if open == 0 {
                    continue;
                }
                let mut different = 0;
                for (field, stored) in fields.iter().zip(&stored) {
                    for &id in later.iter().take(BLOCK_ROWS) {
                        prefetch(stored.bytes.as_ptr().wrapping_add(id as usize * stored.width));
                    }
                    different |= differing(field, stored, first + start, block, open);
                }
                if different != 0 {
                    count.fetch_add(different.count_ones().into(), Relaxed);
                    (0..block.len()).filter(|at| different >> at & 1 != 0).for_each(|at| block[at] = mismatch as u32);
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

    fn restore_halved(&self, halves: Span, records: Span) -> Result<()> {
        // SAFETY: a call's inputs are live, and do not change.
        let halves = unsafe { elements::<u64>(halves) };
        self.change_each(records, |row, record| *record = TextRecord::of_half(halves[row as usize]))
    }

    fn measure_text(&self, records: Span) -> Result<Tally> {
        text::measure(self, records.into(), |record| record.words().len())
    }

    fn copy_text(&self, field: FieldSpans, size: &Tally, heap: Span, first: u64) -> Result<()> {
        text::copy(self, field, size, heap, first)
    }

    fn measure_bytes(&self, field: FieldSpans) -> Result<Tally> {
        text::measure(self, field, TextRecord::bytes)
    }

    fn pack_text(&self, field: FieldSpans, size: &Tally, first: u64, ends: Span, bytes: Span) -> Result<()> {
        text::pack(self, field, size, first, [ends, bytes])
    }
}
