//! The table behind the map, the set and the index. It adds types, operands on the host or the GPU, and fixed capacity.

use super::options::Options;
use crate::backends::cuda::gpu::pending_reads::PendingReads;
use crate::column::DataType;
use crate::column::call::Call;
use crate::column::operand::Operand;
use crate::device::Device;
use crate::error::{Result, require};
use crate::memory::{Array, Lifetime, Pairs, Span};
use crate::table::Table;
use crate::table::backend::{Answer, Backend, Selection};
use crate::table::batch::{Batch, Duplicates, Rule, Values};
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

pub struct TypedTable {
    pub device: Device,
    pub key_type: DataType,
    pub options: Options,
    /// Dropped before `table`, since dropping it waits for the lookups that still read the table.
    pub pending_reads: PendingReads,
    pub table: Table,
}

/// The widths of the given types, or an error if a table cannot hold them.
pub fn shape_of(key: DataType, value: Option<DataType>) -> Result<Shape> {
    require!(matches!(key, DataType::Int | DataType::Long), "keys must be of type INT or LONG, not {key}");
    require!(value != Some(DataType::Boolean), "values must be of type INT, LONG, FLOAT or DOUBLE, not BOOLEAN");
    Ok(Shape { key: key.width(), value: value.map_or(0, DataType::width) })
}

/// The values of a write, as the caller gives them.
#[derive(Clone, Copy)]
pub enum Given<'a> {
    Column(Operand<'a>),
    /// Every row has these bits.
    Constant(u64),
}

/// The new keys in a chunk. With a fixed capacity, only those that still fit.
pub struct NewKeys {
    /// The row of each one's first appearance, ascending; `None` if that is every row.
    rows: Option<Array>,
    pub admitted: u64,
    /// The first row whose key is refused, if any is.
    pub refused_from: Option<u64>,
}

impl NewKeys {
    /// Copies the admitted keys to `out`, in order.
    pub fn gather(&self, backend: &dyn Backend, keys: Span, out: Span) -> Result<()> {
        match &self.rows {
            Some(rows) if self.admitted > 0 => backend.gather(keys, rows.span().slice(0, self.admitted), out),
            _ => backend.copy(out, keys),
        }
    }
}

impl TypedTable {
    pub fn new(
        device: &Device,
        key_type: DataType,
        value_type: Option<DataType>,
        options: Options,
    ) -> Result<TypedTable> {
        let table =
            Table::new(&*device.backend()?, shape_of(key_type, value_type)?, options.expected_size, options.sizing)?;
        Ok(TypedTable { device: device.clone(), key_type, options, pending_reads: device.pending_reads(), table })
    }

    /// The options that give another table this one's capacity.
    pub fn options_of_copy(&self) -> Options {
        self.options.expected_size(self.table.capacity())
    }

    pub fn keys<'a>(&self, keys: Operand<'a>) -> Result<Operand<'a>> {
        keys.expect("the keys", self.key_type, None)
    }

    /// Starts a call that changes the table, after its earlier lookups.
    pub fn change(&mut self, inputs: &[Operand], out: Option<Operand>) -> Result<Call> {
        let call = Call::new(&self.device, inputs, out)?;
        self.pending_reads.wait().map(|()| call)
    }

    pub fn find(&self, keys: Operand, answer: Answer, out: Operand, out_type: DataType) -> Result<()> {
        let (keys, out) = (self.keys(keys)?, out.expect("the output", out_type, Some(keys.len()))?);
        let call = Call::new(&self.device, &[keys], Some(out))?;
        call.look_up(&self.pending_reads, keys, out, |backend, keys, out| self.table.find(backend, keys, answer, out))
    }

    pub fn write(&mut self, keys: Operand, values: Given, rule: Rule) -> Result<Inserted> {
        let (keys, before, mut failed) = (self.keys(keys)?, self.table.len(), 0);
        let call = self.change(&[keys, if let Given::Column(values) = values { values } else { keys }], None)?;
        let mut write = |backend: &dyn Backend, keys: Span, values: Values| {
            self.write_chunk(backend, Batch { keys, values, rule, duplicates: Duplicates::Allowed })
                .map(|refused| failed += refused)
        };
        match values {
            Given::Column(values) => call.in_chunks([keys, values], None, |backend, [keys, values], _| {
                write(backend, keys, Values::Column(values))
            }),
            Given::Constant(bits) => {
                call.in_chunks([keys], None, |backend, [keys], _| write(backend, keys, Values::Constant(bits)))
            }
        }?;
        Ok(self.inserted(keys, before, failed))
    }

    pub fn inserted(&self, keys: Operand, len_before: u64, failed: u64) -> Inserted {
        let added = self.table.len() - len_before;
        Inserted { added, existing: keys.len() - added - failed, failed }
    }

    /// Returns how many rows were refused.
    fn write_chunk(&mut self, backend: &dyn Backend, batch: Batch) -> Result<u64> {
        if !self.options.fixed_capacity {
            return self.table.write(backend, batch).map(|()| 0);
        }
        if self.table.try_write(backend, batch)?.is_none() {
            return Ok(0);
        }
        // The rows before the first refused one fill the table. Later rows apply only if it then has their key.
        let flags = backend.array(batch.keys.len(), 1, Lifetime::Scratch)?;
        let Some(cut) = self.new_keys(backend, batch.keys, flags.span())?.refused_from else {
            return Err(crate::error::Error::InvalidState("the keys changed during the call".into()));
        };
        self.table.write(backend, batch.slice(0, cut))?;
        let late = batch.slice(cut, batch.keys.len() - cut);
        let rows = self.rows_by_presence(backend, late.keys, true)?;
        let Some(rows) = rows.filter(|rows| rows.span().len() > 0) else { return Ok(late.keys.len()) };
        let known = backend.pairs(rows.span().len(), self.table.storage().shape, Lifetime::Scratch)?;
        backend.gather(late.keys, rows.span(), known.keys.span())?;
        let values = match late.values {
            Values::Column(values) => backend
                .gather(values, rows.span(), known.values.span())
                .map(|()| Values::Column(known.values.span()))?,
            constant => constant,
        };
        self.table.write(backend, Batch { keys: known.keys.span(), values, ..batch })?;
        Ok(late.keys.len() - known.len())
    }

    /// The rows whose key is in the table (`present`) or is not; `None` if that is every row.
    fn rows_by_presence(&self, backend: &dyn Backend, keys: Span, present: bool) -> Result<Option<Array>> {
        let flags = backend.array(keys.len(), 1, Lifetime::Scratch)?;
        self.table.find(backend, keys, Answer::Presence, flags.span())?;
        backend.select(flags.span(), Selection::Equal(present.into()), 4)
    }

    /// Finds the keys that a chunk would add, and sets the flag of each one's first row. Changes nothing.
    pub fn new_keys(&self, backend: &dyn Backend, keys: Span, flags: Span) -> Result<NewKeys> {
        let Pairs { keys: distinct, values: mut first_rows } = backend.distinct(keys, true)?;
        if self.table.len() > 0
            && let Some(absent) = self.rows_by_presence(backend, distinct.span(), false)?
        {
            let all = std::mem::replace(&mut first_rows, backend.array(absent.span().len(), 4, Lifetime::Scratch)?);
            if absent.span().len() > 0 {
                backend.gather(all.span(), absent.span(), first_rows.span())?;
            }
        }
        let (new, room) = (first_rows.span().len(), self.table.capacity() - self.table.len());
        let every_row = new == keys.len();
        backend.fill(flags, every_row.into())?;
        let rows = if every_row || new == 0 {
            None
        } else {
            backend.flag_rows(first_rows.span(), flags)?;
            backend.select(flags, Selection::Equal(1), 4)?
        };
        if new <= room || !self.options.fixed_capacity {
            return Ok(NewKeys { rows, admitted: new, refused_from: None });
        }
        let cut = rows.as_ref().map_or(Ok(room), |rows| backend.element(rows.span(), room))?;
        backend.fill(flags.slice(cut, keys.len() - cut), 0)?;
        Ok(NewKeys { rows, admitted: room, refused_from: Some(cut) })
    }

    /// Writes the admitted keys of a chunk, which lie in `admitted`, and returns how many of its rows are refused.
    pub fn admit(&mut self, backend: &dyn Backend, keys: Span, new: &NewKeys, admitted: Span) -> Result<u64> {
        let values = Values::Counting(self.table.len());
        self.table
            .write(backend, Batch { keys: admitted, values, rule: Rule::First, duplicates: Duplicates::Absent })?;
        let Some(cut) = new.refused_from else { return Ok(0) };
        let late = keys.slice(cut, keys.len() - cut);
        Ok(self.rows_by_presence(backend, late, false)?.map_or(late.len(), |rows| rows.span().len()))
    }

    pub fn remove(&mut self, keys: Operand) -> Result<u64> {
        let (keys, before) = (self.keys(keys)?, self.table.len());
        self.change(&[keys], None)?.in_chunks([keys], None, |backend, [keys], _| self.table.erase(backend, keys))?;
        Ok(before - self.table.len())
    }

    pub fn export(&self) -> Result<Pairs> {
        self.table.export(&*self.device.backend()?, Lifetime::Kept)
    }

    pub fn rehash(&mut self, keys: u64) -> Result<()> {
        self.change(&[], None)?.and_wait(|backend| self.table.rebuild(backend, keys))
    }

    pub fn clear(&mut self) -> Result<()> {
        self.pending_reads.wait().map(|()| self.table.clear())
    }

    pub fn statistics(&self) -> Result<Statistics> {
        Ok(Statistics {
            build_attempts: self.table.build_attempts(),
            stash_size: self.table.storage().stashed(),
            probe_histogram: self.table.probe_histogram(&*self.device.backend()?)?,
        })
    }
}
