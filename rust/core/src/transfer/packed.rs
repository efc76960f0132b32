//! Rows that wait on the host, each column in as few bytes as its numbers need.
//!
//! A [`Packer`] checks and copies short batches into [`Piece`]s. Many pieces then make one long batch, [`PackedRows`], which a
//! call reads like any other. For a GPU they lie in mapped memory, so one kernel fetches them all.

use std::sync::Arc;

use parking_lot::Mutex;

use super::call::{Call, Resident, ResidentField};
use super::field::{Data, Field};
use crate::backends::cpu::narrow::{least_width, resize};
use crate::data_type::DataType;
use crate::device::Device;
use crate::errand;
use crate::error::Result;
use crate::memory::{Buffer, Lifetime, Span, host};
use crate::passes::{FieldSpans, Widening};

/// A slab is as large as all that was packed lately, within these bounds.
const FEWEST_SLAB_BYTES: u64 = 16 << 10;
const MOST_SLAB_BYTES: u64 = 2 << 20;
const ALIGNMENT: u64 = 16;

/// Where in a slab an array lies.
#[derive(Clone, Copy, Default)]
struct Place {
    offset: u64,
    len: u64,
    width: u32,
}

#[derive(Clone, Copy, Default)]
struct PieceField {
    elements: Place,
    heap: Place,
    nulls: Place,
}

/// Some rows, at least one. An array that a field lacks has no elements.
pub struct Piece {
    slab: Arc<Buffer>,
    fields: Vec<PieceField>,
    pub rows: u64,
    /// All the memory that it takes.
    pub bytes: u64,
}

impl Piece {
    fn span(&self, place: Place) -> Span<'_> {
        self.slab.at(place.offset).cast(place.len, place.width)
    }

    fn field(&self, index: usize) -> PieceField {
        self.fields.get(index).copied().unwrap_or_default()
    }
}

/// Makes pieces for one device, on any number of threads at once.
pub struct Packer {
    device: Device,
    slab: Mutex<OpenSlab>,
}

#[derive(Default)]
struct OpenSlab {
    buffer: Option<Arc<Buffer>>,
    used_bytes: u64,
    recent_bytes: u64,
}

impl Packer {
    pub fn new(device: &Device) -> Packer {
        Packer { device: device.clone(), slab: Mutex::default() }
    }

    /// Copies fields on the host. Of those from number `only_nulls_from` on, it copies only the nulls.
    pub fn pack(&self, chunk: &[FieldSpans], only_nulls_from: usize) -> Result<Piece> {
        let mut bytes = 0;
        let mut place = |source: Span, may_narrow: bool| {
            // SAFETY: a call's inputs are live, and do not change.
            let width = if may_narrow && source.len() > 0 { unsafe { least_width(source) } } else { source.width() };
            let offset = bytes;
            bytes += (source.len() * u64::from(width)).next_multiple_of(ALIGNMENT);
            Place { offset, len: source.len(), width }
        };
        let sources = Vec::from_iter(chunk.iter().enumerate().map(|(index, field)| {
            let [elements, heap] =
                if index < only_nulls_from { [field.elements, field.heap] } else { Default::default() };
            [elements, heap, field.nulls.unwrap_or_default()]
        }));
        let mut places = Vec::from_iter(
            sources
                .iter()
                .map(|&[elements, heap, nulls]| [place(elements, true), place(heap, false), place(nulls, false)]),
        );
        let (slab, start) = self.reserve(bytes)?;
        for (place, source) in places.as_flattened_mut().iter_mut().zip(sources.as_flattened()) {
            place.offset += start;
            if place.len > 0 {
                // SAFETY: the source does not change, and this part of the slab is ours.
                unsafe { resize(slab.at(place.offset).cast(place.len, place.width), *source) };
            }
        }
        let fields =
            Vec::from_iter(places.into_iter().map(|[elements, heap, nulls]| PieceField { elements, heap, nulls }));
        bytes += (size_of::<Piece>() + size_of_val(&fields[..])) as u64;
        Ok(Piece { slab, fields, rows: chunk[0].len(), bytes })
    }

    /// Lets the open slab go with its last piece.
    pub fn close_slab(&self) {
        let mut slab = self.slab.lock();
        *slab = OpenSlab { recent_bytes: slab.recent_bytes / 2, ..OpenSlab::default() };
    }

    /// A slab, and where in it so many bytes are the caller's.
    fn reserve(&self, bytes: u64) -> Result<(Arc<Buffer>, u64)> {
        // A long piece would leave much of the open slab unused.
        if bytes > MOST_SLAB_BYTES / 4 {
            return Ok((self.allocate(bytes)?, 0));
        }
        let mut slab = self.slab.lock();
        slab.recent_bytes += bytes;
        if slab.buffer.as_ref().is_none_or(|buffer| slab.used_bytes + bytes > buffer.bytes()) {
            let size = slab.recent_bytes.next_power_of_two().clamp(FEWEST_SLAB_BYTES, MOST_SLAB_BYTES);
            (slab.buffer, slab.used_bytes) = (Some(self.allocate(size)?), 0);
        }
        slab.used_bytes += bytes;
        Ok((slab.buffer.clone().expect("it has one now"), slab.used_bytes - bytes))
    }

    fn allocate(&self, bytes: u64) -> Result<Arc<Buffer>> {
        let budget = &self.device.budget;
        let on_host = || host::allocate(bytes, Lifetime::Scratch, budget);
        self.device.gpu().map_or_else(on_host, |gpu| gpu.allocate_mapped(bytes, None, budget)).map(Arc::new)
    }
}

/// Pieces, one after another.
pub struct PackedRows<'a> {
    pieces: &'a [Piece],
    /// Each one's first row, and then the number of rows.
    starts: Vec<u64>,
}

impl<'a> PackedRows<'a> {
    pub fn new(pieces: &'a [Piece]) -> Self {
        let mut starts = vec![0];
        for piece in pieces {
            starts.push(starts[starts.len() - 1] + piece.rows);
        }
        PackedRows { pieces, starts }
    }

    pub fn len(&self) -> u64 {
        self.starts[self.pieces.len()]
    }

    pub fn has_nulls(&self, index: usize) -> bool {
        self.pieces.iter().any(|piece| piece.field(index).nulls.len > 0)
    }

    /// The field of this number. If only its nulls were packed, its elements mean nothing.
    pub fn field(&'a self, index: usize, data_type: DataType) -> Field<'a> {
        Field {
            data_type,
            data: Data::Packed { rows: self, index, first: 0, len: self.len() },
            nulls: [None; 2],
            cpu: None,
        }
    }

    /// Brings `len` rows of a field, from `first` on, to the call's device. Waits.
    pub(super) fn unpack(
        &self,
        call: &Call,
        field: &Field,
        index: usize,
        first: u64,
    ) -> Result<ResidentField<'static>> {
        let (len, first_piece) = (field.len(), self.starts.partition_point(|&start| start <= first) - 1);
        let pieces = self.pieces.iter().zip(&self.starts).skip(first_piece);
        let pieces = pieces.take_while(|&(_, &start)| start < first + len);
        let arrays = || pieces.clone().map(|(piece, _)| piece.field(index));
        let (elements, words) = (call.scratch(len, field.data_type.width())?, arrays().map(|own| own.heap.len).sum());
        let heap = (words > 0).then(|| call.scratch(words, 8)).transpose()?;
        let nulls = arrays().any(|own| own.nulls.len > 0).then(|| call.scratch(len, 1)).transpose()?;
        nulls.iter().try_for_each(|flags| call.backend.fill(flags.span(), 0))?;

        let (mut copies, mut heap_shift) = (Vec::new(), 0);
        for (piece, &start) in pieces {
            let (own, from, end) = (piece.field(index), start.max(first), (start + piece.rows).min(first + len));
            let of_rows = |place| piece.span(place).slice(from - start, end - from);
            if own.elements.len > 0 {
                copies.push(Widening {
                    from: of_rows(own.elements),
                    to: elements.span().slice(from - first, end - from),
                    heap_shift,
                });
            }
            if let Some(flags) = nulls.as_ref().filter(|_| own.nulls.len > 0) {
                copies.push(Widening {
                    from: of_rows(own.nulls),
                    to: flags.span().slice(from - first, end - from),
                    heap_shift: 0,
                });
            }
            if let Some(heap) = heap.as_ref().filter(|_| own.heap.len > 0) {
                copies.push(Widening {
                    from: piece.span(own.heap),
                    to: heap.span().slice(heap_shift, own.heap.len),
                    heap_shift: 0,
                });
                heap_shift += own.heap.len;
            }
        }
        if call.device.is_gpu() {
            errand::note_bytes_to_gpu(copies.iter().map(|copy| copy.from.bytes()).sum());
        }
        call.backend.widen_all(&copies)?;
        Ok(ResidentField {
            kind: field.data_type.kind(),
            elements: Resident::Copied(elements),
            heap: heap.map_or(Resident::InPlace(Span::default()), Resident::Copied),
            nulls: nulls.map(Resident::Copied),
            suited_rows: u64::MAX,
        })
    }
}
