//! The host's memory: buffers, vectors that fail rather than abort, and the blocks that are kept for reuse.

mod limits;
mod local;
mod pages;
mod slabs;
mod spare;

use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::time::Instant;
use std::{mem, slice};

use bytemuck::{Pod, Zeroable};
use once_cell::sync::Lazy;

use self::local::LocalLoan;
pub use self::local::with_local_blocks;
pub use self::pages::HostBlock;
use self::slabs::SMALL_BYTES;
use self::spare::{Loan, SPARE};
use super::budget::Budget;
use super::buffer::{Array, Buffer, Lifetime, MemoryInfo, Usage};
use super::idle::Keeper;
use super::reclaim::reclaiming;
use crate::errand;
use crate::error::Result;
use crate::system::{page_bytes, prefer_huge_pages};

/// Scratch up to this size is rounded up to a power of two, so that batches of similar length share blocks.
const ROUNDED_BYTES: usize = 32 << 20;
/// A thread's own blocks have at least this size, so that there are few sizes.
const FEWEST_LOCAL_BYTES: u64 = 1 << 10;
/// A vector grows by at least its length divided by this. Spare capacity is resident, so doubling would waste much.
const GROWTH_SHARE: usize = 4;

static USAGE: Lazy<Usage> = Lazy::new(Usage::default);

pub fn bytes_in_use() -> u64 {
    USAGE.bytes()
}

/// Spare blocks count as free.
pub fn memory_info() -> MemoryInfo {
    let memory = pages::memory_info();
    MemoryInfo { free: (memory.free + SPARE.bytes()).min(memory.total), ..memory }
}

/// Memory whose bytes are all initialised, to whatever value.
pub fn allocate(bytes: u64, lifetime: Lifetime, budget: &Budget) -> Result<Buffer> {
    allocate_counted(bytes, lifetime, lifetime == Lifetime::Kept, budget)
}

/// As `allocate`, for memory that leaves this library for long. It does not count among the bytes in use.
#[cfg(feature = "extension")]
pub fn allocate_for_user(bytes: u64) -> Result<Buffer> {
    allocate_counted(bytes, Lifetime::Kept, false, &Budget::default())
}

fn allocate_counted(bytes: u64, lifetime: Lifetime, is_in_use: bool, budget: &Budget) -> Result<Buffer> {
    #[cfg(feature = "testing")]
    crate::memory::faults::count_allocation(bytes)?;
    errand::go_on(bytes)?;
    let charge = || is_in_use.then(|| USAGE.charge(bytes));
    let spare = |wanted, lifetime| if wanted < SMALL_BYTES as u64 { None } else { SPARE.take(wanted, lifetime) };
    if local::serves(bytes, lifetime) {
        let wanted = bytes.max(FEWEST_LOCAL_BYTES).next_power_of_two();
        let block = reused_or_new(local::take(wanted).or_else(|| spare(wanted, Lifetime::Scratch)), wanted, budget)?;
        // SAFETY: the loan owns the block, which is at least this long.
        return Ok(unsafe { Buffer::new_on_host(block.address(), bytes, (LocalLoan(Some(block)), charge())) });
    }
    if bytes < SMALL_BYTES as u64 {
        let block = reused_or_new(None, bytes, budget)?;
        // SAFETY: the buffer owns the block.
        return Ok(unsafe { Buffer::new_on_host(block.address(), bytes, (block, charge())) });
    }
    let is_rounded = lifetime == Lifetime::Scratch && bytes <= ROUNDED_BYTES as u64 && !budget.is_limited();
    let wanted = if is_rounded { bytes.next_power_of_two() } else { bytes };
    let block = reused_or_new(spare(wanted, lifetime), wanted, budget)?;
    // SAFETY: the loan owns the block, which is at least this long.
    Ok(unsafe { Buffer::new_on_host(block.address(), bytes, (Loan::new(block, lifetime), charge())) })
}

/// The idle block if the budget has room for it, and else a new one of so many bytes.
#[inline]
fn reused_or_new(idle: Option<HostBlock>, bytes: u64, budget: &Budget) -> Result<HostBlock> {
    if let Some(mut block) = idle
        && let block_bytes = block.bytes() as u64
        && budget.take_over(&mut block.claim, block_bytes)
    {
        return Ok(block);
    }
    claimed_block(bytes, budget)
}

fn claimed_block(bytes: u64, budget: &Budget) -> Result<HostBlock> {
    let claim = budget.claim_if_free(bytes).or_else(|_| {
        local::free_idle();
        budget.claim(bytes)
    })?;
    let mut block = new_block(bytes)?;
    block.claim = claim;
    Ok(block)
}

/// Host memory in whole pages, within the process's limits.
pub fn allocate_pages(bytes: u64) -> Result<HostBlock> {
    new_block(bytes.checked_next_multiple_of(page_bytes() as u64).unwrap_or(bytes))
}

fn new_block(bytes: u64) -> Result<HostBlock> {
    making_room(|| HostBlock::new(bytes))
}

/// Runs `attempt`. If it fails, retries after freeing the spare blocks, and then after garbage collection.
fn making_room<T>(mut attempt: impl FnMut() -> Result<T>) -> Result<T> {
    let without_spare = || {
        attempt().or_else(|_| {
            SPARE.release_idle_since(Instant::now());
            attempt()
        })
    };
    reclaiming(|| pages::memory_info().total, without_spare)
}

/// Like `Vec::reserve`, but returns an error instead of aborting. For vectors that grow with a user's data.
#[inline]
pub fn reserve<T>(vector: &mut Vec<T>, more: usize) -> Result<()> {
    if more <= vector.capacity() - vector.len() { Ok(()) } else { grow(vector, more) }
}

#[cold]
fn grow<T>(vector: &mut Vec<T>, more: usize) -> Result<()> {
    let more = more.max(vector.len() / GROWTH_SHARE);
    let wanted = more.saturating_mul(size_of::<T>()) as u64;
    #[cfg(feature = "testing")]
    crate::memory::faults::count_allocation(wanted)?;
    making_room(|| {
        pages::admit(wanted)?;
        vector.try_reserve_exact(more).map_err(|_| pages::refusal(wanted))
    })?;
    // Touch the new pages: until they are written, the system does not count them against the next request.
    let page_elements = (page_bytes() / size_of::<T>().max(1)).max(1);
    vector.spare_capacity_mut().iter_mut().step_by(page_elements).for_each(|slot| *slot = mem::MaybeUninit::zeroed());
    Ok(())
}

/// A vector of zeros that the caller overwrites at once. Its pages are huge ones, and untouched, so that the threads which
/// fill it share the few faults.
pub fn zeroed_vec<T: Zeroable>(len: usize) -> Result<Vec<T>> {
    let wanted = len.saturating_mul(size_of::<T>()) as u64;
    #[cfg(feature = "testing")]
    crate::memory::faults::count_allocation(wanted)?;
    let vector: Vec<T> = making_room(|| {
        pages::admit(wanted)?;
        bytemuck::try_zeroed_vec(len).map_err(|()| pages::refusal(wanted))
    })?;
    prefer_huge_pages(vector.as_ptr().addr(), wanted as usize);
    Ok(vector)
}

/// A slice of scratch memory with unspecified contents.
pub struct Scratch<T> {
    buffer: Buffer,
    len: usize,
    element: PhantomData<T>,
}

impl<T: Pod> Scratch<T> {
    pub fn new(len: usize) -> Result<Self> {
        const { assert!(align_of::<T>() <= 64) };
        let buffer = allocate(len.saturating_mul(size_of::<T>()) as u64, Lifetime::Scratch, &Budget::on_host())?;
        Ok(Scratch { buffer, len, element: PhantomData })
    }

    /// Its first `len` elements.
    pub fn into_array(self, len: usize) -> Array {
        Array { buffer: self.buffer, len: len.min(self.len) as u64, width: size_of::<T>() as u32 }
    }
}

impl<T: Pod> Deref for Scratch<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        // SAFETY: the buffer is ours, aligned, initialised and long enough, and any bits are a `T`.
        unsafe { slice::from_raw_parts(self.buffer.at(0).address() as *const T, self.len) }
    }
}

impl<T: Pod> DerefMut for Scratch<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: as in `deref`, and `self` is borrowed exclusively.
        unsafe { slice::from_raw_parts_mut(self.buffer.at(0).address() as *mut T, self.len) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::error::Error;

    #[test]
    fn every_kind_of_allocation_is_aligned_and_writable() {
        for bytes in [0, 1, SMALL_BYTES, (2 << 20) + 1, ROUNDED_BYTES + 1] {
            let mut scratch = Scratch::<u8>::new(bytes).unwrap();
            assert_eq!(scratch.as_ptr() as u64 % 64, 0);
            scratch.fill(7);
        }
    }

    #[test]
    fn a_large_block_is_reused_with_its_pages() {
        // No other test asks for a size near this one, but one that runs out of memory releases the spare blocks.
        const BYTES: u64 = 11 << 20;
        assert!((0..5).any(|_| {
            let first = allocate(BYTES, Lifetime::Kept, &Budget::default()).unwrap().at(0).address();
            SPARE.take(BYTES, Lifetime::Kept).is_some_and(|block| block.address() == first)
        }));
    }

    #[test]
    fn a_vector_that_cannot_grow_is_an_error() {
        assert!(
            matches!(reserve(&mut Vec::<u64>::new(), 1 << 58), Err(Error::OutOfMemory { wanted, .. }) if wanted == 1 << 61)
        );
    }

    #[test]
    fn more_than_the_machine_has_is_refused() {
        // Windows may grow its page file, though not to 64 TiB.
        let too_much = if cfg!(windows) { 1 << 46 } else { memory_info().total + 1 };
        for wanted in [too_much, u64::MAX] {
            assert!(matches!(allocate(wanted, Lifetime::Kept, &Budget::default()), Err(Error::OutOfMemory { .. })));
        }
    }
}
