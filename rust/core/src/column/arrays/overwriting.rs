//! Overwriting the rows of a field by id, in two halves. The first takes all memory, and changes nothing that shows.

use super::{FieldArrays, Size, copy_rows};
use crate::data_type::DataType;
use crate::error::Result;
use crate::memory::{Array, Lifetime, Span};
use crate::passes::{Backend, FieldSpans, Scatter, Values};

/// At least one row of a field as scratch, in the form in which a [`FieldArrays`] holds it.
pub struct StagedRows {
    elements: Array,
    nulls: Option<Array>,
}

impl StagedRows {
    pub fn new(
        backend: &dyn Backend,
        data_type: DataType,
        as_keys: bool,
        source: FieldSpans,
        rows: Option<Span>,
    ) -> Result<StagedRows> {
        let scratch = |width| backend.array(rows.map_or(source.len(), Span::len), width, Lifetime::Scratch);
        let staged =
            StagedRows { elements: scratch(data_type.width())?, nulls: source.nulls.map(|_| scratch(1)).transpose()? };
        copy_rows(backend, data_type, as_keys, source, rows, staged.spans(source)).map(|()| staged)
    }

    /// Its long texts are still the source's.
    pub fn spans<'a>(&'a self, source: FieldSpans<'a>) -> FieldSpans<'a> {
        FieldSpans { elements: self.elements.span(), nulls: self.nulls.as_ref().map(Array::span), ..source }
    }
}

/// Rows that are ready to be written.
pub struct Overwrite {
    rows: StagedRows,
    /// Of their long texts, which already lie after the heap's last word.
    pub words: u64,
}

impl FieldArrays {
    /// An empty one that treats its rows as this one does.
    pub(in crate::column) fn empty_like(&self, backend: &dyn Backend, capacity: u64) -> Result<Self> {
        let new = Self::new(backend, self.data_type, capacity)?;
        Ok(FieldArrays { holds_keys: self.holds_keys, leaves_room: self.leaves_room, ..new })
    }

    pub(in crate::column) fn leaving_room(self) -> Self {
        FieldArrays { leaves_room: true, ..self }
    }

    pub(in crate::column) fn heap_capacity(&self) -> u64 {
        self.heap.span().len()
    }

    /// Makes room for so many rows. It doubles, but not beyond `most_rows`.
    pub(in crate::column) fn reserve(&mut self, backend: &dyn Backend, rows: u64, most_rows: u64) -> Result<()> {
        if rows <= self.capacity() { Ok(()) } else { self.resize(backend, rows.max(most_rows.min(2 * self.size.rows))) }
    }

    /// Takes some rows of a field, or all.
    pub(in crate::column) fn prepare_overwrite(
        &mut self,
        backend: &dyn Backend,
        source: FieldSpans,
        rows: Option<Span>,
    ) -> Result<Overwrite> {
        self.take_nulls_like(backend, source)?;
        let staged = StagedRows::new(backend, self.data_type, self.holds_keys, source, rows)?;
        let text = (source.heap.len() > 0).then(|| backend.measure_text(staged.elements.span())).transpose()?;
        let Some(text) = text.filter(|text| text.total > 0) else { return Ok(Overwrite { rows: staged, words: 0 }) };
        self.reserve_heap(backend, self.size.heap_words + text.total)?;
        backend.copy_text(staged.spans(source), &text, self.heap.span(), self.size.heap_words)?;
        Ok(Overwrite { rows: staged, words: text.total })
    }

    /// Writes them to distinct ids, and leaves out those from `len` on. It then has `len` rows, of which each new one must be
    /// among the ids. Allocates nothing.
    pub(in crate::column) fn overwrite(
        &mut self,
        backend: &dyn Backend,
        prepared: &Overwrite,
        ids: Span,
        len: u64,
    ) -> Result<()> {
        self.size.heap_words += prepared.words;
        let scatter = Scatter { values: Values::Column(prepared.rows.elements.span()), places: Some(ids), flags: None };
        self.scatter(backend, scatter, prepared.rows.nulls.as_ref().map(Array::span), len)
    }

    /// The same for elements that need no preparing, and their flags if they have any.
    pub(in crate::column) fn scatter(
        &mut self,
        backend: &dyn Backend,
        elements: Scatter,
        nulls: Option<Span>,
        len: u64,
    ) -> Result<()> {
        self.size = Size { rows: len, ..self.size };
        let all = self.spans();
        backend.scatter_rows(elements, all.elements)?;
        let nulls = Scatter { values: nulls.map_or(Values::Constant(0), Values::Column), ..elements };
        all.nulls.map_or(Ok(()), |flags| backend.scatter_rows(nulls, flags))
    }
}
