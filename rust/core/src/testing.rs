//! What this project's tests need beyond the public API: the host-run kernels, forced thresholds, failing
//! allocations, and raw memory. None of it is in a released library.

use std::cell::Cell;
use std::sync::Arc;

use crate::backend::Backend;
use crate::cuda::Gpu;
use crate::cuda::emulator::Emulator;
pub use crate::cuda::emulator::HOST_RUN_NAME;
use crate::layout::{Geometry, Hash};
use crate::memory::{Array, Lifetime};
use crate::sizing::Sizing;
pub use crate::tuning::Tuning;
use crate::{Device, Error, Result};

/// A GPU of its own whose kernels run on the host.
pub fn host_run_kernels() -> Device {
    Device::on_gpu(Gpu::new(Arc::new(Emulator::default())))
}

/// A kind of device that tests run on.
#[derive(Clone, Copy)]
pub struct BackEnd {
    /// `cpu`, `host` or `gpu`.
    pub name: &'static str,
    /// Makes one.
    pub open: fn() -> Device,
    /// Whether this machine has none.
    pub missing: bool,
}

/// Says so if there is no GPU, and panics if `JCUHASH_DEVICE` asks for one.
pub fn back_ends() -> [BackEnd; 3] {
    let no_gpu = Device::gpu_count().err();
    if let Some(cause) = &no_gpu {
        assert_ne!(std::env::var("JCUHASH_DEVICE").as_deref(), Ok("cuda"), "{cause}");
        eprintln!("The gpu tests are skipped: {cause}");
    }
    [
        BackEnd { name: "cpu", open: || Device::cpu_with_threads(3).unwrap(), missing: false },
        BackEnd { name: "host", open: host_run_kernels, missing: false },
        BackEnd { name: "gpu", open: || Device::cuda(0).unwrap(), missing: no_gpu.is_some() },
    ]
}

/// A device's thresholds.
pub fn tuning(device: &Device) -> Tuning {
    device.tuning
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

/// The home of a key of `width` bytes among `buckets`, in a new table with this seed.
pub fn home_bucket(key: u64, width: u32, seed: u64, buckets: u32) -> u32 {
    let seed = Sizing { seed: Some(seed), ..Sizing::default() }.first_seed();
    let hash = if width == 4 { Hash::of_narrow(key as u32, seed) } else { Hash::of_wide(key, seed) };
    Geometry { seed, buckets, segment_bits: 0, choices: 0, eviction_steps: 0 }.home_bucket(hash)
}
