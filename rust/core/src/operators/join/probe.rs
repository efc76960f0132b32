//! One join whose left side comes in batches.

use std::sync::Arc;

use parking_lot::RwLock;

use super::JoinType;
use super::right_side::RightSide;
use super::setting::{Joining, Stage};
use crate::column::{Column, Fields, Input};
use crate::data_type::{DataType, Frame};
use crate::error::{Error, Result};
use crate::memory::{Array, Lifetime};
use crate::transfer::call::Call;

/// One join, of a left side that comes in batches, from any threads at once. [`Join::probing`](super::Join::probing) starts
/// one. It keeps the right side alive.
pub struct JoinProbe {
    right: Arc<RightSide>,
    how: JoinType,
    left_types: Vec<DataType>,
    left_keys: Vec<usize>,
    /// A flag for each id that some left row has had, if the join has last rows. `None` once it has finished.
    matched_ids: RwLock<Option<Array>>,
}

impl JoinProbe {
    pub(super) fn new(right: &Arc<RightSide>, like: Input<Frame>, how: JoinType, keys: &[usize]) -> Result<JoinProbe> {
        right.left_keys(like, keys)?;
        let flags = Call::new(right.rows.device(), &[], None)?.and_wait(|backend| {
            let flags = backend.array(if how.has_last_rows() { right.rows.len() } else { 0 }, 1, Lifetime::Kept)?;
            backend.fill(flags.span(), 0).map(|()| flags)
        })?;
        let (left_types, left_keys, matched_ids) = (like.types(), keys.to_vec(), RwLock::new(Some(flags)));
        Ok(JoinProbe { right: right.clone(), how, left_types, left_keys, matched_ids })
    }

    /// The rows that these left rows decide. A call that fails changes nothing.
    pub fn next<'a>(&self, batch: impl Into<Input<'a, Frame>>) -> Result<Column<Frame>> {
        let (batch, flags) = (batch.into(), self.matched_ids.read());
        let stage = Stage::Batch(flags.as_ref().ok_or_else(has_finished)?.span());
        batch.check_types(&self.left_types)?;
        Joining { right: &self.right, how: self.how, stage }.columns(batch, &self.left_keys)
    }

    /// The rows that depend on all batches, in the right side's order: the unmatched right rows of `Full` and `Right`, and
    /// all rows of `RightSemi` and `RightAnti`. They have the types of those of [`JoinProbe::next`]. Once it has succeeded,
    /// both calls fail.
    pub fn finish(&self) -> Result<Column<Frame>> {
        let (no_rows, mut flags) = (Fields::empty(&self.left_types)?, self.matched_ids.write());
        let stage = Stage::End(flags.as_ref().ok_or_else(has_finished)?.span());
        let rows =
            Joining { right: &self.right, how: self.how, stage }.columns(Input::from(&no_rows), &self.left_keys)?;
        *flags = None;
        Ok(rows)
    }
}

fn has_finished() -> Error {
    Error::InvalidState("the probe has finished".into())
}
