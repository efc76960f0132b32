//! Some or all of a graph's vertices, on their way to the caller.

use std::ops::Range;

use jcuhash::extension::check_output;
use jcuhash::{Column, Error, Output, Result};

/// Declared vertices are written this many at a time.
const PIECE_IDS: usize = 1 << 17;

/// Ids in ascending order.
pub struct Vertices<'g>(pub(crate) Listing<'g>);

pub(crate) enum Listing<'g> {
    Borrowed(&'g Column<i64>),
    Owned(Column<i64>),
    /// A range that takes no memory, but for some ascending ids.
    AllBut(Range<i64>, Vec<i64>),
}

impl Vertices<'_> {
    /// How many there are.
    pub fn len(&self) -> u64 {
        match &self.0 {
            Listing::Borrowed(ids) => ids.len(),
            Listing::Owned(ids) => ids.len(),
            Listing::AllBut(range, others) => range.end.abs_diff(range.start) - others.len() as u64,
        }
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Writes them to an output of their length, and waits.
    pub fn copy_to<'a>(&self, out: impl Into<Output<'a, i64>>) -> Result<()> {
        let mut out = out.into();
        let (range, mut others) = match &self.0 {
            Listing::Borrowed(ids) => return check_output(&mut out, "the output", self.len())?.copy_from(*ids),
            Listing::Owned(ids) => return check_output(&mut out, "the output", self.len())?.copy_from(ids),
            Listing::AllBut(range, others) => (range.clone(), others.iter().peekable()),
        };
        let mut ids = range.filter(|id| others.next_if_eq(&id).is_none());
        for first in (0..=self.len()).step_by(PIECE_IDS) {
            let piece: Vec<i64> = ids.by_ref().take(PIECE_IDS).collect();
            check_output(&mut out, "the output", self.len())?.slice(first, piece.len() as u64)?.copy_from(&piece)?;
        }
        Ok(())
    }

    /// Copies them to the host.
    pub fn to_vec(&self) -> Result<Vec<i64>> {
        let mut ids = Vec::new();
        if ids.try_reserve_exact(self.len() as usize).is_err() {
            return Err(Error::OutOfMemory { wanted: self.len() * 8, free: jcuhash::Device::cpu().memory_info()?.0 });
        }
        ids.resize(self.len() as usize, 0);
        self.copy_to(&mut ids).map(|()| ids)
    }
}
