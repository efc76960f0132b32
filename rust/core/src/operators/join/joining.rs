//! One call that joins a left side, or a batch of one, with the right side.

use super::JoinType;
use super::key_match::{Converted, common_type};
use super::pairs::{Matched, TakenRows, too_large};
use super::right_side::Key;
use super::setting::{Joining, Stage, Workplaces};
use crate::column::arrays::FieldArrays;
use crate::column::select::{Taking, with_spans};
use crate::column::{Column, Input};
use crate::data_type::{DataType, Frame};
use crate::error::Result;
use crate::keys::NO_ID;
use crate::memory::{Array, Lifetime};
use crate::passes::Selection;
use crate::transfer::call::{Call, ResidentField};
use crate::transfer::field::Field;
use crate::transfer::operand::Home;
use crate::transfer::round_trip::RoundTrip;

/// A left key stays on the device while a probe runs if its long texts take at most this many words a row.
const KEPT_KEY_WORDS_PER_ROW: u64 = 4;

impl Joining<'_> {
    pub fn count(self, left: Input<Frame>, keys: &[usize]) -> Result<u64> {
        self.run(&self.right.left_keys(left, keys)?, |at, keys| self.look_up(at, keys, at.shared())?.count())
    }

    pub fn rows(self, left: Input<Frame>, keys: &[usize]) -> Result<(Column<i32>, Column<i32>)> {
        self.run(&self.right.left_keys(left, keys)?, |at, keys| {
            let gives_ids = self.how == JoinType::Left && self.right.repeats(&*at.device.backend)?.is_none();
            let mut matched = self.look_up(at, keys, if gives_ids { Lifetime::Kept } else { at.shared() })?;
            let (pairs, device) = (matched.pairs(Lifetime::Kept, 0)?.0, &at.device.device);
            Ok((Column::of(device, pairs.keys, DataType::Int), Column::of(device, pairs.values, DataType::Int)))
        })
    }

    pub fn columns(self, left: Input<Frame>, keys: &[usize]) -> Result<Column<Frame>> {
        let given_keys = self.right.left_keys(left, keys)?;
        if self.how.gives_only_right() {
            return self.run(&given_keys, |at, keys| self.columns_of(at, &[], keys, &[]));
        }
        self.run(&left.fields(), |at, fields| {
            // The keys are read twice, and should cross the bus once. Long text would take too much memory for that.
            let (call, home, mut copies) = (at.near_left, Home::new(&at.near_left.device), Vec::new());
            for &index in keys.iter().filter(|&&index| !left.is_empty() && call.streams(&[fields[index]], None)) {
                let copy = call.resident_field(&fields[index], 0, KEPT_KEY_WORDS_PER_ROW * left.len())?;
                copies.extend((copy.spans().len() == left.len()).then_some((index, copy)));
            }
            let mut fields = fields.to_vec();
            for (index, copy) in &copies {
                fields[*index] = Field::of_spans(fields[*index].data_type, copy.spans(), &home);
            }
            self.columns_of(at, &fields, &Vec::from_iter(keys.iter().map(|&index| fields[index])), keys)
        })
    }

    /// Runs `work` on some of the left side's fields, and waits.
    fn run<T>(self, left: &[Field], work: impl Fn(Workplaces, &[Field]) -> Result<T>) -> Result<T> {
        let call = &Call::new(self.right.rows.device(), left, None)?;
        // The last rows of a whole join are as many as the right side has.
        if !(matches!(self.stage, Stage::Whole) && self.how.has_last_rows()) {
            if !self.how.gives_only_left() && !self.how.gives_only_right() {
                // They outlive this call, so they must not lie in mapped memory.
                self.right.repeats(&*call.backend)?;
            }
            if let Some(result) = call.try_round_trip(left, |trip, left| work(Workplaces::of_round_trip(trip), left))? {
                return Ok(result);
            }
        }
        call.and_wait(|_| work(Workplaces::all_in(call), left))
    }

    fn look_up<'a>(&'a self, at: Workplaces<'a>, keys: &[Field], lifetime: Lifetime) -> Result<Matched<'a>> {
        let ids = if let Some(trip) = at.round_trip {
            self.ids_by_round_trip(trip, keys)?
        } else {
            at.device.ids_of(keys, lifetime, |backend, chunk, ids| self.right.find(backend, keys, chunk, ids))?
        };
        Ok(Matched { joining: *self, at, ids })
    }

    fn ids_by_round_trip(self, trip: RoundTrip, keys: &[Field]) -> Result<Array> {
        let copies = trip.mapped_copies(keys)?;
        let ids = trip.gpu.backend.array(keys[0].len(), 4, Lifetime::Kept)?;
        let chunk = Vec::from_iter(copies.iter().map(ResidentField::spans));
        trip.gpu.and_wait(|backend| self.right.find(backend, keys, &chunk, ids.span())).map(|()| ids)
    }

    /// `left` is the left fields of the result, among which the keys have the `key_places`.
    fn columns_of(self, at: Workplaces, left: &[Field], keys: &[Field], key_places: &[usize]) -> Result<Column<Frame>> {
        let (right, left_len, near_left) = (self.right.results(self.how), keys[0].len(), at.near_left);
        let row_bytes = left.iter().chain(&right).map(|field| u64::from(field.data_type.width())).sum();
        let mut matched = self.look_up(at, keys, at.shared())?;
        let taken = matched.taken_rows(row_bytes)?;
        let (right_rows, len) = (taken.right.span(), taken.len(left_len));
        let lacks_right = matches!(self.how, JoinType::Left | JoinType::Full)
            && !right.is_empty()
            && len > 0
            && near_left.backend.count(right_rows, Selection::Equal(NO_ID))? > 0;

        let from_right = Taking::new(at.device, right_rows);
        let take_right = |field: &Field| from_right.field(field, lacks_right.then_some(self.right.rows.len()));
        let from_left = taken.left.as_ref().map(|rows| Taking::new(near_left, rows.span()));
        let take_left = |(index, field): (usize, &Field)| match key_places.iter().position(|&key| key == index) {
            Some(key) if self.how.has_last_rows() => self.keys_of_both(near_left, field, &self.right.keys[key], &taken),
            _ => match &from_left {
                Some(from_left) => from_left.field(field, (taken.right_only > 0).then_some(left_len)),
                None => FieldArrays::copy_of(near_left, field),
            },
        };
        // In a round trip, the GPU takes the right fields while the host takes the left ones.
        let of_right = too_large(len, right.iter().map(take_right).collect::<Result<Vec<_>>>())?;
        let mut fields = too_large(len, left.iter().enumerate().map(take_left).collect::<Result<Vec<_>>>())?;
        fields.extend(of_right);
        if let Stage::Batch(flags) = self.stage
            && self.how.has_last_rows()
        {
            matched.flag_ids(flags)?;
        }
        Ok(Column::of_fields(&at.device.device, fields, DataType::Frame))
    }

    /// A left key in the rows of a right or a full join, and then the right's key in the rows that have no left one.
    fn keys_of_both(self, call: &Call, left: &Field, right: &Key, taken: &TakenRows) -> Result<FieldArrays> {
        let (left_rows, right_rows) = (taken.left.as_ref().expect("such a join lists them").span(), taken.right.span());
        let (backend, with_left) = (&*call.backend, left_rows.len() - taken.right_only);
        let common = common_type(left.data_type, right.data_type).expect("the keys have been checked");
        let mut keys = FieldArrays::new(backend, common, left_rows.len())?;
        with_spans(call, left, |field| {
            keys.append(
                backend,
                Converted::new(backend, field, left.data_type, common)?.spans(),
                Some(left_rows.slice(0, with_left)),
            )
        })?;
        if taken.right_only > 0 {
            let of_right = Converted::new(backend, self.right.rows.spans()[right.index], right.data_type, common)?;
            keys.append(backend, of_right.spans(), Some(right_rows.skip(with_left)))?;
        }
        keys.finished(backend)
    }
}
