//! The index: dense ids for keys.

use std::io::Read;
use std::marker::PhantomData;

use super::admission::NewKeys;
use super::options::Options;
use super::stored::{Contents, Kind, Snapshot};
use super::traits::container_over_table;
use super::typed_table::{Inserted, TypedTable};
use crate::column::call::Call;
use crate::column::operand::Operand;
use crate::column::{Column, DataType, Dynamic, Element, Input, Output, Scalar};
use crate::device::Device;
use crate::error::{Error, Result};
use crate::memory::{Array, Lifetime, Span};
use crate::table::backend::{Answer, Backend, Selection};
use crate::table::sizing::MAX_COUNT;

const NO_ID: Answer = Answer::ValueOr(u32::MAX as u64);

/// Gives `i32` or `i64` keys dense ids from 0, in order of first appearance, for up to 2^31 - 1 keys. Calls wait and
/// fail like those of a [`BulkMap`](crate::BulkMap).
pub struct KeyIndex<K> {
    typed: TypedTable,
    /// The keys by id, and room for more.
    by_id: Array,
    key: PhantomData<K>,
}

container_over_table!(KeyIndex<K>, id_bytes, drop_spare_ids);

impl<K: Element> KeyIndex<K> {
    /// An empty index.
    pub fn new(device: &Device, options: Options) -> Result<Self> {
        Self::empty(device, K::TYPE, options)
    }

    /// Reads the stored form, and not a byte more.
    pub fn read_from(device: &Device, from: impl Read) -> Result<Self> {
        Self::from_stored(device, &Contents::read(from, Kind::Index, K::TYPE, None)?)
    }
}

#[doc(hidden)]
impl KeyIndex<Dynamic> {
    /// As [`KeyIndex::new`].
    pub fn with_type(device: &Device, key: DataType, options: Options) -> Result<Self> {
        Self::empty(device, key, options)
    }
}

impl<K: Scalar> KeyIndex<K> {
    fn empty(device: &Device, key: DataType, options: Options) -> Result<Self> {
        let typed = TypedTable::new(device, key, Some(DataType::Int), options)?;
        let by_id = device.backend()?.array(typed.table.capacity().min(MAX_COUNT), key.width(), Lifetime::Kept)?;
        Ok(KeyIndex { typed, by_id, key: PhantomData })
    }

    #[doc(hidden)]
    pub fn from_stored(device: &Device, contents: &Contents) -> Result<Self> {
        let mut index = Self::empty(device, contents.key_type(), Options::default().expected_size(contents.len()))?;
        contents.check_distinct(index.number(contents.keys(), None)?).map(|()| index)
    }

    fn take_snapshot(&self) -> Result<Snapshot> {
        Ok(Snapshot::new(Kind::Index, self.keys()?.into_dynamic(), None))
    }

    fn id_bytes(&self) -> u64 {
        self.by_id.buffer.bytes()
    }

    fn drop_spare_ids(&mut self) -> Result<()> {
        self.typed
            .change(&[], None)?
            .and_wait(|backend| copy_keys(backend, self.numbered(), self.numbered().len()))
            .map(|keys| self.by_id = keys)
    }

    fn numbered(&self) -> Span<'_> {
        self.by_id.span().slice(0, self.typed.table.len())
    }

    /// A copy with the same ids, capacity and options.
    pub fn copy_to(&self, device: &Device) -> Result<Self> {
        let mut copy = Self::empty(device, self.typed.key_type, self.typed.options_of_copy())?;
        copy.number(self.keys()?.moved_to(device)?.input().operand, None).map(|_| copy)
    }

    /// Gives each new key the next id, and writes each row's id, or -1 if its key is refused.
    pub fn add<'a>(&mut self, keys: impl Into<Input<'a, K>>, ids: impl Into<Output<'a, i32>>) -> Result<Inserted> {
        let keys = self.typed.keys(keys.into().operand)?;
        self.number(keys, Some(ids.into().operand.expect("the ids", DataType::Int, Some(keys.len()))?))
    }

    fn number(&mut self, keys: Operand, ids: Option<Operand>) -> Result<Inserted> {
        let (before, mut failed) = (self.typed.table.len(), 0);
        self.typed.change_in_chunks([keys], ids, |typed, backend, [keys], ids| {
            // Where most keys are known, only the others need the costly ordering.
            let mut unknown = None;
            if typed.table.len() > 0 && ids.len() > 0 && !ids.overlaps(keys) {
                typed.table.find(backend, keys, NO_ID, ids)?;
                match backend.select(ids, Selection::Equal(u32::MAX.into()), 4)? {
                    Some(rows) if rows.span().len() == 0 => return Ok(()),
                    rows => unknown = rows.map(|rows| backend.gathered(keys, rows.span())).transpose()?,
                }
            }
            failed += number_chunk(typed, &mut self.by_id, backend, unknown.as_ref().map_or(keys, Array::span))?;
            if ids.len() > 0 { typed.table.find(backend, keys, NO_ID, ids) } else { Ok(()) }
        })?;
        Ok(self.typed.inserted(keys, before, failed))
    }

    /// Writes each key's id, or -1.
    pub fn ids_of<'a>(&self, keys: impl Into<Input<'a, K>>, out: impl Into<Output<'a, i32>>) -> Result<()> {
        self.typed.find(keys.into().operand, NO_ID, out.into().operand, DataType::Int)
    }

    /// Writes each id's key. It waits while the ids are checked, and writes nothing if one is unknown.
    pub fn keys_of<'a>(&self, ids: impl Into<Input<'a, i32>>, out: impl Into<Output<'a, K>>) -> Result<()> {
        let ids = ids.into().operand.expect("the ids", DataType::Int, None)?;
        let out = out.into().operand.expect("the output", self.typed.key_type, Some(ids.len()))?;
        let (call, keys) = (Call::new(&self.typed.device, &[ids], Some(out))?, self.numbered());
        call.in_chunks(call.chunk_rows(&[ids], None), [ids], None, |backend, [ids], _| {
            let row = match backend.select(ids, Selection::AtLeast(keys.len()), 4)? {
                Some(unknown) if unknown.span().len() == 0 => return Ok(()),
                unknown => unknown.map_or(Ok(0), |rows| backend.element(rows.span(), 0))?,
            };
            let id = backend.element(ids, row)? as i32;
            Err(Error::InvalidArgument(format!("the id {id} is unknown: the index has {} keys", keys.len())))
        })?;
        call.look_up(&self.typed.pending_reads, ids, out, |backend, ids, out| {
            if ids.len() > 0 { backend.gather(keys, ids, out) } else { Ok(()) }
        })
    }

    /// A copy of all keys, by id.
    pub fn keys(&self) -> Result<Column<K>> {
        let keys = copy_keys(&*self.typed.device.backend()?, self.numbered(), self.numbered().len())?;
        Ok(Column::of(&self.typed.device, keys, self.typed.key_type))
    }
}

/// Gives the chunk's new keys the next ids, and returns how many rows were refused.
fn number_chunk(typed: &mut TypedTable, by_id: &mut Array, backend: &dyn Backend, keys: Span) -> Result<u64> {
    let new = NewKeys::of(backend, &typed.table, keys, typed.room())?;
    let (len, needed) = (typed.table.len(), typed.table.len() + new.admitted);
    if needed > MAX_COUNT {
        return Err(Error::InvalidState(format!("{needed} keys are too many for an index: ids stop at {MAX_COUNT}")));
    }
    if needed > by_id.span().len() {
        *by_id = copy_keys(backend, by_id.span().slice(0, len), needed.max(2 * len).min(MAX_COUNT))?;
    }
    new.admit(backend, &mut typed.table, by_id.span().slice(len, new.admitted))
}

/// The keys, in a new array with room for `len`.
fn copy_keys(backend: &dyn Backend, keys: Span, len: u64) -> Result<Array> {
    let copy = backend.array(len, keys.width(), Lifetime::Kept)?;
    backend.copy(copy.span().slice(0, keys.len()), keys)?;
    backend.synchronize().map(|()| copy)
}
