//! One call on a container: its stream, and how its batches reach the device.
//!
//! Host data moves through [`Lane`]s on several threads, a megabyte at a time, so that copying on the host, the bus
//! and the kernels all work at once, in bounded memory.

use parking_lot::Mutex;

use crate::backend::Backend;
use crate::column::ColumnMemory;
use crate::cpu::Team;
use crate::cuda::Uses;
use crate::error::require;
use crate::lane::Lane;
use crate::memory::{Array, Lifetime, Span};
use crate::table::pieces;
use crate::view::{Place, View};
use crate::{Device, Result};

/// A write from the host is applied in pieces of this many rows: enough that partitioning them pays in a large table.
const PIECE_ROWS: u64 = 1 << 24;
/// A thread is woken for no fewer rows than this, which take several times as long as waking it.
const MIN_STRETCH_ROWS: u64 = 1 << 15;
/// The CPU looks up this many rows of a lane at a time. The buckets of more would push the lane out of a core's cache.
const CPU_LOOKUP_ROWS: u64 = 1 << 13;
/// More threads than this add nothing once the bus is full.
const MAX_LANES: usize = 16;

pub struct Call {
    /// The container's, on the call's stream.
    pub device: Device,
    pub backend: Box<dyn Backend>,
}

/// A whole batch on the call's device.
pub struct Resident {
    pub span: Span,
    _copy: Option<Array>,
}

impl Call {
    /// A call on a container on `home`. Checks where the batches lie, and takes the stream of those on the GPU.
    pub fn new(home: &Device, inputs: &[View], out: Option<View>) -> Result<Call> {
        let mut device: Option<&Device> = None;
        for view in inputs.iter().chain(&out) {
            if let Place::Gpu(column) = view.place {
                let there = &column.device;
                require!(
                    there == home,
                    "a column lies on {there:?}, and not on the host or in the table's context on {home:?}"
                );
                require!(
                    device.is_none_or(|first| first.stream() == there.stream()),
                    "the columns are on different streams"
                );
                device = Some(there);
            }
        }
        if let Some(out) = out {
            ColumnMemory::check_writable(out)?;
            require!(!inputs.iter().any(|input| overlap(*input, out)), "the output overlaps an input");
        }
        let device = Device { tuning: home.tuning, ..device.unwrap_or(home).clone() };
        Ok(Call { backend: device.backend()?, device })
    }

    /// Runs `work` and waits for the device, even after an error: the caller's memory is not used once this returns.
    pub fn and_wait<T>(&self, work: impl FnOnce(&dyn Backend) -> Result<T>) -> Result<T> {
        let (result, waited) = (work(&*self.backend), self.backend.finish());
        result.and_then(|value| waited.map(|()| value))
    }

    fn is_resident(&self, view: View) -> bool {
        match view.place {
            Place::Gpu(_) => true,
            Place::Host => !self.device.is_gpu(),
            Place::Array(_) => false,
        }
    }

    /// Has `find` answer the keys, stretch by stretch. If both batches are on the GPU this does not wait, and notes
    /// its work in `table` and in the columns instead.
    pub fn look_up(
        &self,
        table: &Uses,
        keys: View,
        out: View,
        find: impl Fn(&dyn Backend, Span, Span) -> Result<()> + Sync,
    ) -> Result<()> {
        if let (Place::Gpu(keys_column), Place::Gpu(out_column)) = (keys.place, out.place) {
            let found = find(&*self.backend, keys.span, out.span);
            return Uses::note(self.device.stream(), [table, &keys_column.uses, &out_column.uses]).and(found);
        }
        if self.is_resident(keys) && self.is_resident(out) {
            return find(&*self.backend, keys.span, out.span);
        }
        // A kernel reads and writes a lane's pinned memory itself, which saves two copies and their calls.
        let most = if self.device.is_gpu() { u64::MAX } else { CPU_LOOKUP_ROWS };
        self.in_stretches(keys.len(), keys.span.width.max(out.span.width), most, |lane, from, rows| {
            let (keys, out) = (keys.slice(from, rows), out.slice(from, rows));
            let keys = if self.is_resident(keys) { keys.span } else { lane.stage_in(keys)? };
            let answers = if self.is_resident(out) { out.span } else { lane.outgoing(out.span) };
            find(lane.backend(), keys, answers).and(lane.backend().synchronize())?;
            if self.is_resident(out) { Ok(()) } else { lane.stage_out(out) }
        })
    }

    /// Has `work` take the inputs, which are equally long, in order and at most a batch's rows at a time, and fill its
    /// part of `out`. The next piece comes from the host meanwhile. Waits.
    pub fn in_pieces<const N: usize>(
        &self,
        inputs: [View; N],
        out: Option<View>,
        mut work: impl FnMut(&dyn Backend, [Span; N], Span) -> Result<()>,
    ) -> Result<()> {
        let streamed = inputs.iter().chain(&out).any(|&view| !self.is_resident(view));
        let most = self.device.tuning.batch_rows.min(if streamed { PIECE_ROWS } else { u64::MAX });
        let mut parts = pieces(inputs[0].len(), most);
        let fetch = |(from, rows): (u64, u64)| -> Result<_> {
            let fetched = inputs.iter().map(|input| self.resident(input.slice(from, rows)));
            Ok((from, rows, fetched.collect::<Result<Vec<_>>>()?))
        };
        self.and_wait(|backend| {
            let mut next = parts.next().map(fetch).transpose()?;
            while let Some((from, rows, fetched)) = next.take() {
                let mut apply = || {
                    let spans = std::array::from_fn(|index| fetched[index].span);
                    match out.map(|out| out.slice(from, rows)) {
                        Some(out) if !self.is_resident(out) => {
                            let answers = backend.array(rows, out.span.width, Lifetime::Scratch)?;
                            work(backend, spans, answers.span)?;
                            self.download(out, answers.span)
                        }
                        out => work(backend, spans, out.map(|out| out.span).unwrap_or_default()),
                    }
                };
                next = match parts.next() {
                    Some(part) if streamed && self.device.is_gpu() => {
                        let (applied, fetched) = Team::new(2)?.both(apply, || fetch(part));
                        Some(applied.and(fetched)?)
                    }
                    part => apply().and_then(|()| part.map(fetch).transpose())?,
                };
            }
            Ok(())
        })
    }

    /// The batch itself if the device can read it, else a copy in scratch.
    pub fn resident(&self, view: View) -> Result<Resident> {
        if self.is_resident(view) {
            return Ok(Resident { span: view.span, _copy: None });
        }
        let copy = self.backend.array(view.len(), view.span.width, Lifetime::Scratch)?;
        self.upload(copy.span, view)?;
        Ok(Resident { span: copy.span, _copy: Some(copy) })
    }

    fn upload(&self, to: Span, source: View) -> Result<()> {
        self.in_lanes(to.len, to.width, |lane, from, rows| lane.upload(to.slice(from, rows), source.slice(from, rows)))
    }

    pub fn download(&self, to: View, source: Span) -> Result<()> {
        self.in_lanes(source.len, source.width, |lane, from, rows| {
            lane.download(to.slice(from, rows), source.slice(from, rows))
        })
    }

    /// Deals `0..len` out to lanes in stretches that fit one at `width` bytes a row, after the call's earlier work.
    fn in_lanes(&self, len: u64, width: u32, work: impl Fn(&Lane, u64, u64) -> Result<()> + Sync) -> Result<()> {
        self.in_stretches(len, width, u64::MAX, work)
    }

    /// As `in_lanes`, with at most `rows` in a stretch.
    fn in_stretches(
        &self,
        len: u64,
        width: u32,
        rows: u64,
        work: impl Fn(&Lane, u64, u64) -> Result<()> + Sync,
    ) -> Result<()> {
        let threads = self.device.threads().min(if self.device.is_gpu() { MAX_LANES } else { usize::MAX });
        let even = len.div_ceil(threads as u64).max(MIN_STRETCH_ROWS).next_multiple_of(1024);
        let most = even.min(Lane::rows(width)).min(self.device.tuning.batch_rows / 4);
        let team = Team::new(threads.min(len.div_ceil(most) as usize))?;
        let most = most.min(rows);
        let open = |_| Lane::new(&self.device, team.size() > 1, most.min(len) * u64::from(width));
        let lanes = (0..team.size()).map(open).collect::<Result<Vec<_>>>()?;
        if team.size() > 1 {
            self.backend.synchronize()?;
        }
        let failure = Mutex::new(None);
        let stretches = pieces(len, most).take_while(|_| failure.lock().is_none());
        team.run_with(lanes.iter(), stretches, |lane, (from, rows)| {
            if let Err(error) = work(lane, from, rows) {
                *failure.lock() = Some(error);
            }
        });
        failure.into_inner().map_or(Ok(()), Err)
    }

    /// Copies between any two places, and waits.
    pub fn copy(to: View, from: View) -> Result<()> {
        require!(!overlap(to, from), "the output overlaps the source");
        ColumnMemory::check_writable(to)?;
        let device = |view: View| match view.place {
            Place::Gpu(column) => column.uses.wait().map(|()| Some(column.device.clone())),
            _ => Ok(None),
        };
        let (to_gpu, from_gpu) = (device(to)?, device(from)?);
        if let (Some(_), Some(source)) = (&to_gpu, &from_gpu) {
            source.synchronize()?;
        }
        let call = Call::new(&to_gpu.or(from_gpu).unwrap_or_else(Device::cpu), &[], None)?;
        call.and_wait(|backend| match (call.is_resident(to), call.is_resident(from)) {
            (true, true) => backend.copy(to.span.address, from.span.address, to.span.bytes()),
            (true, false) => call.upload(to.span, from),
            (false, true) => call.download(to, from.span),
            (false, false) => call.in_lanes(to.len(), to.span.width, |lane, first, rows| {
                lane.download(to.slice(first, rows), lane.stage_in(from.slice(first, rows))?)
            }),
        })
    }
}

/// Host and GPU memory share one address space. Arrays without addresses are their owner's to keep apart.
fn overlap(one: View, other: View) -> bool {
    ![one, other].iter().any(|view| matches!(view.place, Place::Array(_))) && one.span.overlaps(other.span)
}
