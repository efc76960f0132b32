//! The index: dense ids for keys.

use std::io::Read;
use std::marker::PhantomData;

use super::kernel_writer::KernelWriter;
use super::options::Options;
use super::store::with_values;
use super::stored::{Kind, StoredContainer};
use super::traits::container_over_table;
use super::typed_table::{Inserted, TypedTable, Writing};
use crate::column::{Column, Input, Output};
use crate::data_type::{DataType, Frame, Key, Scalar};
use crate::device::Device;
use crate::error::{Error, Result};
use crate::keys::{Dictionary, KeyType, NO_ID};
use crate::memory::Span;
use crate::passes::{Answer, Backend, Selection};
use crate::transfer::call::Call;

/// Gives keys of any type dense ids from 0, in order of first appearance, for up to 2^31 - 1 keys. A key keeps its id
/// while it stays. Calls wait and fail like those of a [`BulkMap`](crate::BulkMap).
pub struct KeyIndex<K> {
    typed: TypedTable,
    key: PhantomData<K>,
}

container_over_table!(KeyIndex<K>);

impl<K: Key> KeyIndex<K> {
    /// An empty index.
    pub fn new(device: &Device, options: Options) -> Result<Self> {
        Self::with_type(device, KeyType::of(K::KEY_TYPE)?, options)
    }

    /// Reads the stored form, and not a byte more. It keeps the recency that was stored.
    pub fn read_from(device: &Device, from: impl Read) -> Result<Self> {
        Self::read(device, KeyType::of(K::KEY_TYPE)?, from, None)
    }
}

impl KeyIndex<Frame> {
    /// An empty index whose keys have fields of these types, up to 64.
    pub fn with_fields(device: &Device, fields: &[DataType], options: Options) -> Result<Self> {
        Self::with_type(device, KeyType::frame(fields)?, options)
    }

    /// Reads the stored form of such keys, and not a byte more.
    pub fn read_with_fields(device: &Device, fields: &[DataType], from: impl Read) -> Result<Self> {
        Self::read(device, KeyType::frame(fields)?, from, None)
    }
}

impl<K: Scalar> KeyIndex<K> {
    #[doc(hidden)]
    pub fn with_type(device: &Device, key: KeyType, options: Options) -> Result<Self> {
        TypedTable::new(device, Kind::Index, key, None, options).map(Self::of)
    }

    fn of(typed: TypedTable) -> Self {
        KeyIndex { typed, key: PhantomData }
    }

    /// Reads the stored form of keys like these, which may be none. Options that cannot hold its keys are refused. Without
    /// any, it keeps the recency that was stored.
    pub fn read_like<'a>(
        device: &Device,
        keys: impl Into<Input<'a, K>>,
        from: impl Read,
        options: Option<Options>,
    ) -> Result<Self> {
        Self::read(device, KeyType::of_batch(keys.into())?, from, options)
    }

    fn read(device: &Device, key: KeyType, from: impl Read, options: Option<Options>) -> Result<Self> {
        Self::from_stored(device, &StoredContainer::read(from, Kind::Index, key, None)?, options)
    }

    #[doc(hidden)]
    pub fn from_stored(device: &Device, stored: &StoredContainer, options: Option<Options>) -> Result<Self> {
        TypedTable::from_stored(device, stored, options).map(Self::of)
    }

    fn dictionary(&self) -> &Dictionary {
        self.typed.store.by_id().dictionary()
    }

    /// A copy with the same ids, capacity and options.
    pub fn copy_to(&self, device: &Device) -> Result<Self> {
        self.typed.copy_to(device).map(Self::of)
    }

    /// Gives each new key the lowest id that is not in use, and writes each row's id, or -1 if its key is refused.
    pub fn add<'a>(&mut self, keys: impl Into<Input<'a, K>>, ids: impl Into<Output<'a, i32>>) -> Result<Inserted> {
        let keys = keys.into();
        self.typed.write(keys, Writing::adding(Some(ids.into().expect("the ids", DataType::Int, keys.len())?), None))
    }

    /// As `add`, and flags each row that is the first appearance of a new key.
    pub fn add_flagging<'a>(
        &mut self,
        keys: impl Into<Input<'a, K>>,
        ids: impl Into<Output<'a, i32>>,
        is_new: impl Into<Output<'a, bool>>,
    ) -> Result<Inserted> {
        let keys = keys.into();
        let ids = ids.into().expect("the ids", DataType::Int, keys.len())?;
        let is_new = is_new.into().expect("the flags", DataType::Boolean, keys.len())?;
        self.typed.write(keys, Writing::adding(Some(ids), Some(is_new)))
    }

    /// Removes the keys, and returns how many were removed. Their ids become free.
    pub fn remove<'a>(&mut self, keys: impl Into<Input<'a, K>>) -> Result<u64> {
        self.typed.remove(keys.into())
    }

    /// Removes the keys that were last used while the time was under `before`, and returns them with their ids.
    pub fn expire(&mut self, before: i64) -> Result<(Column<K>, Column<i32>)> {
        self.typed.expire(before).map(with_values)
    }

    /// Removes so many keys, or all: those that were used longest ago. Returns them with their ids.
    pub fn evict(&mut self, count: u64) -> Result<(Column<K>, Column<i32>)> {
        self.typed.evict(count).map(with_values)
    }

    /// A number above every id in use.
    pub fn id_limit(&self) -> u64 {
        self.dictionary().next_id()
    }

    /// Writes each key's id, or -1.
    pub fn ids_of<'a>(&self, keys: impl Into<Input<'a, K>>, out: impl Into<Output<'a, i32>>) -> Result<()> {
        self.typed.find(keys.into(), Answer::ValueOr(NO_ID), out.into(), DataType::Int)
    }

    /// Writes each id's key. It waits while the ids are checked, and writes nothing if one is unknown. For keys without a
    /// fixed size, and for a null key, see [`KeyIndex::take_keys`].
    pub fn keys_of<'a>(&self, ids: impl Into<Input<'a, i32>>, out: impl Into<Output<'a, K>>) -> Result<()> {
        let (given, out) = (ids.into(), out.into());
        let ids = [given.plain("the ids", DataType::Int, None)?.into()];
        let to = out.expect("the output", self.typed.key_type.data_type(), given.len())?;
        let (call, stored) = (Call::new(&self.typed.device, &ids, Some(to))?, self.dictionary().stored()[0]);
        if stored.nulls.is_some() {
            return out.copy_from(&self.take_keys(given)?);
        }
        call.in_chunks(call.chunk_rows(&ids, None), &ids, None, |backend, ids, _| {
            self.check(backend, ids[0].elements)
        })?;
        call.look_up(&self.typed.pending_reads, &ids, to, |backend, ids, out| {
            backend.gather(stored.elements, ids[0].elements, 0, out)
        })
    }

    /// Each id's key, in a new column.
    pub fn take_keys<'a>(&self, ids: impl Into<Input<'a, i32>>) -> Result<Column<K>> {
        let ids = ids.into().plain("the ids", DataType::Int, None)?;
        let call = Call::new(&self.typed.device, &[ids.into()], None)?;
        call.and_wait(|backend| {
            let ids = call.resident(ids)?;
            self.check(backend, ids.span())?;
            self.dictionary().take(&call.device, backend, Some(ids.span()))
        })
    }

    /// Refuses an id that is not in use.
    fn check(&self, backend: &dyn Backend, ids: Span) -> Result<()> {
        let first_id = |column: Span, selection| -> Result<Option<i32>> {
            if ids.len() == 0 || backend.count(column, selection)? == 0 {
                return Ok(None);
            }
            let row = backend.select(column, selection, 8)?.map_or(Ok(0), |rows| backend.element(rows.span(), 0))?;
            Ok(Some(backend.element(ids, row)? as i32))
        };
        let (dictionary, len) = (self.dictionary(), self.typed.table().len());
        if let Some(id) = first_id(ids, Selection::AtLeast(dictionary.next_id()))? {
            return Err(Error::InvalidArgument(format!("the id {id} is unknown: the index has {len} keys")));
        }
        if dictionary.free_count() > 0
            && let Some(id) = first_id(dictionary.are_free(backend, ids)?.span(), Selection::Equal(1))?
        {
            return Err(Error::InvalidArgument(format!("the id {id} is free: its key has left the index")));
        }
        Ok(())
    }

    /// Lets your own kernels add keys, through a `jcuhash::Indexer<Key>`. At least `new_keys` new ones fit.
    ///
    /// The keys must be integers of 4 or 8 bytes. A table with a fixed capacity or recency is refused.
    pub fn kernel_writer(&mut self, new_keys: u64) -> Result<KernelWriter<'_>> {
        self.typed.kernel_writer(new_keys, 0)
    }

    /// A copy of all keys by id, up to the [`KeyIndex::id_limit`]. A free id has a null, in a frame in every field.
    pub fn keys(&self) -> Result<Column<K>> {
        Ok(self.typed.export()?.0.cast())
    }
}
