//! Collects short batches from any number of threads, until they are worth a device's passes.
//!
//! A thread checks and packs its batch without a lock, and then appends the pieces. That step decides the order of the
//! batches. A thread that finds the inbox full has its owner take the pieces first, while the others fill it anew.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::Mutex;

use crate::column::arrays::FieldArrays;
use crate::device::Device;
use crate::error::{Error, Result};
use crate::passes::FieldSpans;
use crate::transfer::call::Call;
use crate::transfer::field::{Data, Field};
use crate::transfer::packed::Piece;
use crate::transfer::packer::Packer;
use crate::transfer::sharing::ranges;

/// The inbox is full with this much for each thread. As much again may be with its owner, and a batch may be on its way in.
const BYTES_PER_THREAD: u64 = 10 << 20;
const MOST_BATCH_BYTES: u64 = 12 << 20;
/// A GPU starts sooner, so that it works while the threads copy.
const MOST_GPU_BYTES: u64 = 64 << 20;
const MOST_CPU_BYTES: u64 = 512 << 20;
/// Rows count as at least their full width divided by this, which bounds the scratch that unpacks them.
const MOST_NARROWING: u64 = 4;
/// No more rows than this wait at once, in the inbox and with its owner.
pub const MOST_WAITING_ROWS: u64 = 1 << 29;
const FEWEST_ROW_BYTES: u64 = 4;
/// A piece's rows stay in the cache between being checked and being copied.
const PIECE_ROWS: u64 = 1 << 13;

pub struct Inbox {
    device: Device,
    packer: Packer,
    /// Of the fields from this number on, only the nulls are kept.
    only_nulls_from: usize,
    pieces: Mutex<Vec<Piece>>,
    /// What the pieces count as. It changes under their lock.
    bytes: AtomicU64,
    /// How many threads are in `offer`, and the most that have been.
    threads: AtomicU64,
    most_threads: AtomicU64,
}

impl Inbox {
    pub fn new(device: &Device, only_nulls_from: usize) -> Inbox {
        Inbox {
            device: device.clone(),
            packer: Packer::new(device),
            only_nulls_from,
            pieces: Mutex::default(),
            bytes: AtomicU64::new(0),
            threads: AtomicU64::new(0),
            most_threads: AtomicU64::new(1),
        }
    }

    pub fn is_full(&self) -> bool {
        let most = if self.device.is_gpu() { MOST_GPU_BYTES } else { MOST_CPU_BYTES };
        // Tests shorten the batches, and so the inbox.
        let per_thread = BYTES_PER_THREAD.min(self.device.tuning.batch_rows);
        self.bytes.load(Relaxed) >= most.min(per_thread * self.most_threads.load(Relaxed))
    }

    /// All pieces so far, in their order.
    pub fn take(&self) -> Vec<Piece> {
        self.packer.close_slab();
        let mut pieces = self.pieces.lock();
        self.bytes.store(0, Relaxed);
        std::mem::take(&mut *pieces)
    }

    /// Takes a batch whole, or returns false: if it is long, has vectors, lies on a GPU, or there is no memory for its copy. A bad row is
    /// an error. If the inbox is full, `make_room` is called first.
    pub fn offer(&self, fields: &[Field], make_room: impl FnOnce() -> Result<()>) -> Result<bool> {
        let (tuning, rows) = (self.device.tuning, fields.first().map_or(0, Field::len));
        let row_bytes: u64 = fields.iter().map(|field| u64::from(field.data_type.width())).sum();
        let is_short = rows <= tuning.batch_rows / 4 && rows * row_bytes <= MOST_BATCH_BYTES;
        let has_vectors = fields.iter().any(|field| field.data_type.is_vector());
        if rows == 0 || !is_short || has_vectors || tuning.forced.buffering == Some(false) {
            return Ok(false);
        }
        // A column of another device is refused by the other way.
        if fields.iter().flat_map(Field::homes).any(|home| home.device != self.device) {
            return Ok(false);
        }
        let Some(fields) = Field::all_on_host(fields)? else { return Ok(false) };

        self.most_threads.fetch_max(self.threads.fetch_add(1, Relaxed) + 1, Relaxed);
        let packed = if self.is_full() { make_room() } else { Ok(()) }.and_then(|()| self.pack(&fields));
        self.threads.fetch_sub(1, Relaxed);
        let Some(new) = packed? else { return Ok(false) };

        let fewest_bytes = rows * FEWEST_ROW_BYTES.max(row_bytes / MOST_NARROWING);
        let mut pieces = self.pieces.lock();
        self.bytes.fetch_add(new.iter().map(|piece| piece.bytes).sum::<u64>().max(fewest_bytes), Relaxed);
        pieces.extend(new);
        Ok(true)
    }

    fn pack(&self, fields: &[Field]) -> Result<Option<Vec<Piece>>> {
        let (host, rows, bytes) = (Call::new(&self.device.host(), &[], None)?, fields[0].len(), AtomicU64::new(0));
        let packed = host.share_out(rows, ranges(rows, PIECE_ROWS), |call, rows| {
            let mut pieces = Vec::new();
            call.range_in_chunks(rows, PIECE_ROWS, fields, None, |_, chunk, _| {
                let piece = self.pack_chunk(call, fields, chunk)?;
                if bytes.fetch_add(piece.bytes, Relaxed) + piece.bytes > MOST_BATCH_BYTES {
                    return Err(Error::OutOfMemory { wanted: piece.bytes, free: 0 });
                }
                pieces.push(piece);
                Ok(())
            })?;
            Ok(pieces)
        });
        match packed {
            Err(Error::OutOfMemory { .. }) => Ok(None),
            packed => Ok(Some(packed?.into_iter().flatten().collect())),
        }
    }

    fn pack_chunk(&self, call: &Call, fields: &[Field], chunk: &[FieldSpans]) -> Result<Piece> {
        // A part of a column comes with all of that column's long texts.
        let own_texts = |(field, &spans): (&Field, &FieldSpans)| {
            let shares_heap = matches!(field.data, Data::Elements { heap: Some(_), .. });
            shares_heap.then(|| FieldArrays::taken(&*call.backend, field.data_type, spans, None)).transpose()
        };
        let copies = fields.iter().zip(chunk).map(own_texts).collect::<Result<Vec<_>>>()?;
        let chunk = copies.iter().zip(chunk).map(|(copy, &spans)| copy.as_ref().map_or(spans, FieldArrays::spans));
        self.packer.pack(&Vec::from_iter(chunk), self.only_nulls_from)
    }
}
