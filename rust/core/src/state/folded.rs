//! The state that is nothing but cells, into which one [`Fold`] takes the rows.

use super::cells::Cells;
use super::stored::{column_of, columns_of, overwrite, restore_values, restore_words, words};
use super::{Chunk, Commit, Other, Results, Source, State};
use crate::column::arrays::FieldArrays;
use crate::data_type::DataType;
use crate::error::Result;
use crate::memory::Span;
use crate::passes::{Backend, FieldSpans, Fold, Merging, Outcome, UNIT_EXPONENTS};

pub struct Folded {
    source: Source,
    fold: Fold,
    pub(super) cells: Vec<Cells>,
}

impl Folded {
    /// A new id's cell has these words.
    pub(super) fn new(source: Source, fold: Fold, initial: &[u64]) -> Folded {
        Folded { source, fold, cells: initial.iter().map(|&bits| Cells::new(8, bits)).collect() }
    }

    pub(super) fn copied(&self, backend: &dyn Backend, ids: Option<Span>) -> Result<Folded> {
        Ok(Folded { cells: Cells::copy_all(&self.cells, backend, ids)?, ..*self })
    }
}

impl State for Folded {
    fn cells(&self) -> &[Cells] {
        &self.cells
    }

    fn cells_mut(&mut self) -> &mut [Cells] {
        &mut self.cells
    }

    fn prepare_rows<'a>(&'a mut self, backend: &'a dyn Backend, chunk: Chunk<'a>) -> Result<Commit<'a>> {
        Ok(Box::new(move || backend.fold(chunk.values(self.source), self.fold, &Cells::spans(&self.cells))))
    }

    fn prepare_merge<'a>(&'a mut self, backend: &'a dyn Backend, other: Other<'a>) -> Result<Commit<'a>> {
        Ok(Box::new(move || {
            let (cells, counts) = (&Cells::spans(other.state.cells()), other.counts.of(Some(self.source)));
            backend.merge_cells(Merging { ids: other.ids, cells, counts }, self.fold, &Cells::spans(&self.cells))
        }))
    }

    fn copy(&self, backend: &dyn Backend, ids: Option<Span>) -> Result<Box<dyn State>> {
        Ok(Box::new(self.copied(backend, ids)?))
    }

    fn stored(&self, results: &Results, _: u64) -> Result<Vec<FieldArrays>> {
        let (backend, Source { data_type, .. }) = (results.backend, self.source);
        let values = |outcome| Ok(vec![results.of_cells(outcome, &[&self.cells], Some(self.source), data_type)?]);
        match self.fold {
            Fold::Least => values(Outcome::Least(data_type.reading())),
            Fold::Greatest => values(Outcome::Greatest(data_type.reading())),
            Fold::IntegerSum | Fold::IntegerSquares => columns_of(backend, DataType::Long, &self.cells),
            Fold::FloatSum => columns_of(backend, DataType::Double, &self.cells),
            Fold::Distances => {
                let (ranges, floats) = self.cells.split_last().expect("it has six words");
                let exponents =
                    words(ranges.span()).iter().map(|&range| UNIT_EXPONENTS[range as usize].cast_unsigned());
                let mut table = columns_of(backend, DataType::Double, floats)?;
                table.push(column_of(backend, DataType::Long, exponents)?);
                Ok(table)
            }
        }
    }

    fn restore(&mut self, backend: &dyn Backend, table: &[FieldSpans]) -> Result<bool> {
        if matches!(self.fold, Fold::Least | Fold::Greatest) {
            return restore_values(self.source, self, backend, table[0]);
        }
        if !restore_words(&mut self.cells, table) {
            return Ok(false);
        }
        if let (Fold::Distances, [.., ranges], [.., exponents]) = (self.fold, &mut self.cells[..], table) {
            let range = |exponent: &u64| UNIT_EXPONENTS.iter().position(|known| known.cast_unsigned() == *exponent);
            let exponents = words(exponents.elements);
            overwrite(ranges, exponents.iter().map(|exponent| range(exponent).unwrap_or(0) as u64));
            return Ok(exponents.iter().all(|exponent| range(exponent).is_some()));
        }
        Ok(true)
    }
}
