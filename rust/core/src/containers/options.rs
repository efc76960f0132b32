//! What a user can ask of a new table.

use crate::error::Result;
use crate::table::sizing::Sizing;

/// How a table is sized and hashed. Each method returns a changed copy.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Options {
    pub(crate) expected_size: u64,
    pub(crate) fixed_capacity: bool,
    pub(crate) sizing: Sizing,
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

    /// Seeds the hash, which is otherwise seeded at random.
    pub fn seed(self, seed: u64) -> Options {
        Options { sizing: Sizing { seed: Some(seed), ..self.sizing }, ..self }
    }

    /// Slots for each key of the capacity: 1.02 or more, and 1.25 by default.
    pub fn space_usage(self, slots_per_key: f64) -> Result<Options> {
        self.sized(Sizing { space_usage: slots_per_key, ..self.sizing })
    }

    /// The most buckets that a lookup reads before the stash, 2 to 5.
    pub fn hash_functions(self, count: u32) -> Result<Options> {
        self.sized(Sizing { choices: Some(count), ..self.sizing })
    }

    fn sized(self, sizing: Sizing) -> Result<Options> {
        sizing.check().map(|()| Options { sizing, ..self })
    }
}
