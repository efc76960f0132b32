//! One call on a container: its stream, and how its operands reach the device.
//!
//! Host data moves through staging [`Workers`] on several threads, so that host copies, bus transfers and kernels
//! overlap, in bounded memory.

use std::ops::Range;

use super::field::{Data, Field};
use super::operand::{Operand, Place};
use super::short_uploads::ShortUploads;
use super::staging::{Effort, Workers, download, fetch, upload};
use super::text_source::TextSource;
use crate::backends::cpu::{Caller, Team};
use crate::device::Device;
use crate::errand;
use crate::error::{Result, require};
use crate::memory::{AppliedBudget, Array, Lifetime, Span};
use crate::passes::{Backend, FieldKind, FieldSpans};

/// A write from the host is applied in chunks of this many rows: enough that partitioning them pays in a large table.
const CHUNK_ROWS: u64 = 1 << 24;
/// A chunk of many fields has fewer rows, which take this many bytes.
const CHUNK_BYTES: u64 = 1 << 29;
/// A chunk ends early once its long texts take this many words for each row that it may have: 256 MB.
const HEAP_WORDS_PER_ROW: u64 = 2;
/// The CPU takes keys that need several passes in chunks of this many rows for each thread, which stay in the caches.
const CPU_PASSES_ROWS: u64 = 1 << 16;
/// A batch and the scratch of its write take about this many times its bytes.
const SCRATCH_PER_BATCH: u64 = 4;
/// It stands for the work on a row, whatever its width.
const USUAL_ROW_BYTES: u64 = 16;

pub struct Call {
    /// The container's device, on the call's stream.
    pub device: Device,
    pub backend: Box<dyn Backend>,
    pub(super) short_uploads: ShortUploads,
    /// `None` for a call of one thread on the CPU, which may be a part of another.
    _caller: Option<Caller>,
    _budget: Option<AppliedBudget>,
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

/// A field that the call's device can read.
pub struct ResidentField<'a> {
    pub kind: FieldKind,
    pub elements: Resident<'a>,
    pub heap: Resident<'a>,
    pub nulls: Option<Resident<'a>>,
    /// How many rows like these make a chunk.
    pub suited_rows: u64,
}

impl ResidentField<'_> {
    pub fn spans(&self) -> FieldSpans<'_> {
        let (elements, heap, nulls) = (self.elements.span(), self.heap.span(), self.nulls.as_ref().map(Resident::span));
        FieldSpans { kind: self.kind, elements, heap, nulls }
    }
}

/// Some rows of a call's fields, on its device. A field may have more.
pub(super) struct Chunk<'a> {
    from: u64,
    rows: u64,
    pub fields: Vec<ResidentField<'a>>,
}

impl Call {
    /// Starts a call on a container whose device is `home`. Checks where the operands lie, and uses the stream of those
    /// on the GPU.
    pub fn new(home: &Device, inputs: &[Field], out: Option<Operand>) -> Result<Call> {
        let (mut device, inputs): (Option<&Device>, _) =
            (None, Vec::from_iter(inputs.iter().flat_map(Field::operands)));
        for operand in inputs.iter().chain(&out) {
            if let Place::Gpu(_, column) = operand.place {
                let there = &column.device;
                require!(
                    there == home,
                    "a column lies on {there:?}, and not on the host or in the table's context on {home:?}"
                );
                require!(
                    device.is_none_or(|first| first.shares_stream_with(there)),
                    "the columns are on different streams"
                );
                device = Some(there);
            }
        }
        out.map_or(Ok(()), |out| out.check_output(&inputs, "an input"))?;
        let device = home.on(device.unwrap_or(home).processor.clone());
        device.backend().map(|backend| Call::with_backend(device, backend))
    }

    pub(super) fn with_backend(device: Device, backend: Box<dyn Backend>) -> Call {
        device.ordinal().into_iter().for_each(errand::note_gpu);
        let _budget = (device.budget.is_limited() && !device.is_gpu()).then(|| device.budget.apply_on_host());
        let _caller = (device.threads() > 1).then(Caller::enter);
        Call { _caller, _budget, device, backend, short_uploads: ShortUploads::default() }
    }

    /// Starts a call on `device` that only copies fields, which may lie anywhere, after the work that writes them.
    pub fn copying(device: &Device, fields: &[Field]) -> Result<Call> {
        for home in fields.iter().flat_map(Field::homes) {
            home.wait()?;
        }
        Call::new(device, &[], None)
    }

    /// Runs `work` and waits for the device, even after an error: the caller's memory is not used once this returns.
    pub fn and_wait<T>(&self, work: impl FnOnce(&dyn Backend) -> Result<T>) -> Result<T> {
        let (result, waited) = (work(&*self.backend), self.backend.finish());
        result.and_then(|value| waited.map(|()| value))
    }

    /// The operand's memory, if the device can use it where it lies.
    pub fn in_place<'a>(&self, operand: Operand<'a>) -> Option<Span<'a>> {
        match operand.place {
            Place::Gpu(span, home) if home.device == self.device => Some(span),
            Place::Host(span) if !self.device.is_gpu() => Some(span),
            _ => None,
        }
    }

    /// Whether any of these has to be moved or converted for the device.
    pub fn streams(&self, inputs: &[Field], out: Option<Operand>) -> bool {
        inputs.iter().any(|field| !matches!(field.data, Data::Elements { .. }))
            || inputs.iter().flat_map(Field::operands).chain(out).any(|operand| self.in_place(operand).is_none())
    }

    /// The length of chunk that suits these operands.
    pub fn chunk_rows(&self, inputs: &[Field], out: Option<Operand>) -> u64 {
        let types =
            inputs.iter().map(|field| field.data_type).chain(out.map(|out| out.data_type).filter(|of| of.is_vector()));
        let row_bytes: u64 = types.map(|of| u64::from(of.width())).sum();
        let most = if self.streams(inputs, out) { CHUNK_ROWS.min(CHUNK_BYTES / row_bytes.max(1)) } else { u64::MAX };
        self.device.tuning.batch_rows.min(most)
    }

    /// The same for work that makes several passes over each chunk.
    pub fn chunk_rows_for_passes(&self, inputs: &[Field], out: Option<Operand>) -> u64 {
        let cached = if self.device.is_gpu() { u64::MAX } else { CPU_PASSES_ROWS * self.device.threads() as u64 };
        self.chunk_rows(inputs, out).min(cached)
    }

    /// Whether a change takes its rows as one chunk. Several chunks need a copy of the container to go back to, of
    /// `backup_bytes`, and that can be dearer.
    pub fn is_cheaper_whole(&self, rows: u64, row_bytes: u64, backup_bytes: u64) -> bool {
        rows <= self.device.tuning.batch_rows && rows * row_bytes * SCRATCH_PER_BATCH <= backup_bytes
    }

    /// Calls `work` on each chunk of the equally long inputs, in order, to fill that chunk of `out`. A chunk of long
    /// texts has fewer rows. On a GPU the next chunk is uploaded meanwhile. Waits for the device.
    pub fn in_chunks(
        &self,
        chunk_rows: u64,
        inputs: &[Field],
        out: Option<Operand>,
        mut work: impl FnMut(&dyn Backend, &[FieldSpans], Span) -> Result<()>,
    ) -> Result<()> {
        self.range_in_chunks(0..inputs[0].len(), chunk_rows, inputs, out, |_, chunk, out| {
            work(&*self.backend, chunk, out)
        })
    }

    /// The same for some of the rows. `work` gets the number of its chunk's first.
    pub fn range_in_chunks(
        &self,
        range: Range<u64>,
        chunk_rows: u64,
        inputs: &[Field],
        out: Option<Operand>,
        mut work: impl FnMut(u64, &[FieldSpans], Span) -> Result<()>,
    ) -> Result<()> {
        let overlapped = self.device.is_gpu() && self.device.tuning.gpu_workers > 1 && self.streams(inputs, out);
        let fetch = |from: u64, most_rows: u64| {
            let rows = most_rows.min(chunk_rows).min(range.end - from);
            (rows > 0)
                .then(|| errand::go_on(rows * USUAL_ROW_BYTES).and_then(|()| self.chunk(inputs, from, rows)))
                .transpose()
        };
        self.and_wait(|_| {
            let mut next = fetch(range.start, chunk_rows)?;
            while let Some(Chunk { from, rows, fields }) = next.take() {
                let mut apply = || {
                    let spans = Vec::from_iter(fields.iter().map(|field| field.spans().slice(0, rows)));
                    self.with_output(out.map(|out| out.slice(from, rows)), |out| work(from, &spans, out))
                };
                let suited_rows = fields.iter().map(|field| field.suited_rows).fold(u64::MAX, u64::min);
                next = if overlapped && from + rows < range.end {
                    let (applied, fetched) = Team::new(2).both(apply, || fetch(from + rows, suited_rows));
                    applied.and(fetched)?
                } else {
                    apply()?;
                    drop(fields);
                    fetch(from + rows, suited_rows)?
                };
            }
            Ok(())
        })
    }

    /// Has `work` fill an output, if there is one, through memory of the device. Nothing after `work` can lack memory, so
    /// that may change a table.
    pub fn with_output<T>(&self, out: Option<Operand>, work: impl FnOnce(Span) -> Result<T>) -> Result<T> {
        match out {
            Some(out) if self.in_place(out).is_none() => {
                let answers = self.scratch(out.len(), out.width())?;
                let workers = self.workers(out.len(), out.width(), u64::MAX)?;
                let result = work(answers.span())?;
                workers.download(out, answers.span()).map(|()| result)
            }
            out => work(out.and_then(Operand::span).unwrap_or_default()),
        }
    }

    /// The ids that `number` writes for each chunk of the keys, all together.
    pub fn ids_by_chunks(
        &self,
        keys: &[Field],
        lifetime: Lifetime,
        mut number: impl FnMut(&dyn Backend, &[FieldSpans], Span) -> Result<()>,
    ) -> Result<Array> {
        let (ids, mut done) = (self.backend.array(keys[0].len(), 4, lifetime)?, 0);
        self.in_chunks(self.chunk_rows_for_passes(keys, None), keys, None, |backend, chunk, _| {
            number(backend, chunk, ids.span().slice(done, chunk[0].len())).map(|()| done += chunk[0].len())
        })?;
        Ok(ids)
    }

    /// Brings `rows` rows to the device, or fewer if they have long texts.
    pub(super) fn chunk<'a>(&self, inputs: &[Field<'a>], from: u64, mut rows: u64) -> Result<Chunk<'a>> {
        let texts = inputs.iter().filter(|field| field.data_type.is_text()).count().max(1) as u64;
        let most_words = HEAP_WORDS_PER_ROW * CHUNK_ROWS.min(self.device.tuning.batch_rows) / texts;
        let resident = |field: &Field<'a>| {
            let resident = self.resident_field(&field.slice(from, rows), from, most_words)?;
            rows = resident.spans().len();
            Ok(resident)
        };
        let fields = inputs.iter().map(resident).collect::<Result<_>>()?;
        Ok(Chunk { from, rows, fields })
    }

    /// The field's first rows: all, unless its long texts have to be copied and pass `most_words`. Errors count the rows
    /// from `first_row`.
    pub fn resident_field<'a>(&self, field: &Field<'a>, first_row: u64, most_words: u64) -> Result<ResidentField<'a>> {
        let (elements, heap) = match field.data {
            Data::Text { source, first, .. } => {
                let sent = self.send_offset_text(field, source, first, most_words)?;
                return sent.map_or_else(|| self.stage_text(field, source, first, first_row, most_words), Ok);
            }
            Data::Packed { rows, index, first, .. } => return self.unpack(field, rows, index, first),
            Data::Elements { elements: records, heap: Some(heap) } if self.in_place(heap).is_none() => {
                return self.stage_text(field, TextSource::Records { records, heap }, 0, first_row, most_words);
            }
            Data::Elements { elements, heap } => (self.resident(elements)?, heap.and_then(Operand::span)),
        };
        let (heap, nulls) = (Resident::InPlace(heap.unwrap_or_default()), self.resident_nulls(field)?);
        Ok(ResidentField { kind: field.data_type.kind(), elements, heap, nulls, suited_rows: u64::MAX })
    }

    /// The field's flags as one array.
    pub(super) fn resident_nulls<'a>(&self, field: &Field<'a>) -> Result<Option<Resident<'a>>> {
        let [Some(first), Some(second)] = field.nulls else {
            return field.nulls[0].map(|flags| self.resident(flags)).transpose();
        };
        let both = self.scratch(first.len(), 1)?;
        self.upload(both.span(), first)?;
        self.backend.fill_flagged(self.resident(second)?.span(), 1, both.span())?;
        Ok(Some(Resident::Copied(both)))
    }

    /// The operand itself if the device can read it, else a copy in scratch.
    pub fn resident<'a>(&self, operand: Operand<'a>) -> Result<Resident<'a>> {
        if let Some(span) = self.in_place(operand) {
            return Ok(Resident::InPlace(span));
        }
        let copy = self.scratch(operand.len(), operand.width())?;
        self.upload(copy.span(), operand)?;
        Ok(Resident::Copied(copy))
    }

    pub fn scratch(&self, len: u64, width: u32) -> Result<Array> {
        self.backend.array(len, width, Lifetime::Scratch)
    }

    /// Copies an operand from any place to the device. It may not have waited yet.
    pub fn upload(&self, to: Span, source: Operand) -> Result<()> {
        match (self.in_place(source), source.place) {
            _ if to.len() == 0 => Ok(()),
            (Some(from), _) => self.backend.copy(to, from),
            (None, Place::Gpu(from, _)) if self.device.is_gpu() => self.backend.copy(to, from),
            (None, Place::Gpu(..)) => fetch(source, to),
            (None, Place::Host(from)) if self.narrowing_pays(source) => self.upload_narrowed(to, from),
            _ if self.start_short_upload(to, source)? => Ok(()),
            _ => upload(&self.device, &*self.backend, to, source),
        }
    }

    /// Copies from the device to an operand on the host, and waits.
    pub fn download(&self, to: Operand, source: Span) -> Result<()> {
        if self.download_narrowed(to, source)? {
            return Ok(());
        }
        download(&self.device, &*self.backend, to, source)
    }

    pub(super) fn workers(&self, len: u64, width: u32, most_rows: u64) -> Result<Workers<'_>> {
        Workers::new(&self.device, &*self.backend, len, width, most_rows, Effort::Copying)
    }

    /// The same for workers that do more with a row than copy it.
    pub(super) fn busy_workers(&self, len: u64, width: u32, most_rows: u64) -> Result<Workers<'_>> {
        Workers::new(&self.device, &*self.backend, len, width, most_rows, Effort::More)
    }

    /// Copies between any two places, and waits.
    pub fn copy(to: Operand, from: Operand) -> Result<()> {
        to.check_output(&[from], "the source")?;
        let from = Field::from(from).mapped_to_host()?.plain().expect("it has only elements");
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
            (None, Some(from)) => call.download(to, from),
            (None, None) => call
                .workers(to.len(), to.width(), u64::MAX)?
                .run(|worker, turn| worker.relay(to.slice(turn.from, turn.rows), from.slice(turn.from, turn.rows))),
        })
    }
}
