//! The group-by that needs no ids. With one integer key, one aggregate and no null, a map combines the values as it meets
//! their keys.

use super::aggregate::Aggregate;
use crate::column::{Column, Input};
use crate::containers::{BulkMap, Merge, Options};
use crate::data_type::{DataType, Dynamic, Frame};
use crate::device::Device;
use crate::error::{Error, Result};
use crate::keys::KeyType;
use crate::state::any_value::ValueType;
use crate::transfer::call::Call;

/// `None` for any other batch.
pub fn run_in_map(
    device: &Device,
    rows: Input<Frame>,
    keys: &[usize],
    aggregates: &[Aggregate],
) -> Result<Option<Column<Frame>>> {
    use DataType::{Double, Int, Long};
    let (&[key], &[aggregate]) = (keys, aggregates) else { return Ok(None) };
    let (key, value) = (rows.fields_at(&[key])?[0], rows.fields_at(&[*aggregate.fields().first().unwrap_or(&key)])?[0]);
    let (value_type, how) = match (aggregate, value.data_type) {
        (Aggregate::CountRows, _) => (Long, None),
        (Aggregate::Sum(_), Long | Double) => (value.data_type, Some(Merge::Sum)),
        (Aggregate::Min(_), Int | Long) => (value.data_type, Some(Merge::Min)),
        (Aggregate::Max(_), Int | Long) => (value.data_type, Some(Merge::Max)),
        _ => return Ok(None),
    };
    let is_plain = matches!(key.data_type, Int | Long) && key.plain().and(value.plain()).is_some();
    // Chunk by chunk, a map can seldom prove that its sums of longs are exact, and then it needs ids after all.
    let needs_ids = (value_type, how) == (Long, Some(Merge::Sum))
        && Call::new(device, &[key, value], None)?.streams(&[key, value], None);
    if !is_plain || needs_ids || rows.len() > device.tuning.batch_rows {
        return Ok(None);
    }
    let mut map = BulkMap::<Dynamic, Dynamic>::with_types(
        device,
        KeyType::of(key.data_type)?,
        ValueType::of(value_type),
        Options::default(),
    )?;
    let written = match how {
        Some(how) => map.merge(Input::of(key), Input::of(value), how),
        None => map.increment(Input::of(key)),
    };
    if let Err(Error::Overflow(_)) = written {
        // The general way finds that too, and its error names the column.
        return Ok(None);
    }
    written.and_then(|_| map.entries()).map(|(keys, values)| Some(keys.beside(values)))
}
