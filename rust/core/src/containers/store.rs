//! What the two homes of a container's contents have in common.

use super::exact_sum::ExactSum;
use crate::column::Column;
use crate::data_type::Dynamic;
use crate::device::Device;
use crate::error::Result;
use crate::memory::{Array, Span};
use crate::passes::{Answer, Backend, Batch, FieldSpans, Rule, Values};
use crate::table::Table;

/// Keys, and perhaps a value for each.
pub type Entries = (Column<Dynamic>, Option<Column<Dynamic>>);

/// For entries that have values.
pub fn with_values<K, V>((keys, values): Entries) -> (Column<K>, Column<V>) {
    (keys.cast(), values.expect("these entries have values").cast())
}

/// One call that writes, as it goes from chunk to chunk.
pub struct Write<'a> {
    pub device: &'a Device,
    pub rule: Rule,
    /// If the rule is a sum that must not wrap or lose precision.
    pub exact: Option<ExactSum>,
    /// Whether the chunk at hand is the last.
    pub is_last: bool,
}

/// The keys of a map, a set or an index, and a map's values.
///
/// A change starts with `begin_change` and ends with `keep_change` or `undo_change`. The methods that take a chunk return
/// how many of its rows a fixed capacity has refused. If one of them fails, the change can be undone. After one has
/// succeeded, that takes a `back_up` from before it.
pub trait Store: Send + Sync {
    /// The table that has a slot for each key, and so gives the size and the capacity.
    fn table(&self) -> &Table;

    fn bytes(&self) -> u64;

    /// What `back_up` would copy.
    fn backup_bytes(&self) -> u64;

    /// The change has so many rows.
    fn begin_change(&mut self, rows: u64);

    /// A second call within one change does nothing.
    fn back_up(&mut self, backend: &dyn Backend) -> Result<()>;

    fn keep_change(&mut self);

    /// It never fails for lack of memory. The device must be idle.
    fn undo_change(&mut self, backend: &dyn Backend) -> Result<()>;

    fn write(&mut self, backend: &dyn Backend, write: &mut Write, keys: &[FieldSpans], values: Values) -> Result<u64>;

    /// Adds keys to a set, and flags the first row of each new one.
    fn add_flagging(&mut self, backend: &dyn Backend, keys: &[FieldSpans], is_new: Span) -> Result<u64>;

    /// Writes each key's presence, or its value: a map's own, or else its id. If lookups count as uses, this does.
    fn find(&self, backend: &dyn Backend, keys: &[FieldSpans], answer: Answer, out: Span) -> Result<()>;

    /// Copies of all keys and, for a map, their values. An index gives its keys by id.
    fn export(&self, device: &Device, backend: &dyn Backend) -> Result<Entries>;

    /// Gives back spare memory, and sizes the table for `capacity`. A failure changes nothing.
    fn rehash(&mut self, backend: &dyn Backend, capacity: u64) -> Result<()>;

    fn clear(&mut self);
}

/// Lends `work` the listed rows of a batch, or all.
pub fn with_rows<T>(
    backend: &dyn Backend,
    batch: Batch,
    rows: Option<Array>,
    work: impl FnOnce(Batch) -> Result<T>,
) -> Result<T> {
    let Some(rows) = rows else { return work(batch) };
    let keys = backend.gathered(batch.keys, rows.span())?;
    let column = batch.values.column().map(|values| backend.gathered(values, rows.span())).transpose()?;
    let values = column.as_ref().map_or(batch.values, |column| Values::Column(column.span()));
    work(Batch { keys: keys.span(), values, ..batch })
}
