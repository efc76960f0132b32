//! Each id's number of rows, and of nulls in each field.
//!
//! Counting costs a pass. So a field's nulls are counted only once it has some, and so are the rows, unless an
//! aggregate needs their number.

use std::collections::BTreeMap;

use super::cells::Cells;
use super::stored::{column_of, overwrite, words};
use super::{Chunk, Commit, Finish, Other, Results, Source, State, States};
use crate::column::arrays::FieldArrays;
use crate::data_type::DataType;
use crate::error::Result;
use crate::memory::Span;
use crate::passes::{Backend, FieldKind, FieldSpans, Fold, GroupedValues, Merging, Outcome, Reading, ValueCounts};

/// No group has had so many rows, and adding up such counts does not overflow.
pub(super) const MOST_STORED_ROWS: u64 = 1 << 56;

/// The rows, or with a source its values that are not null.
pub fn count(states: &mut States, source: Option<Source>) -> Finish {
    states.counts.need_exact(source);
    Box::new(move |results| results.of_cells(Outcome::Count, &[], source, DataType::Long))
}

/// Counts the rows from the start, as a group that may have none needs.
pub fn count_rows(states: &mut States) {
    states.counts.need_exact(None);
}

#[derive(Default)]
pub struct Counts {
    cells: Vec<Cells>,
    /// The place of the rows' counts among the cells.
    rows: Option<usize>,
    /// Otherwise the counts only tell whether an id has any value.
    is_exact: bool,
    /// For each field whose nulls matter, the place of their counts, once it has had any.
    nulls: BTreeMap<usize, Option<usize>>,
}

impl Counts {
    /// For a result that needs to know whether an id has any value.
    pub(super) fn need_presence(&mut self, source: Source) {
        self.nulls.entry(source.field).or_default();
    }

    /// For one that needs to know how many it has. There must be no ids yet.
    pub(super) fn need_exact(&mut self, source: Option<Source>) {
        source.into_iter().for_each(|source| self.need_presence(source));
        self.is_exact = true;
        if self.rows.is_none() {
            self.rows = Some(self.cells.len());
            self.cells.push(Cells::new(8, 0));
        }
    }

    pub(super) fn has_nulls(&self, field: usize) -> bool {
        self.nulls[&field].is_some()
    }

    /// Before the first nulls of some fields come, while there are this many ids.
    pub(super) fn start_counting(
        &mut self,
        backend: &dyn Backend,
        ids: u64,
        has_nulls: impl Fn(usize) -> bool,
    ) -> Result<()> {
        let mut start = |count_so_far: u64| -> Result<Option<usize>> {
            let mut counts = Cells::new(8, count_so_far);
            counts.grow(backend, ids)?;
            counts.initial = 0;
            self.cells.push(counts);
            Ok(Some(self.cells.len() - 1))
        };
        for (&field, place) in &mut self.nulls {
            if place.is_none() && has_nulls(field) {
                if self.rows.is_none() {
                    // These rows only tell whether an id has any value. So far each has.
                    self.rows = start(1)?;
                }
                *place = start(0)?;
            }
        }
        Ok(())
    }

    pub(super) fn of(&self, source: Option<Source>) -> ValueCounts<'_> {
        let nulls = source.and_then(|source| self.nulls.get(&source.field).copied().flatten());
        ValueCounts { rows: self.rows.map(|at| self.cells[at].span()), nulls: nulls.map(|at| self.cells[at].span()) }
    }

    pub(super) fn copied(&self, backend: &dyn Backend, ids: Option<Span>) -> Result<Counts> {
        Ok(Counts { cells: Cells::copy_all(&self.cells, backend, ids)?, nulls: self.nulls.clone(), ..*self })
    }
}

/// Adds one to `counts` for each row; or with `flags`, for each whose flag is set and not null.
pub(super) fn add_ones(
    backend: &dyn Backend,
    ids: Span,
    in_order: bool,
    flags: Option<FieldSpans>,
    counts: &Cells,
) -> Result<()> {
    let values = flags.map(|flags| FieldSpans { kind: FieldKind::Flag, ..flags });
    backend.fold(
        GroupedValues { ids, values, reading: Reading::Unsigned, in_order },
        Fold::IntegerSum,
        &[counts.span()],
    )
}

impl State for Counts {
    fn cells(&self) -> &[Cells] {
        &self.cells
    }

    fn cells_mut(&mut self) -> &mut [Cells] {
        &mut self.cells
    }

    fn prepare_rows<'a>(&'a mut self, backend: &'a dyn Backend, chunk: Chunk<'a>) -> Result<Commit<'a>> {
        Ok(Box::new(move || {
            if let Some(at) = self.rows {
                add_ones(backend, chunk.ids, chunk.in_order, None, &self.cells[at])?;
            }
            for (&field, &place) in &self.nulls {
                if let (Some(at), Some(flags)) = (place, chunk.nulls(field)) {
                    add_ones(backend, chunk.ids, chunk.in_order, Some(flags.into()), &self.cells[at])?;
                }
            }
            Ok(())
        }))
    }

    fn prepare_merge<'a>(&'a mut self, backend: &'a dyn Backend, other: Other<'a>) -> Result<Commit<'a>> {
        Ok(Box::new(move || {
            let theirs = other.counts;
            let add = |our_place: usize, their_place: usize| {
                let cells = &[theirs.cells[their_place].span()];
                let merging = Merging { ids: other.ids, cells, counts: ValueCounts::default() };
                backend.merge_cells(merging, Fold::IntegerSum, &[self.cells[our_place].span()])
            };
            match (self.rows, theirs.rows) {
                (Some(ours), Some(theirs)) => add(ours, theirs)?,
                // Each of their ids has a value.
                (Some(ours), None) => add_ones(backend, other.ids, false, None, &self.cells[ours])?,
                (None, _) => {}
            }
            for places in self.nulls.values().zip(theirs.nulls.values()) {
                if let (&Some(ours), &Some(theirs)) = places {
                    add(ours, theirs)?;
                }
            }
            Ok(())
        }))
    }

    fn copy(&self, backend: &dyn Backend, ids: Option<Span>) -> Result<Box<dyn State>> {
        Ok(Box::new(self.copied(backend, ids)?))
    }

    /// The rows if they are exact, and then each field's values. Where those are not exact, 1 stands for any.
    fn stored(&self, results: &Results, _: u64) -> Result<Vec<FieldArrays>> {
        let (rows, most) = (self.rows.map(|at| words(self.cells[at].span())), if self.is_exact { u64::MAX } else { 1 });
        let values_besides = |nulls: Option<usize>| {
            let nulls = nulls.map(|at| words(self.cells[at].span()));
            let values = |id: usize| rows.map_or(1, |rows| rows[id] - nulls.map_or(0, |nulls| nulls[id])).min(most);
            column_of(results.backend, DataType::Long, (0..results.states.ids() as usize).map(values))
        };
        self.is_exact.then_some(None).into_iter().chain(self.nulls.values().copied()).map(values_besides).collect()
    }

    fn restore(&mut self, backend: &dyn Backend, table: &[FieldSpans]) -> Result<bool> {
        let ids = table[0].len();
        if table.iter().any(|column| column.nulls.is_some()) {
            return Ok(false);
        }
        let mut columns = table.iter().map(|column| words(column.elements));
        let stored_rows = if self.is_exact { columns.next() } else { None };
        let rows = |id: usize| stored_rows.map_or(1, |rows| rows[id]);
        let values = BTreeMap::from_iter(self.nulls.keys().copied().zip(columns));
        // Only the one group of a group-by without keys can lack rows.
        let possible_rows = u64::from(ids > 1)..MOST_STORED_ROWS;
        if !(0..ids as usize)
            .all(|id| possible_rows.contains(&rows(id)) && values.values().all(|values| values[id] <= rows(id)))
        {
            return Ok(false);
        }
        let nulls = |field: usize| values[&field].iter().enumerate().map(|(id, values)| rows(id) - values);
        self.start_counting(backend, ids, |field| nulls(field).any(|nulls| nulls > 0))?;
        if let Some(at) = self.rows {
            overwrite(&mut self.cells[at], (0..ids as usize).map(rows));
        }
        for (&field, place) in &self.nulls {
            place.iter().for_each(|&at| overwrite(&mut self.cells[at], nulls(field)));
        }
        Ok(true)
    }
}
