//! From the ids of a join's left rows to its pairs of row numbers.

use super::right_side::Repeats;
use super::setting::{Joining, Stage, Workplaces};
use super::{JoinType, ROW_PAIR};
use crate::error::{Error, Result};
use crate::keys::NO_ID;
use crate::memory::{Array, Lifetime, Pairs, Span};
use crate::passes::{Backend, Matches, RunCode, Selection};
use crate::transfer::round_trip::RoundTrip;

/// A result of fewer bytes is made in no time, so nobody asks first whether it will fit.
const BYTES_WORTH_ASKING: u64 = 1 << 28;

/// A longer result is made faster in the GPU's own memory than in mapped memory.
const MOST_ROUND_TRIP_ROWS: u64 = 1 << 18;

/// One call, once the left rows have their ids.
pub struct Matched<'a> {
    pub joining: Joining<'a>,
    pub at: Workplaces<'a>,
    pub ids: Array,
}

/// The rows by which a join's columns are taken.
pub struct TakenRows {
    /// `None` if that is each left row once, in order.
    pub left: Option<Array>,
    /// Empty for a semi or an anti join.
    pub right: Array,
    /// How many rows at the end have no left row.
    pub right_only: u64,
}

impl TakenRows {
    pub fn len(&self, left_len: u64) -> u64 {
        self.left.as_ref().map_or(left_len, |rows| rows.span().len())
    }
}

impl Matched<'_> {
    /// As `pairs`, for this call alone, and without the numbers that say nothing.
    pub fn taken_rows(&mut self, row_bytes: u64) -> Result<TakenRows> {
        let (near_left, ids) = (&*self.at.near_left.backend, self.ids.span());
        let keeps_left = match self.joining.how {
            _ if ids.len() == 0 => false,
            JoinType::Semi | JoinType::Anti => {
                let left = near_left.select(ids, self.kept_alone(), 4)?;
                return Ok(TakenRows { left, right: Array::empty(4), right_only: 0 });
            }
            JoinType::Inner => self.repeats()?.is_none() && near_left.count(ids, Selection::Equal(NO_ID))? == 0,
            JoinType::Left => self.repeats()?.is_none(),
            _ => false,
        };
        if keeps_left {
            return Ok(TakenRows { left: None, right: self.take_ids(), right_only: 0 });
        }
        let (Pairs { keys: left, values: right }, right_only) = self.pairs(self.at.shared(), row_bytes)?;
        Ok(TakenRows { left: Some(left), right, right_only })
    }

    pub fn count(&self) -> Result<u64> {
        let with_left = match self.joining.how {
            how if self.ids.span().len() == 0 || how.gives_only_right() => 0,
            JoinType::Semi | JoinType::Anti => self.at.near_left.backend.count(self.ids.span(), self.kept_alone())?,
            _ => self.with_matches(|backend, matches| Ok(backend.count_matches(matches)?.total))?,
        };
        Ok(with_left + self.last_rows()?.span().len())
    }

    /// The row numbers, and how many rows at the end have no left row. First makes sure that there is also room for
    /// `row_bytes` more for each. Those of a left join may use up the ids.
    pub fn pairs(&mut self, lifetime: Lifetime, row_bytes: u64) -> Result<(Pairs, u64)> {
        let (backend, left_len, last_rows) = (&*self.at.near_left.backend, self.ids.span().len(), self.last_rows()?);
        if self.joining.how == JoinType::Left && left_len > 0 && self.repeats()?.is_none() {
            let left = too_large(left_len, backend.array(left_len, 4, lifetime))?;
            return backend.count_up(0, left.span()).map(|()| (Pairs { keys: left, values: self.take_ids() }, 0));
        }
        let allocate = |with_left: u64| {
            let rows = with_left + last_rows.span().len();
            if self.at.round_trip.is_some() && rows > MOST_ROUND_TRIP_ROWS {
                return Err(RoundTrip::UNSUITED);
            }
            let bytes = rows.saturating_mul(ROW_PAIR.pair_bytes() + row_bytes);
            if rows > left_len && bytes >= BYTES_WORTH_ASKING && bytes > backend.memory_info()?.free {
                // Unlike the question, this frees what is idle or unreachable.
                too_large(rows, backend.allocate(bytes, Lifetime::Scratch))?;
            }
            too_large(rows, backend.pairs(rows, ROW_PAIR, lifetime))
        };
        let pairs = match self.joining.how {
            how if left_len == 0 || how.gives_only_right() => allocate(0)?,
            JoinType::Semi | JoinType::Anti => {
                let rows = backend.select(self.ids.span(), self.kept_alone(), 4)?;
                let pairs = allocate(rows.as_ref().map_or(left_len, |rows| rows.span().len()))?;
                rows.map_or_else(
                    || backend.count_up(0, pairs.keys.span()),
                    |rows| backend.copy(pairs.keys.span(), rows.span()),
                )?;
                backend.fill(pairs.values.span(), NO_ID).map(|()| pairs)?
            }
            _ => self.with_matches(|backend, matches| {
                let tally = backend.count_matches(matches)?;
                let pairs = allocate(tally.total)?;
                let [left, right] = [&pairs.keys, &pairs.values].map(|rows| rows.span().slice(0, tally.total));
                if tally.total > 0 {
                    backend.write_matches(matches, &tally, left, right)?;
                }
                self.at.hand_over().map(|()| pairs)
            })?,
        };
        let with_left = pairs.len() - last_rows.span().len();
        backend.fill(pairs.keys.span().skip(with_left), NO_ID)?;
        backend.copy(pairs.values.span().skip(with_left), last_rows.span())?;
        Ok((pairs, last_rows.span().len()))
    }

    /// Sets the flag of each left row's id.
    pub fn flag_ids(&self, flags: Span) -> Result<()> {
        if self.ids.span().len() == 0 || flags.len() == 0 {
            Ok(())
        } else {
            self.at.device.backend.flag_rows(self.ids.span(), flags)
        }
    }

    fn take_ids(&mut self) -> Array {
        std::mem::replace(&mut self.ids, Array::empty(4))
    }

    fn repeats(&self) -> Result<Option<&Repeats>> {
        self.joining.right.repeats(&*self.at.device.backend)
    }

    /// The ids of the rows that a semi or an anti join keeps.
    fn kept_alone(&self) -> Selection {
        if self.joining.how == JoinType::Semi { Selection::Below(NO_ID) } else { Selection::Equal(NO_ID) }
    }

    /// Lends `work` the matches, and the back end that can read them.
    fn with_matches<T>(&self, work: impl FnOnce(&dyn Backend, Matches) -> Result<T>) -> Result<T> {
        let (ids, keeps_unmatched) = (self.ids.span(), matches!(self.joining.how, JoinType::Left | JoinType::Full));
        let Some(Repeats { rows_by_id, .. }) = self.repeats()? else {
            let code = RunCode { starts: ids.slice(0, 0), pairs: self.joining.right.rows.len() };
            return work(&*self.at.near_left.backend, Matches { code, codes: ids, values: None, keeps_unmatched });
        };
        let backend = &*self.at.device.backend;
        work(backend, Matches { keeps_unmatched, ..rows_by_id.matches(rows_by_id.find_codes(backend, ids)?.span()) })
    }

    /// The right rows that depend on all left rows.
    fn last_rows(&self) -> Result<Array> {
        let (backend, Joining { right, how, stage }) = (&*self.at.device.backend, self.joining);
        let own_flags;
        let flags_by_id = match stage {
            _ if !how.has_last_rows() || right.rows.is_empty() => return Ok(Array::empty(4)),
            Stage::Batch(_) => return Ok(Array::empty(4)),
            Stage::End(flags) => flags,
            Stage::Whole => {
                own_flags = backend.array(right.rows.len(), 1, Lifetime::Scratch)?;
                backend.fill(own_flags.span(), 0)?;
                self.flag_ids(own_flags.span()).map(|()| own_flags.span())?
            }
        };
        let flags_by_row =
            self.repeats()?.map(|repeats| backend.gathered(flags_by_id, repeats.ids.span())).transpose()?;
        let wanted = Selection::Equal((how == JoinType::RightSemi).into());
        let rows = backend.select(flags_by_row.as_ref().map_or(flags_by_id, Array::span), wanted, 4)?;
        rows.map_or_else(|| backend.row_numbers(right.rows.len()), Ok)
    }
}

/// Tells a lack of memory as that of a result of this many rows.
pub fn too_large<T>(rows: u64, made: Result<T>) -> Result<T> {
    made.map_err(|error| match error {
        Error::OutOfMemory { wanted, free } => Error::JoinTooLarge { rows, wanted, free },
        other => other,
    })
}
