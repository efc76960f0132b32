//! Turning states into columns.

use std::cell::RefCell;
use std::collections::HashMap;

use super::cells::Cells;
use super::{Handle, Source, State, States};
use crate::column::arrays::FieldArrays;
use crate::data_type::DataType;
use crate::error::{Error, Result};
use crate::memory::Lifetime;
use crate::passes::{Backend, Outcome};

/// What a [`Finish`] works with.
pub struct Results<'a> {
    pub states: &'a States,
    pub backend: &'a dyn Backend,
    /// The error for an id whose result does not fit this type.
    pub overflow: &'a dyn Fn(u64, DataType) -> Error,
    pub made_ahead: &'a MadeAhead,
}

/// Columns that an aggregate has made along with its own, for later ones: by their field, and their turn among its.
pub type MadeAhead = RefCell<HashMap<(usize, usize), FieldArrays>>;

/// Makes the column of one aggregate, with a row for each id. The call may not have waited yet.
pub type Finish = Box<dyn Fn(&Results) -> Result<FieldArrays> + Send + Sync>;

impl Results<'_> {
    pub(super) fn cells<S: State>(&self, state: Handle<S>) -> &[Cells] {
        self.states.get(state).cells()
    }

    /// A `DOUBLE` for each id with its null flag, none of which is written yet.
    pub(super) fn nullable_doubles(&self) -> Result<FieldArrays> {
        let array = |width| self.backend.array(self.states.ids(), width, Lifetime::Kept);
        let mut column = FieldArrays::of(array(8)?, DataType::Double);
        if self.states.ids() > 0 {
            column.set_nulls(array(1)?);
        }
        Ok(column)
    }

    /// A column of this type from the cells of some states, which have read the `source`.
    pub(super) fn of_cells(
        &self,
        outcome: Outcome,
        cells: &[&[Cells]],
        source: Option<Source>,
        data_type: DataType,
    ) -> Result<FieldArrays> {
        let (backend, ids, counts) = (self.backend, self.states.ids(), self.states.counts.of(source));
        let mut result = FieldArrays::of(backend.array(ids, data_type.width(), Lifetime::Kept)?, data_type);
        if ids == 0 {
            return Ok(result);
        }
        // Every id has a row, except perhaps the one group of a group-by without keys.
        let values_for_certain = u64::from(counts.nulls.is_none() && ids > 1);
        if outcome.fewest_values() > values_for_certain {
            result.set_nulls(backend.array(ids, 1, Lifetime::Kept)?);
        }
        let cells = Vec::from_iter(cells.iter().copied().flatten().map(Cells::span));
        match backend.finish_cells(outcome, &cells, counts, result.spans())? {
            Some(id) => Err((self.overflow)(id, data_type)),
            None => result.finished(backend),
        }
    }
}
