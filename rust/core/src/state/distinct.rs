//! The number of distinct values. Each pair of an id and a value is kept once, and a new pair adds one to its id's count.

use super::cells::Cells;
use super::count::add_ones;
use super::stored::{add_as_rows, column_of, words};
use super::{Chunk, Commit, Finish, Other, Overlap, Results, Source, State, States};
use crate::backends::cpu::elements;
use crate::column::arrays::FieldArrays;
use crate::data_type::DataType;
use crate::error::Result;
use crate::keys::{KeyIds, KeysMark, NO_ID};
use crate::memory::host::Scratch;
use crate::memory::{Lifetime, Span};
use crate::passes::{Backend, FieldSpans, Fold, Merging, Selection, ValueCounts};

pub fn count_distinct(states: &mut States, backend: &dyn Backend, source: Source) -> Result<Finish> {
    let distinct = states.keep("distinct", source, || Distinct::without_pairs(backend, source, Cells::new(8, 0)))?;
    Ok(Box::new(move |results| {
        FieldArrays::taken(results.backend, DataType::Long, results.states.get(distinct).counts.span().into(), None)
    }))
}

struct Distinct {
    source: Source,
    counts: Cells,
    pairs: KeyIds,
    /// The pairs before a change that is not committed yet.
    before_change: Option<KeysMark>,
}

impl Distinct {
    fn without_pairs(backend: &dyn Backend, source: Source, counts: Cells) -> Result<Distinct> {
        let pairs = KeyIds::new(backend, [DataType::Int, source.data_type].into_iter())?;
        Ok(Distinct { source, counts, pairs, before_change: None })
    }

    /// The pairs' ids, and their values.
    fn ids_and_values(&self) -> (Span<'_>, FieldSpans<'_>) {
        let fields = self.pairs.stored();
        (fields[0].elements, fields[1])
    }

    /// Adds the pairs. The commit counts the new ones.
    fn prepare<'a>(
        &'a mut self,
        backend: &'a dyn Backend,
        pairs: [FieldSpans; 2],
        in_order: bool,
    ) -> Result<Commit<'a>> {
        let known = self.pairs.len();
        self.before_change = Some(self.pairs.mark());
        self.pairs.add_all(backend, &pairs)?;
        let new = self.pairs.len() - known;
        let has_value = match self.ids_and_values().1.nulls.filter(|_| new > 0) {
            Some(nulls) => {
                let ones = backend.array(new, 1, Lifetime::Scratch)?;
                backend.fill(ones.span(), 1)?;
                backend.fill_flagged(nulls.skip(known), 0, ones.span())?;
                Some(ones)
            }
            None => None,
        };
        Ok(Box::new(move || {
            self.before_change = None;
            let flags = has_value.as_ref().map(|flags| flags.span().into());
            if new == 0 {
                Ok(())
            } else {
                add_ones(backend, self.ids_and_values().0.skip(known), in_order, flags, &self.counts)
            }
        }))
    }
}

impl State for Distinct {
    fn cells(&self) -> &[Cells] {
        std::slice::from_ref(&self.counts)
    }

    fn cells_mut(&mut self) -> &mut [Cells] {
        std::slice::from_mut(&mut self.counts)
    }

    fn values_mut(&mut self) -> &mut [FieldArrays] {
        self.pairs.stored_mut()
    }

    fn other_ids(&self) -> u64 {
        self.pairs.len()
    }

    fn other_bytes(&self) -> u64 {
        self.pairs.bytes()
    }

    fn prepare_rows<'a>(&'a mut self, backend: &'a dyn Backend, chunk: Chunk<'a>) -> Result<Commit<'a>> {
        self.prepare(backend, [chunk.ids.into(), chunk.fields[self.source.field]], chunk.in_order)
    }

    fn prepare_merge<'a>(&'a mut self, backend: &'a dyn Backend, other: Other<'a>) -> Result<Commit<'a>> {
        let theirs = other.state::<Self>();
        if other.overlap == Overlap::NoCommonValues {
            return Ok(Box::new(move || {
                let merging =
                    Merging { ids: other.ids, cells: &[theirs.counts.span()], counts: ValueCounts::default() };
                backend.merge_cells(merging, Fold::IntegerSum, &[self.counts.span()])
            }));
        }
        let (their_ids, values) = theirs.ids_and_values();
        self.prepare(backend, [backend.gathered(other.ids, their_ids)?.span().into(), values], false)
    }

    fn abandon(&mut self, _: &dyn Backend) -> Result<()> {
        if let Some(mark) = self.before_change.take() {
            self.pairs.roll_back(&mark);
        }
        Ok(())
    }

    fn copy(&self, backend: &dyn Backend, ids: Option<Span>) -> Result<Box<dyn State>> {
        let mut copy = Distinct::without_pairs(backend, self.source, self.counts.copy(backend, ids)?)?;
        let (pair_ids, values) = self.ids_and_values();
        match ids {
            None => copy.pairs.append_new(backend, &[pair_ids.into(), values], None)?,
            Some(kept_ids) if kept_ids.len() > 0 && pair_ids.len() > 0 => {
                let new_id_of = backend.array(self.counts.span().len(), 4, Lifetime::Scratch)?;
                backend.fill(new_id_of.span(), NO_ID)?;
                backend.scatter(backend.row_numbers(kept_ids.len())?.span(), kept_ids, new_id_of.span())?;
                let new_ids = backend.gathered(new_id_of.span(), pair_ids)?;
                let kept = backend.select(new_ids.span(), Selection::Below(NO_ID), 4)?;
                copy.pairs.append_new(
                    backend,
                    &[new_ids.span().into(), values],
                    kept.as_ref().map(|rows| rows.span()),
                )?;
            }
            Some(_) => {}
        }
        Ok(Box::new(copy))
    }

    /// Its table has a row for each pair.
    fn stored(&self, results: &Results, first_id: u64) -> Result<Vec<FieldArrays>> {
        let (backend, (ids, values)) = (results.backend, self.ids_and_values());
        // SAFETY: they lie on the host, and do not change while the state is borrowed.
        let ids = unsafe { elements::<u32>(ids) }.iter().map(|&id| first_id + u64::from(id));
        Ok(vec![
            column_of(backend, DataType::Long, ids)?,
            FieldArrays::taken(backend, self.source.data_type, values, None)?,
        ])
    }

    fn restore(&mut self, backend: &dyn Backend, table: &[FieldSpans]) -> Result<bool> {
        let (stored_ids, values) = (words(table[0].elements), table[1]);
        if table[0].nulls.is_some() || stored_ids.iter().any(|&id| id >= self.counts.span().len()) {
            return Ok(false);
        }
        let mut ids = Scratch::<u32>::new(stored_ids.len())?;
        ids.iter_mut().zip(stored_ids).for_each(|(id, &stored)| *id = stored as u32);
        add_as_rows(self.source, self, backend, Span::of(&ids), values)?;
        Ok(self.pairs.len() == values.len())
    }
}
