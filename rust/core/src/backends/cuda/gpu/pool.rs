//! Keeps freed device memory for reuse. Allocating 800 MB from the driver takes half as long as building a table in it.
//!
//! Scratch returns while its work may still run, and the next call's stream is made to wait for that work. A table or
//! column may be used on any stream, so it gets only blocks of other tables and columns, whose work was waited for.

use std::sync::Arc;
use std::time::Instant;

use parking_lot::Mutex;

use crate::backends::cuda::driver::{Driver, Event, Stream};
use crate::error::{Error, Result};
use crate::memory::idle_list::{Idle, IdleList};
use crate::memory::{Budget, Claim, Lifetime};

/// The pool keeps at most 1/`KEPT_SHARE` of the card's memory, in at most `KEPT_BLOCKS` blocks. With less, a large
/// table that is replaced would push the scratch of its build out of the pool.
const KEPT_SHARE: u64 = 2;
const KEPT_BLOCKS: usize = 256;
/// Smaller requests for scratch are rounded up to this, so that they share blocks.
const MIN_SCRATCH_BYTES: u64 = 4096;

/// The work that may still be using a block.
pub enum LastUse {
    Over,
    /// All work so far on the legacy stream. It always exists, so no event is recorded until another stream needs one.
    Legacy,
    Before(Box<dyn Event>),
}

/// One of the driver's allocations.
pub struct Block {
    address: u64,
    bytes: u64,
    claim: Claim,
}

impl Block {
    pub fn address(&self) -> u64 {
        self.address
    }
}

pub struct Pool {
    driver: Arc<dyn Driver>,
    idle: Mutex<IdleList<(Block, LastUse)>>,
    /// Freed while a capture made it impossible to wait for the legacy stream. The next allocation from the driver or
    /// release tries again.
    postponed: Mutex<Vec<Block>>,
    /// The work that the legacy stream was given before this time is done.
    legacy_done: Mutex<Option<Instant>>,
    /// Held while blocks are on their way from `idle` to the driver, so that a request that failed can wait for them.
    releasing: Mutex<()>,
}

impl Pool {
    pub fn new(driver: Arc<dyn Driver>) -> Pool {
        Pool {
            driver,
            idle: Mutex::default(),
            postponed: Mutex::default(),
            legacy_done: Mutex::default(),
            releasing: Mutex::default(),
        }
    }

    pub fn idle_bytes(&self) -> u64 {
        self.idle.lock().bytes()
    }

    pub fn keeps_any(&self) -> bool {
        !self.idle.lock().is_empty() || !self.postponed.lock().is_empty()
    }

    /// A block for a table or column, which no work is using. A new one has exactly this size.
    pub fn take_kept(&self, bytes: u64, budget: &Budget) -> Result<Block> {
        self.take_idle(bytes, Lifetime::Kept, budget)
            .map_or_else(|| self.allocate(bytes, budget), |(block, _)| Ok(block))
    }

    /// A block for work on `stream` from now on.
    pub fn take_scratch(&self, bytes: u64, stream: Stream, budget: &Budget) -> Result<Block> {
        // Round up to one of sixteen sizes per power of two, so that batches of similar length can reuse a block.
        let bytes = bytes.max(MIN_SCRATCH_BYTES);
        let bytes = bytes.checked_next_multiple_of(1 << (bytes.ilog2() - 4)).unwrap_or(bytes);
        let Some((block, last_use)) = self.take_idle(bytes, Lifetime::Scratch, budget) else {
            return self.allocate(bytes, budget);
        };
        let ordered = match &last_use {
            LastUse::Legacy if stream != Stream::LEGACY => {
                self.driver.record(Stream::LEGACY).and_then(|event| event.hold_back(stream))
            }
            LastUse::Before(event) => event.hold_back(stream),
            _ => Ok(()),
        };
        match ordered {
            Ok(()) => Ok(block),
            Err(error) => {
                self.give_back_scratch(block, last_use);
                Err(error)
            }
        }
    }

    /// Waits for the block's work.
    pub fn give_back_kept(&self, block: Block, last_use: LastUse) {
        match self.wait_for(&last_use) {
            Ok(()) => self.keep(block, LastUse::Over, Lifetime::Kept),
            Err(_) => self.free(block, last_use),
        }
    }

    pub fn give_back_scratch(&self, block: Block, last_use: LastUse) {
        self.keep(block, last_use, Lifetime::Scratch);
    }

    /// Waits for the block's work, and returns it to the driver.
    pub fn free(&self, block: Block, last_use: LastUse) {
        match self.wait_for(&last_use) {
            Err(Error::InvalidState(_)) => self.postponed.lock().push(block),
            // SAFETY: the block is ours, and its work is done. Other errors mean a broken context, where nothing runs.
            _ => unsafe { self.driver.free(block.address) },
        }
    }

    /// Frees the blocks that have been idle since `time` or longer.
    pub fn release_idle_since(&self, time: Instant) {
        while self.release_one_idle_since(time) {}
    }

    /// Frees the longest idle of those, and returns whether there was one.
    pub fn release_one_idle_since(&self, time: Instant) -> bool {
        let _releasing = self.releasing.lock();
        self.free_postponed();
        let released = self.idle.lock().take_idle_since(time);
        released.map(|idle| self.free_idle(idle)).is_some()
    }

    /// One that fits, and that the budget has room for.
    fn take_idle(&self, bytes: u64, lifetime: Lifetime, budget: &Budget) -> Option<(Block, LastUse)> {
        let (mut block, last_use) = self.idle.lock().take(bytes, lifetime)?;
        if budget.take_over(&mut block.claim, block.bytes) {
            return Some((block, last_use));
        }
        self.free(block, last_use);
        None
    }

    fn keep(&self, block: Block, last_use: LastUse, lifetime: Lifetime) {
        let (bytes, most_bytes) = (block.bytes, self.driver.properties().total_bytes / KEPT_SHARE);
        if bytes > most_bytes {
            return self.free(block, last_use);
        }
        let surplus = {
            let mut idle = self.idle.lock();
            idle.push((block, last_use), bytes, lifetime);
            idle.take_beyond(most_bytes, KEPT_BLOCKS)
        };
        surplus.into_iter().for_each(|idle| self.free_idle(idle));
    }

    /// Allocates from the driver. If memory runs out, frees the idle blocks and tries again.
    fn allocate(&self, bytes: u64, budget: &Budget) -> Result<Block> {
        self.free_postponed();
        let claim = budget.claim_without_collecting(bytes)?;
        match self.driver.allocate(bytes) {
            Err(Error::OutOfMemory { .. }) => {
                self.release_idle_since(Instant::now());
                self.driver.allocate(bytes)
            }
            other => other,
        }
        .map(|address| Block { address, bytes, claim })
    }

    fn wait_for(&self, last_use: &LastUse) -> Result<()> {
        match last_use {
            LastUse::Over => Ok(()),
            LastUse::Before(event) => event.synchronize(),
            LastUse::Legacy => {
                let start = Instant::now();
                self.driver.synchronize(Stream::LEGACY).map(|()| *self.legacy_done.lock() = Some(start))
            }
        }
    }

    /// Leaves the legacy stream alone where an earlier wait covers a block: using that stream just as another thread
    /// begins a capture would ruin the capture.
    fn free_idle(&self, Idle { block: (block, last_use), since, .. }: Idle<(Block, LastUse)>) {
        let is_over = matches!(last_use, LastUse::Legacy) && Some(since) < *self.legacy_done.lock();
        self.free(block, if is_over { LastUse::Over } else { last_use });
    }

    fn free_postponed(&self) {
        let postponed = std::mem::take(&mut *self.postponed.lock());
        postponed.into_iter().for_each(|block| self.free(block, LastUse::Legacy));
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        self.release_idle_since(Instant::now());
    }
}
