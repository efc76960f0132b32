//! The set.

use std::io::Read;
use std::marker::PhantomData;

use super::kernel_writer::KernelWriter;
use super::options::Options;
use super::stored::{Kind, StoredContainer};
use super::traits::container_over_table;
use super::typed_table::{Inserted, TypedTable, Writing};
use crate::column::{Column, Input, Output};
use crate::data_type::{DataType, Frame, Key, Scalar};
use crate::device::Device;
use crate::error::Result;
use crate::keys::KeyType;
use crate::passes::Answer;

/// A set of keys of any type. Calls wait, and fail, as those of a [`BulkMap`](crate::BulkMap) do.
pub struct BulkSet<K> {
    typed: TypedTable,
    key: PhantomData<K>,
}

container_over_table!(BulkSet<K>);

impl<K: Key> BulkSet<K> {
    /// An empty set.
    pub fn new(device: &Device, options: Options) -> Result<Self> {
        Self::with_type(device, KeyType::of(K::KEY_TYPE)?, options)
    }

    /// Reads the stored form, and not a byte more. It keeps the recency that was stored.
    pub fn read_from(device: &Device, from: impl Read) -> Result<Self> {
        Self::read(device, KeyType::of(K::KEY_TYPE)?, from, None)
    }
}

impl BulkSet<Frame> {
    /// An empty set whose keys have fields of these types, up to 64.
    pub fn with_fields(device: &Device, fields: &[DataType], options: Options) -> Result<Self> {
        Self::with_type(device, KeyType::frame(fields)?, options)
    }

    /// Reads the stored form of such keys, and not a byte more.
    pub fn read_with_fields(device: &Device, fields: &[DataType], from: impl Read) -> Result<Self> {
        Self::read(device, KeyType::frame(fields)?, from, None)
    }
}

impl<K: Scalar> BulkSet<K> {
    #[doc(hidden)]
    pub fn with_type(device: &Device, key: KeyType, options: Options) -> Result<Self> {
        TypedTable::new(device, Kind::Set, key, None, options).map(Self::of)
    }

    fn of(typed: TypedTable) -> Self {
        BulkSet { typed, key: PhantomData }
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
        Self::from_stored(device, &StoredContainer::read(from, Kind::Set, key, None)?, options)
    }

    #[doc(hidden)]
    pub fn from_stored(device: &Device, stored: &StoredContainer, options: Option<Options>) -> Result<Self> {
        TypedTable::from_stored(device, stored, options).map(Self::of)
    }

    /// A copy with the same capacity and options.
    pub fn copy_to(&self, device: &Device) -> Result<Self> {
        self.typed.copy_to(device).map(Self::of)
    }

    /// Adds the keys.
    pub fn add<'a>(&mut self, keys: impl Into<Input<'a, K>>) -> Result<Inserted> {
        self.typed.write(keys.into(), Writing::adding(None, None))
    }

    /// Adds the keys, and flags each row that is the first appearance of a new key.
    pub fn add_flagging<'a>(
        &mut self,
        keys: impl Into<Input<'a, K>>,
        is_new: impl Into<Output<'a, bool>>,
    ) -> Result<Inserted> {
        let keys = keys.into();
        let is_new = is_new.into().expect("the output", DataType::Boolean, keys.len())?;
        self.typed.write(keys, Writing::adding(None, Some(is_new)))
    }

    /// Writes whether the set has each key.
    pub fn contains<'a>(&self, keys: impl Into<Input<'a, K>>, out: impl Into<Output<'a, bool>>) -> Result<()> {
        self.typed.find(keys.into(), Answer::Presence, out.into(), DataType::Boolean)
    }

    /// Removes the keys, and returns how many were removed.
    pub fn remove<'a>(&mut self, keys: impl Into<Input<'a, K>>) -> Result<u64> {
        self.typed.remove(keys.into())
    }

    /// Removes the keys that were last used while the time was under `before`, and returns them.
    pub fn expire(&mut self, before: i64) -> Result<Column<K>> {
        Ok(self.typed.expire(before)?.0.cast())
    }

    /// Removes so many keys, or all: those that were used longest ago. Returns them.
    pub fn evict(&mut self, count: u64) -> Result<Column<K>> {
        Ok(self.typed.evict(count)?.0.cast())
    }

    /// Lets your own kernels add keys, through a `jcuhash::Writer<Key>`. At least `new_keys` new ones fit.
    ///
    /// The keys must be integers of 4 or 8 bytes. A table with a fixed capacity or recency is refused.
    pub fn kernel_writer(&mut self, new_keys: u64) -> Result<KernelWriter<'_>> {
        self.typed.kernel_writer(new_keys, 0)
    }

    /// Lets your own kernels remove keys, through a `jcuhash::Eraser<Key>`. It takes the tables that `kernel_writer` does.
    pub fn kernel_eraser(&mut self) -> Result<KernelWriter<'_>> {
        self.typed.kernel_eraser()
    }

    /// A copy of all keys, in no order.
    pub fn keys(&self) -> Result<Column<K>> {
        Ok(self.typed.export()?.0.cast())
    }
}
