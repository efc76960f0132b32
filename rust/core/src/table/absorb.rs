//! Taking new pairs without ever failing for lack of memory.

use super::Table;
use crate::error::{Error, Result};
use crate::layout::{BUCKET_BYTES, Stash, array_bytes, marks_offset};
use crate::memory::{Buffer, Pairs};
use crate::passes::{Backend, Batch, Rule};

impl Table {
    /// The spare memory that [`Table::absorb`] needs for so many pairs.
    pub fn bytes_to_absorb(&self, pairs: u64) -> u64 {
        array_bytes(self.buckets_to_stash(pairs))
    }

    /// Adds distinct keys that the table lacks, of which only the last may be all ones, and waits.
    ///
    /// If there is no memory for that they go to the stash, for which `spare` will do. Lookups are then slower, until a later
    /// write has the memory for a rebuild.
    pub fn absorb(&mut self, backend: &dyn Backend, mut pairs: Pairs, spare: Buffer) -> Result<()> {
        let spare = Stash { memory: spare, buckets: self.buckets_to_stash(pairs.len()) as u32, len: 0 };
        while pairs.len() > 0 {
            let from = pairs.len().saturating_sub(backend.tuning().batch_rows);
            match self.write(backend, Batch::of_distinct(&pairs, Rule::Last).slice(from, pairs.len() - from)) {
                Err(Error::OutOfMemory { .. }) => return self.stash_all(backend, pairs, spare),
                written => written.map(|()| pairs.truncate(from))?,
            }
        }
        backend.synchronize()
    }

    fn stash_all(&mut self, backend: &dyn Backend, mut pairs: Pairs, spare: Stash) -> Result<()> {
        let (shape, buckets) = (self.storage.shape, u64::from(self.storage.geometry.buckets));
        let words = self.storage.memory.span(array_bytes(buckets) / 4, 4);
        if std::mem::take(&mut self.storage.uninitialized) {
            backend.fill(words.slice(0, marks_offset(buckets) / 4), u64::MAX)?;
            backend.fill(words.skip(marks_offset(buckets) / 4), 0)?;
        }
        self.len += pairs.len();
        self.capacity = self.capacity.max(self.len);

        let last = pairs.len() - 1;
        if backend.element(pairs.keys.span(), last)? == u64::MAX >> (64 - 8 * shape.key) {
            // That key lies in the first slot of the sentinel bucket, as 0.
            let (bucket, value_words) = (words.skip(buckets * BUCKET_BYTES / 4), u64::from(shape.value / 4));
            backend.fill(bucket.slice(0, (shape.key / 4).into()), 0)?;
            let value = bucket.slice(BUCKET_BYTES / 4 - shape.bucket_slots() * value_words, value_words);
            backend.copy(value, pairs.values.span().slice(last, 1).cast(value_words, 4))?;
            pairs.truncate(last);
        }
        self.move_to_new_stash(backend, &pairs, Some(spare))
    }
}
