//! Gets memory from the driver or the operating system, and gives it back.

use std::ffi::c_void;
use std::sync::Arc;

use jcuhash::HostBlock;
use jcuhash::extension::api;

use super::Result;
use super::context::{self, Context};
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
        let mut address = 0;
        // SAFETY: `address` is writable.
        unsafe { api::cuMemAlloc_v2(&mut address, bytes as usize) }?;
        Ok(Self::Gpu { address, context })
    }

    pub fn on_host(pages: Pages) -> Self {
        Self::Host { pages, pinned_in: None }
    }

    /// Pins pages of our own: the driver unmaps those that it allocates, under the feet of a Java buffer.
    /// `context` is the calling thread's.
    pub(super) fn pinned(context: Context, pages: Pages) -> Result<Self> {
        let flags = api::CU_MEMHOSTREGISTER_PORTABLE | api::CU_MEMHOSTREGISTER_DEVICEMAP;
        // SAFETY: the pages stay mapped until `drop` has unregistered them.
        unsafe { api::cuMemHostRegister_v2(pages.start(), pages.0.bytes(), flags) }?;
        Ok(Self::Host { pages, pinned_in: Some(context) })
    }

    pub fn address(&self) -> u64 {
        match self {
            Self::Gpu { address, .. } => *address,
            Self::Host { pages, .. } => pages.address(),
        }
    }

    /// The GPU in whose context it was allocated or pinned.
    pub fn gpu(&self) -> Option<i32> {
        match self {
            Self::Gpu { context, .. } => Some(context.device),
            Self::Host { pinned_in, .. } => pinned_in.map(|context| context.device),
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
            Self::Gpu { address, context } => context::release(*context, || {
                context::synchronize()?;
                // SAFETY: this is the allocation's only owner.
                Ok(unsafe { api::cuMemFree_v2(*address) }?)
            }),
            Self::Host { pages, pinned_in } => {
                if let Some(context) = pinned_in {
                    context::release(*context, || {
                        context::synchronize()?;
                        // SAFETY: `pinned` registered this address.
                        Ok(unsafe { api::cuMemHostUnregister(pages.start()) }?)
                    });
                }
                // A Java buffer may keep the addresses for long, so the memory behind them goes back now.
                // SAFETY: no Rust reference points into the pages; the buffer reads zeros from here on.
                unsafe { pages.0.discard() };
            }
        }
    }
}
