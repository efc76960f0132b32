//! Owned memory, and how much of it there is.

use std::any::Any;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use super::span::{Reach, Span};
use crate::error::Result;

/// How much memory a device has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MemoryInfo {
    /// The bytes that this process may still take.
    pub free: u64,
    /// The total bytes. On the host, only those that this process may use.
    pub total: u64,
}

/// How long an allocation is meant to live.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lifetime {
    /// Part of a table or column. It counts towards the device's bytes in use.
    Kept,
    /// Used within one call.
    Scratch,
}

/// An allocation of unspecified contents, aligned to 64 bytes and freed when dropped.
pub struct Buffer {
    address: u64,
    bytes: u64,
    reach: Reach,
    _owner: Box<dyn Any + Send + Sync>,
}

impl Buffer {
    /// # Safety
    /// The memory is aligned, initialised and this buffer's alone until `owner` is dropped.
    pub(crate) unsafe fn new(address: u64, bytes: u64, owner: impl Any + Send + Sync) -> Buffer {
        #[cfg(feature = "testing")]
        let owner = (owner, super::faults::Metered::new(bytes));
        Buffer { address, bytes, reach: Reach::Device, _owner: Box::new(owner) }
    }

    /// # Safety
    /// As for `new`, and the memory is what [`Reach::HostAndGpu`] says.
    pub(crate) unsafe fn new_mapped(address: u64, bytes: u64, owner: impl Any + Send + Sync) -> Buffer {
        // SAFETY: the caller's promise.
        Buffer { reach: Reach::HostAndGpu, ..unsafe { Buffer::new(address, bytes, owner) } }
    }

    /// # Safety
    /// As for `new`.
    pub(super) unsafe fn new_on_host(address: u64, bytes: u64, owner: impl Any + Send + Sync) -> Buffer {
        // SAFETY: the caller's promise.
        Buffer { reach: Reach::OnlyHost, ..unsafe { Buffer::new(address, bytes, owner) } }
    }

    /// The same memory, and a guard that keeps it from being freed.
    pub(crate) fn with_guard(self) -> (Buffer, Arc<dyn Any + Send + Sync>) {
        let guard: Arc<dyn Any + Send + Sync> = Arc::new(self._owner);
        (Buffer { _owner: Box::new(guard.clone()), ..self }, guard)
    }

    /// Its length.
    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    /// The bytes from number `from` on.
    pub fn at(&self, from: u64) -> Span<'_> {
        // SAFETY: the promise made to `new`.
        unsafe { Span::new(self.address, self.bytes, 1) }.with_reach(self.reach).skip(from)
    }

    /// The start of the buffer, as `len` elements of `width` bytes.
    pub fn span(&self, len: u64, width: u32) -> Span<'_> {
        self.at(0).cast(len, width)
    }
}

/// Gives buffers of so many bytes.
pub type Allocator = Arc<dyn Fn(u64) -> Result<Buffer> + Send + Sync>;

/// Elements together with the buffer that holds them.
pub struct Array {
    pub(crate) buffer: Buffer,
    pub(crate) len: u64,
    pub(crate) width: u32,
}

impl Array {
    /// One without elements, which belongs to no device.
    pub(crate) fn empty(width: u32) -> Array {
        Array { buffer: Buffer { address: 0, bytes: 0, reach: Reach::Device, _owner: Box::new(()) }, len: 0, width }
    }

    /// The elements.
    pub fn span(&self) -> Span<'_> {
        self.buffer.span(self.len, self.width)
    }

    /// Forgets the elements from `len` on, and keeps their memory.
    pub fn truncate(&mut self, len: u64) {
        self.len = self.len.min(len);
    }
}

/// Keys and as many values.
pub struct Pairs {
    pub keys: Array,
    pub values: Array,
}

impl Pairs {
    pub fn len(&self) -> u64 {
        self.keys.len
    }

    pub fn truncate(&mut self, len: u64) {
        self.keys.truncate(len);
        self.values.truncate(len);
    }
}

/// Counts the bytes of a device's [`Lifetime::Kept`] allocations.
#[derive(Clone, Default)]
pub struct Usage(Arc<AtomicU64>);

/// One allocation's share of a [`Usage`], until dropped.
pub struct Charge(Usage, u64);

impl Usage {
    pub fn bytes(&self) -> u64 {
        self.0.load(Ordering::Relaxed)
    }

    pub fn charge(&self, bytes: u64) -> Charge {
        self.0.fetch_add(bytes, Ordering::Relaxed);
        Charge(self.clone(), bytes)
    }
}

impl Drop for Charge {
    fn drop(&mut self) {
        self.0.0.fetch_sub(self.1, Ordering::Relaxed);
    }
}
