//! A field in memory of its own on a device, which can grow.

mod overwriting;

pub use self::overwriting::{Overwrite, StagedRows};
use crate::data_type::DataType;
use crate::error::Result;
use crate::memory::{Array, Lifetime, Span};
use crate::passes::{Backend, FieldKind, FieldSpans, Selection};
use crate::transfer::call::Call;
use crate::transfer::field::Field;
use crate::transfer::moving::Moving;

/// A finished heap is copied if that saves more than one word in this many.
const SPARE_HEAP_SHARE: u64 = 8;
/// Rows that are taken share a copy of the whole heap if it has at most this many words for each: as many as their records.
const SHARED_WORDS_PER_ROW: u64 = 2;
/// The room that a heap is left with is at least its words divided by this.
pub(super) const HEAP_ROOM_SHARE: u64 = 8;

/// Its arrays are as long as its capacity. Each long text that was appended has words of its own in the heap.
pub struct FieldArrays {
    pub data_type: DataType,
    /// Whether it holds each element as the key that it is: see [`FieldKind`].
    holds_keys: bool,
    /// Whether appending leaves room in the heap: see [`Rewritable`](super::rewritable::Rewritable).
    leaves_room: bool,
    size: Size,
    elements: Array,
    heap: Array,
    nulls: Option<Array>,
}

#[derive(Clone, Copy, Default)]
pub struct Size {
    pub rows: u64,
    pub heap_words: u64,
}

impl FieldArrays {
    pub fn new(backend: &dyn Backend, data_type: DataType, capacity: u64) -> Result<Self> {
        let elements = backend.array(capacity, data_type.width(), Lifetime::Kept)?;
        Ok(FieldArrays { size: Size::default(), ..Self::of(elements, data_type) })
    }

    pub fn for_keys(backend: &dyn Backend, data_type: DataType, capacity: u64) -> Result<Self> {
        Ok(FieldArrays { holds_keys: true, ..Self::new(backend, data_type, capacity)? })
    }

    /// Takes over elements that are completely written, or will be.
    pub fn of(elements: Array, data_type: DataType) -> Self {
        let size = Size { rows: elements.span().len(), heap_words: 0 };
        FieldArrays {
            data_type,
            holds_keys: false,
            leaves_room: false,
            size,
            elements,
            heap: Array::empty(8),
            nulls: None,
        }
    }

    /// Copies a field from any place to the call's device. The call may not have waited yet.
    pub fn copy_of(call: &Call, field: &Field) -> Result<Self> {
        let mut copy = Self::new(&*call.backend, field.data_type, field.len())?;
        if let Some(elements) = field.plain() {
            copy.size.rows = field.len();
            return call.upload(copy.elements.span(), elements).map(|()| copy);
        }
        copy.append_field(call, field)?;
        copy.finished(&*call.backend)
    }

    /// Appends a field from any place, and waits. After a failure, truncate.
    pub fn append_field(&mut self, call: &Call, field: &Field) -> Result<()> {
        call.in_chunks(call.chunk_rows(&[*field], None), &[*field], None, |backend, chunk, _| {
            self.append(backend, chunk[0], None)
        })
    }

    /// Some rows of a field, or all. A row that it lacks becomes null if the field has flags for that, and else zero.
    pub fn taken(backend: &dyn Backend, data_type: DataType, source: FieldSpans, rows: Option<Span>) -> Result<Self> {
        let mut taken = Self::new(backend, data_type, rows.map_or(source.len(), Span::len))?;
        taken.append(backend, source, rows)?;
        taken.finished(backend)
    }

    /// As `taken`, for a result that takes no more rows. If that is cheaper it copies the whole heap, which rows then share.
    pub fn taken_sharing(backend: &dyn Backend, data_type: DataType, source: FieldSpans, rows: Span) -> Result<Self> {
        let heap_words = source.heap.len();
        if heap_words == 0 || heap_words > SHARED_WORDS_PER_ROW * rows.len() {
            return Self::taken(backend, data_type, source, Some(rows));
        }
        let mut taken = Self::taken(backend, data_type, FieldSpans { heap: Span::default(), ..source }, Some(rows))?;
        (taken.heap, taken.size.heap_words) = (backend.array(heap_words, 8, Lifetime::Kept)?, heap_words);
        backend.copy(taken.heap.span(), source.heap).map(|()| taken)
    }

    /// The rows of at least one finished field, one after another.
    pub fn concatenated(call: &Call, parts: Vec<FieldArrays>) -> Result<Self> {
        let (backend, mut starts, mut size) = (&*call.backend, Vec::new(), Size::default());
        for part in &parts {
            starts.push(size);
            size = Size { rows: size.rows + part.size.rows, heap_words: size.heap_words + part.size.heap_words };
        }
        let mut all = FieldArrays { size, ..Self::new(backend, parts[0].data_type, size.rows)? };
        all.heap = backend.array(size.heap_words, 8, Lifetime::Kept)?;
        if parts.iter().any(|part| part.nulls.is_some()) {
            all.nulls = Some(backend.array(size.rows, 1, Lifetime::Kept)?);
        }
        let with_rows = parts.iter().map(FieldArrays::spans).zip(starts).filter(|(part, _)| part.len() > 0);
        call.share_out(size.rows + size.heap_words, with_rows, |call, (part, start)| {
            let (backend, own) = (&*call.backend, all.spans().slice(start.rows, part.len()));
            backend.copy(own.elements, part.elements)?;
            if let Some(flags) = own.nulls {
                part.nulls.map_or_else(|| backend.fill(flags, 0), |nulls| backend.copy(flags, nulls))?;
            }
            if part.heap.len() > 0 {
                let text = backend.measure_text(own.elements)?;
                backend.copy_text(FieldSpans { heap: part.heap, ..own }, &text, own.heap, start.heap_words)?;
            }
            Ok(())
        })?;
        backend.synchronize().map(|()| all)
    }

    pub fn size(&self) -> Size {
        self.size
    }

    pub fn capacity(&self) -> u64 {
        self.elements.span().len()
    }

    pub fn bytes(&self) -> u64 {
        [&self.elements, &self.heap].into_iter().chain(&self.nulls).map(|array| array.buffer.bytes()).sum()
    }

    pub fn spans(&self) -> FieldSpans<'_> {
        self.with_room().slice(0, self.size.rows)
    }

    fn with_room(&self) -> FieldSpans<'_> {
        FieldSpans {
            kind: self.data_type.kind(),
            elements: self.elements.span(),
            heap: self.heap.span().slice(0, self.size.heap_words),
            nulls: self.nulls.as_ref().map(Array::span),
        }
    }

    /// Goes back to an earlier size.
    pub fn truncate(&mut self, size: Size) {
        self.size = size;
    }

    /// For a field without nulls, whose elements are zero where these flags are set.
    pub fn set_nulls(&mut self, flags: Array) {
        self.nulls = Some(flags);
    }

    /// Appends what [`FieldArrays::taken`] takes. After a failure it has the same rows as before.
    pub fn append(&mut self, backend: &dyn Backend, source: FieldSpans, rows: Option<Span>) -> Result<()> {
        let (Size { rows: first, heap_words }, len) = (self.size, rows.map_or(source.len(), Span::len));
        if len == 0 {
            return Ok(());
        }
        if first + len > self.capacity() {
            self.resize(backend, (first + len).max(2 * first))?;
        }
        self.take_nulls_like(backend, source)?;
        let new = self.with_room().slice(first, len);
        copy_rows(backend, self.data_type, self.holds_keys, source, rows, new)?;
        let text = (source.heap.len() > 0).then(|| backend.measure_text(new.elements)).transpose()?;
        if let Some(text) = text.filter(|text| text.total > 0) {
            let needed = heap_words + text.total;
            self.reserve_heap(backend, if self.leaves_room { needed + needed / HEAP_ROOM_SHARE } else { needed })?;
            let new = FieldSpans { heap: source.heap, ..self.with_room().slice(first, len) };
            backend.copy_text(new, &text, self.heap.span(), heap_words)?;
            self.size.heap_words = needed;
        }
        self.size.rows += len;
        Ok(())
    }

    /// Gives it flags if the source has any.
    fn take_nulls_like(&mut self, backend: &dyn Backend, source: FieldSpans) -> Result<()> {
        if source.nulls.is_some() && self.nulls.is_none() {
            let nulls = backend.array(self.capacity(), 1, Lifetime::Kept)?;
            backend.fill(nulls.span().slice(0, self.size.rows), 0)?;
            self.nulls = Some(nulls);
        }
        Ok(())
    }

    pub(super) fn reserve_heap(&mut self, backend: &dyn Backend, words: u64) -> Result<()> {
        let used = self.size.heap_words;
        if words > self.heap.span().len() {
            self.heap = resized(backend, &self.heap, used, words.max(used + used / 2))?;
        }
        Ok(())
    }

    /// Moves to another device.
    pub fn relocate(&mut self, moving: &Moving) -> Result<()> {
        [&mut self.elements, &mut self.heap]
            .into_iter()
            .chain(&mut self.nulls)
            .try_for_each(|array| moving.replace(array))
    }

    fn resize(&mut self, backend: &dyn Backend, capacity: u64) -> Result<()> {
        let resize = |array| resized(backend, array, self.size.rows, capacity);
        (self.elements, self.nulls) = (resize(&self.elements)?, self.nulls.as_ref().map(resize).transpose()?);
        Ok(())
    }

    /// For a field that takes no more rows: drops flags of which none is set, and a heap's spare room.
    pub fn finished(mut self, backend: &dyn Backend) -> Result<Self> {
        if let Some(nulls) = self.spans().nulls
            && backend.count(nulls, Selection::AtLeast(1))? == 0
        {
            self.nulls = None;
        }
        let words = self.size.heap_words;
        if self.heap.span().len() > words + words / SPARE_HEAP_SHARE {
            self.heap = resized(backend, &self.heap, words, words)?;
        }
        Ok(self)
    }
}

/// Writes some rows of a field, or all, in the form in which a [`FieldArrays`] holds them. Their records still point into
/// the source's heap.
fn copy_rows(
    backend: &dyn Backend,
    data_type: DataType,
    as_keys: bool,
    source: FieldSpans,
    rows: Option<Span>,
    to: FieldSpans,
) -> Result<()> {
    let move_rows = |from, missing, to| match rows {
        Some(rows) => backend.gather(from, rows, missing, to),
        None => backend.copy(to, from),
    };
    move_rows(source.elements, 0, to.elements)?;
    if let Some(flags) = to.nulls {
        source.nulls.map_or_else(|| backend.fill(flags, 0), |nulls| move_rows(nulls, 1, flags))?;
    }
    let kind = if as_keys { data_type.kind() } else { FieldKind::Bits };
    match to.nulls.filter(|_| source.nulls.is_some()) {
        Some(flags) if data_type.is_vector() => backend.fill_flagged(flags, 0, to.elements),
        None if !matches!(kind, FieldKind::Flag | FieldKind::Float) => Ok(()),
        _ => backend.normalize(FieldSpans { kind, ..to }),
    }
}

/// A new array of `len` that starts with the first `used` elements of another. Waits, so that the other can be freed.
fn resized(backend: &dyn Backend, array: &Array, used: u64, len: u64) -> Result<Array> {
    let new = backend.array(len, array.span().width(), Lifetime::Kept)?;
    backend.copy(new.span().slice(0, used), array.span())?;
    backend.synchronize().map(|()| new)
}
