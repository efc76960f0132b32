//! Sums and means. Integers, flags and decimals are added exactly, in so many words that no sum overflows before its
//! result is made. Floats are added as `f64`.

use super::cells::Cells;
use super::folded::Folded;
use super::stored::{column_of, words};
use super::{Chunk, Commit, Finish, Handle, Other, Results, Source, State, States};
use crate::column::arrays::FieldArrays;
use crate::data_type::{DataType, MAX_PRECISION};
use crate::error::Result;
use crate::memory::{Lifetime, Span};
use crate::passes::{Backend, FieldSpans, Fold, Outcome, Reading};

/// As a `Long`, a `Double`, or a decimal of the most digits.
pub fn sum(states: &mut States, source: Source) -> Result<Finish> {
    let result_type = match source.data_type {
        DataType::Decimal { scale, .. } => DataType::Decimal { precision: MAX_PRECISION, scale },
        DataType::Float | DataType::Double => DataType::Double,
        _ => DataType::Long,
    };
    sum_as(states, source, result_type, 0.0)
}

/// In the values' own type. A sum of negative zeros is one too, as with Java's `+`.
pub fn sum_in_own_type(states: &mut States, source: Source) -> Result<Finish> {
    sum_as(states, source, source.data_type, -0.0)
}

fn sum_as(states: &mut States, source: Source, result_type: DataType, float_zero: f64) -> Result<Finish> {
    states.counts.need_presence(source);
    if source.data_type.reading() == Reading::Float {
        let sums = float_sums(states, source, float_zero)?;
        return Ok(Box::new(move |results| {
            results.of_cells(Outcome::FloatSum, &[results.cells(sums)], Some(source), result_type)
        }));
    }
    let limit = match result_type {
        DataType::Decimal { precision, .. } => 10u128.pow(precision.into()),
        _ => 1 << (8 * result_type.width() - 1),
    };
    let sums = integer_sums(states, source)?;
    Ok(Box::new(move |results| {
        results.of_cells(Outcome::IntegerSum { limit }, &[results.cells(sums)], Some(source), result_type)
    }))
}

pub fn mean(states: &mut States, source: Source) -> Result<Finish> {
    states.counts.need_exact(Some(source));
    if source.data_type.reading() == Reading::Float {
        let sums = float_sums(states, source, 0.0)?;
        return Ok(Box::new(move |results| {
            results.of_cells(Outcome::FloatMean, &[results.cells(sums)], Some(source), DataType::Double)
        }));
    }
    let (sums, outcome) = (integer_sums(states, source)?, Outcome::IntegerMean { divisor: divisor_of(source) });
    Ok(Box::new(move |results| results.of_cells(outcome, &[results.cells(sums)], Some(source), DataType::Double)))
}

/// What a source's integers are divided by to give its numbers.
pub(super) fn divisor_of(source: Source) -> f64 {
    if let DataType::Decimal { scale, .. } = source.data_type { 10f64.powi(scale.into()) } else { 1.0 }
}

fn float_sums(states: &mut States, source: Source, zero: f64) -> Result<Handle<Folded>> {
    states.keep("sum", source, || Ok(Folded::new(source, Fold::FloatSum, &[zero.to_bits()])))
}

pub(super) fn integer_sums(states: &mut States, source: Source) -> Result<Handle<IntegerSums>> {
    let cell_words = source.data_type.width() as usize / 8 + 1;
    states.keep("sum", source, || {
        Ok(IntegerSums { folded: Folded::new(source, Fold::IntegerSum, &[0; 3][..cell_words]), rows: 0 })
    })
}

/// Values of up to four bytes start with sums of one word, which is faster. That holds the sum of 2^31 of them, and for
/// more rows the sums get a second word.
pub struct IntegerSums {
    folded: Folded,
    /// No fewer than have been added.
    rows: u64,
}

impl IntegerSums {
    fn make_room_for(&mut self, backend: &dyn Backend, rows: u64) -> Result<()> {
        self.rows = self.rows.saturating_add(rows);
        let [low] = &self.folded.cells[..] else { return Ok(()) };
        // A batch has at most 2^30 rows, and far fewer in tests.
        if self.rows <= 2 * backend.tuning().batch_rows {
            return Ok(());
        }
        let (ids, mut high) = (low.span().len(), Cells::new(8, 0));
        let is_negative = backend.array(ids, 1, Lifetime::Scratch)?;
        high.grow(backend, ids)?;
        if ids > 0 {
            backend.flag_by_bound(low.span(), 1 << 63, false, is_negative.span())?;
            backend.fill_flagged(is_negative.span(), u64::MAX, high.span())?;
        }
        self.folded.cells.push(high);
        Ok(())
    }
}

impl State for IntegerSums {
    fn cells(&self) -> &[Cells] {
        &self.folded.cells
    }

    fn cells_mut(&mut self) -> &mut [Cells] {
        &mut self.folded.cells
    }

    fn prepare_rows<'a>(&'a mut self, backend: &'a dyn Backend, chunk: Chunk<'a>) -> Result<Commit<'a>> {
        self.make_room_for(backend, chunk.ids.len())?;
        self.folded.prepare_rows(backend, chunk)
    }

    fn prepare_merge<'a>(&'a mut self, backend: &'a dyn Backend, other: Other<'a>) -> Result<Commit<'a>> {
        self.make_room_for(backend, other.state::<Self>().rows)?;
        self.folded.prepare_merge(backend, other)
    }

    fn copy(&self, backend: &dyn Backend, ids: Option<Span>) -> Result<Box<dyn State>> {
        Ok(Box::new(IntegerSums { folded: self.folded.copied(backend, ids)?, ..*self }))
    }

    /// It always has at least two words.
    fn stored(&self, results: &Results, first_id: u64) -> Result<Vec<FieldArrays>> {
        let mut table = self.folded.stored(results, first_id)?;
        if let [low] = &self.folded.cells[..] {
            let signs = words(low.span()).iter().map(|word| (word.cast_signed() >> 63).cast_unsigned());
            table.push(column_of(results.backend, DataType::Long, signs)?);
        }
        Ok(table)
    }

    fn restore(&mut self, backend: &dyn Backend, table: &[FieldSpans]) -> Result<bool> {
        self.make_room_for(backend, u64::MAX)?;
        self.folded.restore(backend, table)
    }
}
