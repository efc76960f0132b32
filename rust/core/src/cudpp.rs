//! CUDPP's hash tables: 32-bit keys and values at raw addresses, built by one insert.

use parking_lot::RwLock;

use crate::backend::{Answer, Backend};
use crate::batch::{Batch, Repeats, Rule, Values};
use crate::error::require;
use crate::layout::Shape;
use crate::memory::{Lifetime, Span};
use crate::runs::Runs;
use crate::sizing::{MAX_COUNT, Sizing};
use crate::table::{Outcome, Table};
use crate::{Device, Error, Result};

/// What a basic or a compacting table answers for an absent key.
pub const KEY_NOT_FOUND: u32 = u32::MAX;

/// What a table does with its pairs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Maps each key to its last value.
    Basic,
    /// Maps each distinct key to a dense id.
    Compacting,
    /// Keeps all pairs, and maps each key to the offset and count of its values.
    Multivalue,
}

const PAIR: Shape = Shape { key: 4, value: 4 };

enum Contents {
    Basic(Table),
    Compacting(Table),
    Multivalue(Runs),
}

/// One of CUDPP's tables. Retrieves run side by side, and see whole inserts.
pub struct HashTable {
    device: Device,
    kind: Kind,
    contents: RwLock<Contents>,
}

impl HashTable {
    /// An empty table with `space_usage` slots, 1.02 or more, for each of `input_size` keys.
    pub fn new(device: &Device, kind: Kind, input_size: u32, space_usage: f32) -> Result<HashTable> {
        let sizing = Sizing { space_usage: space_usage.into(), ..Sizing::default() };
        let contents = match kind {
            Kind::Basic => Contents::Basic(Table::new(device, PAIR, input_size.into(), sizing)?),
            Kind::Compacting => Contents::Compacting(Table::new(device, PAIR, input_size.into(), sizing)?),
            Kind::Multivalue => Contents::Multivalue(Runs::new(device, PAIR, 4, input_size.into(), sizing)?),
        };
        Ok(HashTable { device: device.clone(), kind, contents: RwLock::new(contents) })
    }

    /// The table's kind.
    pub fn kind(&self) -> Kind {
        self.kind
    }

    /// The table's device.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// Replaces the contents with `rows` pairs, growing if they need it, and waits. A compacting table ignores
    /// `values`. If memory runs out, the table is left empty.
    ///
    /// # Safety
    /// The addresses are those of `rows` 32-bit words on the table's device, which nobody writes or frees meanwhile.
    pub unsafe fn insert(&self, keys: u64, values: u64, rows: u64) -> Result<()> {
        let backend = &*self.device.backend()?;
        require!(
            self.kind != Kind::Multivalue || rows <= MAX_COUNT,
            "{rows} rows are too many: a multivalue table holds at most {MAX_COUNT} pairs"
        );
        let keys = words(backend, keys, rows, 1, "d_keys", Use::Read)?;
        let value_rows = if self.kind == Kind::Compacting { 0 } else { rows };
        let values = words(backend, values, value_rows, 1, "d_vals", Use::Read)?;
        match &mut *self.contents.write() {
            Contents::Basic(table) => {
                let batch = Batch { keys, values: Values::Column(values), rule: Rule::Last, repeats: Repeats::Allowed };
                replace(table, backend, batch).inspect_err(|_| table.clear())
            }
            Contents::Compacting(table) => self.number_keys(table, backend, keys).inspect_err(|_| table.clear()),
            Contents::Multivalue(runs) => runs.rebuild(backend, keys, values).inspect_err(|_| runs.clear()),
        }
    }

    /// Distinct keys have their rows as ids. Others are made distinct first.
    fn number_keys(&self, table: &mut Table, backend: &dyn Backend, keys: Span) -> Result<()> {
        let numbered = |keys, repeats| Batch { keys, values: Values::Counting(0), rule: Rule::First, repeats };
        table.reset_for(backend, keys.len)?;
        if keys.len == 0 {
            return Ok(());
        }
        let distinct = if keys.len <= backend.tuning().batch_rows {
            if keys.len <= table.capacity()
                && table.try_write(backend, numbered(keys, Repeats::Refused))? != Outcome::Repeats
            {
                return Ok(());
            }
            backend.distinct(keys, false)?
        } else {
            let mut set = Table::new(&self.device, Shape { value: 0, ..PAIR }, 0, Sizing::default())?;
            set.write(backend, numbered(keys, Repeats::Allowed))?;
            set.export(backend, Lifetime::Scratch)?
        };
        if distinct.len() > MAX_COUNT {
            return Err(Error::InvalidState(format!(
                "{} distinct keys are too many: ids stop at {MAX_COUNT}",
                distinct.len()
            )));
        }
        replace(table, backend, numbered(distinct.keys.span, Repeats::Absent))
    }

    /// Writes an answer for each of `rows` keys to `out`: one word, and then `out` may be `keys`, or for a multivalue
    /// table an offset and a count. On a GPU this does not wait.
    ///
    /// # Safety
    /// The addresses are those of `rows` keys and answers on the table's device, which nobody else writes or frees
    /// until the work is done.
    pub unsafe fn retrieve(&self, keys: u64, out: u64, rows: u64) -> Result<()> {
        let backend = &*self.device.backend()?;
        let keys = words(backend, keys, rows, 1, "d_keys", Use::Read)?;
        let answer_words = if self.kind == Kind::Multivalue { 2 } else { 1 };
        let out = words(backend, out, rows, answer_words, "d_vals", Use::Write)?;
        require!(keys == out || !keys.overlaps(out), "d_vals overlaps d_keys");
        match &*self.contents.read() {
            Contents::Basic(table) | Contents::Compacting(table) => {
                table.find(backend, keys, Answer::ValueOr(KEY_NOT_FOUND.into()), out)
            }
            Contents::Multivalue(runs) => runs.find(backend, keys, out),
        }
    }

    /// How many values a multivalue table holds.
    pub fn values_len(&self) -> Result<u32> {
        Ok(self.values()?.len as u32)
    }

    /// The address of a multivalue table's values, or 0 if it has none. It holds until the next insert. The keys'
    /// runs are in ascending unsigned order of the keys, and each is in the order given.
    pub fn all_values(&self) -> Result<u64> {
        // Fails once the table's context, and with it that memory, is gone.
        self.device.backend()?;
        self.values().map(|values| if values.len == 0 { 0 } else { values.address })
    }

    fn values(&self) -> Result<Span> {
        match &*self.contents.read() {
            Contents::Multivalue(runs) => Ok(runs.values()),
            _ => Err(Error::InvalidArgument(format!(
                "only a multivalue table has an array of all values, and this one is {:?}",
                self.kind
            ))),
        }
    }
}

fn replace(table: &mut Table, backend: &dyn Backend, batch: Batch) -> Result<()> {
    table.reset_for(backend, batch.keys.len)?;
    table.write(backend, batch)
}

#[derive(PartialEq)]
enum Use {
    Read,
    Write,
}

/// Checks a caller's array of `per_row` words for each of `rows`, and gives it at the device's address for it.
fn words(backend: &dyn Backend, address: u64, rows: u64, per_row: u64, name: &str, usage: Use) -> Result<Span> {
    let span = Span::checked(address, rows.saturating_mul(per_row), 4, name)?;
    if rows == 0 {
        return Ok(span);
    }
    let reach = backend.check_range(span, name)?;
    require!(reach.writable || usage == Use::Read, "{name} is memory that the GPU may only read");
    Ok(Span { address: reach.address, ..span })
}
