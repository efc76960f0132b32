//! Host memory: small allocations from the heap, large ones mapped, in huge pages where they fit.
//!
//! Nothing here touches a mapping. Its pages cost nothing until the threads that first write them fault them in.

use std::alloc::{self, Layout};
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::{mem, ptr, slice};

use bytemuck::Pod;
use once_cell::sync::Lazy;
use parking_lot::Mutex;

use crate::layout::BUCKET_BYTES;
use crate::memory::{Buffer, Lifetime, Usage};
use crate::{Error, MemoryInfo, Result};

/// From here on a system call is cheaper than zeroing heap memory.
const MAPPED_BYTES: usize = 32 << 10;
const HUGE_PAGE_BYTES: usize = 2 << 20;
/// The most scratch that is kept for later calls. It spares batches of up to a few million rows their page faults.
const SPARE_BYTES: usize = 64 << 20;

static USAGE: Lazy<Usage> = Lazy::new(Usage::default);
static TOTAL_BYTES: Lazy<u64> = Lazy::new(|| system_value(libc::_SC_PHYS_PAGES) * system_value(libc::_SC_PAGESIZE));
/// Scratch mappings that no call is using, the oldest first.
static SPARE: Mutex<Vec<Mapping>> = Mutex::new(Vec::new());

/// What `sysconf` says, or 0 where it does not know.
pub fn system_value(name: libc::c_int) -> u64 {
    // SAFETY: `sysconf` takes any name and touches none of our memory.
    unsafe { libc::sysconf(name) }.max(0) as u64
}

pub fn memory_info() -> MemoryInfo {
    MemoryInfo { free: system_value(libc::_SC_AVPHYS_PAGES) * system_value(libc::_SC_PAGESIZE), total: *TOTAL_BYTES }
}

pub fn bytes_in_use() -> u64 {
    USAGE.bytes()
}

/// Memory whose bytes are all initialised, to whatever value.
pub fn allocate(bytes: u64, lifetime: Lifetime) -> Result<Buffer> {
    #[cfg(feature = "testing")]
    crate::testing::count_allocation(bytes)?;
    let refusal = || Error::OutOfMemory { wanted: bytes, free: memory_info().free };
    if bytes > TOTAL_BYTES.saturating_sub(bytes_in_use()) {
        return Err(refusal());
    }
    let charge = (lifetime == Lifetime::Kept).then(|| USAGE.charge(bytes));
    let size = bytes as usize;
    if size < MAPPED_BYTES {
        let block = HeapBlock::new(size).ok_or_else(refusal)?;
        Ok(Buffer::new(block.address as u64, bytes, (block, charge)))
    } else if lifetime == Lifetime::Scratch && size <= SPARE_BYTES / 2 {
        let loan = Loan::new(size).ok_or_else(refusal)?;
        Ok(Buffer::new(loan.0.address() as u64, bytes, loan))
    } else {
        let mapping = Mapping::new(size).ok_or_else(refusal)?;
        Ok(Buffer::new(mapping.address() as u64, bytes, (mapping, charge)))
    }
}

/// Makes room in a vector that is as long as a user's data, where the usual growth would end the process on failure.
#[inline]
pub fn reserve<T>(vector: &mut Vec<T>, more: usize) -> Result<()> {
    if more <= vector.capacity() - vector.len() {
        return Ok(());
    }
    // A vector at least doubles.
    let wanted = vector.len().saturating_add(more.max(vector.len())).saturating_mul(size_of::<T>()) as u64;
    #[cfg(feature = "testing")]
    crate::testing::count_allocation(wanted)?;
    vector.try_reserve(more).map_err(|_| Error::OutOfMemory { wanted, free: memory_info().free })
}

struct HeapBlock {
    address: usize,
    layout: Layout,
}

impl HeapBlock {
    fn new(bytes: usize) -> Option<HeapBlock> {
        let layout = Layout::from_size_align(bytes.max(1), BUCKET_BYTES as usize).ok()?;
        // SAFETY: the size is not zero.
        let address = unsafe { alloc::alloc_zeroed(layout) } as usize;
        (address != 0).then(|| HeapBlock { address, layout })
    }
}

impl Drop for HeapBlock {
    fn drop(&mut self) {
        // SAFETY: `new` allocated this address with this layout.
        unsafe { alloc::dealloc(self.address as *mut u8, self.layout) }
    }
}

/// `bytes` of anonymous memory, followed by enough slack to start them on a huge page. The default maps nothing.
#[derive(Default)]
struct Mapping {
    start: usize,
    bytes: usize,
    slack: usize,
}

impl Mapping {
    fn new(bytes: usize) -> Option<Mapping> {
        let slack = if bytes >= HUGE_PAGE_BYTES { HUGE_PAGE_BYTES } else { 0 };
        let (access, flags) = (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
        // SAFETY: a new mapping at an address of the kernel's choice overlaps nothing.
        let start = unsafe { libc::mmap(ptr::null_mut(), bytes + slack, access, flags, -1, 0) };
        if start == libc::MAP_FAILED {
            return None;
        }
        if slack > 0 {
            // SAFETY: the range is the mapping. This is advice: without huge pages the memory works all the same.
            unsafe { libc::madvise(start, bytes + slack, libc::MADV_HUGEPAGE) };
        }
        Some(Mapping { start: start as usize, bytes, slack })
    }

    fn address(&self) -> usize {
        self.start.next_multiple_of(self.slack.max(1))
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        if self.bytes > 0 {
            // SAFETY: `new` mapped this range, and its buffer is gone.
            unsafe { libc::munmap(self.start as *mut libc::c_void, self.bytes + self.slack) };
        }
    }
}

/// A mapping that becomes spare when dropped.
struct Loan(Mapping);

impl Loan {
    fn new(bytes: usize) -> Option<Loan> {
        let bytes = bytes.next_power_of_two();
        let reused = {
            let mut spare = SPARE.lock();
            spare.iter().rposition(|mapping| mapping.bytes == bytes).map(|index| spare.remove(index))
        };
        reused.or_else(|| Mapping::new(bytes)).map(Loan)
    }
}

impl Drop for Loan {
    fn drop(&mut self) {
        let mut spare = SPARE.lock();
        spare.push(mem::take(&mut self.0));
        while spare.iter().map(|mapping| mapping.bytes).sum::<usize>() > SPARE_BYTES {
            spare.remove(0);
        }
    }
}

/// A slice of scratch memory with unspecified contents.
pub struct Scratch<T> {
    buffer: Buffer,
    len: usize,
    element: PhantomData<T>,
}

impl<T: Pod> Scratch<T> {
    pub fn new(len: usize) -> Result<Self> {
        const { assert!(align_of::<T>() <= BUCKET_BYTES as usize) };
        let buffer = allocate(len.saturating_mul(size_of::<T>()) as u64, Lifetime::Scratch)?;
        Ok(Scratch { buffer, len, element: PhantomData })
    }
}

impl<T: Pod> Deref for Scratch<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        // SAFETY: the buffer is ours, aligned, initialised and long enough, and any bits are a `T`.
        unsafe { slice::from_raw_parts(self.buffer.address() as *const T, self.len) }
    }
}

impl<T: Pod> DerefMut for Scratch<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: as in `deref`, and `self` is borrowed exclusively.
        unsafe { slice::from_raw_parts_mut(self.buffer.address() as *mut T, self.len) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_kind_of_allocation_is_aligned_and_writable() {
        for bytes in [0, 1, MAPPED_BYTES, HUGE_PAGE_BYTES + 1, SPARE_BYTES / 2 + 1] {
            let mut scratch = Scratch::<u8>::new(bytes).unwrap();
            assert_eq!(scratch.as_ptr() as u64 % BUCKET_BYTES, 0);
            scratch.fill(7);
        }
    }

    #[test]
    fn a_vector_that_cannot_grow_is_an_error() {
        assert!(
            matches!(reserve(&mut Vec::<u64>::new(), 1 << 58), Err(Error::OutOfMemory { wanted, .. }) if wanted == 1 << 61)
        );
    }

    #[test]
    fn more_than_the_machine_has_is_refused() {
        for wanted in [memory_info().total + 1, u64::MAX] {
            assert!(matches!(allocate(wanted, Lifetime::Kept), Err(Error::OutOfMemory { .. })));
        }
    }
}
