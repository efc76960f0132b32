//! CUDPP's hash tables: 32-bit keys and values at raw addresses, built by one insert.

use parking_lot::RwLock;

use crate::backend::{Answer, Backend};
use crate::batch::{Batch, Repeats, Rule, Values};
use crate::error::require;
use crate::layout::Shape;
use crate::memory::Span;
use crate::sizing::Sizing;
use crate::table::Table;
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

/// One of CUDPP's tables. Retrieves run side by side, and see whole inserts.
pub struct HashTable {
    device: Device,
    kind: Kind,
    table: RwLock<Table>,
}

impl HashTable {
    /// An empty table with `space_usage` slots, 1.02 or more, for each of `input_size` keys.
    pub fn new(device: &Device, kind: Kind, input_size: u32, space_usage: f32) -> Result<HashTable> {
        require!(kind == Kind::Basic, "the {kind:?} table is not supported");
        let sizing = Sizing { space_usage: space_usage.into(), ..Sizing::default() };
        let table = Table::new(device, Shape { key: 4, value: 4 }, input_size.into(), sizing)?;
        Ok(HashTable { device: device.clone(), kind, table: RwLock::new(table) })
    }

    /// The table's kind.
    pub fn kind(&self) -> Kind {
        self.kind
    }

    /// The table's device.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// Replaces the contents with `rows` pairs, growing if they need it, and waits. If memory runs out, the table is
    /// left empty.
    ///
    /// # Safety
    /// The addresses are those of `rows` 32-bit words on the table's device, which nobody writes or frees meanwhile.
    pub unsafe fn insert(&self, keys: u64, values: u64, rows: u64) -> Result<()> {
        let backend = &*self.device.backend()?;
        let keys = words(backend, keys, rows, 1, "d_keys")?;
        let values = Values::Column(words(backend, values, rows, 1, "d_vals")?);
        let mut table = self.table.write();
        table.reset_for(backend, rows)?;
        let written = table.write(backend, Batch { keys, values, rule: Rule::Last, repeats: Repeats::Allowed });
        written.map(drop).inspect_err(|_| table.clear())
    }

    /// Writes an answer for each of `rows` keys to `out`, which may be `keys`. On a GPU this does not wait.
    ///
    /// # Safety
    /// The addresses are those of `rows` keys and answers on the table's device, which nobody else writes or frees
    /// until the work is done.
    pub unsafe fn retrieve(&self, keys: u64, out: u64, rows: u64) -> Result<()> {
        let backend = &*self.device.backend()?;
        let keys = words(backend, keys, rows, 1, "d_keys")?;
        let out = words(backend, out, rows, 1, "d_vals")?;
        require!(keys == out || !keys.overlaps(out), "d_vals overlaps d_keys");
        self.table.read().find(backend, keys, Answer::ValueOr(KEY_NOT_FOUND.into()), out)
    }

    /// How many values a multivalue table holds.
    pub fn values_len(&self) -> Result<u32> {
        Err(self.not_multivalue())
    }

    /// The address of a multivalue table's values, or 0 if it has none.
    pub fn all_values(&self) -> Result<u64> {
        Err(self.not_multivalue())
    }

    fn not_multivalue(&self) -> Error {
        Error::InvalidArgument(format!(
            "only a multivalue table has an array of all values, and this one is {:?}",
            self.kind
        ))
    }
}

/// Checks a caller's array of `per_row` words for each of `rows`.
fn words(backend: &dyn Backend, address: u64, rows: u64, per_row: u64, name: &str) -> Result<Span> {
    if rows == 0 {
        return Ok(Span { address: 0, len: 0, width: 4 });
    }
    require!(address != 0, "{name} is a null pointer");
    require!(address.is_multiple_of(4), "{name} ({address:#x}) is not a multiple of 4");
    let end = rows.checked_mul(4 * per_row).and_then(|bytes| address.checked_add(bytes));
    require!(end.is_some_and(|end| end <= i64::MAX as u64), "{name} cannot hold {rows} rows: no memory is that long");
    let span = Span { address, len: rows * per_row, width: 4 };
    backend.check_range(span, name)?;
    Ok(span)
}
