//! A stream that one short call has to itself, so that it queues behind no other thread's work.

use std::any::Any;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::Mutex;

use crate::backends::cuda::driver::Stream;
use crate::backends::cuda::gpu::Gpu;
use crate::error::Result;
use crate::memory::{Budget, Buffer, Lifetime};

/// Its work must be done before it is dropped.
pub struct OwnStream {
    gpu: Arc<Gpu>,
    pub stream: Stream,
    budget: Budget,
    /// All memory that the call has taken. It goes back only at the end, so that its reuse needs no event.
    guards: Mutex<Vec<Arc<dyn Any + Send + Sync>>>,
    /// Memory that outlives the call is a user's column.
    has_ended: Arc<AtomicBool>,
}

impl OwnStream {
    pub fn new(gpu: &Arc<Gpu>, budget: &Budget) -> Result<OwnStream> {
        Ok(OwnStream {
            stream: gpu.take_stream()?,
            gpu: gpu.clone(),
            budget: budget.clone(),
            guards: Mutex::default(),
            has_ended: Arc::default(),
        })
    }

    pub fn allocate(&self, bytes: u64, lifetime: Lifetime) -> Result<Buffer> {
        let buffer = match lifetime {
            Lifetime::Kept => self.gpu.allocate_mapped(bytes, Some(self.has_ended.clone()), &self.budget)?,
            Lifetime::Scratch => self.gpu.allocate_waited_scratch(bytes, self.stream, &self.budget)?,
        };
        let (buffer, guard) = buffer.with_guard();
        self.guards.lock().push(guard);
        Ok(buffer)
    }
}

impl Drop for OwnStream {
    fn drop(&mut self) {
        self.guards.get_mut().clear();
        self.has_ended.store(true, Relaxed);
        self.gpu.give_back_stream(self.stream);
    }
}
