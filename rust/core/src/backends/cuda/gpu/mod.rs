//! What all tables in one CUDA context share: the driver, the memory pool and the count of bytes in use.

pub mod discovery;
pub mod identity;
mod mapped;
pub mod pinned;
mod pool;
pub mod report_slots;

use std::sync::{Arc, Weak};
use std::time::Instant;

use parking_lot::Mutex;

use self::mapped::MappedPool;
use self::pinned::StagingPool;
use self::pool::{Block, LastUse, Pool};
use self::report_slots::ReportSlots;
use super::driver::{Driver, Event, Properties, Stream};
use crate::error::{Error, Result};
use crate::memory::idle::{self, Keeper};
use crate::memory::reclaim::reclaiming;
use crate::memory::{Budget, Buffer, Charge, Lifetime, Usage};

pub struct Gpu {
    pub(super) driver: Arc<dyn Driver>,
    pub(super) usage: Usage,
    pinned: StagingPool,
    mapped: MappedPool,
    /// For short calls. There are as many as have ever run at once.
    idle_streams: Mutex<Vec<Stream>>,
    pub(super) reports: ReportSlots,
    pool: Pool,
}

impl Gpu {
    pub fn new(driver: Arc<dyn Driver>) -> Result<Arc<Gpu>> {
        idle::stop_sweeps_at_exit();
        Ok(Arc::new(Gpu {
            pool: Pool::new(driver.clone()),
            reports: ReportSlots::new(driver.clone())?,
            driver,
            usage: Usage::default(),
            pinned: StagingPool::default(),
            mapped: MappedPool::default(),
            idle_streams: Mutex::default(),
        }))
    }

    /// Runs a step for which the driver takes memory of its own. If there is none, frees what is idle or unreachable,
    /// and runs the step again.
    pub(super) fn making_room<T>(&self, mut step: impl FnMut() -> Result<T>) -> Result<T> {
        let after_releasing = || match step() {
            Err(Error::OutOfMemory { .. }) => {
                self.pool.release_idle_since(Instant::now());
                step()
            }
            outcome => outcome,
        };
        reclaiming(|| self.properties().total_bytes, after_releasing)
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

    pub(super) fn take_stream(&self) -> Result<Stream> {
        let idle = self.idle_streams.lock().pop();
        idle.map_or_else(|| self.driver.create_stream(), Ok)
    }

    pub(super) fn give_back_stream(&self, stream: Stream) {
        self.idle_streams.lock().push(stream);
    }

    /// Runs `work` with the context current, which makes its calls to the driver cheaper.
    pub fn in_context<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let _entered = self.driver.enter()?;
        work()
    }

    /// Checks that the context still exists, and that no capture stands in the way of work on `stream`.
    pub fn check_ready(&self, stream: Stream) -> Result<()> {
        self.driver.check_ready(stream)
    }

    pub fn record(&self, stream: Stream) -> Result<Box<dyn Event>> {
        self.driver.record(stream)
    }

    pub fn synchronize(&self, stream: Stream) -> Result<()> {
        self.driver.synchronize(stream)
    }

    /// Waits for every stream, those of other libraries too.
    pub fn synchronize_context(&self) -> Result<()> {
        self.driver.synchronize_context()
    }

    /// The device memory that is kept only for reuse.
    pub fn idle_bytes(&self) -> u64 {
        self.pool.idle_bytes()
    }

    /// Allocates for a call that runs on `stream`. The call must hold that `Arc` until it returns.
    pub(super) fn allocate(
        self: &Arc<Gpu>,
        bytes: u64,
        lifetime: Lifetime,
        stream: &Arc<Stream>,
        budget: &Budget,
    ) -> Result<Buffer> {
        let (block, charge) = match lifetime {
            _ if bytes == 0 => (None, None),
            Lifetime::Kept => (Some(self.pool.take_kept(bytes, budget)?), Some(self.usage.charge(bytes))),
            Lifetime::Scratch => (Some(self.pool.take_scratch(bytes, **stream, budget)?), None),
        };
        let address = block.as_ref().map_or(0, Block::address);
        let allocation = block.map(|block| Allocation {
            gpu: self.clone(),
            on_borrowed_stream: **stream != Stream::LEGACY,
            call: Arc::downgrade(stream),
            block: Some(block),
            charge,
        });
        // SAFETY: the allocation owns the block, which is this long.
        Ok(unsafe { Buffer::new(address, bytes, allocation) })
    }

    /// Scratch for work on `stream`, which is done before the buffer is dropped.
    pub(super) fn allocate_waited_scratch(
        self: &Arc<Gpu>,
        bytes: u64,
        stream: Stream,
        budget: &Budget,
    ) -> Result<Buffer> {
        let block = self.pool.take_scratch(bytes, stream, budget)?;
        // SAFETY: the loan owns the block, which is this long.
        Ok(unsafe { Buffer::new(block.address(), bytes, WaitedScratch(Some(block), self.clone())) })
    }
}

impl Drop for Gpu {
    fn drop(&mut self) {
        self.idle_streams.get_mut().iter().for_each(|&stream| self.driver.destroy_stream(stream));
    }
}

struct WaitedScratch(Option<Block>, Arc<Gpu>);

impl Drop for WaitedScratch {
    fn drop(&mut self) {
        self.1.pool.give_back_scratch(self.0.take().expect("dropped once"), LastUse::Over);
        idle::watch(&self.1);
    }
}

impl Keeper for Gpu {
    fn release_some_idle_since(&self, time: Instant) -> bool {
        self.pool.release_one_idle_since(time)
            || self.pinned.release_one_idle_since(time)
            || self.mapped.release_one_idle_since(time)
    }

    fn keeps_any(&self) -> bool {
        self.pool.keeps_any() || self.pinned.keeps_any() || self.mapped.keeps_any()
    }
}

struct Allocation {
    gpu: Arc<Gpu>,
    on_borrowed_stream: bool,
    /// A borrowed stream is touched only during the call that it was lent for.
    call: Weak<Stream>,
    block: Option<Block>,
    /// Counts the block in the bytes in use. `None` for scratch.
    charge: Option<Charge>,
}

impl Drop for Allocation {
    fn drop(&mut self) {
        let (driver, pool) = (&self.gpu.driver, &self.gpu.pool);
        let last_use = match self.call.upgrade().filter(|_| self.on_borrowed_stream) {
            Some(borrowed) => driver.record(*borrowed).map_or(LastUse::Over, LastUse::Before),
            None => LastUse::Legacy,
        };
        let block = self.block.take().expect("dropped once");
        match (&self.charge, &last_use) {
            (None, _) => pool.give_back_scratch(block, last_use),
            // The program's own kernels may still be using a column on the stream that it lent. We may no longer wait
            // for that stream, but the driver does when it frees memory.
            (Some(_), LastUse::Legacy) if self.on_borrowed_stream => pool.free(block, last_use),
            (Some(_), _) => pool.give_back_kept(block, last_use),
        }
        idle::watch(&self.gpu);
    }
}
