//! The passes over a table's buckets.

use std::ops::Range;

use super::batch::Batch;
use super::estimate::{Estimate, NewKeyCount};
use crate::error::Result;
use crate::layout::{Stash, Storage};
use crate::memory::{Buffer, Pairs, Span};

/// What a lookup writes for each key.
#[derive(Clone, Copy, Debug)]
pub enum Answer {
    /// The key's value, or these bits.
    ValueOr(u64),
    /// One byte: 1 if the key is there, else 0.
    Presence,
}

/// What an erase took out.
#[derive(Clone, Copy, Debug, Default)]
pub struct Erased {
    pub keys: u64,
    /// How many of those were in the stash.
    pub stashed: u64,
}

/// What a storage's stash holds when pairs are added to it.
#[derive(Clone, Copy)]
pub enum StashState<'a> {
    InUse,
    /// The stash is uninitialized. It must be cleared first, and then take the pairs of the stash that it replaces.
    New {
        replaces: Option<&'a Stash>,
    },
}

/// How a batch's rows reach their buckets. [`crate::table::plan`] chooses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Path {
    /// Each row goes straight to its bucket. On a GPU the keys must be distinct.
    Direct,
    /// The rows are partitioned, and each segment takes its own. A GPU rejects keys that repeat, or that crowd.
    BySegments,
    /// On a GPU, for few rows: one kernel reduces and writes them.
    OneLaunch,
    /// On a GPU: the rows are reduced, and written directly without a wait in between.
    ReducedDirect,
    /// On a GPU, for an uninitialized table: the rows are reduced straight into their segments. It rejects keys that crowd.
    ReducedBySegments,
}

/// How a write ended.
pub enum Written {
    Done {
        /// How many keys are new to the table.
        added: u64,
        /// The pairs, old or new, that are now in no bucket and must go to the stash. They are distinct, and no more
        /// than `added`.
        unplaced: Option<Pairs>,
        /// If there is any, the buckets now lie here, and it replaces the storage's own memory.
        new_memory: Option<Buffer>,
    },
    /// The keys are not as the path needs them. Nothing has changed.
    Rejected,
}

/// Only `write` and `count_new` get an uninitialized storage.
pub trait BucketPasses {
    /// Applies a batch that has at most `most_new` new keys, and waits. After [`Written::Done`] the storage is
    /// initialized. All memory is allocated before anything changes. An error leaves every earlier key in place, though
    /// part of the batch may be applied if the device itself failed.
    fn write(&self, storage: &Storage, batch: Batch, path: Path, estimate: Estimate, most_new: u64) -> Result<Written>;

    /// Counts the batch's keys that the table lacks, and waits. With `roughly`, an estimate will do.
    fn count_new(&self, storage: &Storage, batch: Batch, roughly: bool) -> Result<NewKeyCount>;

    /// Adds pairs that the table lacks to its stash, which has room for them, marks their candidate buckets, and
    /// waits. Allocates nothing.
    fn stash(&self, storage: &Storage, state: StashState, unplaced: &Pairs) -> Result<()>;

    /// Writes an answer for each key. `out` may be the keys themselves, but overlaps them in no other way.
    fn find(&self, storage: &Storage, keys: Span, answer: Answer, out: Span) -> Result<()>;

    /// Empties the slots of the given keys, which may repeat, and waits.
    fn erase(&self, storage: &Storage, keys: Span) -> Result<Erased>;

    /// In these segments, moves keys to earlier candidates that have room, and clears the marks that no key needs. Allocates
    /// nothing.
    fn renew(&self, storage: &Storage, segments: Range<u32>) -> Result<()>;

    /// Writes all pairs, in any order, and waits. The spans are as long as the table's size; a width of 0 skips one.
    fn export(&self, storage: &Storage, keys: Span, values: Span) -> Result<()>;

    /// Writes the pairs of a [writer's slots](crate::layout::Shape::writer_slot_bytes), which are as many as `pairs` is long. The
    /// last slot is for the key of all ones, which comes last. A slot's key is the true one XOR `!vacant`. `zero` is one
    /// word of scratch. Allocates nothing.
    fn export_writer_slots(&self, slots: Span, vacant: u64, pairs: &Pairs, zero: Span) -> Result<()>;

    /// How many keys lie in their first candidate bucket, their second and so on. Stashed keys are not counted.
    fn count_by_choice(&self, storage: &Storage) -> Result<[u64; 5]>;
}
