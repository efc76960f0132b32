//! Writing all rows of a call as one change.
//!
//! Its new keys take over the ids of keys that have left, or that leave for them. So nothing is overwritten until every step
//! that can fail has succeeded.

use super::{IdTable, StoredValues};
use crate::containers::store::Write;
use crate::containers::typed_table::Inserted;
use crate::error::{Error, Result};
use crate::keys::{Admission, Arrivals, NO_ID, Room};
use crate::memory::{Array, Lifetime, Span};
use crate::passes::{Backend, FieldSpans, Scatter, Selection, Values};
use crate::state::any_value::{PreparedValues, ValueRows, ValueWrite};

/// What a call wants to know of each row.
#[derive(Clone, Copy, Default)]
pub struct Outputs<T> {
    pub ids: Option<T>,
    pub is_new: Option<T>,
    /// Its key's value after the call, or its own if that is refused.
    pub values: Option<T>,
}

/// What has to be undone if a later step fails.
#[derive(Default)]
struct Progress {
    /// The ids that the call names, and the stamps that they had.
    stamped: Option<[Array; 2]>,
    admission: Option<Admission>,
}

/// The rows of a call, at least one and no more than a batch.
#[derive(Clone, Copy)]
struct Rows<'a> {
    keys: &'a [FieldSpans<'a>],
    /// If a map's call has none, each row's value is the `constant`.
    values: &'a [FieldSpans<'a>],
    constant: u64,
}

impl IdTable {
    /// A failure changes nothing.
    pub fn write_at_once(
        &mut self,
        backend: &dyn Backend,
        write: &mut Write,
        [keys, values]: [&[FieldSpans]; 2],
        constant: u64,
        out: Outputs<Span>,
    ) -> Result<Inserted> {
        let (mut progress, ids_before) = (Progress::default(), self.dictionary.next_id());
        if let StoredValues::Numbers(numbers) = &mut self.values {
            numbers.begin_change();
        }
        let outcome = self.try_write(backend, write, Rows { keys, values, constant }, out, &mut progress);
        if let StoredValues::Numbers(numbers) = &mut self.values {
            if outcome.is_ok() { numbers.keep_change() } else { numbers.undo_change(backend)? }
        }
        // Once the keys are committed, only the device itself can have failed.
        if outcome.is_err() && self.dictionary.next_id() == ids_before {
            progress.admission.map_or(Ok(()), |admission| self.dictionary.abandon(backend, &admission))?;
            backend.synchronize()?;
            let stamped = progress.stamped.as_ref().map(|arrays| arrays.each_ref().map(Array::span));
            self.uses.as_mut().map_or(Ok(()), |uses| uses.go_back(backend, ids_before, stamped))?;
        }
        outcome
    }

    fn try_write(
        &mut self,
        backend: &dyn Backend,
        write: &mut Write,
        given: Rows,
        out: Outputs<Span>,
        progress: &mut Progress,
    ) -> Result<Inserted> {
        let len = given.keys[0].len();
        let mut arrivals = self.dictionary.arrivals(backend, given.keys)?;
        let first_stamp = self.uses.as_ref().map_or(0, |uses| uses.begin_call(len));
        let evicted = self.choose_evicted(backend, &arrivals, first_stamp, progress)?;
        let added = arrivals.new_keys.min(self.room().saturating_add(evicted.span().len()));
        if added > 0 {
            let (in_order, most_keys) = (self.shows_ids, self.options.most_keys());
            let room = Room { count: added, replaced: evicted.span(), in_order, most_keys };
            progress.admission = Some(self.dictionary.prepare(backend, given.keys, &mut arrivals, room)?);
        }
        let next_id = progress.admission.as_ref().map_or(self.dictionary.next_id(), |admission| admission.next_id);
        self.uses.as_mut().map_or(Ok(()), |uses| uses.grow(backend, next_id))?;

        let ids = arrivals.ids.span();
        let failed = if added < arrivals.new_keys { backend.count(ids, Selection::Equal(NO_ID))? } else { 0 };
        let rows = ValueRows {
            ids,
            refused: failed,
            is_new: arrivals.is_new().filter(|_| added > 0),
            is_distinct: added == len,
        };
        let is_refused =
            backend.array(if failed > 0 && out.values.is_some() { len } else { 0 }, 1, Lifetime::Scratch)?;
        self.write_values_and_stamps(backend, write, given, rows, progress.admission.as_ref(), first_stamp)?;

        // From here on, nothing fails for lack of memory.
        progress.admission.as_ref().map_or(Ok(()), |admission| self.dictionary.commit(backend, admission))?;
        out.ids.map_or(Ok(()), |out| backend.copy(out, ids))?;
        out.is_new
            .map_or(Ok(()), |out| rows.is_new.map_or_else(|| backend.fill(out, 0), |flags| backend.copy(out, flags)))?;
        if let Some(out) = out.values {
            backend.gather(self.value_spans()[0].elements, ids, 0, out)?;
            if failed > 0 {
                backend.flag_by_bound(ids, NO_ID, false, is_refused.span())?;
                let values = Values::Column(given.values[0].elements);
                backend.scatter_rows(Scatter { values, places: None, flags: Some(is_refused.span()) }, out)?;
            }
        }
        self.uses.as_mut().map_or(Ok(()), |uses| uses.finish_change(backend, len))?;
        Ok(Inserted { added, existing: len - added - failed, failed })
    }

    /// The ids of the keys that have to leave for the new ones, as far as the call does not name them.
    fn choose_evicted(
        &mut self,
        backend: &dyn Backend,
        arrivals: &Arrivals,
        first_stamp: u64,
        progress: &mut Progress,
    ) -> Result<Array> {
        let (lacking_room, ids) = (arrivals.new_keys.saturating_sub(self.room()), arrivals.ids.span());
        let Some(uses) = self.uses.as_mut().filter(|_| lacking_room > 0 && self.options.maximum_size.is_some()) else {
            return Ok(Array::empty(4));
        };
        if arrivals.unknown_rows < ids.len() {
            progress.stamped = Some([backend.joined(&[ids], 4)?, uses.stamps_of(backend, ids)?]);
            uses.stamp(backend, ids, first_stamp)?;
        }
        uses.take_oldest(backend, lacking_room, first_stamp, first_stamp)
    }

    /// If it fails, only numbers have changed, which can be undone.
    fn write_values_and_stamps(
        &mut self,
        backend: &dyn Backend,
        write: &mut Write,
        given: Rows,
        rows: ValueRows,
        admission: Option<&Admission>,
        first_stamp: u64,
    ) -> Result<()> {
        let (dictionary, device) = (&self.dictionary, write.device);
        let next_id = admission.map_or(dictionary.next_id(), |admission| admission.next_id);
        let describe = |row| dictionary.describe(device, backend, given.keys, row);
        match (&mut self.values, &self.value_type) {
            (StoredValues::Numbers(numbers), _) => {
                admission.map_or(Ok(()), |admission| numbers.take_over(backend, admission.ids.span(), write.rule))?;
                let values = given
                    .values
                    .first()
                    .map_or(Values::Constant(given.constant), |field| Values::Column(field.elements));
                numbers.write(backend, write, values, rows, next_id, |id| {
                    let rows_of_id = backend.select(rows.ids, Selection::Equal(id), 4)?;
                    describe(rows_of_id.map_or(Ok(0), |rows| backend.element(rows.span(), 0))?)
                })?;
            }
            (StoredValues::Any(values), Some(value_type)) => {
                let constants = given
                    .values
                    .is_empty()
                    .then(|| constants(backend, rows.ids, value_type.data_type().width(), given.constant));
                let constants = constants.transpose()?;
                let constant_field = Vec::from_iter(constants.iter().map(|numbers| FieldSpans::from(numbers.span())));
                let fields = if constants.is_some() { &constant_field } else { given.values };
                let (is_exact, has_stamps) = (write.exact.is_some(), self.uses.is_some());
                let write = ValueWrite { fields, rows, rule: write.rule, is_exact, has_stamps };
                values.reserve(backend, next_id, self.options.most_keys())?;
                let prepared = values.prepare(backend, write, |row| match describe(row) {
                    Ok(key) => {
                        Error::Overflow(format!("the total of the key {key} does not fit the type {value_type}"))
                    }
                    Err(error) => error,
                })?;
                if let (PreparedValues::Undecided(is_last), Some(uses)) = (&prepared, &mut self.uses) {
                    uses.stamp_last_rows(backend, rows.ids, first_stamp, is_last.span())?;
                    return values.commit(backend, write, &prepared, next_id);
                }
                values.commit(backend, write, &prepared, next_id)?;
            }
            _ => {}
        }
        self.uses.as_ref().map_or(Ok(()), |uses| uses.stamp(backend, rows.ids, first_stamp))
    }
}

/// The same bits for each of these rows, as scratch.
fn constants(backend: &dyn Backend, rows: Span, width: u32, bits: u64) -> Result<Array> {
    let numbers = backend.array(rows.len(), width, Lifetime::Scratch)?;
    backend.gather(Array::empty(width).span(), rows, bits, numbers.span()).map(|()| numbers)
}
