//! What a user can ask of a new table.

use crate::error::{Result, require};
use crate::table::sizing::Sizing;

/// A table that evicts is always full. With half of its slots empty, a new key seldom has to move another.
const EVICTING_SPACE_USAGE: f64 = 2.0;

/// Which calls count as a use of the keys that they name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Recency {
    /// Those that write.
    Write,
    /// Lookups too.
    Access,
}

/// How a table is sized and hashed. Each method returns a changed copy.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Options {
    pub(crate) expected_size: u64,
    pub(crate) fixed_capacity: bool,
    sizing: Sizing,
    has_space_usage: bool,
    pub(crate) maximum_size: Option<u64>,
    recency: Option<Recency>,
}

impl Options {
    /// This many keys, and at least 128, fit without growing.
    pub fn expected_size(self, keys: u64) -> Options {
        Options { expected_size: keys, ..self }
    }

    /// The table does not grow: new keys are admitted in order of first appearance until it is full.
    pub fn fixed_capacity(self) -> Options {
        Options { fixed_capacity: true, ..self }
    }

    /// The table keeps when each key was last used, and so can expire and evict keys.
    pub fn recency(self, recency: Recency) -> Options {
        Options { recency: Some(recency), ..self }
    }

    /// The table evicts the keys that were used longest ago, to stay within so many. Its recency is [`Recency::Access`] unless
    /// that is set. No table can have a fixed capacity too.
    pub fn maximum_size(self, keys: u64) -> Options {
        Options { maximum_size: Some(keys), ..self }
    }

    pub(crate) fn sizing(self) -> Sizing {
        let is_sparse = self.maximum_size.is_some() && !self.has_space_usage;
        if is_sparse { Sizing { space_usage: EVICTING_SPACE_USAGE, ..self.sizing } } else { self.sizing }
    }

    pub(crate) fn chosen_recency(self) -> Option<Recency> {
        self.recency.or(self.maximum_size.map(|_| Recency::Access))
    }

    /// The most keys that a table with these options can ever have.
    pub(crate) fn most_keys(self) -> u64 {
        self.maximum_size.unwrap_or(u64::MAX)
    }

    pub(crate) fn check(self) -> Result<()> {
        require!(
            !self.fixed_capacity || self.maximum_size.is_none(),
            "a table cannot have both a fixed capacity and a maximum size: the one refuses new keys, the other evicts"
        );
        Ok(())
    }

    /// Seeds the hash, which is otherwise seeded at random.
    pub fn seed(self, seed: u64) -> Options {
        Options { sizing: Sizing { seed: Some(seed), ..self.sizing }, ..self }
    }

    /// Slots for each key of the capacity: 1.02 or more. The default is 1.25, or 2 with a maximum size.
    pub fn space_usage(self, slots_per_key: f64) -> Result<Options> {
        Options { has_space_usage: true, ..self }.sized(Sizing { space_usage: slots_per_key, ..self.sizing })
    }

    /// The most buckets that a lookup reads before the stash, 2 to 5.
    pub fn hash_functions(self, count: u32) -> Result<Options> {
        self.sized(Sizing { choices: Some(count), ..self.sizing })
    }

    fn sized(self, sizing: Sizing) -> Result<Options> {
        sizing.check().map(|()| Options { sizing, ..self })
    }
}
