//! A map's value: one number for each id. Each write has a [`Rule`] of its own, as in a table.

use super::cells::Cells;
use super::stored::restore_values;
use super::{Chunk, Commit, Handle, Other, Results, Source, State, States};
use crate::column::arrays::FieldArrays;
use crate::data_type::DataType;
use crate::error::Result;
use crate::memory::Span;
use crate::passes::{Backend, Batch, Duplicates, Estimate, FieldSpans, Hardware, Rule, Values};

pub fn numbers(states: &mut States, data_type: DataType, most_ids: u64) -> Result<Handle<Numbers>> {
    let source = Source { field: 0, data_type };
    let mut cells = Cells::new(data_type.width(), 0);
    cells.most_ids = most_ids;
    states.keep("value", source, || Ok(Numbers { source, cells }))
}

pub struct Numbers {
    source: Source,
    cells: Cells,
}

impl Numbers {
    pub fn span(&self) -> Span<'_> {
        self.cells.span()
    }

    /// Lets the ids that come next start with the value that any other replaces under this rule.
    pub fn start_new_ids_for(&mut self, rule: Rule) {
        self.cells.initial = rule.neutral(self.source.data_type.width()).unwrap_or(0);
    }

    /// Prepares to combine each row's value with that of its id, which is the row's key.
    pub fn prepare<'a>(&'a self, backend: &'a dyn Backend, batch: Batch<'a>) -> Result<Commit<'a>> {
        if batch.duplicates == Duplicates::Absent || matches!(backend.hardware(), Hardware::Cpu(_)) {
            return Ok(Box::new(move || backend.combine_values(batch, self.span())));
        }
        let reduced = backend.reduce(batch, self.source.data_type.width(), Estimate::default())?;
        Ok(Box::new(move || backend.combine_values(Batch::of_distinct(&reduced, batch.rule), self.span())))
    }

    fn prepare_put<'a>(&'a self, backend: &'a dyn Backend, ids: Span<'a>, values: Span<'a>) -> Result<Commit<'a>> {
        let batch =
            Batch { keys: ids, values: Values::Column(values), rule: Rule::Last, duplicates: Duplicates::Allowed };
        self.prepare(backend, batch)
    }
}

/// Without a rule, the last value wins.
impl State for Numbers {
    fn cells(&self) -> &[Cells] {
        std::slice::from_ref(&self.cells)
    }

    fn cells_mut(&mut self) -> &mut [Cells] {
        std::slice::from_mut(&mut self.cells)
    }

    fn prepare_rows<'a>(&'a mut self, backend: &'a dyn Backend, chunk: Chunk<'a>) -> Result<Commit<'a>> {
        self.prepare_put(backend, chunk.ids, chunk.fields[self.source.field].elements)
    }

    fn prepare_merge<'a>(&'a mut self, backend: &'a dyn Backend, other: Other<'a>) -> Result<Commit<'a>> {
        self.prepare_put(backend, other.ids, other.state::<Self>().span())
    }

    fn copy(&self, backend: &dyn Backend, ids: Option<Span>) -> Result<Box<dyn State>> {
        Ok(Box::new(Numbers { cells: self.cells.copy(backend, ids)?, ..*self }))
    }

    fn stored(&self, results: &Results, _: u64) -> Result<Vec<FieldArrays>> {
        Ok(vec![FieldArrays::of(self.cells.copy(results.backend, None)?.into_array(), self.source.data_type)])
    }

    fn restore(&mut self, backend: &dyn Backend, table: &[FieldSpans]) -> Result<bool> {
        Ok(table[0].nulls.is_none() && restore_values(self.source, self, backend, table[0])?)
    }
}
