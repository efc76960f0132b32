//! One thread's way between the host's batches and a device: two small buffers that both can reach, and a back end.

use std::slice;

use crate::backend::Backend;
use crate::cuda::Dock;
use crate::device::Processor;
use crate::memory::{Buffer, Lifetime, Span};
use crate::view::{Place, View};
use crate::{Device, Result};

/// Each buffer of a lane. Larger ones fall out of a core's cache, and smaller ones pay more for each wait.
pub const LANE_BYTES: u64 = 1 << 20;

pub struct Lane {
    backend: Box<dyn Backend>,
    /// The incoming buffer, and the outgoing one.
    addresses: [u64; 2],
    memory: LaneMemory,
}

enum LaneMemory {
    Pinned { _dock: Dock },
    Plain { _buffer: Buffer },
}

impl Lane {
    pub fn rows(width: u32) -> u64 {
        LANE_BYTES / u64::from(width)
    }

    /// A lane for `bytes` at a time. One of several works on a stream, or a CPU thread, of its own.
    pub fn new(device: &Device, one_of_several: bool, bytes: u64) -> Result<Lane> {
        let on = |processor| if one_of_several { Device { processor, ..*device }.backend() } else { device.backend() };
        match device.gpu() {
            Some(gpu) => {
                let dock = gpu.dock()?;
                let backend = on(Processor::Gpu { gpu: gpu.clone(), stream: dock.stream() })?;
                let addresses = [dock.address(), dock.address() + LANE_BYTES];
                Ok(Lane { backend, addresses, memory: LaneMemory::Pinned { _dock: dock } })
            }
            None => {
                let (backend, bytes) = (on(Processor::Cpu { threads: Some(1) })?, bytes.next_multiple_of(64));
                let buffer = backend.allocate(2 * bytes, Lifetime::Scratch)?;
                let addresses = [buffer.address(), buffer.address() + bytes];
                Ok(Lane { backend, addresses, memory: LaneMemory::Plain { _buffer: buffer } })
            }
        }
    }

    pub fn backend(&self) -> &dyn Backend {
        &*self.backend
    }

    /// Copies host data into the incoming buffer.
    pub fn stage_in(&self, source: View) -> Result<Span> {
        let staged = Span { address: self.addresses[0], ..source.span };
        read(source, staged).map(|()| staged)
    }

    /// Room in the outgoing buffer for elements like these.
    pub fn outgoing(&self, like: Span) -> Span {
        Span { address: self.addresses[1], ..like }
    }

    /// Copies the outgoing buffer to the host's batch.
    pub fn stage_out(&self, to: View) -> Result<()> {
        write(to, self.outgoing(to.span))
    }

    pub fn upload(&self, to: Span, source: View) -> Result<()> {
        match self.memory {
            LaneMemory::Plain { .. } => read(source, to),
            LaneMemory::Pinned { .. } => self.copy(to, self.stage_in(source)?),
        }
    }

    pub fn download(&self, to: View, source: Span) -> Result<()> {
        match self.memory {
            LaneMemory::Plain { .. } => write(to, source),
            LaneMemory::Pinned { .. } => self.copy(self.outgoing(source), source).and_then(|()| self.stage_out(to)),
        }
    }

    fn copy(&self, to: Span, from: Span) -> Result<()> {
        self.backend.copy(to.address, from.address, to.bytes())?;
        self.backend.synchronize()
    }
}

/// Copies a batch on the host to host memory that is this thread's alone.
fn read(source: View, to: Span) -> Result<()> {
    let Span { address, width, .. } = source.span;
    // SAFETY: `to` is live and ours, and a view on the host is live for the call and does not change.
    unsafe {
        let to = slice::from_raw_parts_mut(to.address as *mut u8, to.bytes() as usize);
        match source.place {
            Place::Array(array) => return array.read(address / u64::from(width), to),
            _ => to.copy_from_slice(slice::from_raw_parts(address as *const u8, to.len())),
        }
    }
    Ok(())
}

/// Copies host memory that no work is writing to a call's output on the host.
fn write(to: View, from: Span) -> Result<()> {
    let Span { address, width, .. } = to.span;
    // SAFETY: `from` is live, and an output on the host is live for the call, with this part this thread's alone.
    unsafe {
        let from = slice::from_raw_parts(from.address as *const u8, from.bytes() as usize);
        match to.place {
            Place::Array(array) => return array.write(address / u64::from(width), from),
            _ => slice::from_raw_parts_mut(address as *mut u8, from.len()).copy_from_slice(from),
        }
    }
    Ok(())
}
