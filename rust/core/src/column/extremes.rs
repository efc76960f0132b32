//! The rows with the greatest or least values of a field.
//!
//! A sample gives a bound that at least the wanted number of rows reach. One pass finds those rows, and only they are
//! sorted.

use super::Column;
use super::input::Input;
use super::select::Taking;
use crate::data_type::{DataType, Frame};
use crate::error::{Result, require};
use crate::memory::host::Scratch;
use crate::memory::{Array, Lifetime, Span};
use crate::passes::{FieldSpans, NULL_RANK, RankOf, Ranking, Reading, Selection};
use crate::transfer::call::Call;
use crate::transfer::field::{Field, device_of};

/// A sample pays only if it has at most one row in so many.
const FEWEST_ROWS_PER_SAMPLED: u64 = 4;

impl Input<'_, Frame> {
    /// Up to `count` whole rows with the greatest values in the field of this number, the greatest first, and ties in
    /// their order. The field holds numbers, decimals or times. NaN is above every number, and a null is never taken.
    /// It runs where the frame lies, and waits.
    pub fn largest(self, count: u64, field: usize) -> Result<Column<Frame>> {
        self.extreme_rows(count, field, true)
    }

    /// As [`Input::largest`], with the least first.
    pub fn smallest(self, count: u64, field: usize) -> Result<Column<Frame>> {
        self.extreme_rows(count, field, false)
    }

    fn extreme_rows(self, count: u64, index: usize, descending: bool) -> Result<Column<Frame>> {
        let (field, fields) = (self.fields_at(&[index])?[0], self.fields());
        require!(
            field.data_type.reading() != Reading::Bytes && field.data_type != DataType::Boolean,
            "{} is of type {}, and rows are ranked only by numbers, decimals and times",
            self.label(index),
            field.data_type
        );
        let call = &Call::new(&device_of(&fields), &fields, None)?;
        let order = Order { call, field, descending };
        call.and_wait(|_| {
            let rows =
                if count == 0 || self.is_empty() { Array::empty(4) } else { order.sorted(order.candidates(count)?)? };
            self.take_rows(call, rows.span().slice(0, count.min(rows.span().len())), None)
        })
    }
}

/// The order of a field with at least one row.
#[derive(Clone, Copy)]
struct Order<'a> {
    call: &'a Call,
    field: Field<'a>,
    descending: bool,
}

impl Order<'_> {
    fn ranking(self, values: FieldSpans<'_>, of: RankOf) -> Ranking<'_> {
        Ranking { values, reading: self.field.data_type.reading(), of, descending: self.descending }
    }

    fn ranks_of(self, rows: Span, of: RankOf) -> Result<Array> {
        let (values, ranks) =
            (Taking::new(self.call, rows).field(&self.field, None)?, self.call.scratch(rows.len(), 8)?);
        self.call.and_wait(|backend| backend.rank(self.ranking(values.spans(), of), ranks.span())).map(|()| ranks)
    }

    /// The first `count` rows of the order have rounded ranks below this.
    fn bound(self, count: u64) -> Result<u64> {
        // With so many, about as many rows reach the bound as are sampled.
        let (backend, len) = (&*self.call.backend, self.field.len());
        let sampled = len.saturating_mul(count).isqrt();
        if sampled > len / FEWEST_ROWS_PER_SAMPLED || sampled < count {
            return Ok(NULL_RANK);
        }
        let (mut spread, rows) = (Scratch::<u64>::new(sampled as usize)?, self.call.scratch(sampled, 8)?);
        spread.iter_mut().zip(0..).for_each(|(row, at)| *row = (at * u128::from(len) / u128::from(sampled)) as u64);
        self.call.and_wait(|backend| backend.copy(rows.span(), Span::of(&spread)))?;
        let mut ranks = backend.to_vec::<u64>(self.ranks_of(rows.span(), RankOf::Rounded)?.span())?;
        Ok(ranks.select_nth_unstable(count as usize - 1).1.saturating_add(1))
    }

    /// Some rows without a null, ascending, among which are the first `count` of the order.
    fn candidates(self, count: u64) -> Result<Array> {
        let bound = self.bound(count)?;
        let flags =
            self.call.answers_of(&[self.field], DataType::Boolean, Lifetime::Scratch, |backend, chunk, flags| {
                backend.flag_ranks_below(self.ranking(chunk[0], RankOf::Rounded), bound, flags)
            })?;
        let (backend, width) = (&*self.call.backend, flags.span().row_number_width());
        if let Some(rows) = backend.select(flags.span(), Selection::AtLeast(1), width)? {
            return Ok(rows);
        }
        let all = self.call.scratch(self.field.len(), width)?;
        backend.count_up(0, all.span()).map(|()| all)
    }

    fn sorted(self, mut rows: Array) -> Result<Array> {
        let (data_type, len) = (self.field.data_type, rows.span().len());
        let is_rounded_exactly = data_type.width() <= 4 || data_type.reading() == Reading::Float;
        let parts = if is_rounded_exactly { &[RankOf::Rounded][..] } else { &[RankOf::LowWord, RankOf::HighWord] };
        for &part in parts.iter().filter(|_| len > 1) {
            let (ranks, sorted) = (self.ranks_of(rows.span(), part)?, self.call.scratch(len, rows.width)?);
            self.call.backend.sort(ranks.span(), rows.span(), self.call.scratch(len, 8)?.span(), sorted.span())?;
            rows = sorted;
        }
        Ok(rows)
    }
}
