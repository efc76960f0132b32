//! Copies and fills of native memory.

use std::ptr;
use std::sync::Arc;

use cudarc::driver::{result, sys};

use super::memory::{self, Allocation, Pointer};
use super::{Result, Runtime};

/// A place in memory, on the host or a GPU.
#[derive(Clone, Copy)]
pub struct Place {
    address: u64,
    on_host: bool,
}

impl Place {
    pub fn host(address: *const u8) -> Self {
        Self { address: address as u64, on_host: true }
    }

    pub fn plus(self, bytes: usize) -> Self {
        Self { address: self.address + bytes as u64, ..self }
    }
}

/// Bytes that have been checked, and that a `cudaFree` cannot take away while this lives.
pub struct Span {
    pub start: Place,
    _held: Option<Arc<Allocation>>,
}

impl Runtime {
    pub fn span(&self, name: &str, pointer: Pointer, bytes: u64) -> Result<Span> {
        let held = memory::find(name, pointer, bytes)?;
        if held.is_none() {
            // A table's values and other libraries' memory are known to the driver alone.
            let range = self.context()?.and_then(|_| driver_range(pointer.base));
            let (start, len) = range.ok_or_else(|| memory::unknown(name))?;
            pointer.check_within(name, bytes, start, len)?;
        }
        let on_host = held.as_ref().is_some_and(|held| held.storage.cpu_can_reach());
        Ok(Span { start: Place { address: pointer.address(), on_host }, _held: held })
    }

    /// Copies after the earlier work on the legacy default stream. Host memory is free for reuse on return.
    ///
    /// # Safety
    /// `source` must be readable and `target` writable for `bytes` bytes.
    pub unsafe fn copy(&self, target: Place, source: Place, bytes: usize) -> Result<()> {
        if target.on_host && source.on_host {
            self.synchronize()?;
            // SAFETY: the caller's promise.
            unsafe { ptr::copy(source.address as *const u8, target.address as *mut u8, bytes) };
            return Ok(());
        }
        self.context()?;
        // SAFETY: the caller's promise. Under unified addressing the driver knows where each address lies.
        Ok(unsafe { sys::cuMemcpy(target.address, source.address, bytes) }.result()?)
    }

    pub fn fill(&self, pointer: Pointer, value: u8, bytes: u64) -> Result<()> {
        if bytes == 0 {
            return Ok(());
        }
        let span = self.span("mem", pointer, bytes)?;
        if span.start.on_host {
            self.synchronize()?;
            // SAFETY: the span holds `bytes` bytes.
            unsafe { ptr::write_bytes(span.start.address as *mut u8, value, bytes as usize) };
            return Ok(());
        }
        self.context()?;
        // SAFETY: the span holds `bytes` bytes, and freeing them waits for the GPU.
        Ok(unsafe { result::memset_d8_sync(span.start.address, value, bytes as usize) }?)
    }
}

/// The start and the length of the driver's allocation that holds `address`.
fn driver_range(address: u64) -> Option<(u64, u64)> {
    let query = |attribute| {
        let mut value = 0u64;
        // SAFETY: both attributes are 64 bits wide, and the driver only looks the address up.
        unsafe { sys::cuPointerGetAttribute((&raw mut value).cast(), attribute, address) }.result().ok()?;
        Some(value)
    };
    let start = query(sys::CUpointer_attribute::CU_POINTER_ATTRIBUTE_RANGE_START_ADDR)?;
    Some((start, query(sys::CUpointer_attribute::CU_POINTER_ATTRIBUTE_RANGE_SIZE)?))
}
