//! The counters of one call, and how they reach the host (`kernels/primitives/report.cuh`).

use std::cell::Cell;

use super::Queue;
use crate::backends::cuda::driver::Grid;
use crate::backends::cuda::gpu::report_slots::Slot;
use crate::backends::cuda::kernels::{self, Pointer, Report, Status};
use crate::error::Result;
use crate::passes::Memory;

/// A kernel with at most this many blocks reports its own counters, at a fence and an atomic per block. A larger one is
/// followed by the `report` kernel.
const SELF_REPORTING_BLOCKS: u64 = 4096;

/// Where a field of a [`Counters`]' status lies on the device.
macro_rules! status_field {
    ($counters:expr, $field:ident) => {
        $counters.field(std::mem::offset_of!($crate::backends::cuda::kernels::Status, $field))
    };
}
pub(crate) use status_field;

/// A status on the device, all zero at first and after each read.
pub struct Counters<'a> {
    queue: &'a Queue,
    slot: Slot<'a>,
    /// A kernel may have counted since the last read.
    in_use: Cell<bool>,
    reported: Cell<bool>,
}

impl Queue {
    pub fn status(&self) -> Result<Counters<'_>> {
        let slot = self.gpu.making_room(|| self.gpu.reports.take(*self.stream))?;
        Ok(Counters { queue: self, slot, in_use: Cell::new(false), reported: Cell::new(false) })
    }

    /// Lends `launch` a word on the host for its kernel to write, waits, and reads that. A copy would take longer.
    pub fn reported_number(&self, launch: impl FnOnce(Pointer) -> Result<()>) -> Result<u64> {
        let counters = self.status()?;
        launch(counters.slot.host.into()).and(self.synchronize())?;
        // SAFETY: the slot is pinned host memory that is ours, and the kernel that wrote it has ended.
        Ok(unsafe { (counters.slot.host.address() as *const u64).read_volatile() })
    }
}

impl Counters<'_> {
    pub fn field(&self, offset: usize) -> Pointer {
        self.in_use.set(true);
        self.slot.device.skip(offset as u64).into()
    }

    /// For a kernel that updates the counters but leaves reporting them to a later one.
    pub fn counting(&self) -> Report {
        Report { status: self.field(0), host: Pointer::NULL }
    }

    /// For the last kernel before `read`. `blocks` is that kernel's grid size.
    pub fn last(&self, blocks: u64) -> Report {
        self.reported.set(blocks <= SELF_REPORTING_BLOCKS);
        Report { status: self.field(0), host: if self.reported.get() { self.slot.host.into() } else { Pointer::NULL } }
    }

    /// Waits for the queued work, then returns the counters and resets them.
    pub fn read(&self) -> Result<Status> {
        if !self.reported.take() {
            let report = Report { status: self.field(0), host: self.slot.host.into() };
            self.queue.launch(kernels::REPORT, (), Grid::Blocks(1), &report)?;
        }
        self.queue.synchronize()?;
        self.in_use.set(false);
        // SAFETY: the slot is pinned host memory that is ours, and the kernel that wrote it has ended.
        Ok(unsafe { (self.slot.host.address() as *const Status).read_volatile() })
    }
}

impl Drop for Counters<'_> {
    fn drop(&mut self) {
        self.reported.set(false);
        // Only a broken context fails to clear the slot, which is then not used again.
        if !self.in_use.get() || self.read().is_ok() {
            self.queue.gpu.reports.give_back(self.slot);
        }
    }
}
