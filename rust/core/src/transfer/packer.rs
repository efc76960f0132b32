//! Copying short batches into [`Piece`]s, many of which share a slab of memory.

use std::sync::Arc;

use parking_lot::Mutex;

use super::packed::{Piece, PieceField, Place};
use crate::backends::cpu::narrow::{least_width, resize};
use crate::device::Device;
use crate::error::Result;
use crate::memory::{Buffer, Lifetime, Span, host};
use crate::passes::FieldSpans;

/// A slab is as large as all that was packed lately, within these bounds.
const FEWEST_SLAB_BYTES: u64 = 16 << 10;
const MOST_SLAB_BYTES: u64 = 2 << 20;
const ALIGNMENT: u64 = 16;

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
