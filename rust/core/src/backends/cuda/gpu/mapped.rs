//! Mapped memory: pinned memory on the host, which kernels read and write across the bus. It holds what is too short to be
//! worth a copy of its own. Pinning takes long, so blocks are cut from larger allocations, and kept for reuse.

use std::iter;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::time::Instant;

use parking_lot::Mutex;

use super::Gpu;
use crate::backends::cuda::driver::{Driver, Stream};
use crate::error::{Error, Result};
use crate::memory::idle_list::IdleList;
use crate::memory::{Budget, Buffer, Charge, Claim, Lifetime, idle};

/// A block's size is a power of two, from the first of these to the second.
const FEWEST_BYTES: u64 = 4 << 10;
const MOST_BYTES: u64 = 16 << 20;
const SIZES: usize = (MOST_BYTES / FEWEST_BYTES).ilog2() as usize + 1;
/// Small blocks are pinned so many together, or as many as fit the second number.
const BLOCKS_PER_SLAB: u64 = 64;
const SLAB_BYTES: u64 = 2 << 20;
/// The system cannot page pinned memory out, so we take no more than this for each GPU.
const MOST_PINNED_BYTES: u64 = 512 << 20;

/// One of the driver's allocations.
struct Slab {
    driver: Arc<dyn Driver>,
    address: u64,
    bytes: u64,
    all_pinned_bytes: Arc<AtomicU64>,
}

impl Drop for Slab {
    fn drop(&mut self) {
        // SAFETY: the memory is ours, and each of its blocks has been given back after its work.
        unsafe { self.driver.free_pinned(self.address) };
        self.all_pinned_bytes.fetch_sub(self.bytes, Relaxed);
    }
}

struct Block {
    address: u64,
    slab: Arc<Slab>,
}

#[derive(Default)]
pub struct MappedPool {
    idle_by_size: [Mutex<IdleList<Block>>; SIZES],
    pinned_bytes: Arc<AtomicU64>,
    /// See [`Gpu::expect_unwaited_work`].
    has_unwaited_work: AtomicBool,
}

impl MappedPool {
    /// Gives up idle blocks until that frees a slab, and returns whether it has.
    pub fn release_one_idle_since(&self, time: Instant) -> bool {
        let mut released =
            self.idle_by_size.iter().flat_map(|idle| iter::from_fn(move || idle.lock().take_idle_since(time)));
        released.any(|idle| Arc::into_inner(idle.block.slab).is_some())
    }

    pub fn keeps_any(&self) -> bool {
        self.idle_by_size.iter().any(|idle| !idle.lock().is_empty())
    }

    fn idle(&self, bytes: u64) -> &Mutex<IdleList<Block>> {
        &self.idle_by_size[(bytes / FEWEST_BYTES).ilog2() as usize]
    }

    /// Pins a slab. Returns its first block of this size, and keeps the others.
    fn pin(&self, driver: &Arc<dyn Driver>, block_bytes: u64) -> Result<Block> {
        let bytes = (BLOCKS_PER_SLAB * block_bytes).min(SLAB_BYTES).max(block_bytes);
        let with_slab = |pinned: u64| Some(pinned + bytes).filter(|&pinned| pinned <= MOST_PINNED_BYTES);
        self.pinned_bytes.fetch_update(Relaxed, Relaxed, with_slab).map_err(|_| refusal(bytes))?;
        let address = driver.allocate_pinned(bytes).inspect_err(|_| _ = self.pinned_bytes.fetch_sub(bytes, Relaxed))?;
        let slab =
            Arc::new(Slab { driver: driver.clone(), address, bytes, all_pinned_bytes: self.pinned_bytes.clone() });
        let mut idle = self.idle(block_bytes).lock();
        for address in (address + block_bytes..address + bytes).step_by(block_bytes as usize) {
            idle.push(Block { address, slab: slab.clone() }, block_bytes, Lifetime::Scratch);
        }
        Ok(Block { address, slab })
    }
}

fn refusal(wanted: u64) -> Error {
    Error::OutOfMemory { wanted, free: 0 }
}

impl Gpu {
    /// Notes that from now on, mapped memory may be in use while no call is under way: by a lookup that does not wait, or by
    /// a user's kernel. Until then, reading and freeing it need no wait, for which threads would queue.
    pub fn expect_unwaited_work(&self) {
        self.mapped.has_unwaited_work.store(true, Relaxed);
    }

    pub fn may_have_unwaited_work(&self) -> bool {
        self.mapped.has_unwaited_work.load(Relaxed)
    }

    /// Callers have another way for when this is out of memory, so it frees nothing to make room.
    ///
    /// No work of ours may be using the buffer when it is dropped. With `is_users` it counts as kept, and once that flag is
    /// set, dropping it waits for any unwaited work on the legacy stream.
    pub fn allocate_mapped(
        self: &Arc<Gpu>,
        bytes: u64,
        is_users: Option<Arc<AtomicBool>>,
        budget: &Budget,
    ) -> Result<Buffer> {
        #[cfg(feature = "testing")]
        crate::memory::faults::count_allocation(bytes)?;
        if bytes > MOST_BYTES {
            return Err(refusal(bytes));
        }
        let block_bytes = bytes.max(FEWEST_BYTES).next_power_of_two();
        let _claim = budget.claim_if_free(block_bytes)?;
        let idle = self.mapped.idle(block_bytes).lock().take(block_bytes, Lifetime::Scratch);
        let block = idle.map_or_else(|| self.mapped.pin(&self.driver, block_bytes), Ok)?;
        let (address, _charge) = (block.address, is_users.is_some().then(|| self.usage.charge(bytes)));
        let loan = Loan { block: Some(block), block_bytes, gpu: self.clone(), is_users, _charge, _claim };
        // SAFETY: the loan owns the block, which is pinned and at least this long.
        Ok(unsafe { Buffer::new_mapped(address, bytes, loan) })
    }
}

struct Loan {
    block: Option<Block>,
    block_bytes: u64,
    gpu: Arc<Gpu>,
    is_users: Option<Arc<AtomicBool>>,
    _charge: Option<Charge>,
    _claim: Claim,
}

impl Drop for Loan {
    fn drop(&mut self) {
        let block = self.block.take().expect("dropped once");
        let is_users = self.is_users.as_ref().is_some_and(|flag| flag.load(Relaxed));
        // A block that cannot be waited for is not reused. The driver waits before it frees the slab.
        if !(is_users && self.gpu.may_have_unwaited_work()) || self.gpu.synchronize(Stream::LEGACY).is_ok() {
            self.gpu.mapped.idle(self.block_bytes).lock().push(block, self.block_bytes, Lifetime::Scratch);
        }
        idle::watch(&self.gpu);
    }
}
