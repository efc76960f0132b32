//! What this project's tests need beyond the public API: the host-run kernels, forced thresholds, failing
//! allocations, and the table without a face. None of it is in a released library.

use std::cell::Cell;
use std::sync::Arc;

use crate::backend::{Answer, Backend};
pub use crate::batch::Rule;
use crate::batch::{Batch, Repeats, Values};
use crate::cuda::Gpu;
use crate::cuda::emulator::Emulator;
use crate::layout::Hash;
pub use crate::layout::Shape;
use crate::memory::{Array, Lifetime};
pub use crate::sizing::Sizing;
use crate::table::Table;
pub use crate::tuning::Tuning;
use crate::{Device, Error, Result};

/// A GPU of its own whose kernels run on the host.
pub fn host_run_kernels() -> Device {
    Device::on_gpu(Gpu::new(Arc::new(Emulator::default())))
}

/// The same device with other thresholds.
pub fn tuned(device: &Device, tuning: Tuning) -> Device {
    Device { tuning, ..device.clone() }
}

thread_local! {
    static ALLOCATION_TOKEN: Arc<()> = Arc::default();
    static ALLOCATIONS_BEFORE_FAILURE: Cell<Option<u32>> = const { Cell::new(None) };
}

/// Runs `call` so that this thread's allocation of number `failing` fails, and says whether there was one.
pub fn with_failing_allocation<T>(failing: u32, call: impl FnOnce() -> T) -> (T, bool) {
    ALLOCATIONS_BEFORE_FAILURE.set(Some(failing));
    let result = call();
    (result, ALLOCATIONS_BEFORE_FAILURE.take().is_none())
}

/// How many of the buffers that this thread made still live.
pub fn live_allocations() -> usize {
    ALLOCATION_TOKEN.with(|token| Arc::strong_count(token) - 1)
}

pub(crate) fn allocation_token() -> Arc<()> {
    ALLOCATION_TOKEN.with(Arc::clone)
}

pub(crate) fn count_allocation(wanted: u64) -> Result<()> {
    let before = ALLOCATIONS_BEFORE_FAILURE.get();
    ALLOCATIONS_BEFORE_FAILURE.set(before.and_then(|count| count.checked_sub(1)));
    if before == Some(0) { Err(Error::OutOfMemory { wanted, free: 0 }) } else { Ok(()) }
}

/// Numbers of one width in an allocation of their own on a device.
pub struct Numbers {
    backend: Box<dyn Backend>,
    array: Array,
}

impl Numbers {
    /// Copies the low `width` bytes of each number to the device.
    pub fn new(device: &Device, numbers: &[u64], width: u32) -> Numbers {
        let bytes: Vec<u8> =
            numbers.iter().flat_map(|number| number.to_le_bytes().into_iter().take(width as usize)).collect();
        let backend = device.backend().unwrap();
        let array = backend.array(numbers.len() as u64, width, Lifetime::Kept).unwrap();
        backend.copy(array.span.address, bytes.as_ptr() as u64, bytes.len() as u64).unwrap();
        backend.synchronize().unwrap();
        Numbers { backend, array }
    }

    /// Where they are.
    pub fn address(&self) -> u64 {
        self.array.span.address
    }

    /// Waits for the device, and copies them back.
    pub fn read(&self) -> Vec<u64> {
        read(&*self.backend, self.address(), self.array.span.len, self.array.span.width)
    }
}

/// Waits for the device, and copies back `len` 32-bit words.
pub fn read_words(device: &Device, address: u64, len: u64) -> Vec<u64> {
    read(&*device.backend().unwrap(), address, len, 4)
}

fn read(backend: &dyn Backend, address: u64, len: u64, width: u32) -> Vec<u64> {
    let (len, width) = (len as usize, width as usize);
    let mut bytes = vec![0u8; len * width];
    backend.copy(bytes.as_mut_ptr() as u64, address, bytes.len() as u64).unwrap();
    backend.synchronize().unwrap();
    (0..len)
        .map(|at| bytes[at * width..][..width].iter().rfold(0, |number, &byte| number << 8 | u64::from(byte)))
        .collect()
}

/// The table under the faces, with host numbers in and out.
pub struct BareTable {
    device: Device,
    backend: Box<dyn Backend>,
    table: Table,
}

#[allow(missing_docs, reason = "each is the `Table` method of that name")]
impl BareTable {
    pub fn new(device: &Device, shape: Shape, capacity: u64, sizing: Sizing) -> BareTable {
        let table = Table::new(device, shape, capacity, sizing).unwrap();
        BareTable { device: device.clone(), backend: device.backend().unwrap(), table }
    }

    fn keys(&self, keys: &[u64]) -> Numbers {
        Numbers::new(&self.device, keys, self.table.store().shape.key)
    }

    pub fn write(&mut self, keys: &[u64], values: &[u64], rule: Rule) -> u64 {
        let (keys, values) = (self.keys(keys), Numbers::new(&self.device, values, self.table.store().shape.value));
        let batch =
            Batch { keys: keys.array.span, values: Values::Column(values.array.span), rule, repeats: Repeats::Allowed };
        self.table.write(&*self.backend, batch).unwrap()
    }

    /// The values, or without `missing` 1 for each key that is there.
    pub fn find(&self, keys: &[u64], missing: Option<u64>) -> Vec<u64> {
        let width = if missing.is_some() { self.table.store().shape.value } else { 1 };
        let (out, keys) = (Numbers::new(&self.device, keys, width), self.keys(keys));
        let answer = missing.map_or(Answer::Presence, Answer::ValueOr);
        self.table.find(&*self.backend, keys.array.span, answer, out.array.span).unwrap();
        out.read()
    }

    pub fn erase(&mut self, keys: &[u64]) -> u64 {
        let keys = self.keys(keys);
        self.table.erase(&*self.backend, keys.array.span).unwrap()
    }

    pub fn export(&self) -> Vec<(u64, u64)> {
        let pairs = self.table.export(&*self.backend, Lifetime::Kept).unwrap();
        let read = |array: &Array| read(&*self.backend, array.span.address, array.span.len, array.span.width);
        read(&pairs.keys).into_iter().zip(read(&pairs.values)).collect()
    }

    pub fn probe_histogram(&self) -> Vec<u64> {
        self.table.probe_histogram(&*self.backend).unwrap()
    }

    pub fn build_attempts(&self) -> u32 {
        self.table.build_attempts()
    }

    /// The home bucket of a 32-bit key under the table's present constants.
    pub fn home_bucket(&self, key: u32) -> u32 {
        let geometry = self.table.store().geometry;
        geometry.home_bucket(Hash::of_narrow(key, geometry.seed))
    }
}
