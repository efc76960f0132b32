//! Exact quantiles. Every value is kept with its id, as the rank of its `f64`, and they are ordered only for a result.

use super::cells::Cells;
use super::logged::{Renumbered, restored_ids, stored_ids};
use super::stored::{column_of, words};
use super::sum::divisor_of;
use super::{Chunk, Commit, Finish, Other, Results, Source, State, States};
use crate::backends::cpu::float_of_rank;
use crate::column::arrays::{FieldArrays, Size};
use crate::data_type::DataType;
use crate::error::Result;
use crate::memory::{Array, Lifetime, Span, chunks};
use crate::passes::{Backend, FieldSpans, GroupedRanks, NULL_RANK, RankOf, Ranking, Reading, Selection};

/// An id and a rank.
pub const BYTES_PER_VALUE: u64 = 12;

/// `share` is from 0 to 1. All quantiles of a field come from one ordering of its values.
pub fn quantile(states: &mut States, backend: &dyn Backend, source: Source, share: f64) -> Result<Finish> {
    let handle = states.keep("values", source, || AllValues::new(backend, source, Cells::new(0, 0), Vec::new()))?;
    let shares = &mut states.get_mut(handle).shares;
    let turn = shares.len();
    shares.push(share);
    Ok(Box::new(move |results| {
        let mut made = results.made_ahead.borrow_mut();
        if turn == 0 {
            let columns = results.states.get(handle).quantiles(results)?;
            made.extend(columns.into_iter().enumerate().map(|(turn, column)| ((source.field, turn), column)));
        }
        made.remove(&(source.field, turn)).expect("the field's first quantile has made it").finished(results.backend)
    }))
}

struct AllValues {
    source: Source,
    /// It only counts the ids.
    id_count: Cells,
    shares: Vec<f64>,
    /// The ids, and the ranks.
    log: [FieldArrays; 2],
    /// Any further rows of the log belong to a change that is not committed yet.
    committed: u64,
}

impl AllValues {
    fn new(backend: &dyn Backend, source: Source, id_count: Cells, shares: Vec<f64>) -> Result<AllValues> {
        let log = [FieldArrays::new(backend, DataType::Int, 0)?, FieldArrays::new(backend, DataType::ULong, 0)?];
        Ok(AllValues { source, id_count, shares, log, committed: 0 })
    }

    fn ids_and_ranks(&self) -> [Span<'_>; 2] {
        self.log.each_ref().map(|column| column.spans().elements)
    }

    /// Appends some rows of ids and ranks, or all.
    fn prepare(&mut self, backend: &dyn Backend, new: [Span; 2], rows: Option<Span>) -> Result<Commit<'_>> {
        for (column, new) in self.log.iter_mut().zip(new) {
            column.append(backend, new.into(), rows)?;
        }
        Ok(Box::new(move || {
            self.committed = self.log[0].size().rows;
            Ok(())
        }))
    }

    fn quantiles(&self, results: &Results) -> Result<Vec<FieldArrays>> {
        let columns = self.shares.iter().map(|_| results.nullable_doubles()).collect::<Result<Vec<_>>>()?;
        if results.states.ids() > 0 {
            let [ids, ranks] = self.ids_and_ranks();
            let outs = Vec::from_iter(self.shares.iter().copied().zip(columns.iter().map(FieldArrays::spans)));
            results.backend.quantiles(GroupedRanks { ids, ranks, divisor: divisor_of(self.source) }, &outs)?;
        }
        Ok(columns)
    }

    fn prepare_values(
        &mut self,
        backend: &dyn Backend,
        ids: Span,
        values: FieldSpans,
        reading: Reading,
    ) -> Result<Commit<'_>> {
        let ranks = backend.array(ids.len(), 8, Lifetime::Scratch)?;
        backend.rank(Ranking { values, reading, of: RankOf::Rounded, descending: false }, ranks.span())?;
        let with_values = match values.nulls {
            Some(_) => backend.select(ranks.span(), Selection::Below(NULL_RANK), 4)?,
            None => None,
        };
        self.prepare(backend, [ids, ranks.span()], with_values.as_ref().map(Array::span))
    }
}

impl State for AllValues {
    fn cells(&self) -> &[Cells] {
        std::slice::from_ref(&self.id_count)
    }

    fn cells_mut(&mut self) -> &mut [Cells] {
        std::slice::from_mut(&mut self.id_count)
    }

    fn values_mut(&mut self) -> &mut [FieldArrays] {
        &mut self.log
    }

    fn other_bytes(&self) -> u64 {
        self.log.iter().map(FieldArrays::bytes).sum()
    }

    fn prepare_rows<'a>(&'a mut self, backend: &'a dyn Backend, chunk: Chunk<'a>) -> Result<Commit<'a>> {
        self.prepare_values(backend, chunk.ids, chunk.fields[self.source.field], self.source.data_type.reading())
    }

    fn prepare_merge<'a>(&'a mut self, backend: &'a dyn Backend, other: Other<'a>) -> Result<Commit<'a>> {
        let [their_ids, ranks] = other.state::<Self>().ids_and_ranks();
        self.prepare(backend, [backend.gathered(other.ids, their_ids)?.span(), ranks], None)
    }

    fn abandon(&mut self, _: &dyn Backend) -> Result<()> {
        self.log.iter_mut().for_each(|column| column.truncate(Size { rows: self.committed, heap_words: 0 }));
        Ok(())
    }

    fn copy(&self, backend: &dyn Backend, ids: Option<Span>) -> Result<Box<dyn State>> {
        let mut copy = AllValues::new(backend, self.source, self.id_count.copy(backend, ids)?, self.shares.clone())?;
        let [row_ids, ranks] = self.ids_and_ranks();
        match ids.map(|kept| Renumbered::of(backend, row_ids, self.id_count.span().len(), kept)).transpose()? {
            None => copy.prepare(backend, [row_ids, ranks], None)?()?,
            Some(Some(new)) => copy.prepare(backend, [new.ids.span(), ranks], new.kept_rows())?()?,
            Some(None) => {}
        }
        Ok(Box::new(copy))
    }

    /// Its table has a row for each value.
    fn stored(&self, results: &Results, first_id: u64) -> Result<Vec<FieldArrays>> {
        let [ids, ranks] = self.ids_and_ranks();
        let values = words(ranks).iter().map(|&rank| float_of_rank(rank).to_bits());
        Ok(vec![stored_ids(results.backend, ids, first_id)?, column_of(results.backend, DataType::Double, values)?])
    }

    fn restore(&mut self, backend: &dyn Backend, table: &[FieldSpans]) -> Result<bool> {
        let Some(ids) = restored_ids(table[0], self.id_count.span().len())? else { return Ok(false) };
        for (from, len) in chunks(table[1].len(), backend.tuning().batch_rows) {
            let (ids, values) = (Span::of(&ids).slice(from, len), table[1].slice(from, len));
            self.prepare_values(backend, ids, values, Reading::Float).and_then(|commit| commit())?;
        }
        Ok(table[1].nulls.is_none())
    }
}
