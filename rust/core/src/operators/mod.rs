//! Grouping and joining, over what gives each key a dense id or a row. Both collect short batches in an [`inbox`].

mod group_by;
mod inbox;
mod join;

pub use group_by::{Aggregate, ColumnLabel, GroupBy, GroupLabels, StoredGroups};
pub use join::{Join, JoinBuilder, JoinProbe, JoinType};
