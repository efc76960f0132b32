//! Pinned host memory with a stream of its own, kept between calls: pinning takes far longer than a small lookup.

use std::sync::Arc;

use parking_lot::Mutex;

use super::driver::{Driver, Stream};
use super::gpu::{Gpu, Lease};
use crate::Result;
use crate::lane::LANE_BYTES;

/// Enough for two calls with all their lanes.
const KEPT_DOCKS: usize = 32;

struct Pinned {
    driver: Arc<dyn Driver>,
    address: u64,
    stream: Stream,
}

impl Drop for Pinned {
    fn drop(&mut self) {
        self.driver.destroy_stream(self.stream);
        self.driver.free_pinned(self.address);
    }
}

#[derive(Default)]
pub struct IdleDocks(Mutex<Vec<Pinned>>);

impl IdleDocks {
    pub fn clear(&self) {
        let idle = std::mem::take(&mut *self.0.lock());
        drop(idle);
    }
}

/// Room for a lane's two buffers. No work may be using it when it is dropped.
pub struct Dock {
    pinned: Option<Pinned>,
    lease: Lease,
}

impl Gpu {
    pub fn dock(self: &Arc<Gpu>) -> Result<Dock> {
        #[cfg(feature = "testing")]
        crate::testing::count_allocation(2 * LANE_BYTES)?;
        let idle = self.docks.0.lock().pop();
        let pinned = match idle {
            Some(pinned) => pinned,
            None => {
                let address = self.driver.allocate_pinned(2 * LANE_BYTES)?;
                let stream = self.driver.create_stream().inspect_err(|_| self.driver.free_pinned(address))?;
                Pinned { driver: self.driver.clone(), address, stream }
            }
        };
        Ok(Dock { pinned: Some(pinned), lease: self.lease() })
    }
}

impl Dock {
    fn pinned(&self) -> &Pinned {
        self.pinned.as_ref().expect("there until dropped")
    }

    pub fn address(&self) -> u64 {
        self.pinned().address
    }

    pub fn stream(&self) -> Stream {
        self.pinned().stream
    }
}

impl Drop for Dock {
    fn drop(&mut self) {
        let mut idle = self.lease.gpu().docks.0.lock();
        if idle.len() < KEPT_DOCKS {
            idle.extend(self.pinned.take());
        }
    }
}
