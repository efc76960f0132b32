//! What the states share that keep rows of their own, each with an id.

use super::stored::{column_of, words};
use crate::backends::cpu::elements;
use crate::column::arrays::FieldArrays;
use crate::data_type::DataType;
use crate::error::Result;
use crate::keys::NO_ID;
use crate::memory::host::Scratch;
use crate::memory::{Array, Lifetime, Span};
use crate::passes::{Backend, FieldSpans, Selection};

/// The rows in a copy that has only some ids, numbered from 0.
pub struct Renumbered {
    /// For every row, also one that does not stay.
    pub ids: Array,
    kept_rows: Option<Array>,
}

impl Renumbered {
    /// The rows' ids are below `id_count`. `None` if there are no rows, or no id is kept.
    pub fn of(backend: &dyn Backend, row_ids: Span, id_count: u64, kept_ids: Span) -> Result<Option<Renumbered>> {
        if kept_ids.len() == 0 || row_ids.len() == 0 {
            return Ok(None);
        }
        let new_id_of = backend.array(id_count, 4, Lifetime::Scratch)?;
        backend.fill(new_id_of.span(), NO_ID)?;
        backend.scatter(backend.row_numbers(kept_ids.len())?.span(), kept_ids, new_id_of.span())?;
        let ids = backend.gathered(new_id_of.span(), row_ids)?;
        let kept_rows = backend.select(ids.span(), Selection::Below(NO_ID), ids.span().row_number_width())?;
        Ok(Some(Renumbered { ids, kept_rows }))
    }

    /// `None` for all.
    pub fn kept_rows(&self) -> Option<Span<'_>> {
        self.kept_rows.as_ref().map(Array::span)
    }
}

/// The rows' ids as a column of the stored form. On the CPU, where id 0 is `first_id` among all.
pub fn stored_ids(backend: &dyn Backend, row_ids: Span, first_id: u64) -> Result<FieldArrays> {
    // SAFETY: they lie on the host, and do not change while their state is borrowed.
    let ids = unsafe { elements::<u32>(row_ids) }.iter().map(|&id| first_id + u64::from(id));
    column_of(backend, DataType::Long, ids)
}

/// The way back. `None` if one is null, or not below `id_count`.
pub fn restored_ids(column: FieldSpans, id_count: u64) -> Result<Option<Scratch<u32>>> {
    let stored = words(column.elements);
    if column.nulls.is_some() || stored.iter().any(|&id| id >= id_count) {
        return Ok(None);
    }
    let mut ids = Scratch::new(stored.len())?;
    ids.iter_mut().zip(stored).for_each(|(id, &stored)| *id = stored as u32);
    Ok(Some(ids))
}
