//! The multimap.

use std::io::Read;
use std::marker::PhantomData;

use super::runs::Runs;
use super::stored::{Contents, Kind, Snapshot};
use super::traits::Container;
use super::traits::sealed::Sealed;
use super::typed_table::shape_of;
use crate::backends::cuda::gpu::pending_reads::PendingReads;
use crate::column::call::Call;
use crate::column::operand::Operand;
use crate::column::{Column, DataType, Element, Input, Output, Scalar};
use crate::device::Device;
use crate::error::Result;
use crate::table::sizing::Sizing;

/// A multimap built once from a batch of pairs: the build side of a join. A key has at most 2^31 - 1 values. Calls wait
/// like those of a [`BulkMap`](crate::BulkMap).
pub struct BulkMultimap<K, V> {
    device: Device,
    key_type: DataType,
    value_type: DataType,
    /// Dropped before `runs`, since dropping it waits for the lookups that still read them.
    pending_reads: PendingReads,
    runs: Runs,
    types: PhantomData<(K, V)>,
}

impl<K: Element, V: Element> BulkMultimap<K, V> {
    /// Reads the stored form, and not a byte more.
    pub fn read_from(device: &Device, from: impl Read) -> Result<Self> {
        Self::from_stored(device, &Contents::read(from, Kind::Multimap, K::TYPE, Some(V::TYPE))?)
    }
}

impl<K: Scalar, V: Scalar> BulkMultimap<K, V> {
    /// A multimap of the given pairs.
    pub fn build<'a>(device: &Device, keys: impl Into<Input<'a, K>>, values: impl Into<Input<'a, V>>) -> Result<Self> {
        Self::of(device, keys.into().operand, values.into().operand)
    }

    fn of(device: &Device, keys: Operand, values: Operand) -> Result<Self> {
        let (key_type, value_type) = (keys.data_type, values.data_type);
        let shape = shape_of(key_type, Some(value_type))?;
        let call = Call::new(device, &[keys, values.expect("the values", value_type, Some(keys.len()))?], None)?;
        let code_width = if keys.len() < 2 * device.tuning.batch_rows { 4 } else { 8 };
        let mut runs = Runs::new(&*call.backend, shape, code_width, 0, Sizing::default())?;
        call.and_wait(|backend| runs.fill(backend, call.resident(keys)?.span(), call.resident(values)?.span()))?;
        Ok(BulkMultimap {
            device: device.clone(),
            key_type,
            value_type,
            pending_reads: device.pending_reads(),
            runs,
            types: PhantomData,
        })
    }

    #[doc(hidden)]
    pub fn from_stored(device: &Device, contents: &Contents) -> Result<Self> {
        Self::of(device, contents.keys(), contents.values())
    }

    /// All pairs, each key's in their order.
    fn pairs(&self) -> Result<(Column<K>, Column<V>)> {
        let pairs = Call::new(&self.device, &[], None)?.and_wait(|backend| self.runs.export(backend))?;
        Ok((
            Column::of(&self.device, pairs.keys, self.key_type),
            Column::of(&self.device, pairs.values, self.value_type),
        ))
    }

    /// A copy on `device`.
    pub fn copy_to(&self, device: &Device) -> Result<Self> {
        let (keys, values) = self.pairs()?;
        Self::build(device, &keys.moved_to(device)?, &values.moved_to(device)?)
    }

    /// Writes how many values each key has.
    pub fn count<'a>(&self, keys: impl Into<Input<'a, K>>, out: impl Into<Output<'a, i32>>) -> Result<()> {
        let keys = keys.into().operand.expect("the keys", self.key_type, None)?;
        let out = out.into().operand.expect("the output", DataType::Int, Some(keys.len()))?;
        Call::new(&self.device, &[keys], Some(out))?
            .look_up(&self.pending_reads, keys, out, |backend, keys, out| self.runs.find(backend, keys, out))
    }

    /// A join. Returns each match as the key's row number and the value, ordered by row and then as built.
    pub fn get_all<'a>(&self, keys: impl Into<Input<'a, K>>) -> Result<(Column<i64>, Column<V>)> {
        let keys = keys.into().operand.expect("the keys", self.key_type, None)?;
        let call = Call::new(&self.device, &[keys], None)?;
        let matches = call.and_wait(|backend| self.runs.join(backend, call.resident(keys)?.span()))?;
        Ok((
            Column::of(&call.device, matches.keys, DataType::Long),
            Column::of(&call.device, matches.values, self.value_type),
        ))
    }
}

impl<K, V> Sealed for BulkMultimap<K, V> {}

impl<K: Scalar, V: Scalar> Container for BulkMultimap<K, V> {
    fn len(&self) -> u64 {
        self.runs.values().len()
    }

    fn bytes(&self) -> u64 {
        self.runs.bytes()
    }

    fn device(&self) -> &Device {
        &self.device
    }

    fn snapshot(&self) -> Result<Snapshot> {
        self.pairs()
            .map(|(keys, values)| Snapshot::new(Kind::Multimap, keys.into_dynamic(), Some(values.into_dynamic())))
    }
}
