//! The CPU back end.
//!
//! The types guarantee that a span or a storage points to live memory, but not who may write to it. Callers promise
//! that a write or an erase has exclusive access to its storage, that inputs do not change, and that outputs overlap
//! nothing else. The unsafe blocks here rely on that to turn spans and storage into slices. The rest is safe code.

mod bits;
mod bucket;
mod callers;
mod cells;
mod comoments;
mod dealt;
mod distances;
mod distinct;
mod erase;
mod estimate;
#[cfg(test)]
mod estimate_tests;
mod export;
mod find;
mod fold;
mod group_table;
mod hashes;
mod ids;
mod keys;
mod matches;
mod moving;
pub mod narrow;
mod numbers;
mod order;
mod owners;
mod partition;
mod pick;
mod plain;
mod pool;
mod ranges;
mod recency;
mod reduce;
mod region;
mod renew;
mod repeats;
mod reuse;
mod route;
mod rows;
mod runs;
mod simd;
mod slices;
mod sort;
mod stash;
mod tables;
mod tally;
mod team;
#[cfg(test)]
mod tests;
mod text;
mod unplaced;
mod values;
mod vectors;
mod wide;
mod word;
mod write;

use bytemuck::Pod;
use once_cell::sync::Lazy;

pub use self::callers::Caller;
pub use self::dealt::{DealtRows, Share, rows_by_share};
pub use self::moving::compact;
pub use self::numbers::float_of_rank;
pub use self::pool::{most_threads, set_most_threads};
use self::simd::Instructions;
pub use self::slices::{elements, elements_mut};
pub use self::team::Team;
use crate::error::Result;
use crate::layout::BUCKET_BYTES;
use crate::memory::{Allocator, Budget, Buffer, Lifetime, MemoryInfo, Span, host};
use crate::passes::{Backend, Cores, Hardware, Memory, Tuning};
use crate::system;

/// Rows are hashed, probed and counted this many at a time: few enough to stay in the first-level cache, and enough
/// that waiting for a block's first buckets costs little.
const BLOCK_ROWS: usize = 1024;
/// How many rows ahead a bucket is prefetched: about as many loads as a core keeps in flight.
const PREFETCH_ROWS: usize = 64;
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
    /// Memory of these lifetimes comes from there, and not from the host's pool.
    allocator: Option<(&'static [Lifetime], Allocator)>,
    budget: Budget,
}

impl CpuBackend {
    /// A call uses at most `threads` threads, the caller among them. `None` is one for each core.
    pub fn new(threads: Option<usize>, tuning: Tuning) -> CpuBackend {
        CpuBackend {
            threads: threads.unwrap_or_else(most_threads),
            tuning,
            instructions: Instructions::detect(),
            allocator: None,
            budget: Budget::default(),
        }
    }

    pub fn within(self, budget: Budget) -> CpuBackend {
        CpuBackend { budget, ..self }
    }

    pub fn allocating(self, lifetimes: &'static [Lifetime], allocator: &Allocator) -> CpuBackend {
        CpuBackend { allocator: Some((lifetimes, allocator.clone())), ..self }
    }

    /// The threads for a job of this many rows or buckets.
    pub fn team(&self, rows: u64) -> Team {
        Team::new(self.cores().threads_for(rows, &self.tuning))
    }

    /// The same for rows that each reach into a table of this size.
    fn team_for_table(&self, rows: u64, table_bytes: u64) -> Team {
        Team::new(self.cores().threads_for_table(rows, table_bytes, &self.tuning))
    }

    /// The same for rows that each take much work.
    fn team_for_costly(&self, rows: u64) -> Team {
        Team::new(self.cores().threads_for_costly(rows, &self.tuning))
    }

    fn cores(&self) -> Cores {
        let unclaimed = if self.threads == 1 { 1 } else { (most_threads() / Caller::count()).max(1) };
        Cores { threads: self.threads, unclaimed, cache_bytes: self.cache_bytes() as u64 }
    }

    /// The cache that one thread has to itself.
    fn cache_bytes(&self) -> usize {
        static SECOND_LEVEL: Lazy<u64> =
            Lazy::new(|| system::second_level_cache_bytes().unwrap_or(0).max(MIN_CACHE_BYTES));
        self.tuning.cache_bytes.unwrap_or(*SECOND_LEVEL) as usize
    }

    fn fill_with<T: Pod + Send + Sync>(&self, span: Span, element: T) -> Result<()> {
        let team = self.team(span.bytes() / BUCKET_BYTES);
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
            $($crate::layout::Shape { key: $key_width, value: $value_width } => {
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
pub(crate) use with_width;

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
        match &self.allocator {
            Some((lifetimes, allocator)) if lifetimes.contains(&lifetime) && bytes > 0 => allocator(bytes),
            _ => host::allocate(bytes, lifetime, &self.budget),
        }
    }

    fn memory_info(&self) -> Result<MemoryInfo> {
        Ok(self.budget.cap(host::memory_info()))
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
        let team = self.team(to.bytes() / BUCKET_BYTES);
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

    fn hardware(&self) -> Hardware {
        Hardware::Cpu(self.cores())
    }
}
