//! Lookups and erases: direct, or grouped by region where the table is beyond L2 (`kernels/find.cuh`, `group.cuh`).

use super::arguments::{TableView, tile_rows};
use super::driver::Grid;
use super::queue::Queue;
use super::report::{Report, Status};
use crate::Result;
use crate::backend::Answer;
use crate::layout::BUCKET_BYTES;
use crate::memory::{Buffer, Span};
use crate::store::Store;
use crate::table::pieces;

/// A region is the first of these shares of L2: large cards keep a copy of a line in each half, and the keys pass
/// through as well. Beyond `PLENTY_OF_REGIONS`, runs get so short that it pays to go up to the second.
const REGION_CACHE_SHARES: [f64; 2] = [0.19, 0.45];
const PLENTY_OF_REGIONS: u64 = 160;
/// What grouping gains and costs, in random reads from DRAM, as fitted to `examples/paths.rs`. The gain shrinks with
/// the share of the table that L2 could hold. The table streams through once, and two more launches fill the card.
const GAIN_PER_ROW: f64 = 0.54;
const GAIN_LOST_TO_CACHE: f64 = 0.34;
const COST_PER_BUCKET: f64 = 0.35;
const COST_PER_RESIDENT_THREAD: f64 = 1.25;
/// The keys that a thread takes at a time, once there are enough to fill the card that way.
const THREAD_CELLS: u32 = 4;
const FIND_THREADS: u64 = 128;

#[derive(Clone, Copy, Default)]
#[repr(C)]
struct Queries {
    keys: u64,
    run_starts: u64,
    rows: u32,
    tile_rows: u32,
    tiles: u32,
    regions: u32,
    thread_cells: u32,
    run_cells: u32,
    region_blocks: u32,
    runs_per_cell: u64,
    regions_per_block: u64,
}

#[repr(C)]
struct GroupArguments {
    queries: Queries,
    grouped: u64,
    places: u64,
    seed: u64,
}

#[repr(C)]
struct UngroupArguments {
    queries: Queries,
    places: u64,
    answers: u64,
}

#[repr(C)]
struct FindArguments {
    table: TableView,
    queries: Queries,
    out: u64,
    missing: u64,
    report: Report,
}

impl Queries {
    fn blocks(&self) -> u64 {
        u64::from(self.regions) * u64::from(self.region_blocks)
    }
}

fn blocks_for(cells: u64, thread_cells: u32) -> u32 {
    cells.div_ceil(FIND_THREADS * u64::from(thread_cells)) as u32
}

impl Queue {
    fn ungrouped(&self, keys: Span) -> Queries {
        let thread_cells = (keys.len / self.resident_threads()).clamp(1, THREAD_CELLS.into()) as u32;
        let region_blocks = blocks_for(keys.len, thread_cells);
        Queries {
            keys: keys.address,
            rows: keys.len as u32,
            regions: 1,
            thread_cells,
            run_cells: 1,
            region_blocks,
            ..Queries::default()
        }
    }

    pub(super) fn find_keys(&self, store: &Store, keys: Span, answer: Answer, out: Span) -> Result<()> {
        pieces(keys.len, self.tuning.batch_rows)
            .try_for_each(|(from, rows)| self.find_piece(store, keys.slice(from, rows), answer, out.slice(from, rows)))
    }

    fn find_piece(&self, store: &Store, keys: Span, answer: Answer, out: Span) -> Result<()> {
        let find = |queries: Queries, out: u64| {
            let (name, missing) = match answer {
                Answer::ValueOr(missing) => ("find_values", missing),
                Answer::Presence => ("find_presence", 0),
            };
            self.launch(
                name,
                store.shape,
                Grid::Blocks(queries.blocks()),
                &FindArguments { table: store.into(), queries, out, missing, report: Report::NONE },
            )
        };
        let Some(regions) = self.regions(store, keys.len) else {
            return find(self.ungrouped(keys), out.address);
        };
        // The answers take the grouped keys' place if they are as wide. Either way they are put in order within `out`.
        let own_keys = self.scratch(if keys.width == out.width { 0 } else { keys.bytes() })?;
        let grouped = if keys.width == out.width { out.address } else { own_keys.address() };
        let places = self.scratch(keys.len.next_multiple_of(tile_rows(4).into()) * 2)?;
        let (queries, _run_starts) =
            self.group(store, keys, regions, keys.width.max(out.width), grouped, places.address())?;
        find(queries, out.address)?;
        let arguments = UngroupArguments { queries, places: places.address(), answers: out.address };
        self.launch("ungroup", out.width, Grid::Blocks(queries.tiles.into()), &arguments)
    }

    /// Runs a kernel of `find.cuh` that counts.
    pub(super) fn count_over_keys(&self, name: &'static str, store: &Store, keys: Span) -> Result<Status> {
        let counters = self.status()?;
        let run = |queries: Queries| {
            let report = counters.last(queries.blocks());
            let arguments = FindArguments { table: store.into(), queries, out: 0, missing: 0, report };
            self.launch(name, store.shape, Grid::Blocks(queries.blocks()), &arguments)?;
            counters.read()
        };
        let Some(regions) = self.regions(store, keys.len) else {
            return run(self.ungrouped(keys));
        };
        let grouped = self.scratch(keys.bytes())?;
        let (queries, _run_starts) = self.group(store, keys, regions, keys.width, grouped.address(), 0)?;
        run(queries)
    }

    /// Into how many regions to group `rows` keys, if that pays.
    fn regions(&self, store: &Store, rows: u64) -> Option<u32> {
        let buckets = u64::from(store.geometry.buckets);
        let cached_share = self.cache_bytes() as f64 / (buckets * BUCKET_BYTES) as f64;
        let gain = rows as f64 * (GAIN_PER_ROW - GAIN_LOST_TO_CACHE * cached_share);
        let pays = gain > COST_PER_BUCKET * buckets as f64 + COST_PER_RESIDENT_THREAD * self.resident_threads() as f64;
        let regions =
            |share: f64| ((buckets * BUCKET_BYTES) as f64 / (share * self.cache_bytes() as f64)).ceil() as u64;
        let regions = regions(REGION_CACHE_SHARES[0]).min(PLENTY_OF_REGIONS.max(regions(REGION_CACHE_SHARES[1])));
        self.tuning.large_batches.unwrap_or(pays).then_some(regions.min(u64::from(self.tuning.max_fanout) - 1) as u32)
    }

    /// Groups the keys into `grouped`, in tiles that also suit answers of `width`. Keep the buffer while they are used.
    fn group(
        &self,
        store: &Store,
        keys: Span,
        regions: u32,
        width: u32,
        grouped: u64,
        places: u64,
    ) -> Result<(Queries, Buffer)> {
        let (rows, tile_rows) = (keys.len as u32, tile_rows(width.into()));
        let tiles = rows.div_ceil(tile_rows);
        let run_starts = self.scratch(u64::from(regions + 1) * u64::from(tiles) * 2)?;
        // A run is seldom two and a half standard deviations longer than the mean.
        let mean = f64::from(tile_rows) / f64::from(regions);
        let run_cells = ((mean + 2.5 * mean.sqrt()).ceil() as u32).min(tile_rows);
        let region_blocks = blocks_for(u64::from(tiles) * u64::from(run_cells), THREAD_CELLS);
        let inverse = |number: u32| (1u64 << 44).div_ceil(number.into());
        let queries = Queries {
            keys: keys.address,
            run_starts: run_starts.address(),
            rows,
            tile_rows,
            tiles,
            regions,
            thread_cells: THREAD_CELLS,
            run_cells,
            region_blocks,
            runs_per_cell: inverse(run_cells),
            regions_per_block: inverse(region_blocks),
        };
        let arguments = GroupArguments { queries, grouped, places, seed: store.geometry.seed };
        self.launch("group", keys.width, Grid::Blocks(tiles.into()), &arguments)?;
        Ok((Queries { keys: grouped, ..queries }, run_starts))
    }
}
