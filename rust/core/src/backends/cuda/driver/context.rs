//! CUDA contexts: finding them, and working in one without disturbing the caller's.

use std::cell::Cell;
use std::ffi::{c_int, c_uint};
use std::mem;
use std::ptr::null_mut;

use parking_lot::Mutex;

use super::api::{self, CUcontext, CUstreamCaptureMode, Failure, driver_call};
use crate::error::{Error, Result};

/// A context, which its owner may destroy or reset at any time.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Context {
    handle: usize,
    /// Unique to this context, whereas the driver may reuse the handle.
    id: u64,
    /// The `CUdevice`, which is the GPU's ordinal.
    pub device: c_int,
}

/// Keeps a context current on this thread until dropped.
pub struct Entered {
    /// The thread's own `CUstreamCaptureMode`; `None` if we had entered the context already.
    capture_mode: Option<c_uint>,
    outer: Option<Context>,
}

thread_local! {
    /// The context that this thread has entered last, and not left.
    static ENTERED: Cell<Option<Context>> = const { Cell::new(None) };
}

impl Context {
    fn of(handle: CUcontext, device: c_int) -> std::result::Result<Context, Failure> {
        let mut id = 0;
        // SAFETY: the driver gave out the handle, and `id` is a live local.
        unsafe { api::cuCtxGetId(handle, &mut id) }?;
        Ok(Context { handle: handle as usize, id, device })
    }

    /// The calling thread's context, or `None` if it has none or the context has been destroyed.
    pub fn current() -> Option<Context> {
        let (mut handle, mut device) = (null_mut(), 0);
        driver_call!(cuCtxGetCurrent(&mut handle)).ok().filter(|()| !handle.is_null())?;
        driver_call!(cuCtxGetDevice(&mut device)).ok()?;
        Context::of(handle, device).ok()
    }

    /// Makes this the calling thread's current context from now on.
    #[cfg(feature = "extension")]
    pub fn make_current(self) -> std::result::Result<(), Failure> {
        // SAFETY: the driver gave out the handle.
        unsafe { api::cuCtxSetCurrent(self.handle as CUcontext) }
    }

    /// Whether its owner has neither destroyed nor reset it.
    pub fn exists(self) -> bool {
        Context::of(self.handle as CUcontext, self.device) == Ok(self)
    }

    /// While another stream is being captured into a graph, CUDA by default forbids allocating and waiting, and ruins
    /// the capture of a program that tries. Our work is no part of any graph, so this also lifts that ban.
    pub fn enter(self) -> Result<Entered> {
        if ENTERED.get() == Some(self) {
            return Ok(Entered { capture_mode: None, outer: Some(self) });
        }
        if !self.exists() {
            return Err(Error::Device("the CUDA context of this table or column has been destroyed or reset".into()));
        }
        driver_call!(cuCtxPushCurrent_v2(self.handle as CUcontext))?;
        let mut entered = Entered { capture_mode: None, outer: ENTERED.replace(Some(self)) };
        let mode = entered.capture_mode.insert(CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_RELAXED as c_uint);
        driver_call!(cuThreadExchangeStreamCaptureMode(mode))?;
        Ok(entered)
    }
}

impl Drop for Entered {
    fn drop(&mut self) {
        ENTERED.set(self.outer);
        if let Some(mode) = &mut self.capture_mode {
            let _ = driver_call!(cuThreadExchangeStreamCaptureMode(mode));
            let _ = driver_call!(cuCtxPopCurrent_v2(&mut null_mut()));
        }
    }
}

/// A reference to a GPU's primary context. Dropping the last reference frees the GPU for other processes.
pub struct Primary(pub(crate) Context);

impl Primary {
    /// Creates the context if need be.
    pub fn retain(device: c_int) -> std::result::Result<Primary, Failure> {
        let mut handle = null_mut();
        // SAFETY: `handle` is a live local, and the driver checks the device.
        unsafe { api::cuDevicePrimaryCtxRetain(&mut handle, device) }?;
        Context::of(handle, device).map(Primary)
    }

    /// The reference to `context`, if that is a primary one.
    pub(crate) fn of(context: Context) -> Option<Primary> {
        let (mut flags, mut active) = (0, 0);
        driver_call!(cuDevicePrimaryCtxGetState(context.device, &mut flags, &mut active)).ok()?;
        (active != 0).then(|| Primary::retain(context.device).ok())?.filter(|primary| primary.0 == context)
    }

    /// Keeps the context for as long as the process lives, as the CUDA runtime does.
    pub fn keep(self) -> Context {
        static KEPT: Mutex<Vec<Context>> = Mutex::new(Vec::new());
        let (context, mut kept) = (self.0, KEPT.lock());
        if !kept.contains(&context) {
            // Any context kept earlier for this GPU has been reset, so forget it.
            kept.retain(|other| other.device != context.device);
            kept.push(context);
            mem::forget(self);
        }
        context
    }
}

impl Drop for Primary {
    fn drop(&mut self) {
        let _ = driver_call!(cuDevicePrimaryCtxRelease_v2(self.0.device));
    }
}
