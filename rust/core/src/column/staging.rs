//! Staging workers, which move a call's operands between the host and its device, a megabyte at a time.

use super::operand::{Operand, Place};
use crate::backends::cpu::{elements, elements_mut};
use crate::backends::cuda::gpu::pinned::STAGING_BYTES;
use crate::device::{Device, Processor};
use crate::error::Result;
use crate::memory::{Buffer, Lifetime, Span};
use crate::table::backend::Backend;

/// One thread's back end, and a buffer that both the host and the device can reach: its first half for rows on their
/// way in, and its second for answers on their way out.
pub struct StagingWorker {
    backend: Box<dyn Backend>,
    buffer: Buffer,
    on_gpu: bool,
}

impl StagingWorker {
    /// The most rows of `width` bytes that a worker can stage at a time.
    pub fn rows(width: u32) -> u64 {
        STAGING_BYTES / 2 / u64::from(width)
    }

    /// A worker that stages `bytes` at a time. If it is one of several, it gets its own stream, or one CPU thread.
    pub fn new(device: &Device, one_of_several: bool, bytes: u64) -> Result<StagingWorker> {
        let (buffer, own) = match device.gpu() {
            Some(gpu) => {
                let (buffer, stream) = gpu.staging_buffer()?;
                (buffer, Processor::Gpu { gpu: gpu.clone(), stream })
            }
            None => {
                let buffer = device.backend()?.allocate(2 * bytes.next_multiple_of(64), Lifetime::Scratch)?;
                (buffer, Processor::Cpu { threads: Some(1) })
            }
        };
        let backend = if one_of_several { Device { processor: own, ..*device }.backend() } else { device.backend() }?;
        Ok(StagingWorker { backend, buffer, on_gpu: device.is_gpu() })
    }

    pub fn backend(&self) -> &dyn Backend {
        &*self.backend
    }

    /// Copies an operand on the host into the incoming half.
    pub fn stage_in(&self, source: Operand) -> Result<Span<'_>> {
        let staged = self.buffer.span(source.len(), source.width());
        read(source, staged).map(|()| staged)
    }

    /// Room for an operand's elements in the outgoing half.
    pub fn outgoing(&self, like: Operand) -> Span<'_> {
        self.buffer.at(self.buffer.bytes() / 2).cast(like.len(), like.width())
    }

    /// Copies the outgoing half to an operand on the host.
    pub fn stage_out(&self, to: Operand) -> Result<()> {
        write(to, self.outgoing(to))
    }

    pub fn upload(&self, to: Span, source: Operand) -> Result<()> {
        if self.on_gpu { self.copy(to, self.stage_in(source)?) } else { read(source, to) }
    }

    pub fn download(&self, to: Operand, source: Span) -> Result<()> {
        if self.on_gpu {
            self.copy(self.outgoing(to), source).and_then(|()| self.stage_out(to))
        } else {
            write(to, source)
        }
    }

    fn copy(&self, to: Span, from: Span) -> Result<()> {
        self.backend.copy(to, from).and(self.backend.synchronize())
    }
}

/// Copies an operand on the host to host memory that is this thread's alone.
fn read(source: Operand, to: Span) -> Result<()> {
    // SAFETY: `to` is ours, and an input does not change during a call.
    unsafe {
        let to = elements_mut::<u8>(to.cast(to.bytes(), 1));
        match source.place {
            Place::Array { array, first, .. } => return array.read(first, to),
            Place::Host(span) | Place::Gpu(span, _) => to.copy_from_slice(elements(span.cast(span.bytes(), 1))),
        }
    }
    Ok(())
}

/// Copies host memory to an output on the host. Nothing may be writing to `from`.
fn write(to: Operand, from: Span) -> Result<()> {
    // SAFETY: `from` does not change, and this part of the output is this thread's alone.
    unsafe {
        let from = elements::<u8>(from.cast(from.bytes(), 1));
        match to.place {
            Place::Array { array, first, .. } => return array.write(first, from),
            Place::Host(span) | Place::Gpu(span, _) => elements_mut(span.cast(span.bytes(), 1)).copy_from_slice(from),
        }
    }
    Ok(())
}
