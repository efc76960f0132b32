//! How much more memory the system lets this process have: the least that its limits leave, less a margin.

use crate::system::{Limit, MemoryLimits, memory_limits};

/// One part in this many of a limit is left to the rest of the process, such as a JVM that compiles or starts a thread.
const MARGIN_SHARE: u64 = 16;
/// The smallest and the largest such margin.
const MARGIN_BYTES: (u64, u64) = (32 << 20, 512 << 20);

/// The process's limits at one time.
pub struct Limits {
    /// The smallest limit.
    pub total: u64,
    /// What is left of the limits that count a page from its first write on. Passing one gets the process killed.
    pub free_resident: u64,
    /// What is left of the limits that count a page as soon as it is mapped.
    pub free_mapped: u64,
}

fn free(limit: &Limit) -> u64 {
    let margin = (limit.bytes / MARGIN_SHARE).clamp(MARGIN_BYTES.0, MARGIN_BYTES.1);
    limit.bytes.saturating_sub(limit.used).saturating_sub(margin)
}

impl Limits {
    /// What may be both mapped and written.
    pub fn free(&self) -> u64 {
        self.free_resident.min(self.free_mapped)
    }

    /// Asks the system. A limit that it does not show is taken to be absent.
    pub fn now() -> Limits {
        let MemoryLimits { resident, mapped } = memory_limits();
        let least_free = |limits: &[Limit]| limits.iter().map(free).min().unwrap_or(i64::MAX as u64);
        Limits {
            total: resident.iter().chain(&mapped).map(|limit| limit.bytes).min().unwrap_or(i64::MAX as u64),
            free_resident: least_free(&resident),
            free_mapped: least_free(&mapped),
        }
    }
}
