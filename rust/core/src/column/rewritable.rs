//! A field by id whose rows can be replaced and cleared, and which gives their memory back without a stall.
//!
//! A long text that is replaced stays in the heap. When the heap's room runs low, a *successor* is started: a copy without
//! such texts. Each write then copies some more rows to it, enough that it is complete before the room is used up.

use super::arrays::{FieldArrays, HEAP_ROOM_SHARE, Overwrite, Size};
use crate::data_type::DataType;
use crate::error::{Error, Result};
use crate::memory::Span;
use crate::passes::{Backend, FieldSpans, Scatter, Values};

/// A successor's heap has room for its words, and for those divided by this.
const SUCCESSOR_ROOM_SHARE: u64 = 2;
/// A heap is also replaced if it is this many times as large as its texts, and larger than the second number of words.
const MOST_HEAP_FACTOR: u64 = 3;
const HARMLESS_HEAP_WORDS: u64 = 512;
/// A change copies at least so many rows for each of its own, and at least the second number.
const COPIED_ROWS_PER_ROW: u64 = 16;
const FEWEST_COPIED_ROWS: u64 = 1024;

pub struct Rewritable {
    arrays: FieldArrays,
    /// Of the texts in the heap that no row has any more.
    dead_words: u64,
    /// Has the first rows, and its own dead words.
    successor: Option<(FieldArrays, u64)>,
}

/// A change that has all its memory.
pub struct Rewrite {
    /// `None` where rows are cleared.
    new: Option<Overwrite>,
    replaced_words: u64,
}

impl Rewritable {
    pub fn for_keys(backend: &dyn Backend, data_type: DataType, capacity: u64) -> Result<Self> {
        FieldArrays::for_keys(backend, data_type, capacity).map(Self::of)
    }

    pub fn for_values(backend: &dyn Backend, data_type: DataType, capacity: u64) -> Result<Self> {
        FieldArrays::new(backend, data_type, capacity).map(Self::of)
    }

    fn of(arrays: FieldArrays) -> Self {
        Rewritable { arrays: arrays.leaving_room(), dead_words: 0, successor: None }
    }

    pub fn data_type(&self) -> DataType {
        self.arrays.data_type
    }

    pub fn size(&self) -> Size {
        self.arrays.size()
    }

    pub fn spans(&self) -> FieldSpans<'_> {
        self.arrays.spans()
    }

    pub fn bytes(&self) -> u64 {
        self.arrays.bytes() + self.successor.as_ref().map_or(0, |(arrays, _)| arrays.bytes())
    }

    /// As [`FieldArrays::append`].
    pub fn append(&mut self, backend: &dyn Backend, source: FieldSpans, rows: Option<Span>) -> Result<()> {
        self.arrays.append(backend, source, rows)
    }

    /// Takes back what was appended since it had this size.
    pub fn truncate(&mut self, size: Size) {
        self.arrays.truncate(size);
    }

    /// The device must be idle.
    pub fn clear(&mut self) {
        self.arrays.truncate(Size::default());
        (self.dead_words, self.successor) = (0, None);
    }

    /// Makes room for so many rows. It doubles, but not beyond `most_rows`.
    pub fn reserve(&mut self, backend: &dyn Backend, rows: u64, most_rows: u64) -> Result<()> {
        self.arrays.reserve(backend, rows, most_rows)
    }

    /// A copy without spare memory. With `ids` it has only those, numbered from 0.
    pub fn compacted(&self, backend: &dyn Backend, ids: Option<Span>) -> Result<Rewritable> {
        let mut copy = self.arrays.empty_like(backend, ids.map_or(self.size().rows, Span::len))?;
        copy.append(backend, self.spans(), ids).map(|()| Self::of(copy))
    }

    /// Whether rows like these can be written by [`Rewritable::scatter`].
    pub fn takes_as_they_are(&self, source: FieldSpans) -> bool {
        source.nulls.is_none() && source.heap.len() == 0 && self.arrays.heap_capacity() == 0
    }

    /// Writes rows that are no keys. It then has `len` rows, which are reserved, and of which each new one must be written.
    /// Allocates nothing.
    pub fn scatter(&mut self, backend: &dyn Backend, rows: Scatter, len: u64) -> Result<()> {
        self.arrays.scatter(backend, rows, None, len)
    }

    /// Prepares to write the listed rows of a field, or all, to as many distinct ids.
    pub fn prepare(
        &mut self,
        backend: &dyn Backend,
        source: FieldSpans,
        rows: Option<Span>,
        ids: Span,
    ) -> Result<Rewrite> {
        let replaced_words = words_of(backend, &self.arrays, ids)?;
        Ok(Rewrite { new: Some(self.arrays.prepare_overwrite(backend, source, rows)?), replaced_words })
    }

    /// Prepares to drop the long texts of distinct ids.
    pub fn prepare_clearing(&self, backend: &dyn Backend, ids: Span) -> Result<Rewrite> {
        Ok(Rewrite { new: None, replaced_words: words_of(backend, &self.arrays, ids)? })
    }

    /// For the same ids, at least one. `len` is as for [`Rewritable::scatter`]. It never fails for lack of memory.
    pub fn commit(&mut self, backend: &dyn Backend, rewrite: &Rewrite, ids: Span, len: u64) -> Result<()> {
        match &rewrite.new {
            Some(new) => self.arrays.overwrite(backend, new, ids, len)?,
            None if rewrite.replaced_words == 0 => return Ok(()),
            None => self.arrays.scatter(backend, zeros(ids), None, len)?,
        }
        self.dead_words += rewrite.replaced_words;
        let outcome = self.advance_successor(backend, ids, rewrite.new.as_ref().map_or(0, |new| new.words));
        if outcome.is_err() {
            backend.synchronize()?;
            self.successor = None;
        }
        Error::unless_out_of_memory(outcome)
    }

    /// After these ids have got texts of so many words.
    fn advance_successor(&mut self, backend: &dyn Backend, ids: Span, written_words: u64) -> Result<()> {
        let (Size { rows, heap_words }, heap_capacity) = (self.size(), self.arrays.heap_capacity());
        let (live_words, room) = (heap_words - self.dead_words, heap_capacity - heap_words);
        let (next, dead_words) = match &mut self.successor {
            Some(successor) => {
                let (next, dead_words) = successor;
                let (replaced_words, len) = (words_of(backend, next, ids)?, next.size().rows);
                let changed = next.prepare_overwrite(backend, self.arrays.spans(), Some(ids))?;
                next.overwrite(backend, &changed, ids, len)?;
                // The texts of the rows that it does not have yet are dead at once.
                *dead_words += replaced_words + changed.words - words_of(backend, next, ids)?;
                successor
            }
            none => {
                let runs_low = self.dead_words > 0 && room < live_words / (2 * HEAP_ROOM_SHARE) + written_words;
                if !runs_low && heap_capacity <= HARMLESS_HEAP_WORDS.max(MOST_HEAP_FACTOR * live_words) {
                    return Ok(());
                }
                let mut next = self.arrays.empty_like(backend, self.arrays.capacity())?;
                next.reserve_heap(backend, live_words + live_words / SUCCESSOR_ROOM_SHARE)?;
                none.insert((next, 0))
            }
        };
        let (copied, left) = (next.size().rows, rows - next.size().rows);
        let writes_left = (room / written_words.max(1) / 2).max(1);
        let step = left.div_ceil(writes_left).max(COPIED_ROWS_PER_ROW * ids.len()).max(FEWEST_COPIED_ROWS).min(left);
        next.append(backend, self.arrays.spans().slice(copied, step), None)?;
        if step == left {
            self.dead_words = *dead_words;
            // Any stream may get the old arrays once they are dropped.
            backend.synchronize()?;
            self.arrays = self.successor.take().expect("it has just been completed").0;
        }
        Ok(())
    }
}

fn zeros(ids: Span) -> Scatter {
    Scatter { values: Values::Constant(0), places: Some(ids), flags: None }
}

/// The words of the long texts of those among the ids that a field has.
fn words_of(backend: &dyn Backend, field: &FieldArrays, ids: Span) -> Result<u64> {
    if field.size().heap_words == 0 {
        return Ok(0);
    }
    Ok(backend.measure_text(backend.gathered(field.spans().elements, ids)?.span())?.total)
}
