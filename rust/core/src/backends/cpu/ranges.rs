//! Surveying fields, and packing or chaining keys. See the note on safety in the parent module.

use std::ops::Range;

use super::keys::{Field, mix};
use super::simd::Simd;
use super::word::Key;
use super::{BLOCK_ROWS, CpuBackend, with_simd, with_width};
use crate::error::Result;
use crate::memory::Span;
use crate::passes::{Digit, FieldSpans, RangePasses, Survey};

const CHAINING_FACTOR: u64 = 0x9e37_79b9_7f4a_7c15;

/// The ordinals of a block of rows. A null's is 0.
struct Ordinals {
    numbers: [i64; BLOCK_ROWS],
    /// Only a field of 16 bytes sets any of these.
    is_wide: [bool; BLOCK_ROWS],
}

impl Ordinals {
    fn new() -> Ordinals {
        Ordinals { numbers: [0; BLOCK_ROWS], is_wide: [false; BLOCK_ROWS] }
    }

    #[inline(always)]
    fn load(&mut self, field: &Field, rows: Range<usize>) {
        with_width!(field.width, |T| {
            let (elements, unused) = (bytemuck::cast_slice::<u8, T>(field.bytes), 64 - 8 * size_of::<T>().min(8));
            let store = |(number, is_wide): (&mut i64, &mut bool), key: u128| {
                *number = (key as i64) << unused >> unused;
                if size_of::<T>() == 16 {
                    *is_wide = i128::from(*number) != key.cast_signed();
                }
            };
            let out = self.numbers.iter_mut().zip(&mut self.is_wide);
            if field.is_as_stored() {
                out.zip(&elements[rows]).for_each(|(out, &key)| store(out, key as _));
            } else {
                out.zip(rows).for_each(|(out, row)| store(out, field.key(elements, row).0));
            }
        });
    }
}

#[inline(always)]
fn survey_block(field: &Field, rows: Range<usize>, ordinals: &mut Ordinals) -> Survey {
    ordinals.load(field, rows.clone());
    let numbers = &ordinals.numbers[..rows.len()];
    let widen = |(least, greatest): (i64, i64), &number: &i64| (least.min(number), greatest.max(number));
    let nulls = field.nulls.map(|nulls| &nulls[rows]).filter(|nulls| nulls.iter().fold(0, |any, flag| any | flag) != 0);
    let (least, greatest) = match nulls {
        None => numbers.iter().fold((i64::MAX, i64::MIN), widen),
        Some(nulls) => numbers.iter().zip(nulls).fold((i64::MAX, i64::MIN), |range, (number, &flag)| {
            std::hint::select_unpredictable(flag != 0, range, widen(range, number))
        }),
    };
    Survey {
        least,
        greatest,
        first: numbers[0],
        last: numbers[numbers.len() - 1],
        has_nulls: nulls.is_some(),
        is_wide: field.width == 16 && ordinals.is_wide[..numbers.len()].iter().fold(false, |any, wide| any | wide),
        descends: numbers.iter().zip(&numbers[1..]).fold(false, |any, (before, each)| any | (each < before)),
    }
}

#[inline(always)]
fn pack_block<C: Key>(fields: &[Field], digits: &[Digit], first: usize, out: &mut [C], ordinals: &mut Ordinals) {
    let (rows, mut codes, mut outside) = (first..first + out.len(), [0u64; BLOCK_ROWS], [0u64; BLOCK_ROWS]);
    for (field, &digit) in fields.iter().zip(digits) {
        ordinals.load(field, rows.clone());
        let mut push = |at: usize, is_null: bool| {
            let value = if is_null { digit.values } else { ordinals.numbers[at].wrapping_sub(digit.least) as u64 };
            let fits = value < if is_null { digit.base() } else { digit.values };
            outside[at] |= if fits & !ordinals.is_wide[at] { 0 } else { u64::MAX };
            codes[at] = codes[at].wrapping_mul(digit.base()).wrapping_add(value);
        };
        match field.nulls {
            None => (0..rows.len().min(BLOCK_ROWS)).for_each(|at| push(at, false)),
            Some(nulls) => nulls[rows.clone()].iter().enumerate().for_each(|(at, &flag)| push(at, flag != 0)),
        }
    }
    ordinals.is_wide.fill(false);
    out.iter_mut().zip(codes.iter().zip(&outside)).for_each(|(to, (code, outside))| *to = C::truncate(code | outside));
}

impl CpuBackend {
    fn survey_field(&self, field: &FieldSpans) -> Result<Survey> {
        let ((team, tasks), field) = (self.tasks(field.len()), Field::of(field));
        let of_tasks = team.try_map(tasks.into_iter(), |task| {
            let (end, ordinals, mut so_far) = (task.end as usize, &mut Ordinals::new(), None::<Survey>);
            for first in (task.start as usize..end).step_by(BLOCK_ROWS) {
                let block = with_simd!(self, |simd| simd.enter(
                    #[inline(always)]
                    || survey_block(&field, first..end.min(first + BLOCK_ROWS), ordinals)
                ));
                so_far = Some(so_far.map_or(block, |so_far| so_far.followed_by(block)));
            }
            Ok(so_far)
        })?;
        Ok(of_tasks.into_iter().flatten().reduce(Survey::followed_by).expect("a pass has rows"))
    }

    fn pack_as<C: Key>(&self, fields: &[Field], digits: &[Digit], codes: Span) -> Result<()> {
        self.in_blocks(codes, |first, part: &mut [C]| {
            let ordinals = &mut Ordinals::new();
            for (block, first) in part.chunks_mut(BLOCK_ROWS).zip((first..).step_by(BLOCK_ROWS)) {
                with_simd!(self, |simd| simd.enter(
                    #[inline(always)]
                    || pack_block(fields, digits, first, block, ordinals)
                ));
            }
        })
    }
}

impl RangePasses for CpuBackend {
    fn survey(&self, fields: &[FieldSpans]) -> Result<Vec<Survey>> {
        fields.iter().map(|field| self.survey_field(field)).collect()
    }

    fn pack_keys(&self, keys: &[FieldSpans], digits: &[Digit], codes: Span) -> Result<()> {
        let fields = &Vec::from_iter(keys.iter().map(Field::of));
        match codes.width() {
            4 => self.pack_as::<u32>(fields, digits, codes),
            _ => self.pack_as::<u64>(fields, digits, codes),
        }
    }

    fn chain_keys(&self, keys: &[FieldSpans], seed: u64, mask: u64, codes: Span) -> Result<()> {
        let fields = Vec::from_iter(keys.iter().map(Field::of));
        self.in_blocks(codes, |first, part: &mut [u64]| {
            let ordinals = &mut Ordinals::new();
            for (block, first) in part.chunks_mut(BLOCK_ROWS).zip((first..).step_by(BLOCK_ROWS)) {
                for (index, field) in fields.iter().enumerate() {
                    ordinals.load(field, first..first + block.len());
                    for (code, &ordinal) in block.iter_mut().zip(&ordinals.numbers) {
                        let earlier = if index == 0 { 0 } else { mix(*code ^ seed, CHAINING_FACTOR) & mask };
                        *code = earlier ^ ordinal.cast_unsigned();
                    }
                }
            }
        })
    }
}
