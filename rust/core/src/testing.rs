//! What this project's tests need beyond the public API: the emulator, forced thresholds, fixed seeds, failing
//! allocations, and raw memory. None of it is in a released library.

pub use crate::backends::cuda::driver::EMULATOR_NAME;
use crate::backends::cuda::driver::Grid;
use crate::backends::cuda::queue::Queue;
use crate::containers::BulkMap;
use crate::device::Device;
pub use crate::layout::seed::fix_random_seeds;
use crate::layout::{Geometry, Hash, Shape};
pub use crate::memory::faults::{Allocated, allocated_by, live_allocations, with_failing_allocation, without_memory};
use crate::memory::{Array, Lifetime, Span};
use crate::passes::Backend;
pub use crate::passes::{Forced, Tuning};
use crate::table::sizing::Sizing;

/// Whether this build has the emulator. Then the machine that runs it has a C++ compiler too.
pub const HAS_EMULATOR: bool = cfg!(emulator);

/// A new emulated GPU, whose kernels run on the host.
#[cfg(emulator)]
pub(crate) fn emulated_gpu() -> Device {
    use crate::backends::cuda::driver::emulator::Emulator;
    use crate::backends::cuda::gpu::Gpu;
    Device::on_gpu(Gpu::new(std::sync::Arc::new(Emulator::default())).unwrap())
}

#[cfg(not(emulator))]
fn emulated_gpu() -> Device {
    panic!("this build has no emulator")
}

/// The bytes that a GPU's driver has given out, the pool's idle blocks included.
pub fn driver_bytes(device: &Device) -> u64 {
    let memory = device.backend().unwrap().memory_info().unwrap();
    memory.total - memory.free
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

/// The back ends to test. Without a GPU it prints a note, or panics if `JCUHASH_DEVICE` asks for one.
pub fn back_ends() -> [BackEnd; 3] {
    let no_gpu = Device::gpu_count().err();
    if let Some(cause) = &no_gpu {
        assert_ne!(std::env::var("JCUHASH_DEVICE").as_deref(), Ok("cuda"), "{cause}");
        eprintln!("The gpu tests are skipped: {cause}");
    }
    [
        BackEnd { name: "cpu", open: || Device::cpu_with_threads(3).unwrap(), missing: false },
        BackEnd { name: "host", open: emulated_gpu, missing: !HAS_EMULATOR },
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

/// Gives a map other thresholds for its next calls.
pub fn retune<K, V>(map: &mut BulkMap<K, V>, tuning: Tuning) {
    map.typed.device.tuning = tuning;
}

/// The work that the emulator does for `call`, in steps that do not depend on the machine.
pub fn emulated_steps(device: &Device, call: impl FnOnce()) -> u64 {
    #[cfg(emulator)]
    let steps = crate::backends::cuda::driver::emulator::steps;
    #[cfg(not(emulator))]
    let steps = || 0;
    device.synchronize().unwrap();
    let before = steps();
    call();
    device.synchronize().unwrap();
    steps() - before
}

#[allow(missing_docs, reason = "kernels/tests/calls.cuh explains them")]
mod user_kernels {
    use crate::backends::cuda::driver::Fatbin;
    use crate::backends::cuda::kernels::{Elements, Kernel};
    crate::include_kernels!("users");
}
pub use user_kernels::{UserArguments, UserCall};

/// Starts the kernel that stands for a user's, on a GPU or the emulator, for keys and values of these widths. It does not wait.
///
/// # Safety
/// The arguments name an open view or writer of these widths, and memory of that device which outlives the kernel.
pub unsafe fn launch_user_kernel(device: &Device, (key, value): (u32, u32), arguments: &UserArguments) {
    let queue =
        Queue::new(device.gpu().expect("it is a GPU").clone(), device.stream(), device.tuning, device.budget.clone());
    queue.launch(user_kernels::USER_KERNEL, Shape { key, value }, Grid::Threads(arguments.rows), arguments).unwrap();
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
        backend.copy(array.span(), Span::of(&bytes)).unwrap();
        backend.synchronize().unwrap();
        Numbers { backend, array }
    }

    /// Where they are.
    pub fn address(&self) -> u64 {
        self.array.span().address()
    }

    /// Waits for the device, and copies them back.
    pub fn read(&self) -> Vec<u64> {
        read(&*self.backend, self.array.span())
    }
}

/// Waits for the device, and copies back `len` 32-bit words.
///
/// # Safety
/// The device has that many words there.
pub unsafe fn read_words(device: &Device, address: u64, len: u64) -> Vec<u64> {
    // SAFETY: the caller's promise.
    read(&*device.backend().unwrap(), unsafe { Span::new(address, len, 4) })
}

fn read(backend: &dyn Backend, span: Span) -> Vec<u64> {
    let (len, width) = (span.len() as usize, span.width() as usize);
    let mut bytes = vec![0u8; len * width];
    backend.copy(Span::of_mut(&mut bytes), span).unwrap();
    backend.synchronize().unwrap();
    (0..len)
        .map(|at| bytes[at * width..][..width].iter().rfold(0, |number, &byte| number << 8 | u64::from(byte)))
        .collect()
}

/// The home of a key of `width` bytes among `buckets`, in a new table with this seed and capacity.
pub fn home_bucket(key: u64, width: u32, seed: u64, capacity: u64, buckets: u32) -> u32 {
    let seed = Sizing { seed: Some(seed), ..Sizing::default() }.first_seed(capacity);
    let hash = if width == 4 { Hash::of_narrow(key as u32, seed) } else { Hash::of_wide(key, seed) };
    Geometry { seed, buckets, segment_bits: 0, choices: 0, eviction_steps: 0 }.home_bucket(hash)
}
