//! The lookups that may still be running on a table or a column.

use std::sync::Arc;

use parking_lot::Mutex;

use super::Gpu;
use crate::backends::cuda::driver::{Event, Stream};
use crate::error::Result;

/// With this many streams noted, the earliest is waited for, so that a program that makes ever new ones does not
/// collect their events.
const MAX_STREAMS: usize = 64;

/// A stream's latest lookup. The legacy stream always exists and needs no event; a borrowed one may be gone by the
/// time we wait.
type Latest = (Stream, Option<Box<dyn Event>>);

/// Dropping it waits. On the CPU no call outlasts its return, and this does nothing.
pub struct PendingReads {
    gpu: Option<Arc<Gpu>>,
    latest: Mutex<Vec<Latest>>,
}

impl PendingReads {
    pub fn new(gpu: Option<Arc<Gpu>>) -> PendingReads {
        PendingReads { gpu, latest: Mutex::default() }
    }

    /// Notes in each of `all`, which are on one GPU, that the work so far on `stream` uses it.
    pub fn note<const N: usize>(stream: Stream, all: [&PendingReads; N]) -> Result<()> {
        let Some(gpu) = &all[0].gpu else { return Ok(()) };
        // Locked from before the event on, so that a stream's later event is never replaced by an earlier one.
        for reads in all {
            let mut latest = reads.latest.lock();
            let event = (stream != Stream::LEGACY).then(|| gpu.driver.record(stream)).transpose()?;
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
        // One that cannot be waited for now, because of a capture, stays noted.
        let mut outcome = Ok(());
        self.latest.lock().retain(|lookup| wait_for(gpu, lookup).map_err(|error| outcome = Err(error)).is_err());
        outcome
    }
}

fn wait_for(gpu: &Gpu, (stream, event): &Latest) -> Result<()> {
    event.as_ref().map_or_else(|| gpu.driver.synchronize(*stream), |event| event.synchronize())
}

impl Drop for PendingReads {
    fn drop(&mut self) {
        // No work runs in a broken context. If a capture prevents the wait, the pool puts off freeing the memory.
        let _ = self.wait();
    }
}
