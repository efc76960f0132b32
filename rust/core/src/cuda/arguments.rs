//! The structs that several kernels take, field by field as in `kernels/`. Addresses are on the device; 0 is null.

use crate::batch::{Batch, Values};
use crate::layout::marks_offset;
use crate::memory::{Buffer, Pairs, Span};
use crate::store::Store;

/// The rows of `bytes` each in a tile of the partition and group passes.
pub fn tile_rows(bytes: u64) -> u32 {
    32768 / bytes.next_power_of_two() as u32
}

#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct BucketArray {
    memory: u64,
    pub marks: u64,
    pub buckets: u32,
}

impl BucketArray {
    pub fn new(memory: &Buffer, buckets: u32) -> BucketArray {
        BucketArray { memory: memory.address(), marks: memory.address() + marks_offset(buckets.into()), buckets }
    }

    /// The buckets with the own bucket, and the marks.
    pub fn words(&self) -> (Span, Span) {
        (
            Span { address: self.memory, len: (self.marks - self.memory) / 4, width: 4 },
            Span { address: self.marks, len: self.buckets.div_ceil(32).into(), width: 4 },
        )
    }
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct TableView {
    pub main: BucketArray,
    pub stash: BucketArray,
    seed: u64,
    segment_bits: u32,
    choices: u32,
    eviction_steps: u32,
}

impl From<&Store> for TableView {
    fn from(store: &Store) -> TableView {
        TableView {
            main: BucketArray::new(&store.memory, store.geometry.buckets),
            stash: store.stash.as_ref().map(|stash| BucketArray::new(&stash.memory, stash.buckets)).unwrap_or_default(),
            seed: store.geometry.seed,
            segment_bits: store.geometry.segment_bits,
            choices: store.geometry.choices,
            eviction_steps: store.geometry.eviction_steps,
        }
    }
}

#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct BatchView {
    keys: u64,
    values: u64,
    first_value: u64,
    value_step: u32,
    pub rows: u32,
}

impl BatchView {
    pub fn new(keys: Span, values: Values) -> BatchView {
        let (values, first_value, value_step) = match values {
            Values::Column(span) => (span.address, 0, 0),
            Values::Counting(first) => (0, first, 1),
            Values::Constant(bits) => (0, bits, 0),
        };
        BatchView { keys: keys.address, values, first_value, value_step, rows: keys.len as u32 }
    }
}

impl From<Batch> for BatchView {
    fn from(batch: Batch) -> BatchView {
        BatchView::new(batch.keys, batch.values)
    }
}

impl From<&Pairs> for BatchView {
    fn from(pairs: &Pairs) -> BatchView {
        BatchView::new(pairs.keys.span, Values::Column(pairs.values.span))
    }
}

#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct PairList {
    keys: u64,
    values: u64,
    len: u64,
    room: u32,
}

impl PairList {
    /// A list in `pairs`, whose length kernels count in the word at `len`.
    pub fn new(pairs: &Pairs, len: u64) -> PairList {
        PairList::over(pairs.keys.span, pairs.values.span, len)
    }

    pub fn over(keys: Span, values: Span, len: u64) -> PairList {
        PairList { keys: keys.address, values: values.address, len, room: keys.len as u32 }
    }

    /// A list that is full from the start.
    pub fn without_room(len: u64) -> PairList {
        PairList { len, ..PairList::default() }
    }
}

#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Bins {
    pub rows: u64,
    pub cursors: u64,
    pub starts: u64,
    pub stride: u32,
    pub room: u32,
    pub count: u32,
    pub tile_stride: u32,
}
