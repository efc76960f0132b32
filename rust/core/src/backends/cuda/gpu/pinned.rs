//! Pinned staging buffers, each with a stream of its own. They are kept between calls, since pinning takes far longer
//! than a small lookup.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use parking_lot::Mutex;

use super::Gpu;
use crate::backends::cuda::driver::{Driver, Stream};
use crate::error::Result;
use crate::memory::idle_list::IdleList;
use crate::memory::{Buffer, Lifetime, idle};

/// One megabyte per direction. Larger buffers fall out of a core's cache, and smaller ones need more waits.
pub const STAGING_BYTES: u64 = 2 << 20;
/// Enough for two calls with all their staging workers. More would not fill the bus better, and pinning them holds up every
/// thread's calls to the driver.
const PLENTY_OF_BUFFERS: usize = 32;

struct Pinned {
    driver: Arc<dyn Driver>,
    address: u64,
    stream: Stream,
}

impl Pinned {
    fn new(driver: &Arc<dyn Driver>) -> Result<Pinned> {
        let stream = driver.create_stream()?;
        let address = driver.allocate_pinned(STAGING_BYTES).inspect_err(|_| driver.destroy_stream(stream))?;
        Ok(Pinned { driver: driver.clone(), address, stream })
    }
}

impl Drop for Pinned {
    fn drop(&mut self) {
        self.driver.destroy_stream(self.stream);
        // SAFETY: the memory is ours, and a staging worker waits for its work before it lets go.
        unsafe { self.driver.free_pinned(self.address) };
    }
}

#[derive(Default)]
pub struct StagingPool {
    idle: Mutex<IdleList<Pinned>>,
    on_loan: AtomicUsize,
}

impl StagingPool {
    /// Returns whether there was a buffer to free.
    pub fn release_one_idle_since(&self, time: Instant) -> bool {
        let released = self.idle.lock().take_idle_since(time);
        released.is_some()
    }

    pub fn keeps_any(&self) -> bool {
        !self.idle.lock().is_empty()
    }
}

/// A staging buffer in use. Dropping it returns the buffer to the idle list.
struct Loan(Option<Pinned>, Arc<Gpu>);

impl Gpu {
    /// Whether a call that has a staging buffer should do without more.
    pub fn has_lent_plenty_of_buffers(&self) -> bool {
        self.pinned.on_loan.load(Relaxed) >= PLENTY_OF_BUFFERS
    }

    /// No work may be using the buffer when it is dropped.
    pub fn staging_buffer(self: &Arc<Gpu>) -> Result<(Buffer, Stream)> {
        #[cfg(feature = "testing")]
        crate::memory::faults::count_allocation(STAGING_BYTES)?;
        let idle = self.pinned.idle.lock().take(STAGING_BYTES, Lifetime::Scratch);
        let pinned = match idle {
            Some(pinned) => pinned,
            None => self.making_room(|| Pinned::new(&self.driver))?,
        };
        let (address, stream) = (pinned.address, pinned.stream);
        self.pinned.on_loan.fetch_add(1, Relaxed);
        // SAFETY: the loan owns the memory.
        Ok((unsafe { Buffer::new(address, STAGING_BYTES, Loan(Some(pinned), self.clone())) }, stream))
    }
}

impl Drop for Loan {
    fn drop(&mut self) {
        let pool = &self.1.pinned;
        pool.idle.lock().push(self.0.take().expect("dropped once"), STAGING_BYTES, Lifetime::Scratch);
        pool.on_loan.fetch_sub(1, Relaxed);
        idle::watch(&self.1);
    }
}
