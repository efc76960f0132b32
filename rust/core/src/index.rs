//! The index: dense ids for keys.

use std::io::Read;
use std::marker::PhantomData;

use crate::backend::{Answer, Backend, Selection};
use crate::call::Call;
use crate::keyed::{Keyed, keyed_container};
use crate::memory::{Array, Lifetime, Span};
use crate::sizing::MAX_COUNT;
use crate::stored::{Contents, Kind};
use crate::view::View;
use crate::{
    Column, DataType, Device, Dynamic, Element, Error, Input, Inserted, Options, Output, Result, Scalar, Snapshot,
};

const NO_ID: Answer = Answer::ValueOr(u32::MAX as u64);

/// Numbers `i32` or `i64` keys from 0 on, in order of first appearance, up to 2^31 - 1 of them. Calls wait, and fail, as
/// those of a [`BulkMap`](crate::BulkMap) do.
pub struct KeyIndex<K> {
    keyed: Keyed,
    /// The keys by id, and room for more.
    by_id: Array,
    key: PhantomData<K>,
}

keyed_container!(KeyIndex<K>, id_bytes, drop_spare_ids);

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
        let keyed = Keyed::new(device, key, Some(DataType::Int), options)?;
        let by_id = device.backend()?.array(keyed.table.capacity().min(MAX_COUNT), key.width(), Lifetime::Kept)?;
        Ok(KeyIndex { keyed, by_id, key: PhantomData })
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
        self.keyed
            .change(&[], None)?
            .and_wait(|backend| self.copy_keys(backend, self.numbered().len))
            .map(|keys| self.by_id = keys)
    }

    fn numbered(&self) -> Span {
        self.by_id.span.slice(0, self.keyed.table.len())
    }

    /// The keys by id, in a new array with room for `len`.
    fn copy_keys(&self, backend: &dyn Backend, len: u64) -> Result<Array> {
        let (keys, copy) = (self.numbered(), backend.array(len, self.by_id.span.width, Lifetime::Kept)?);
        backend.copy(copy.span.address, keys.address, keys.bytes())?;
        backend.synchronize().map(|()| copy)
    }

    /// A copy with the same ids, capacity and options.
    pub fn copy_to(&self, device: &Device) -> Result<Self> {
        let mut copy = Self::empty(device, self.keyed.key_type, self.keyed.options_of_copy())?;
        copy.number(self.keys()?.moved_to(device)?.input().view, None).map(|_| copy)
    }

    /// Gives each new key the next id, and writes each row's id, or -1 if its key is refused.
    pub fn add<'a>(&mut self, keys: impl Into<Input<'a, K>>, ids: impl Into<Output<'a, i32>>) -> Result<Inserted> {
        let keys = self.keyed.keys(keys.into().view)?;
        self.number(keys, Some(ids.into().view.expect("the ids", DataType::Int, Some(keys.len()))?))
    }

    fn number(&mut self, keys: View, ids: Option<View>) -> Result<Inserted> {
        let (before, mut failed) = (self.keyed.table.len(), 0);
        self.keyed.change(&[keys], ids)?.in_pieces([keys], ids, |backend, [keys], ids| {
            failed += self.number_piece(backend, keys)?;
            if ids.len > 0 { self.keyed.table.find(backend, keys, NO_ID, ids) } else { Ok(()) }
        })?;
        Ok(self.keyed.inserted(keys, before, failed))
    }

    /// Returns how many rows were refused.
    fn number_piece(&mut self, backend: &dyn Backend, keys: Span) -> Result<u64> {
        let new = self.keyed.new_keys(backend, keys, backend.array(keys.len, 1, Lifetime::Scratch)?.span)?;
        let (len, needed) = (self.keyed.table.len(), self.keyed.table.len() + new.admitted);
        if needed > MAX_COUNT {
            return Err(Error::InvalidState(format!(
                "{needed} keys are too many for an index: ids stop at {MAX_COUNT}"
            )));
        }
        if needed > self.by_id.span.len {
            self.by_id = self.copy_keys(backend, needed.max(2 * len).min(MAX_COUNT))?;
        }
        let admitted = self.by_id.span.slice(len, new.admitted);
        new.gather(backend, keys, admitted)?;
        self.keyed.admit(backend, keys, &new, admitted)
    }

    /// Writes each key's id, or -1.
    pub fn ids_of<'a>(&self, keys: impl Into<Input<'a, K>>, out: impl Into<Output<'a, i32>>) -> Result<()> {
        self.keyed.find(keys.into().view, NO_ID, out.into().view, DataType::Int)
    }

    /// Writes each id's key. It waits to check the ids, and writes nothing if one is unknown.
    pub fn keys_of<'a>(&self, ids: impl Into<Input<'a, i32>>, out: impl Into<Output<'a, K>>) -> Result<()> {
        let ids = ids.into().view.expect("the ids", DataType::Int, None)?;
        let out = out.into().view.expect("the output", self.keyed.key_type, Some(ids.len()))?;
        let (call, keys) = (Call::new(&self.keyed.device, &[ids], Some(out))?, self.numbered());
        call.in_pieces([ids], None, |backend, [ids], _| {
            let row = match backend.select(ids, Selection::AtLeast(keys.len), 4)? {
                Some(unknown) if unknown.span.len == 0 => return Ok(()),
                unknown => unknown.map_or(Ok(0), |rows| backend.element(rows.span, 0))?,
            };
            let id = backend.element(ids, row)? as i32;
            Err(Error::InvalidArgument(format!("the id {id} is unknown: the index has {} keys", keys.len)))
        })?;
        call.look_up(
            &self.keyed.uses,
            ids,
            out,
            |backend, ids, out| if ids.len > 0 { backend.gather(keys, ids, out) } else { Ok(()) },
        )
    }

    /// A copy of all keys, by id.
    pub fn keys(&self) -> Result<Column<K>> {
        let keys = self.copy_keys(&*self.keyed.device.backend()?, self.numbered().len)?;
        Ok(Column::of(&self.keyed.device, keys, self.keyed.key_type))
    }
}
