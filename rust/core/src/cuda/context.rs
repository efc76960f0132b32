//! Finding the driver, a GPU and the CUDA context to work in.

use std::ffi::c_int;
use std::ptr::null_mut;
use std::sync::{Arc, Weak};

use cudarc::driver::sys::{self, CUcontext, CUresult};
use once_cell::sync::Lazy;
use parking_lot::Mutex;

use super::gpu::Gpu;
use super::nvidia::Nvidia;
use crate::{Error, Result};

/// CUDA 12.0, which came with driver 525.
const MIN_DRIVER_VERSION: c_int = 12000;

/// Turns a driver's code into an error with the driver's words.
pub fn check(code: CUresult, call: &str) -> Result<()> {
    code.result().map_err(|error| {
        let name = error.error_name().unwrap_or(c"an unknown error").to_string_lossy();
        let words = error.error_string().unwrap_or_default().to_string_lossy();
        Error::Device(format!("{call} failed with {name}: {words}"))
    })
}

/// Calls the driver, which `gpu_count` has found, and checks its code. The arguments must suit the function.
macro_rules! driver_call {
    ($function:ident($($argument:expr),* $(,)?)) => {
        // SAFETY: the driver is loaded, and callers pass handles that it gave out and pointers to live locals.
        $crate::cuda::context::check(unsafe { cudarc::driver::sys::$function($($argument),*) }, stringify!($function))
    };
}
pub(super) use driver_call;

struct Unusable {
    cause: Error,
    gpu_present: bool,
}

static GPU_COUNT: Lazy<std::result::Result<u32, Unusable>> = Lazy::new(|| {
    let no_gpu = |cause: &str| Unusable { cause: Error::Device(cause.into()), gpu_present: false };
    // SAFETY: this only tries to load the NVIDIA driver's library.
    if !unsafe { sys::is_culib_present() } {
        return Err(no_gpu("no NVIDIA driver is installed (libcuda.so.1 cannot be loaded)"));
    }
    // SAFETY: the library is there, and the flags must be 0.
    let started = unsafe { sys::cuInit(0) };
    let (mut version, mut count) = (0, 0);
    if started != CUresult::CUDA_ERROR_NO_DEVICE {
        check(started, "cuInit")
            .and_then(|()| driver_call!(cuDriverGetVersion(&mut version)))
            .and_then(|()| driver_call!(cuDeviceGetCount(&mut count)))
            .map_err(|cause| Unusable { cause, gpu_present: true })?;
    }
    if count == 0 {
        return Err(no_gpu("the NVIDIA driver sees no GPU (CUDA_ERROR_NO_DEVICE); is CUDA_VISIBLE_DEVICES set?"));
    }
    if version < MIN_DRIVER_VERSION {
        let cause =
            format!("the NVIDIA driver is for CUDA {}.{}; install 525 or newer", version / 1000, version % 1000 / 10);
        return Err(Unusable { cause: Error::Device(cause), gpu_present: true });
    }
    Ok(count as u32)
});

pub fn gpu_count() -> Result<u32> {
    GPU_COUNT.as_ref().copied().map_err(|unusable| unusable.cause.clone())
}

/// Whether there is a GPU, usable or not.
pub fn has_gpu() -> bool {
    GPU_COUNT.as_ref().map_or_else(|unusable| unusable.gpu_present, |_| true)
}

/// A context, which its owner may destroy or reset at any time.
#[derive(Clone, Copy)]
pub struct Context {
    handle: usize,
    /// Unlike the handle, never used again for another context.
    id: u64,
    pub device: c_int,
}

/// Keeps a context current on this thread until dropped.
pub struct Entered(());

impl Context {
    fn of(handle: CUcontext, device: c_int) -> Result<Context> {
        let mut id = 0;
        driver_call!(cuCtxGetId(handle, &mut id))?;
        Ok(Context { handle: handle as usize, id, device })
    }

    fn current() -> Result<Option<Context>> {
        let (mut handle, mut device) = (null_mut(), 0);
        driver_call!(cuCtxGetCurrent(&mut handle))?;
        // A destroyed context can still be current.
        if handle.is_null() || driver_call!(cuCtxGetDevice(&mut device)).is_err() {
            return Ok(None);
        }
        Ok(Context::of(handle, device).ok())
    }

    /// Retained for as long as the process lives, as the CUDA runtime has it.
    fn primary(device: c_int) -> Result<Context> {
        let mut handle = null_mut();
        driver_call!(cuDevicePrimaryCtxRetain(&mut handle, device))?;
        Context::of(handle, device)
    }

    fn is_primary(self) -> Result<bool> {
        let (mut flags, mut active) = (0, 0);
        driver_call!(cuDevicePrimaryCtxGetState(self.device, &mut flags, &mut active))?;
        Ok(active != 0 && Context::primary(self.device)?.id == self.id)
    }

    pub fn enter(self) -> Result<Entered> {
        let gone = || Error::Device("the CUDA context of this table or column has been destroyed".into());
        let now = Context::of(self.handle as CUcontext, self.device).map_err(|_| gone())?;
        if now.id != self.id {
            return Err(gone());
        }
        driver_call!(cuCtxPushCurrent_v2(self.handle as CUcontext)).map(Entered)
    }
}

impl Drop for Entered {
    fn drop(&mut self) {
        let _ = driver_call!(cuCtxPopCurrent_v2(&mut null_mut()));
    }
}

/// The contexts in use. The kernels stay loaded in a primary context, and in any other only while it has a device.
static OPENED: Mutex<Vec<Opened>> = Mutex::new(Vec::new());

struct Opened {
    context_id: u64,
    gpu: Weak<Gpu>,
    _pinned: Option<Arc<Gpu>>,
}

/// The thread's current context if it is on the GPU of this number, or on any for `None`; else the primary context.
pub fn open(ordinal: Option<u32>) -> Result<Arc<Gpu>> {
    let count = gpu_count()?;
    let wanted = ordinal.unwrap_or(0);
    if wanted >= count {
        return Err(Error::Device(format!("there is no GPU {wanted}: the NVIDIA driver sees {count}")));
    }
    let mut device = 0;
    driver_call!(cuDeviceGet(&mut device, wanted as c_int))?;
    let current = Context::current()?.filter(|current| ordinal.is_none() || current.device == device);
    let context = current.map_or_else(|| Context::primary(device), Ok)?;

    let mut opened = OPENED.lock();
    opened.retain(|entry| entry.gpu.strong_count() > 0);
    if let Some(gpu) =
        opened.iter().filter(|entry| entry.context_id == context.id).find_map(|entry| entry.gpu.upgrade())
    {
        return Ok(gpu);
    }
    let gpu = Gpu::new(Arc::new(Nvidia::load(context)?));
    let _pinned = context.is_primary()?.then(|| gpu.clone());
    opened.push(Opened { context_id: context.id, gpu: Arc::downgrade(&gpu), _pinned });
    Ok(gpu)
}
