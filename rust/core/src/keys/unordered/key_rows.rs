//! From a key to one of the rows that have it, among rows that never change.

use super::ids_by_code::PlaceArray;
use super::packing::Packing;
use super::row_coder::{RowCoder, can_survey, is_plain};
use crate::error::Result;
use crate::keys::NO_ID;
use crate::layout::Shape;
use crate::memory::{Lifetime, Span};
use crate::passes::{
    Answer, Backend, Batch, Duplicates, FieldSpans, Hardware, IdIndex, Mismatch, Rule, Selection, Survey, Values,
};
use crate::table::Table;
use crate::table::sizing::Sizing;

/// An array of places may be this many times as long as the rows are many,
const PLACES_PER_ROW: u64 = 6;
/// and this long in any case.
const FREE_PLACES: u64 = 1 << 12;
/// The table of up to this many rows gets this many slots a key. It still fits a cache, and hardly a lookup needs a
/// second bucket.
const MOST_SPARSE_ROWS: u64 = 1 << 18;
const SPARSE_SPACE_USAGE: f64 = 2.0;

/// It does not hold the keys: the caller keeps those, and passes them in as `stored`.
pub struct KeyRows {
    coder: RowCoder,
    rows_by_code: RowsByCode,
}

enum RowsByCode {
    Places(PlaceArray),
    Table(Table),
}

impl KeyRows {
    /// For fewer than 2^31 rows, and at least one. The call may not have waited yet.
    pub fn new(backend: &dyn Backend, stored: &[FieldSpans]) -> Result<KeyRows> {
        let surveys = can_survey(stored).then(|| backend.survey(stored)).transpose()?;
        let packing = surveys.as_deref().and_then(Packing::tight);
        let has_places = packing
            .iter()
            .zip(&surveys)
            .any(|(packing, surveys)| places_pay(backend, packing, surveys[0], stored[0].len()));
        let mut coder = match packing {
            _ if is_plain(stored) => RowCoder::Plain(packing.filter(|_| has_places)),
            Some(packing) => RowCoder::Packed(packing),
            None => RowCoder::with_fingerprints(backend, &[stored], 0),
        };
        let way = if has_places { "places" } else { "a table" };
        log::debug!(target: "plans", "rows of {} keys: {}, in {way}", stored[0].len(), coder.name());
        if let Some(range) = coder.range().filter(|_| has_places) {
            let array = PlaceArray::new(backend, range)?;
            backend.enter_rows(IdIndex::Places(array.places()), coder.code(backend, stored)?.span())?;
            return Ok(KeyRows { coder, rows_by_code: RowsByCode::Places(array) });
        }
        let mut clashes = 0;
        loop {
            if let Some(table) = table_unless_clashing(backend, &coder, stored)? {
                return Ok(KeyRows { coder, rows_by_code: RowsByCode::Table(table) });
            }
            clashes += 1;
            coder = RowCoder::with_fingerprints(backend, &[stored], clashes);
        }
    }

    /// How many different keys there are. It may wait.
    pub fn count_keys(&self, backend: &dyn Backend) -> Result<u64> {
        match &self.rows_by_code {
            RowsByCode::Places(array) => backend.count(array.ids.span(), Selection::Below(NO_ID)),
            RowsByCode::Table(table) => Ok(table.len()),
        }
    }

    pub fn bytes(&self) -> u64 {
        match &self.rows_by_code {
            RowsByCode::Places(array) => array.ids.buffer.bytes(),
            RowsByCode::Table(table) => table.storage().bytes(),
        }
    }

    /// Writes each key's row, always the same one, or [`NO_ID`]. A null equals a null, but what it gets in a field
    /// whose stored rows have none is not defined.
    pub fn find(&self, backend: &dyn Backend, keys: &[FieldSpans], stored: &[FieldSpans], rows: Span) -> Result<()> {
        let codes = self.coder.code(backend, keys)?;
        match &self.rows_by_code {
            RowsByCode::Places(array) => backend.find_ids(array.places(), codes.span(), rows)?,
            RowsByCode::Table(table) => table.find(backend, codes.span(), Answer::ValueOr(NO_ID), rows)?,
        }
        codes.verify(backend, keys, stored, rows, Mismatch::Absent).map(drop)
    }
}

fn places_pay(backend: &dyn Backend, packing: &Packing, first_field: Survey, rows: u64) -> bool {
    // Beyond a GPU's cache, a table that is written by segments beats places that are written at random.
    let is_cheap_to_write = match backend.hardware() {
        Hardware::Gpu(card) => !first_field.descends || 4 * packing.size <= 2 * card.cache_bytes,
        Hardware::Cpu(_) => true,
    };
    is_cheap_to_write && packing.size <= FREE_PLACES.max(PLACES_PER_ROW * rows)
}

/// `None` if two keys have the same fingerprint.
fn table_unless_clashing(backend: &dyn Backend, coder: &RowCoder, stored: &[FieldSpans]) -> Result<Option<Table>> {
    let (codes, rows, mut sizing) = (coder.code(backend, stored)?, stored[0].len(), Sizing::default());
    if rows <= MOST_SPARSE_ROWS {
        sizing.space_usage = SPARSE_SPACE_USAGE;
    }
    let mut table = Table::new(backend, Shape { key: codes.span().width(), value: 4 }, 0, sizing)?;
    let (values, duplicates) = (Values::Counting(0), Duplicates::Allowed);
    table.write(backend, Batch { keys: codes.span(), values, rule: Rule::Min, duplicates })?;
    if table.len() == rows || !codes.need_verifying() {
        return Ok(Some(table));
    }
    let found = backend.array(rows, 4, Lifetime::Scratch)?;
    table.find(backend, codes.span(), Answer::ValueOr(NO_ID), found.span())?;
    Ok((codes.verify(backend, stored, stored, found.span(), Mismatch::Count)? == 0).then_some(table))
}
