//! Generated bindings for the kernels of `kernels/jcuhash.cu`, and constructors for their common argument structs.

use std::marker::PhantomData;

use super::driver::Fatbin;
use crate::layout::{Storage, marks_offset};
use crate::memory::{Array, Buffer, Pairs, Span};
use crate::passes::{self, FieldSpans, Values};

#[allow(dead_code, reason = "a field or a constant may be the kernels' alone")]
mod generated {
    use super::{Elements, Fatbin, Kernel, Pointer};
    crate::include_kernels!("jcuhash");
}
pub use generated::*;

/// A kernel that takes an `A`.
#[derive(Clone, Copy)]
pub struct Kernel<A> {
    pub(super) fatbin: &'static Fatbin,
    pub(super) name: &'static str,
    arguments: PhantomData<A>,
}

impl<A> Kernel<A> {
    #[doc(hidden)]
    pub const fn new(fatbin: &'static Fatbin, name: &'static str) -> Self {
        Kernel { fatbin, name, arguments: PhantomData }
    }
}

/// The start of a span, for a kernel. The default is null.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
#[repr(transparent)]
pub struct Pointer(u64);

impl Pointer {
    pub(super) const NULL: Pointer = Pointer(0);
}

impl From<Span<'_>> for Pointer {
    fn from(span: Span) -> Pointer {
        assert!(!span.is_only_on_host(), "a kernel gets only memory that the GPU can reach");
        Pointer(if span.width() == 0 { 0 } else { span.address() })
    }
}

impl From<Option<Span<'_>>> for Pointer {
    fn from(span: Option<Span>) -> Pointer {
        span.map_or(Pointer::NULL, Span::into)
    }
}

impl From<&Buffer> for Pointer {
    fn from(buffer: &Buffer) -> Pointer {
        buffer.at(0).into()
    }
}

impl From<&Array> for Pointer {
    fn from(array: &Array) -> Pointer {
        array.span().into()
    }
}

/// An array in a kernel's arguments, with a default at any length.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Elements<T, const N: usize>([T; N]);

impl<T: Copy + Default, const N: usize> Default for Elements<T, N> {
    fn default() -> Self {
        Elements([T::default(); N])
    }
}

impl<S: Copy + Into<T>, T: Default, const N: usize> From<&[S]> for Elements<T, N> {
    fn from(given: &[S]) -> Self {
        assert!(given.len() <= N, "the kernel takes so many");
        Elements(std::array::from_fn(|index| given.get(index).map_or(T::default(), |&element| element.into())))
    }
}

impl From<passes::Reading> for Reading {
    fn from(reading: passes::Reading) -> Reading {
        match reading {
            passes::Reading::Signed => Reading::Signed,
            passes::Reading::Unsigned => Reading::Unsigned,
            passes::Reading::Float => Reading::Float,
            passes::Reading::Bytes => Reading::Bytes,
        }
    }
}

impl From<FieldSpans<'_>> for Field {
    fn from(FieldSpans { kind, elements, heap, nulls }: FieldSpans) -> Field {
        let kind = match kind {
            passes::FieldKind::Bits => FieldKind::Bits,
            passes::FieldKind::Flag => FieldKind::Flag,
            passes::FieldKind::Float => FieldKind::Float,
            passes::FieldKind::Text => FieldKind::Text,
        };
        let [heap, nulls] = [(heap.len() > 0).then_some(heap), nulls].map(Pointer::from);
        Field { elements: elements.into(), heap, nulls, width: elements.width(), kind }
    }
}

/// How many rows of `bytes` bytes make a tile in the partition and reorder passes.
pub fn tile_rows(bytes: u64) -> u32 {
    TILE_BYTES / bytes.next_power_of_two() as u32
}

impl BucketArray {
    pub fn new(memory: &Buffer, buckets: u32) -> BucketArray {
        BucketArray { memory: memory.into(), marks: memory.at(marks_offset(buckets.into())).into(), buckets }
    }
}

impl From<&Storage> for Table {
    fn from(storage: &Storage) -> Table {
        let Storage { geometry, stash, .. } = storage;
        Table {
            main: BucketArray::new(&storage.memory, geometry.buckets),
            stash: stash.as_ref().map(|stash| BucketArray::new(&stash.memory, stash.buckets)).unwrap_or_default(),
            seed: geometry.seed,
            segment_bits: geometry.segment_bits,
            choices: geometry.choices,
            eviction_steps: geometry.eviction_steps,
        }
    }
}

impl Batch {
    pub fn new(keys: Span, values: Values) -> Batch {
        let (values, first_value, value_step) = match values {
            Values::Column(span) => (span.into(), 0, 0),
            Values::Counting(first) => (Pointer::NULL, first, 1),
            Values::Constant(bits) => (Pointer::NULL, bits, 0),
        };
        Batch { keys: keys.into(), values, first_value, value_step, rows: keys.len() as u32 }
    }
}

impl From<passes::Batch<'_>> for Batch {
    fn from(batch: passes::Batch) -> Batch {
        Batch::new(batch.keys, batch.values)
    }
}

impl From<&Pairs> for Batch {
    fn from(pairs: &Pairs) -> Batch {
        Batch::new(pairs.keys.span(), Values::Column(pairs.values.span()))
    }
}

impl From<passes::Rule> for Rule {
    fn from(rule: passes::Rule) -> Rule {
        macro_rules! by_name {
            ($($name:ident)*) => { match rule { $(passes::Rule::$name => Rule::$name),* } };
        }
        by_name!(Last First Sum Min Max FloatSum FloatMin FloatMax)
    }
}

impl PairList {
    /// A list that fills `pairs` from index `from` on. Kernels count its length in the word at `len`.
    pub fn new(pairs: &Pairs, from: u64, len: Pointer) -> PairList {
        let [keys, values] = [&pairs.keys, &pairs.values].map(|array| array.span().skip(from).into());
        PairList { keys, values, len, room: (pairs.len() - from) as u32 }
    }
}

impl From<Span<'_>> for RowNumbers {
    fn from(span: Span) -> RowNumbers {
        RowNumbers { numbers: span.into(), len: span.len(), width: span.width() }
    }
}
