//! The back end for one call on one stream, and its operations that are one kernel each.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use bytemuck::Pod;

use super::arguments::{BatchView, BucketArray, TableView};
use super::driver::{Driver, Fatbin, Grid, Kernel, Stream, TABLES};
use super::gpu::Gpu;
use crate::backend::{Answer, Backend, Erased, Memory, StashState};
use crate::batch::{Batch, Written};
use crate::layout::Shape;
use crate::memory::{Array, Buffer, Lifetime, Pairs, Reach, Span};
use crate::store::Store;
use crate::tuning::Tuning;
use crate::{MemoryInfo, Result};

pub struct Queue {
    pub(super) gpu: Arc<Gpu>,
    stream: Arc<Stream>,
    pub(super) tuning: Tuning,
    /// Whether work has been queued since the last wait.
    busy: AtomicBool,
}

/// What a kernel is compiled for: a shape, one width, or nothing.
pub trait Widths {
    fn widths(self) -> [Option<u32>; 2];
}

impl Widths for Shape {
    fn widths(self) -> [Option<u32>; 2] {
        [Some(self.key), Some(self.value)]
    }
}

impl Widths for u32 {
    fn widths(self) -> [Option<u32>; 2] {
        [Some(self), None]
    }
}

impl Widths for () {
    fn widths(self) -> [Option<u32>; 2] {
        [None, None]
    }
}

#[repr(C)]
struct FillArguments {
    out: u64,
    len: u64,
    bits: u64,
}

#[repr(C)]
struct StashArguments {
    table: TableView,
    homeless: BatchView,
    old: BucketArray,
}

#[repr(C)]
struct ExportArguments {
    table: TableView,
    keys: u64,
    values: u64,
    counts: u64,
}

impl Queue {
    pub fn new(gpu: Arc<Gpu>, stream: Stream, tuning: Tuning) -> Queue {
        Queue { gpu, stream: Arc::new(stream), tuning, busy: AtomicBool::new(true) }
    }

    fn queue_up(&self, work: impl FnOnce(&dyn Driver, Stream) -> Result<()>) -> Result<()> {
        let queued = work(&*self.gpu.driver, *self.stream);
        self.busy.store(true, Relaxed);
        queued
    }

    pub(super) fn launch<A>(&self, name: &'static str, widths: impl Widths, grid: Grid, arguments: &A) -> Result<()> {
        self.launch_from(TABLES, name, widths, grid, arguments)
    }

    pub fn launch_from<A>(
        &self,
        fatbin: Fatbin,
        name: &'static str,
        widths: impl Widths,
        grid: Grid,
        arguments: &A,
    ) -> Result<()> {
        let kernel = Kernel { name, widths: widths.widths() };
        self.queue_up(|driver, stream| {
            driver.launch(stream, fatbin, kernel, grid, (&raw const *arguments).cast(), size_of::<A>())
        })
    }

    pub(super) fn cache_bytes(&self) -> u64 {
        self.tuning.cache_bytes.unwrap_or(self.gpu.properties().cache_bytes)
    }

    /// How many threads fill the card.
    pub(super) fn resident_threads(&self) -> u64 {
        let properties = self.gpu.properties();
        u64::from(properties.multiprocessors) * u64::from(properties.threads_per_multiprocessor)
    }

    pub(super) fn scratch(&self, bytes: u64) -> Result<Buffer> {
        self.allocate(bytes, Lifetime::Scratch)
    }

    pub(super) fn scratch_array(&self, len: u64, width: u32) -> Result<Array> {
        (self as &dyn Backend).array(len, width, Lifetime::Scratch)
    }

    pub(super) fn scratch_pairs(&self, len: u64, shape: Shape) -> Result<Pairs> {
        (self as &dyn Backend).pairs(len, shape, Lifetime::Scratch)
    }

    /// Scratch of 32-bit words, all zero.
    pub(super) fn counters(&self, words: u64) -> Result<Buffer> {
        let buffer = self.scratch(words * 4)?;
        self.fill(buffer.span(words, 4), 0)?;
        Ok(buffer)
    }

    /// Waits for the work so far, and reads what it left at `address`.
    pub(super) fn read<T: Pod>(&self, address: u64) -> Result<T> {
        let mut value = T::zeroed();
        self.copy(&raw mut value as u64, address, size_of::<T>() as u64)?;
        self.synchronize()?;
        Ok(value)
    }

    pub(super) fn clear_buckets(&self, array: BucketArray) -> Result<()> {
        let (buckets, marks) = array.words();
        self.fill(buckets, u64::MAX)?;
        self.fill(marks, 0)
    }

    /// Runs a kernel of `export.cuh`, and reads its counts.
    fn over_buckets(&self, name: &'static str, store: &Store, keys: Span, values: Span) -> Result<[u64; 5]> {
        let counts = self.counters(10)?;
        let address = |span: Span| if span.width == 0 { 0 } else { span.address };
        let table = TableView::from(store);
        let arguments =
            ExportArguments { table, keys: address(keys), values: address(values), counts: counts.address() };
        let buckets = u64::from(table.main.buckets) + 1 + u64::from(table.stash.buckets);
        self.launch(name, store.shape, Grid::Threads(buckets), &arguments)?;
        self.read(counts.address())
    }
}

impl Memory for Queue {
    fn allocate(&self, bytes: u64, lifetime: Lifetime) -> Result<Buffer> {
        #[cfg(feature = "testing")]
        crate::testing::count_allocation(bytes)?;
        crate::reclaim::reclaiming(
            || self.gpu.properties().total_bytes,
            || self.gpu.allocate(bytes, lifetime, &self.stream),
        )
    }

    fn memory_info(&self) -> Result<MemoryInfo> {
        Ok(MemoryInfo { free: self.gpu.driver.free_bytes()?, total: self.gpu.properties().total_bytes })
    }

    fn bytes_in_use(&self) -> u64 {
        self.gpu.usage.bytes()
    }

    fn check_range(&self, span: Span, name: &str) -> Result<Reach> {
        self.gpu.driver.check_range(span, name)
    }

    fn fill(&self, span: Span, bits: u64) -> Result<()> {
        match span.width {
            _ if span.bytes() == 0 => Ok(()),
            8 => self.launch(
                "fill",
                8,
                Grid::Threads(span.len),
                &FillArguments { out: span.address, len: span.len, bits },
            ),
            _ => self.queue_up(|driver, stream| driver.fill(stream, span, bits as u32)),
        }
    }

    fn copy(&self, to: u64, from: u64, bytes: u64) -> Result<()> {
        if bytes == 0 { Ok(()) } else { self.queue_up(|driver, stream| driver.copy(stream, to, from, bytes)) }
    }

    fn synchronize(&self) -> Result<()> {
        self.busy.store(false, Relaxed);
        self.gpu.driver.synchronize(*self.stream)
    }

    fn finish(&self) -> Result<()> {
        if self.busy.load(Relaxed) { self.synchronize() } else { Ok(()) }
    }
}

impl Backend for Queue {
    fn tuning(&self) -> &Tuning {
        &self.tuning
    }

    fn write(&self, store: &Store, batch: Batch, room: u64) -> Result<Written> {
        self.write_batch(store, batch, room)
    }

    fn stash(&self, store: &Store, state: StashState, homeless: &Pairs) -> Result<()> {
        let table = TableView::from(store);
        let mut old = BucketArray::default();
        if let StashState::New { replaces } = state {
            self.clear_buckets(table.stash)?;
            old = replaces.map_or(old, |stash| BucketArray::new(&stash.memory, stash.buckets));
        }
        let threads = homeless.len() + u64::from(old.buckets) * store.shape.bucket_slots();
        self.launch(
            "stash",
            store.shape,
            Grid::Threads(threads),
            &StashArguments { table, homeless: homeless.into(), old },
        )?;
        self.synchronize()
    }

    fn find(&self, store: &Store, keys: Span, answer: Answer, out: Span) -> Result<()> {
        self.find_keys(store, keys, answer, out)
    }

    fn erase(&self, store: &Store, keys: Span) -> Result<Erased> {
        let status = self.count_over_keys("erase", store, keys)?;
        Ok(Erased { keys: status.keys.into(), stashed: status.stashed.into() })
    }

    fn export(&self, store: &Store, keys: Span, values: Span) -> Result<()> {
        self.over_buckets("export_pairs", store, keys, values).map(drop)
    }

    fn count_by_choice(&self, store: &Store) -> Result<[u64; 5]> {
        self.over_buckets("count_by_choice", store, Span::default(), Span::default())
    }
}
