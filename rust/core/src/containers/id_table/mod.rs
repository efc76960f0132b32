//! The store in which each key has an id: a dictionary, and by id a map's values and when each key was used.
//!
//! As a [`Store`] it takes a call chunk by chunk, and gives new keys the next ids. A call whose keys take over other ids, or
//! whose values are no [`numbers`], is written [`at_once`]. Keys go by [`removing`].

mod at_once;
mod numbers;
mod removing;
mod restoring;

pub use self::at_once::Outputs;
use self::numbers::NumberValues;
use super::options::{Options, Recency};
use super::store::{Entries, Store, Write};
use crate::column::Column;
use crate::device::Device;
use crate::error::Result;
use crate::keys::{Dictionary, KeyType, Mark, NO_ID};
use crate::memory::{Array, Lifetime, Span};
use crate::passes::{Answer, Backend, FieldSpans, MAX_BATCH_ROWS, Rule, Values};
use crate::state::any_value::{self, AnyValues, ValueRows, ValueType};
use crate::state::recency::Uses;
use crate::table::Table;
use crate::table::sizing::MAX_COUNT;

/// Where ids do not show, a call leaves the free ones alone unless there is one for so many of its rows.
const ROWS_PER_FREE_ID: u64 = 4;

pub struct IdTable {
    dictionary: Dictionary,
    values: StoredValues,
    value_type: Option<ValueType>,
    uses: Option<Uses>,
    options: Options,
    /// Whether it is an index, whose ids never change and are reused from the lowest on.
    shows_ids: bool,
    /// After a compaction has lacked memory, the next waits for more free ids than this.
    tolerated_free_ids: u64,
    before_change: Option<Mark>,
}

enum StoredValues {
    None,
    Numbers(Box<NumberValues>),
    Any(AnyValues),
}

impl IdTable {
    pub fn new(
        backend: &dyn Backend,
        key_type: &KeyType,
        value_type: Option<&ValueType>,
        shows_ids: bool,
        options: Options,
    ) -> Result<IdTable> {
        let (most_keys, expected_keys) = (options.most_keys(), options.expected_size.min(options.most_keys()));
        let dictionary = Dictionary::new(backend, key_type, expected_keys, options.sizing())?;
        let capacity = dictionary.table().capacity().min(MAX_COUNT);
        let values = match value_type {
            None => StoredValues::None,
            Some(of) if of.fits_a_slot() => {
                StoredValues::Numbers(Box::new(NumberValues::new(backend, of.data_type(), capacity, most_keys)?))
            }
            // The least capacity would be much memory for long vectors.
            Some(of) => StoredValues::Any(AnyValues::new(backend, of, expected_keys.min(capacity))?),
        };
        Ok(IdTable {
            dictionary,
            values,
            value_type: value_type.cloned(),
            uses: options.chosen_recency().map(|_| Uses::new(backend, capacity, most_keys)).transpose()?,
            options,
            shows_ids,
            tolerated_free_ids: 0,
            before_change: None,
        })
    }

    pub fn dictionary(&self) -> &Dictionary {
        &self.dictionary
    }

    /// For an index without recency, which keeps nothing else by id.
    pub fn dictionary_mut(&mut self) -> &mut Dictionary {
        &mut self.dictionary
    }

    pub fn uses(&self) -> Option<&Uses> {
        self.uses.as_ref()
    }

    pub fn uses_mut(&mut self) -> Option<&mut Uses> {
        self.uses.as_mut()
    }

    /// Whether a call of so many rows cannot come chunk by chunk, or should not.
    pub fn writes_at_once(&self, rows: u64) -> bool {
        let (free_ids, next_id) = (self.dictionary.free_count(), self.dictionary.next_id());
        let wants_free_ids =
            rows <= MAX_BATCH_ROWS && (rows <= ROWS_PER_FREE_ID * free_ids || next_id + rows > MAX_COUNT);
        let reuses_ids = free_ids > 0 && (self.shows_ids || wants_free_ids);
        reuses_ids || self.uses.is_some() || matches!(self.values, StoredValues::Any(_))
    }

    /// How many more keys it takes before it refuses or evicts any.
    fn room(&self) -> u64 {
        let table = self.dictionary.table();
        if self.options.fixed_capacity { table.room() } else { self.options.most_keys() - table.len() }
    }

    /// Gives a chunk's keys their ids, as [`Dictionary::add`] does.
    pub fn number(
        &mut self,
        backend: &dyn Backend,
        keys: &[FieldSpans],
        ids: Span,
        is_new: Option<Span>,
    ) -> Result<u64> {
        self.dictionary.add(backend, keys, self.room(), ids, is_new)
    }

    pub fn counts_lookups(&self) -> bool {
        self.options.chosen_recency() == Some(Recency::Access)
    }

    /// Counts a lookup of these ids as a use, if lookups count. Allocates nothing.
    pub fn note_lookup(&self, backend: &dyn Backend, ids: Span) -> Result<()> {
        match &self.uses {
            Some(uses) if self.counts_lookups() && ids.len() > 0 => {
                uses.stamp(backend, ids, uses.begin_call(ids.len()))
            }
            _ => Ok(()),
        }
    }

    /// Each field of the values, by id.
    fn value_spans(&self) -> Vec<FieldSpans<'_>> {
        match &self.values {
            StoredValues::None => Vec::new(),
            StoredValues::Numbers(numbers) => vec![numbers.span().into()],
            StoredValues::Any(values) => values.spans(),
        }
    }

    /// As [`Store::find`], given each key's id. It counts no use.
    pub fn answer(&self, backend: &dyn Backend, ids: Span, answer: Answer, out: Span) -> Result<()> {
        match (answer, self.value_spans().first()) {
            (Answer::Presence, _) => backend.flag_by_bound(ids, NO_ID, true, out),
            (Answer::ValueOr(_), None) => backend.copy(out, ids),
            (Answer::ValueOr(missing), Some(values)) => {
                backend.gather(values.elements, ids, missing, out)?;
                let Some(nulls) = values.nulls.filter(|_| missing != 0) else { return Ok(()) };
                backend.fill_flagged(backend.gathered(nulls, ids)?.span(), missing, out)
            }
        }
    }

    /// A copy of a map's values of these ids, or of all. With `may_lack`, an id of -1 gives a null.
    pub fn take_values<V>(
        &self,
        device: &Device,
        backend: &dyn Backend,
        ids: Option<Span>,
        may_lack: bool,
    ) -> Result<Option<Column<V>>> {
        let Some(value_type) = &self.value_type else { return Ok(None) };
        let fields = any_value::take(backend, value_type, &self.value_spans(), ids, may_lack)?;
        Ok(Some(Column::of_fields(device, fields, value_type.data_type())))
    }

    /// The ids that an export lists, in its order; `None` if that is all.
    pub fn exported_ids(&self, backend: &dyn Backend) -> Result<Option<Array>> {
        if self.shows_ids { Ok(None) } else { self.dictionary.live_ids(backend) }
    }
}

impl Store for IdTable {
    fn table(&self) -> &Table {
        self.dictionary.table()
    }

    fn bytes(&self) -> u64 {
        let values = match &self.values {
            StoredValues::None => 0,
            StoredValues::Numbers(numbers) => numbers.bytes(),
            StoredValues::Any(values) => values.bytes(),
        };
        self.dictionary.bytes() + values + self.uses.as_ref().map_or(0, Uses::bytes)
    }

    fn backup_bytes(&self) -> u64 {
        self.value_spans().first().map_or(0, |values| values.elements.bytes())
    }

    fn begin_change(&mut self, rows: u64) {
        self.dictionary.expect_rows(Some(rows));
        self.before_change = Some(self.dictionary.mark());
        if let StoredValues::Numbers(numbers) = &mut self.values {
            numbers.begin_change();
        }
    }

    fn back_up(&mut self, backend: &dyn Backend) -> Result<()> {
        if let StoredValues::Numbers(numbers) = &mut self.values { numbers.back_up(backend) } else { Ok(()) }
    }

    fn keep_change(&mut self) {
        self.before_change = None;
        self.dictionary.expect_rows(None);
        if let StoredValues::Numbers(numbers) = &mut self.values {
            numbers.keep_change();
        }
    }

    fn undo_change(&mut self, backend: &dyn Backend) -> Result<()> {
        self.dictionary.expect_rows(None);
        if let StoredValues::Numbers(numbers) = &mut self.values {
            numbers.undo_change(backend)?;
        }
        self.dictionary.roll_back(backend, &self.before_change.take().expect("a change has begun"))
    }

    fn write(&mut self, backend: &dyn Backend, write: &mut Write, keys: &[FieldSpans], values: Values) -> Result<u64> {
        let (rows, ids_before) = (keys[0].len(), self.dictionary.next_id());
        let ids = backend.array(rows, 4, Lifetime::Scratch)?;
        let wants_flags = write.rule == Rule::First && self.value_type.is_some();
        let is_new = wants_flags.then(|| backend.array(rows, 1, Lifetime::Scratch)).transpose()?;
        let is_new = is_new.as_ref().map(Array::span);
        let refused = self.number(backend, keys, ids.span(), is_new)?;
        let (dictionary, device, next_id) = (&self.dictionary, write.device, self.dictionary.next_id());
        if let StoredValues::Numbers(numbers) = &mut self.values {
            let rows = ValueRows { ids: ids.span(), refused, is_new, is_distinct: next_id - ids_before == rows };
            let describe = |id| dictionary.describe(device, backend, &dictionary.stored(), id);
            numbers.write(backend, write, values, rows, next_id, describe)?;
        }
        Ok(refused)
    }

    fn add_flagging(&mut self, backend: &dyn Backend, keys: &[FieldSpans], is_new: Span) -> Result<u64> {
        self.number(backend, keys, backend.array(is_new.len(), 4, Lifetime::Scratch)?.span(), Some(is_new))
    }

    fn find(&self, backend: &dyn Backend, keys: &[FieldSpans], answer: Answer, out: Span) -> Result<()> {
        if let (Answer::ValueOr(_), None, false) = (answer, &self.value_type, self.counts_lookups()) {
            return self.dictionary.find(backend, keys, out);
        }
        let ids = self.dictionary.ids_of(backend, keys)?;
        self.answer(backend, ids.span(), answer, out)?;
        self.note_lookup(backend, ids.span())
    }

    fn export(&self, device: &Device, backend: &dyn Backend) -> Result<Entries> {
        if self.shows_ids {
            return Ok((self.dictionary.all_by_id(device, backend)?, None));
        }
        let ids = self.exported_ids(backend)?;
        let ids = ids.as_ref().map(Array::span);
        Ok((self.dictionary.take(device, backend, ids)?, self.take_values(device, backend, ids, false)?))
    }

    /// Unless the ids show, it also drops the free ones, which renumbers the rest.
    fn rehash(&mut self, backend: &dyn Backend, capacity: u64) -> Result<()> {
        let ids = self.exported_ids(backend)?;
        let ids = ids.as_ref().map(Array::span);
        let values = match &self.values {
            StoredValues::None => StoredValues::None,
            StoredValues::Numbers(numbers) => StoredValues::Numbers(Box::new(numbers.compacted(backend, ids)?)),
            StoredValues::Any(values) => StoredValues::Any(values.compacted(backend, ids)?),
        };
        let uses = self.uses.as_ref().map(|uses| uses.compacted(backend, ids)).transpose()?;
        self.dictionary.compact(backend, ids, capacity.min(self.options.most_keys()))?;
        (self.values, self.uses, self.tolerated_free_ids) = (values, uses, 0);
        Ok(())
    }

    fn clear(&mut self) {
        self.dictionary.clear();
        self.uses.iter_mut().for_each(Uses::clear);
        match &mut self.values {
            StoredValues::None => {}
            StoredValues::Numbers(numbers) => numbers.clear(),
            StoredValues::Any(values) => values.clear(),
        }
    }
}
