//! Giving new keys ids that other keys have had, or still have.
//!
//! Such an id's memory cannot simply be taken back, so this takes a call's rows at once, and in three steps. Adding `"c"`,
//! `"a"`, `"d"`, `"c"` to a dictionary that is full with `"a"` and `"b"`:
//!
//! | Step | Result | Changes |
//! |---|---|---|
//! | [`Dictionary::arrivals`] | Row 1 has id 0. Rows 0 and 2 bring new keys | Nothing |
//! | [`Dictionary::prepare`], for one key, in place of id 1 | The rows' ids are 1, 0, -1, 1 | The table has both `"b"` and `"c"` |
//! | [`Dictionary::commit`] | | `"b"` is gone |

use super::{Dictionary, NO_ID};
use crate::column::arrays::StagedRows;
use crate::column::rewritable::Rewrite;
use crate::error::Result;
use crate::keys::coder::Coded;
use crate::keys::ids::check_id_count;
use crate::memory::{Array, Lifetime, Span};
use crate::passes::{
    Answer, Backend, Batch, Duplicates, FieldSpans, Leading, Mismatch, Rule, Scatter, Selection, Values,
};
use crate::table::sizing::grown_capacity;

/// How a batch's rows relate to the keys that a dictionary has.
pub struct Arrivals {
    /// Each row's, or [`NO_ID`] until its key is admitted.
    pub ids: Array,
    /// How many rows have a key that is new, and how many keys those are.
    pub unknown_rows: u64,
    pub new_keys: u64,
    /// `None` for plain keys.
    codes: Option<Array>,
    /// `None` if no key is new.
    firsts: Option<FirstRows>,
}

/// The first row of each new key.
struct FirstRows {
    /// Ascending; `None` if they are all rows.
    listed: Option<Array>,
    flags: Array,
    /// For each row of a new key, that key's first. Any other row has itself.
    leaders: Array,
}

impl Arrivals {
    /// A flag for the first row of each new key, and after [`Dictionary::prepare`] of each admitted one; `None` if no key is
    /// new.
    pub fn is_new(&self) -> Option<Span<'_>> {
        self.firsts.as_ref().map(|firsts| firsts.flags.span())
    }
}

/// Keys that the table has, but that are not stored yet.
pub struct Admission {
    /// In order of first appearance.
    pub ids: Array,
    /// How many ids there are with these.
    pub next_id: u64,
    codes: Array,
    fields: Vec<Rewrite>,
    free_ids: u64,
    replaced_codes: Array,
}

impl Dictionary {
    /// For at least one row, and no more than a batch.
    pub fn arrivals(&mut self, backend: &dyn Backend, keys: &[FieldSpans]) -> Result<Arrivals> {
        let scratch = |width| backend.array(keys[0].len(), width, Lifetime::Scratch);
        loop {
            let (codes, hashed) = match self.coder.as_ref().map(|coder| coder.code(backend, keys)).transpose()? {
                Some(Coded { codes, hashed }) => (Some(codes), hashed),
                None => (None, None),
            };
            let (code_span, ids) = (codes.as_ref().map_or(keys[0].elements, Array::span), scratch(4)?);
            self.table.find(backend, code_span, Answer::ValueOr(NO_ID), ids.span())?;
            let differs = |stored: &[FieldSpans], ids: &Array| match &hashed {
                Some(hashed) => {
                    backend.verify_keys(keys, stored, hashed.span(), ids.span(), Mismatch::Count).map(|rows| rows > 0)
                }
                None => Ok(false),
            };
            if self.table.len() > 0 && differs(&self.stored(), &ids)? {
                self.contest_marked(backend, code_span, ids.span())?;
                continue;
            }
            let unknown_rows = backend.count(ids.span(), Selection::Equal(NO_ID))?;
            if unknown_rows == 0 {
                return Ok(Arrivals { ids, unknown_rows, new_keys: 0, codes, firsts: None });
            }

            let (leaders, flags) = (scratch(4)?, scratch(1)?);
            backend.find_leaders(code_span, Leading::FirstUnknown(ids.span()), leaders.span(), flags.span())?;
            let listed = backend.select(flags.span(), Selection::Equal(1), 4)?;
            let new_keys = listed.as_ref().map_or(keys[0].len(), |rows| rows.span().len());
            if new_keys < unknown_rows && hashed.is_some() {
                let types = self.key_type.fields().iter().zip(keys);
                let staged = types.map(|(&of, &field)| StagedRows::new(backend, of, true, field, None));
                let staged = staged.collect::<Result<Vec<_>>>()?;
                if differs(&Vec::from_iter(staged.iter().zip(keys).map(|(rows, &field)| rows.spans(field))), &leaders)?
                {
                    self.contest_marked(backend, code_span, leaders.span())?;
                    continue;
                }
            }
            return Ok(Arrivals {
                ids,
                unknown_rows,
                new_keys,
                codes,
                firsts: Some(FirstRows { listed, flags, leaders }),
            });
        }
    }

    /// Gives new keys their ids: all the replaced ones, then the lowest free ones, and then the next ones.
    ///
    /// After a success, [`Dictionary::commit`] or [`Dictionary::abandon`] has to come next. A failure changes nothing.
    pub fn prepare(
        &mut self,
        backend: &dyn Backend,
        keys: &[FieldSpans],
        arrivals: &mut Arrivals,
        Room { count, replaced, in_order, most_keys }: Room,
    ) -> Result<Admission> {
        let free_ids = self.free.count().min(count - replaced.len());
        let next_id = self.next_id() + count - replaced.len() - free_ids;
        check_id_count(next_id)?;
        let ids = self.choose_ids(backend, count, replaced, free_ids, in_order)?;

        let firsts = arrivals.firsts.as_ref().expect("some key is new");
        let rows = firsts.listed.as_ref().map(|rows| rows.span().slice(0, count));
        let all_codes = arrivals.codes.as_ref().map_or(keys[0].elements, Array::span);
        let codes = match rows {
            Some(rows) => backend.gathered(all_codes, rows)?,
            None => backend.joined(&[all_codes.slice(0, count)], all_codes.width())?,
        };
        self.arrays_mut().try_for_each(|arrays| arrays.reserve(backend, next_id, most_keys))?;
        let mut fields = Vec::new();
        for (arrays, &field) in self.fields.iter_mut().zip(keys) {
            let source = if rows.is_some() { field } else { field.slice(0, count) };
            fields.push(arrays.prepare(backend, source, rows, ids.span())?);
        }
        let replaced_codes = backend.gathered(self.codes.spans().elements, replaced)?;
        arrivals.take_ids(backend, ids.span())?;

        let admission = Admission { ids, next_id, codes, fields, free_ids, replaced_codes };
        self.make_room_in_table(backend, count, replaced.len(), most_keys)?;
        let (keys, values) = (admission.codes.span(), Values::Column(admission.ids.span()));
        match self
            .table
            .write_fitting(backend, Batch { keys, values, rule: Rule::First, duplicates: Duplicates::Absent })
        {
            Ok(()) => Ok(admission),
            Err(error) => self.abandon(backend, &admission).and(Err(error)),
        }
    }

    fn choose_ids(
        &mut self,
        backend: &dyn Backend,
        count: u64,
        replaced: Span,
        free_ids: u64,
        in_order: bool,
    ) -> Result<Array> {
        let ids = backend.array(count, 4, Lifetime::Scratch)?;
        let (reused, unused) =
            (ids.span().slice(0, replaced.len() + free_ids), ids.span().skip(replaced.len() + free_ids));
        backend.copy(reused.slice(0, replaced.len()), replaced)?;
        self.free.lowest(backend, reused.skip(replaced.len()))?;
        if unused.len() > 0 {
            backend.count_up(self.next_id(), unused)?;
        }
        if !in_order || replaced.len() == 0 {
            return Ok(ids);
        }
        let (sorted, no_values) =
            (backend.array(count, 4, Lifetime::Scratch)?, backend.array(count, 0, Lifetime::Scratch)?);
        backend.sort(ids.span(), no_values.span(), sorted.span(), no_values.span()).map(|()| sorted)
    }

    /// The replaced keys leave only after the new ones have come, which the table's headroom allows for.
    fn make_room_in_table(
        &mut self,
        backend: &dyn Backend,
        new_keys: u64,
        replaced_keys: u64,
        most_keys: u64,
    ) -> Result<()> {
        let (len, capacity) = (self.table.len(), self.table.capacity());
        let needed = len + new_keys;
        if needed <= capacity + replaced_keys.min(self.table.headroom()) {
            return Ok(());
        }
        let grown = grown_capacity(len, capacity, needed).min(most_keys);
        let fits_grown = needed <= grown + self.table.headroom() && grown > capacity;
        self.table.rebuild(backend, if fits_grown { grown } else { grown.max(needed) })
    }

    /// Neither this nor `abandon` fails for lack of memory.
    pub fn commit(&mut self, backend: &dyn Backend, admission: &Admission) -> Result<()> {
        let (ids, next_id) = (admission.ids.span(), admission.next_id);
        self.table.erase(backend, admission.replaced_codes.span())?;
        self.free.take(backend, ids, admission.free_ids)?;
        let codes = Scatter { values: Values::Column(admission.codes.span()), places: Some(ids), flags: None };
        self.codes.scatter(backend, codes, next_id)?;
        self.fields
            .iter_mut()
            .zip(&admission.fields)
            .try_for_each(|(arrays, new)| arrays.commit(backend, new, ids, next_id))
    }

    pub fn abandon(&mut self, backend: &dyn Backend, admission: &Admission) -> Result<()> {
        self.table.erase(backend, admission.codes.span())
    }
}

/// What [`Dictionary::prepare`] may admit.
#[derive(Clone, Copy)]
pub struct Room<'a> {
    /// So many of the new keys, at least one, in order of first appearance.
    pub count: u64,
    /// The ids of keys that leave for them.
    pub replaced: Span<'a>,
    /// Whether they get their ids in ascending order.
    pub in_order: bool,
    /// The dictionary grows by doubling, but not beyond this.
    pub most_keys: u64,
}

impl Arrivals {
    /// Gives the first new keys these ids, and refuses the others.
    fn take_ids(&mut self, backend: &dyn Backend, new_ids: Span) -> Result<()> {
        let (FirstRows { listed, flags, leaders }, count) =
            (self.firsts.as_ref().expect("some key is new"), new_ids.len());
        match listed {
            Some(rows) => backend.scatter(new_ids, rows.span().slice(0, count), self.ids.span())?,
            None => backend.copy(self.ids.span().slice(0, count), new_ids)?,
        }
        if count < self.new_keys {
            let first_refused = listed.as_ref().map_or(Ok(count), |rows| backend.element(rows.span(), count))?;
            backend.fill(flags.span().skip(first_refused), 0)?;
        }
        if self.new_keys < self.unknown_rows {
            self.ids = backend.gathered(self.ids.span(), leaders.span())?;
        }
        Ok(())
    }
}
