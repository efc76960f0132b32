//! One value of any type for each group: its first, its last, or a least or greatest one that no cell can hold.
//!
//! Values are appended to a log, and each group has the place of its own. A value that is beaten stays in the log until
//! that has doubled, and is then compacted away.

use super::cells::Cells;
use crate::column::DataType;
use crate::column::arrays::{FieldArrays, Size};
use crate::error::Result;
use crate::keys::NO_ID;
use crate::memory::{Array, Lifetime, Pairs};
use crate::table::aggregate::{Choice, GroupedValues, Pick};
use crate::table::backend::{Backend, Selection};

pub struct Picks {
    choice: Choice,
    log: FieldArrays,
    places: Cells,
    winners: Cells,
    /// The words of the log's long texts after the last compaction.
    live_words: u64,
}

impl Picks {
    pub fn new(backend: &dyn Backend, data_type: DataType, choice: Choice) -> Result<Picks> {
        let (log, [places, winners]) =
            (FieldArrays::new(backend, data_type, 0)?, [(); 2].map(|()| Cells::new(4, NO_ID)));
        Ok(Picks { choice, log, places, winners, live_words: 0 })
    }

    pub fn bytes(&self) -> u64 {
        self.log.bytes() + self.places.bytes() + self.winners.bytes()
    }

    pub fn truncate(&mut self, groups: u64) {
        self.places.truncate(groups);
    }

    /// Logs the values of a chunk that beat their groups' own. Returns those groups and their new places, which take
    /// effect with `commit`.
    pub fn prepare(&mut self, backend: &dyn Backend, rows: GroupedValues, groups: u64) -> Result<Pairs> {
        let Size { rows: logged, heap_words } = self.log.size();
        if logged > 2 * groups || logged + rows.ids.len() >= NO_ID || heap_words > 2 * self.live_words + groups {
            let compacted = self.duplicate(backend)?;
            backend.synchronize()?;
            *self = compacted;
        }
        self.winners.truncate(groups);
        self.winners.grow(backend, groups)?;
        let (kept, places, winners) = (self.log.spans(), self.places.span(), self.winners.span());
        let picked = backend.pick(rows, Pick { choice: self.choice, kept, places, winners })?;
        if picked.len() > 0 {
            let (first, values) = (self.log.size().rows, rows.values.expect("values are picked from a field"));
            self.log.append(backend, values.without_nulls(), Some(picked.values.span()))?;
            backend.count_up(first, picked.values.span())?;
        }
        Ok(picked)
    }

    pub fn commit(&self, backend: &dyn Backend, picked: &Pairs) -> Result<()> {
        if picked.len() == 0 {
            Ok(())
        } else {
            backend.scatter(picked.values.span(), picked.keys.span(), self.places.span())
        }
    }

    /// A copy without the beaten values.
    pub fn duplicate(&self, backend: &dyn Backend) -> Result<Picks> {
        let (log, places) = (
            FieldArrays::taken(backend, self.log.data_type, self.log.spans(), Some(self.places.span()))?,
            self.places.duplicate(backend)?,
        );
        if places.span().len() > 0 {
            backend.count_up(0, places.span())?;
            backend.fill_flagged(self.lacking(backend, Lifetime::Scratch)?.span(), NO_ID, places.span())?;
        }
        Ok(Picks { live_words: log.size().heap_words, log, places, winners: Cells::new(4, NO_ID), ..*self })
    }

    /// A flag for each group that has no value.
    fn lacking(&self, backend: &dyn Backend, lifetime: Lifetime) -> Result<Array> {
        let flags = backend.array(self.places.span().len(), 1, lifetime)?;
        backend.flag_by_bound(self.places.span(), NO_ID, false, flags.span()).map(|()| flags)
    }

    pub fn grow(&mut self, backend: &dyn Backend, groups: u64) -> Result<()> {
        self.places.grow(backend, groups)
    }

    /// For at least one group.
    pub fn result(&self, backend: &dyn Backend) -> Result<FieldArrays> {
        let mut values = FieldArrays::taken(backend, self.log.data_type, self.log.spans(), Some(self.places.span()))?;
        if backend.count(self.places.span(), Selection::Equal(NO_ID))? > 0 {
            values.set_nulls(self.lacking(backend, Lifetime::Kept)?);
        }
        Ok(values)
    }
}
