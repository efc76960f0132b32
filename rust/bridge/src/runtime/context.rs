//! Which context a thread works in. As in the CUDA runtime, a thread's device is that of its current context, and
//! a thread without one gets a primary context at its first call that needs one.

use std::ptr;

use cudarc::driver::{result, sys};
use once_cell::sync::OnceCell;

use super::Result;

#[derive(Clone, Copy)]
pub struct Context(sys::CUcontext);

// SAFETY: the driver lets any thread use any context.
unsafe impl Send for Context {}
// SAFETY: as above.
unsafe impl Sync for Context {}

impl Context {
    /// Frees something of this context's from any thread, whose own context stays as it was. The caller is a
    /// destructor, so a failure can only be logged.
    pub fn release(self, free: impl FnOnce() -> Result<()>) {
        if let Err(error) = self.run(free) {
            crate::diagnostics::log_failure(format_args!("cannot free a CUDA resource: {}", error.cause));
        }
    }

    fn run(self, work: impl FnOnce() -> Result<()>) -> Result<()> {
        // SAFETY: the driver gave out this context.
        unsafe { sys::cuCtxPushCurrent_v2(self.0) }.result()?;
        let outcome = work();
        let mut popped = ptr::null_mut();
        // SAFETY: `popped` is writable, and the push above is undone.
        unsafe { sys::cuCtxPopCurrent_v2(&mut popped) }.result()?;
        outcome
    }
}

pub struct Gpus {
    /// By ordinal. Each is retained at its first use, and for the life of the process.
    primary_contexts: Vec<OnceCell<Context>>,
    /// The device of a thread that has no context.
    chosen: i32,
}

impl Gpus {
    pub fn new(count: u32, chosen: u32) -> Self {
        Self { primary_contexts: vec![OnceCell::new(); count as usize], chosen: chosen as i32 }
    }

    pub fn count(&self) -> i32 {
        self.primary_contexts.len() as i32
    }

    pub fn current(&self) -> Result<i32> {
        if result::ctx::get_current()?.is_none() {
            return Ok(self.chosen);
        }
        let mut device = 0;
        // SAFETY: `device` is writable.
        unsafe { sys::cuCtxGetDevice(&mut device) }.result()?;
        // A `CUdevice` is the ordinal.
        Ok(device)
    }

    pub fn make_current(&self, ordinal: i32) -> Result<Context> {
        let context = *self.primary_contexts[ordinal as usize].get_or_try_init(|| {
            let device = result::device::get(ordinal)?;
            // SAFETY: the driver gave out this device.
            unsafe { result::primary_ctx::retain(device) }.map(Context)
        })?;
        // SAFETY: the context is retained.
        unsafe { result::ctx::set_current(context.0) }?;
        Ok(context)
    }

    pub fn context(&self) -> Result<Context> {
        match result::ctx::get_current()? {
            Some(current) => Ok(Context(current)),
            None => self.make_current(self.chosen),
        }
    }
}
