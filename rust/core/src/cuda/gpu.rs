//! What all tables in one CUDA context share: the driver, the scratch pool and the count of bytes in use.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Weak};

use super::dock::IdleDocks;
use super::driver::{Driver, Properties, Stream};
use super::pool::{Block, LastUse, Pool};
use super::report::ReportSlots;
use crate::Result;
use crate::memory::{Buffer, Charge, Lifetime, Usage};

pub struct Gpu {
    pub(super) driver: Arc<dyn Driver>,
    pub(super) usage: Usage,
    pub(super) docks: IdleDocks,
    pub(super) reports: ReportSlots,
    pool: Pool,
    leases: AtomicUsize,
}

/// While any of these lives, the pool keeps its memory.
pub struct Lease(Arc<Gpu>);

impl Gpu {
    pub fn new(driver: Arc<dyn Driver>) -> Arc<Gpu> {
        Arc::new(Gpu {
            pool: Pool::new(driver.clone()),
            reports: ReportSlots::new(driver.clone()),
            driver,
            usage: Usage::default(),
            docks: IdleDocks::default(),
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

    pub fn lease(self: &Arc<Gpu>) -> Lease {
        self.leases.fetch_add(1, Ordering::AcqRel);
        Lease(self.clone())
    }

    /// Allocates for a call that runs on `stream`, and holds that `Arc` until it returns.
    pub(super) fn allocate(self: &Arc<Gpu>, bytes: u64, lifetime: Lifetime, stream: &Arc<Stream>) -> Result<Buffer> {
        if bytes == 0 {
            return Ok(Buffer::new(0, 0, ()));
        }
        let (address, memory) = match lifetime {
            Lifetime::Kept => {
                let address = self.pool.allocate(bytes)?;
                (address, Held::Kept { address, _charge: self.usage.charge(bytes) })
            }
            Lifetime::Scratch => {
                let block = self.pool.take(bytes, **stream)?;
                (block.address, Held::Scratch(block))
            }
        };
        Ok(Buffer::new(
            address,
            bytes,
            Allocation { lease: self.lease(), call: Arc::downgrade(stream), memory: Some(memory) },
        ))
    }
}

impl Lease {
    pub(super) fn gpu(&self) -> &Gpu {
        &self.0
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        if self.0.leases.fetch_sub(1, Ordering::AcqRel) == 1 {
            self.0.pool.trim(0);
            self.0.docks.clear();
        }
    }
}

enum Held {
    Kept { address: u64, _charge: Charge },
    Scratch(Block),
}

struct Allocation {
    lease: Lease,
    /// A borrowed stream is touched only during the call that it was lent for.
    call: Weak<Stream>,
    memory: Option<Held>,
}

impl Drop for Allocation {
    fn drop(&mut self) {
        let gpu = &self.lease.0;
        let last_use = match self.call.upgrade().filter(|stream| **stream != Stream::LEGACY) {
            Some(borrowed) => gpu.driver.record(*borrowed).map_or(LastUse::Over, LastUse::Before),
            None => LastUse::Legacy,
        };
        match self.memory.take().expect("dropped once") {
            Held::Kept { address, .. } => gpu.pool.free(address, last_use),
            Held::Scratch(block) => gpu.pool.give_back(block, last_use),
        }
    }
}
