//! Untyped memory on one device: what the back ends allocate, read and write.

use std::any::Any;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use crate::Result;
use crate::error::require;

/// `len` elements of `width` bytes in a device's memory, aligned to `width`. It owns nothing: whoever makes one
/// keeps the memory alive while a back end works on it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Span {
    /// Of the first element.
    pub address: u64,
    /// In elements.
    pub len: u64,
    /// 1, 4 or 8; or 0 for the values of a set, which take no memory.
    pub width: u32,
}

impl Span {
    /// A caller's memory, unless it cannot be any. `name` is for the error.
    pub fn checked(address: u64, len: u64, width: u32, name: &str) -> Result<Span> {
        if len == 0 {
            return Ok(Span { address: 0, len, width });
        }
        require!(address != 0, "{name} is a null pointer");
        require!(
            address.is_multiple_of(width.into()),
            "the address of {name} ({address:#x}) is not a multiple of {width}"
        );
        let end = len.checked_mul(width.into()).and_then(|bytes| address.checked_add(bytes));
        require!(
            end.is_some_and(|end| end <= i64::MAX as u64),
            "{name} cannot hold that many rows: no memory is so long"
        );
        Ok(Span { address, len, width })
    }

    pub(crate) fn bytes(self) -> u64 {
        self.len * u64::from(self.width)
    }

    /// `len` of the elements, from number `from` on.
    pub fn slice(self, from: u64, len: u64) -> Span {
        assert!(from + len <= self.len, "a slice lies within its span");
        Span { address: self.address + from * u64::from(self.width), len, width: self.width }
    }

    /// Consecutive slices of the given lengths.
    pub fn split(self, lens: impl IntoIterator<Item = u64>) -> impl Iterator<Item = Span> {
        lens.into_iter().scan(0, move |from, len| Some(self.slice(std::mem::replace(from, *from + len), len)))
    }

    pub(crate) fn overlaps(self, other: Span) -> bool {
        self.address.max(other.address) < (self.address + self.bytes()).min(other.address + other.bytes())
    }
}

/// How a device reaches a caller's memory.
#[derive(Clone, Copy, Debug)]
pub struct Reach {
    /// Of the first byte. Pinned host memory may have another address on the device than on the host.
    pub address: u64,
    pub writable: bool,
}

/// How long an allocation is meant to live.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lifetime {
    /// Part of a table or column. It counts towards the device's bytes in use.
    Kept,
    /// Used within one call. A back end may take it from a pool.
    Scratch,
}

/// An allocation of unspecified contents, aligned to 64 bytes and given back when dropped.
pub struct Buffer {
    address: u64,
    bytes: u64,
    _owner: Box<dyn Any + Send + Sync>,
}

impl Buffer {
    /// Wraps memory that stays valid until `owner` is dropped.
    pub fn new(address: u64, bytes: u64, owner: impl Any + Send + Sync) -> Buffer {
        #[cfg(feature = "testing")]
        let owner = (owner, crate::testing::allocation_token());
        Buffer { address, bytes, _owner: Box::new(owner) }
    }

    pub fn address(&self) -> u64 {
        self.address
    }

    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    /// The start of the buffer, as `len` elements of `width` bytes.
    pub fn span(&self, len: u64, width: u32) -> Span {
        let span = Span { address: self.address, len, width };
        assert!(span.bytes() <= self.bytes, "a span lies within its buffer");
        span
    }
}

/// Elements together with the buffer that holds them.
pub struct Array {
    /// The elements.
    pub span: Span,
    pub(crate) buffer: Buffer,
}

impl Array {
    /// Forgets the elements from `len` on, and keeps their memory.
    pub fn truncate(&mut self, len: u64) {
        self.span = self.span.slice(0, len);
    }
}

/// Keys and as many values.
pub struct Pairs {
    pub keys: Array,
    pub values: Array,
}

impl Pairs {
    pub fn len(&self) -> u64 {
        self.keys.span.len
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
