//! Ids in no promised order, by the shortest way that the keys so far allow. A later chunk that breaks an assumption has
//! the stored keys entered anew, which costs time and changes no id.
//!
//! | The keys | Their code | From code to id |
//! |---|---|---|
//! | Ascend | Only needed within a chunk | Each run gets the next id |
//! | Have ranges that together are not much larger than their number | Their place in those ranges | An array |
//! | Are one integer | That | A hash table |
//! | Have ranges that together fit 63 bits | As for the array | A hash table |
//! | Any others, and text | Packed or a fingerprint, row by row, and then verified | A hash table |
//!
//! [`KeyIds`] numbers a group-by's keys, and [`KeyRows`] finds the rows of a join's right side.

mod ids_by_code;
mod key_ids;
mod key_rows;
mod packing;
mod row_coder;

pub use self::key_ids::{KeyIds, KeysMark};
pub use self::key_rows::KeyRows;
pub use self::row_coder::RowCoder;
