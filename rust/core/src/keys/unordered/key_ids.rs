//! Dense ids for keys of any type, in no promised order.

use std::mem;

use super::ids_by_code::{IdsByCode, NewCodes, PlaceArray, most_places};
use super::packing::Packing;
use super::row_coder::{Codes, RowCoder, can_survey, is_plain};
use crate::column::arrays::{FieldArrays, Size};
use crate::data_type::DataType;
use crate::error::Result;
use crate::keys::ids::{check_id_count, ids_by_chunks};
use crate::memory::{Array, Span};
use crate::passes::{Backend, FieldSpans, Mismatch, Survey};

/// The keys of a shorter chunk are not worth a sketch.
const SKETCHED_ROWS: u64 = 256;
/// From so many rows on, a sketch takes long enough that a sample is tried first.
const SAMPLED_ROWS: u64 = 1 << 24;
/// A sample with so many rows for each key is trusted. The slots of so few keys have room for the rare ones that it misses.
const SAMPLED_ROWS_PER_FEW_KEY: u32 = 256;
/// A table has room for more keys than are expected: for their number divided by this.
const MARGIN_SHARE: u64 = 8;
/// A table with fewer keys grows to four times as many, and a larger one to twice.
const FAST_GROWING_KEYS: u64 = 1 << 15;
/// From so many rows on, narrow codes save more than wide ranges do.
const NARROW_CODE_ROWS: u64 = 1 << 19;

pub struct KeyIds {
    /// By id.
    stored: Vec<FieldArrays>,
    finder: Finder,
    expected_keys: u64,
    /// How often two keys have had the same fingerprint.
    clashes: u32,
}

/// How a key's id is found.
#[derive(Default)]
enum Finder {
    /// The next chunk plans that, and enters the stored keys.
    #[default]
    Unplanned,
    /// The stored keys ascend, up to the one with these ordinals.
    Ascending(Vec<i64>),
    Table(RowCoder, IdsByCode),
}

/// A size to go back to.
pub struct KeysMark(Vec<Size>);

impl KeyIds {
    pub fn new(backend: &dyn Backend, types: impl Iterator<Item = DataType>) -> Result<KeyIds> {
        let stored = types.map(|data_type| FieldArrays::for_keys(backend, data_type, 0)).collect::<Result<_>>()?;
        Ok(KeyIds { stored, finder: Finder::Unplanned, expected_keys: 0, clashes: 0 })
    }

    /// Lets it plan for so many keys from the start.
    pub fn expect(&mut self, keys: u64) {
        self.expected_keys = keys;
    }

    pub fn len(&self) -> u64 {
        self.stored[0].size().rows
    }

    pub fn field_count(&self) -> usize {
        self.stored.len()
    }

    pub fn bytes(&self) -> u64 {
        let table = if let Finder::Table(_, table) = &self.finder { table.bytes() } else { 0 };
        table + self.stored.iter().map(FieldArrays::bytes).sum::<u64>()
    }

    /// The keys by id.
    pub fn stored(&self) -> Vec<FieldSpans<'_>> {
        self.stored.iter().map(FieldArrays::spans).collect()
    }

    /// For moving them to another device. It gives up all its other memory, so the device must be idle.
    pub fn stored_mut(&mut self) -> &mut [FieldArrays] {
        self.finder = Finder::Unplanned;
        &mut self.stored
    }

    /// The keys by id, without a copy. The device must be idle.
    pub fn into_stored(self) -> Vec<FieldArrays> {
        self.stored
    }

    /// A copy of the keys of these ids, or of all, numbered from 0.
    pub fn copy(&self, backend: &dyn Backend, ids: Option<Span>) -> Result<KeyIds> {
        let mut copy = KeyIds::new(backend, self.stored.iter().map(|arrays| arrays.data_type))?;
        copy.store(backend, &self.stored(), ids).map(|()| copy)
    }

    /// Gives the next ids to the keys of the listed rows, or of all. They must be new and distinct.
    pub fn append_new(&mut self, backend: &dyn Backend, keys: &[FieldSpans], rows: Option<Span>) -> Result<()> {
        self.forget_finder(backend)?;
        self.store(backend, keys, rows)
    }

    pub fn mark(&self) -> KeysMark {
        KeysMark(self.stored.iter().map(FieldArrays::size).collect())
    }

    /// Forgets the keys that were added since the mark. The device must be idle.
    pub fn roll_back(&mut self, mark: &KeysMark) {
        if self.len() > mark.0[0].rows {
            self.finder = Finder::Unplanned;
        }
        self.stored.iter_mut().zip(&mark.0).for_each(|(arrays, &size)| arrays.truncate(size));
    }

    /// Writes the id of each row of a chunk. Returns whether the ids ascend. After a failure, roll back.
    pub fn add(&mut self, backend: &dyn Backend, keys: &[FieldSpans], ids: Span) -> Result<bool> {
        let needs_surveys = match &self.finder {
            Finder::Table(coder, _) => coder.range().is_some(),
            _ => can_survey(keys),
        };
        let surveys = needs_surveys.then(|| backend.survey(keys)).transpose()?;
        if let Some(surveys) = &surveys
            && self.add_if_ascending(backend, keys, surveys, ids)?
        {
            return Ok(true);
        }
        if !matches!(&self.finder, Finder::Table(coder, _) if coder.takes(keys, surveys.as_deref())) {
            self.forget_finder(backend)?;
        }
        let mut overflows = 0;
        while !self.try_add(backend, keys, surveys.as_deref(), ids, &mut overflows)? {}
        Ok(false)
    }

    /// As `add`, for any number of rows. Returns their ids as scratch.
    pub fn add_all(&mut self, backend: &dyn Backend, keys: &[FieldSpans]) -> Result<Array> {
        ids_by_chunks(backend, keys, |_, chunk, ids| self.add(backend, chunk, ids).map(drop))
    }

    fn forget_finder(&mut self, backend: &dyn Backend) -> Result<()> {
        if matches!(self.finder, Finder::Table(..)) {
            backend.synchronize()?;
        }
        self.finder = Finder::Unplanned;
        Ok(())
    }

    fn add_if_ascending(
        &mut self,
        backend: &dyn Backend,
        keys: &[FieldSpans],
        surveys: &[Survey],
        ids: Span,
    ) -> Result<bool> {
        let first = Vec::from_iter(surveys.iter().map(|survey| survey.first));
        let continues_run = match &self.finder {
            _ if !surveys[0].is_sorted() || surveys.iter().any(|survey| survey.has_nulls) => return Ok(false),
            Finder::Unplanned if self.len() == 0 => false,
            Finder::Ascending(last) if *last <= first => *last == first,
            _ => return Ok(false),
        };
        let coder =
            if is_plain(keys) { Some(RowCoder::Plain(None)) } else { Packing::tight(surveys).map(RowCoder::Packed) };
        let Some(codes) = coder.map(|coder| coder.code(backend, keys)).transpose()? else { return Ok(false) };
        if keys.len() > 1 && backend.survey(&[codes.span().into()])?[0].descends {
            return Ok(false);
        }
        log::debug!(target: "plans", "ids for {} rows: by ascending runs", ids.len());
        let starts = backend.number_runs(codes.span(), self.len() - u64::from(continues_run), ids)?;
        self.store(backend, keys, Some(starts.span().skip(continues_run.into())))?;
        self.finder = Finder::Ascending(surveys.iter().map(|survey| survey.last).collect());
        Ok(true)
    }

    /// Returns false if the table has overflowed, or two keys have the same fingerprint. The next try plans anew.
    fn try_add(
        &mut self,
        backend: &dyn Backend,
        keys: &[FieldSpans],
        surveys: Option<&[Survey]>,
        ids: Span,
        overflows: &mut u32,
    ) -> Result<bool> {
        let (coder, codes, mut table) = match mem::take(&mut self.finder) {
            Finder::Table(coder, table) => (coder.clone(), coder.code(backend, keys)?, table),
            _ => {
                let mut coder = self.plan_coder(backend, keys, surveys)?;
                let codes = coder.code(backend, keys)?;
                let mut table = self.plan_table(backend, &mut coder, &codes, *overflows)?;
                log::debug!(target: "plans", "ids for {} rows: {}, in {}", ids.len(), coder.name(), table.name());
                if self.len() > 0 && !table.enter(backend, coder.code(backend, &self.stored())?.span())? {
                    self.clashes += 1;
                    return backend.synchronize().map(|()| false);
                }
                (coder, codes, table)
            }
        };
        let (mark, keys_before) = (self.mark(), self.len());
        match table.number(backend, codes.span(), keys_before, ids)? {
            Some(NewCodes::All) => self.store(backend, keys, None)?,
            Some(NewCodes::Listed(rows)) => self.store(backend, keys, Some(rows.span()))?,
            None => {
                *overflows += 1;
                return Ok(false);
            }
        }
        let all_are_new = self.len() - keys_before == ids.len();
        if !all_are_new && codes.verify(backend, keys, &self.stored(), ids, Mismatch::Count)? > 0 {
            self.roll_back(&mark);
            self.clashes += 1;
            return Ok(false);
        }
        self.finder = Finder::Table(coder, table);
        Ok(true)
    }

    /// For the stored keys and these rows.
    fn plan_coder(&self, backend: &dyn Backend, keys: &[FieldSpans], surveys: Option<&[Survey]>) -> Result<RowCoder> {
        let (stored, rows) = (self.stored(), keys[0].len());
        let mut packing = None;
        if can_survey(keys) {
            let of_rows = surveys.map_or_else(|| backend.survey(keys), |surveys| Ok(surveys.to_vec()))?;
            packing = if self.len() == 0 {
                Packing::tight(&of_rows)
            } else {
                // Ranges that have been too small grow by a factor, so that this happens seldom.
                let of_all = backend.survey(&stored)?.into_iter().zip(of_rows).map(|(old, new)| old.followed_by(new));
                Packing::tight(&Vec::from_iter(of_all)).and_then(|packing| packing.stretched(1))
            };
        }
        let may_have_places =
            |packing: &Packing| packing.size <= most_places(self.expected_keys.max(self.len() + rows));
        Ok(match packing {
            _ if is_plain(keys) && is_plain(&stored) => RowCoder::Plain(packing.filter(may_have_places)),
            Some(packing) if may_have_places(&packing) => RowCoder::Packed(packing),
            Some(packing) => {
                let code_width = if rows >= NARROW_CODE_ROWS { packing.code_width() } else { 8 };
                RowCoder::Packed(packing.widest(code_width))
            }
            None => RowCoder::with_fingerprints(backend, &[keys, &stored], self.clashes),
        })
    }

    /// An empty one for the stored keys and these codes, which have overflowed so many before.
    fn plan_table(
        &self,
        backend: &dyn Backend,
        coder: &mut RowCoder,
        codes: &Codes,
        overflows: u32,
    ) -> Result<IdsByCode> {
        let (keys, rows) = (self.len(), codes.span().len());
        let has_places = |keys: u64| coder.range().filter(|&(_, len)| len <= most_places(keys));
        if let Some(range) = has_places(keys.max(self.expected_keys)) {
            return PlaceArray::new(backend, range).map(IdsByCode::Places);
        }
        let trusts_expectation = keys < self.expected_keys && overflows == 0;
        let estimate = match rows {
            _ if trusts_expectation => self.expected_keys,
            ..SKETCHED_ROWS => keys + rows,
            _ => {
                keys + (backend.tuning().estimated(distinct_codes(backend, codes.span(), overflows)?) as u64)
                    .clamp(1, rows)
            }
        };
        if let Some(range) = has_places(estimate) {
            return PlaceArray::new(backend, range).map(IdsByCode::Places);
        }
        if let RowCoder::Plain(range) = coder {
            *range = None;
        }
        // The first overflow of a table that has keys is its usual end. Any other shows that the estimate was too low.
        let underestimates = overflows.saturating_sub((keys > 0).into());
        let needed = ((estimate + estimate / MARGIN_SHARE) << (2 * underestimates)).min(keys + rows).max(estimate);
        let grown = keys * if keys < FAST_GROWING_KEYS { 4 } else { 2 };
        IdsByCode::hashed(backend, codes.span().width(), needed.max(grown), rows, estimate - keys)
    }

    fn store(&mut self, backend: &dyn Backend, keys: &[FieldSpans], rows: Option<Span>) -> Result<()> {
        check_id_count(self.len() + rows.map_or(keys[0].len(), Span::len))?;
        self.stored.iter_mut().zip(keys).try_for_each(|(arrays, &field)| arrays.append(backend, field, rows))
    }
}

/// An estimate. A sample is cheaper than a sketch, but may miss rare codes, so it gets only one try.
fn distinct_codes(backend: &dyn Backend, codes: Span, overflows: u32) -> Result<f64> {
    if codes.len() >= SAMPLED_ROWS && overflows == 0 {
        let sample = backend.sample(codes)?;
        let has_few_keys = SAMPLED_ROWS_PER_FEW_KEY * sample.seen_keys() <= sample.rows;
        if has_few_keys || (sample.is_saturated() && !sample.may_hide_keys(codes.len(), 2.0 * sample.keys())) {
            return Ok(sample.keys());
        }
    }
    Ok(backend.sketch(codes)? as f64)
}
