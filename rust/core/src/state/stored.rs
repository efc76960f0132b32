//! What the states share on their way to the stored form and back. All of it runs on the CPU.

use super::cells::Cells;
use super::{Chunk, Source, State};
use crate::backends::cpu::{elements, elements_mut};
use crate::column::arrays::FieldArrays;
use crate::data_type::DataType;
use crate::error::Result;
use crate::memory::{Lifetime, Span, chunks};
use crate::passes::{Backend, FieldSpans};

pub fn words(span: Span<'_>) -> &[u64] {
    // SAFETY: they lie on the host, and nothing changes a state or a table while it is stored or restored.
    unsafe { elements(span) }
}

/// A column of eight bytes a row.
pub fn column_of(
    backend: &dyn Backend,
    data_type: DataType,
    words: impl ExactSizeIterator<Item = u64>,
) -> Result<FieldArrays> {
    let array = backend.array(words.len() as u64, 8, Lifetime::Kept)?;
    // SAFETY: the array is new, and lies on the host.
    unsafe { elements_mut(array.span()) }.iter_mut().zip(words).for_each(|(to, word)| *to = word);
    Ok(FieldArrays::of(array, data_type))
}

/// Each word of the cells as a column.
pub fn columns_of(backend: &dyn Backend, data_type: DataType, cells: &[Cells]) -> Result<Vec<FieldArrays>> {
    cells.iter().map(|cells| column_of(backend, data_type, words(cells.span()).iter().copied())).collect()
}

pub fn overwrite(cells: &mut Cells, words: impl Iterator<Item = u64>) {
    // SAFETY: they lie on the host, and are borrowed mutably.
    unsafe { elements_mut(cells.span()) }.iter_mut().zip(words).for_each(|(to, word)| *to = word);
}

/// Whether each column has a value for each of these cells' ids.
pub fn is_complete(table: &[FieldSpans], cells: &Cells) -> bool {
    table.iter().all(|column| column.nulls.is_none() && column.len() == cells.span().len())
}

/// The way back from [`columns_of`].
pub fn restore_words(cells: &mut [Cells], table: &[FieldSpans]) -> bool {
    let is_complete = is_complete(table, &cells[0]);
    if is_complete {
        cells
            .iter_mut()
            .zip(table)
            .for_each(|(cells, column)| overwrite(cells, words(column.elements).iter().copied()));
    }
    is_complete
}

/// Gives a state each value as a row of its id.
pub fn add_as_rows(
    source: Source,
    state: &mut dyn State,
    backend: &dyn Backend,
    ids: Span,
    values: FieldSpans,
) -> Result<()> {
    for (from, len) in chunks(ids.len(), backend.tuning().batch_rows) {
        let fields = &vec![values.slice(from, len); source.field + 1];
        state.prepare_rows(backend, Chunk { ids: ids.slice(from, len), fields, in_order: false })?()?;
    }
    Ok(())
}

/// Restores a state whose table is one value or a null for each id.
pub fn restore_values(
    source: Source,
    state: &mut dyn State,
    backend: &dyn Backend,
    values: FieldSpans,
) -> Result<bool> {
    if values.len() != state.cells()[0].span().len() {
        return Ok(false);
    }
    add_as_rows(source, state, backend, backend.row_numbers(values.len())?.span(), values).map(|()| true)
}
