//! The CPU or a GPU as users name it, and choosing one. A [`Device`] makes the back end for each call.

mod choice;
mod pending_reads;

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

pub use self::choice::DeviceChoice;
pub(crate) use self::pending_reads::PendingReads;
use crate::backends::cpu::{self, CpuBackend};
use crate::backends::cuda::driver::Stream;
use crate::backends::cuda::gpu::{Gpu, discovery, identity};
use crate::backends::cuda::queue::Queue;
use crate::error::{Error, Result, require};
use crate::memory::{Budget, Claim, MemoryInfo};
use crate::passes::{Backend, Tuning};

/// Where tables live and work runs. Clones are cheap. Devices are equal whatever their streams, threads
/// or limits.
#[derive(Clone)]
pub struct Device {
    pub(crate) processor: Processor,
    pub(crate) tuning: Tuning,
    pub(crate) budget: Budget,
}

#[derive(Clone)]
pub(crate) enum Processor {
    Cpu { threads: Option<usize> },
    Gpu { gpu: Arc<Gpu>, stream: Stream },
}

impl Device {
    /// The chosen device. On a GPU it works in the calling thread's current CUDA context if that is on the chosen GPU,
    /// else in the primary context.
    pub fn choose(choice: DeviceChoice) -> Result<Device> {
        match choice {
            DeviceChoice::Cpu => Ok(Device::cpu()),
            DeviceChoice::Cuda(None) => discovery::open_any().map(Device::on_gpu),
            DeviceChoice::Cuda(Some(ordinal)) => Device::cuda(ordinal),
            DeviceChoice::CudaUuid(uuid) => Device::cuda(identity::ordinal_of_uuid(uuid)?),
            DeviceChoice::Auto => Ok(discovery::open_any().map(Device::on_gpu).unwrap_or_else(|cause| {
                let level = if discovery::gpu_expected() { log::Level::Warn } else { log::Level::Info };
                log::log!(level, "working on the CPU: {cause}");
                Device::cpu()
            })),
        }
    }

    /// The CPU, with all its cores.
    pub fn cpu() -> Device {
        Device { processor: Processor::Cpu { threads: None }, tuning: Tuning::default(), budget: Budget::default() }
    }

    /// The CPU, with at most this many threads for a call.
    pub fn cpu_with_threads(threads: usize) -> Result<Device> {
        require!(threads > 0, "the CPU needs at least one thread");
        Ok(Device { processor: Processor::Cpu { threads: Some(threads) }, ..Device::cpu() })
    }

    /// The same GPU, working on the caller's `CUstream`. Calls are refused while that is being captured into a graph.
    ///
    /// # Safety
    /// The stream is of this device's context, and outlives all calls on the tables and columns of the result.
    pub unsafe fn with_stream(&self, stream: u64) -> Result<Device> {
        let gpu = self.gpu().ok_or_else(|| Error::InvalidArgument("the CPU has no CUDA streams".into()))?;
        Ok(self.on(Processor::Gpu { gpu: gpu.clone(), stream: gpu.borrow_stream(stream)? }))
    }

    /// An equal device on which all that is made, with its scratch and what is kept for reuse, takes at most so many of
    /// the device's bytes. Beyond that, calls fail with [`Error::OutOfMemory`]. Clones share the limit, and it counts
    /// towards any limit that this device has.
    pub fn with_memory_limit(&self, bytes: u64) -> Result<Device> {
        require!(bytes > 0, "the memory limit must be at least one byte");
        Ok(Device { budget: self.budget.part(bytes), ..self.clone() })
    }

    /// Counts bytes that the caller holds on the host towards a limit on the CPU, if there is one.
    #[doc(hidden)]
    pub fn claim_on_host(&self, bytes: u64) -> Result<Option<Claim>> {
        (!self.is_gpu() && self.budget.is_limited()).then(|| self.budget.claim(bytes)).transpose()
    }

    /// Waits for all work on the device's stream.
    pub fn synchronize(&self) -> Result<()> {
        self.backend()?.synchronize()
    }

    /// The GPU of this number.
    pub fn cuda(ordinal: u32) -> Result<Device> {
        discovery::open(ordinal).map(Device::on_gpu)
    }

    /// The GPU that `nvidia-smi` calls `name`: an index, which need not be CUDA's number, or a UUID.
    #[doc(hidden)]
    pub fn named_by_nvidia_smi(name: &str) -> Result<Device> {
        Device::cuda(match (name.trim().parse(), identity::parse_uuid(name.trim())) {
            (Ok(index), _) => identity::ordinal_of_index(index),
            (_, Some(uuid)) => identity::ordinal_of_uuid(uuid),
            _ => Err(Error::InvalidArgument(format!(
                "\"{name}\" is neither an index of nvidia-smi nor a UUID that starts with GPU- or MIG-"
            ))),
        }?)
    }

    /// This device, or if it works in a primary context that has since been reset, the same GPU in its new one.
    #[doc(hidden)]
    pub fn after_reset(&self) -> Result<Device> {
        let successor = self.gpu().map_or(Ok(None), |gpu| discovery::after_reset(gpu))?;
        Ok(successor.map_or_else(|| self.clone(), |gpu| self.on(Processor::Gpu { gpu, stream: Stream::LEGACY })))
    }

    /// How many GPUs there are, at least one; or why CUDA cannot be used.
    pub fn gpu_count() -> Result<u32> {
        discovery::gpu_count()
    }

    /// The name of the processor's model.
    pub fn name(&self) -> &str {
        self.gpu().map_or(cpu::name(), |gpu| &gpu.properties().name)
    }

    /// Whether this is a GPU.
    pub fn is_gpu(&self) -> bool {
        self.gpu().is_some()
    }

    /// A GPU's number.
    pub fn ordinal(&self) -> Option<u32> {
        self.gpu().map(|gpu| gpu.properties().ordinal)
    }

    /// The bytes that this library's live tables and columns hold on the device.
    pub fn bytes_in_use(&self) -> u64 {
        self.unchecked_backend().bytes_in_use()
    }

    /// The device's free and total bytes. What this library keeps only for reuse counts as free, except under
    /// a limit.
    pub fn memory_info(&self) -> Result<MemoryInfo> {
        let memory = self.unchecked_backend().memory_info()?;
        let idle = self.gpu().map_or(0, |gpu| gpu.idle_bytes());
        Ok(self.budget.cap(MemoryInfo { free: (memory.free + idle).min(memory.total), ..memory }))
    }

    pub(crate) fn on_gpu(gpu: Arc<Gpu>) -> Device {
        Device {
            processor: Processor::Gpu { gpu, stream: Stream::LEGACY },
            tuning: Tuning::default(),
            budget: Budget::default(),
        }
    }

    /// Another processor, with this device's tuning and budget.
    pub(crate) fn on(&self, processor: Processor) -> Device {
        Device { processor, tuning: self.tuning, budget: self.budget.clone() }
    }

    /// The CPU, for the host's part of this device's calls.
    pub(crate) fn host(&self) -> Device {
        if self.is_gpu() { Device { tuning: self.tuning, ..Device::cpu() } } else { self.clone() }
    }

    pub(crate) fn gpu(&self) -> Option<&Arc<Gpu>> {
        match &self.processor {
            Processor::Cpu { .. } => None,
            Processor::Gpu { gpu, .. } => Some(gpu),
        }
    }

    pub(crate) fn stream(&self) -> Stream {
        match self.processor {
            Processor::Cpu { .. } => Stream::LEGACY,
            Processor::Gpu { stream, .. } => stream,
        }
    }

    /// How many of the host's threads a call may use.
    pub(crate) fn threads(&self) -> usize {
        match self.processor {
            Processor::Cpu { threads: Some(threads) } => threads,
            _ => cpu::most_threads(),
        }
    }

    /// Whether work on the two runs in the order of the calls.
    pub(crate) fn shares_stream_with(&self, other: &Device) -> bool {
        self == other && self.stream() == other.stream()
    }

    /// On a GPU, waits for the work of other libraries too.
    pub(crate) fn wait_for_all_streams(&self) -> Result<()> {
        self.gpu().map_or(Ok(()), |gpu| gpu.synchronize_context())
    }

    /// The back end for one call, unless its CUDA context is gone or its stream is being captured.
    pub(crate) fn backend(&self) -> Result<Box<dyn Backend>> {
        if let Processor::Gpu { gpu, stream } = &self.processor {
            gpu.check_ready(*stream)?;
        }
        Ok(self.unchecked_backend())
    }

    /// The back end without those checks, for queries that put no work on the stream.
    fn unchecked_backend(&self) -> Box<dyn Backend> {
        match &self.processor {
            Processor::Cpu { threads } => Box::new(CpuBackend::new(*threads, self.tuning).within(self.budget.clone())),
            Processor::Gpu { gpu, stream } => {
                Box::new(Queue::new(gpu.clone(), *stream, self.tuning, self.budget.clone()))
            }
        }
    }
}

impl PartialEq for Device {
    fn eq(&self, other: &Device) -> bool {
        self.gpu().map(Arc::as_ptr) == other.gpu().map(Arc::as_ptr)
    }
}

impl Eq for Device {}

impl Hash for Device {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.ordinal().hash(state);
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.ordinal() {
            Some(ordinal) => write!(f, "cuda:{ordinal} ({})", self.name()),
            None => write!(f, "cpu ({})", self.name()),
        }
    }
}
