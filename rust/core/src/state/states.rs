//! All the states of one map or group-by, which change together.

use std::any::Any;
use std::collections::{BTreeMap, HashMap};
use std::marker::PhantomData;

use super::cells::Cells;
use super::count::Counts;
use super::{Chunk, Commit, MadeAhead, Other, Overlap, Results, Source, State};
use crate::column::arrays::FieldArrays;
use crate::error::Result;
use crate::memory::Span;
use crate::passes::{Backend, FieldSpans};
use crate::transfer::moving::Moving;

/// A state's name, and its field.
pub type TableName = (&'static str, usize);
const COUNTS_TABLE: TableName = ("counts", 0);

#[derive(Default)]
pub struct States {
    pub(super) counts: Counts,
    others: Vec<Box<dyn State>>,
    /// The place among the `others` of each state, by its name and its field.
    places: HashMap<TableName, usize>,
    ids: u64,
}

/// Names one of the [`States`], and the same one in any copy of them.
pub struct Handle<S>(usize, PhantomData<fn() -> S>);

impl<S> Clone for Handle<S> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<S> Copy for Handle<S> {}

/// What a change that fails goes back to.
pub struct Checkpoint {
    ids: u64,
    backup: Option<States>,
}

impl States {
    /// Keeps a new state, unless one of this name has this source already. There must be no ids yet.
    pub(super) fn keep<S: State>(
        &mut self,
        name: &'static str,
        source: Source,
        new: impl FnOnce() -> Result<S>,
    ) -> Result<Handle<S>> {
        self.keep_as((name, source.field), new)
    }

    pub(super) fn keep_as<S: State>(&mut self, name: TableName, new: impl FnOnce() -> Result<S>) -> Result<Handle<S>> {
        if !self.places.contains_key(&name) {
            self.others.push(Box::new(new()?));
            self.places.insert(name, self.others.len() - 1);
        }
        Ok(Handle(self.places[&name], PhantomData))
    }

    pub fn get<S: State>(&self, handle: Handle<S>) -> &S {
        (&*self.others[handle.0] as &dyn Any).downcast_ref().expect("a handle knows its kind")
    }

    pub fn get_mut<S: State>(&mut self, handle: Handle<S>) -> &mut S {
        (&mut *self.others[handle.0] as &mut dyn Any).downcast_mut().expect("a handle knows its kind")
    }

    fn all(&self) -> impl Iterator<Item = &dyn State> {
        [&self.counts as &dyn State].into_iter().chain(self.others.iter().map(|state| &**state))
    }

    fn all_mut(&mut self) -> impl Iterator<Item = &mut dyn State> {
        [&mut self.counts as &mut dyn State].into_iter().chain(self.others.iter_mut().map(|state| &mut **state))
    }

    fn all_cells_mut(&mut self) -> impl Iterator<Item = &mut Cells> {
        self.all_mut().flat_map(State::cells_mut)
    }

    /// How many ids there are.
    pub fn ids(&self) -> u64 {
        self.ids
    }

    pub fn bytes(&self) -> u64 {
        self.all().map(|state| state.cells().iter().map(Cells::bytes).sum::<u64>() + state.other_bytes()).sum()
    }

    /// The bytes of one id's cells.
    pub fn cell_bytes(&self) -> u64 {
        self.all().flat_map(State::cells).map(|cells| u64::from(cells.span().width())).sum()
    }

    /// Makes room for this many ids.
    pub fn reserve(&mut self, backend: &dyn Backend, ids: u64) -> Result<()> {
        self.all_cells_mut().try_for_each(|cells| cells.reserve(backend, ids))
    }

    /// Starts the new ids below this number. After a failure, go back.
    pub fn grow(&mut self, backend: &dyn Backend, ids: u64) -> Result<()> {
        self.all_cells_mut().try_for_each(|cells| cells.grow(backend, ids))?;
        self.ids = ids;
        Ok(())
    }

    /// Forgets the ids from this number on, and keeps their memory.
    pub fn truncate(&mut self, ids: u64) {
        self.all_cells_mut().for_each(|cells| cells.truncate(ids));
        self.ids = ids;
    }

    /// Takes rows whose ids are below `ids`. After a failure, go back.
    pub fn add(&mut self, backend: &dyn Backend, chunk: Chunk, ids: u64) -> Result<()> {
        self.counts.start_counting(backend, self.ids, |field| chunk.nulls(field).is_some())?;
        self.grow(backend, ids)?;
        commit_all(self.all_mut().map(|state| state.prepare_rows(backend, chunk)))
    }

    /// Takes in states of the same kinds and sources. `our_ids` has an id below `ids` for each of theirs. After a failure,
    /// go back.
    pub fn merge(
        &mut self,
        backend: &dyn Backend,
        other: &States,
        our_ids: Span,
        ids: u64,
        overlap: Overlap,
    ) -> Result<()> {
        if other.ids == 0 {
            return Ok(());
        }
        self.counts.start_counting(backend, self.ids, |field| other.counts.has_nulls(field))?;
        self.grow(backend, ids)?;
        let pairs = self.all_mut().zip(other.all());
        commit_all(pairs.map(|(ours, state)| {
            ours.prepare_merge(backend, Other { ids: our_ids, state, counts: &other.counts, overlap })
        }))
    }

    /// A copy without spare memory. With `ids`, it has only those, numbered from 0.
    pub fn copy(&self, backend: &dyn Backend, ids: Option<Span>) -> Result<States> {
        Ok(States {
            counts: self.counts.copied(backend, ids)?,
            others: self.others.iter().map(|state| state.copy(backend, ids)).collect::<Result<_>>()?,
            places: self.places.clone(),
            ids: ids.map_or(self.ids, Span::len),
        })
    }

    /// Moves a copy to another device. After a failure it is spoiled.
    pub fn relocate(&mut self, moving: &Moving) -> Result<()> {
        self.all_cells_mut().try_for_each(|cells| cells.relocate(moving))?;
        self.all_mut().flat_map(State::values_mut).try_for_each(|values| values.relocate(moving))
    }

    /// The most that it has numbered of any one thing.
    pub fn most_ids(&self) -> u64 {
        self.all().map(State::other_ids).fold(self.ids, u64::max)
    }

    /// Each state's table in the stored form, if it has any columns. See [`State::stored`].
    pub fn stored(&self, backend: &dyn Backend, first_id: u64) -> Result<BTreeMap<TableName, Vec<FieldArrays>>> {
        let overflow = &|_, _| unreachable!("no sum is narrowed");
        let results = Results { states: self, backend, overflow, made_ahead: &MadeAhead::default() };
        let named = self.places.iter().map(|(&name, &place)| (name, &*self.others[place]));
        let mut tables = BTreeMap::new();
        for (name, state) in named.chain([(COUNTS_TABLE, &self.counts as &dyn State)]) {
            let table = state.stored(&results, first_id)?;
            tables.extend((!table.is_empty()).then_some((name, table)));
        }
        Ok(tables)
    }

    /// Takes one of those tables, with columns of the right types. See [`State::restore`].
    pub fn restore(&mut self, backend: &dyn Backend, name: TableName, table: &[FieldSpans]) -> Result<bool> {
        match self.places.get(&name) {
            Some(&place) => self.others[place].restore(backend, table),
            None => Ok(table[0].len() == self.ids && self.counts.restore(backend, table)?),
        }
    }

    /// It holds until a change is committed, or beyond that after [`States::back_up`].
    pub fn checkpoint(&self) -> Checkpoint {
        Checkpoint { ids: self.ids, backup: None }
    }

    /// Makes a checkpoint hold across several changes. Call it before the first; a second call does nothing.
    pub fn back_up(&self, backend: &dyn Backend, checkpoint: &mut Checkpoint) -> Result<()> {
        if checkpoint.backup.is_none() {
            checkpoint.backup = Some(self.copy(backend, None)?);
        }
        Ok(())
    }

    /// It never fails for lack of memory. The device must be idle.
    pub fn go_back(&mut self, backend: &dyn Backend, checkpoint: Checkpoint) -> Result<()> {
        if let Some(backup) = checkpoint.backup {
            *self = backup;
            return Ok(());
        }
        self.truncate(checkpoint.ids);
        self.all_mut().try_for_each(|state| state.abandon(backend))
    }
}

/// Commits nothing unless all are prepared.
fn commit_all<'a>(prepared: impl Iterator<Item = Result<Commit<'a>>>) -> Result<()> {
    let commits = prepared.collect::<Result<Vec<_>>>()?;
    commits.into_iter().try_for_each(|commit| commit())
}
