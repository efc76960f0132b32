//! Host memory that is granted only if the system can back it.
//!
//! Linux grants a mapping however little is free, and kills the process when a write finds no page. So every request is
//! first checked against the process's [`Limits`], less the pages that we have mapped but not yet written.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use once_cell::sync::Lazy;
use parking_lot::Mutex;

use super::limits::Limits;
use super::slabs::{SMALL_BYTES, Slab, Slabs, block_size};
use crate::error::{Error, Result};
use crate::memory::budget::Claim;
use crate::memory::buffer::MemoryInfo;
use crate::system::{self, Mapping, absent_bytes};

/// Reading the limits opens several files, so the free bytes divided by this may be granted without reading again.
const ALLOWANCE_SHARE: u64 = 8;
/// How long that allowance lasts.
const ALLOWANCE_TIME: Duration = Duration::from_millis(100);

#[derive(Default)]
struct Ledger {
    by_size: BTreeMap<usize, Slabs>,
    /// The blocks, by address, of which some bytes may not be resident yet. Small ones are written at once.
    unwritten: BTreeMap<usize, Unwritten>,
    allowance: u64,
    allowance_ends: Option<Instant>,
}

struct Unwritten {
    block_bytes: usize,
    at_most: usize,
}

static LEDGER: Lazy<Mutex<Ledger>> = Lazy::new(Mutex::default);

impl Ledger {
    /// The limits as if all our blocks were written. What is free is a lower bound, and exact after `recount`.
    fn limits(&self) -> Limits {
        let unwritten: usize = self.unwritten.values().map(|block| block.at_most).sum();
        let mut limits = Limits::now();
        limits.free_resident = limits.free_resident.saturating_sub(unwritten as u64);
        limits
    }

    fn recount(&mut self) {
        self.unwritten.retain(|&address, block| {
            block.at_most = absent_bytes(address, block.block_bytes);
            block.at_most > 0
        });
    }

    /// Checks that `wanted` more bytes may be written, and also mapped unless `is_mapped`. Returns how many bytes may
    /// be mapped now.
    fn admit(&mut self, wanted: u64, is_mapped: bool) -> Result<u64> {
        if wanted <= self.allowance && self.allowance_ends.is_some_and(|end| Instant::now() < end) {
            self.allowance -= wanted;
            return Ok(self.allowance + wanted);
        }
        let mut limits = self.limits();
        if wanted > limits.free_resident / 2 {
            self.recount();
            limits = self.limits();
        }
        self.allowance = limits.free().saturating_sub(wanted) / ALLOWANCE_SHARE;
        self.allowance_ends = Some(Instant::now() + ALLOWANCE_TIME);
        let system_grants = |bytes| Mapping::new(bytes as usize).is_some();
        let fits = wanted <= limits.free_resident && (is_mapped || limits.may_map(wanted, system_grants));
        if !fits {
            return Err(Error::OutOfMemory { wanted, free: limits.free() });
        }
        Ok(self.allowance + wanted)
    }

    /// The address of a new block, or `None` if the limits allow it but the system refuses the mapping.
    fn take_block(&mut self, wanted: u64) -> Result<Option<usize>> {
        let (bytes, size) = (wanted as usize, block_size(wanted.min(i64::MAX as u64) as usize));
        let has_room = self.by_size.get(&size).is_some_and(Slabs::has_room);
        let mappable = self.admit(wanted, has_room)?;
        let slabs = self.by_size.entry(size).or_default();
        let address = (has_room || slabs.grow(bytes, mappable as usize)).then(|| slabs.take()).flatten();
        if let Some(address) = address.filter(|_| size >= SMALL_BYTES) {
            self.unwritten.insert(address, Unwritten { block_bytes: bytes, at_most: bytes });
        }
        Ok(address)
    }

    /// Returns the block's slab if that is no longer needed, for the caller to drop outside the lock.
    fn give_back_block(&mut self, address: usize, size: usize) -> Option<Slab> {
        self.unwritten.remove(&address);
        self.by_size.get_mut(&size)?.give_back(address, size)
    }
}

pub fn memory_info() -> MemoryInfo {
    let mut ledger = LEDGER.lock();
    ledger.recount();
    let limits = ledger.limits();
    MemoryInfo { free: limits.free(), total: limits.total }
}

/// Checks that there is room for `bytes` more, which the caller takes from the heap and writes at once.
pub fn admit(bytes: u64) -> Result<()> {
    LEDGER.lock().admit(bytes, false).map(drop)
}

/// The error for memory that was admitted, and that the system refused all the same.
pub fn refusal(wanted: u64) -> Error {
    Error::OutOfMemory { wanted, free: memory_info().free }
}

/// Zeroed memory, aligned to a cache line, and to a page if it is whole pages. A large block costs nothing until the
/// threads that first write it fault it in.
pub struct HostBlock {
    address: usize,
    bytes: usize,
    pub(super) claim: Claim,
}

impl HostBlock {
    pub(super) fn new(wanted: u64) -> Result<HostBlock> {
        let address = LEDGER.lock().take_block(wanted)?;
        let block = HostBlock {
            address: address.ok_or_else(|| refusal(wanted))?,
            bytes: wanted as usize,
            claim: Claim::default(),
        };
        if block.is_small() {
            // SAFETY: the block is ours alone, and this long.
            unsafe { (block.address as *mut u8).write_bytes(0, block.bytes) };
        }
        Ok(block)
    }

    fn is_small(&self) -> bool {
        block_size(self.bytes) < SMALL_BYTES
    }

    /// The address of the first byte.
    pub fn address(&self) -> u64 {
        self.address as u64
    }

    /// Its length.
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// Gives the memory back to the system, and keeps the addresses, which read as zeros from now on.
    ///
    /// # Safety
    /// The block is large or whole pages, and no Rust reference points into it.
    pub unsafe fn discard(&self) {
        LEDGER.lock().unwritten.remove(&self.address);
        // SAFETY: the caller's promise; no other block shares these pages.
        unsafe { system::discard(self.address, self.bytes) };
    }
}

impl Drop for HostBlock {
    fn drop(&mut self) {
        let size = block_size(self.bytes);
        // A block that is alone in its slab is unmapped with it, and so needs no discarding.
        if !self.is_small() && !LEDGER.lock().by_size[&size].is_alone(self.address) {
            // SAFETY: the block is large, and nobody has it any longer.
            unsafe { self.discard() };
        }
        let emptied = LEDGER.lock().give_back_block(self.address, size);
        drop(emptied);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Asserts that the block holds only zeros, and fills it with ones.
    fn replace_zeros(block: &HostBlock) {
        // SAFETY: the block is this long, and no other reference points into it.
        let bytes = unsafe { std::slice::from_raw_parts_mut(block.address as *mut u8, block.bytes) };
        assert!(bytes.iter().all(|&byte| byte == 0));
        bytes.fill(1);
    }

    #[test]
    fn a_discarded_block_reads_as_zeros_and_stays_writable() {
        let block = HostBlock::new(3 * SMALL_BYTES as u64 + 5).unwrap();
        replace_zeros(&block);
        // SAFETY: the block is large, and no reference points into it.
        unsafe { block.discard() };
        replace_zeros(&block);
    }

    #[test]
    fn a_block_that_is_reused_within_its_slab_holds_zeros() {
        // So many blocks of one size share slabs. No other test asks for a size near this one.
        let new_block = || HostBlock::new(7 * SMALL_BYTES as u64 - 5).unwrap();
        let mut blocks = Vec::from_iter((0..64).map(|_| new_block()));
        blocks.iter().for_each(replace_zeros);
        let freed = blocks.swap_remove(50).address;
        let more = Vec::from_iter((0..16).map(|_| new_block()));
        assert!(more.iter().any(|block| block.address == freed));
        more.iter().for_each(replace_zeros);
    }

    #[test]
    #[cfg(unix)]
    fn only_the_pages_that_nobody_has_written_are_absent() {
        let block = HostBlock::new(2 * SMALL_BYTES.max(system::page_bytes()) as u64).unwrap();
        assert_eq!(absent_bytes(block.address, block.bytes), block.bytes);
        // SAFETY: the block is ours and this long.
        unsafe { (block.address as *mut u8).write_bytes(1, block.bytes) };
        assert_eq!(absent_bytes(block.address, block.bytes), 0);
    }
}
