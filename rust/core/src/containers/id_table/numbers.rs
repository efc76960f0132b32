//! A map's values by id, where each is one number that a table's slot could hold too.

use crate::containers::exact_sum::{StoredValues, ValueBound, magnitude};
use crate::containers::store::{Write, with_rows};
use crate::data_type::DataType;
use crate::error::Result;
use crate::keys::NO_ID;
use crate::memory::{Array, Lifetime, Span};
use crate::passes::{Backend, Batch, Duplicates, Rule, Selection, Values};
use crate::state::any_value::ValueRows;
use crate::state::value::{self, Numbers};
use crate::state::{Checkpoint, Handle, States};

/// A change starts and ends as that of a [`Store`](crate::containers::store::Store) does.
pub struct NumberValues {
    states: States,
    handle: Handle<Numbers>,
    bound: ValueBound,
    before_change: Option<Checkpoint>,
    /// The ids that new keys have taken over in this change, with the values that they had.
    replaced: Option<[Array; 2]>,
}

impl NumberValues {
    pub fn new(backend: &dyn Backend, data_type: DataType, capacity: u64, most_ids: u64) -> Result<NumberValues> {
        let mut states = States::default();
        let handle = value::numbers(&mut states, data_type, most_ids)?;
        states.reserve(backend, capacity).map(|()| NumberValues::of(states, handle))
    }

    fn of(states: States, handle: Handle<Numbers>) -> NumberValues {
        NumberValues { states, handle, bound: ValueBound::default(), before_change: None, replaced: None }
    }

    pub fn span(&self) -> Span<'_> {
        self.states.get(self.handle).span()
    }

    pub fn bytes(&self) -> u64 {
        self.states.bytes()
    }

    pub fn clear(&mut self) {
        self.states.truncate(0);
    }

    /// A copy without spare memory. With `ids` it has only those, numbered from 0.
    pub fn compacted(&self, backend: &dyn Backend, ids: Option<Span>) -> Result<NumberValues> {
        Ok(NumberValues::of(self.states.copy(backend, ids)?, self.handle))
    }

    pub fn begin_change(&mut self) {
        self.before_change = Some(self.states.checkpoint());
    }

    pub fn back_up(&mut self, backend: &dyn Backend) -> Result<()> {
        self.states.back_up(backend, self.before_change.as_mut().expect("a change has begun"))
    }

    pub fn keep_change(&mut self) {
        (self.before_change, self.replaced) = (None, None);
    }

    pub fn undo_change(&mut self, backend: &dyn Backend) -> Result<()> {
        self.bound.forget();
        self.states.go_back(backend, self.before_change.take().expect("a change has begun"))?;
        let Some([ids, values]) = self.replaced.take() else { return Ok(()) };
        backend.scatter(values.span(), ids.span(), self.span())
    }

    /// Lets the ids of new keys start afresh under this rule, whichever keys have had them.
    pub fn take_over(&mut self, backend: &dyn Backend, ids: Span, rule: Rule) -> Result<()> {
        let Some(neutral) = rule.neutral(self.span().width()) else { return Ok(()) };
        self.replaced = Some([backend.joined(&[ids], 4)?, backend.gathered(self.span(), ids)?]);
        backend.scatter_values(Values::Constant(neutral), ids, self.span())
    }

    /// Gives it `len` ids, and combines the rows' values with theirs. Only the last step changes an earlier id's value.
    /// `describe` gives the words for the key of an id.
    pub fn write(
        &mut self,
        backend: &dyn Backend,
        write: &mut Write,
        values: Values,
        rows: ValueRows,
        len: u64,
        describe: impl Fn(u64) -> Result<String>,
    ) -> Result<()> {
        let duplicates = if rows.is_distinct { Duplicates::Absent } else { Duplicates::Allowed };
        let mut batch = Batch { keys: rows.ids, values, rule: write.rule, duplicates };
        let mut counting_rows = None;
        if write.rule == Rule::First {
            let Some(is_new) = rows.is_new else { return Ok(()) };
            // Only the first row of a new key brings a value.
            counting_rows = backend.select(is_new, Selection::Equal(1), 4)?;
            batch = Batch { rule: Rule::Last, duplicates: Duplicates::Absent, ..batch };
        } else if rows.refused > 0 {
            counting_rows = backend.select(rows.ids, Selection::Below(NO_ID), 4)?;
        }
        with_rows(backend, batch, counting_rows, |batch| self.combine(backend, write, batch, len, describe))
    }

    fn combine(
        &mut self,
        backend: &dyn Backend,
        write: &mut Write,
        batch: Batch,
        len: u64,
        describe: impl Fn(u64) -> Result<String>,
    ) -> Result<()> {
        let is_plain = match &write.exact {
            Some(sum) => self.bound.admits(backend, sum, batch, self.states.get::<Numbers>(self.handle))?,
            None => {
                self.bound.forget();
                true
            }
        };
        self.states.get_mut(self.handle).start_new_ids_for(batch.rule);
        self.states.grow(backend, len)?;
        let stored = self.states.get(self.handle);
        let Some(sum) = write.exact.as_mut().filter(|_| !is_plain) else {
            return if batch.keys.len() == 0 { Ok(()) } else { stored.prepare(backend, batch)?() };
        };
        sum.add(backend, batch)?;
        if write.is_last
            && let Some(totals) = sum.take_totals()
        {
            let sums = totals.added_to(backend, stored, describe)?;
            stored.prepare(backend, sums.batch())?()?;
            // The sums are freed next.
            backend.synchronize()?;
        }
        Ok(())
    }
}

/// The keys are ids.
impl StoredValues for Numbers {
    fn is_empty(&self) -> bool {
        self.span().len() == 0
    }

    fn of_keys(&self, backend: &dyn Backend, ids: Span, missing: u64) -> Result<Array> {
        let values = backend.array(ids.len(), self.span().width(), Lifetime::Scratch)?;
        if ids.len() > 0 {
            backend.gather(self.span(), ids, missing, values.span())?;
        }
        Ok(values)
    }

    fn magnitude(&self, backend: &dyn Backend) -> Result<u128> {
        magnitude(backend, self.span())
    }

    fn places(&self) -> u64 {
        self.span().len()
    }
}
