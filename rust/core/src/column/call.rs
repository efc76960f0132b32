//! One call on a container: its stream, and how its operands reach the device.
//!
//! Host data moves through staging [`Workers`] on several threads, so that host copies, bus transfers and kernels
//! overlap, in bounded memory.

use super::operand::{Operand, Place};
use super::staging::Workers;
use crate::backends::cpu::Team;
use crate::backends::cuda::gpu::pending_reads::PendingReads;
use crate::device::Device;
use crate::error::{Result, require};
use crate::memory::{Array, Lifetime, Span, chunks};
use crate::table::backend::Backend;

/// A write from the host is applied in chunks of this many rows: enough that partitioning them pays in a large table.
const CHUNK_ROWS: u64 = 1 << 24;
/// The CPU looks up this many staged rows at a time. The buckets of more would push those rows out of a core's cache.
const CPU_LOOKUP_ROWS: u64 = 1 << 13;

pub struct Call {
    /// The container's device, on the call's stream.
    pub device: Device,
    pub backend: Box<dyn Backend>,
}

/// An operand that the call's device can read.
pub enum Resident<'a> {
    InPlace(Span<'a>),
    Copied(Array),
}

impl Resident<'_> {
    pub fn span(&self) -> Span<'_> {
        match self {
            Resident::InPlace(span) => *span,
            Resident::Copied(array) => array.span(),
        }
    }
}

impl Call {
    /// Starts a call on a container whose device is `home`. Checks where the operands lie, and uses the stream of those
    /// on the GPU.
    pub fn new(home: &Device, inputs: &[Operand], out: Option<Operand>) -> Result<Call> {
        let mut device: Option<&Device> = None;
        for operand in inputs.iter().chain(&out) {
            if let Place::Gpu(_, column) = operand.place {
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
        out.map_or(Ok(()), |out| out.check_output(inputs, "an input"))?;
        let device = Device { tuning: home.tuning, ..device.unwrap_or(home).clone() };
        Ok(Call { backend: device.backend()?, device })
    }

    /// Runs `work` and waits for the device, even after an error: the caller's memory is not used once this returns.
    pub fn and_wait<T>(&self, work: impl FnOnce(&dyn Backend) -> Result<T>) -> Result<T> {
        let (result, waited) = (work(&*self.backend), self.backend.finish());
        result.and_then(|value| waited.map(|()| value))
    }

    /// The operand's memory, if the device can use it where it lies.
    fn in_place<'a>(&self, operand: Operand<'a>) -> Option<Span<'a>> {
        operand.span().filter(|_| matches!(operand.place, Place::Gpu(..)) || !self.device.is_gpu())
    }

    /// Looks up the keys with `find`. If both operands are on the GPU this does not wait, and instead records a pending
    /// read of the `table` and of both columns.
    pub fn look_up(
        &self,
        table: &PendingReads,
        keys: Operand,
        out: Operand,
        find: impl Fn(&dyn Backend, Span, Span) -> Result<()> + Sync,
    ) -> Result<()> {
        if let (Place::Gpu(keys, keys_home), Place::Gpu(out, out_home)) = (keys.place, out.place) {
            let found = find(&*self.backend, keys, out);
            let read = [table, &keys_home.pending_reads, &out_home.pending_reads];
            return PendingReads::note(self.device.stream(), read).and(found);
        }
        if let (Some(keys), Some(out)) = (self.in_place(keys), self.in_place(out)) {
            return find(&*self.backend, keys, out);
        }
        // A kernel reads and writes the pinned staging buffer itself, which saves two copies and their calls.
        let most = if self.device.is_gpu() { u64::MAX } else { CPU_LOOKUP_ROWS };
        self.workers(keys.len(), keys.width().max(out.width()), most)?.run(|worker, from, rows| {
            let (keys, out) = (keys.slice(from, rows), out.slice(from, rows));
            let keys = self.in_place(keys).map_or_else(|| worker.stage_in(keys), Ok)?;
            let answers = self.in_place(out).unwrap_or_else(|| worker.outgoing(out));
            find(worker.backend(), keys, answers).and(worker.backend().synchronize())?;
            if self.in_place(out).is_some() { Ok(()) } else { worker.stage_out(out) }
        })
    }

    fn streams(&self, inputs: &[Operand], out: Option<Operand>) -> bool {
        inputs.iter().chain(&out).any(|&operand| self.in_place(operand).is_none())
    }

    /// The length of chunk that suits these operands.
    pub fn chunk_rows(&self, inputs: &[Operand], out: Option<Operand>) -> u64 {
        self.device.tuning.batch_rows.min(if self.streams(inputs, out) { CHUNK_ROWS } else { u64::MAX })
    }

    /// Calls `work` on each chunk of the equally long inputs, in order, to fill that chunk of `out`. On a GPU the next
    /// chunk is uploaded meanwhile. Waits for the device.
    pub fn in_chunks<const N: usize>(
        &self,
        chunk_rows: u64,
        inputs: [Operand; N],
        out: Option<Operand>,
        mut work: impl FnMut(&dyn Backend, [Span; N], Span) -> Result<()>,
    ) -> Result<()> {
        let streamed = self.streams(&inputs, out);
        let mut parts = chunks(inputs[0].len(), chunk_rows);
        let fetch = |(from, rows): (u64, u64)| -> Result<_> {
            let fetched = inputs.iter().map(|input| self.resident(input.slice(from, rows)));
            Ok((from, rows, fetched.collect::<Result<Vec<_>>>()?))
        };
        self.and_wait(|backend| {
            let mut next = parts.next().map(fetch).transpose()?;
            while let Some((from, rows, fetched)) = next.take() {
                let mut apply = || {
                    let spans = std::array::from_fn(|index| fetched[index].span());
                    match out.map(|out| out.slice(from, rows)) {
                        Some(out) if self.in_place(out).is_none() => {
                            let answers = backend.array(rows, out.width(), Lifetime::Scratch)?;
                            // The workers get their memory first: `work` may change a table, and then nothing may fail.
                            let workers = self.workers(rows, out.width(), u64::MAX)?;
                            work(backend, spans, answers.span())?;
                            workers.download(out, answers.span())
                        }
                        out => work(backend, spans, out.and_then(Operand::span).unwrap_or_default()),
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

    /// The operand itself if the device can read it, else a copy in scratch.
    pub fn resident<'a>(&self, operand: Operand<'a>) -> Result<Resident<'a>> {
        if let Some(span) = self.in_place(operand) {
            return Ok(Resident::InPlace(span));
        }
        let copy = self.backend.array(operand.len(), operand.width(), Lifetime::Scratch)?;
        self.upload(copy.span(), operand)?;
        Ok(Resident::Copied(copy))
    }

    fn upload(&self, to: Span, source: Operand) -> Result<()> {
        self.workers(to.len(), to.width(), u64::MAX)?
            .run(|worker, from, rows| worker.upload(to.slice(from, rows), source.slice(from, rows)))
    }

    fn workers(&self, len: u64, width: u32, most_rows: u64) -> Result<Workers<'_>> {
        Workers::new(&self.device, &*self.backend, len, width, most_rows)
    }

    /// Copies between any two places, and waits.
    pub fn copy(to: Operand, from: Operand) -> Result<()> {
        to.check_output(&[from], "the source")?;
        let device = |operand: Operand| match operand.place {
            Place::Gpu(_, home) => home.pending_reads.wait().map(|()| Some(home.device.clone())),
            _ => Ok(None),
        };
        let (to_gpu, from_gpu) = (device(to)?, device(from)?);
        if let (Some(_), Some(source)) = (&to_gpu, &from_gpu) {
            source.synchronize()?;
        }
        let call = Call::new(&to_gpu.or(from_gpu).unwrap_or_else(Device::cpu), &[], None)?;
        call.and_wait(|backend| match (call.in_place(to), call.in_place(from)) {
            (Some(to), Some(from)) => backend.copy(to, from),
            (Some(to), None) => call.upload(to, from),
            (None, Some(from)) => call.workers(to.len(), to.width(), u64::MAX)?.download(to, from),
            (None, None) => call.workers(to.len(), to.width(), u64::MAX)?.run(|worker, first, rows| {
                worker.download(to.slice(first, rows), worker.stage_in(from.slice(first, rows))?)
            }),
        })
    }
}
