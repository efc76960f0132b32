//! A limit on the memory of all that is made on one device.
//!
//! A block holds its [`Claim`] while it lies idle in a pool too, so the limit covers what is kept for reuse.

use std::cell::RefCell;
use std::marker::PhantomData;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, MutexGuard};

use super::MemoryInfo;
use super::idle::release_idle_memory;
use super::reclaim::reclaiming;
use crate::errand;
use crate::error::{Error, Result};

/// Spares a program without limits the look at `ON_HOST`.
static HAS_ANY_LIMIT: AtomicBool = AtomicBool::new(false);

thread_local! {
    /// The budgets of this thread's calls on the CPU, the latest last.
    static ON_HOST: RefCell<Vec<Arc<Limit>>> = const { RefCell::new(Vec::new()) };
}

/// By default it has no limit.
#[derive(Clone, Default)]
pub struct Budget(Option<Arc<Limit>>);

struct Limit {
    bytes: u64,
    claimed: AtomicU64,
    /// What is claimed here counts there too.
    within: Budget,
}

/// A share of a budget, until dropped. It is one word, since every block carries one.
#[derive(Default)]
pub struct Claim(Option<Box<Share>>);

struct Share {
    budget: Budget,
    bytes: u64,
}

impl Budget {
    /// A new budget of so many bytes, within this one.
    pub fn part(&self, bytes: u64) -> Budget {
        HAS_ANY_LIMIT.store(true, Relaxed);
        Budget(Some(Arc::new(Limit { bytes, claimed: AtomicU64::new(0), within: self.clone() })))
    }

    #[inline]
    pub fn is_limited(&self) -> bool {
        self.0.is_some()
    }

    /// That of this thread's latest call on the CPU that has a limit.
    #[inline]
    pub fn on_host() -> Budget {
        if !HAS_ANY_LIMIT.load(Relaxed) {
            return Budget(None);
        }
        Budget(ON_HOST.try_with(|limits| limits.borrow().last().cloned()).ok().flatten())
    }

    /// Makes it the one [`Budget::on_host`] until the result is dropped.
    pub fn apply_on_host(&self) -> AppliedBudget {
        self.0.iter().for_each(|limit| ON_HOST.with_borrow_mut(|limits| limits.push(limit.clone())));
        AppliedBudget(self.clone(), PhantomData)
    }

    /// A device's memory, as far as this allows it.
    pub fn cap(&self, memory: MemoryInfo) -> MemoryInfo {
        self.limits().fold(memory, |memory, limit| MemoryInfo {
            free: memory.free.min(limit.bytes - limit.claimed.load(Relaxed)),
            total: memory.total.min(limit.bytes),
        })
    }

    /// The least of its limits.
    pub fn most_bytes(&self) -> u64 {
        self.limits().map(|limit| limit.bytes).min().unwrap_or(u64::MAX)
    }

    /// If the bytes are not free, it frees what is idle, and then what is unreachable.
    pub fn claim(&self, bytes: u64) -> Result<Claim> {
        reclaiming(|| self.most_bytes(), || self.claim_without_collecting(bytes))
    }

    /// If the bytes are not free, it frees only what is idle.
    pub fn claim_without_collecting(&self, bytes: u64) -> Result<Claim> {
        let after_releasing = |refusal| {
            if bytes > self.most_bytes() {
                return Err(refusal);
            }
            release_idle_memory();
            self.claim_if_free(bytes)
        };
        let claim = self.claim_if_free(bytes).or_else(after_releasing);
        claim.inspect_err(|_| errand::note_refusing_limit(self.most_bytes()))
    }

    pub fn claim_if_free(&self, bytes: u64) -> Result<Claim> {
        for (reached, limit) in self.limits().enumerate() {
            let with_it = |claimed: u64| claimed.checked_add(bytes).filter(|&sum| sum <= limit.bytes);
            if let Err(claimed) = limit.claimed.fetch_update(Relaxed, Relaxed, with_it) {
                self.limits().take(reached).for_each(|limit| _ = limit.claimed.fetch_sub(bytes, Relaxed));
                return Err(Error::OutOfMemory { wanted: bytes, free: limit.bytes - claimed });
            }
        }
        Ok(Claim(self.is_limited().then(|| Box::new(Share { budget: self.clone(), bytes }))))
    }

    /// Moves the claim of an idle block of so many bytes to this budget. Returns whether there was room.
    #[inline]
    pub fn take_over(&self, claim: &mut Claim, bytes: u64) -> bool {
        if !self.is_limited() && claim.0.is_none() {
            return true;
        }
        claim.give_up();
        self.claim_if_free(bytes).map(|new| *claim = new).is_ok()
    }

    #[inline]
    fn limits(&self) -> impl Iterator<Item = &Limit> {
        std::iter::successors(self.0.as_deref(), |limit| limit.within.0.as_deref())
    }
}

impl Claim {
    #[inline]
    pub(super) fn give_up(&mut self) {
        if self.0.is_some() {
            self.0 = None;
        }
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        self.budget.limits().for_each(|limit| _ = limit.claimed.fetch_sub(self.bytes, Relaxed));
    }
}

/// Like a lock's guard, it cannot move to another thread.
pub struct AppliedBudget(Budget, PhantomData<MutexGuard<'static, ()>>);

impl Drop for AppliedBudget {
    fn drop(&mut self) {
        let Some(own) = &self.0.0 else { return };
        ON_HOST.with_borrow_mut(|limits| {
            limits.iter().rposition(|limit| Arc::ptr_eq(limit, own)).map(|at| limits.remove(at))
        });
    }
}
