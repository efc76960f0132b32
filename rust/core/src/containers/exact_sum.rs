//! Sums that neither wrap nor lose precision. Mostly a [`ValueBound`] proves that the plain sum is exact. Otherwise the
//! call's rows are added up in [`Totals`], and checked before the table changes.

use crate::error::{Error, Result, require};
use crate::memory::{Lifetime, Pairs, Span, chunks};
use crate::table::Table;
use crate::table::backend::Backend;
use crate::table::batch::{Batch, Values};
use crate::table::layout::Shape;
use crate::table::sizing::Sizing;
use crate::table::summand::{MAX_WIDENED_ROWS, Summand};

/// What is known of the magnitudes of a table's integer values.
#[derive(Default)]
pub struct ValueBound {
    /// No value's magnitude is greater.
    most: Option<u128>,
    /// How many rows `most` has been too loose for, since the table was last read to tighten it.
    unproven_rows: u64,
}

impl ValueBound {
    /// For a write that may store any value.
    pub fn forget(&mut self) {
        self.most = None;
    }

    /// Whether the plain sums of the batch, which are all that the table holds, are exact. If so, the bound covers them.
    pub fn confirms(&mut self, backend: &dyn Backend, table: &Table, batch: Batch) -> Result<bool> {
        let most_rows_of_a_key = batch.keys.len() - table.len() + 1;
        self.forget();
        if most_rows_of_a_key == 1 {
            return Ok(true);
        }
        self.most = Some(u128::from(most_rows_of_a_key) * greatest_value(backend, batch)?)
            .filter(|&most| most < limit_of(table));
        Ok(self.most.is_some())
    }

    /// Whether the batch can be added to the table without any sum wrapping. If so, the bound allows for that.
    pub fn admits(&mut self, backend: &dyn Backend, table: &Table, batch: Batch) -> Result<bool> {
        let (rows, limit) = (batch.keys.len(), limit_of(table));
        let gain = u128::from(rows) * greatest_value(backend, batch)?;
        if gain >= limit {
            return Ok(false);
        }
        let fits = |most: u128| most + gain < limit;
        if table.len() == 0 {
            self.most = Some(0);
        } else if !self.most.is_some_and(fits) {
            self.unproven_rows += rows;
            // Reading the whole table pays once as many rows have needed a look at their own keys' values.
            if self.unproven_rows < table.len() {
                self.forget();
                return Ok(fits(magnitude(backend, table.values_of(backend, batch.keys, 0)?.span())?));
            }
            self.most = Some(magnitude(backend, table.export(backend, Lifetime::Scratch)?.values.span())?);
            self.unproven_rows = 0;
        }
        self.most = self.most.filter(|&most| fits(most)).map(|most| most + gain);
        Ok(self.most.is_some())
    }
}

/// The least magnitude that may not fit the table's values.
fn limit_of(table: &Table) -> u128 {
    1 << (8 * table.storage().shape.value - 1)
}

fn greatest_value(backend: &dyn Backend, batch: Batch) -> Result<u128> {
    match batch.values {
        Values::Column(values) => magnitude(backend, values),
        Values::Constant(bits) => Ok(bits.into()),
        Values::Counting(first) => Ok((first + batch.keys.len()).into()),
    }
}

fn magnitude(backend: &dyn Backend, values: Span) -> Result<u128> {
    chunks(values.len(), backend.tuning().batch_rows)
        .try_fold(0, |most, (from, rows)| Ok(most.max(1 << backend.magnitude_bits(values.slice(from, rows))?)))
}

/// Each key's total over the rows of one call.
pub struct Totals {
    summand: Summand,
    widened: Table,
    /// Only [`Summand::Long`] needs the wrapped sums.
    wrapped: Option<Table>,
}

impl Totals {
    /// For at most `rows` rows, with keys of this width.
    pub fn new(backend: &dyn Backend, summand: Summand, key: u32, rows: u64) -> Result<Totals> {
        require!(
            summand == Summand::Float || rows <= MAX_WIDENED_ROWS,
            "{rows} rows are too many for one exact sum of such large values: merge at most {MAX_WIDENED_ROWS} at a time"
        );
        let table = || Table::new(backend, Shape { key, value: 8 }, 0, Sizing::default());
        Ok(Totals { summand, widened: table()?, wrapped: (summand == Summand::Long).then(table).transpose()? })
    }

    pub fn add(&mut self, backend: &dyn Backend, batch: Batch) -> Result<()> {
        if let Some(wrapped) = &mut self.wrapped {
            wrapped.write(backend, batch)?;
        }
        let column;
        let values = match batch.values {
            Values::Column(values) => {
                column = backend.array(values.len(), 8, Lifetime::Scratch)?;
                backend.widen(self.summand, values, column.span())?;
                Values::Column(column.span())
            }
            Values::Constant(bits) => Values::Constant(self.summand.widen(bits)),
            Values::Counting(_) => unreachable!("no container sums row numbers"),
        };
        self.widened.write(backend, Batch { values, ..batch })
    }

    /// Each key with its value in `table` plus its total, or an error that names a key for which that does not fit.
    pub fn added_to(
        self,
        backend: &dyn Backend,
        table: &Table,
        describe: impl Fn(u64) -> Result<String>,
    ) -> Result<Pairs> {
        let Pairs { keys, values: widened } = self.widened.export(backend, Lifetime::Scratch)?;
        drop(self.widened);
        let wrapped = self.wrapped.map(|wrapped| wrapped.values_of(backend, keys.span(), 0)).transpose()?;
        let wrapped = wrapped.as_ref().unwrap_or(&widened);
        let values = table.values_of(backend, keys.span(), self.summand.zero())?;
        for (from, rows) in chunks(keys.span().len(), backend.tuning().batch_rows) {
            let [stored, widened, wrapped] = [&values, &widened, wrapped].map(|column| column.span().slice(from, rows));
            if let Some(row) = backend.add_totals(self.summand, stored, widened, wrapped)? {
                let key = describe(backend.element(keys.span(), from + row)?)?;
                let name = if self.summand == Summand::Int { "an INT" } else { "a LONG" };
                return Err(Error::Overflow(format!("the total of the key {key} does not fit {name}")));
            }
        }
        Ok(Pairs { keys, values })
    }
}
