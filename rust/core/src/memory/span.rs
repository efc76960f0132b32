//! Borrowed memory.

use std::marker::PhantomData;

use bytemuck::Pod;

use crate::error::{Result, require};

const WIDEST_UNIT: u32 = 16;

/// Elements of 1, 2, 4, 8 or 16 bytes in a device's memory, aligned to their width and live for `'a`. The values of a set
/// have width 0 and take no memory. Vectors have any width, and are aligned only to their numbers.
#[derive(Clone, Copy, Debug, Default)]
pub struct Span<'a> {
    address: u64,
    len: u64,
    width: u32,
    writable: bool,
    reach: Reach,
    memory: PhantomData<&'a ()>,
}

/// Who can use some memory.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Reach {
    /// The device of the call that has it.
    #[default]
    Device,
    /// It is *mapped*: our own memory on the host, which a GPU reaches at the same address.
    HostAndGpu,
    /// It is the host's own, and would ruin the context of a kernel that touched it.
    OnlyHost,
}

impl<'a> Span<'a> {
    /// # Safety
    /// The memory is aligned, and for `'a` live and initialised. It is writable, or the span is made read-only.
    pub(crate) unsafe fn new(address: u64, len: u64, width: u32) -> Span<'a> {
        Span { address, len, width, writable: true, reach: Reach::Device, memory: PhantomData }
    }

    /// Like `new`, for a user's address: refuses one that is null, misaligned or out of range. `name` is for the error.
    ///
    /// # Safety
    /// For `'a` the memory is live and initialised.
    pub(crate) unsafe fn checked(address: u64, len: u64, width: u32, name: &str) -> Result<Span<'a>> {
        if len > 0 {
            require!(address != 0, "{name} is a null pointer");
            let aligned = address.is_multiple_of(width.into());
            require!(aligned, "the address of {name} ({address:#x}) is not a multiple of {width}");
            let end = len.checked_mul(width.into()).and_then(|bytes| address.checked_add(bytes));
            require!(
                end.is_some_and(|end| end <= i64::MAX as u64),
                "{name} cannot hold that many rows: no memory is so long"
            );
        }
        // SAFETY: the caller's promise, and the checks.
        Ok(unsafe { Span::new(if len == 0 { 0 } else { address }, len, width) })
    }

    pub(crate) fn of<T: Pod>(elements: &'a [T]) -> Span<'a> {
        // SAFETY: it is a slice.
        let span = unsafe { Span::new(elements.as_ptr() as u64, elements.len() as u64, size_of::<T>() as u32) };
        span.read_only(true).with_reach(Reach::OnlyHost)
    }

    pub(crate) fn of_mut<T: Pod>(elements: &'a mut [T]) -> Span<'a> {
        // SAFETY: it is a slice, and any bits are a `T`.
        let span = unsafe { Span::new(elements.as_mut_ptr() as u64, elements.len() as u64, size_of::<T>() as u32) };
        span.with_reach(Reach::OnlyHost)
    }

    /// A span of the same length and width 0: the values that go with a set's keys.
    #[cfg(feature = "extension")]
    pub(crate) fn no_values(self) -> Span<'a> {
        Span { address: 0, width: 0, writable: true, ..self }
    }

    pub(crate) fn read_only(self, read_only: bool) -> Span<'a> {
        Span { writable: self.writable && !read_only, ..self }
    }

    pub(super) fn with_reach(self, reach: Reach) -> Span<'a> {
        Span { reach, ..self }
    }

    pub(crate) fn is_mapped(self) -> bool {
        self.reach == Reach::HostAndGpu
    }

    pub(crate) fn is_only_on_host(self) -> bool {
        self.reach == Reach::OnlyHost && self.bytes() > 0
    }

    /// The address of the first element.
    pub fn address(self) -> u64 {
        self.address
    }

    /// The number of elements.
    #[expect(clippy::len_without_is_empty, reason = "lengths are compared like any other count")]
    pub fn len(self) -> u64 {
        self.len
    }

    /// The bytes of one element.
    pub fn width(self) -> u32 {
        self.width
    }

    pub(crate) fn bytes(self) -> u64 {
        self.len * u64::from(self.width)
    }

    /// The bytes that a number of one of its rows needs.
    pub(crate) fn row_number_width(self) -> u32 {
        if self.len() < u32::MAX.into() { 4 } else { 8 }
    }

    pub(crate) fn is_writable(self) -> bool {
        self.writable || self.bytes() == 0
    }

    /// `len` of the elements, from number `from` on.
    pub fn slice(self, from: u64, len: u64) -> Span<'a> {
        assert!(from <= self.len && len <= self.len - from, "a slice lies within its span");
        Span { address: self.address + from * u64::from(self.width), len, ..self }
    }

    /// The elements from number `from` on.
    pub fn skip(self, from: u64) -> Span<'a> {
        self.slice(from, self.len - from)
    }

    /// The first `len` elements of another width in the same memory.
    pub(crate) fn cast(self, len: u64, width: u32) -> Span<'a> {
        let cast = Span { len, width, ..self };
        let alignment = 1 << width.max(1).trailing_zeros().min(WIDEST_UNIT.ilog2());
        assert!(cast.bytes() <= self.bytes() && self.address.is_multiple_of(alignment), "the elements fit");
        cast
    }

    /// The same memory, with so many of its elements as one.
    pub(crate) fn grouped(self, length: u32) -> Span<'a> {
        Span { len: self.len / u64::from(length), width: self.width * length, ..self }
    }

    /// The most bytes in which its elements can be moved.
    pub(crate) fn unit(self) -> u32 {
        1 << (self.address | u64::from(self.width | WIDEST_UNIT)).trailing_zeros()
    }

    /// Consecutive slices of the given lengths.
    pub(crate) fn split(self, lens: impl IntoIterator<Item = u64>) -> impl Iterator<Item = Span<'a>> {
        lens.into_iter().scan(0, move |from, len| Some(self.slice(std::mem::replace(from, *from + len), len)))
    }

    pub(crate) fn overlaps(self, other: Span) -> bool {
        self.address.max(other.address) < (self.address + self.bytes()).min(other.address + other.bytes())
    }
}

/// Cuts `0..len` into chunks of at most `most`, each given as its start and length.
pub fn chunks(len: u64, most: u64) -> impl Iterator<Item = (u64, u64)> {
    (0..len).step_by(most as usize).map(move |from| (from, most.min(len - from)))
}
