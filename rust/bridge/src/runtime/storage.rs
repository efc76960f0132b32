//! Gets memory from the driver or the operating system, and gives it back.

use std::ffi::c_void;
use std::sync::Arc;

use cudarc::driver::{result, sys};
use jcuhash::HostBlock;

use super::Result;
use super::context::Context;
use crate::registry::Registered;

/// Host addresses, which stay mapped while any clone lives.
#[derive(Clone)]
pub struct Pages(Arc<HostBlock>);

impl Registered for Pages {
    const NOUN: &'static str = "pages";
}

impl Pages {
    pub fn map(bytes: u64) -> jcuhash::Result<Self> {
        jcuhash::allocate_pages(bytes).map(|block| Self(Arc::new(block)))
    }

    pub fn address(&self) -> u64 {
        self.0.address()
    }

    fn start(&self) -> *mut c_void {
        self.address() as *mut c_void
    }
}

pub enum Storage {
    Gpu { address: u64, context: Context },
    Host { pages: Pages, pinned_in: Option<Context> },
}

impl Storage {
    /// `context` is the calling thread's.
    pub(super) fn on_gpu(context: Context, bytes: u64) -> Result<Self> {
        // SAFETY: the memory is handed on as an address, and never read as a Rust value.
        let address = unsafe { result::malloc_sync(bytes as usize) }?;
        Ok(Self::Gpu { address, context })
    }

    pub fn on_host(pages: Pages) -> Self {
        Self::Host { pages, pinned_in: None }
    }

    /// Pins pages of our own: the driver unmaps those that it allocates, under the feet of a Java buffer.
    /// `context` is the calling thread's.
    pub(super) fn pinned(context: Context, pages: Pages) -> Result<Self> {
        let flags = sys::CU_MEMHOSTREGISTER_PORTABLE | sys::CU_MEMHOSTREGISTER_DEVICEMAP;
        // SAFETY: the pages stay mapped until `drop` has unregistered them.
        unsafe { sys::cuMemHostRegister_v2(pages.start(), pages.0.bytes(), flags) }.result()?;
        Ok(Self::Host { pages, pinned_in: Some(context) })
    }

    pub fn address(&self) -> u64 {
        match self {
            Self::Gpu { address, .. } => *address,
            Self::Host { pages, .. } => pages.address(),
        }
    }

    pub fn cpu_can_reach(&self) -> bool {
        matches!(self, Self::Host { .. })
    }

    pub fn gpu_can_reach(&self) -> bool {
        !matches!(self, Self::Host { pinned_in: None, .. })
    }
}

impl Drop for Storage {
    /// Waits for the GPU first, because a retrieve that has returned may still be using the memory.
    fn drop(&mut self) {
        match self {
            Self::Gpu { address, context } => context.release(|| {
                result::ctx::synchronize()?;
                // SAFETY: this is the allocation's only owner.
                Ok(unsafe { result::free_sync(*address) }?)
            }),
            Self::Host { pages, pinned_in } => {
                if let Some(context) = pinned_in {
                    context.release(|| {
                        result::ctx::synchronize()?;
                        // SAFETY: `pinned` registered this address.
                        Ok(unsafe { sys::cuMemHostUnregister(pages.start()) }.result()?)
                    });
                }
                // A Java buffer may keep the addresses for long, so the memory behind them goes back now.
                // SAFETY: no Rust reference points into the pages; the buffer reads zeros from here on.
                unsafe { pages.0.discard() };
            }
        }
    }
}
