//! The CPU back end.
//!
//! The types guarantee that a span or a storage points to live memory, but not who may write to it. Callers promise
//! that a write or an erase has exclusive access to its storage, that inputs do not change, and that outputs overlap
//! nothing else. The unsafe blocks here rely on that to turn spans and storage into slices. The rest is safe code.

mod aggregates;
mod backup;
mod bucket;
mod columns;
mod distinct;
mod erase;
mod estimate;
mod export;
mod fields;
mod find;
mod group_table;
mod matches;
mod numbers;
mod owners;
mod partition;
mod pick;
mod plain;
mod plan;
#[cfg(test)]
mod plan_tests;
mod reduce;
mod region;
mod route;
mod runs;
mod simd;
mod slices;
mod sort;
mod stash;
mod sums;
mod tally;
mod team;
#[cfg(test)]
mod tests;
mod text;
mod unplaced;
mod word;
mod write;

use bytemuck::Pod;
use once_cell::sync::Lazy;

use self::export::PairWriter;
use self::find::Reader;
use self::region::RegionRef;
use self::simd::Instructions;
pub use self::slices::{elements, elements_mut};
pub use self::team::{CORES, Team};
use self::word::Word;
use crate::error::Result;
use crate::memory::{Buffer, Lifetime, MemoryInfo, Pairs, Span, host};
use crate::system;
use crate::table::backend::{Answer, Backend, Erased, Memory, StashState};
use crate::table::batch::{Batch, Written};
use crate::table::layout::{BUCKET_BYTES, Shape};
use crate::table::storage::Storage;
use crate::table::tuning::Tuning;

/// Rows are hashed, probed and counted this many at a time: few enough to stay in the first-level cache, and enough
/// that waiting for a block's first buckets costs little.
const BLOCK_ROWS: usize = 1024;
/// How many rows ahead a bucket is prefetched: about as many loads as a core keeps in flight.
const PREFETCH_ROWS: usize = 64;
/// The fewest rows or buckets worth waking a thread for: they take several times as long as the wake-up.
const ROWS_PER_THREAD: u64 = 16 << 10;
/// The smallest second-level cache of a current core. Some machines report none.
const MIN_CACHE_BYTES: u64 = 256 << 10;

/// The processor's model name.
pub fn name() -> &'static str {
    static NAME: Lazy<String> = Lazy::new(|| system::processor_name().unwrap_or("CPU".into()));
    &NAME
}

/// The host's cores and memory as a device.
pub struct CpuBackend {
    threads: usize,
    tuning: Tuning,
    instructions: Instructions,
}

impl CpuBackend {
    /// A call uses at most `threads` threads, the caller among them. `None` is one for each core.
    pub fn new(threads: Option<usize>, tuning: Tuning) -> CpuBackend {
        CpuBackend { threads: threads.unwrap_or(*CORES), tuning, instructions: Instructions::detect() }
    }

    /// The threads for a job of this many rows or buckets.
    pub fn team(&self, rows: u64) -> Result<Team> {
        let useful = match self.tuning.large_batches {
            Some(true) => rows,
            Some(false) => 1,
            None => rows / ROWS_PER_THREAD,
        };
        Team::new(self.threads.min(useful as usize))
    }

    /// The cache that one thread has to itself.
    fn cache_bytes(&self) -> usize {
        static SECOND_LEVEL: Lazy<u64> =
            Lazy::new(|| system::second_level_cache_bytes().unwrap_or(0).max(MIN_CACHE_BYTES));
        self.tuning.cache_bytes.unwrap_or(*SECOND_LEVEL) as usize
    }

    fn fill_with<T: Pod + Send + Sync>(&self, span: Span, element: T) -> Result<()> {
        let team = self.team(span.bytes() / BUCKET_BYTES)?;
        // SAFETY: the span is live, and this call's output.
        let elements = unsafe { slices::elements_mut(span) };
        team.run(elements.chunks_mut(team.task_len(span.len() as usize)), |part| part.fill(element));
        Ok(())
    }
}

/// Evaluates `$body` with `$key` and `$value` bound to the shape's key and value types.
macro_rules! with_shape {
    ($shape:expr, |$key:ident, $value:ident| $body:expr) => {
        with_shape!($shape, $key, $value, $body;
            4 u32, 0 (); 4 u32, 4 u32; 4 u32, 8 u64; 8 u64, 0 (); 8 u64, 4 u32; 8 u64, 8 u64)
    };
    ($shape:expr, $key:ident, $value:ident, $body:expr $(; $key_width:literal $k:ty, $value_width:literal $v:ty)+) => {
        match $shape {
            $(Shape { key: $key_width, value: $value_width } => {
                type $key = $k;
                type $value = $v;
                $body
            })+
            shape => unreachable!("no table has {shape:?}"),
        }
    };
}
use with_shape;

/// Evaluates `$body` with `$element` bound to the unsigned integer of this many bytes.
macro_rules! with_width {
    ($width:expr, |$element:ident| $body:expr) => {
        with_width!($width, $element, $body; 1 u8, 2 u16, 4 u32, 8 u64, 16 u128)
    };
    ($width:expr, $element:ident, $body:expr; $($bytes:literal $type:ty),+) => {
        match $width {
            $($bytes => {
                type $element = $type;
                $body
            })+
            width => unreachable!("no element has {width} bytes"),
        }
    };
}
use with_width;

/// Evaluates `$body` with `$simd` bound to the processor's [`simd::Simd`].
macro_rules! with_simd {
    ($cpu:expr, |$simd:ident| $body:expr) => {
        match $cpu.instructions {
            $crate::backends::cpu::simd::Instructions::Portable => {
                let $simd = $crate::backends::cpu::simd::Portable;
                $body
            }
            #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
            $crate::backends::cpu::simd::Instructions::Vectors($simd) => $body,
        }
    };
}
use with_simd;

impl Memory for CpuBackend {
    fn allocate(&self, bytes: u64, lifetime: Lifetime) -> Result<Buffer> {
        host::allocate(bytes, lifetime)
    }

    fn memory_info(&self) -> Result<MemoryInfo> {
        Ok(host::memory_info())
    }

    fn bytes_in_use(&self) -> u64 {
        host::bytes_in_use()
    }

    /// Host pointers cannot be checked, so every span is accepted.
    fn reach<'a>(&self, span: Span<'a>, _: &str) -> Result<Span<'a>> {
        Ok(span)
    }

    fn fill(&self, span: Span, bits: u64) -> Result<()> {
        match span.width() {
            0 => Ok(()),
            1 => self.fill_with(span, bits as u8),
            4 => self.fill_with(span, bits as u32),
            _ => self.fill_with(span, bits),
        }
    }

    fn copy(&self, to: Span, from: Span) -> Result<()> {
        let team = self.team(to.bytes() / BUCKET_BYTES)?;
        let (to, from) = (to.cast(to.bytes(), 1), from.cast(to.bytes(), 1));
        assert!(!to.overlaps(from), "a copy's places lie apart");
        // SAFETY: `to` is this call's output, and `from` does not change.
        let (to, from) = unsafe { (slices::elements_mut::<u8>(to), slices::elements::<u8>(from)) };
        let task = team.task_len(from.len());
        team.run(to.chunks_mut(task).zip(from.chunks(task)), |(to, from)| to.copy_from_slice(from));
        Ok(())
    }

    fn synchronize(&self) -> Result<()> {
        Ok(())
    }
}

impl Backend for CpuBackend {
    fn tuning(&self) -> &Tuning {
        &self.tuning
    }

    fn write(&self, storage: &Storage, batch: Batch, room: u64) -> Result<Written> {
        with_shape!(storage.shape, |K, V| with_simd!(self, |simd| {
            // SAFETY: a write has its storage alone, and its spans are live and do not change.
            unsafe { plan::write::<K, V>(self, simd, storage, batch, room) }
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

    fn export(&self, storage: &Storage, keys: Span, values: Span) -> Result<()> {
        let team = self.team(storage.geometry.buckets.into())?;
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

    fn count_by_choice(&self, storage: &Storage) -> Result<[u64; 5]> {
        let team = self.team(storage.geometry.buckets.into())?;
        Ok(with_shape!(storage.shape, |K, V| {
            // SAFETY: no write runs beside a read.
            export::count_by_choice(team, &unsafe { Reader::<K, V>::of(storage) })
        }))
    }
}
