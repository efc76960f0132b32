//! Staging workers, which move a call's operands between the host and its device, a megabyte at a time.
//!
//! A worker's buffer has two halves, so that the host fills or empties one while the other crosses the bus.

use std::iter;

use parking_lot::Mutex;

use super::operand::{Operand, Place};
use crate::backends::cpu::narrow::{least_width, resize};
use crate::backends::cpu::{Team, elements, elements_mut};
use crate::backends::cuda::gpu::pinned::STAGING_BYTES;
use crate::device::{Device, Processor};
use crate::errand;
use crate::error::Result;
use crate::memory::{Buffer, Lifetime, Span, chunks};
use crate::passes::{Backend, Hardware, TextRecord, UploadPasses};

/// The fewest rows worth waking a thread for: they take several times as long as the wake-up.
const MIN_WORKER_ROWS: u64 = 1 << 15;
const MIN_BUSY_WORKER_ROWS: u64 = 1 << 12;
/// Up to so many bytes are copied without a worker.
const MOST_UNSTAGED_BYTES: u64 = 128 << 10;
/// A wider row counts as several.
const BYTES_PER_ROW_WEIGHT: u32 = 32;

/// What a worker does with each row.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Effort {
    Copying,
    More,
}

/// The staging workers that share the rows of one operand.
pub struct Workers<'a> {
    /// The call's own.
    backend: &'a dyn Backend,
    workers: Vec<StagingWorker>,
    len: u64,
    turn_rows: u64,
}

impl<'a> Workers<'a> {
    /// For `len` rows of `width` bytes. In each turn a worker takes as many as it can hold, and at most `most_rows`.
    pub fn new(
        device: &Device,
        backend: &'a dyn Backend,
        len: u64,
        width: u32,
        most_rows: u64,
        effort: Effort,
    ) -> Result<Self> {
        let gpu_workers = device.threads().min(device.tuning.gpu_workers);
        let weight = u64::from(width.div_ceil(BYTES_PER_ROW_WEIGHT));
        let (threads, fewest_rows) = match backend.hardware() {
            Hardware::Gpu(_) if effort == Effort::More => (gpu_workers, MIN_BUSY_WORKER_ROWS),
            Hardware::Gpu(_) => (gpu_workers, MIN_WORKER_ROWS),
            Hardware::Cpu(cores) if effort == Effort::More => {
                (cores.threads_for_costly(len * weight, &device.tuning), 1)
            }
            Hardware::Cpu(cores) => (cores.threads_for(len * weight, &device.tuning), MIN_WORKER_ROWS),
        };
        let even =
            len.div_ceil(threads as u64).max(fewest_rows.div_ceil(weight)).next_multiple_of(1024u64.div_ceil(weight));
        let share = even.min(StagingWorker::rows(width)).min(device.tuning.batch_rows / 4);
        let (useful, turn_rows) = (threads.min(len.div_ceil(share) as usize), share.min(most_rows));
        let worker = || StagingWorker::new(device, useful > 1, turn_rows.min(len) * u64::from(width));
        let mut workers = vec![worker()?];
        while workers.len() < useful && !device.gpu().is_some_and(|gpu| gpu.has_lent_plenty_of_buffers()) {
            workers.push(worker()?);
        }
        Ok(Workers { backend, workers, len, turn_rows })
    }

    /// Calls `work` for each turn, after the call's earlier work, and waits for what that starts.
    pub fn run(self, work: impl Fn(&StagingWorker, Turn) -> Result<()> + Sync) -> Result<()> {
        self.share_turns(|worker, mut turns| (&mut turns).try_for_each(|turn| work(worker, turn)))
    }

    fn upload(self, to: Span, source: Operand) -> Result<()> {
        self.run(|worker, turn| {
            let (to, source) = (to.slice(turn.from, turn.rows), source.slice(turn.from, turn.rows));
            errand::go_on(to.bytes())?;
            if !worker.on_gpu {
                return read(source, to);
            }
            let staged = worker.half(turn.half, to);
            read(source, staged).and_then(|()| worker.send(to, staged))
        })
    }

    /// Sends numbers to a GPU in as few bytes as those of each turn need.
    pub fn upload_narrowed(self, to: Span, source: Span) -> Result<()> {
        self.share_turns(|worker, turns| {
            let (mut width, mut half) = (1, 0);
            for Turn { mut from, rows, .. } in turns {
                let end = from + rows;
                while from < end {
                    from += worker.send_narrowed(to.skip(from), source.slice(from, end - from), half, &mut width)?;
                    half ^= 1;
                }
            }
            Ok(())
        })
    }

    pub fn download(self, to: Operand, source: Span) -> Result<()> {
        self.share_turns(|worker, turns| {
            let mut arriving = None;
            for Turn { from, rows, half } in turns {
                let (to, source) = (to.slice(from, rows), source.slice(from, rows));
                if !worker.on_gpu {
                    write(to, source)?;
                    continue;
                }
                let staged = worker.half(half, source);
                errand::note_bytes_from_gpu(staged.bytes());
                worker.backend.finish().and_then(|()| worker.backend.copy(staged, source))?;
                arriving.replace((to, staged)).map_or(Ok(()), |(to, arrived)| write(to, arrived))?;
            }
            arriving.map_or(Ok(()), |(to, staged)| worker.backend.finish().and_then(|()| write(to, staged)))
        })
    }

    /// Has each worker take turns until none is left, or one has failed.
    fn share_turns(
        self,
        work: impl Fn(&StagingWorker, &mut dyn Iterator<Item = Turn>) -> Result<()> + Sync,
    ) -> Result<()> {
        if self.workers[0].one_of_several {
            self.backend.synchronize()?;
        }
        let (turns, failure) = (Mutex::new(chunks(self.len, self.turn_rows)), Mutex::new(None));
        Team::new(self.workers.len()).run(self.workers.iter(), |worker| {
            let own = iter::from_fn(|| turns.lock().next().filter(|_| failure.lock().is_none()));
            let mut own = own.zip([0, 1].into_iter().cycle()).map(|((from, rows), half)| Turn { from, rows, half });
            if let Err(error) = work(worker, &mut own).and(worker.backend.finish()) {
                *failure.lock() = Some(error);
            }
        });
        failure.into_inner().map_or(Ok(()), Err)
    }
}

/// The rows that a worker takes at a time.
#[derive(Clone, Copy)]
pub struct Turn {
    pub from: u64,
    pub rows: u64,
    /// The half of the worker's buffer that its last turn did not use.
    half: u64,
}

/// One thread's back end, and a buffer that both the host and the device can reach.
pub struct StagingWorker {
    backend: Box<dyn Backend>,
    buffer: Buffer,
    on_gpu: bool,
    one_of_several: bool,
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
        let backend = if one_of_several { device.on(own).backend() } else { device.backend() }?;
        Ok(StagingWorker { backend, buffer, on_gpu: device.is_gpu(), one_of_several })
    }

    pub fn backend(&self) -> &dyn Backend {
        &*self.backend
    }

    /// Copies an operand on the host into the first half.
    pub fn stage_in(&self, source: Operand) -> Result<Span<'_>> {
        let staged = self.buffer.span(source.len(), source.width());
        errand::note_bytes_to_gpu(if self.on_gpu { staged.bytes() } else { 0 });
        read(source, staged).map(|()| staged)
    }

    /// Room for an operand's elements in the second half.
    pub fn outgoing(&self, like: Operand) -> Span<'_> {
        self.buffer.at(self.buffer.bytes() / 2).cast(like.len(), like.width())
    }

    /// Copies the second half to an operand on the host.
    pub fn stage_out(&self, to: Operand) -> Result<()> {
        let staged = self.outgoing(to);
        errand::note_bytes_from_gpu(if self.on_gpu { staged.bytes() } else { 0 });
        write(to, staged)
    }

    /// Copies between two operands on the host.
    pub fn relay(&self, to: Operand, source: Operand) -> Result<()> {
        write(to, self.stage_in(source)?)
    }

    /// Has `fill` write the first of a turn's records, and say how many.
    pub fn upload_records(
        &self,
        all_records: Span,
        turn: Turn,
        fill: impl FnOnce(&mut [TextRecord]) -> Result<usize>,
    ) -> Result<()> {
        let to = all_records.slice(turn.from, turn.rows);
        let staged = if self.on_gpu { self.half(turn.half, to) } else { to };
        // SAFETY: either lies on the host, and is ours.
        let records = unsafe { elements_mut(staged) };
        let len = fill(records)?;
        if !self.on_gpu || len == 0 {
            return self.backend.finish();
        }
        let to = to.slice(0, len as u64);
        if !TextRecord::halve(&mut records[..len]) {
            return self.send(to, staged);
        }
        let halved = staged.cast(to.len(), 8);
        self.ready_to_send(halved)?.restore_halved(to, halved)
    }

    /// Sends as many of the numbers as fit one half, and returns how many. They get `width` bytes, or else that grows.
    fn send_narrowed(&self, to: Span, source: Span, half: u64, width: &mut u32) -> Result<u64> {
        loop {
            let rows = source.len().min(Self::rows(*width));
            let (to, source) = (to.slice(0, rows), source.slice(0, rows));
            let staged = self.buffer.at(half * self.buffer.bytes() / 2).cast(rows, *width);
            // SAFETY: the half is ours, and an input does not change during a call.
            if !unsafe { resize(staged, source) } {
                // SAFETY: likewise.
                *width = unsafe { least_width(source) };
            } else if *width == to.width() {
                return self.send(to, staged).map(|()| rows);
            } else {
                return self.ready_to_send(staged)?.widen_staged(to, staged).map(|()| rows);
            }
        }
    }

    /// Waits for the other half to arrive, and counts this one as sent.
    fn ready_to_send(&self, staged: Span) -> Result<&dyn UploadPasses> {
        errand::note_bytes_to_gpu(staged.bytes());
        self.backend.finish()?;
        Ok(self.backend.uploads().expect("only a GPU is sent anything"))
    }

    /// Room in one half for as many elements as `like` has.
    fn half(&self, half: u64, like: Span) -> Span<'_> {
        self.buffer.at(half * self.buffer.bytes() / 2).cast(like.len(), like.width())
    }

    /// Waits for the other half to arrive, and starts this one on its way.
    fn send(&self, to: Span, staged: Span) -> Result<()> {
        let uploads = self.ready_to_send(staged)?;
        if self.one_of_several { uploads.copy_staged(to, staged) } else { self.backend.copy(to, staged) }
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

/// Copies host memory to an output on the host. Nothing may be writing to `from`. It may hold narrowed numbers, if the
/// output has an address.
fn write(to: Operand, from: Span) -> Result<()> {
    // SAFETY: `from` does not change, and this part of the output is this thread's alone.
    unsafe {
        let bytes = elements::<u8>(from.cast(from.bytes(), 1));
        match to.place {
            Place::Array { array, first, .. } => return array.write(first, bytes),
            Place::Host(span) if from.bytes() < span.bytes() => _ = resize(span, from),
            Place::Host(span) | Place::Gpu(span, _) => elements_mut(span.cast(span.bytes(), 1)).copy_from_slice(bytes),
        }
    }
    Ok(())
}

/// Copies an operand from any place to the start of this thread's own memory.
pub fn fetch(source: Operand, to: Span) -> Result<()> {
    let to = to.cast(source.len(), source.width());
    let Place::Gpu(from, home) = source.place else { return read(source, to) };
    home.pending_reads.wait()?;
    download(&home.device, &*home.device.backend()?, Operand { place: Place::Host(to), ..source }, from)
}

/// Whether these elements are so few that a worker would cost more than copying them.
pub fn need_no_worker(device: &Device, elements: Span) -> bool {
    elements.bytes() <= MOST_UNSTAGED_BYTES.min(device.tuning.batch_rows)
}

/// Copies from an operand on the host to a device, and waits.
pub fn upload(device: &Device, backend: &dyn Backend, to: Span, source: Operand) -> Result<()> {
    if !device.is_gpu() && need_no_worker(device, to) {
        return errand::go_on(to.bytes()).and_then(|()| read(source, to));
    }
    Workers::new(device, backend, to.len(), to.width(), u64::MAX, Effort::Copying)?.upload(to, source)
}

/// Copies from a device to an operand on the host, and waits.
pub fn download(device: &Device, backend: &dyn Backend, to: Operand, source: Span) -> Result<()> {
    if to.len() > 0 && !device.is_gpu() && need_no_worker(device, source) {
        return write(to, source.slice(0, to.len()));
    }
    Workers::new(device, backend, to.len(), to.width(), u64::MAX, Effort::Copying)?
        .download(to, source)
        .and(backend.finish())
}

#[cfg(emulator)]
#[test]
fn many_calls_at_once_get_one_worker_each() {
    let device = crate::testing::emulated_gpu();
    let backend = device.backend().unwrap();
    let start = || Workers::new(&device, &*backend, 1 << 24, 8, u64::MAX, Effort::Copying).unwrap();
    let counts = || Vec::from_iter([(); 40].map(|()| start()).iter().map(|call| call.workers.len()));
    for counts in [counts(), counts()] {
        assert_eq!(counts[0], device.threads().min(16));
        assert_eq!(counts[16..], [1; 24]);
    }
}
