//! The number of distinct values. Each pair of an id and a value is kept once, and a new pair adds one to its id's count.

use super::cells::Cells;
use super::count::add_ones;
use super::logged::{Renumbered, restored_ids, stored_ids};
use super::stored::add_as_rows;
use super::{Chunk, Commit, Finish, Other, Overlap, Results, Source, State, States};
use crate::column::arrays::FieldArrays;
use crate::data_type::DataType;
use crate::error::Result;
use crate::keys::{KeyIds, KeysMark};
use crate::memory::{Lifetime, Span};
use crate::passes::{Backend, FieldSpans, Fold, Merging, ValueCounts};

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
        match ids.map(|kept| Renumbered::of(backend, pair_ids, self.counts.span().len(), kept)).transpose()? {
            None => copy.pairs.append_new(backend, &[pair_ids.into(), values], None)?,
            Some(Some(new)) => copy.pairs.append_new(backend, &[new.ids.span().into(), values], new.kept_rows())?,
            Some(None) => {}
        }
        Ok(Box::new(copy))
    }

    /// Its table has a row for each pair.
    fn stored(&self, results: &Results, first_id: u64) -> Result<Vec<FieldArrays>> {
        let (backend, (ids, values)) = (results.backend, self.ids_and_values());
        Ok(vec![stored_ids(backend, ids, first_id)?, FieldArrays::taken(backend, self.source.data_type, values, None)?])
    }

    fn restore(&mut self, backend: &dyn Backend, table: &[FieldSpans]) -> Result<bool> {
        let Some(ids) = restored_ids(table[0], self.counts.span().len())? else { return Ok(false) };
        add_as_rows(self.source, self, backend, Span::of(&ids), table[1])?;
        Ok(self.pairs.len() == table[1].len())
    }
}
