//! The store for plain integer keys: the table alone, with each key's number beside it.

use super::exact_sum::{ExactSum, StoredValues, ValueBound, magnitude};
use super::options::Options;
use super::store::{Entries, Store, Write, with_rows};
use crate::column::Column;
use crate::data_type::DataType;
use crate::device::Device;
use crate::error::Result;
use crate::keys::admission::NewKeys;
use crate::layout::Shape;
use crate::memory::{Array, Lifetime, Span};
use crate::passes::{Answer, Backend, Batch, Duplicates, FieldSpans, Rule, Scatter, Values};
use crate::table::Table;

pub struct PairTable {
    table: Table,
    key_type: DataType,
    value_type: Option<DataType>,
    fixed_capacity: bool,
    value_bound: ValueBound,
    /// Whether it was empty when the last change began.
    was_empty: bool,
    backup: Option<Table>,
}

impl PairTable {
    pub fn new(
        backend: &dyn Backend,
        key_type: DataType,
        value_type: Option<DataType>,
        options: Options,
    ) -> Result<PairTable> {
        let shape = Shape { key: key_type.width(), value: value_type.map_or(0, DataType::width) };
        Ok(PairTable {
            table: Table::new(backend, shape, options.expected_size, options.sizing())?,
            key_type,
            value_type,
            fixed_capacity: options.fixed_capacity,
            value_bound: ValueBound::default(),
            was_empty: true,
            backup: None,
        })
    }

    pub fn erase(&mut self, backend: &dyn Backend, keys: Span) -> Result<()> {
        self.table.erase(backend, keys)
    }

    /// For a change that kernels of a user's have made.
    pub fn changed_table(&mut self) -> &mut Table {
        self.value_bound.forget();
        &mut self.table
    }

    /// Stores the pairs of absent keys, and writes each row's value: its key's, or its own if that is refused.
    pub fn get_or_put(&mut self, backend: &dyn Backend, keys: Span, values: Span, out: Span) -> Result<u64> {
        let may_refuse = self.room() < keys.len();
        let scratch = |width| backend.array(if may_refuse { keys.len() } else { 0 }, width, Lifetime::Scratch);
        let (stored, is_present) = (scratch(values.width())?, scratch(1)?);
        self.value_bound.forget();
        let batch = Batch { keys, values: Values::Column(values), rule: Rule::First, duplicates: Duplicates::Allowed };
        let refused = self.write_plainly(backend, batch)?;
        if refused == 0 {
            return self.table.find(backend, keys, Answer::ValueOr(0), out).map(|()| 0);
        }
        self.table.find(backend, keys, Answer::ValueOr(0), stored.span())?;
        self.table.find(backend, keys, Answer::Presence, is_present.span())?;
        backend.copy(out, values)?;
        let of_present =
            Scatter { values: Values::Column(stored.span()), places: None, flags: Some(is_present.span()) };
        backend.scatter_rows(of_present, out).map(|()| refused)
    }

    fn room(&self) -> u64 {
        if self.fixed_capacity { self.table.room() } else { u64::MAX }
    }

    /// Lends `work` the rows whose keys there is room for, and returns how many others there are.
    fn with_accepted_rows(
        &mut self,
        backend: &dyn Backend,
        batch: Batch,
        work: impl FnOnce(&mut Table, Batch) -> Result<()>,
    ) -> Result<u64> {
        let mut accepted = None;
        if self.room() < batch.keys.len() {
            accepted = NewKeys::of(backend, &self.table, batch.keys, self.room())?.accepted_rows(backend)?;
        }
        with_rows(backend, batch, accepted, |accepted| {
            work(&mut self.table, accepted)?;
            Ok(batch.keys.len() - accepted.keys.len())
        })
    }

    /// Writes the rows under their rule.
    fn write_plainly(&mut self, backend: &dyn Backend, batch: Batch) -> Result<u64> {
        if !self.fixed_capacity {
            self.table.write(backend, batch)?;
        } else if !self.table.write_if_fitting(backend, batch)? {
            return self.with_accepted_rows(backend, batch, |table, accepted| {
                table.write_fitting(backend, Batch { duplicates: Duplicates::Expected, ..accepted })
            });
        }
        Ok(0)
    }

    /// If the table is not empty, only the last step changes it. So a failure leaves it as it was.
    fn write_exactly(&mut self, backend: &dyn Backend, sum: &mut ExactSum, batch: Batch, is_last: bool) -> Result<u64> {
        if sum.is_provable() && self.table.storage().uninitialized && !self.fixed_capacity {
            // Such a table is restored for free, and distinct keys then need no look at their values.
            self.table.write(backend, batch)?;
            if self.value_bound.confirms(backend, sum, batch, self.table.len())? {
                return Ok(0);
            }
            self.table.clear();
        } else if self.value_bound.admits(backend, sum, batch, &self.table)? {
            return self.write_plainly(backend, batch);
        }

        let must_take_room = self.fixed_capacity && !is_last;
        let refused = self.with_accepted_rows(backend, batch, |table, accepted| {
            sum.add(backend, accepted)?;
            if must_take_room {
                // The new keys come in with a zero, so that the next chunk sees how much room is left.
                let zero = batch.rule.neutral(table.storage().shape.value).expect("a sum has a zero");
                table
                    .write_fitting(backend, Batch { values: Values::Constant(zero), rule: Rule::First, ..accepted })?;
            }
            Ok(())
        })?;
        if is_last && let Some(totals) = sum.take_totals() {
            let describe = |key: u64| Ok(self.key_type.describe(&key.to_le_bytes()[..self.key_type.width() as usize]));
            let sums = totals.added_to(backend, &self.table, describe)?;
            self.table.write(backend, sums.batch())?;
        }
        Ok(refused)
    }
}

impl StoredValues for Table {
    fn is_empty(&self) -> bool {
        self.len() == 0
    }

    fn of_keys(&self, backend: &dyn Backend, keys: Span, missing: u64) -> Result<Array> {
        self.values_of(backend, keys, missing)
    }

    fn magnitude(&self, backend: &dyn Backend) -> Result<u128> {
        magnitude(backend, self.export(backend, Lifetime::Scratch)?.values.span())
    }

    fn places(&self) -> u64 {
        self.capacity()
    }
}

impl Store for PairTable {
    fn table(&self) -> &Table {
        &self.table
    }

    fn bytes(&self) -> u64 {
        self.table.storage().bytes()
    }

    fn backup_bytes(&self) -> u64 {
        if self.table.len() == 0 { 0 } else { self.bytes() }
    }

    fn begin_change(&mut self, _: u64) {
        self.was_empty = self.table.len() == 0;
    }

    fn back_up(&mut self, backend: &dyn Backend) -> Result<()> {
        if !self.was_empty && self.backup.is_none() {
            self.backup = Some(self.table.duplicate(backend)?);
        }
        Ok(())
    }

    fn keep_change(&mut self) {
        self.backup = None;
    }

    fn undo_change(&mut self, _: &dyn Backend) -> Result<()> {
        self.value_bound.forget();
        match self.backup.take() {
            Some(backup) => self.table = backup,
            None if self.was_empty && self.table.len() > 0 => self.table.clear(),
            None => {}
        }
        Ok(())
    }

    fn write(&mut self, backend: &dyn Backend, write: &mut Write, keys: &[FieldSpans], values: Values) -> Result<u64> {
        let batch = Batch { keys: keys[0].elements, values, rule: write.rule, duplicates: Duplicates::Allowed };
        if let Some(sum) = &mut write.exact {
            return self.write_exactly(backend, sum, batch, write.is_last);
        }
        self.value_bound.forget();
        self.write_plainly(backend, batch)
    }

    fn add_flagging(&mut self, backend: &dyn Backend, keys: &[FieldSpans], is_new: Span) -> Result<u64> {
        let new = NewKeys::find(backend, &self.table, keys[0].elements, self.room(), is_new)?;
        let refused = new.refused_rows(backend)?;
        new.admit(backend, &mut self.table)?;
        Ok(refused)
    }

    fn find(&self, backend: &dyn Backend, keys: &[FieldSpans], answer: Answer, out: Span) -> Result<()> {
        self.table.find(backend, keys[0].elements, answer, out)
    }

    fn export(&self, device: &Device, backend: &dyn Backend) -> Result<Entries> {
        let pairs = self.table.export(backend, Lifetime::Kept)?;
        Ok((
            Column::of(device, pairs.keys, self.key_type),
            self.value_type.map(|of| Column::of(device, pairs.values, of)),
        ))
    }

    fn rehash(&mut self, backend: &dyn Backend, capacity: u64) -> Result<()> {
        self.table.rebuild(backend, capacity)
    }

    fn clear(&mut self) {
        self.table.clear();
    }
}
