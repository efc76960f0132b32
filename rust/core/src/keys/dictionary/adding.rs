//! Adding the rows `"ab"`, `"a long text"`, `"ab"` to an empty dictionary takes these passes:
//!
//! | Pass | Result |
//! |---|---|
//! | Code each row | `"ab"` packed, a fingerprint, `"ab"` packed |
//! | Find the first row of each new code | 0, 1 |
//! | Store those rows' keys, and their codes in the table | Ids 0 and 1 |
//! | Look up each row's code | 0, 1, 0 |
//! | Verify the rows that have a fingerprint | Row 1 equals stored key 1 |
//!
//! If a row differs from the stored key, the chunk is undone, its code is contested, and the chunk is added again.

use super::{Dictionary, NO_ID};
use crate::error::Result;
use crate::keys::admission::{NewKeys, numbered};
use crate::keys::coder::Coded;
use crate::keys::ids::{check_id_count, ids_by_chunks};
use crate::memory::{Array, Lifetime, Span};
use crate::passes::{
    Answer, Backend, Batch, Duplicates, Estimate, FieldSpans, Mismatch, Rule, Scatter, Selection, Values,
};
use crate::table::plan::Numbering;
use crate::table::sizing::grown_capacity;

/// The largest share of a chunk's rows for which gathering them and scattering their ids costs less than it saves.
const MOST_PICKED_SHARE: f64 = 0.7;

/// Where the results of adding a chunk go.
#[derive(Clone, Copy)]
struct Outputs<'a> {
    ids: Span<'a>,
    is_new: Option<Span<'a>>,
}

impl Dictionary {
    /// Gives a chunk's new keys the next ids, but to no more than `room` of them. Writes each row's id, and perhaps
    /// whether it is a new key's first row. Returns how many rows are refused. After a failure, roll back.
    pub fn add(
        &mut self,
        backend: &dyn Backend,
        keys: &[FieldSpans],
        room: u64,
        ids: Span,
        is_new: Option<Span>,
    ) -> Result<u64> {
        let out = Outputs { ids, is_new };
        loop {
            let Some(coder) = &self.coder else { return self.number(backend, keys, keys[0].elements, room, out) };
            let (Coded { codes, hashed }, mark) = (coder.code(backend, keys)?, self.mark());
            let refused = self.number(backend, keys, codes.span(), room, out)?;
            let all_new = self.table.len() - mark.len == ids.len();
            if all_new || self.verify(backend, keys, hashed, ids, Mismatch::Count)? == 0 {
                return Ok(refused);
            }
            self.roll_back(backend, &mark)?;
            self.contest_marked(backend, codes.span(), ids)?;
        }
    }

    /// As `add`, for any number of rows and with room for all. Returns their ids as scratch.
    pub fn add_all(&mut self, backend: &dyn Backend, keys: &[FieldSpans], is_new: Option<Span>) -> Result<Array> {
        ids_by_chunks(backend, keys, |from, chunk, ids| {
            self.add(backend, chunk, u64::MAX, ids, is_new.map(|flags| flags.slice(from, ids.len()))).map(drop)
        })
    }

    /// As `add`, taking rows with one code for one key.
    fn number(
        &mut self,
        backend: &dyn Backend,
        keys: &[FieldSpans],
        codes: Span,
        room: u64,
        out: Outputs,
    ) -> Result<u64> {
        if let Some(flags) = out.is_new {
            backend.fill(flags, 0)?;
        }
        let (rows, mut estimate) = (codes.len(), Estimate::default());
        if Numbering::wants_sample(rows, backend.tuning()) {
            estimate = estimate.with_sample(backend.sample(codes)?);
        }
        let numbering = Numbering::plan(rows, estimate, self.next_id(), room, backend.tuning());
        log::debug!(target: "plans", "ids for {rows} rows: {numbering:?}");
        match numbering {
            Numbering::Few => {
                let first_rows = backend.array(rows, 4, Lifetime::Scratch)?;
                self.table.find(backend, codes, Answer::ValueOr(NO_ID), out.ids)?;
                let new = backend.number_few(codes, self.next_id(), out.ids, first_rows.span())?;
                self.store(backend, keys, codes, (new < rows).then(|| first_rows.span().slice(0, new)), new, out)
                    .map(|()| 0)
            }
            Numbering::ByRuns => {
                let starts = backend.select(codes, Selection::Changes, 4)?.expect("the sample has met a run");
                self.admit(backend, keys, codes, starts.span(), room, out)?;
                self.table.find(backend, codes, Answer::ValueOr(NO_ID), out.ids)?;
                if room < rows { backend.count(out.ids, Selection::Equal(NO_ID)) } else { Ok(0) }
            }
            Numbering::ByRow => self.number_by_row(backend, keys, codes, estimate, out).map(|()| 0),
            Numbering::AfterPrefix(prefix) => {
                let new = NewKeys::of(backend, &self.table, codes.slice(0, prefix), room)?;
                self.store(backend, keys, codes, new.first_rows(), new.admitted, out)?;
                self.number_unknown_rows(backend, keys, codes, room - new.admitted, out)
            }
            Numbering::UnknownRows => self.number_unknown_rows(backend, keys, codes, room, out),
        }
    }

    fn number_unknown_rows(
        &mut self,
        backend: &dyn Backend,
        keys: &[FieldSpans],
        codes: Span,
        room: u64,
        out: Outputs,
    ) -> Result<u64> {
        let answer = Answer::ValueOr(NO_ID);
        // Only the rows of unknown keys need the costly ordering. Picking them out pays unless they are most.
        let mut unknown = None;
        if self.table.len() > 0 {
            self.table.find(backend, codes, answer, out.ids)?;
            unknown = backend.select(out.ids, Selection::Equal(NO_ID), 4)?;
            unknown.take_if(|rows| rows.span().len() as f64 > MOST_PICKED_SHARE * codes.len() as f64);
        }
        let Some(rows) = unknown.as_ref().map(Array::span) else {
            let (new, first_id) = (NewKeys::of(backend, &self.table, codes, room)?, self.next_id());
            self.store(backend, keys, codes, new.first_rows(), new.admitted, out)?;
            if new.admitted == codes.len() {
                return backend.count_up(first_id, out.ids).map(|()| 0);
            }
            return self.table.find(backend, codes, answer, out.ids).and_then(|()| new.refused_rows(backend));
        };
        if rows.len() == 0 {
            return Ok(0);
        }
        let unknown_codes = self.admit(backend, keys, codes, rows, room, out)?;
        let ids = self.table.values_of(backend, unknown_codes.span(), NO_ID)?;
        backend.scatter(ids.span(), rows, out.ids)?;
        if room < rows.len() { backend.count(ids.span(), Selection::Equal(NO_ID)) } else { Ok(0) }
    }

    /// Stores the new keys among the listed `rows`, but no more than `room`. Returns those rows' codes.
    fn admit(
        &mut self,
        backend: &dyn Backend,
        keys: &[FieldSpans],
        codes: Span,
        rows: Span,
        room: u64,
        out: Outputs,
    ) -> Result<Array> {
        let listed_codes = backend.gathered(codes, rows)?;
        let new = NewKeys::of(backend, &self.table, listed_codes.span(), room)?;
        if new.admitted > 0 {
            let first_rows = new.first_rows().map(|among_listed| backend.gathered(rows, among_listed)).transpose()?;
            let first_rows = first_rows.as_ref().map_or(rows.slice(0, new.admitted), Array::span);
            self.store(backend, keys, codes, Some(first_rows), new.admitted, out)?;
        }
        Ok(listed_codes)
    }

    /// For a first chunk that fits, and whose keys seem to be distinct. Each key gets the number of its first row, which
    /// is its id unless the sample has missed a duplicate.
    fn number_by_row(
        &mut self,
        backend: &dyn Backend,
        keys: &[FieldSpans],
        codes: Span,
        estimate: Estimate,
        out: Outputs,
    ) -> Result<()> {
        self.table.write_estimated(backend, numbered(codes, 0), estimate)?;
        if self.table.len() == codes.len() {
            self.append(backend, keys, codes, None, codes.len(), out)?;
            return backend.count_up(0, out.ids);
        }
        let first_rows = self.table.export(backend, Lifetime::Scratch)?.values;
        let flags = backend.array(codes.len(), 1, Lifetime::Scratch)?;
        let new = NewKeys::from_first_rows(backend, codes, first_rows.span(), u64::MAX, flags.span())?;
        self.table.clear();
        self.store(backend, keys, codes, new.first_rows(), new.admitted, out)?;
        self.table.find(backend, codes, Answer::ValueOr(NO_ID), out.ids)
    }

    /// Gives the next ids to the keys of the listed `rows`, or without a list, of the first `count` rows.
    fn store(
        &mut self,
        backend: &dyn Backend,
        keys: &[FieldSpans],
        codes: Span,
        rows: Option<Span>,
        count: u64,
        out: Outputs,
    ) -> Result<()> {
        let first_id = self.next_id();
        if count == 0 {
            return Ok(());
        }
        check_id_count(first_id + count)?;
        self.append(backend, keys, codes, rows, count, out)?;
        let (len, capacity) = (self.table.len(), self.table.capacity());
        if len + count > capacity && grown_capacity(len, capacity, len + count) > self.most_ids {
            self.table.rebuild(backend, self.most_ids.max(len + count))?;
        }
        self.table.write(backend, numbered(self.codes.spans().elements.skip(first_id), first_id))
    }

    /// The part of `store` that leaves the table alone.
    fn append(
        &mut self,
        backend: &dyn Backend,
        keys: &[FieldSpans],
        codes: Span,
        rows: Option<Span>,
        count: u64,
        out: Outputs,
    ) -> Result<()> {
        let (codes, ids, most_ids) = (FieldSpans::from(codes), self.next_id() + count, self.most_ids);
        for (arrays, source) in self.arrays_mut().zip([&codes].into_iter().chain(keys)) {
            arrays.reserve(backend, ids, most_ids.max(ids))?;
            arrays.append(backend, if rows.is_some() { *source } else { source.slice(0, count) }, rows)?;
        }
        match (out.is_new, rows) {
            // The rows ascend, and `flag_rows` suits only those that lie at random.
            (Some(flags), Some(_)) => {
                backend.scatter_rows(Scatter { values: Values::Constant(1), places: rows, flags: None }, flags)
            }
            (Some(flags), None) => backend.fill(flags.slice(0, count), 1),
            (None, _) => Ok(()),
        }
    }

    /// Contests the codes of the rows whose id is [`Mismatch::Count`], and codes the stored keys anew. Their ids stay, and a
    /// failure changes nothing.
    pub(super) fn contest_marked(&mut self, backend: &dyn Backend, codes: Span, ids: Span) -> Result<()> {
        let clashing = backend.selected(codes, ids, Selection::Equal(Mismatch::Count as u64))?;
        log::debug!("{} rows have the fingerprint of another key", clashing.span().len());
        let mut coder = self.coder.as_ref().expect("only codes clash").contesting(backend, clashing.span())?;
        let ids = self.table.export(backend, Lifetime::Scratch)?.values;
        while self.table.len() > 0 {
            let by_id = coder.code(backend, &self.stored())?.codes;
            let codes = backend.gathered(by_id.span(), ids.span())?;
            let batch = |values, rule| Batch { keys: codes.span(), values, rule, duplicates: Duplicates::Allowed };
            let mut table = self.table.empty_like(backend, self.table.capacity())?;
            table.write_fitting(backend, batch(Values::Column(ids.span()), Rule::First))?;
            if table.len() == self.table.len() {
                backend.copy(self.codes.spans().elements, by_id.span())?;
                self.table = table;
                break;
            }
            // A new code is another stored key's.
            table.clear();
            table.write_fitting(backend, batch(Values::Constant(1), Rule::Sum))?;
            let counts = table.values_of(backend, codes.span(), 0)?;
            coder = coder
                .contesting(backend, backend.selected(codes.span(), counts.span(), Selection::AtLeast(2))?.span())?;
        }
        self.coder = Some(coder);
        Ok(())
    }
}
