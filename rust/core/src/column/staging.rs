//! Staging workers, which move a call's operands between the host and its device, a megabyte at a time.

use parking_lot::Mutex;

use super::operand::{Operand, Place};
use crate::backends::cpu::{Team, elements, elements_mut};
use crate::backends::cuda::gpu::pinned::STAGING_BYTES;
use crate::device::{Device, Processor};
use crate::error::Result;
use crate::memory::{Buffer, Lifetime, Span, chunks};
use crate::table::backend::Backend;
use crate::table::field::TextRecord;

/// The fewest rows worth waking a thread for: they take several times as long as the wake-up.
const MIN_WORKER_ROWS: u64 = 1 << 15;
/// More threads than this add nothing once the bus is full.
const MAX_GPU_WORKERS: usize = 16;

/// The staging workers that share the rows of one operand.
pub struct Workers<'a> {
    /// The call's own.
    backend: &'a dyn Backend,
    team: Team,
    workers: Vec<StagingWorker>,
    len: u64,
    turn_rows: u64,
}

impl<'a> Workers<'a> {
    /// For `len` rows of `width` bytes. In each turn a worker takes as many as it can hold, and at most `most_rows`.
    pub fn new(device: &Device, backend: &'a dyn Backend, len: u64, width: u32, most_rows: u64) -> Result<Self> {
        let threads = device.threads().min(if device.is_gpu() { MAX_GPU_WORKERS } else { usize::MAX });
        let even = len.div_ceil(threads as u64).max(MIN_WORKER_ROWS).next_multiple_of(1024);
        let share = even.min(StagingWorker::rows(width)).min(device.tuning.batch_rows / 4);
        let team = Team::new(threads.min(len.div_ceil(share) as usize))?;
        let turn_rows = share.min(most_rows);
        let worker = |_| StagingWorker::new(device, team.size() > 1, turn_rows.min(len) * u64::from(width));
        Ok(Workers { backend, workers: (0..team.size()).map(worker).collect::<Result<_>>()?, team, len, turn_rows })
    }

    /// Calls `work` with the first row and the length of each turn, after the call's earlier work.
    pub fn run(self, work: impl Fn(&StagingWorker, u64, u64) -> Result<()> + Sync) -> Result<()> {
        if self.team.size() > 1 {
            self.backend.synchronize()?;
        }
        let failure = Mutex::new(None);
        let turns = chunks(self.len, self.turn_rows).take_while(|_| failure.lock().is_none());
        self.team.run_with(self.workers.iter(), turns, |worker, (from, rows)| {
            if let Err(error) = work(worker, from, rows) {
                *failure.lock() = Some(error);
            }
        });
        failure.into_inner().map_or(Ok(()), Err)
    }

    pub fn download(self, to: Operand, source: Span) -> Result<()> {
        self.run(|worker, from, rows| worker.download(to.slice(from, rows), source.slice(from, rows)))
    }
}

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

    /// Has `fill` write the first records of `to`, which are this worker's alone, and say how many.
    pub fn upload_records(&self, to: Span, fill: impl FnOnce(&mut [TextRecord]) -> Result<usize>) -> Result<()> {
        let staged = if self.on_gpu { self.buffer.span(to.len(), to.width()) } else { to };
        // SAFETY: either lies on the host, and is ours.
        let records = unsafe { elements_mut(staged) };
        let len = fill(records)?;
        if !self.on_gpu || len == 0 {
            return Ok(());
        }
        let to = to.slice(0, len as u64);
        if !TextRecord::halve(&mut records[..len]) {
            return self.copy(to, staged);
        }
        self.backend.restore_halved(staged.cast(to.len(), 8), to).and(self.backend.synchronize())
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
pub fn read(source: Operand, to: Span) -> Result<()> {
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
