//! The set: the table without values.

use std::io::Read;
use std::marker::PhantomData;

use super::admission::NewKeys;
use super::options::Options;
use super::stored::{Contents, Kind, Snapshot};
use super::traits::container_over_table;
use super::typed_table::{Inserted, TypedTable};
use super::write::Given;
use crate::column::{Column, DataType, Dynamic, Element, Input, Output, Scalar};
use crate::device::Device;
use crate::error::Result;
use crate::memory::Lifetime;
use crate::table::backend::Answer;
use crate::table::batch::Rule;

/// A set of `i32` or `i64` keys. Calls wait, and fail, as those of a [`BulkMap`](crate::BulkMap) do.
pub struct BulkSet<K> {
    typed: TypedTable,
    key: PhantomData<K>,
}

container_over_table!(BulkSet<K>);

impl<K: Element> BulkSet<K> {
    /// An empty set.
    pub fn new(device: &Device, options: Options) -> Result<Self> {
        Self::empty(device, K::TYPE, options)
    }

    /// Reads the stored form, and not a byte more.
    pub fn read_from(device: &Device, from: impl Read) -> Result<Self> {
        Self::from_stored(device, &Contents::read(from, Kind::Set, K::TYPE, None)?)
    }
}

#[doc(hidden)]
impl BulkSet<Dynamic> {
    /// As [`BulkSet::new`].
    pub fn with_type(device: &Device, key: DataType, options: Options) -> Result<Self> {
        Self::empty(device, key, options)
    }
}

impl<K: Scalar> BulkSet<K> {
    fn empty(device: &Device, key: DataType, options: Options) -> Result<Self> {
        Ok(BulkSet { typed: TypedTable::new(device, key, None, options)?, key: PhantomData })
    }

    #[doc(hidden)]
    pub fn from_stored(device: &Device, contents: &Contents) -> Result<Self> {
        let mut set = Self::empty(device, contents.key_type(), Options::default().expected_size(contents.len()))?;
        contents.check_distinct(set.add(Input::of(contents.keys()))?).map(|()| set)
    }

    fn take_snapshot(&self) -> Result<Snapshot> {
        Ok(Snapshot::new(Kind::Set, self.keys()?.into_dynamic(), None))
    }

    /// A copy with the same capacity and options.
    pub fn copy_to(&self, device: &Device) -> Result<Self> {
        let mut copy = Self::empty(device, self.typed.key_type, self.typed.options_of_copy())?;
        copy.add(&self.keys()?.moved_to(device)?).map(|_| copy)
    }

    /// Adds the keys.
    pub fn add<'a>(&mut self, keys: impl Into<Input<'a, K>>) -> Result<Inserted> {
        self.typed.write(keys.into().operand, Given::Constant(0), Rule::First, None)
    }

    /// Adds the keys, and flags each row that is the first appearance of a new key.
    pub fn add_flagging<'a>(
        &mut self,
        keys: impl Into<Input<'a, K>>,
        is_new: impl Into<Output<'a, bool>>,
    ) -> Result<Inserted> {
        let typed = &mut self.typed;
        let keys = typed.keys(keys.into().operand)?;
        let is_new = is_new.into().operand.expect("the output", DataType::Boolean, Some(keys.len()))?;
        let (before, mut failed) = (typed.table.len(), 0);
        typed.change_in_chunks([keys], Some(is_new), |typed, backend, [keys], flags| {
            let new = NewKeys::find(backend, &typed.table, keys, typed.room(), flags)?;
            let admitted = backend.array(new.admitted, keys.width(), Lifetime::Scratch)?;
            new.admit(backend, &mut typed.table, admitted.span()).map(|refused| failed += refused)
        })?;
        Ok(typed.inserted(keys, before, failed))
    }

    /// Writes whether the set has each key.
    pub fn contains<'a>(&self, keys: impl Into<Input<'a, K>>, out: impl Into<Output<'a, bool>>) -> Result<()> {
        self.typed.find(keys.into().operand, Answer::Presence, out.into().operand, DataType::Boolean)
    }

    /// Removes the keys, and returns how many were removed.
    pub fn remove<'a>(&mut self, keys: impl Into<Input<'a, K>>) -> Result<u64> {
        self.typed.remove(keys.into().operand)
    }

    /// A copy of all keys, in no order.
    pub fn keys(&self) -> Result<Column<K>> {
        Ok(Column::of(&self.typed.device, self.typed.export()?.keys, self.typed.key_type))
    }
}
