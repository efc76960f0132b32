//! What the four containers have in common.

use std::io::Write;

use crate::{Device, Result, Snapshot};

/// What a write did with its rows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Inserted {
    /// The first row of each new key.
    pub added: u64,
    /// All other rows of keys that the table now has.
    pub existing: u64,
    /// Every row of a key for which a fixed capacity had no room.
    pub failed: u64,
}

/// Diagnostics, which promise nothing.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Statistics {
    /// One more than the restarts with new hash constants.
    pub build_attempts: u32,
    /// The keys that found no slot in their candidate buckets.
    pub stash_size: u64,
    /// How many keys lie in the first bucket that a lookup reads, the second and so on, and last in the stash.
    pub probe_histogram: Vec<u64>,
}

pub(crate) mod sealed {
    pub trait Sealed {}
}

/// A map, a set, an index or a multimap. Dropping one waits for its lookups.
pub trait Container: sealed::Sealed + Send + Sync {
    /// The number of keys; of a multimap, the number of pairs.
    fn len(&self) -> u64;

    /// Whether it holds nothing.
    fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The bytes that it holds on its device.
    fn bytes(&self) -> u64;

    /// Its device, with the stream of calls that have no column on it.
    fn device(&self) -> &Device;

    /// A copy of the contents.
    fn snapshot(&self) -> Result<Snapshot>;

    /// Writes the stored form.
    fn write_to(&self, to: &mut dyn Write) -> Result<()> {
        self.snapshot()?.write_to(to)
    }
}

/// A container that can change.
pub trait Mutable: Container {
    /// How many keys fit without growing.
    fn capacity(&self) -> u64;

    /// Makes the capacity the greatest of `keys`, the size and 128. A failure changes nothing.
    fn rehash(&mut self, keys: u64) -> Result<()>;

    /// Removes all keys, and keeps the capacity.
    fn clear(&mut self) -> Result<()>;

    /// How the keys lie.
    fn statistics(&self) -> Result<Statistics>;
}
