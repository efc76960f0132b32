//! One call that writes pairs to a map or a set, chunk by chunk.

use super::exact_sum::Totals;
use super::typed_table::{Inserted, PairTable, TypedTable};
use crate::column::Input;
use crate::column::operand::Operand;
use crate::error::Result;
use crate::keys::NO_ID;
use crate::keys::admission::NewKeys;
use crate::memory::{Array, Lifetime, Span};
use crate::table::backend::{Backend, Selection};
use crate::table::batch::{Batch, Duplicates, Rule, Values};
use crate::table::summand::Summand;

/// The values of a write, as the caller gives them.
#[derive(Clone, Copy)]
pub enum Given<'a> {
    Column(Operand<'a>),
    /// Every row has these bits.
    Constant(u64),
}

/// What a call carries from one chunk to the next.
struct Write {
    exact: Option<Summand>,
    /// From the first chunk whose plain sum may be wrong, the rows go here, and reach the table at the end.
    totals: Option<Totals>,
    /// After the chunk at hand.
    rows_left: u64,
    /// How many keys the table will have after that chunk, if a dictionary has told.
    keys_after: Option<u64>,
}

/// Gives the words for a key of the table of pairs, for an error.
type Describe<'a> = &'a dyn Fn(u64) -> Result<String>;

impl TypedTable {
    /// Writes the rows under `rule`. With `exact` that is a sum, which must not wrap or lose precision.
    pub fn write<K>(&mut self, keys: Input<K>, values: Given, rule: Rule, exact: Option<Summand>) -> Result<Inserted> {
        let mut inputs = self.key_type.fields_of(keys)?;
        let (key_fields, mut write) =
            (inputs.len(), Write { exact, totals: None, rows_left: keys.len(), keys_after: None });
        if let Given::Column(values) = values {
            inputs.push(values.into());
        }
        self.change_in_chunks(&inputs, None, |typed, backend, chunk, _| {
            let values = match values {
                Given::Column(_) => Values::Column(chunk[key_fields].elements),
                Given::Constant(bits) => Values::Constant(bits),
            };
            let mut batch = Batch { keys: chunk[0].elements, values, rule, duplicates: Duplicates::Allowed };
            write.rows_left -= batch.keys.len();
            let (ids, mut refused) = (
                typed.dictionary.as_ref().map(|_| backend.array(batch.keys.len(), 4, Lifetime::Scratch)).transpose()?,
                0,
            );
            if let Some(ids) = &ids {
                refused = typed.number(backend, &chunk[..key_fields], ids.span(), None)?;
                (batch.keys, write.keys_after) = (ids.span(), Some(typed.table().len()));
            }
            let TypedTable { device, key_type, dictionary, pairs: Some(pairs), .. } = typed else { return Ok(refused) };
            let describe = |key: u64| match &*dictionary {
                Some(dictionary) => dictionary.describe(device, backend, key),
                None => Ok(key_type.data_type().describe(&key.to_le_bytes()[..key_type.code_width() as usize])),
            };
            let accepted = if refused > 0 { backend.select(batch.keys, Selection::Below(NO_ID), 4)? } else { None };
            Ok(refused + with_rows(backend, batch, accepted, |batch| write.chunk(pairs, backend, batch, &describe))?)
        })
    }
}

/// Lends `work` the listed rows of a batch, or all.
fn with_rows<T>(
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

impl Write {
    /// Changes a table that has keys in one step at most, which is its last. Returns how many rows it refuses.
    fn chunk(&mut self, pairs: &mut PairTable, backend: &dyn Backend, batch: Batch, describe: Describe) -> Result<u64> {
        let keys = batch.keys;
        match (self.exact, &self.totals) {
            (Some(Summand::Int | Summand::Long), None) if pairs.table.len() == 0 && !pairs.fixed_capacity => {
                // An empty table is easily restored, and distinct keys then need no look at their values.
                pairs.table.write(backend, batch)?;
                if pairs.value_bound.confirms(backend, &pairs.table, batch)? {
                    return Ok(0);
                }
                pairs.table.clear();
                self.start_totals(pairs, backend, keys)?;
            }
            (Some(Summand::Int | Summand::Long), None) if pairs.value_bound.admits(backend, &pairs.table, batch)? => {}
            (Some(_), None) => self.start_totals(pairs, backend, keys)?,
            _ => pairs.value_bound.forget(),
        }
        if self.totals.is_none() {
            // That saves counting the new keys, but takes scratch for every row.
            let capacity = pairs.table.capacity();
            if self.keys_after.is_some_and(|after| after.max(keys.len()) <= capacity) && keys.len() > 0 {
                return pairs.table.write_fitting(backend, batch).map(|()| 0);
            }
            if !pairs.fixed_capacity {
                return pairs.table.write(backend, batch).map(|()| 0);
            }
            if pairs.table.try_write(backend, batch)?.is_none() {
                return Ok(0);
            }
        }
        let accepted = match pairs.table.room() {
            room if pairs.fixed_capacity && room < keys.len() => {
                NewKeys::of(backend, &pairs.table, keys, room)?.accepted_rows(backend)?
            }
            _ => None,
        };
        with_rows(backend, batch, accepted, |accepted| {
            self.accept(pairs, backend, accepted, describe).map(|()| keys.len() - accepted.keys.len())
        })
    }

    fn start_totals(&mut self, pairs: &mut PairTable, backend: &dyn Backend, keys: Span) -> Result<()> {
        let totals = self.exact.map(|summand| Totals::new(backend, summand, keys.width(), keys.len() + self.rows_left));
        self.totals = totals.transpose()?;
        pairs.value_bound.forget();
        Ok(())
    }

    /// Takes rows, perhaps none, that a fixed capacity has room for.
    fn accept(&mut self, pairs: &mut PairTable, backend: &dyn Backend, batch: Batch, describe: Describe) -> Result<()> {
        let (Some(summand), Some(mut totals)) = (self.exact, self.totals.take()) else {
            return pairs.table.write_fitting(backend, Batch { duplicates: Duplicates::Expected, ..batch });
        };
        if batch.keys.len() > 0 {
            totals.add(backend, batch)?;
        }
        if self.rows_left == 0 {
            let sums = totals.added_to(backend, &pairs.table, describe)?;
            return pairs.table.write(backend, Batch::of_distinct(&sums, Rule::Last));
        }
        self.totals = Some(totals);
        if !pairs.fixed_capacity {
            return Ok(());
        }
        // The keys take their room now, so that the next chunk sees how much is left.
        pairs
            .table
            .write_fitting(backend, Batch { values: Values::Constant(summand.zero()), rule: Rule::First, ..batch })
    }
}
