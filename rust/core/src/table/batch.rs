//! The input and the result of a write.

use crate::memory::{Buffer, Pairs, Span};

/// The most rows in one batch, so that a row's number fits 32 bits with room to spare. The table cuts longer ones.
pub const MAX_BATCH_ROWS: u64 = 1 << 30;

/// The rows of one write.
#[derive(Clone, Copy, Debug)]
pub struct Batch<'a> {
    /// Between 1 and [`MAX_BATCH_ROWS`] keys.
    pub keys: Span<'a>,
    pub values: Values<'a>,
    pub rule: Rule,
    pub duplicates: Duplicates,
}

/// Where a row's value comes from. A table without values ignores this.
#[derive(Clone, Copy, Debug)]
pub enum Values<'a> {
    Column(Span<'a>),
    /// Row `i` has this number plus `i`.
    Counting(u64),
    /// Every row has these bits.
    Constant(u64),
}

impl<'a> Values<'a> {
    pub fn column(self) -> Option<Span<'a>> {
        if let Values::Column(span) = self { Some(span) } else { None }
    }

    pub fn slice(self, from: u64, len: u64) -> Self {
        match self {
            Values::Column(span) => Values::Column(span.slice(from, len)),
            Values::Counting(first) => Values::Counting(first + from),
            Values::Constant(_) => self,
        }
    }
}

/// How a row's value combines with its key's earlier value, from the same batch or from the table. Integers are signed
/// and their sums wrap. The floating-point minimum and maximum are Java's: NaN wins, and -0 is below +0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rule {
    Last,
    First,
    Sum,
    Min,
    Max,
    FloatSum,
    FloatMin,
    FloatMax,
}

/// What the caller knows about duplicate keys in the batch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Duplicates {
    /// There may be some, and the rule decides.
    Allowed,
    /// There are some, or for another reason the path that assumes distinct keys is not worth trying.
    Expected,
    /// There are none.
    Absent,
}

/// How a write ended.
pub enum Written {
    /// The batch is applied, and `added` keys are new to the table. `unplaced` holds the distinct pairs, old or new,
    /// that are now in no bucket and must go to the stash. There are at most `added` of them.
    Done { added: u64, unplaced: Option<Pairs> },
    /// As `Done`, but the buckets now lie in `memory`, which replaces the storage's own.
    Moved { memory: Buffer, added: u64, unplaced: Pairs },
    /// The table must grow first. Nothing has changed.
    NeedsRoom(Shortage),
}

/// What a back end has learned about a batch that does not fit, so that the next attempt need not learn it again.
pub struct Shortage {
    /// More than the room. It may be an estimate: too high a one wastes memory, and too low a one another attempt.
    pub new_keys: u64,
    pub duplicates: Duplicates,
    /// The batch with one row for each key, to be written in its place.
    pub reduced: Option<Pairs>,
}

impl Written {
    /// For a batch that has exactly this many new keys.
    pub fn needs_room(new_keys: u64, batch: Batch) -> Written {
        let duplicates = if new_keys == batch.keys.len() { Duplicates::Absent } else { batch.duplicates };
        Written::NeedsRoom(Shortage { new_keys, duplicates, reduced: None })
    }
}

impl<'a> Batch<'a> {
    /// The given pairs, whose keys all differ.
    pub fn of_distinct(pairs: &'a Pairs, rule: Rule) -> Self {
        Batch {
            keys: pairs.keys.span(),
            values: Values::Column(pairs.values.span()),
            rule,
            duplicates: Duplicates::Absent,
        }
    }

    pub fn slice(self, from: u64, len: u64) -> Self {
        Batch { keys: self.keys.slice(from, len), values: self.values.slice(from, len), ..self }
    }
}
