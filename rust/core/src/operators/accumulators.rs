//! What a group-by keeps for its groups, and taking a chunk of rows into that.
//!
//! A chunk is first *prepared*: all memory is taken, and nothing that a result would show changes. Committing it then
//! cannot fail. A column's nulls are counted only once it has some, and so are the rows, unless an aggregate needs them.

use super::aggregate::{Kept, Plan};
use super::cells::Cells;
use super::picks::Picks;
use crate::column::DataType;
use crate::column::arrays::FieldArrays;
use crate::error::{Error, Result};
use crate::keys::{Dictionary, KeyType, Mark};
use crate::memory::{Array, Lifetime, Pairs, Span};
use crate::table::aggregate::{Fold, GroupedValues, ValueCounts};
use crate::table::backend::Backend;
use crate::table::field::{FieldKind, FieldSpans, Reading};
use crate::table::sizing::Sizing;

pub struct Accumulators {
    /// Of the fields that are read.
    types: Vec<DataType>,
    plans: Vec<Plan>,
    all: Vec<Accumulator>,
    groups: u64,
    /// No fewer than have been added.
    rows: u64,
}

struct Accumulator {
    kept: Kept,
    state: State,
    /// For counting distinct values: each pair of a group's id and a value.
    pairs: Option<Dictionary>,
}

struct State {
    cells: Vec<Cells>,
    picks: Option<Picks>,
}

/// What an accumulator has prepared.
enum Prepared {
    Nothing,
    Picked(Pairs),
    /// A flag for the first row of each new pair.
    IsNew(Array),
}

/// A state to go back to.
pub struct Checkpoint {
    groups: u64,
    /// One for each accumulator that there was.
    pairs: Vec<Option<Mark>>,
    /// Needed only if a chunk is committed and a later one may fail.
    states: Option<Vec<State>>,
}

impl Accumulator {
    fn new(backend: &dyn Backend, kept: Kept, types: &[DataType]) -> Result<Accumulator> {
        let (mut picks, mut pairs) = (None, None);
        let initial: &[u64] = match kept {
            Kept::Rows | Kept::Nulls(_) | Kept::FloatSum(_) => &[0],
            Kept::IntegerSum(field) if types[field].width() > 8 => &[0; 3],
            Kept::IntegerSum(field) if types[field].width() > 4 => &[0; 2],
            // Until `widen_sums`.
            Kept::IntegerSum(_) => &[0],
            Kept::Distances(_) => &[0, 0, u64::MAX],
            Kept::Least(_) | Kept::Greatest(_) => &[u64::MAX],
            Kept::Picked(field, choice) => {
                picks = Some(Picks::new(backend, types[field], choice)?);
                &[]
            }
            Kept::Distinct(field) => {
                pairs = Some(Dictionary::new(
                    backend,
                    &KeyType::frame(&[DataType::Int, types[field]])?,
                    0,
                    Sizing::default(),
                )?);
                &[0]
            }
        };
        Ok(Accumulator {
            kept,
            state: State { cells: initial.iter().map(|&bits| Cells::new(8, bits)).collect(), picks },
            pairs,
        })
    }

    fn words(&self) -> Vec<Span<'_>> {
        self.state.cells.iter().map(Cells::span).collect()
    }
}

impl State {
    fn bytes(&self) -> u64 {
        self.cells.iter().map(Cells::bytes).chain(self.picks.iter().map(Picks::bytes)).sum()
    }

    fn grow(&mut self, backend: &dyn Backend, groups: u64) -> Result<()> {
        self.cells.iter_mut().try_for_each(|cells| cells.grow(backend, groups))?;
        self.picks.iter_mut().try_for_each(|picks| picks.grow(backend, groups))
    }

    fn duplicate(&self, backend: &dyn Backend) -> Result<State> {
        let cells = self.cells.iter().map(|cells| cells.duplicate(backend)).collect::<Result<_>>()?;
        Ok(State { cells, picks: self.picks.as_ref().map(|picks| picks.duplicate(backend)).transpose()? })
    }
}

/// A chunk's ids, with the values of one of its fields.
fn grouped<'a>(ids: Span<'a>, fields: &[FieldSpans<'a>], types: &[DataType], field: usize) -> GroupedValues<'a> {
    GroupedValues { ids, values: Some(fields[field]), reading: types[field].reading() }
}

/// A chunk's ids, with the value 1 for each flag that is set.
fn flagged<'a>(ids: Span<'a>, flags: Span<'a>, nulls: Option<Span<'a>>) -> GroupedValues<'a> {
    let values = Some(FieldSpans { kind: FieldKind::Flag, nulls, ..flags.into() });
    GroupedValues { ids, values, reading: Reading::Unsigned }
}

impl Accumulators {
    /// For fields of these types. With `one_group`, that group is there from the start, without a row.
    pub fn new(backend: &dyn Backend, types: Vec<DataType>, plans: Vec<Plan>, one_group: bool) -> Result<Accumulators> {
        let needs_rows = one_group || plans.iter().any(Plan::needs_rows);
        let mut new = Accumulators { types, plans: Vec::new(), all: Vec::new(), groups: one_group.into(), rows: 0 };
        plans
            .iter()
            .map(|plan| plan.kept)
            .chain(needs_rows.then_some(Kept::Rows))
            .try_for_each(|kept| new.keep(backend, kept, 0))?;
        Ok(Accumulators { plans, ..new })
    }

    pub fn types(&self) -> &[DataType] {
        &self.types
    }

    pub fn groups(&self) -> u64 {
        self.groups
    }

    pub fn bytes(&self) -> u64 {
        self.state_bytes() + self.all.iter().flat_map(|each| &each.pairs).map(Dictionary::bytes).sum::<u64>()
    }

    /// What [`Accumulators::back_up`] copies.
    pub fn state_bytes(&self) -> u64 {
        self.all.iter().map(|each| each.state.bytes()).sum()
    }

    fn find(&self, kept: Kept) -> Option<&Accumulator> {
        self.all.iter().find(|each| each.kept == kept)
    }

    /// Starts an accumulator unless there is such a one. Unless `so_far` is 0, the groups so far have that count in it.
    fn keep(&mut self, backend: &dyn Backend, kept: Kept, so_far: u64) -> Result<()> {
        if self.find(kept).is_none() {
            self.all.push(Accumulator::new(backend, kept, &self.types)?);
            let new = self.all.last_mut().expect("it has just been added");
            new.state.grow(backend, self.groups)?;
            new.words().into_iter().filter(|_| so_far > 0).try_for_each(|counts| backend.fill(counts, so_far))?;
        }
        Ok(())
    }

    /// Takes a chunk whose ids are below `groups`. After a failure, restore a checkpoint.
    pub fn add(&mut self, backend: &dyn Backend, ids: Span, fields: &[FieldSpans], groups: u64) -> Result<()> {
        let counted = self.plans.iter().filter(|plan| plan.outcome.is_some()).filter_map(|plan| plan.field);
        for field in Vec::from_iter(counted.filter(|&field| fields[field].nulls.is_some())) {
            // If rows are counted only now, it is to tell whether a group has any value. So far each has.
            self.keep(backend, Kept::Rows, 1).and_then(|()| self.keep(backend, Kept::Nulls(field), 0))?;
        }
        self.rows += ids.len();
        if self.rows > 2 * backend.tuning().batch_rows {
            self.widen_sums(backend)?;
        }
        let types = &self.types;
        let prepare = |each: &mut Accumulator| {
            each.state.grow(backend, groups)?;
            match (each.kept, &mut each.state.picks, &mut each.pairs) {
                (Kept::Picked(field, _), Some(picks), _) => {
                    picks.prepare(backend, grouped(ids, fields, types, field), groups).map(Prepared::Picked)
                }
                (Kept::Distinct(field), _, Some(pairs)) => {
                    let [pair_ids, is_new] = [4, 1].map(|width| backend.array(ids.len(), width, Lifetime::Scratch));
                    let (pair_ids, is_new) = (pair_ids?, is_new?);
                    pairs.add(backend, &[ids.into(), fields[field]], u64::MAX, pair_ids.span(), Some(is_new.span()))?;
                    Ok(Prepared::IsNew(is_new))
                }
                _ => Ok(Prepared::Nothing),
            }
        };
        let prepared = self.all.iter_mut().map(prepare).collect::<Result<Vec<_>>>()?;
        self.groups = groups;
        self.all
            .iter()
            .zip(&prepared)
            .try_for_each(|(each, prepared)| self.commit(backend, each, prepared, ids, fields))
    }

    /// One word holds any sum of 2^31 integers of 32 bits. For more rows, this gives each such sum a second.
    fn widen_sums(&mut self, backend: &dyn Backend) -> Result<()> {
        for each in
            self.all.iter_mut().filter(|each| matches!(each.kept, Kept::IntegerSum(_)) && each.state.cells.len() == 1)
        {
            let (low, mut high) = (each.state.cells[0].span(), Cells::new(8, 0));
            if low.len() > 0 {
                let is_negative = backend.array(low.len(), 1, Lifetime::Scratch)?;
                high.grow(backend, low.len())?;
                backend.flag_by_bound(low, 1 << 63, false, is_negative.span())?;
                backend.fill_flagged(is_negative.span(), u64::MAX, high.span())?;
            }
            each.state.cells.push(high);
        }
        Ok(())
    }

    fn commit(
        &self,
        backend: &dyn Backend,
        to: &Accumulator,
        prepared: &Prepared,
        ids: Span,
        fields: &[FieldSpans],
    ) -> Result<()> {
        let (words, values) = (to.words(), |field| grouped(ids, fields, &self.types, field));
        let sum = |rows| backend.accumulate(rows, Fold::IntegerSum, &words);
        match (to.kept, prepared) {
            (Kept::Rows, _) => sum(GroupedValues { ids, values: None, reading: Reading::Unsigned }),
            (Kept::Nulls(field), _) => fields[field].nulls.map_or(Ok(()), |nulls| sum(flagged(ids, nulls, None))),
            (Kept::IntegerSum(field), _) => sum(values(field)),
            (Kept::FloatSum(field), _) => backend.accumulate(values(field), Fold::FloatSum, &words),
            (Kept::Distances(field), _) => {
                [false, true].into_iter().zip(words.chunks(1)).try_for_each(|(squared, sums)| {
                    backend.accumulate(values(field), Fold::Distances { shifts: words[2], squared }, sums)
                })
            }
            (Kept::Least(field), _) => backend.accumulate(values(field), Fold::Least, &words),
            (Kept::Greatest(field), _) => backend.accumulate(values(field), Fold::Greatest, &words),
            (Kept::Distinct(field), Prepared::IsNew(flags)) => sum(flagged(ids, flags.span(), fields[field].nulls)),
            (_, Prepared::Picked(picked)) => to.state.picks.iter().try_for_each(|picks| picks.commit(backend, picked)),
            (kept, _) => unreachable!("{kept:?} has prepared something"),
        }
    }

    pub fn checkpoint(&self) -> Checkpoint {
        let pairs = self.all.iter().map(|each| each.pairs.as_ref().map(Dictionary::mark)).collect();
        Checkpoint { groups: self.groups, pairs, states: None }
    }

    /// Makes a checkpoint hold across chunks that are committed.
    pub fn back_up(&self, backend: &dyn Backend, checkpoint: &mut Checkpoint) -> Result<()> {
        if checkpoint.states.is_none() && checkpoint.groups > 0 {
            checkpoint.states = Some(self.all.iter().map(|each| each.state.duplicate(backend)).collect::<Result<_>>()?);
        }
        Ok(())
    }

    /// Never fails for lack of memory. The device must be idle.
    pub fn restore(&mut self, backend: &dyn Backend, Checkpoint { groups, pairs, states }: Checkpoint) -> Result<()> {
        self.groups = groups;
        self.all.truncate(pairs.len());
        self.all.iter_mut().zip(states.into_iter().flatten()).for_each(|(each, state)| each.state = state);
        for (each, mark) in self.all.iter_mut().zip(pairs) {
            each.state.cells.iter_mut().for_each(|cells| cells.truncate(groups));
            each.state.picks.iter_mut().for_each(|picks| picks.truncate(groups));
            each.pairs.iter_mut().zip(mark).try_for_each(|(pairs, mark)| pairs.roll_back(backend, &mark))?;
        }
        Ok(())
    }

    /// A column for each aggregate.
    pub fn results(&self, backend: &dyn Backend) -> Result<Vec<FieldArrays>> {
        self.plans.iter().map(|plan| self.result(backend, plan)).collect()
    }

    fn result(&self, backend: &dyn Backend, plan: &Plan) -> Result<FieldArrays> {
        let each = self.find(plan.kept).expect("each plan has its accumulator");
        let outcome = match (plan.outcome, &each.state.picks) {
            _ if self.groups == 0 => return FieldArrays::new(backend, plan.result_type, 0),
            (Some(outcome), _) => outcome,
            (None, Some(picks)) => return picks.result(backend),
            (None, None) => return FieldArrays::taken(backend, plan.result_type, each.words()[0].into(), None),
        };
        let count = |kept| self.find(kept).map(|each| each.words()[0]);
        let counts = ValueCounts { rows: count(Kept::Rows), nulls: plan.field.map(Kept::Nulls).and_then(count) };
        let elements = backend.array(self.groups, plan.result_type.width(), Lifetime::Kept)?;
        let mut result = FieldArrays::of(elements, plan.result_type);
        // Only the one group that is there from the start may have no row.
        if outcome.fewest_values() > u64::from(counts.nulls.is_none() && self.groups > 1) {
            result.set_nulls(backend.array(self.groups, 1, Lifetime::Kept)?);
        }
        if !backend.finish_groups(outcome, &each.words(), counts, result.spans())? {
            return Err(Error::Overflow(format!("a sum of {} does not fit the type {}", plan.label, plan.result_type)));
        }
        result.finished(backend)
    }
}
