//! Some or all of a graph's vertices, on their way to the caller.

use std::ops::Range;

use jcuhash::extension::{check_output, zeroed_vec};
use jcuhash::{Column, Output, Result};

/// Ids that are worked out on the host are written this many at a time.
const CHUNK_IDS: usize = 1 << 17;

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
        let mut out = check_output(&mut out, "the output", self.len())?;
        match &self.0 {
            Listing::Borrowed(ids) => out.copy_from(*ids),
            Listing::Owned(ids) => out.copy_from(ids),
            Listing::AllBut(range, others) => {
                let mut others = others.iter().peekable();
                write_ids(&mut out, self.len(), range.clone().filter(|id| others.next_if_eq(&id).is_none()))
            }
        }
    }

    /// Copies them to the host.
    pub fn to_vec(&self) -> Result<Vec<i64>> {
        let mut ids = zeroed_vec(self.len() as usize)?;
        self.copy_to(&mut ids).map(|()| ids)
    }
}

/// Fills an output of `len` ids, in bounded memory.
pub(crate) fn write_ids(out: &mut Output<i64>, len: u64, mut ids: impl Iterator<Item = i64>) -> Result<()> {
    for first in (0..len).step_by(CHUNK_IDS) {
        let chunk: Vec<i64> = ids.by_ref().take(CHUNK_IDS).collect();
        check_output(out, "the output", len)?.slice(first, chunk.len() as u64)?.copy_from(&chunk)?;
    }
    Ok(())
}
