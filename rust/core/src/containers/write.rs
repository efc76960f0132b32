//! One call that writes pairs to a map or a set, chunk by chunk.

use super::admission::NewKeys;
use super::exact_sum::Totals;
use super::typed_table::{Inserted, TypedTable};
use crate::column::operand::Operand;
use crate::error::Result;
use crate::memory::Span;
use crate::table::backend::Backend;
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
    rule: Rule,
    exact: Option<Summand>,
    /// From the first chunk whose plain sum may be wrong, the rows go here, and reach the table at the end.
    totals: Option<Totals>,
    /// After the chunk at hand.
    rows_left: u64,
    refused_rows: u64,
}

impl TypedTable {
    /// Writes the rows under `rule`. With `exact` that is a sum, which must not wrap or lose precision.
    pub fn write(&mut self, keys: Operand, values: Given, rule: Rule, exact: Option<Summand>) -> Result<Inserted> {
        let (keys, before) = (self.keys(keys)?, self.table.len());
        let mut write = Write { rule, exact, totals: None, rows_left: keys.len(), refused_rows: 0 };
        match values {
            Given::Column(values) => {
                self.change_in_chunks([keys, values], None, |typed, backend, [keys, values], _| {
                    write.chunk(typed, backend, keys, Values::Column(values))
                })
            }
            Given::Constant(bits) => self.change_in_chunks([keys], None, |typed, backend, [keys], _| {
                write.chunk(typed, backend, keys, Values::Constant(bits))
            }),
        }?;
        Ok(self.inserted(keys, before, write.refused_rows))
    }
}

impl Write {
    /// Changes a table that has keys in one step at most, which is its last.
    fn chunk(&mut self, typed: &mut TypedTable, backend: &dyn Backend, keys: Span, values: Values) -> Result<()> {
        let batch = Batch { keys, values, rule: self.rule, duplicates: Duplicates::Allowed };
        self.rows_left -= keys.len();
        match (self.exact, &self.totals) {
            (Some(Summand::Int | Summand::Long), None) if typed.table.len() == 0 && !typed.options.fixed_capacity => {
                // An empty table is easily restored, and distinct keys then need no look at their values.
                typed.table.write(backend, batch)?;
                if typed.value_bound.confirms(backend, &typed.table, batch)? {
                    return Ok(());
                }
                typed.table.clear();
                self.start_totals(typed, backend, keys)?;
            }
            (Some(Summand::Int | Summand::Long), None) if typed.value_bound.admits(backend, &typed.table, batch)? => {}
            (Some(_), None) => self.start_totals(typed, backend, keys)?,
            _ => typed.value_bound.forget(),
        }
        if self.totals.is_none() {
            if !typed.options.fixed_capacity {
                return typed.table.write(backend, batch);
            }
            if typed.table.try_write(backend, batch)?.is_none() {
                return Ok(());
            }
        }
        let accepted = match typed.room() {
            room if room < keys.len() => NewKeys::of(backend, &typed.table, keys, room)?.accepted_rows(backend)?,
            _ => None,
        };
        let Some(rows) = accepted else { return self.accept(typed, backend, batch) };
        self.refused_rows += keys.len() - rows.span().len();
        let (keys, column) = (backend.gathered(keys, rows.span())?, values.column());
        let column = column.map(|values| backend.gathered(values, rows.span())).transpose()?;
        let values = column.as_ref().map_or(values, |column| Values::Column(column.span()));
        self.accept(typed, backend, Batch { keys: keys.span(), values, ..batch })
    }

    fn start_totals(&mut self, typed: &mut TypedTable, backend: &dyn Backend, keys: Span) -> Result<()> {
        let totals = self.exact.map(|summand| Totals::new(backend, summand, keys.width(), keys.len() + self.rows_left));
        self.totals = totals.transpose()?;
        typed.value_bound.forget();
        Ok(())
    }

    /// Takes rows, perhaps none, that a fixed capacity has room for.
    fn accept(&mut self, typed: &mut TypedTable, backend: &dyn Backend, batch: Batch) -> Result<()> {
        let (Some(summand), Some(mut totals)) = (self.exact, self.totals.take()) else {
            return typed.table.write_fitting(backend, Batch { duplicates: Duplicates::Expected, ..batch });
        };
        if batch.keys.len() > 0 {
            totals.add(backend, batch)?;
        }
        if self.rows_left == 0 {
            let sums = totals.added_to(backend, &typed.table)?;
            return typed.table.write(backend, Batch::of_distinct(&sums, Rule::Last));
        }
        self.totals = Some(totals);
        if !typed.options.fixed_capacity {
            return Ok(());
        }
        // The keys take their room now, so that the next chunk sees how much is left.
        typed
            .table
            .write_fitting(backend, Batch { values: Values::Constant(summand.zero()), rule: Rule::First, ..batch })
    }
}
