//! Copies and fills of native memory.

use std::marker::PhantomData;
use std::ptr;
use std::sync::Arc;

use jcuhash::extension::api;
use jcuhash::extension::pointer::{self, User};

use super::error::{Error, Result};
use super::memory::{self, Allocation, Pointer};
use super::runtime::Runtime;

/// Bytes on the host or a GPU that are known to exist, so that copying or filling them is safe.
pub struct Span<'a> {
    address: u64,
    /// The same bytes as the GPU sees them. It differs from `address` only for memory that another library has pinned.
    device_address: u64,
    len: usize,
    on_host: bool,
    /// Keeps the memory while the span lives, even past `cudaFree`.
    _held: Option<Arc<Allocation>>,
    _borrowed: PhantomData<&'a mut [u8]>,
}

impl<'a> Span<'a> {
    pub fn of(bytes: &'a mut [u8]) -> Self {
        // SAFETY: the span borrows the slice.
        unsafe { Self::on_host(bytes.as_mut_ptr(), bytes.len()) }
    }

    /// # Safety
    /// The `len` bytes at `start` stay readable for `'a`, and writable too if the span is used as a target.
    pub unsafe fn on_host(start: *mut u8, len: usize) -> Self {
        let address = start as u64;
        Self { address, device_address: address, len, on_host: true, _held: None, _borrowed: PhantomData }
    }

    pub fn slice(&self, at: usize, len: usize) -> Span<'_> {
        assert!(at <= self.len && len <= self.len - at);
        let (address, device_address) = (self.address + at as u64, self.device_address + at as u64);
        Span { address, device_address, len, _held: None, ..*self }
    }
}

/// What a call does with memory.
#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    Read,
    Write,
}

impl Runtime {
    /// Checks `bytes` bytes at a pointer from Java. `name` is the argument's, for messages.
    pub fn span(&self, name: &str, pointer: Pointer, bytes: u64, access: Access) -> Result<Span<'static>> {
        let (held, address) = (memory::find(name, pointer, bytes)?, pointer.address());
        let device_address = if held.is_some() { address } else { self.check_foreign(name, pointer, bytes, access)? };
        let on_host = held.as_ref().is_some_and(|held| held.storage.cpu_can_reach());
        Ok(Span { address, device_address, len: bytes as usize, on_host, _held: held, _borrowed: PhantomData })
    }

    /// Asks the driver about memory that is not tracked here: a table's values, or another library's. Returns its
    /// address on the GPU. The checked range includes the pointer's base, so no offset leads into another allocation.
    fn check_foreign(&self, name: &str, pointer: Pointer, bytes: u64, access: Access) -> Result<u64> {
        let context = self.context()?.ok_or_else(|| memory::unknown(name))?;
        let address = pointer.base.checked_add_signed(pointer.offset).ok_or_else(|| memory::unknown(name))?;
        let first = address.min(pointer.base);
        let end = address.saturating_add(bytes).max(pointer.base.saturating_add(1));
        let reach = pointer::check_range(context, User::Driver, first, end - first, name)?;
        if access == Access::Write && !reach.writable {
            return Err(Error::invalid(format!("{name} is memory that the GPU may only read")));
        }
        Ok(reach.address + (address - first))
    }

    /// Copies after the earlier work on the legacy default stream. Host memory is free for reuse on return.
    pub fn copy(&self, target: &Span, source: &Span) -> Result<()> {
        assert_eq!(target.len, source.len);
        if target.on_host && source.on_host {
            self.synchronize()?;
            // SAFETY: both spans hold this many bytes.
            unsafe { ptr::copy(source.address as *const u8, target.address as *mut u8, source.len) };
            return Ok(());
        }
        self.context()?;
        // SAFETY: both spans hold this many bytes. Under unified addressing the driver knows where each lies.
        Ok(unsafe { api::cuMemcpy(target.address, source.address, source.len) }?)
    }

    pub fn fill(&self, pointer: Pointer, value: u8, bytes: u64) -> Result<()> {
        if bytes == 0 {
            return Ok(());
        }
        let span = self.span("mem", pointer, bytes, Access::Write)?;
        if span.on_host {
            self.synchronize()?;
            // SAFETY: the span holds this many bytes.
            unsafe { ptr::write_bytes(span.address as *mut u8, value, span.len) };
            return Ok(());
        }
        self.context()?;
        // SAFETY: the span holds this many bytes, and freeing them waits for the GPU.
        Ok(unsafe { api::cuMemsetD8_v2(span.device_address, value, span.len) }?)
    }
}
