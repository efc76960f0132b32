//! Brings each row of a write or an erase to the one thread that owns its key's segment, in row order.

use bytemuck::Zeroable;

use super::partition::{Partition, label_each};
use super::region::Region;
use super::simd::Simd;
use super::slices::Rows;
use super::team::Team;
use super::word::{Key, Row, Word};
use super::{BLOCK_ROWS, CpuBackend};
use crate::errand;
use crate::error::Result;
use crate::layout::{BUCKET_BYTES, Geometry, Storage};
use crate::passes::Rule;

/// A long batch is partitioned in chunks. Each chunk pulls the whole table through the cache, so it gets as many rows
/// as the table has slots. Its minimum size is this many times the cache's, to be worth waking the threads for.
const MIN_CHUNK_CACHES: usize = 16;
/// The most rows in a chunk, which keeps the scratch within a gigabyte.
const MAX_CHUNK_ROWS: usize = 1 << 26;

/// The way of one batch, with all the memory that it needs. `R` is the type of a row's value.
pub struct Route<K, R> {
    geometry: Geometry,
    uninitialized: bool,
    team: Team,
    chunk_rows: usize,
    /// If `None`, the calling thread works on the table directly.
    partition: Option<Partition<K, R>>,
}

impl<K: Key, R: Word> Route<K, R> {
    pub fn new(cpu: &CpuBackend, storage: &Storage, rows: usize, partitioned: bool) -> Result<Self> {
        let (geometry, cache_bytes) = (storage.geometry, cpu.cache_bytes());
        let table_bytes = geometry.buckets as usize * BUCKET_BYTES as usize;
        let mut team = cpu.team_for_table(rows as u64, table_bytes as u64);
        let min_chunk_rows = cache_bytes.saturating_mul(MIN_CHUNK_CACHES) / size_of::<Row<K, R>>();
        let chunk_rows = (storage.slots() as usize).max(min_chunk_rows).min(MAX_CHUNK_ROWS).min(rows);
        let mut partition = None;
        if partitioned {
            partition = Some(Partition::new(cpu, team, chunk_rows, table_bytes, geometry.segments() as usize)?);
        }
        if storage.uninitialized {
            team = cpu.team((rows as u64).max(geometry.buckets.into()));
        }
        Ok(Route { geometry, uninitialized: storage.uninitialized, team, chunk_rows, partition })
    }

    /// Clears an uninitialized table, and calls `apply` with blocks of at most [`BLOCK_ROWS`] rows and a region that
    /// holds their segments. Rows of one key may have been combined by `rule`.
    ///
    /// It fails only if `may_stop`, and the errand is called off while the table is unchanged or still uninitialized.
    pub fn run<V: Word>(
        self,
        simd: impl Simd,
        mut table: Region<K, V>,
        input: Rows<K, R>,
        rule: Rule,
        may_stop: bool,
        apply: impl Fn(&mut Region<K, V>, &[Row<K, R>]) + Sync,
    ) -> Result<()> {
        let Route { geometry, mut uninitialized, team, chunk_rows, partition } = self;
        let may_stop_midway = may_stop && uninitialized;
        let go_on = |may_stop: bool, rows: usize| {
            if may_stop { errand::go_on((rows * size_of::<Row<K, R>>()) as u64) } else { Ok(()) }
        };
        let Some(mut partition) = partition else {
            if uninitialized {
                let part = team.task_len(geometry.segments() as usize) << geometry.segment_bits;
                let starts = (0..geometry.buckets).step_by(part);
                let ends = starts.map(|start| start.saturating_add(part as u32).min(geometry.buckets));
                team.run(table.split(ends), |mut region| region.clear());
            }
            let mut block = [Row::zeroed(); BLOCK_ROWS];
            for part in input.chunks(BLOCK_ROWS) {
                go_on(may_stop_midway, part.keys.len())?;
                part.zip_each(block.iter_mut(), |key, value, row| *row = Row { key, value });
                apply(&mut table, &block[..part.keys.len()]);
            }
            return Ok(());
        };

        let bins = SegmentBins::new(geometry, partition.bins());
        for (number, chunk) in input.chunks(chunk_rows).enumerate() {
            partition.fill(chunk, rule, |keys, labels| label_each(simd, keys, labels, move |key| bins.of(key)));
            go_on(may_stop && number == 0, chunk.keys.len())?;
            let mut regions: Vec<_> = table.split(bins.ends()).enumerate().collect();
            // Keep the threads far apart: neighbours would fault the same huge page at once, and each zero a copy.
            let apart = regions.len().div_ceil(team.size());
            regions.sort_by_key(|(bin, _)| bin % apart);
            let bin_rows = chunk.keys.len() / regions.len();
            team.try_map(regions.into_iter(), |(bin, mut region)| {
                go_on(may_stop_midway, bin_rows)?;
                if uninitialized {
                    region.clear();
                }
                partition.for_each_block(bin, |rows| apply(&mut region, rows));
                Ok(())
            })?;
            uninitialized = false;
        }
        Ok(())
    }
}

/// Divides a table's segments evenly into bins of consecutive segments.
#[derive(Clone, Copy)]
struct SegmentBins {
    geometry: Geometry,
    count: u64,
    /// Bins per segment, at most 1, in fixed point with 31 fractional bits.
    ratio: u32,
}

impl SegmentBins {
    const POINT: u32 = 31;

    fn new(geometry: Geometry, count: usize) -> SegmentBins {
        let count = count as u64;
        SegmentBins { geometry, count, ratio: ((count << Self::POINT) / u64::from(geometry.segments())) as u32 }
    }

    #[inline(always)]
    fn of(self, key: impl Key) -> u16 {
        let segment = self.geometry.home_bucket(key.hash(self.geometry.seed)) >> self.geometry.segment_bits;
        ((u64::from(segment) * u64::from(self.ratio)) >> Self::POINT) as u16
    }

    /// The bucket after each bin's last.
    fn ends(self) -> impl Iterator<Item = u32> {
        (1..=self.count).map(move |next| {
            let segment = (next << Self::POINT).div_ceil(self.ratio.into()).min(self.geometry.segments().into());
            (segment as u32) << self.geometry.segment_bits
        })
    }
}

/// Fills `homes` with the home bucket of each row, in a loop that the compiler vectorizes.
#[inline(always)]
pub fn find_homes<K: Key, R: Word>(geometry: &Geometry, rows: &[Row<K, R>], homes: &mut [u32]) {
    for (home, &Row { key, .. }) in homes.iter_mut().zip(rows) {
        *home = geometry.home_bucket(key.hash(geometry.seed));
    }
}

/// Like [`find_homes`], for a column of keys and a table of any kind with `len` places.
#[inline(always)]
pub fn find_places<K: Key>(keys: &[K], seed: u64, len: u32, places: &mut [u32]) {
    for (place, key) in places.iter_mut().zip(keys) {
        *place = key.hash(seed).home_among(len);
    }
}
