//! The part of the CUDA runtime that jcuhash-runtime offers, on the driver API or on the CPU.

mod context;
mod error;
pub mod event;
pub mod memory;
mod properties;
mod storage;
pub mod transfer;

use jcuhash::extension::api;
use jcuhash::{Device, DeviceChoice, MemoryInfo};
use once_cell::sync::OnceCell;

use context::{Context, Gpus};
pub use error::{Error, Result};
pub use storage::Pages;

/// The devices that a program sees: all the GPUs, or else the CPU alone.
pub struct Runtime {
    gpus: Option<Gpus>,
}

static RUNTIME: OnceCell<Runtime> = OnceCell::new();

impl Runtime {
    /// Chooses as `cudppCreate` does, so that memory and tables end up on the same device.
    pub fn start(choice: DeviceChoice) -> Result<()> {
        RUNTIME.get_or_try_init(|| -> Result<_> {
            let gpus = match Device::choose(choice)?.ordinal() {
                Some(chosen) => Some(Gpus::new(Device::gpu_count()?, chosen)),
                None => None,
            };
            Ok(Self { gpus })
        })?;
        Ok(())
    }

    pub fn get() -> &'static Self {
        RUNTIME.get().expect("Java starts the runtime before it uses it")
    }

    /// Whether a program has begun to use the runtime, and that gives out the CPU's memory.
    pub fn started_on_cpu() -> bool {
        RUNTIME.get().is_some_and(|runtime| runtime.gpus.is_none())
    }

    pub fn device_count(&self) -> i32 {
        self.gpus.as_ref().map_or(1, Gpus::count)
    }

    pub fn current_device(&self) -> i32 {
        self.current_gpu().unwrap_or(0)
    }

    /// The calling thread's GPU, or `None` on the CPU.
    pub fn current_gpu(&self) -> Option<i32> {
        self.gpus.as_ref().map(Gpus::current)
    }

    /// Frees the memory and the events of the calling thread's device. Its context stays: other threads and libraries
    /// may be working in it, and the driver would unmap their pinned memory under them.
    pub fn reset(&self) {
        event::destroy_all(self.current_gpu());
        memory::free_all(self.current_gpu());
    }

    pub fn set_device(&self, ordinal: i32) -> Result<()> {
        self.check_ordinal(ordinal)?;
        if let Some(gpus) = &self.gpus {
            gpus.make_current(ordinal)?;
        }
        Ok(())
    }

    /// The free and the total bytes of the calling thread's device.
    pub fn memory_info(&self) -> Result<(u64, u64)> {
        if self.context()?.is_none() {
            let MemoryInfo { free, total, .. } = Device::cpu().memory_info()?;
            return Ok((free, total));
        }
        let (mut free, mut total) = (0, 0);
        // SAFETY: both are writable.
        unsafe { api::cuMemGetInfo_v2(&mut free, &mut total) }?;
        Ok((free as u64, total as u64))
    }

    pub fn synchronize(&self) -> Result<()> {
        if self.context()?.is_some() {
            context::synchronize()?;
        }
        Ok(())
    }

    /// Gives the calling thread a current context unless it has one, and returns it. The CPU has none.
    fn context(&self) -> Result<Option<Context>> {
        self.gpus.as_ref().map(Gpus::context).transpose()
    }

    fn check_ordinal(&self, ordinal: i32) -> Result<()> {
        let count = self.device_count();
        if (0..count).contains(&ordinal) {
            return Ok(());
        }
        Err(Error::new(error::INVALID_DEVICE, format!("there is no device {ordinal}: the last is {}", count - 1)))
    }
}
