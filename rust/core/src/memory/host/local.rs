//! Blocks that one thread reuses. They need no lock, and stay warm.
//!
//! A thread always keeps a few small ones, which is all that a short call needs. It keeps more while it takes chunk after
//! chunk through its cache.

use std::cell::{Cell, RefCell};

use super::pages::HostBlock;
use super::slabs::SMALL_BYTES;
use super::spare::Loan;
use crate::memory::Lifetime;

/// A larger block would not stay in the cache anyway.
const MOST_LOCAL_BYTES: u64 = 8 << 20;
const MOST_LOCAL_BLOCKS: usize = 128;
const MOST_LASTING_BYTES: u64 = SMALL_BYTES as u64 / 2;
const MOST_LASTING_BLOCKS: usize = 8;

thread_local! {
    /// The latest last.
    static IDLE: RefCell<Vec<HostBlock>> = const { RefCell::new(Vec::new()) };
    static KEEPS_MORE: Cell<bool> = const { Cell::new(false) };
}

/// While `work` runs, this thread keeps the blocks that it frees for itself.
pub fn with_local_blocks<T>(work: impl FnOnce() -> T) -> T {
    struct KeepFewAgain;
    impl Drop for KeepFewAgain {
        fn drop(&mut self) {
            KEEPS_MORE.set(false);
            IDLE.take().into_iter().for_each(keep);
        }
    }
    if KEEPS_MORE.replace(true) {
        return work();
    }
    let _at_the_end = KeepFewAgain;
    work()
}

/// Whether such a block is this thread's own business.
pub fn serves(bytes: u64, lifetime: Lifetime) -> bool {
    if KEEPS_MORE.get() {
        bytes <= MOST_LOCAL_BYTES
    } else {
        bytes <= MOST_LASTING_BYTES && lifetime == Lifetime::Scratch
    }
}

/// One of this size, or else of up to twice that.
pub fn take(bytes: u64) -> Option<HostBlock> {
    let take = |idle: &RefCell<Vec<HostBlock>>| {
        let mut idle = idle.borrow_mut();
        let latest = |most: u64| idle.iter().rposition(|block| (bytes..=most).contains(&(block.bytes() as u64)));
        latest(bytes).or_else(|| latest(2 * bytes)).map(|at| idle.remove(at))
    };
    IDLE.try_with(take).ok().flatten()
}

pub fn free_idle() {
    drop(IDLE.try_with(RefCell::take));
}

fn keep(mut block: HostBlock) {
    if !serves(block.bytes() as u64, Lifetime::Scratch) {
        return give_up(block);
    }
    let most_blocks = if KEEPS_MORE.get() {
        MOST_LOCAL_BLOCKS
    } else {
        // No other thread could free the block to make room.
        block.claim.give_up();
        MOST_LASTING_BLOCKS
    };
    // A thread that is ending has no list any more, and frees the block.
    let surplus = IDLE.try_with(|idle| {
        let mut idle = idle.borrow_mut();
        idle.push(block);
        (idle.len() > most_blocks).then(|| idle.remove(0))
    });
    surplus.ok().flatten().into_iter().for_each(give_up);
}

fn give_up(block: HostBlock) {
    if block.bytes() >= SMALL_BYTES {
        drop(Loan::new(block, Lifetime::Scratch));
    }
}

/// A block that goes to the thread which drops it, if that keeps such.
pub struct LocalLoan(pub Option<HostBlock>);

impl Drop for LocalLoan {
    fn drop(&mut self) {
        self.0.take().into_iter().for_each(keep);
    }
}
