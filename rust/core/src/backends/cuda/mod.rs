//! The GPU back end: which kernels run in which order.
//!
//! From the bottom up: [`driver`] is CUDA, [`kernels`] the compiled kernels, [`gpu`] what one context keeps, and
//! [`queue`] one call's stream. `write`, `lookup`, `columns`, `keys` and `state` launch the kernels of the same folders in
//! `kernels/`.

mod columns;
pub mod driver;
pub mod gpu;
pub mod kernels;
mod keys;
mod lookup;
pub mod queue;
mod state;
mod write;

use std::ops::Range;

use self::driver::Grid;
use self::kernels::{BucketArray, ExportArguments, Kernel, RenewArguments, StashArguments, WriterSlotsArguments};
use self::queue::Queue;
use crate::error::Result;
use crate::layout::{Shape, Storage};
use crate::memory::{Pairs, Span};
use crate::passes::{
    Answer, Backend, Batch, BucketPasses, Card, Duplicates, Erased, Estimate, Hardware, Memory, NewKeyCount, Path,
    StashState, Tuning, UploadPasses, Written,
};

impl Queue {
    /// Runs a kernel of `export.cuh`, and reads its counts.
    fn over_buckets(
        &self,
        kernel: Kernel<ExportArguments>,
        storage: &Storage,
        keys: Span,
        values: Span,
    ) -> Result<[u64; 5]> {
        let (counts, table) = (self.counters(10)?, kernels::Table::from(storage));
        let arguments = ExportArguments { table, keys: keys.into(), values: values.into(), counts: (&counts).into() };
        let buckets = u64::from(table.main.buckets) + 1 + u64::from(table.stash.buckets);
        self.launch(kernel, storage.shape, Grid::Threads(buckets), &arguments)?;
        self.read(counts.at(0))
    }
}

impl Backend for Queue {
    fn tuning(&self) -> &Tuning {
        &self.tuning
    }

    fn hardware(&self) -> Hardware {
        Hardware::Gpu(Card { resident_threads: self.resident_threads(), cache_bytes: self.cache_bytes() })
    }

    fn uploads(&self) -> Option<&dyn UploadPasses> {
        Some(self)
    }
}

impl BucketPasses for Queue {
    fn write(&self, storage: &Storage, batch: Batch, path: Path, estimate: Estimate, most_new: u64) -> Result<Written> {
        match path {
            Path::Direct => self.write_directly(storage, batch, kernels::Pointer::NULL),
            Path::BySegments => self.write_by_segments(storage, batch, estimate, most_new),
            Path::OneLaunch => self.write_few(storage, batch),
            Path::ReducedDirect => self.reduce_and_write_directly(storage, batch, estimate),
            Path::ReducedBySegments => self.reduce_into_segments(storage, batch, estimate),
        }
    }

    /// It counts the rows whose key is absent.
    fn count_new(&self, storage: &Storage, batch: Batch, _: bool) -> Result<NewKeyCount> {
        let mut rows = batch.keys.len();
        if !storage.uninitialized {
            rows -= u64::from(self.count_over_keys(kernels::COUNT_PRESENT, storage, batch.keys)?.keys);
        }
        Ok(if batch.duplicates == Duplicates::Absent { NewKeyCount::Exactly(rows) } else { NewKeyCount::AtMost(rows) })
    }

    fn stash(&self, storage: &Storage, state: StashState, unplaced: &Pairs) -> Result<()> {
        let table = kernels::Table::from(storage);
        let mut old = BucketArray::default();
        if let StashState::New { replaces } = state {
            let stash = storage.stash.as_ref().expect("the storage has a stash");
            self.clear_buckets(&stash.memory, stash.buckets)?;
            old = replaces.map_or(old, |stash| BucketArray::new(&stash.memory, stash.buckets));
        }
        let threads = unplaced.len() + u64::from(old.buckets) * storage.shape.bucket_slots();
        self.launch(
            kernels::STASH,
            storage.shape,
            Grid::Threads(threads),
            &StashArguments { table, unplaced: unplaced.into(), old },
        )?;
        self.synchronize()
    }

    fn find(&self, storage: &Storage, keys: Span, answer: Answer, out: Span) -> Result<()> {
        self.find_keys(storage, keys, answer, out)
    }

    fn erase(&self, storage: &Storage, keys: Span) -> Result<Erased> {
        let status = self.count_over_keys(kernels::ERASE, storage, keys)?;
        Ok(Erased { keys: status.keys.into(), stashed: status.stashed.into() })
    }

    fn renew(&self, storage: &Storage, segments: Range<u32>) -> Result<()> {
        let (first_segment, segments) = (segments.start, segments.end - segments.start);
        let arguments = RenewArguments { table: storage.into(), first_segment, segments };
        self.launch(kernels::RENEW, storage.shape, Grid::Blocks(segments.into()), &arguments)?;
        let Some(stash) = storage.stash.as_ref().filter(|stash| stash.len > 0) else { return Ok(()) };
        let slots = u64::from(stash.buckets) * storage.shape.bucket_slots();
        self.launch(kernels::MARK_STASHED, storage.shape, Grid::Threads(slots), &arguments)
    }

    fn export(&self, storage: &Storage, keys: Span, values: Span) -> Result<()> {
        self.over_buckets(kernels::EXPORT_PAIRS, storage, keys, values).map(drop)
    }

    fn export_writer_slots(&self, slots: Span, vacant: u64, pairs: &Pairs, zero: Span) -> Result<()> {
        let arguments = WriterSlotsArguments {
            slots: slots.into(),
            keys: (&pairs.keys).into(),
            values: (&pairs.values).into(),
            count: zero.into(),
            slot_count: slots.len() - 1,
            vacant,
            pairs: pairs.len(),
        };
        let blocks = slots.len().div_ceil((kernels::WRITER_SLOTS_THREADS * kernels::WRITER_SLOTS_ITEMS).into());
        self.launch(
            kernels::EXPORT_WRITER_SLOTS,
            Shape { key: pairs.keys.width, value: pairs.values.width },
            Grid::Blocks(blocks),
            &arguments,
        )
    }

    fn count_by_choice(&self, storage: &Storage) -> Result<[u64; 5]> {
        self.over_buckets(kernels::COUNT_BY_CHOICE, storage, Span::default(), Span::default())
    }
}
