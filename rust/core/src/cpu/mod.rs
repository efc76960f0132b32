//! The CPU back end.
//!
//! The traits' callers keep every span alive during a call, let a write or an erase have its store alone, and keep
//! outputs apart from all else. The unsafe blocks here rest on that: they turn spans and stores into slices, and the
//! code under them is safe.

mod allocation;
mod bucket;
mod columns;
mod distinct;
mod erase;
mod export;
mod find;
mod homeless;
mod limits;
mod pages;
mod partition;
mod region;
mod route;
mod simd;
mod slabs;
mod sort;
mod span;
mod stash;
mod team;
#[cfg(test)]
mod tests;
mod word;
mod write;

use bytemuck::Pod;
use once_cell::sync::Lazy;

pub use self::allocation::{allocate_pages, reserve};
use self::export::Output;
use self::find::Reader;
pub use self::pages::HostBlock;
use self::region::View;
use self::simd::Instructions;
#[cfg(feature = "extension")]
pub use self::span::{elements, elements_mut};
pub use self::team::{CORES, Team};
use crate::backend::{Answer, Backend, Erased, Memory, StashState};
use crate::batch::{Batch, Written};
use crate::layout::{BUCKET_BYTES, Shape};
use crate::memory::{Buffer, Lifetime, Pairs, Reach, Span};
use crate::store::Store;
use crate::tuning::Tuning;
use crate::{MemoryInfo, Result};

/// Rows are hashed, probed and counted this many at a time: few enough to stay in the first-level cache, and enough
/// that waiting for a block's first buckets costs little.
const BLOCK_ROWS: usize = 1024;
/// How many rows ahead a bucket is asked for: about as many loads as a core keeps in flight.
const PREFETCH_ROWS: usize = 64;
/// A thread is woken for no fewer rows or buckets than this, which take several times as long as waking it.
const ROWS_PER_THREAD: u64 = 16 << 10;
/// The smallest second-level cache of a current core. Some machines report none.
const MIN_CACHE_BYTES: u64 = 256 << 10;

/// The processor's model name.
pub fn name() -> &'static str {
    static NAME: Lazy<String> = Lazy::new(|| {
        let info = std::fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
        let model = info.lines().find_map(|line| line.strip_prefix("model name")?.split_once(':'));
        model.map_or("CPU", |(_, name)| name.trim()).to_owned()
    });
    &NAME
}

/// The host's cores and memory as a device.
pub struct Cpu {
    threads: usize,
    tuning: Tuning,
    instructions: Instructions,
}

impl Cpu {
    /// A call uses at most `threads` threads, the caller among them. `None` is one for each core.
    pub fn new(threads: Option<usize>, tuning: Tuning) -> Cpu {
        Cpu { threads: threads.unwrap_or(*CORES), tuning, instructions: Instructions::detect() }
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
        static SECOND_LEVEL: Lazy<u64> = Lazy::new(|| {
            // SAFETY: `sysconf` takes any name and touches none of our memory.
            unsafe { libc::sysconf(libc::_SC_LEVEL2_CACHE_SIZE) }.max(MIN_CACHE_BYTES as i64) as u64
        });
        self.tuning.cache_bytes.unwrap_or(*SECOND_LEVEL) as usize
    }

    fn fill_with<T: Pod + Send + Sync>(&self, span: Span, element: T) -> Result<()> {
        let team = self.team(span.bytes() / BUCKET_BYTES)?;
        // SAFETY: the span is live, and this call's output.
        let elements = unsafe { span::elements_mut(span) };
        team.run(elements.chunks_mut(team.task_len(span.len as usize)), |part| part.fill(element));
        Ok(())
    }
}

/// Evaluates the body with the two names as the shape's key and value types.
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

/// Evaluates the body with the name as the processor's [`simd::Simd`].
macro_rules! with_simd {
    ($cpu:expr, |$simd:ident| $body:expr) => {
        match $cpu.instructions {
            $crate::cpu::simd::Instructions::Portable => {
                let $simd = $crate::cpu::simd::Portable;
                $body
            }
            #[cfg(target_arch = "x86_64")]
            $crate::cpu::simd::Instructions::Avx2($simd) => $body,
        }
    };
}
use with_simd;

impl Memory for Cpu {
    fn allocate(&self, bytes: u64, lifetime: Lifetime) -> Result<Buffer> {
        allocation::allocate(bytes, lifetime)
    }

    fn memory_info(&self) -> Result<MemoryInfo> {
        Ok(pages::memory_info())
    }

    fn bytes_in_use(&self) -> u64 {
        allocation::bytes_in_use()
    }

    /// The host cannot tell.
    fn check_range(&self, span: Span, _: &str) -> Result<Reach> {
        Ok(Reach { address: span.address, writable: true })
    }

    fn fill(&self, span: Span, bits: u64) -> Result<()> {
        match span.width {
            0 => Ok(()),
            1 => self.fill_with(span, bits as u8),
            4 => self.fill_with(span, bits as u32),
            _ => self.fill_with(span, bits),
        }
    }

    fn copy(&self, to: u64, from: u64, bytes: u64) -> Result<()> {
        let team = self.team(bytes / BUCKET_BYTES)?;
        let span = |address| Span { address, len: bytes, width: 1 };
        // SAFETY: both places are live and apart, and `to` is this call's output.
        let (to, from) = unsafe { (span::elements_mut::<u8>(span(to)), span::elements::<u8>(span(from))) };
        let task = team.task_len(from.len());
        team.run(to.chunks_mut(task).zip(from.chunks(task)), |(to, from)| to.copy_from_slice(from));
        Ok(())
    }

    fn synchronize(&self) -> Result<()> {
        Ok(())
    }
}

impl Backend for Cpu {
    fn tuning(&self) -> &Tuning {
        &self.tuning
    }

    fn write(&self, store: &Store, batch: Batch, room: u64) -> Result<Written> {
        with_shape!(store.shape, |K, V| with_simd!(self, |simd| {
            // SAFETY: a write has its store alone, and its spans are live and do not change.
            unsafe { write::write::<K, V>(self, simd, store, batch, room) }
        }))
    }

    fn stash(&self, store: &Store, state: StashState, homeless: &Pairs) -> Result<()> {
        // SAFETY: this is part of a write, which has its store, the old stash and the homeless pairs alone.
        with_shape!(store.shape, |K, V| unsafe { stash::stash::<K, V>(store, state, homeless) });
        Ok(())
    }

    fn find(&self, store: &Store, keys: Span, answer: Answer, out: Span) -> Result<()> {
        let team = self.team(keys.len)?;
        with_shape!(store.shape, |K, V| with_simd!(self, |simd| {
            // SAFETY: no write runs beside a read, and `out` is the keys or apart from all else.
            unsafe { Reader::<K, V>::of(store).find(simd, team, keys, answer, out) }
        }));
        Ok(())
    }

    fn erase(&self, store: &Store, keys: Span) -> Result<Erased> {
        with_shape!(store.shape, |K, V| with_simd!(self, |simd| {
            // SAFETY: an erase has its store alone, and its keys are live and do not change.
            unsafe { erase::erase::<K, V>(self, simd, store, span::elements(keys)) }
        }))
    }

    fn export(&self, store: &Store, keys: Span, values: Span) -> Result<()> {
        let team = self.team(store.geometry.buckets.into())?;
        with_shape!(store.shape, |K, V| {
            // SAFETY: no write runs beside a read, and the outputs are live and apart from all else.
            let (table, stash, output) = unsafe {
                let stash = store.stash.as_ref().map(|stash| View::of(&stash.memory, stash.buckets));
                (Reader::<K, V>::of(store), stash, Output::new(keys, values))
            };
            export::export(team, &table, stash, &output);
        });
        Ok(())
    }

    fn count_by_choice(&self, store: &Store) -> Result<[u64; 5]> {
        let team = self.team(store.geometry.buckets.into())?;
        Ok(with_shape!(store.shape, |K, V| {
            // SAFETY: no write runs beside a read.
            export::count_by_choice(team, &unsafe { Reader::<K, V>::of(store) })
        }))
    }
}
