//! Makes a CUDA context current, frees its resources and waits for its work.

use jcuhash::extension::{Context, Primary, api};

use super::error::Result;

/// Makes a GPU's primary context the calling thread's.
pub fn make_primary_current(ordinal: i32) -> Result<Context> {
    let context = Primary::retain(ordinal)?.keep();
    context.make_current()?;
    Ok(context)
}

/// Runs `free` in `context`, from any thread, and then restores the thread's own context. The caller is a destructor,
/// so a failure can only be logged.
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
