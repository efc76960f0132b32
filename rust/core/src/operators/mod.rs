//! Grouping and joining, over a dictionary that gives each key a dense id.
//!
//! A [`GroupBy`] turns each [`aggregate`] into some [`accumulators`], which keep [`cells`] or [`picks`] by id. A [`Join`]
//! keeps the right side's rows by id.

mod accumulators;
mod aggregate;
mod cells;
mod group_by;
mod join;
mod picks;

pub use aggregate::Aggregate;
pub use group_by::GroupBy;
pub use join::{Join, JoinType};
