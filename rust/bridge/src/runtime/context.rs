//! Which context a thread works in. As in the CUDA runtime, a thread's device is that of its current context, and
//! a thread without one gets a primary context at its first call that needs one.

pub use jcuhash::extension::Context;
use jcuhash::extension::{Primary, api};

use super::Result;

/// Frees something of a context's from any thread, whose own context stays as it was. The caller is a destructor, so
/// a failure can only be logged.
pub fn release(context: Context, free: impl FnOnce() -> Result<()>) {
    // A context that is gone has taken its resources with it.
    if let Ok(_entered) = context.enter()
        && let Err(error) = free()
    {
        crate::diagnostics::log_failure(format_args!("cannot free a CUDA resource: {}", error.cause));
    }
}

/// Waits for all work in the current context.
pub fn synchronize() -> Result<()> {
    // SAFETY: it takes no arguments, and fails without a context.
    Ok(unsafe { api::cuCtxSynchronize() }?)
}

pub struct Gpus {
    count: i32,
    /// The device of a thread that has no context.
    chosen: i32,
}

impl Gpus {
    pub fn new(count: u32, chosen: u32) -> Self {
        Self { count: count as i32, chosen: chosen as i32 }
    }

    pub fn count(&self) -> i32 {
        self.count
    }

    pub fn current(&self) -> i32 {
        Context::current().map_or(self.chosen, |context| context.device)
    }

    pub fn make_current(&self, ordinal: i32) -> Result<Context> {
        let context = Primary::retain(ordinal)?.keep();
        context.make_current()?;
        Ok(context)
    }

    pub fn context(&self) -> Result<Context> {
        Context::current().map_or_else(|| self.make_current(self.chosen), Ok)
    }
}
