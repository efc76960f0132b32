//! One call's work on one stream: launching kernels, scratch, and copies.

pub mod counters;
mod own_stream;

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use bytemuck::Pod;

use self::own_stream::OwnStream;
use super::driver::{Driver, Grid, KernelName, Stream};
use super::gpu::Gpu;
use super::kernels::{self, FillArguments, Kernel};
use crate::errand;
use crate::error::Result;
use crate::layout::{Shape, marks_offset};
use crate::memory::reclaim::reclaiming;
use crate::memory::{Allocator, Array, Budget, Buffer, Lifetime, MemoryInfo, Pairs, Span};
use crate::passes::{Backend, FieldSpans, Memory, Tuning};

/// A block of at most 1/this of the card fits the pool beside a write's scratch.
const CHEAP_MEMORY_SHARE: u64 = 4;

pub struct Queue {
    pub(super) gpu: Arc<Gpu>,
    stream: Arc<Stream>,
    pub(super) tuning: Tuning,
    budget: Budget,
    /// Whether work has been queued since the last wait.
    busy: AtomicBool,
    own_stream: Option<Arc<OwnStream>>,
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

impl Queue {
    pub fn new(gpu: Arc<Gpu>, stream: Stream, tuning: Tuning, budget: Budget) -> Queue {
        Queue { gpu, stream: Arc::new(stream), tuning, budget, busy: AtomicBool::new(true), own_stream: None }
    }

    /// On a stream of its own, which follows no earlier work. Its kept memory is mapped, and so is that of the allocator.
    /// Wait for its work before both are dropped.
    pub fn on_own_stream(gpu: &Arc<Gpu>, tuning: Tuning, budget: &Budget) -> Result<(Queue, Allocator)> {
        let own = Arc::new(OwnStream::new(gpu, budget)?);
        let (stream, busy) = (Arc::new(own.stream), AtomicBool::new(false));
        let queue =
            Queue { gpu: gpu.clone(), stream, tuning, budget: budget.clone(), busy, own_stream: Some(own.clone()) };
        Ok((queue, Arc::new(move |bytes| own.allocate(bytes, Lifetime::Kept))))
    }

    fn queue_up(&self, work: impl FnOnce(&dyn Driver, Stream) -> Result<()>) -> Result<()> {
        let queued = work(&*self.gpu.driver, *self.stream);
        self.busy.store(true, Relaxed);
        queued
    }

    /// Launches a kernel. Other crates reach this through an unsafe function.
    pub(crate) fn launch<A>(&self, kernel: Kernel<A>, widths: impl Widths, grid: Grid, arguments: &A) -> Result<()> {
        let name = KernelName { name: kernel.name, widths: widths.widths() };
        // SAFETY: the struct is the kernel's own, and its pointers come from spans that the caller sized for the
        // kernel. The pool gives a dropped buffer only to later work, and a call waits before a user's memory may go.
        let launch = |driver: &dyn Driver, stream| unsafe {
            driver.launch(stream, *kernel.fatbin, name, grid, (&raw const *arguments).cast(), size_of::<A>())
        };
        // The first launch of another crate's kernel loads that crate's fatbin.
        self.gpu.making_room(|| self.queue_up(launch))
    }

    pub fn cache_bytes(&self) -> u64 {
        self.tuning.cache_bytes.unwrap_or(self.gpu.properties().cache_bytes)
    }

    /// How many threads fill the card.
    pub fn resident_threads(&self) -> u64 {
        let properties = self.gpu.properties();
        u64::from(properties.multiprocessors) * u64::from(properties.threads_per_multiprocessor)
    }

    pub fn scratch(&self, bytes: u64) -> Result<Buffer> {
        self.allocate(bytes, Lifetime::Scratch)
    }

    /// Kept memory that a call can do without, so it starts no garbage collection. It is refused where the pool would not
    /// take the block that it replaces: a very large one, or one from a borrowed stream. So it is under a limit.
    pub fn cheap_memory(&self, bytes: u64) -> Option<Buffer> {
        let pooled = *self.stream == Stream::LEGACY
            && !self.budget.is_limited()
            && bytes <= self.gpu.properties().total_bytes / CHEAP_MEMORY_SHARE;
        #[cfg(feature = "testing")]
        crate::memory::faults::count_allocation(bytes).ok()?;
        pooled.then(|| self.gpu.allocate(bytes, Lifetime::Kept, &self.stream, &self.budget).ok())?
    }

    pub fn scratch_array(&self, len: u64, width: u32) -> Result<Array> {
        (self as &dyn Backend).array(len, width, Lifetime::Scratch)
    }

    pub fn scratch_pairs(&self, len: u64, shape: Shape) -> Result<Pairs> {
        (self as &dyn Backend).pairs(len, shape, Lifetime::Scratch)
    }

    /// Scratch of 32-bit words, all zero.
    pub fn counters(&self, words: u64) -> Result<Buffer> {
        let buffer = self.scratch(words * 4)?;
        self.fill(buffer.span(words, 4), 0)?;
        Ok(buffer)
    }

    /// Waits for the work so far, and reads what it left at the start of `span`.
    pub fn read<T: Pod>(&self, span: Span) -> Result<T> {
        let mut value = T::zeroed();
        self.copy(Span::of_mut(bytemuck::bytes_of_mut(&mut value)), span).and(self.synchronize()).map(|()| value)
    }

    /// Sets element `i` to `bits + i * step`.
    pub fn fill_by_kernel(&self, elements: Span, bits: u64, step: u64) -> Result<()> {
        let (out, len) = (FieldSpans::from(elements).into(), elements.len());
        self.launch(kernels::FILL, (), Grid::Threads(len), &FillArguments { out, len, bits, step })
    }

    /// Empties an array of buckets, with its sentinel bucket and its marks.
    pub fn clear_buckets(&self, memory: &Buffer, buckets: u32) -> Result<()> {
        let marks = marks_offset(buckets.into());
        self.fill(memory.span(marks / 4, 4), u64::MAX)?;
        self.fill(memory.at(marks).cast(buckets.div_ceil(32).into(), 4), 0)
    }
}

impl Memory for Queue {
    fn allocate(&self, bytes: u64, lifetime: Lifetime) -> Result<Buffer> {
        #[cfg(feature = "testing")]
        crate::memory::faults::count_allocation(bytes)?;
        errand::go_on(bytes)?;
        match &self.own_stream {
            Some(own) if bytes > 0 => {
                // The host reads what the kernels leave in mapped memory.
                errand::note_bytes_from_gpu(if lifetime == Lifetime::Kept { bytes } else { 0 });
                own.allocate(bytes, lifetime)
            }
            _ => reclaiming(
                || self.gpu.properties().total_bytes.min(self.budget.most_bytes()),
                || self.gpu.allocate(bytes, lifetime, &self.stream, &self.budget),
            ),
        }
    }

    fn memory_info(&self) -> Result<MemoryInfo> {
        Ok(self
            .budget
            .cap(MemoryInfo { free: self.gpu.driver.free_bytes()?, total: self.gpu.properties().total_bytes }))
    }

    fn bytes_in_use(&self) -> u64 {
        self.gpu.usage.bytes()
    }

    fn reach<'a>(&self, span: Span<'a>, name: &str) -> Result<Span<'a>> {
        self.gpu.driver.reach(span, name)
    }

    fn fill(&self, span: Span, bits: u64) -> Result<()> {
        assert!(span.is_writable(), "an output is writable");
        match span.width() {
            _ if span.bytes() == 0 => Ok(()),
            8 => self.fill_by_kernel(span, bits, 0),
            _ => self.queue_up(|driver, stream| driver.fill(stream, span, bits as u32)),
        }
    }

    fn copy(&self, to: Span, from: Span) -> Result<()> {
        assert!(to.is_writable() && to.bytes() <= from.bytes(), "an output is writable, and its source long enough");
        if to.bytes() == 0 { Ok(()) } else { self.queue_up(|driver, stream| driver.copy(stream, to, from)) }
    }

    fn synchronize(&self) -> Result<()> {
        self.busy.store(false, Relaxed);
        self.gpu.driver.synchronize(*self.stream)
    }

    fn finish(&self) -> Result<()> {
        if self.busy.load(Relaxed) { self.synchronize() } else { Ok(()) }
    }
}
