//! The runtime's devices, and which of them a thread works on. As in the CUDA runtime, a thread's device is that of its
//! current context, and a thread without one gets a primary context at its first call that needs one.

use jcuhash::extension::{Context, api};
use jcuhash::{Device, DeviceChoice, MemoryInfo};
use once_cell::sync::OnceCell;

use super::context;
use super::error::{self, Error, Result};

/// The devices that a program sees: all the GPUs, or else the CPU alone.
pub struct Runtime {
    gpus: Option<Gpus>,
}

struct Gpus {
    count: i32,
    /// The device of a thread that has no context.
    chosen: i32,
}

static RUNTIME: OnceCell<Runtime> = OnceCell::new();

impl Runtime {
    /// Chooses as `cudppCreate` does, so that memory and tables end up on the same device.
    pub fn start(choice: DeviceChoice) -> Result<()> {
        RUNTIME.get_or_try_init(|| -> Result<_> {
            let gpus = match Device::choose(choice)?.ordinal() {
                Some(chosen) => Some(Gpus { count: Device::gpu_count()? as i32, chosen: chosen as i32 }),
                None => None,
            };
            Ok(Self { gpus })
        })?;
        Ok(())
    }

    pub fn get() -> &'static Self {
        RUNTIME.get().expect("Java starts the runtime before it uses it")
    }

    /// Whether the program has started the runtime, and the runtime chose the CPU.
    pub fn started_on_cpu() -> bool {
        RUNTIME.get().is_some_and(|runtime| runtime.gpus.is_none())
    }

    pub fn device_count(&self) -> i32 {
        self.gpus.as_ref().map_or(1, |gpus| gpus.count)
    }

    pub fn current_device(&self) -> i32 {
        self.current_gpu().unwrap_or(0)
    }

    /// The calling thread's GPU, or `None` on the CPU.
    pub fn current_gpu(&self) -> Option<i32> {
        self.gpus.as_ref().map(|gpus| Context::current().map_or(gpus.chosen, |context| context.device))
    }

    pub fn set_device(&self, ordinal: i32) -> Result<()> {
        self.gpu(ordinal)?.map(context::make_primary_current).transpose()?;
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
    pub fn context(&self) -> Result<Option<Context>> {
        let Some(gpus) = &self.gpus else { return Ok(None) };
        Context::current().map_or_else(|| context::make_primary_current(gpus.chosen), Ok).map(Some)
    }

    /// Checks a device's ordinal, and returns it as the driver's `CUdevice`, or `None` on the CPU.
    pub fn gpu(&self, ordinal: i32) -> Result<Option<i32>> {
        let count = self.device_count();
        if (0..count).contains(&ordinal) {
            return Ok(self.gpus.as_ref().map(|_| ordinal));
        }
        Err(Error::new(error::INVALID_DEVICE, format!("there is no device {ordinal}: the last is {}", count - 1)))
    }
}
