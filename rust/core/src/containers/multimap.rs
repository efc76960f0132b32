//! The multimap.

use std::io::Read;
use std::marker::PhantomData;

use super::runs::Runs;
use super::stored::{Contents, Kind, Snapshot};
use super::traits::Container;
use super::traits::sealed::Sealed;
use super::typed_table::value_width;
use crate::backends::cuda::gpu::pending_reads::PendingReads;
use crate::column::call::{Call, Resident};
use crate::column::field::Field;
use crate::column::{Column, DataType, Element, Frame, Input, Key, Output, Scalar};
use crate::device::Device;
use crate::error::Result;
use crate::keys::{Dictionary, KeyType};
use crate::memory::{Lifetime, Span};
use crate::table::backend::Backend;
use crate::table::field::FieldSpans;
use crate::table::layout::Shape;
use crate::table::sizing::Sizing;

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

impl<K: Key, V: Element> BulkMultimap<K, V> {
    /// Reads the stored form, and not a byte more.
    pub fn read_from(device: &Device, from: impl Read) -> Result<Self> {
        Self::from_stored(device, &Contents::read(from, Kind::Multimap, KeyType::of(K::KEY_TYPE)?, Some(V::TYPE))?)
    }
}

impl<V: Element> BulkMultimap<Frame, V> {
    /// Reads the stored form of keys that have fields of these types, and not a byte more.
    pub fn read_with_fields(device: &Device, fields: &[DataType], from: impl Read) -> Result<Self> {
        Self::from_stored(device, &Contents::read(from, Kind::Multimap, KeyType::frame(fields)?, Some(V::TYPE))?)
    }
}

impl<K: Scalar, V: Scalar> BulkMultimap<K, V> {
    /// A multimap of the given pairs.
    pub fn build<'a>(device: &Device, keys: impl Into<Input<'a, K>>, values: impl Into<Input<'a, V>>) -> Result<Self> {
        let (keys, values) = (keys.into(), values.into());
        let (key_type, value_type) = (KeyType::of_batch(keys)?, values.data_type());
        let shape = Shape {
            key: if key_type.is_plain() { key_type.code_width() } else { 4 },
            value: value_width(Some(value_type))?,
        };
        let (fields, values) = (key_type.fields_of(keys)?, values.plain("the values", value_type, Some(keys.len()))?);
        let call = Call::new(device, &[&fields[..], &[values.into()]].concat(), None)?;
        let code_width = if keys.len() < 2 * device.tuning.batch_rows { 4 } else { 8 };
        let mut runs = Runs::new(&*call.backend, shape, code_width, 0, Sizing::default())?;
        let new_dictionary = || Dictionary::new(&*call.backend, &key_type, 0, Sizing::default());
        let mut dictionary = (!key_type.is_plain()).then(new_dictionary).transpose()?;
        call.and_wait(|backend| {
            let keys = run_keys(&call, &key_type, &fields, |backend, keys, ids| {
                dictionary
                    .iter_mut()
                    .try_for_each(|dictionary| dictionary.add(backend, keys, u64::MAX, ids, None).map(drop))
            })?;
            runs.fill(backend, keys.span(), call.resident(values)?.span())
        })?;
        let (device, pending_reads) = (device.clone(), device.pending_reads());
        Ok(BulkMultimap { device, key_type, value_type, pending_reads, dictionary, runs, types: PhantomData })
    }

    #[doc(hidden)]
    pub fn from_stored(device: &Device, contents: &Contents) -> Result<Self> {
        Self::build(device, contents.keys(), contents.values())
    }

    /// All pairs, each key's in their order.
    fn pairs(&self) -> Result<(Column<K>, Column<V>)> {
        Call::new(&self.device, &[], None)?.and_wait(|backend| {
            let pairs = self.runs.export(backend)?;
            let keys = match &self.dictionary {
                Some(dictionary) => dictionary.take(&self.device, backend, Some(pairs.keys.span()))?,
                None => Column::of(&self.device, pairs.keys, self.key_type.data_type()),
            };
            Ok((keys, Column::of(&self.device, pairs.values, self.value_type)))
        })
    }

    /// A copy on `device`.
    pub fn copy_to(&self, device: &Device) -> Result<Self> {
        let (keys, values) = self.pairs()?;
        Self::build(device, &keys.moved_to(device)?, &values.moved_to(device)?)
    }

    /// Writes how many values each key has.
    pub fn count<'a>(&self, keys: impl Into<Input<'a, K>>, out: impl Into<Output<'a, i32>>) -> Result<()> {
        let keys = keys.into();
        let (fields, out) =
            (self.key_type.fields_of(keys)?, out.into().expect("the output", DataType::Int, keys.len())?);
        Call::new(&self.device, &fields, Some(out))?.look_up(&self.pending_reads, &fields, out, |backend, keys, out| {
            self.runs.find(backend, Dictionary::table_keys(self.dictionary.as_ref(), backend, keys)?.span(), out)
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
        self.pairs()
            .map(|(keys, values)| Snapshot::new(Kind::Multimap, keys.into_dynamic(), Some(values.into_dynamic())))
    }
}
