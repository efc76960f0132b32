//! One value of any type for each id: its first, its last, or a least or greatest one that no cell can hold.
//!
//! Values are appended to a log, and each id has the place of its own. A value that is beaten stays in the log until
//! the bytes of that have doubled. Then the log is compacted, so each byte pays for being copied about twice.

use super::cells::Cells;
use super::stored::restore_values;
use super::{Chunk, Commit, Finish, Other, Results, Source, State, States};
use crate::column::arrays::{FieldArrays, Size};
use crate::error::Result;
use crate::keys::NO_ID;
use crate::memory::{Array, Lifetime, Span};
use crate::passes::{Backend, Choice, FieldSpans, GroupedValues, Pick, Selection};

pub fn first(states: &mut States, source: Source) -> Result<Finish> {
    picked(states, "first", source, Choice::First)
}

pub fn last(states: &mut States, source: Source) -> Result<Finish> {
    picked(states, "last", source, Choice::Last)
}

pub(super) fn picked(states: &mut States, name: &'static str, source: Source, choice: Choice) -> Result<Finish> {
    let picks = states.keep(name, source, || {
        let log = FieldArrays::of(Array::empty(source.data_type.width()), source.data_type);
        let mut cells = vec![Cells::new(4, NO_ID), Cells::new(4, NO_ID)];
        cells.extend(matches!(choice, Choice::Least | Choice::Greatest).then(|| Cells::new(8, u64::MAX)));
        Ok(Picks { source, choice, log, cells, live_words: 0 })
    })?;
    Ok(Box::new(move |results| results.states.get(picks).values(results.backend)))
}

struct Picks {
    source: Source,
    choice: Choice,
    log: FieldArrays,
    /// The `places`, the `winners` and any `bounds` of a [`Pick`].
    cells: Vec<Cells>,
    /// The words of the log's long texts after the last compaction.
    live_words: u64,
}

impl Picks {
    fn places(&self) -> Span<'_> {
        self.cells[0].span()
    }

    fn bounds(&self) -> Option<Span<'_>> {
        self.cells.get(2).map(Cells::span)
    }

    /// Whether the log has doubled, or has too few places left for this many rows.
    fn needs_compaction(&self, rows: u64) -> bool {
        let bytes = |values: u64, words: u64| values * u64::from(self.source.data_type.width()) + 8 * words;
        let Size { rows: logged, heap_words } = self.log.size();
        bytes(logged, heap_words) > 2 * bytes(self.places().len(), self.live_words) || logged + rows >= NO_ID
    }

    /// Logs the values that beat their ids' own. Their places take effect with the commit.
    fn prepare<'a>(&'a mut self, backend: &'a dyn Backend, rows: GroupedValues) -> Result<Commit<'a>> {
        if self.needs_compaction(rows.ids.len()) {
            let compacted = self.copied(backend, None)?;
            backend.synchronize()?;
            *self = compacted;
        }
        let (winners, bounds) = (self.cells[1].span(), self.bounds());
        let values = rows.values.expect("values are picked from a field");
        // Of a first or a last value only the nulls matter, so the ids can stand in for vectors.
        let (compared, kept) = if self.source.data_type.is_vector() {
            (FieldSpans { nulls: values.nulls, ..rows.ids.into() }, FieldSpans::default())
        } else {
            (values, self.log.spans())
        };
        let pick = Pick { choice: self.choice, kept, places: self.places(), winners, bounds };
        let picked = backend.pick(GroupedValues { values: Some(compared), ..rows }, pick)?;
        if picked.len() == 0 {
            return Ok(Box::new(|| Ok(())));
        }
        let first_place = self.log.size().rows;
        self.log.append(backend, values.without_nulls(), Some(picked.values.span()))?;
        let (ids, new_places) = (picked.keys, picked.values);
        backend.count_up(first_place, new_places.span())?;
        Ok(Box::new(move || backend.scatter(new_places.span(), ids.span(), self.places())))
    }

    fn copied(&self, backend: &dyn Backend, ids: Option<Span>) -> Result<Picks> {
        let cells = Cells::copy_all(&self.cells, backend, ids)?;
        let places = cells[0].span();
        let log = FieldArrays::taken(backend, self.source.data_type, self.log.spans(), Some(places))?;
        if places.len() > 0 {
            let lacks_value = flag_unset(backend, places, Lifetime::Scratch)?;
            backend.count_up(0, places)?;
            backend.fill_flagged(lacks_value.span(), NO_ID, places)?;
        }
        Ok(Picks { live_words: log.size().heap_words, log, cells, ..*self })
    }

    /// Each id's value, or a null.
    fn values(&self, backend: &dyn Backend) -> Result<FieldArrays> {
        let places = self.places();
        let mut values = FieldArrays::taken(backend, self.source.data_type, self.log.spans(), Some(places))?;
        if places.len() > 0 && backend.count(places, Selection::Equal(NO_ID))? > 0 {
            values.set_nulls(flag_unset(backend, places, Lifetime::Kept)?);
        }
        Ok(values)
    }
}

/// A flag for each id that has no place.
fn flag_unset(backend: &dyn Backend, places: Span, lifetime: Lifetime) -> Result<Array> {
    let flags = backend.array(places.len(), 1, lifetime)?;
    backend.flag_by_bound(places, NO_ID, false, flags.span())?;
    Ok(flags)
}

impl State for Picks {
    fn cells(&self) -> &[Cells] {
        &self.cells
    }

    fn cells_mut(&mut self) -> &mut [Cells] {
        &mut self.cells
    }

    fn values_mut(&mut self) -> &mut [FieldArrays] {
        std::slice::from_mut(&mut self.log)
    }

    fn other_bytes(&self) -> u64 {
        self.log.bytes()
    }

    fn prepare_rows<'a>(&'a mut self, backend: &'a dyn Backend, chunk: Chunk<'a>) -> Result<Commit<'a>> {
        self.prepare(backend, chunk.values(self.source))
    }

    fn prepare_merge<'a>(&'a mut self, backend: &'a dyn Backend, other: Other<'a>) -> Result<Commit<'a>> {
        let theirs = other.state::<Self>().values(backend)?;
        let (values, reading) = (Some(theirs.spans()), self.source.data_type.reading());
        let rows = GroupedValues { ids: other.ids, values, reading, in_order: false };
        let commit = self.prepare(backend, rows)?;
        // Their values are freed next.
        backend.synchronize()?;
        Ok(commit)
    }

    /// The bounds may have come from rows that are now not taken.
    fn abandon(&mut self, backend: &dyn Backend) -> Result<()> {
        self.bounds().map_or(Ok(()), |bounds| backend.fill(bounds, u64::MAX))
    }

    fn copy(&self, backend: &dyn Backend, ids: Option<Span>) -> Result<Box<dyn State>> {
        Ok(Box::new(self.copied(backend, ids)?))
    }

    fn stored(&self, results: &Results, _: u64) -> Result<Vec<FieldArrays>> {
        Ok(vec![self.values(results.backend)?])
    }

    fn restore(&mut self, backend: &dyn Backend, table: &[FieldSpans]) -> Result<bool> {
        restore_values(self.source, self, backend, table[0])
    }
}
