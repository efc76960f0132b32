//! The lookups that may still be running on a table or a column.

use std::sync::Arc;

use parking_lot::Mutex;

use super::Device;
use crate::backends::cuda::driver::{Event, Stream};
use crate::backends::cuda::gpu::Gpu;
use crate::error::Result;

/// Beyond this many streams, the oldest is waited for and forgotten, so that events do not pile up in a program that
/// keeps creating streams.
const MAX_STREAMS: usize = 64;

/// A stream's latest lookup. The legacy stream always exists and needs no event; a borrowed one may be gone by the
/// time we wait.
type Latest = (Stream, Option<Box<dyn Event>>);

/// Dropping it waits for the reads. On the CPU every call is synchronous, so this does nothing.
pub struct PendingReads {
    gpu: Option<Arc<Gpu>>,
    latest: Mutex<Vec<Latest>>,
}

impl PendingReads {
    pub fn new(device: &Device) -> PendingReads {
        PendingReads { gpu: device.gpu().cloned(), latest: Mutex::default() }
    }

    /// Records the work queued so far on `stream` as a pending read here and in `others`, which are on the same GPU.
    pub fn note<'a>(&'a self, stream: Stream, others: impl Iterator<Item = &'a PendingReads>) -> Result<()> {
        let Some(gpu) = &self.gpu else { return Ok(()) };
        gpu.expect_unwaited_work();
        // Lock before recording the event, so that a stream's later event is never replaced by an earlier one.
        for reads in others.chain([self]) {
            let mut latest = reads.latest.lock();
            let event = (stream != Stream::LEGACY).then(|| gpu.record(stream)).transpose()?;
            latest.retain(|(other, _)| *other != stream);
            latest.push((stream, event));
            if latest.len() > MAX_STREAMS {
                wait_for(gpu, &latest.remove(0))?;
            }
        }
        Ok(())
    }

    pub fn wait(&self) -> Result<()> {
        let Some(gpu) = &self.gpu else { return Ok(()) };
        // A read that cannot be waited for now, because of a graph capture, stays in the list.
        let mut outcome = Ok(());
        self.latest.lock().retain(|lookup| wait_for(gpu, lookup).map_err(|error| outcome = Err(error)).is_err());
        outcome
    }
}

fn wait_for(gpu: &Gpu, (stream, event): &Latest) -> Result<()> {
    event.as_ref().map_or_else(|| gpu.synchronize(*stream), |event| event.synchronize())
}

impl Drop for PendingReads {
    fn drop(&mut self) {
        // No work runs in a broken context. If a capture prevents the wait, the pool puts off freeing the memory.
        let _ = self.wait();
    }
}
