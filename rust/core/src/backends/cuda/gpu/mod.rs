//! What all tables in one CUDA context share: the driver, the memory pool and the count of bytes in use.

pub mod discovery;
pub mod identity;
pub mod pending_reads;
pub mod pinned;
mod pool;
pub mod report_slots;

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Weak};

use self::pinned::IdlePinned;
use self::pool::{Block, LastUse, Pool};
use self::report_slots::ReportSlots;
use super::driver::{Driver, Properties, Stream};
use crate::error::Result;
use crate::memory::{Buffer, Charge, Lifetime, Usage};

pub struct Gpu {
    pub(super) driver: Arc<dyn Driver>,
    pub(super) usage: Usage,
    pinned: IdlePinned,
    pub(super) reports: ReportSlots,
    pool: Pool,
    leases: AtomicUsize,
}

/// While any of these lives, the pool keeps its memory.
struct Lease(Arc<Gpu>);

impl Gpu {
    pub fn new(driver: Arc<dyn Driver>) -> Arc<Gpu> {
        Arc::new(Gpu {
            pool: Pool::new(driver.clone()),
            reports: ReportSlots::new(driver.clone()),
            driver,
            usage: Usage::default(),
            pinned: IdlePinned::default(),
            leases: AtomicUsize::new(0),
        })
    }

    pub fn properties(&self) -> &Properties {
        self.driver.properties()
    }

    pub fn borrow_stream(&self, handle: u64) -> Result<Stream> {
        // CU_STREAM_LEGACY is another name for the null stream.
        let stream = if handle == 1 { Stream::LEGACY } else { Stream(handle) };
        self.driver.check_stream(stream)?;
        self.check_ready(stream).map(|()| stream)
    }

    /// Checks that the context still exists, and that no capture stands in the way of work on `stream`.
    pub fn check_ready(&self, stream: Stream) -> Result<()> {
        self.driver.check_ready(stream)
    }

    fn lease(self: &Arc<Gpu>) -> Lease {
        self.leases.fetch_add(1, Ordering::AcqRel);
        Lease(self.clone())
    }

    /// Allocates for a call that runs on `stream`. The call must hold that `Arc` until it returns.
    pub(super) fn allocate(self: &Arc<Gpu>, bytes: u64, lifetime: Lifetime, stream: &Arc<Stream>) -> Result<Buffer> {
        let (block, charge) = match lifetime {
            _ if bytes == 0 => (None, None),
            Lifetime::Kept => (Some(self.pool.allocate(bytes)?), Some(self.usage.charge(bytes))),
            Lifetime::Scratch => (Some(self.pool.take(bytes, **stream)?), None),
        };
        let address = block.as_ref().map_or(0, Block::address);
        let allocation = block.map(|block| Allocation {
            lease: self.lease(),
            call: Arc::downgrade(stream),
            block: Some(block),
            charge,
        });
        // SAFETY: the allocation owns the block, which is this long.
        Ok(unsafe { Buffer::new(address, bytes, allocation) })
    }
}

impl Lease {
    fn gpu(&self) -> &Gpu {
        &self.0
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        if self.0.leases.fetch_sub(1, Ordering::AcqRel) == 1 {
            self.0.pool.trim(0);
            self.0.pinned.clear();
        }
    }
}

struct Allocation {
    lease: Lease,
    /// A borrowed stream is touched only during the call that it was lent for.
    call: Weak<Stream>,
    block: Option<Block>,
    /// Counts the block in the bytes in use. `None` for scratch.
    charge: Option<Charge>,
}

impl Drop for Allocation {
    fn drop(&mut self) {
        let gpu = &self.lease.0;
        let last_use = match self.call.upgrade().filter(|stream| **stream != Stream::LEGACY) {
            Some(borrowed) => gpu.driver.record(*borrowed).map_or(LastUse::Over, LastUse::Before),
            None => LastUse::Legacy,
        };
        let block = self.block.take().expect("dropped once");
        if self.charge.is_some() { gpu.pool.free(block, last_use) } else { gpu.pool.give_back(block, last_use) }
    }
}
