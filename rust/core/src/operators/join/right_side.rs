//! The side of a join that is built: its rows, and finding them by key.

use once_cell::sync::OnceCell;

use super::key_match::{Converted, common_type};
use super::{JoinType, ROW_PAIR};
use crate::column::{Column, Input};
use crate::containers::runs::Runs;
use crate::data_type::{DataType, Frame};
use crate::error::{Result, require};
use crate::keys::{KeyRows, KeyType, NO_ID};
use crate::memory::{Array, Lifetime, Span};
use crate::passes::{Backend, FieldSpans};
use crate::table::sizing::{MAX_COUNT, Sizing};
use crate::transfer::call::Call;
use crate::transfer::field::Field;

pub struct RightSide {
    pub rows: Column<Frame>,
    pub keys: Vec<Key>,
    nulls_match: bool,
    /// `None` without rows.
    ids: Option<KeyRows>,
    /// `None` if the keys are distinct. A semi or an anti join never asks.
    repeats: OnceCell<Option<Repeats>>,
}

/// A key among the right side's fields.
#[derive(Clone)]
pub struct Key {
    pub index: usize,
    pub data_type: DataType,
    /// What errors call it.
    label: String,
}

impl Key {
    /// The fields of these numbers, if they can be keys.
    pub fn all_of(rows: Input<Frame>, indexes: &[usize]) -> Result<Vec<Key>> {
        let key =
            |(&index, field): (&usize, Field)| Key { index, data_type: field.data_type, label: rows.label(index) };
        let keys = Vec::from_iter(indexes.iter().zip(rows.fields_at(indexes)?).map(key));
        KeyType::frame(&Vec::from_iter(keys.iter().map(|key| key.data_type))).map(|_| keys)
    }
}

/// For a right side whose keys are not distinct.
pub struct Repeats {
    pub ids: Array,
    pub rows_by_id: Runs,
}

impl Repeats {
    fn new(backend: &dyn Backend, ids: Array) -> Result<Repeats> {
        let mut rows_by_id = Runs::new(backend, ROW_PAIR, 4, 0, Sizing::default())?;
        let rows = backend.row_numbers(ids.span().len())?;
        rows_by_id.fill(backend, ids.span(), rows.span()).map(|()| Repeats { ids, rows_by_id })
    }
}

impl RightSide {
    pub fn new(rows: Column<Frame>, keys: Vec<Key>, nulls_match: bool) -> RightSide {
        RightSide { rows, keys, nulls_match, ids: None, repeats: OnceCell::new() }
    }

    /// Enters the keys. It has to succeed before any lookup.
    pub fn index(&mut self) -> Result<()> {
        if !self.rows.is_empty() {
            let call = Call::new(self.rows.device(), &[], None)?;
            self.ids = Some(call.and_wait(|backend| KeyRows::new(backend, &self.key_spans()))?);
        }
        Ok(())
    }

    fn key_spans(&self) -> Vec<FieldSpans<'_>> {
        let fields = self.rows.spans();
        self.keys.iter().map(|key| fields[key.index]).collect()
    }

    /// The rows by id, unless the keys are distinct. The first call that asks sorts them.
    pub fn repeats(&self, backend: &dyn Backend) -> Result<Option<&Repeats>> {
        let find_repeats = || {
            let (Some(key_rows), rows) = (&self.ids, self.rows.len()) else { return Ok(None) };
            if key_rows.count_keys(backend)? == rows {
                return Ok(None);
            }
            let (ids, keys) = (backend.array(rows, 4, Lifetime::Kept)?, self.key_spans());
            key_rows.find(backend, &keys, &keys, ids.span())?;
            // Calls on other streams may use them next.
            let (repeats, waited) = (Repeats::new(backend, ids), backend.synchronize());
            waited.and(repeats).map(Some)
        };
        self.repeats.get_or_try_init(find_repeats).map(Option::as_ref)
    }

    /// The fields that a join's result has.
    pub fn results(&self, how: JoinType) -> Vec<Field<'_>> {
        let is_key = |index: usize| self.keys.iter().any(|key| key.index == index);
        let fields = self.rows.input().fields().into_iter().enumerate();
        let is_given = |index| !how.gives_only_left() && (how.gives_only_right() || !is_key(index));
        fields.filter_map(|(index, field)| is_given(index).then_some(field)).collect()
    }

    pub fn bytes(&self) -> u64 {
        let repeats = self.repeats.get().into_iter().flatten();
        let repeats = repeats.map(|repeats| repeats.ids.buffer.bytes() + repeats.rows_by_id.bytes());
        self.rows.bytes() + self.ids.as_ref().map_or(0, KeyRows::bytes) + repeats.sum::<u64>()
    }

    /// Checks a left side, and returns its keys.
    pub fn left_keys<'a>(&self, left: Input<'a, Frame>, keys: &[usize]) -> Result<Vec<Field<'a>>> {
        check_length("left", left.len())?;
        require!(
            keys.len() == self.keys.len(),
            "the right side has {} keys, and the left {}",
            self.keys.len(),
            keys.len()
        );
        let fields = left.fields_at(keys)?;
        for ((field, &index), right) in fields.iter().zip(keys).zip(&self.keys) {
            require!(
                common_type(field.data_type, right.data_type).is_some(),
                "{} on the left, of type {}, cannot be matched with {} on the right, of type {}",
                left.label(index),
                field.data_type,
                right.label,
                right.data_type
            );
        }
        Ok(fields)
    }

    /// Writes the id of each of a chunk's left keys, which are like `left`, or [`NO_ID`].
    pub fn find(&self, backend: &dyn Backend, left: &[Field], chunk: &[FieldSpans], ids: Span) -> Result<()> {
        let Some(key_rows) = &self.ids else { return backend.fill(ids, NO_ID) };
        let (types, stored) = (left.iter().zip(&self.keys), self.key_spans());
        let converted = chunk
            .iter()
            .zip(types)
            .map(|(&field, (from, to))| Converted::new(backend, field, from.data_type, to.data_type));
        let converted = converted.collect::<Result<Vec<_>>>()?;
        let keys = Vec::from_iter(converted.iter().map(Converted::spans));
        key_rows.find(backend, &keys, &stored, ids)?;
        for (((converted, key), given), stored) in converted.iter().zip(keys).zip(chunk).zip(stored) {
            let Some(nulls) = key.nulls else { continue };
            match (self.nulls_match && stored.nulls.is_some(), converted, given.nulls) {
                (true, Converted::Same(_), _) => continue,
                // What stays flagged is the numbers that the right side's type cannot hold.
                (true, Converted::New(_), Some(true_nulls)) => backend.fill_flagged(true_nulls, 0, nulls)?,
                _ => {}
            }
            backend.fill_flagged(nulls, NO_ID, ids)?;
        }
        Ok(())
    }
}

pub fn check_length(side: &str, rows: u64) -> Result<()> {
    require!(rows <= MAX_COUNT, "the {side} side has {rows} rows, and a join takes up to {MAX_COUNT}");
    Ok(())
}
