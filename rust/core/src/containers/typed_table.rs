//! What lies behind the map, the set and the index: a table of pairs, a dictionary, or both. It adds types, operands on
//! the host or the GPU, fixed capacity, and the way back from a call that fails.

use super::exact_sum::ValueBound;
use super::options::Options;
use super::stored::Kind;
use crate::backends::cuda::gpu::pending_reads::PendingReads;
use crate::column::arrays::FieldArrays;
use crate::column::call::Call;
use crate::column::field::Field;
use crate::column::operand::Operand;
use crate::column::{Column, DataType, Input, Output};
use crate::device::Device;
use crate::error::{Error, Result, require};
use crate::keys::admission::numbered;
use crate::keys::{Dictionary, KeyType, NO_ID};
use crate::memory::{Array, Lifetime, Span};
use crate::table::Table;
use crate::table::backend::{Answer, Backend};
use crate::table::batch::{Batch, Values};
use crate::table::field::FieldSpans;
use crate::table::layout::Shape;

/// What a write did with its rows. Each field is a number of rows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Inserted {
    /// The first row of each new key.
    pub added: u64,
    /// All other rows of keys that the table now has.
    pub existing: u64,
    /// Every row of a key for which a fixed capacity had no room.
    pub failed: u64,
}

/// Diagnostics only: do not rely on these values.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Statistics {
    /// One more than the restarts with new hash constants.
    pub build_attempts: u32,
    /// The keys that found no slot in their candidate buckets.
    pub stash_size: u64,
    /// How many keys lie in the first bucket that a lookup reads, the second and so on, and last in the stash.
    pub probe_histogram: Vec<u64>,
}

/// | Container | Plain keys | Any other keys |
/// |---|---|---|
/// | Map | `pairs` | `dictionary`, and `pairs` from its ids to the values |
/// | Set | `pairs`, without values | `dictionary` |
/// | Index | `dictionary` | `dictionary` |
pub struct TypedTable {
    pub device: Device,
    pub key_type: KeyType,
    pub options: Options,
    /// Dropped before the tables, since dropping it waits for the lookups that still read them.
    pub pending_reads: PendingReads,
    pub dictionary: Option<Dictionary>,
    pub pairs: Option<PairTable>,
}

pub struct PairTable {
    pub table: Table,
    pub value_bound: ValueBound,
    pub fixed_capacity: bool,
}

/// The bytes of a value, or an error if a table cannot hold it.
pub fn value_width(value: Option<DataType>) -> Result<u32> {
    let Some(value) = value else { return Ok(0) };
    require!(
        matches!(value, DataType::Int | DataType::Long | DataType::Float | DataType::Double),
        "values must be of type INT, LONG, FLOAT or DOUBLE, not {value}"
    );
    Ok(value.width())
}

impl TypedTable {
    pub fn new(
        device: &Device,
        kind: Kind,
        key_type: KeyType,
        value: Option<DataType>,
        options: Options,
    ) -> Result<Self> {
        let (value, backend) = (value_width(value)?, &*device.backend()?);
        let Options { expected_size, sizing, fixed_capacity } = options;
        let has_ids = kind == Kind::Index || !key_type.is_plain();
        let dictionary = has_ids.then(|| Dictionary::new(backend, &key_type, expected_size, sizing)).transpose()?;
        let shape = Shape { key: if has_ids { 4 } else { key_type.code_width() }, value };
        let table =
            (kind == Kind::Map || !has_ids).then(|| Table::new(backend, shape, expected_size, sizing)).transpose()?;
        let fixed_capacity = fixed_capacity && !has_ids;
        let pairs = table.map(|table| PairTable { table, value_bound: ValueBound::default(), fixed_capacity });
        Ok(TypedTable {
            device: device.clone(),
            key_type,
            options,
            pending_reads: device.pending_reads(),
            dictionary,
            pairs,
        })
    }

    /// The table that has a slot for each key, and so gives the size and the capacity.
    pub fn table(&self) -> &Table {
        let table = self.dictionary.as_ref().map(Dictionary::table);
        table.or(self.pairs.as_ref().map(|pairs| &pairs.table)).expect("there is one or the other")
    }

    pub fn bytes(&self) -> u64 {
        self.dictionary.as_ref().map_or(0, Dictionary::bytes)
            + self.pairs.as_ref().map_or(0, |pairs| pairs.table.storage().bytes())
    }

    /// The options that give another table this one's capacity.
    pub fn options_of_copy(&self) -> Options {
        self.options.expected_size(self.table().capacity())
    }

    /// Starts a call that changes the table, after its earlier lookups.
    fn change(&mut self, inputs: &[Field], out: Option<Operand>) -> Result<Call> {
        let call = Call::new(&self.device, inputs, out)?;
        self.pending_reads.wait().map(|()| call)
    }

    /// Writes each key's presence, or its value: a map's own, or else its id.
    pub fn find<K, A>(&self, keys: Input<K>, answer: Answer, out: Output<A>, out_type: DataType) -> Result<()> {
        let (fields, out) = (self.key_type.fields_of(keys)?, out.expect("the output", out_type, keys.len())?);
        let call = Call::new(&self.device, &fields, Some(out))?;
        call.look_up(&self.pending_reads, &fields, out, |backend, keys, out| {
            match (&self.dictionary, &self.pairs, answer) {
                (Some(dictionary), _, Answer::Presence) => {
                    backend.flag_by_bound(dictionary.ids_of(backend, keys)?.span(), NO_ID, true, out)
                }
                (Some(dictionary), None, _) => dictionary.find(backend, keys, out),
                (dictionary, pairs, _) => {
                    let keys = Dictionary::table_keys(dictionary.as_ref(), backend, keys)?;
                    pairs.as_ref().expect("there is one or the other").table.find(backend, keys.span(), answer, out)
                }
            }
        })
    }

    /// How many more keys it takes before it refuses any.
    pub fn room(&self) -> u64 {
        if self.options.fixed_capacity { self.table().room() } else { u64::MAX }
    }

    /// Gives a chunk's keys their ids, as [`Dictionary::add`] does.
    pub fn number(
        &mut self,
        backend: &dyn Backend,
        keys: &[FieldSpans],
        ids: Span,
        is_new: Option<Span>,
    ) -> Result<u64> {
        let room = self.room();
        self.dictionary.as_mut().expect("this container has ids").add(backend, keys, room, ids, is_new)
    }

    /// Has `work` change the contents for each chunk of the inputs, and return how many of its rows were refused. Leaves
    /// them as they were if that fails. `work` itself must not fail once it has changed the pairs.
    pub fn change_in_chunks(
        &mut self,
        inputs: &[Field],
        out: Option<Operand>,
        mut work: impl FnMut(&mut TypedTable, &dyn Backend, &[FieldSpans], Span) -> Result<u64>,
    ) -> Result<Inserted> {
        let (call, rows, before) = (self.change(inputs, out)?, inputs[0].len(), self.table().len());
        self.compact_if_due(&*call.backend, rows)?;
        let types = inputs.iter().map(|field| field.data_type).chain(out.map(|out| out.data_type));
        let row_bytes = u64::from(types.map(DataType::width).sum::<u32>());
        let copy_bytes = self.pairs.as_ref().filter(|_| before > 0).map(|pairs| pairs.table.storage().bytes());
        let chunk_rows = match copy_bytes {
            Some(bytes) if call.is_cheaper_whole(rows, row_bytes, bytes) => rows.max(1),
            _ if self.key_type.is_plain() => call.chunk_rows(inputs, out),
            _ => call.chunk_rows_for_passes(inputs, out),
        };
        let (mark, mut backup, mut failed) = (self.dictionary.as_ref().map(Dictionary::mark), None, 0);
        let changed = call.in_chunks(chunk_rows, inputs, out, |backend, chunk, out| {
            if let (Some(pairs), None, true) = (&self.pairs, &backup, before > 0 && chunk[0].len() < rows) {
                backup = Some(pairs.table.duplicate(backend)?);
            }
            work(self, backend, chunk, out).map(|refused| failed += refused)
        });
        if let Err(error) = changed {
            if let Some(PairTable { table, value_bound, .. }) = &mut self.pairs {
                value_bound.forget();
                match backup {
                    Some(backup) => *table = backup,
                    None if before == 0 => table.clear(),
                    None => {}
                }
            }
            if let (Some(dictionary), Some(mark)) = (&mut self.dictionary, mark) {
                call.and_wait(|backend| dictionary.roll_back(backend, &mark))?;
            }
            return Err(error);
        }
        let added = self.table().len().saturating_sub(before);
        Ok(Inserted { added, existing: rows - added - failed, failed })
    }

    pub fn remove<K>(&mut self, keys: Input<K>) -> Result<u64> {
        let (keys, before) = (&self.key_type.fields_of(keys)?, self.table().len());
        if self.dictionary.is_some() {
            self.remove_by_id(keys)?;
        } else {
            self.change_in_chunks(keys, None, |typed, backend, chunk, _| {
                typed.pairs.iter_mut().try_for_each(|pairs| pairs.table.erase(backend, chunk[0].elements)).map(|()| 0)
            })?;
        }
        Ok(before - self.table().len())
    }

    /// Finds all the ids before it removes any, so that a row that is refused changes nothing.
    fn remove_by_id(&mut self, keys: &[Field]) -> Result<()> {
        let call = self.change(keys, None)?;
        let dictionary = self.dictionary.as_mut().expect("this container has ids");
        let mut ids = FieldArrays::new(&*call.backend, DataType::Int, 0)?;
        call.in_chunks(call.chunk_rows_for_passes(keys, None), keys, None, |backend, chunk, _| {
            let present = dictionary.present_ids(backend, chunk)?;
            ids.append(backend, present.span().into(), None)
        })?;
        call.and_wait(|backend| {
            dictionary.remove(backend, ids.spans().elements)?;
            self.pairs.iter_mut().try_for_each(|pairs| pairs.table.erase(backend, ids.spans().elements))
        })?;
        call.and_wait(|backend| self.compact_if_due(backend, 0))
    }

    /// Before `rows` rows are added. The contents are right without a compaction, so a lack of memory only puts that off.
    fn compact_if_due(&mut self, backend: &dyn Backend, rows: u64) -> Result<()> {
        if !self.dictionary.as_ref().is_some_and(|dictionary| dictionary.should_compact(rows)) {
            return Ok(());
        }
        match self.compact(backend, self.table().capacity()) {
            Err(Error::OutOfMemory { .. }) => self.dictionary.iter_mut().for_each(Dictionary::put_off_compaction),
            other => _ = other?,
        }
        Ok(())
    }

    /// Drops the removed keys from the dictionary, which renumbers the rest. Returns whether there were any.
    fn compact(&mut self, backend: &dyn Backend, capacity: u64) -> Result<bool> {
        let Some(dictionary) = &mut self.dictionary else { return Ok(false) };
        let Some(old_ids) = dictionary.live_ids(backend)? else { return Ok(false) };
        let renumbered = |pairs: &PairTable| -> Result<Table> {
            let (len, mut table) = (old_ids.span().len(), pairs.table.empty_like(backend, capacity)?);
            let (ids, values) =
                (backend.array(len, 4, Lifetime::Scratch)?, pairs.table.values_of(backend, old_ids.span(), 0)?);
            if len > 0 {
                backend.count_up(0, ids.span())?;
            }
            table
                .write(backend, Batch { values: Values::Column(values.span()), ..numbered(ids.span(), 0) })
                .map(|()| table)
        };
        let table = self.pairs.as_ref().map(renumbered).transpose()?;
        dictionary.compact(backend, old_ids.span(), capacity)?;
        self.pairs.iter_mut().zip(table).for_each(|(pairs, table)| pairs.table = table);
        Ok(true)
    }

    /// Copies of all keys and, for a map, their values. An index gives its keys by id.
    pub fn export<K>(&self) -> Result<(Column<K>, Option<Array>)> {
        Call::new(&self.device, &[], None)?.and_wait(|backend| match (&self.dictionary, &self.pairs) {
            (Some(dictionary), None) => {
                let ids = dictionary.live_ids(backend)?;
                Ok((dictionary.take(&self.device, backend, ids.as_ref().map(Array::span))?, None))
            }
            (Some(dictionary), Some(pairs)) => {
                let by_id = pairs.table.export(backend, Lifetime::Kept)?;
                Ok((dictionary.take(&self.device, backend, Some(by_id.keys.span()))?, Some(by_id.values)))
            }
            (None, _) => {
                let pairs = self.table().export(backend, Lifetime::Kept)?;
                Ok((Column::of(&self.device, pairs.keys, self.key_type.data_type()), Some(pairs.values)))
            }
        })
    }

    pub fn rehash(&mut self, keys: u64) -> Result<()> {
        let capacity = keys.max(self.table().len());
        self.change(&[], None)?.and_wait(|backend| {
            if self.compact(backend, capacity)? {
                return Ok(());
            }
            // The capacity is the dictionary's, so that comes last.
            self.pairs.iter_mut().try_for_each(|pairs| pairs.table.rebuild(backend, capacity))?;
            self.dictionary.iter_mut().try_for_each(|dictionary| dictionary.rehash(backend, capacity))
        })
    }

    pub fn clear(&mut self) -> Result<()> {
        self.pending_reads.wait()?;
        self.dictionary.iter_mut().for_each(Dictionary::clear);
        self.pairs.iter_mut().for_each(|pairs| pairs.table.clear());
        Ok(())
    }

    pub fn statistics(&self) -> Result<Statistics> {
        Ok(Statistics {
            build_attempts: self.table().build_attempts(),
            stash_size: self.table().storage().stashed(),
            probe_histogram: self.table().probe_histogram(&*self.device.backend()?)?,
        })
    }
}
