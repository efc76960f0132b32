//! Dense ids for keys of any type, in order of first appearance.
//!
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

use super::admission::{NewKeys, numbered, run_starts};
use super::coder::{Coded, Coder};
use super::key_type::KeyType;
use crate::column::arrays::{FieldArrays, Size};
use crate::column::call::Resident;
use crate::column::{Column, DataType};
use crate::device::Device;
use crate::error::{Error, Result};
use crate::memory::{Array, Lifetime, Span, chunks};
use crate::table::Table;
use crate::table::backend::{Answer, Backend, Mismatch, Selection};
use crate::table::batch::{Batch, Duplicates, Rule, Values};
use crate::table::field::FieldSpans;
use crate::table::layout::Shape;
use crate::table::sizing::{MAX_COUNT, Sizing};

/// The id of a key that is absent or refused: -1.
pub const NO_ID: u64 = u32::MAX as u64;
const HAS_ID: Selection = Selection::Below(NO_ID);

/// A first chunk starts with one row in so many. If those have few keys, the others are mostly just looked up.
const PREFIX_SHARES: [u64; 2] = [16, 4];
const FEWEST_PREFIX_ROWS: u64 = 1 << 18;
/// A shorter chunk is numbered in so little time that looking for runs would show.
const FEWEST_SAMPLED_ROWS: u64 = 1 << 16;
/// A prefix with up to the first of these keys for each row has met the keys of about nine rows in ten. With up to the
/// second, one four times as long will have.
const PREFIX_KEYS_PER_ROW: [f64; 2] = [0.4, 0.76];
/// The largest share of a chunk's rows for which gathering them and scattering their ids costs less than it saves.
const MOST_PICKED_SHARE: f64 = 0.7;
/// Removed keys stay until they take half of the keys' memory, and as much as the table divided by this.
const WASTE_TABLE_SHARE: u64 = 16;

pub struct Dictionary {
    key_type: KeyType,
    /// From a code to its id. A plain key is its own code.
    table: Table,
    /// By id, as are the `fields`. Both keep a removed key until the next compaction.
    codes: FieldArrays,
    /// Empty for plain keys.
    fields: Vec<FieldArrays>,
    coder: Option<Coder>,
    /// Of the removed keys' long texts.
    removed_words: u64,
    tolerated_waste: u64,
}

/// A size to go back to.
pub struct Mark {
    len: u64,
    sizes: Vec<Size>,
}

/// Where the results of adding a chunk go.
#[derive(Clone, Copy)]
struct Outputs<'a> {
    ids: Span<'a>,
    is_new: Option<Span<'a>>,
}

impl Dictionary {
    pub fn new(backend: &dyn Backend, key_type: &KeyType, capacity: u64, sizing: Sizing) -> Result<Dictionary> {
        let table = Table::new(backend, Shape { key: key_type.code_width(), value: 4 }, capacity, sizing)?;
        let arrays = |&data_type: &DataType| FieldArrays::for_keys(backend, data_type, table.capacity().min(MAX_COUNT));
        let (codes, fields, coder) = if key_type.is_plain() {
            (arrays(&key_type.data_type())?, Vec::new(), None)
        } else {
            let coder = Coder::new(backend, key_type, table.storage().geometry.seed);
            (arrays(&DataType::Long)?, key_type.fields().iter().map(arrays).collect::<Result<_>>()?, Some(coder))
        };
        Ok(Dictionary { key_type: key_type.clone(), table, codes, fields, coder, removed_words: 0, tolerated_waste: 0 })
    }

    pub fn table(&self) -> &Table {
        &self.table
    }

    pub fn key_type(&self) -> &KeyType {
        &self.key_type
    }

    /// The same keys with the same ids, as frames, which may be null. No key may have been removed.
    pub fn taking_nulls(&self, backend: &dyn Backend) -> Result<Dictionary> {
        let mut new =
            Dictionary::new(backend, &KeyType::frame(self.key_type.fields())?, self.next_id(), Sizing::default())?;
        for (from, rows) in chunks(self.next_id(), backend.tuning().batch_rows) {
            let keys = Vec::from_iter(self.stored().iter().map(|field| field.slice(from, rows)));
            new.add(backend, &keys, u64::MAX, backend.array(rows, 4, Lifetime::Scratch)?.span(), None)?;
        }
        backend.synchronize().map(|()| new)
    }

    /// The keys by id, without a copy.
    pub fn into_stored(self) -> Vec<FieldArrays> {
        if self.coder.is_some() { self.fields } else { vec![self.codes] }
    }

    /// How many ids have been given. That is more than the keys if some have been removed.
    pub fn next_id(&self) -> u64 {
        self.codes.size().rows
    }

    pub fn bytes(&self) -> u64 {
        let stored: u64 = self.arrays().map(FieldArrays::bytes).sum();
        self.table.storage().bytes() + stored + self.coder.as_ref().map_or(0, Coder::bytes)
    }

    fn arrays(&self) -> impl Iterator<Item = &FieldArrays> {
        [&self.codes].into_iter().chain(&self.fields)
    }

    fn arrays_mut(&mut self) -> impl Iterator<Item = &mut FieldArrays> {
        [&mut self.codes].into_iter().chain(&mut self.fields)
    }

    /// The keys by id.
    pub fn stored(&self) -> Vec<FieldSpans<'_>> {
        self.arrays().skip(self.coder.iter().len()).map(FieldArrays::spans).collect()
    }

    /// Writes each row's id, or [`NO_ID`]. It does not wait, unless some code is contested.
    pub fn find(&self, backend: &dyn Backend, keys: &[FieldSpans], ids: Span) -> Result<()> {
        let Some(coder) = self.coder.as_ref().filter(|_| self.table.len() > 0 && ids.len() > 0) else {
            return self.table.find(backend, keys[0].elements, Answer::ValueOr(NO_ID), ids);
        };
        let Coded { codes, hashed } = coder.code(backend, keys)?;
        self.table.find(backend, codes.span(), Answer::ValueOr(NO_ID), ids)?;
        self.verify(backend, keys, hashed, ids, Mismatch::Absent).map(drop)
    }

    /// As `find`, into scratch.
    pub fn ids_of(&self, backend: &dyn Backend, keys: &[FieldSpans]) -> Result<Array> {
        let ids = backend.array(keys[0].len(), 4, Lifetime::Scratch)?;
        self.find(backend, keys, ids.span()).map(|()| ids)
    }

    /// What stands for the keys in a table beside a dictionary: their ids. Without a dictionary, they themselves.
    pub fn table_keys<'a>(this: Option<&Self>, backend: &dyn Backend, keys: &[FieldSpans<'a>]) -> Result<Resident<'a>> {
        this.map_or(Ok(Resident::InPlace(keys[0].elements)), |this| this.ids_of(backend, keys).map(Resident::Copied))
    }

    fn verify(
        &self,
        backend: &dyn Backend,
        keys: &[FieldSpans],
        hashed: Option<Array>,
        ids: Span,
        mismatch: Mismatch,
    ) -> Result<u64> {
        match hashed {
            Some(hashed) if self.table.len() > 0 => {
                backend.verify_keys([keys, &self.stored()], hashed.span(), ids, mismatch)
            }
            _ => Ok(0),
        }
    }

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
            let clashing = backend.selected(codes.span(), ids, Selection::Equal(Mismatch::Count as u64))?;
            log::debug!("{} rows have the fingerprint of another key", clashing.span().len());
            self.contest(backend, clashing.span())?;
        }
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
        let (len, answer) = (self.table.len(), Answer::ValueOr(NO_ID));
        out.is_new.map_or(Ok(()), |flags| backend.fill(flags, 0))?;
        let is_forced = backend.tuning().large_batches == Some(true);
        if let Some(rows) = run_starts(backend, codes, if is_forced { 1 } else { FEWEST_SAMPLED_ROWS })? {
            self.admit(backend, keys, codes, (rows.span(), room), out)?;
            self.table.find(backend, codes, answer, out.ids)?;
            return if room < codes.len() { backend.count(out.ids, Selection::Equal(NO_ID)) } else { Ok(0) };
        }
        let fewest = if is_forced { 1 } else { FEWEST_PREFIX_ROWS };
        for prefix in
            PREFIX_SHARES.map(|share| codes.len() / share).into_iter().take_while(|&rows| len == 0 && rows >= fewest)
        {
            let new = NewKeys::of(backend, &self.table, codes.slice(0, prefix), u64::MAX)?;
            let [few, nearly_few] =
                PREFIX_KEYS_PER_ROW.map(|keys| new.admitted <= room.min((keys * prefix as f64) as u64));
            if new.admitted == prefix && codes.len() <= room && self.next_id() == 0 {
                return self.number_by_row(backend, keys, codes, out).map(|()| 0);
            }
            if few {
                self.store(backend, keys, codes, (new.first_rows(), new.admitted), out)?;
            }
            if few || !nearly_few {
                break;
            }
        }
        let room = room - (self.table.len() - len);

        // Only the rows of unknown keys need the costly ordering. Picking them out pays unless they are most.
        let mut unknown = None;
        if self.table.len() > 0 {
            self.table.find(backend, codes, answer, out.ids)?;
            unknown = backend.select(out.ids, Selection::Equal(NO_ID), 4)?;
            unknown.take_if(|rows| rows.span().len() as f64 > MOST_PICKED_SHARE * codes.len() as f64);
        }
        let Some(rows) = unknown.as_ref().map(Array::span) else {
            let (new, first_id) = (NewKeys::of(backend, &self.table, codes, room)?, self.next_id());
            self.store(backend, keys, codes, (new.first_rows(), new.admitted), out)?;
            if new.admitted == codes.len() {
                return backend.count_up(first_id, out.ids).map(|()| 0);
            }
            return self.table.find(backend, codes, answer, out.ids).and_then(|()| new.refused_rows(backend));
        };
        if rows.len() == 0 {
            return Ok(0);
        }
        let unknown_codes = self.admit(backend, keys, codes, (rows, room), out)?;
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
        (rows, room): (Span, u64),
        out: Outputs,
    ) -> Result<Array> {
        let listed_codes = backend.gathered(codes, rows)?;
        let new = NewKeys::of(backend, &self.table, listed_codes.span(), room)?;
        if new.admitted > 0 {
            let first_rows = new.first_rows().map(|among_listed| backend.gathered(rows, among_listed)).transpose()?;
            let first_rows = first_rows.as_ref().map_or(rows.slice(0, new.admitted), Array::span);
            self.store(backend, keys, codes, (Some(first_rows), new.admitted), out)?;
        }
        Ok(listed_codes)
    }

    /// For a first chunk that fits, and whose keys seem to be distinct: tries each row's number as its id.
    fn number_by_row(&mut self, backend: &dyn Backend, keys: &[FieldSpans], codes: Span, out: Outputs) -> Result<()> {
        self.table.write(backend, Batch { duplicates: Duplicates::Allowed, ..numbered(codes, 0) })?;
        if self.table.len() == codes.len() {
            self.append(backend, keys, codes, (None, codes.len()), out)?;
            return backend.count_up(0, out.ids);
        }
        let first_rows = self.table.export(backend, Lifetime::Scratch)?.values;
        let flags = backend.array(codes.len(), 1, Lifetime::Scratch)?;
        let new = NewKeys::from_first_rows(backend, codes, first_rows.span(), u64::MAX, flags.span())?;
        self.table.clear();
        self.store(backend, keys, codes, (new.first_rows(), new.admitted), out)?;
        self.table.find(backend, codes, Answer::ValueOr(NO_ID), out.ids)
    }

    /// Gives the next ids to the keys of the listed `rows`, or without a list, of the first `count` rows.
    fn store(
        &mut self,
        backend: &dyn Backend,
        keys: &[FieldSpans],
        codes: Span,
        (rows, count): (Option<Span>, u64),
        out: Outputs,
    ) -> Result<()> {
        let first_id = self.next_id();
        if count == 0 {
            return Ok(());
        }
        if first_id + count > MAX_COUNT {
            let keys = first_id + count;
            return Err(Error::InvalidState(format!("{keys} keys are too many to number: ids stop at {MAX_COUNT}")));
        }
        self.append(backend, keys, codes, (rows, count), out)?;
        self.table.write(backend, numbered(self.codes.spans().elements.skip(first_id), first_id))
    }

    /// The part of `store` that leaves the table alone.
    fn append(
        &mut self,
        backend: &dyn Backend,
        keys: &[FieldSpans],
        codes: Span,
        (rows, count): (Option<Span>, u64),
        out: Outputs,
    ) -> Result<()> {
        let codes = FieldSpans::from(codes);
        for (arrays, source) in self.arrays_mut().zip([&codes].into_iter().chain(keys)) {
            arrays.append(backend, if rows.is_some() { *source } else { source.slice(0, count) }, rows)?;
        }
        match (out.is_new, rows) {
            (Some(flags), Some(rows)) => backend.flag_rows(rows, flags),
            (Some(flags), None) => backend.fill(flags.slice(0, count), 1),
            (None, _) => Ok(()),
        }
    }

    pub fn mark(&self) -> Mark {
        Mark { len: self.table.len(), sizes: self.arrays().map(FieldArrays::size).collect() }
    }

    /// Forgets the keys that were added since the mark. Never fails for lack of memory.
    pub fn roll_back(&mut self, backend: &dyn Backend, mark: &Mark) -> Result<()> {
        match mark.len {
            0 => self.table.clear(),
            _ => self.table.erase(backend, self.codes.spans().elements.skip(mark.sizes[0].rows))?,
        }
        self.arrays_mut().zip(&mark.sizes).for_each(|(arrays, &size)| arrays.truncate(size));
        Ok(())
    }

    /// Contests these codes, and codes the stored keys anew. Their ids stay, and a failure changes nothing.
    fn contest(&mut self, backend: &dyn Backend, codes: Span) -> Result<()> {
        let mut coder = self.coder.as_ref().expect("only codes clash").contesting(backend, codes)?;
        let ids = self.table.export(backend, Lifetime::Scratch)?.values;
        while self.next_id() > 0 {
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

    /// The distinct ids of those of a chunk's keys that are present.
    pub fn present_ids(&self, backend: &dyn Backend, keys: &[FieldSpans]) -> Result<Array> {
        let ids = backend.distinct(self.ids_of(backend, keys)?.span(), false)?.keys;
        backend.selected(ids.span(), ids.span(), HAS_ID)
    }

    /// Removes the keys of these ids. A failure changes nothing.
    pub fn remove(&mut self, backend: &dyn Backend, ids: Span) -> Result<()> {
        let mut words = 0;
        for field in self.stored().iter().filter(|field| field.heap.len() > 0 && ids.len() > 0) {
            words += backend.measure_text(backend.gathered(field.elements, ids)?.span())?.total;
        }
        self.table.erase(backend, backend.gathered(self.codes.spans().elements, ids)?.span())?;
        self.removed_words += words;
        Ok(())
    }

    /// The bytes of all stored keys, and of the removed ones among them.
    fn stored_and_wasted(&self) -> [u64; 2] {
        let row_bytes: u64 = self.arrays().map(|arrays| u64::from(arrays.data_type.width())).sum();
        let words: u64 = self.arrays().map(|arrays| arrays.size().heap_words).sum();
        let removed = self.next_id() - self.table.len();
        [self.next_id() * row_bytes + 8 * words, removed * row_bytes + 8 * self.removed_words]
    }

    /// Whether removed keys take enough memory to pay for a compaction, or ids that `rows` more keys would need.
    pub fn should_compact(&self, rows: u64) -> bool {
        let [stored, wasted] = self.stored_and_wasted();
        let tolerated = (stored / 2).max(self.table.storage().bytes() / WASTE_TABLE_SHARE).max(self.tolerated_waste);
        wasted > tolerated || (wasted > 0 && self.next_id() + rows > MAX_COUNT)
    }

    /// After a compaction that lacked memory: the next waits for more waste, so that not every call pays for a try.
    pub fn put_off_compaction(&mut self) {
        let [_, wasted] = self.stored_and_wasted();
        self.tolerated_waste = wasted + wasted / 4;
    }

    /// The ids of the keys that have not been removed, ascending; `None` if none has been.
    pub fn live_ids(&self, backend: &dyn Backend) -> Result<Option<Array>> {
        if self.table.len() == self.next_id() {
            return Ok(None);
        }
        let flags = backend.array(self.next_id(), 1, Lifetime::Scratch)?;
        backend.fill(flags.span(), 0)?;
        if self.table.len() > 0 {
            backend.flag_rows(self.table.export(backend, Lifetime::Scratch)?.values.span(), flags.span())?;
        }
        backend.select(flags.span(), Selection::Equal(1), 4)
    }

    /// Keeps only the keys of these ids, numbered from 0, in a table for `capacity`. A failure changes nothing.
    pub fn compact(&mut self, backend: &dyn Backend, live_ids: Span, capacity: u64) -> Result<()> {
        let compacted = |old: &FieldArrays| {
            let mut new = FieldArrays::for_keys(backend, old.data_type, live_ids.len())?;
            new.append(backend, old.spans(), Some(live_ids)).map(|()| new)
        };
        let (codes, fields) = (compacted(&self.codes)?, self.fields.iter().map(compacted).collect::<Result<_>>()?);
        let mut table = self.table.empty_like(backend, capacity)?;
        table.write(backend, numbered(codes.spans().elements, 0))?;
        backend.synchronize()?;
        (self.table, self.codes, self.fields) = (table, codes, fields);
        (self.removed_words, self.tolerated_waste) = (0, 0);
        Ok(())
    }

    /// Gives back the spare memory of a dictionary without removed keys, and sizes its table for `capacity`.
    pub fn rehash(&mut self, backend: &dyn Backend, capacity: u64) -> Result<()> {
        self.arrays_mut().try_for_each(|arrays| arrays.shrink(backend))?;
        self.table.rebuild(backend, capacity)
    }

    pub fn clear(&mut self) {
        self.table.clear();
        self.arrays_mut().for_each(|arrays| arrays.truncate(Size::default()));
        self.coder.iter_mut().for_each(Coder::forget_contested);
        (self.removed_words, self.tolerated_waste) = (0, 0);
    }

    /// A copy of the keys of these ids, or of all, as a column on `device`. The call may not have waited yet.
    pub fn take<K>(&self, device: &Device, backend: &dyn Backend, ids: Option<Span>) -> Result<Column<K>> {
        let fields = self.key_type.fields().iter().zip(self.stored());
        let taken = fields.map(|(&data_type, stored)| FieldArrays::taken(backend, data_type, stored, ids));
        Ok(Column::of_fields(device, taken.collect::<Result<_>>()?, self.key_type.data_type()))
    }

    /// The key of an id, for a message.
    pub fn describe(&self, device: &Device, backend: &dyn Backend, id: u64) -> Result<String> {
        let ids = backend.array(1, 4, Lifetime::Scratch)?;
        backend.fill(ids.span(), id)?;
        let (key, mut fields) = (self.take::<()>(device, backend, Some(ids.span()))?, Vec::new());
        for field in key.input().fields() {
            let rows = field.host_rows(0)?;
            fields.push(rows.iter().flatten().next().map_or("null".into(), |bytes| field.data_type.describe(bytes)));
        }
        Ok(if key.data_type() == DataType::Frame { format!("({})", fields.join(", ")) } else { fields.concat() })
    }
}
