//! The table behind the map, the set and the index. It adds types, operands on the host or the GPU, and fixed capacity.

use super::exact_sum::ValueBound;
use super::options::Options;
use crate::backends::cuda::gpu::pending_reads::PendingReads;
use crate::column::DataType;
use crate::column::call::Call;
use crate::column::operand::Operand;
use crate::device::Device;
use crate::error::{Result, require};
use crate::memory::{Lifetime, Pairs, Span};
use crate::table::Table;
use crate::table::backend::{Answer, Backend};
use crate::table::layout::Shape;

/// A batch and the scratch of its write take about this many times its bytes.
const SCRATCH_PER_BATCH: u64 = 4;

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
    pub value_bound: ValueBound,
}

/// The widths of the given types, or an error if a table cannot hold them.
pub fn shape_of(key: DataType, value: Option<DataType>) -> Result<Shape> {
    require!(matches!(key, DataType::Int | DataType::Long), "keys must be of type INT or LONG, not {key}");
    require!(value != Some(DataType::Boolean), "values must be of type INT, LONG, FLOAT or DOUBLE, not BOOLEAN");
    Ok(Shape { key: key.width(), value: value.map_or(0, DataType::width) })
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
        Ok(TypedTable {
            device: device.clone(),
            key_type,
            options,
            pending_reads: device.pending_reads(),
            table,
            value_bound: ValueBound::default(),
        })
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

    /// How many more keys the table takes before it refuses any.
    pub fn room(&self) -> u64 {
        if self.options.fixed_capacity { self.table.room() } else { u64::MAX }
    }

    /// Has `work` change the table for each chunk of the inputs, and leaves the contents as they were if that fails.
    /// `work` itself must not fail once it has changed them.
    pub fn change_in_chunks<const N: usize>(
        &mut self,
        inputs: [Operand; N],
        out: Option<Operand>,
        mut work: impl FnMut(&mut TypedTable, &dyn Backend, [Span; N], Span) -> Result<()>,
    ) -> Result<()> {
        let (call, rows, was_empty) = (self.change(&inputs, out)?, inputs[0].len(), self.table.len() == 0);
        // Several chunks need a copy of the table to go back to. Where that is dearer, the rows come as one chunk.
        let row_bytes: u64 = inputs.iter().chain(&out).map(|operand| u64::from(operand.width())).sum();
        let as_one = !was_empty
            && rows <= self.device.tuning.batch_rows
            && rows * row_bytes * SCRATCH_PER_BATCH <= self.table.storage().bytes();
        let chunk_rows = if as_one { rows.max(1) } else { call.chunk_rows(&inputs, out) };
        let backup = (rows > chunk_rows && !was_empty).then(|| self.table.duplicate(&*call.backend)).transpose()?;
        let changed = call.in_chunks(chunk_rows, inputs, out, |backend, inputs, out| work(self, backend, inputs, out));
        if changed.is_err() {
            self.value_bound.forget();
            match backup {
                Some(table) => self.table = table,
                None if was_empty => self.table.clear(),
                None => {}
            }
        }
        changed
    }

    pub fn inserted(&self, keys: Operand, len_before: u64, failed: u64) -> Inserted {
        let added = self.table.len() - len_before;
        Inserted { added, existing: keys.len() - added - failed, failed }
    }

    pub fn remove(&mut self, keys: Operand) -> Result<u64> {
        let (keys, before) = (self.keys(keys)?, self.table.len());
        self.change_in_chunks([keys], None, |typed, backend, [keys], _| typed.table.erase(backend, keys))?;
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
