//! Surveying fields, and packing or chaining keys (`kernels/keys/ranges.cuh`).

use super::key_blocks;
use crate::backends::cuda::driver::Grid;
use crate::backends::cuda::kernels::{
    self, ChainArguments, FOUND_DESCENT, FOUND_NULL, FOUND_WIDE, KEY_THREADS, PackArguments, SurveyArguments,
};
use crate::backends::cuda::queue::Queue;
use crate::error::Result;
use crate::memory::Span;
use crate::passes::{Digit, FieldSpans, MAX_PACKED_FIELDS, Memory, RangePasses, Survey};

const _: () = assert!(MAX_PACKED_FIELDS == kernels::MAX_PACKED_FIELDS as usize);

const SURVEY_WORDS: usize = size_of::<kernels::Survey>() / 8;
/// A survey's blocks loop over the rows. So many times as many as fill the card end at about the same time.
const SURVEY_WAVES: u64 = 5;

impl From<Digit> for kernels::Digit {
    fn from(digit: Digit) -> Self {
        kernels::Digit { least: digit.least.cast_unsigned(), values: digit.values, base: digit.base() }
    }
}

fn survey_of([least, greatest, first, last, findings]: [u64; SURVEY_WORDS]) -> Survey {
    let found = |finding: u32| findings & u64::from(finding) != 0;
    Survey {
        least: (!least).cast_signed() ^ i64::MIN,
        greatest: greatest.cast_signed() ^ i64::MIN,
        first: first.cast_signed(),
        last: last.cast_signed(),
        has_nulls: found(FOUND_NULL),
        is_wide: found(FOUND_WIDE),
        descends: found(FOUND_DESCENT),
    }
}

impl RangePasses for Queue {
    fn survey(&self, fields: &[FieldSpans]) -> Result<Vec<Survey>> {
        let mut surveys = vec![[0; SURVEY_WORDS]; fields.len()];
        let on_device = self.counters(size_of_val(&surveys[..]) as u64 / 4)?;
        for (field, offset) in fields.iter().zip((0..).step_by(8 * SURVEY_WORDS)) {
            let kernel = if field.elements.width() == 16 { kernels::SURVEY_WIDE } else { kernels::SURVEY };
            let blocks = key_blocks(field.len()).min(SURVEY_WAVES * self.resident_threads() / u64::from(KEY_THREADS));
            let arguments =
                SurveyArguments { field: (*field).into(), out: on_device.at(offset).into(), rows: field.len() };
            self.launch(kernel, (), Grid::Blocks(blocks), &arguments)?;
        }
        self.copy(Span::of_mut(surveys.as_flattened_mut()), on_device.at(0)).and(self.synchronize())?;
        Ok(surveys.into_iter().map(survey_of).collect())
    }

    fn pack_keys(&self, keys: &[FieldSpans], digits: &[Digit], codes: Span) -> Result<()> {
        let arguments = PackArguments {
            fields: keys.into(),
            digits: digits.into(),
            codes: codes.into(),
            rows: codes.len(),
            count: keys.len() as u32,
        };
        self.launch(kernels::PACK_KEYS, codes.width(), Grid::Blocks(key_blocks(codes.len())), &arguments)
    }

    fn chain_keys(&self, keys: &[FieldSpans], seed: u64, mask: u64, codes: Span) -> Result<()> {
        let (fields, rows, count) = (keys.into(), codes.len(), keys.len() as u32);
        let arguments = ChainArguments { fields, codes: codes.into(), rows, seed, mask, count };
        self.launch(kernels::CHAIN_KEYS, (), Grid::Blocks(key_blocks(rows)), &arguments)
    }
}
