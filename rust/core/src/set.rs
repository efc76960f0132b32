//! The set: the table without values.

use std::io::Read;
use std::marker::PhantomData;

use crate::backend::Answer;
use crate::batch::Rule;
use crate::keyed::{Given, Keyed, keyed_container};
use crate::memory::Lifetime;
use crate::stored::{Contents, Kind};
use crate::{Column, DataType, Device, Dynamic, Element, Input, Inserted, Options, Output, Result, Scalar, Snapshot};

/// A set of `i32` or `i64` keys. Calls wait, and fail, as those of a [`BulkMap`](crate::BulkMap) do.
pub struct BulkSet<K> {
    keyed: Keyed,
    key: PhantomData<K>,
}

keyed_container!(BulkSet<K>);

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
        Ok(BulkSet { keyed: Keyed::new(device, key, None, options)?, key: PhantomData })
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
        let mut copy = Self::empty(device, self.keyed.key_type, self.keyed.options_of_copy())?;
        copy.add(&self.keys()?.moved_to(device)?).map(|_| copy)
    }

    /// Adds the keys.
    pub fn add<'a>(&mut self, keys: impl Into<Input<'a, K>>) -> Result<Inserted> {
        self.keyed.write(keys.into().view, Given::Constant(0), Rule::First)
    }

    /// Adds the keys, and writes for each row whether it is the first of a new key.
    pub fn add_flagging<'a>(
        &mut self,
        keys: impl Into<Input<'a, K>>,
        is_new: impl Into<Output<'a, bool>>,
    ) -> Result<Inserted> {
        let keyed = &mut self.keyed;
        let keys = keyed.keys(keys.into().view)?;
        let is_new = is_new.into().view.expect("the output", DataType::Boolean, Some(keys.len()))?;
        let (before, mut failed) = (keyed.table.len(), 0);
        keyed.change(&[keys], Some(is_new))?.in_pieces([keys], Some(is_new), |backend, [keys], flags| {
            let new = keyed.new_keys(backend, keys, flags)?;
            let admitted = backend.array(new.admitted, keys.width, Lifetime::Scratch)?;
            new.gather(backend, keys, admitted.span)?;
            keyed.admit(backend, keys, &new, admitted.span).map(|refused| failed += refused)
        })?;
        Ok(keyed.inserted(keys, before, failed))
    }

    /// Writes whether the set has each key.
    pub fn contains<'a>(&self, keys: impl Into<Input<'a, K>>, out: impl Into<Output<'a, bool>>) -> Result<()> {
        self.keyed.find(keys.into().view, Answer::Presence, out.into().view, DataType::Boolean)
    }

    /// Removes the keys, and returns how many left the set.
    pub fn remove<'a>(&mut self, keys: impl Into<Input<'a, K>>) -> Result<u64> {
        self.keyed.remove(keys.into().view)
    }

    /// A copy of all keys, in no order.
    pub fn keys(&self) -> Result<Column<K>> {
        Ok(Column::of(&self.keyed.device, self.keyed.export()?.keys, self.keyed.key_type))
    }
}
