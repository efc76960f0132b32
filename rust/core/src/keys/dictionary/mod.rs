//! Dense ids for keys of any type, in order of first appearance. [`adding`] gives new keys the next ids, chunk by
//! chunk. After [`removing`] there are [`free_ids`], and [`admitting`] gives those to new keys.

mod absorbing;
mod adding;
mod admitting;
mod free_ids;
mod removing;

pub use self::admitting::{Admission, Arrivals, Room};
use self::free_ids::FreeIds;
use super::coder::{Coded, Coder};
use super::key_type::KeyType;
use crate::column::Column;
use crate::column::arrays::{FieldArrays, Size};
use crate::column::rewritable::Rewritable;
use crate::data_type::DataType;
use crate::device::Device;
use crate::error::Result;
use crate::layout::Shape;
use crate::memory::{Array, Lifetime, Span};
use crate::passes::{Answer, Backend, FieldSpans, Mismatch};
use crate::table::Table;
use crate::table::sizing::{MAX_COUNT, Sizing};

/// The id of a key that is absent or refused: -1.
pub const NO_ID: u64 = u32::MAX as u64;

pub struct Dictionary {
    key_type: KeyType,
    /// From a code to its id. A plain key is its own code.
    table: Table,
    /// By id, as are the `fields`. What lies at a free id means nothing.
    codes: Rewritable,
    /// Empty for plain keys.
    fields: Vec<Rewritable>,
    coder: Option<Coder>,
    free: FreeIds,
    /// The present call cannot need more ids, so nothing grows beyond them.
    most_ids: u64,
}

/// A size to go back to.
pub struct Mark {
    len: u64,
    sizes: Vec<Size>,
}

impl Dictionary {
    pub fn new(backend: &dyn Backend, key_type: &KeyType, capacity: u64, sizing: Sizing) -> Result<Dictionary> {
        let table = Table::new(backend, Shape { key: key_type.code_width(), value: 4 }, capacity, sizing)?;
        let arrays = |&data_type: &DataType| Rewritable::for_keys(backend, data_type, table.capacity().min(MAX_COUNT));
        let (codes, fields, coder) = if key_type.is_plain() {
            (arrays(&key_type.data_type())?, Vec::new(), None)
        } else {
            let coder = Coder::new(backend, key_type, table.storage().geometry.seed);
            (arrays(&DataType::Long)?, key_type.fields().iter().map(arrays).collect::<Result<_>>()?, Some(coder))
        };
        Ok(Dictionary {
            key_type: key_type.clone(),
            table,
            codes,
            fields,
            coder,
            free: FreeIds::default(),
            most_ids: u64::MAX,
        })
    }

    pub fn table(&self) -> &Table {
        &self.table
    }

    /// How many ids have been given. That is more than the keys if some are free.
    pub fn next_id(&self) -> u64 {
        self.codes.size().rows
    }

    pub fn bytes(&self) -> u64 {
        let stored: u64 = self.arrays().map(Rewritable::bytes).sum();
        self.table.storage().bytes() + stored + self.free.bytes() + self.coder.as_ref().map_or(0, Coder::bytes)
    }

    fn arrays(&self) -> impl Iterator<Item = &Rewritable> {
        [&self.codes].into_iter().chain(&self.fields)
    }

    fn arrays_mut(&mut self) -> impl Iterator<Item = &mut Rewritable> {
        [&mut self.codes].into_iter().chain(&mut self.fields)
    }

    /// The keys by id.
    pub fn stored(&self) -> Vec<FieldSpans<'_>> {
        self.arrays().skip(self.coder.iter().len()).map(Rewritable::spans).collect()
    }

    /// Writes each row's id, or [`NO_ID`]. It does not wait, unless some code is contested.
    pub fn find(&self, backend: &dyn Backend, keys: &[FieldSpans], ids: Span) -> Result<()> {
        let Some(coder) = self.coder.as_ref().filter(|_| self.table.len() > 0 && ids.len() > 0) else {
            return self.table.find(backend, keys[0].elements, Answer::ValueOr(NO_ID), ids);
        };
        let Coded { codes, hashed } = coder.code(backend, keys)?;
        self.table.find(backend, codes.span(), Answer::ValueOr(NO_ID), ids)?;
        self.verify(backend, keys, hashed, ids, Mismatch::Absent).map(drop)
    }

    /// As `find`, into scratch.
    pub fn ids_of(&self, backend: &dyn Backend, keys: &[FieldSpans]) -> Result<Array> {
        let ids = backend.array(keys[0].len(), 4, Lifetime::Scratch)?;
        self.find(backend, keys, ids.span()).map(|()| ids)
    }

    fn verify(
        &self,
        backend: &dyn Backend,
        keys: &[FieldSpans],
        hashed: Option<Array>,
        ids: Span,
        mismatch: Mismatch,
    ) -> Result<u64> {
        match hashed {
            Some(hashed) if self.table.len() > 0 => {
                backend.verify_keys(keys, &self.stored(), hashed.span(), ids, mismatch)
            }
            _ => Ok(0),
        }
    }

    /// Tells it the rows of the call that begins, or that the call is over. One with at least as many rows as there are ids
    /// pays for moving the keys, and so need not leave room for later calls.
    pub fn expect_rows(&mut self, rows: Option<u64>) {
        self.most_ids = rows.filter(|&rows| rows >= self.next_id()).map_or(u64::MAX, |rows| self.next_id() + rows);
    }

    pub fn mark(&self) -> Mark {
        Mark { len: self.table.len(), sizes: self.arrays().map(Rewritable::size).collect() }
    }

    /// Forgets the keys that were added since the mark. Never fails for lack of memory.
    pub fn roll_back(&mut self, backend: &dyn Backend, mark: &Mark) -> Result<()> {
        match mark.len {
            0 => self.table.clear(),
            _ => self.table.erase(backend, self.codes.spans().elements.skip(mark.sizes[0].rows))?,
        }
        self.arrays_mut().zip(&mark.sizes).for_each(|(arrays, &size)| arrays.truncate(size));
        Ok(())
    }

    /// The device must be idle.
    pub fn clear(&mut self) {
        self.table.clear();
        self.arrays_mut().for_each(Rewritable::clear);
        self.coder.iter_mut().for_each(Coder::forget_contested);
        self.free = FreeIds::default();
    }

    /// A copy of the keys of these ids, or of all, as a column on `device`. The call may not have waited yet.
    pub fn take<K>(&self, device: &Device, backend: &dyn Backend, ids: Option<Span>) -> Result<Column<K>> {
        let fields = self.key_type.fields().iter().zip(self.stored());
        let taken = fields.map(|(&data_type, stored)| FieldArrays::taken(backend, data_type, stored, ids));
        Ok(Column::of_fields(device, taken.collect::<Result<_>>()?, self.key_type.data_type()))
    }

    /// A copy of all keys by id, with nulls at the free ids. The call may not have waited yet.
    pub fn all_by_id<K>(&self, device: &Device, backend: &dyn Backend) -> Result<Column<K>> {
        let Some(is_free) = self.free_flags(backend)? else { return self.take(device, backend, None) };
        let with_gaps = |(&data_type, stored): (&DataType, FieldSpans)| {
            let nulls = backend.joined(&[stored.nulls.unwrap_or(is_free.span())], 1)?;
            backend.fill_flagged(is_free.span(), 1, nulls.span())?;
            FieldArrays::taken(backend, data_type, FieldSpans { nulls: Some(nulls.span()), ..stored }, None)
        };
        let fields = self.key_type.fields().iter().zip(self.stored()).map(with_gaps).collect::<Result<_>>()?;
        Ok(Column::of_fields(device, fields, self.key_type.data_type()))
    }

    /// One row of some keys, for a message.
    pub fn describe(&self, device: &Device, backend: &dyn Backend, keys: &[FieldSpans], row: u64) -> Result<String> {
        let mut texts = Vec::new();
        for (&data_type, field) in self.key_type.fields().iter().zip(keys) {
            let copy = FieldArrays::taken(backend, data_type, field.slice(row, 1), None)?;
            let column = Column::<()>::of_fields(device, vec![copy], data_type);
            let rows = column.input().host_rows(0)?;
            texts.push(rows.iter().flatten().next().map_or("null".into(), |bytes| data_type.describe(bytes)));
        }
        let is_frame = self.key_type.data_type() == DataType::Frame;
        Ok(if is_frame { format!("({})", texts.join(", ")) } else { texts.concat() })
    }
}
