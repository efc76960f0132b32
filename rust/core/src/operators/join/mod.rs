//! Joining rows by key.
//!
//! Each of the right side's keys is found as one of its rows, which here is the key's *id*. Where keys repeat, the rows
//! are also kept as runs by id, once a probe needs that. A probe looks up each left row's id, expands the ids into pairs
//! of row numbers, and takes the columns by those.

mod builder;
mod joining;
mod key_match;
mod pairs;
mod probe;
mod right_side;
mod setting;

use std::sync::Arc;

pub use self::builder::JoinBuilder;
pub use self::probe::JoinProbe;
use self::right_side::{Key, RightSide, check_length};
use self::setting::{Joining, Stage};
use crate::column::{Column, Input};
use crate::data_type::Frame;
use crate::device::Device;
use crate::error::Result;
use crate::layout::Shape;

const ROW_PAIR: Shape = Shape { key: 4, value: 4 };

/// Which rows a join gives. They come by left row, and then by right row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JoinType {
    /// Each pair of rows whose keys match.
    Inner,
    /// Those, and each left row without a match.
    Left,
    /// Those, and at the end each right row without a match.
    Full,
    /// Each left row that has a match.
    Semi,
    /// Each left row that has none.
    Anti,
    /// The rows of `Inner`, and then the last rows of `Full`, with that one's key types.
    Right,
    /// Each right row that has a match, with all its fields.
    RightSemi,
    /// Each right row that has none.
    RightAnti,
}

impl JoinType {
    fn gives_only_left(self) -> bool {
        matches!(self, JoinType::Semi | JoinType::Anti)
    }

    fn gives_only_right(self) -> bool {
        matches!(self, JoinType::RightSemi | JoinType::RightAnti)
    }

    /// Whether it ends with right rows that depend on all left rows.
    fn has_last_rows(self) -> bool {
        matches!(self, JoinType::Full | JoinType::Right) || self.gives_only_right()
    }
}

/// The right side of joins: built once, and probed any number of times, from any threads.
///
/// Keys are matched by position, and one with a null matches nothing, unless [`JoinBuilder::nulls_match`]. Integers of different widths or signs match by
/// value, and decimals of one scale whatever their precisions. Each side has up to 2^31 - 1 rows. A result that does not
/// fit is an [`Error::JoinTooLarge`](crate::Error::JoinTooLarge).
///
/// ```
/// use jcuhash::{Device, Fields, Input, Join, JoinType, Text};
///
/// let (ids, names, buyers) = ([7, 8], ["Ada", "Bo"], [8i64, 9, 7]);
/// let users = Join::build(&Device::cpu(), &Fields::of::<i32>(&ids)?.and::<Text>(&names)?, &[0])?;
/// let joined = users.probe(&Fields::of::<i64>(&buyers)?, JoinType::Left, &[0])?;
/// let found = Input::from(&joined).field_at::<Text>(1)?.to_strings()?;
/// assert_eq!(found, [Some("Bo".into()), None, Some("Ada".into())]);
/// # Ok::<(), jcuhash::Error>(())
/// ```
pub struct Join {
    right: Arc<RightSide>,
}

impl Join {
    /// Keeps a copy of `right`, whose fields of these numbers are the keys: 1 to 64.
    pub fn build<'a>(device: &Device, right: impl Into<Input<'a, Frame>>, keys: &[usize]) -> Result<Join> {
        let given = right.into();
        check_length("right", given.len())?;
        let keys = Key::all_of(given, keys)?;
        let mut right = RightSide::new(given.copy_to(device)?, keys, false);
        right.index().map(|()| Join { right: Arc::new(right) })
    }

    /// For a right side that comes in batches with the fields of `like`, or whose nulls should match.
    pub fn builder<'a>(device: &Device, like: impl Into<Input<'a, Frame>>, keys: &[usize]) -> Result<JoinBuilder> {
        JoinBuilder::new(device, like.into(), keys)
    }

    /// Starts one join, of a left side that comes in batches with the fields of `like`.
    pub fn probing<'a>(&self, like: impl Into<Input<'a, Frame>>, how: JoinType, keys: &[usize]) -> Result<JoinProbe> {
        JoinProbe::new(&self.right, like.into(), how, keys)
    }

    /// How many rows the join would have, without making them.
    pub fn count<'a>(&self, left: impl Into<Input<'a, Frame>>, how: JoinType, keys: &[usize]) -> Result<u64> {
        self.whole(how).count(left.into(), keys)
    }

    /// The left and the right row number of each row of the join; -1 where there is none.
    pub fn rows<'a>(
        &self,
        left: impl Into<Input<'a, Frame>>,
        how: JoinType,
        keys: &[usize],
    ) -> Result<(Column<i32>, Column<i32>)> {
        self.whole(how).rows(left.into(), keys)
    }

    /// The left fields, and then the right ones less their keys; or only one side's, as the [`JoinType`] says. In the last
    /// rows of `Full` and `Right` the left key fields hold the right's keys, so there they always have a type that holds both.
    pub fn probe<'a>(&self, left: impl Into<Input<'a, Frame>>, how: JoinType, keys: &[usize]) -> Result<Column<Frame>> {
        self.whole(how).columns(left.into(), keys)
    }

    /// The memory that it holds on its device. Where keys repeat, that grows with the first join that gives right rows.
    pub fn bytes(&self) -> u64 {
        self.right.bytes()
    }

    fn whole(&self, how: JoinType) -> Joining<'_> {
        Joining { right: &self.right, how, stage: Stage::Whole }
    }
}
