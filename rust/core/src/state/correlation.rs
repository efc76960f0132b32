//! Pearson's correlation of two fields, from each id's [`Comoments`].

use super::cells::Cells;
use super::count::MOST_STORED_ROWS;
use super::stored::{column_of, is_complete, words};
use super::{Chunk, Commit, Finish, Other, Results, Source, State, States};
use crate::backends::cpu::{elements, elements_mut};
use crate::column::arrays::FieldArrays;
use crate::data_type::DataType;
use crate::error::Result;
use crate::memory::Span;
use crate::passes::{Backend, Comoments, FieldSpans, PairedValues, Reading, UNIT_EXPONENTS};

const CELL_WORDS: usize = size_of::<Comoments>() / 8;

pub fn correlation(states: &mut States, sources: [Source; 2]) -> Result<Finish> {
    let cells = Cells::new(size_of::<Comoments>() as u32, 0);
    let both_fields = sources[0].field | sources[1].field << 32;
    let handle = states.keep_as(("comoments", both_fields), || Ok(Correlation { sources, cells }))?;
    Ok(Box::new(move |results| {
        let column = results.nullable_doubles()?;
        if results.states.ids() > 0 {
            results.backend.correlations(results.states.get(handle).cells.span(), column.spans())?;
        }
        column.finished(results.backend)
    }))
}

struct Correlation {
    sources: [Source; 2],
    cells: Cells,
}

impl Correlation {
    fn readings(&self) -> [Reading; 2] {
        self.sources.map(|source| source.data_type.reading())
    }

    /// The type of each word of a cell.
    fn word_types(&self) -> Vec<DataType> {
        use DataType::{Double, Long};
        let axis = |reading| [if reading == Reading::Float { Double } else { Long }, Long, Double, Double, Long];
        [Long].into_iter().chain(self.readings().into_iter().flat_map(axis)).chain([Double]).collect()
    }
}

impl State for Correlation {
    fn cells(&self) -> &[Cells] {
        std::slice::from_ref(&self.cells)
    }

    fn cells_mut(&mut self) -> &mut [Cells] {
        std::slice::from_mut(&mut self.cells)
    }

    fn prepare_rows<'a>(&'a mut self, backend: &'a dyn Backend, chunk: Chunk<'a>) -> Result<Commit<'a>> {
        let fields = self.sources.map(|source| chunk.fields[source.field]);
        backend.prepare_comoments(PairedValues { ids: chunk.ids, fields, readings: self.readings() }, self.cells.span())
    }

    fn prepare_merge<'a>(&'a mut self, backend: &'a dyn Backend, other: Other<'a>) -> Result<Commit<'a>> {
        let theirs = other.state::<Self>().cells.span();
        Ok(Box::new(move || backend.merge_comoments(other.ids, theirs, self.readings(), self.cells.span())))
    }

    fn copy(&self, backend: &dyn Backend, ids: Option<Span>) -> Result<Box<dyn State>> {
        Ok(Box::new(Correlation { cells: self.cells.copy(backend, ids)?, ..*self }))
    }

    /// Each word of the cells is a column.
    fn stored(&self, results: &Results, _: u64) -> Result<Vec<FieldArrays>> {
        // SAFETY: they lie on the host, and do not change while the state is borrowed.
        let cells = unsafe { elements::<[u64; CELL_WORDS]>(self.cells.span()) };
        let column = |(word, data_type)| column_of(results.backend, data_type, cells.iter().map(|cell| cell[word]));
        self.word_types().into_iter().enumerate().map(column).collect()
    }

    fn restore(&mut self, _: &dyn Backend, table: &[FieldSpans]) -> Result<bool> {
        if !is_complete(table, &self.cells) {
            return Ok(false);
        }
        // SAFETY: they lie on the host, and are borrowed mutably.
        let cells = unsafe { elements_mut::<Comoments>(self.cells.span()) };
        for (id, cell) in cells.iter_mut().enumerate() {
            *cell = bytemuck::cast::<[u64; CELL_WORDS], _>(std::array::from_fn(|word| words(table[word].elements)[id]));
        }
        let has_known_units = |cell: &Comoments| cell.axes.iter().all(|axis| UNIT_EXPONENTS.contains(&axis.exponent));
        Ok(cells.iter().all(|cell| cell.rows < MOST_STORED_ROWS && has_known_units(cell)))
    }
}
