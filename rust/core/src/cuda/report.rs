//! The counters of one call, and their way to the host (`kernels/report.cuh`).

use std::cell::Cell;
use std::sync::Arc;

use parking_lot::Mutex;

use super::driver::{Driver, Grid};
use super::queue::Queue;
use crate::Result;
use crate::backend::Memory;
use crate::memory::Span;

/// The last block reports if there are at most this many; each pays a fence and an atomic for that.
const SELF_REPORTING_BLOCKS: u64 = 4096;
/// A cache line for each call under way.
const SLOT_BYTES: u64 = 128;
const PAGE_BYTES: u64 = 4096;

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Status {
    /// Added, erased or found.
    pub keys: u32,
    /// Of the erased.
    pub stashed: u32,
    pub stop: u32,
    pub twins: u32,
    pub overflow: u32,
    pub homeless: u32,
    next_task: u32,
    blocks_done: u32,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Report {
    pub status: u64,
    host: u64,
}

impl Report {
    pub const NONE: Report = Report { status: 0, host: 0 };
}

/// The address on the device of a field of a [`Counters`]' status.
macro_rules! status_field {
    ($counters:expr, $field:ident) => {
        $counters.address() + std::mem::offset_of!($crate::cuda::report::Status, $field) as u64
    };
}
pub(super) use status_field;

/// Pages of slots, on the device and pinned, that a context keeps for as long as it is used.
pub struct ReportSlots {
    driver: Arc<dyn Driver>,
    idle: Mutex<Vec<Report>>,
    pages: Mutex<Vec<Report>>,
}

impl ReportSlots {
    pub fn new(driver: Arc<dyn Driver>) -> ReportSlots {
        ReportSlots { driver, idle: Mutex::default(), pages: Mutex::default() }
    }

    fn take(&self, queue: &Queue) -> Result<Report> {
        if let Some(slot) = self.idle.lock().pop() {
            return Ok(slot);
        }
        let host = self.driver.allocate_pinned(PAGE_BYTES)?;
        let status = self.driver.allocate(PAGE_BYTES).inspect_err(|_| self.driver.free_pinned(host))?;
        self.pages.lock().push(Report { status, host });
        queue.fill(Span { address: status, len: PAGE_BYTES, width: 1 }, 0)?;
        queue.synchronize()?;
        let others = (SLOT_BYTES..PAGE_BYTES).step_by(SLOT_BYTES as usize);
        self.idle.lock().extend(others.map(|offset| Report { status: status + offset, host: host + offset }));
        Ok(Report { status, host })
    }
}

impl Drop for ReportSlots {
    fn drop(&mut self) {
        for page in self.pages.get_mut() {
            self.driver.free(page.status);
            self.driver.free_pinned(page.host);
        }
    }
}

/// A status on the device, all zero at first and after each read.
pub struct Counters<'a> {
    queue: &'a Queue,
    slot: Report,
    /// A kernel may have counted since the last read.
    in_use: Cell<bool>,
    reported: Cell<bool>,
}

impl Queue {
    pub(super) fn status(&self) -> Result<Counters<'_>> {
        Ok(Counters {
            queue: self,
            slot: self.gpu.reports.take(self)?,
            in_use: Cell::new(false),
            reported: Cell::new(false),
        })
    }
}

impl Counters<'_> {
    pub fn address(&self) -> u64 {
        self.in_use.set(true);
        self.slot.status
    }

    /// For a kernel that only counts.
    pub fn counting(&self) -> Report {
        Report { status: self.address(), host: 0 }
    }

    /// For the last kernel before a read, which has this many blocks.
    pub fn last(&self, blocks: u64) -> Report {
        self.reported.set(blocks <= SELF_REPORTING_BLOCKS);
        Report { status: self.address(), host: if self.reported.get() { self.slot.host } else { 0 } }
    }

    /// Waits for the work so far.
    pub fn read(&self) -> Result<Status> {
        if !self.reported.take() {
            self.queue.launch("report", (), Grid::Blocks(1), &self.slot)?;
        }
        self.queue.synchronize()?;
        self.in_use.set(false);
        // SAFETY: the slot is pinned host memory that is ours, and the kernel that wrote it has ended.
        Ok(unsafe { (self.slot.host as *const Status).read_volatile() })
    }
}

impl Drop for Counters<'_> {
    fn drop(&mut self) {
        self.reported.set(false);
        // Only a broken context fails to clear the slot, which is then not used again.
        if !self.in_use.get() || self.read().is_ok() {
            self.queue.gpu.reports.idle.lock().push(self.slot);
        }
    }
}
