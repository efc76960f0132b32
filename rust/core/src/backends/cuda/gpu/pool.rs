//! Keeps scratch memory between calls. Allocating 800 MB from the driver takes half as long as building a table in it.

use std::sync::Arc;

use parking_lot::Mutex;

use crate::backends::cuda::driver::{Driver, Event, Stream};
use crate::error::{Error, Result};

/// The pool keeps at most 1/`KEPT_SHARE` of the card's memory, in at most `KEPT_BLOCKS` blocks.
const KEPT_SHARE: u64 = 4;
const KEPT_BLOCKS: usize = 64;
/// Smaller requests are rounded up to this, so that they share blocks.
const MIN_BLOCK_BYTES: u64 = 4096;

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
}

impl Block {
    pub fn address(&self) -> u64 {
        self.address
    }
}

pub struct Pool {
    driver: Arc<dyn Driver>,
    /// Ordered by time idle, longest first.
    idle: Mutex<Vec<(Block, LastUse)>>,
    /// Freed while a capture made it impossible to wait for the legacy stream. The next allocation or trim
    /// tries again.
    postponed: Mutex<Vec<Block>>,
}

impl Pool {
    pub fn new(driver: Arc<dyn Driver>) -> Pool {
        Pool { driver, idle: Mutex::default(), postponed: Mutex::default() }
    }

    /// A block for work on `stream` from now on.
    pub fn take(&self, bytes: u64, stream: Stream) -> Result<Block> {
        // Round up to one of sixteen sizes per power of two, so that batches of similar length can reuse a block.
        let bytes = bytes.max(MIN_BLOCK_BYTES);
        let bytes = bytes.checked_next_multiple_of(1 << (bytes.ilog2() - 4)).unwrap_or(bytes);
        let fitting = {
            let mut idle = self.idle.lock();
            let sizes = idle.iter().map(|(block, _)| block.bytes).enumerate();
            let best = sizes.filter(|&(_, size)| size >= bytes && size / 2 <= bytes).min_by_key(|&(_, size)| size);
            best.map(|(at, _)| idle.remove(at))
        };
        let Some((block, last_use)) = fitting else {
            return self.allocate(bytes);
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
                self.free(block, last_use);
                Err(error)
            }
        }
    }

    pub fn give_back(&self, block: Block, last_use: LastUse) {
        self.idle.lock().push((block, last_use));
        self.trim(self.driver.properties().total_bytes / KEPT_SHARE);
    }

    /// Allocates from the driver. If memory runs out, frees the idle blocks and tries again.
    pub fn allocate(&self, bytes: u64) -> Result<Block> {
        if !self.postponed.lock().is_empty() {
            self.trim(u64::MAX);
        }
        match self.driver.allocate(bytes) {
            Err(Error::OutOfMemory { .. }) if self.trim(0) => self.driver.allocate(bytes),
            other => other,
        }
        .map(|address| Block { address, bytes })
    }

    pub fn free(&self, block: Block, last_use: LastUse) {
        let waited = match last_use {
            LastUse::Over => Ok(()),
            LastUse::Legacy => self.driver.synchronize(Stream::LEGACY),
            LastUse::Before(event) => event.synchronize(),
        };
        match waited {
            Err(Error::InvalidState(_)) => self.postponed.lock().push(block),
            // SAFETY: the block is ours, and its work is done. Other errors mean a broken context, where nothing runs.
            _ => unsafe { self.driver.free(block.address) },
        }
    }

    /// Frees idle blocks until at most `kept_bytes` are left, and says whether there were any to free.
    pub fn trim(&self, kept_bytes: u64) -> bool {
        let mut surplus = Vec::new();
        {
            let mut idle = self.idle.lock();
            while idle.len() > KEPT_BLOCKS || idle.iter().map(|(block, _)| block.bytes).sum::<u64>() > kept_bytes {
                surplus.push(idle.remove(0));
            }
        }
        let postponed = std::mem::take(&mut *self.postponed.lock());
        let any = !surplus.is_empty() || !postponed.is_empty();
        postponed.into_iter().for_each(|block| self.free(block, LastUse::Legacy));
        surplus.into_iter().for_each(|(block, last_use)| self.free(block, last_use));
        any
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        self.trim(0);
    }
}
