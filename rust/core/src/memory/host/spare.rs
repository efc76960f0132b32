//! Freed blocks of host memory that are kept for a moment. Reusing one saves a page fault for each of its pages.

use std::sync::Arc;
use std::time::Instant;

use once_cell::sync::Lazy;
use parking_lot::Mutex;

use super::limits::Limits;
use super::pages::HostBlock;
use crate::memory::Lifetime;
use crate::memory::idle::{self, Keeper};
use crate::memory::idle_list::IdleList;

/// At most the process's memory divided by this is kept. A JVM's heap that grows cannot ask for it back.
const KEPT_SHARE: u64 = 16;
/// Enough for the parts of a large group-by, and few enough to search.
const KEPT_BLOCKS: usize = 8192;

pub struct Spare {
    idle: Mutex<IdleList<HostBlock>>,
    /// Held while blocks are on their way from `idle` to the system, so that a request that failed can wait for them.
    releasing: Mutex<()>,
    most_bytes: u64,
}

pub static SPARE: Lazy<Arc<Spare>> = Lazy::new(|| {
    let most_bytes = Limits::now().total / KEPT_SHARE;
    Arc::new(Spare { idle: Mutex::default(), releasing: Mutex::default(), most_bytes })
});

impl Spare {
    pub fn bytes(&self) -> u64 {
        self.idle.lock().bytes()
    }

    pub fn take(&self, bytes: u64, lifetime: Lifetime) -> Option<HostBlock> {
        self.idle.lock().take(bytes, lifetime)
    }
}

impl Keeper for Spare {
    /// It frees all at once, since that holds up no call.
    fn release_some_idle_since(&self, time: Instant) -> bool {
        let _releasing = self.releasing.lock();
        while let Some(released) = { self.idle.lock().take_idle_since(time) } {
            drop(released);
        }
        false
    }

    fn keeps_any(&self) -> bool {
        !self.idle.lock().is_empty()
    }
}

/// A block that becomes spare when dropped.
pub struct Loan(Option<HostBlock>, Lifetime);

impl Loan {
    pub fn new(block: HostBlock, lifetime: Lifetime) -> Loan {
        Loan(Some(block), lifetime)
    }
}

impl Drop for Loan {
    fn drop(&mut self) {
        let Some(block) = self.0.take().filter(|block| block.bytes() as u64 <= SPARE.most_bytes) else { return };
        let bytes = block.bytes() as u64;
        let surplus = {
            let mut idle = SPARE.idle.lock();
            idle.push(block, bytes, self.1);
            idle.take_beyond(SPARE.most_bytes, KEPT_BLOCKS)
        };
        drop(surplus);
        idle::watch(&SPARE);
    }
}
