//! Events on the legacy default stream. The CPU has done its work when a call returns, so there an event is a time.

use std::time::Instant;

use cudarc::driver::{result, sys};
use parking_lot::Mutex;

use super::context::Context;
use super::{Error, Result, Runtime, error};
use crate::registry::Registered;

pub struct Event {
    gpu: Option<GpuEvent>,
    recorded_at: Mutex<Option<Instant>>,
}

impl Registered for Event {
    const NOUN: &'static str = "event";
}

struct GpuEvent {
    raw: sys::CUevent,
    context: Context,
}

// SAFETY: the driver lets any thread use any event.
unsafe impl Send for GpuEvent {}
// SAFETY: as above.
unsafe impl Sync for GpuEvent {}

impl Drop for GpuEvent {
    fn drop(&mut self) {
        // SAFETY: this is the event's only owner.
        self.context.release(|| Ok(unsafe { result::event::destroy(self.raw) }?));
    }
}

impl Runtime {
    pub fn create_event(&self) -> Result<Event> {
        let gpu = match self.context()? {
            Some(context) => {
                Some(GpuEvent { raw: result::event::create(sys::CUevent_flags::CU_EVENT_DEFAULT)?, context })
            }
            None => None,
        };
        Ok(Event { gpu, recorded_at: Mutex::default() })
    }

    pub fn record(&self, event: &Event) -> Result<()> {
        if let Some(gpu) = &event.gpu {
            self.context()?;
            // SAFETY: the event is alive, and the null stream is the legacy default stream.
            unsafe { result::event::record(gpu.raw, result::stream::null()) }?;
        }
        *event.recorded_at.lock() = Some(Instant::now());
        Ok(())
    }

    pub fn await_event(&self, event: &Event) -> Result<()> {
        if let Some(gpu) = &event.gpu {
            self.context()?;
            // SAFETY: the event is alive.
            unsafe { result::event::synchronize(gpu.raw) }?;
        }
        Ok(())
    }

    pub fn elapsed_millis(&self, start: &Event, end: &Event) -> Result<f32> {
        let recorded_at = |name, event: &Event| {
            let time = *event.recorded_at.lock();
            time.ok_or_else(|| Error::new(error::INVALID_RESOURCE_HANDLE, format!("{name} has not been recorded")))
        };
        let (from, to) = (recorded_at("start", start)?, recorded_at("end", end)?);
        if let (Some(start), Some(end)) = (&start.gpu, &end.gpu) {
            self.context()?;
            // SAFETY: both events are alive.
            return Ok(unsafe { result::event::elapsed(start.raw, end.raw) }?);
        }
        // One of the two durations is zero. As in CUDA, events in reverse order give a negative time.
        Ok((to.saturating_duration_since(from).as_secs_f32() - from.saturating_duration_since(to).as_secs_f32()) * 1e3)
    }
}
