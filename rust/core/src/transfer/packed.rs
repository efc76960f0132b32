//! Rows that wait on the host, each column in as few bytes as its numbers need.
//!
//! A [`Packer`](super::packer::Packer) copies short batches into [`Piece`]s. Many pieces then make one long batch,
//! [`PackedRows`], which a call reads like any other. For a GPU they lie in mapped memory, so one kernel fetches them all.

use std::ops::Range;
use std::sync::Arc;

use crate::memory::{Buffer, Span};

/// Where in a slab an array lies.
#[derive(Clone, Copy, Default)]
pub(super) struct Place {
    pub(super) offset: u64,
    pub(super) len: u64,
    pub(super) width: u32,
}

#[derive(Clone, Copy, Default)]
pub(super) struct PieceField {
    pub(super) elements: Place,
    pub(super) heap: Place,
    pub(super) nulls: Place,
}

/// Some rows, at least one. An array that a field lacks has no elements.
pub struct Piece {
    pub(super) slab: Arc<Buffer>,
    pub(super) fields: Vec<PieceField>,
    pub rows: u64,
    /// All the memory that it takes.
    pub bytes: u64,
}

impl Piece {
    pub(super) fn span(&self, place: Place) -> Span<'_> {
        self.slab.at(place.offset).cast(place.len, place.width)
    }

    pub(super) fn field(&self, index: usize) -> PieceField {
        self.fields.get(index).copied().unwrap_or_default()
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

    /// The pieces that have some of these rows, each with the number of its first row.
    pub(super) fn pieces_with(&self, rows: Range<u64>) -> impl Iterator<Item = (&'a Piece, u64)> + Clone {
        let first_piece = self.starts.partition_point(|&start| start <= rows.start) - 1;
        let pieces = self.pieces.iter().zip(self.starts.iter().copied()).skip(first_piece);
        pieces.take_while(move |&(_, start)| start < rows.end)
    }
}
