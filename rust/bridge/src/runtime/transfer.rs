//! Copies and fills of native memory.

use std::ptr;
use std::sync::Arc;

use jcuhash::extension::api;
use jcuhash::extension::pointer::{self, User};

use super::memory::{self, Allocation, Pointer};
use super::{Error, Result, Runtime};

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
    /// Another library's pinned memory may have another address on the GPU than `start`.
    device_address: u64,
    _held: Option<Arc<Allocation>>,
}

/// What a call does with memory.
#[derive(Clone, Copy, PartialEq)]
pub enum Use {
    Read,
    Write,
}

impl Runtime {
    pub fn span(&self, name: &str, pointer: Pointer, bytes: u64, usage: Use) -> Result<Span> {
        let (held, address) = (memory::find(name, pointer, bytes)?, pointer.address());
        let device_address = if held.is_some() { address } else { self.check_foreign(name, pointer, bytes, usage)? };
        let on_host = held.as_ref().is_some_and(|held| held.storage.cpu_can_reach());
        Ok(Span { start: Place { address, on_host }, device_address, _held: held })
    }

    /// Checks a table's values or another library's memory, which only the driver knows, and gives its address on the
    /// GPU. The check takes in the pointer's base, so that no offset leads into a neighbouring allocation.
    fn check_foreign(&self, name: &str, pointer: Pointer, bytes: u64, usage: Use) -> Result<u64> {
        let context = self.context()?.ok_or_else(|| memory::unknown(name))?;
        let address = pointer.base.checked_add_signed(pointer.offset).ok_or_else(|| memory::unknown(name))?;
        let first = address.min(pointer.base);
        let end = address.saturating_add(bytes).max(pointer.base.saturating_add(1));
        let reach = pointer::check_range(context, User::Driver, first, end - first, name)?;
        if usage == Use::Write && !reach.writable {
            return Err(Error::invalid(format!("{name} is memory that the GPU may only read")));
        }
        Ok(reach.address + (address - first))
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
        Ok(unsafe { api::cuMemcpy(target.address, source.address, bytes) }?)
    }

    pub fn fill(&self, pointer: Pointer, value: u8, bytes: u64) -> Result<()> {
        if bytes == 0 {
            return Ok(());
        }
        let span = self.span("mem", pointer, bytes, Use::Write)?;
        if span.start.on_host {
            self.synchronize()?;
            // SAFETY: the span holds `bytes` bytes.
            unsafe { ptr::write_bytes(span.start.address as *mut u8, value, bytes as usize) };
            return Ok(());
        }
        self.context()?;
        // SAFETY: the span holds `bytes` bytes, and freeing them waits for the GPU.
        Ok(unsafe { api::cuMemsetD8_v2(span.device_address, value, bytes as usize) }?)
    }
}
