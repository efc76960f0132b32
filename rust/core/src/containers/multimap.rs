//! The multimap.

use std::io::Read;
use std::marker::PhantomData;

use super::runs::Runs;
use super::stored::{Kind, Snapshot, StoredContainer};
use super::traits::Container;
use super::traits::sealed::Sealed;
use crate::column::{Column, Input, Output};
use crate::data_type::{DataType, Element, Frame, Key, Scalar};
use crate::device::{Device, PendingReads};
use crate::error::Result;
use crate::keys::{Dictionary, KeyType};
use crate::layout::Shape;
use crate::memory::{Lifetime, Span};
use crate::passes::{Backend, FieldSpans};
use crate::state::any_value::ValueType;
use crate::table::sizing::Sizing;
use crate::transfer::call::{Call, Resident};
use crate::transfer::field::Field;

/// A multimap built once from a batch of pairs: the build side of a join. A key has at most 2^31 - 1 values. Calls wait
/// like those of a [`BulkMap`](crate::BulkMap).
pub struct BulkMultimap<K, V> {
    device: Device,
    key_type: KeyType,
    value_type: DataType,
    /// Dropped before `runs`, since dropping it waits for the lookups that still read them.
    pending_reads: PendingReads,
    /// Unless the keys are plain, the runs go by their ids.
    dictionary: Option<Dictionary>,
    runs: Runs,
    types: PhantomData<(K, V)>,
}

/// All pairs, each key's together and in their order.
struct ExportedPairs<K, V> {
    keys: Column<K>,
    /// The row of each value's key. Keys that are not plain may be long, so each comes only once.
    key_rows: Option<Column<i32>>,
    values: Column<V>,
}

impl<K: Key, V: Element> BulkMultimap<K, V> {
    /// Reads the stored form, and not a byte more.
    pub fn read_from(device: &Device, from: impl Read) -> Result<Self> {
        Self::from_stored(
            device,
            &StoredContainer::read(from, Kind::Multimap, KeyType::of(K::KEY_TYPE)?, Some(ValueType::of(V::TYPE)))?,
        )
    }
}

impl<V: Element> BulkMultimap<Frame, V> {
    /// Reads the stored form of keys that have fields of these types, and not a byte more.
    pub fn read_with_fields(device: &Device, fields: &[DataType], from: impl Read) -> Result<Self> {
        Self::from_stored(
            device,
            &StoredContainer::read(from, Kind::Multimap, KeyType::frame(fields)?, Some(ValueType::of(V::TYPE)))?,
        )
    }
}

impl<K: Scalar, V: Scalar> BulkMultimap<K, V> {
    /// A multimap of the given pairs.
    pub fn build<'a>(device: &Device, keys: impl Into<Input<'a, K>>, values: impl Into<Input<'a, V>>) -> Result<Self> {
        Self::build_from(device, keys.into(), None, values.into())
    }

    /// With `key_rows`, the keys are distinct, and each value has the key in that row.
    fn build_from(device: &Device, keys: Input<K>, key_rows: Option<&Column<i32>>, values: Input<V>) -> Result<Self> {
        let pairs = key_rows.map_or(keys.len(), Column::len);
        let (key_type, value_type) = (KeyType::of_batch(keys)?, values.data_type());
        ValueType::of(value_type).for_multimap()?;
        let shape =
            Shape { key: if key_type.is_plain() { key_type.code_width() } else { 4 }, value: value_type.width() };
        let (fields, values) = (key_type.fields_of(keys)?, values.plain("the values", value_type, Some(pairs))?);
        let call = Call::new(device, &[&fields[..], &[values.into()]].concat(), None)?;
        let code_width = if pairs < 2 * device.tuning.batch_rows { 4 } else { 8 };
        let mut runs = Runs::new(&*call.backend, shape, code_width, 0, Sizing::default())?;
        let new_dictionary = || Dictionary::new(&*call.backend, &key_type, 0, Sizing::default());
        let mut dictionary = (!key_type.is_plain()).then(new_dictionary).transpose()?;
        call.and_wait(|backend| {
            let keys = run_keys(&call, &key_type, &fields, |backend, keys, ids| {
                dictionary
                    .iter_mut()
                    .try_for_each(|dictionary| dictionary.add(backend, keys, u64::MAX, ids, None).map(drop))
            })?;
            runs.fill(backend, key_rows.map_or(keys.span(), Column::span), call.resident(values)?.span())
        })?;
        let (device, pending_reads) = (device.clone(), PendingReads::new(device));
        Ok(BulkMultimap { device, key_type, value_type, pending_reads, dictionary, runs, types: PhantomData })
    }

    #[doc(hidden)]
    pub fn from_stored(device: &Device, stored: &StoredContainer) -> Result<Self> {
        let parts = stored.parts();
        Self::build(device, parts.keys.cast(), parts.values.expect("a multimap has values").cast())
    }

    fn pairs(&self) -> Result<ExportedPairs<K, V>> {
        Call::new(&self.device, &[], None)?.and_wait(|backend| {
            let pairs = self.runs.export(backend)?;
            let values = Column::of(&self.device, pairs.values, self.value_type);
            Ok(match &self.dictionary {
                Some(dictionary) => ExportedPairs {
                    keys: dictionary.take(&self.device, backend, None)?,
                    key_rows: Some(Column::of(&self.device, pairs.keys, DataType::Int)),
                    values,
                },
                None => ExportedPairs {
                    keys: Column::of(&self.device, pairs.keys, self.key_type.data_type()),
                    key_rows: None,
                    values,
                },
            })
        })
    }

    /// A copy on `device`.
    pub fn copy_to(&self, device: &Device) -> Result<Self> {
        let ExportedPairs { keys, key_rows, values } = self.pairs()?;
        let key_rows = key_rows.map(|rows| rows.moved_to(device)).transpose()?;
        Self::build_from(device, keys.moved_to(device)?.input(), key_rows.as_ref(), values.moved_to(device)?.input())
    }

    /// Writes how many values each key has.
    pub fn count<'a>(&self, keys: impl Into<Input<'a, K>>, out: impl Into<Output<'a, i32>>) -> Result<()> {
        let keys = keys.into();
        let (fields, out) =
            (self.key_type.fields_of(keys)?, out.into().expect("the output", DataType::Int, keys.len())?);
        Call::new(&self.device, &fields, Some(out))?.look_up(&self.pending_reads, &fields, out, |backend, keys, out| {
            match &self.dictionary {
                Some(dictionary) => self.runs.find(backend, dictionary.ids_of(backend, keys)?.span(), out),
                None => self.runs.find(backend, keys[0].elements, out),
            }
        })
    }

    /// A join. Returns each match as the key's row number and the value, ordered by row and then as built.
    pub fn get_all<'a>(&self, keys: impl Into<Input<'a, K>>) -> Result<(Column<i64>, Column<V>)> {
        let fields = self.key_type.fields_of(keys.into())?;
        let call = Call::new(&self.device, &fields, None)?;
        let matches = call.and_wait(|backend| {
            let keys = run_keys(&call, &self.key_type, &fields, |backend, keys, ids| {
                self.dictionary.iter().try_for_each(|dictionary| dictionary.find(backend, keys, ids))
            })?;
            self.runs.join(backend, keys.span())
        })?;
        Ok((
            Column::of(&call.device, matches.keys, DataType::Long),
            Column::of(&call.device, matches.values, self.value_type),
        ))
    }
}

/// What the runs go by, for all rows at once: plain keys, or else the ids that `number` gives each chunk.
fn run_keys<'a>(
    call: &Call,
    key_type: &KeyType,
    keys: &[Field<'a>],
    number: impl FnMut(&dyn Backend, &[FieldSpans], Span) -> Result<()>,
) -> Result<Resident<'a>> {
    if let Some(keys) = keys[0].plain().filter(|_| key_type.is_plain()) {
        return call.resident(keys);
    }
    call.ids_by_chunks(keys, Lifetime::Scratch, number).map(Resident::Copied)
}

impl<K, V> Sealed for BulkMultimap<K, V> {}

impl<K: Scalar, V: Scalar> Container for BulkMultimap<K, V> {
    fn len(&self) -> u64 {
        self.runs.values().len()
    }

    fn bytes(&self) -> u64 {
        self.runs.bytes() + self.dictionary.as_ref().map_or(0, Dictionary::bytes)
    }

    fn device(&self) -> &Device {
        &self.device
    }

    fn snapshot(&self) -> Result<Snapshot> {
        let ExportedPairs { keys, key_rows, values } = self.pairs()?;
        Ok(Snapshot::new(Kind::Multimap, keys.into_dynamic(), Some(values.into_dynamic())).with_key_rows(key_rows))
    }
}
