//! A map's sums that neither wrap nor lose precision.
//!
//! Mostly a [`ValueBound`] proves that the plain sum is exact. From the first chunk for which it cannot, the call's rows
//! are grouped by key and summed as a group-by would. Those [`Totals`] are checked before the map gets them.

use crate::column::arrays::FieldArrays;
use crate::data_type::DataType;
use crate::error::{Error, Result};
use crate::keys::{Dictionary, KeyType};
use crate::memory::{Array, Lifetime, Span, chunks};
use crate::passes::{Backend, Batch, Duplicates, Rule, Values};
use crate::state::{Chunk, Finish, Results, Source, States, sum};
use crate::table::sizing::Sizing;

/// A map's values before the chunk at hand.
pub trait StoredValues {
    fn is_empty(&self) -> bool;

    /// The value of each key, or the bits of `missing`, as scratch.
    fn of_keys(&self, backend: &dyn Backend, keys: Span, missing: u64) -> Result<Array>;

    /// No value's magnitude is greater. It reads all of them.
    fn magnitude(&self, backend: &dyn Backend) -> Result<u128>;

    /// How many places `magnitude` reads.
    fn places(&self) -> u64;
}

/// One call's exact sum of `Int`, `Long` or `Float` values.
pub struct ExactSum {
    value_type: DataType,
    totals: Option<Totals>,
}

impl ExactSum {
    pub fn new(value_type: DataType) -> ExactSum {
        ExactSum { value_type, totals: None }
    }

    /// Whether a bound could prove the next chunk's plain sums exact.
    pub fn is_provable(&self) -> bool {
        self.value_type != DataType::Float && self.totals.is_none()
    }

    /// The least magnitude that may not fit a value.
    fn limit(&self) -> u128 {
        1 << (8 * self.value_type.width() - 1)
    }

    /// Adds rows, perhaps none, to the totals.
    pub fn add(&mut self, backend: &dyn Backend, batch: Batch) -> Result<()> {
        if batch.keys.len() == 0 {
            return Ok(());
        }
        let totals = match &mut self.totals {
            Some(totals) => totals,
            none => none.insert(Totals::new(backend, batch.keys.width(), self.value_type)?),
        };
        let ids = totals.keys.add_all(backend, &[batch.keys.into()], None)?;
        match batch.values {
            Values::Column(values) => totals.add(backend, ids.span(), values),
            Values::Constant(bits) => {
                let values = backend.array(batch.keys.len(), self.value_type.width(), Lifetime::Scratch)?;
                backend.fill(values.span(), bits)?;
                totals.add(backend, ids.span(), values.span())
            }
            Values::Counting(_) => unreachable!("no container sums row numbers"),
        }
    }

    /// Hands the totals over, if there are any.
    pub fn take_totals(&mut self) -> Option<Totals> {
        self.totals.take()
    }
}

/// Each key's total over the rows of one call.
pub struct Totals {
    value_type: DataType,
    keys: Dictionary,
    states: States,
    finish: Finish,
}

/// Each key once, with its new value.
pub struct Sums {
    keys: Dictionary,
    values: FieldArrays,
}

impl Sums {
    pub fn batch(&self) -> Batch<'_> {
        let (keys, values) = (self.keys.stored()[0].elements, Values::Column(self.values.spans().elements));
        Batch { keys, values, rule: Rule::Last, duplicates: Duplicates::Absent }
    }
}

impl Totals {
    fn new(backend: &dyn Backend, key_width: u32, value_type: DataType) -> Result<Totals> {
        let key_type = KeyType::of(if key_width == 4 { DataType::Int } else { DataType::Long })?;
        let mut states = States::default();
        let finish = sum::sum_in_own_type(&mut states, Source { field: 0, data_type: value_type })?;
        Ok(Totals { value_type, keys: Dictionary::new(backend, &key_type, 0, Sizing::default())?, states, finish })
    }

    fn add(&mut self, backend: &dyn Backend, ids: Span, values: Span) -> Result<()> {
        for (from, rows) in chunks(ids.len(), backend.tuning().batch_rows) {
            let chunk =
                Chunk { ids: ids.slice(from, rows), fields: &[values.slice(from, rows).into()], in_order: false };
            self.states.add(backend, chunk, self.keys.next_id())?;
        }
        Ok(())
    }

    /// Adds each key's stored value to its total. If one does not fit, the error has the words that `describe` gives
    /// for the key's bits.
    pub fn added_to(
        mut self,
        backend: &dyn Backend,
        stored: &dyn StoredValues,
        describe: impl Fn(u64) -> Result<String>,
    ) -> Result<Sums> {
        let values = stored.of_keys(backend, self.keys.stored()[0].elements, zero_of(self.value_type))?;
        self.add(backend, backend.row_numbers(self.keys.next_id())?.span(), values.span())?;
        let overflow = &|id, value_type| {
            let article = if value_type == DataType::Int { "an" } else { "a" };
            match backend.element(self.keys.stored()[0].elements, id).and_then(&describe) {
                Ok(key) => Error::Overflow(format!("the total of the key {key} does not fit {article} {value_type}")),
                Err(error) => error,
            }
        };
        let values =
            (self.finish)(&Results { states: &self.states, backend, overflow, made_ahead: &Default::default() })?;
        Ok(Sums { keys: self.keys, values })
    }
}

/// The bits that change no sum.
fn zero_of(value_type: DataType) -> u64 {
    if value_type == DataType::Float { (-0f32).to_bits().into() } else { 0 }
}

/// What is known of the magnitudes of a map's integer values.
#[derive(Default)]
pub struct ValueBound {
    /// No value's magnitude is greater.
    most: Option<u128>,
    /// How many rows `most` has been too loose for, since all values were last read to tighten it.
    unproven_rows: u64,
}

impl ValueBound {
    /// For a write that may store any value.
    pub fn forget(&mut self) {
        self.most = None;
    }

    /// For a map that holds only the plain sums of this batch, which has so many `keys`: whether those are exact. If so,
    /// the bound covers them.
    pub fn confirms(&mut self, backend: &dyn Backend, sum: &ExactSum, batch: Batch, keys: u64) -> Result<bool> {
        let most_rows_of_a_key = batch.keys.len() - keys + 1;
        self.forget();
        if most_rows_of_a_key == 1 {
            return Ok(true);
        }
        self.most =
            Some(u128::from(most_rows_of_a_key) * greatest_value(backend, batch)?).filter(|&most| most < sum.limit());
        Ok(self.most.is_some())
    }

    /// Whether the batch can be added to the stored values without any sum wrapping. If so, the bound allows for that.
    pub fn admits(
        &mut self,
        backend: &dyn Backend,
        sum: &ExactSum,
        batch: Batch,
        stored: &dyn StoredValues,
    ) -> Result<bool> {
        let earlier_bound = if stored.is_empty() { Some(0) } else { self.most };
        self.forget();
        if !sum.is_provable() {
            return Ok(false);
        }
        let gain = u128::from(batch.keys.len()) * greatest_value(backend, batch)?;
        let fits = |most: &u128| most + gain < sum.limit();
        if !fits(&0) {
            return Ok(false);
        }
        let mut bound = earlier_bound.filter(fits);
        if bound.is_none() {
            self.unproven_rows += batch.keys.len();
            // Reading all places pays once as many rows have needed a look at their own keys' values.
            if self.unproven_rows < stored.places() {
                return Ok(fits(&magnitude(backend, stored.of_keys(backend, batch.keys, 0)?.span())?));
            }
            bound = Some(stored.magnitude(backend)?).filter(fits);
            self.unproven_rows = 0;
        }
        self.most = bound.map(|most| most + gain);
        Ok(self.most.is_some())
    }
}

fn greatest_value(backend: &dyn Backend, batch: Batch) -> Result<u128> {
    match batch.values {
        Values::Column(values) => magnitude(backend, values),
        Values::Constant(bits) => Ok(bits.into()),
        Values::Counting(first) => Ok((first + batch.keys.len()).into()),
    }
}

/// A power of two that no value's magnitude exceeds.
pub fn magnitude(backend: &dyn Backend, values: Span) -> Result<u128> {
    let mut most = 0;
    for (from, rows) in chunks(values.len(), backend.tuning().batch_rows) {
        most = most.max(1 << backend.magnitude_bits(values.slice(from, rows))?);
    }
    Ok(most)
}
