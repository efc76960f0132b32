//! Events on the legacy default stream. On the CPU every call is synchronous, so an event is only a timestamp.

use std::ptr::null_mut;
use std::time::Instant;

use jcuhash::extension::Context;
use jcuhash::extension::api::{self, CUevent, CUevent_flags};
use parking_lot::Mutex;

use super::context;
use super::error::{self, Error, Result};
use super::runtime::Runtime;
use crate::registry::{self, Registered};

pub struct Event {
    gpu: Option<GpuEvent>,
    recorded_at: Mutex<Option<Instant>>,
}

impl Registered for Event {
    const NOUN: &'static str = "event";
}

struct GpuEvent {
    raw: CUevent,
    context: Context,
}

// SAFETY: the driver lets any thread use any event.
unsafe impl Send for GpuEvent {}
// SAFETY: as above.
unsafe impl Sync for GpuEvent {}

impl GpuEvent {
    /// Another library may have reset the context, and the driver does not check an event's handle.
    fn check_alive(&self) -> Result<()> {
        let gone =
            || Error::new(error::INVALID_RESOURCE_HANDLE, "the event's CUDA context has been destroyed or reset");
        self.context.exists().then_some(()).ok_or_else(gone)
    }
}

impl Drop for GpuEvent {
    fn drop(&mut self) {
        // SAFETY: this is the event's only owner.
        context::release(self.context, || Ok(unsafe { api::cuEventDestroy_v2(self.raw) }?));
    }
}

/// Destroys the events of a GPU, or of the CPU for `None`.
pub(super) fn destroy_all(gpu: Option<i32>) {
    for (handle, event) in registry::all::<Event>() {
        if event.gpu.as_ref().map(|event| event.context.device) == gpu {
            // Another thread may have destroyed it meanwhile.
            let _ = registry::remove::<Event>(handle);
        }
    }
}

impl Runtime {
    pub fn create_event(&self) -> Result<Event> {
        let gpu = match self.context()? {
            Some(context) => {
                let mut raw = null_mut();
                // SAFETY: `raw` is writable.
                unsafe { api::cuEventCreate(&mut raw, CUevent_flags::CU_EVENT_DEFAULT as u32) }?;
                Some(GpuEvent { raw, context })
            }
            None => None,
        };
        Ok(Event { gpu, recorded_at: Mutex::default() })
    }

    pub fn record(&self, event: &Event) -> Result<()> {
        if let Some(gpu) = &event.gpu {
            self.context()?;
            gpu.check_alive()?;
            // SAFETY: the event is alive, and the null stream is the legacy default stream.
            unsafe { api::cuEventRecord(gpu.raw, null_mut()) }?;
        }
        *event.recorded_at.lock() = Some(Instant::now());
        Ok(())
    }

    pub fn await_event(&self, event: &Event) -> Result<()> {
        if let Some(gpu) = &event.gpu {
            self.context()?;
            gpu.check_alive()?;
            // SAFETY: the event is alive.
            unsafe { api::cuEventSynchronize(gpu.raw) }?;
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
            start.check_alive().and(end.check_alive())?;
            let mut millis = 0.0;
            // SAFETY: both events are alive, and `millis` is writable.
            unsafe { api::cuEventElapsedTime(&mut millis, start.raw, end.raw) }?;
            return Ok(millis);
        }
        // One of the two durations is zero. As in CUDA, events in reverse order give a negative time.
        Ok((to.saturating_duration_since(from).as_secs_f32() - from.saturating_duration_since(to).as_secs_f32()) * 1e3)
    }
}
