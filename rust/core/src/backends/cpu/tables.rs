//! The passes over a table's buckets, each for the table's shape. See the note on safety in the parent module.

use std::ops::Range;

use super::estimate::Sketch;
use super::export::PairWriter;
use super::find::Reader;
use super::region::RegionRef;
use super::word::Word;
use super::{CpuBackend, distinct, erase, export, find, renew, slices, stash, with_shape, with_simd, write};
use crate::error::Result;
use crate::layout::{Shape, Storage};
use crate::memory::{Pairs, Span};
use crate::passes::{Answer, Batch, BucketPasses, Erased, Estimate, NewKeyCount, Path, StashState, Written};

impl BucketPasses for CpuBackend {
    fn write(&self, storage: &Storage, batch: Batch, path: Path, _: Estimate, most_new: u64) -> Result<Written> {
        with_shape!(storage.shape, |K, V| with_simd!(self, |simd| {
            // SAFETY: a write has its storage alone, and its spans are live and do not change.
            unsafe { write::apply::<K, V>(self, simd, storage, batch, path == Path::BySegments, most_new) }
        }))
    }

    fn count_new(&self, storage: &Storage, batch: Batch, roughly: bool) -> Result<NewKeyCount> {
        with_shape!(storage.shape, |K, V| with_simd!(self, |simd| {
            // SAFETY: no write runs beside a read, and the keys are live and do not change.
            let (keys, table) = unsafe {
                (slices::elements::<K>(batch.keys), (!storage.uninitialized).then(|| Reader::<K, V>::of(storage)))
            };
            if !roughly {
                return distinct::count_absent(self, simd, keys, table.as_ref()).map(NewKeyCount::Exactly);
            }
            let mut sketch = Sketch::of(self, simd, keys)?;
            let known = table.map_or(0, |table| sketch.add_table(simd, table.region));
            Ok(NewKeyCount::About(sketch.distinct().saturating_sub(known)))
        }))
    }

    fn stash(&self, storage: &Storage, state: StashState, unplaced: &Pairs) -> Result<()> {
        // SAFETY: this is part of a write, which has its storage, the old stash and the unplaced pairs alone.
        with_shape!(storage.shape, |K, V| unsafe { stash::stash::<K, V>(storage, state, unplaced) });
        Ok(())
    }

    fn find(&self, storage: &Storage, keys: Span, answer: Answer, out: Span) -> Result<()> {
        with_shape!(storage.shape, |K, V| with_simd!(self, |simd| {
            // SAFETY: no write runs beside a read, and `out` is the keys or apart from all else.
            unsafe {
                match answer {
                    #[allow(clippy::unit_arg, reason = "a set's values are units")]
                    Answer::ValueOr(bits) => {
                        find::find::<K, V, V>(self, simd, storage, [keys, out], |value| value, V::truncate(bits))
                    }
                    Answer::Presence => find::find::<K, V, u8>(self, simd, storage, [keys, out], |_| 1, 0),
                }
            }
        }))
    }

    fn erase(&self, storage: &Storage, keys: Span) -> Result<Erased> {
        with_shape!(storage.shape, |K, V| with_simd!(self, |simd| {
            // SAFETY: an erase has its storage alone, and its keys are live and do not change.
            unsafe { erase::erase::<K, V>(self, simd, storage, slices::elements(keys)) }
        }))
    }

    fn renew(&self, storage: &Storage, segments: Range<u32>) -> Result<()> {
        // SAFETY: this is part of a write, which has its storage alone.
        with_shape!(storage.shape, |K, V| with_simd!(self, |simd| unsafe {
            renew::renew::<K, V>(self, simd, storage, segments)
        }));
        Ok(())
    }

    fn export(&self, storage: &Storage, keys: Span, values: Span) -> Result<()> {
        let team = self.team(storage.geometry.buckets.into());
        with_shape!(storage.shape, |K, V| {
            // SAFETY: no write runs beside a read, and the outputs are live and apart from all else.
            let (table, stash, output) = unsafe {
                let stash = storage.stash.as_ref().map(|stash| RegionRef::of(&stash.memory, stash.buckets));
                (Reader::<K, V>::of(storage), stash, PairWriter::new(keys, values))
            };
            export::export(team, &table, stash, &output);
        });
        Ok(())
    }

    fn export_writer_slots(&self, slots: Span, vacant: u64, pairs: &Pairs, _: Span) -> Result<()> {
        // SAFETY: the user's threads are done with the slots, and the outputs are live and apart from all else.
        let (bytes, output) = unsafe {
            (slices::elements(slots.cast(slots.bytes(), 1)), PairWriter::new(pairs.keys.span(), pairs.values.span()))
        };
        let shape = Shape { key: pairs.keys.width, value: pairs.values.width };
        with_shape!(shape, |K, V| export::export_writer_slots::<K, V>(self.team(slots.len()), bytes, vacant, &output));
        Ok(())
    }

    fn count_by_choice(&self, storage: &Storage) -> Result<[u64; 5]> {
        let team = self.team(storage.geometry.buckets.into());
        Ok(with_shape!(storage.shape, |K, V| {
            // SAFETY: no write runs beside a read.
            export::count_by_choice(team, &unsafe { Reader::<K, V>::of(storage) })
        }))
    }
}
