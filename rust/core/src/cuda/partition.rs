//! Splitting a batch by hash in up to three streaming passes (`kernels/partition.cuh`).

use super::arguments::{BatchView, Bins, PairList, tile_rows};
use super::driver::Grid;
use super::queue::Queue;
use crate::Result;
use crate::layout::Shape;
use crate::memory::Buffer;

/// With more bins than this, a tile's runs are so short that two passes beat one.
const ONE_PASS_FANOUT: u32 = 512;
/// In a long batch a block counts this many tiles, or the atomics on the few cursors would set the pace.
const COUNTED_TILES: u64 = 4;

#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct SplitArguments {
    pub batch: BatchView,
    pub input: Bins,
    pub out: Bins,
    pub overflow: PairList,
    pub stop: u64,
    pub seed: u64,
    pub partitions: u32,
    pub shift: u32,
    pub fanout: u32,
}

#[repr(C)]
struct StartBinsArguments {
    cursors: u64,
    starts: u64,
    count: u32,
    multiple: u32,
}

/// Two passes: the first into `count` groups of `1 << shift` partitions, the second within each group.
#[derive(Clone, Copy)]
pub struct Groups {
    pub count: u32,
    pub shift: u32,
}

impl Groups {
    /// How to reach `partitions`, at most `max_fanout` squared; `None` if one pass does it.
    pub fn for_partitions(partitions: u32, max_fanout: u32) -> Option<Groups> {
        (partitions > max_fanout.min(ONE_PASS_FANOUT)).then(|| {
            let even = partitions.next_power_of_two().ilog2() / 2;
            let shift = even.max(partitions.div_ceil(max_fanout).next_power_of_two().ilog2());
            Groups { count: partitions.div_ceil(1 << shift), shift }
        })
    }

    /// The groups and the groups of those, if two passes would have runs so short that three are faster.
    pub fn for_three_passes(partitions: u32, max_fanout: u32) -> Option<[Groups; 2]> {
        let shift = (partitions.next_power_of_two().ilog2()).div_ceil(3);
        let groups = |shift: u32| Groups { count: partitions.div_ceil(1 << shift), shift };
        (partitions > max_fanout.pow(2) / 8).then(|| [groups(shift), groups(2 * shift)])
    }
}

/// Room for a bin that gets `mean` rows of distinct keys on average: six standard deviations more, in whole sectors.
pub fn bin_room(mean: f64) -> u32 {
    ((mean + 6.0 * mean.sqrt()) as u32 + 16).next_multiple_of(16)
}

impl SplitArguments {
    /// The pass from the batch into `groups`, whose bins are `out`.
    pub fn first_pass(self, groups: Groups, out: Bins) -> SplitArguments {
        SplitArguments { out, shift: groups.shift, fanout: groups.count, ..self }
    }

    /// The pass from the bins of `groups` into the partitions.
    pub fn second_pass(self, groups: Groups, input: Bins) -> SplitArguments {
        SplitArguments { input, fanout: 1 << groups.shift, ..self }
    }

    pub fn tiles(&self, shape: Shape) -> u64 {
        let tile = tile_rows(shape.pair_bytes());
        match self.input {
            Bins { rows: 0, .. } => self.batch.rows.div_ceil(tile).into(),
            Bins { starts: 0, count, room, .. } => u64::from(count) * u64::from(room.div_ceil(tile)),
            Bins { count, .. } => u64::from(self.batch.rows / tile + count),
        }
    }
}

/// Bins with the memory that they lie in.
pub struct Partitioned {
    pub bins: Bins,
    _memory: [Buffer; 2],
}

impl Queue {
    pub(super) fn split(&self, shape: Shape, pass: &SplitArguments) -> Result<()> {
        self.launch("split", shape, Grid::Blocks(pass.tiles(shape)), pass)
    }

    /// Partitions rows however skewed: each pass counts its bins first. The partitions lie without gaps.
    pub(super) fn partition_counted(
        &self,
        shape: Shape,
        batch: BatchView,
        partitions: u32,
        seed: u64,
    ) -> Result<Partitioned> {
        let direct = SplitArguments { batch, seed, partitions, fanout: partitions, ..SplitArguments::default() };
        let Some(groups) = Groups::for_partitions(partitions, self.tuning.max_fanout) else {
            return self.split_counted(shape, direct, partitions, 1);
        };
        let first = direct.first_pass(groups, Bins::default());
        let grouped = self.split_counted(shape, first, groups.count, tile_rows(shape.pair_bytes()))?;
        self.split_counted(shape, direct.second_pass(groups, grouped.bins), partitions, 1)
    }

    /// One pass into `count` new bins, each of which starts at a multiple of `multiple` rows.
    fn split_counted(&self, shape: Shape, mut pass: SplitArguments, count: u32, multiple: u32) -> Result<Partitioned> {
        let rows = self.scratch(u64::from(pass.batch.rows + count * (multiple - 1)) * shape.pair_bytes())?;
        let counters = self.counters(2 * u64::from(count) + 1)?;
        let (cursors, starts) = (counters.address(), counters.address() + 4 * u64::from(count));
        pass.out = Bins { rows: rows.address(), cursors, starts, room: u32::MAX, count, ..Bins::default() };
        pass.stop = starts + 4 * u64::from(count);
        let tiles_per_block =
            if pass.input.rows == 0 && pass.tiles(shape) > 16 * u64::from(self.gpu.properties().multiprocessors) {
                COUNTED_TILES
            } else {
                1
            };
        self.launch("count_bins", shape, Grid::Blocks(pass.tiles(shape).div_ceil(tiles_per_block)), &pass)?;
        self.launch("start_bins", (), Grid::Blocks(1), &StartBinsArguments { cursors, starts, count, multiple })?;
        self.split(shape, &pass)?;
        Ok(Partitioned { bins: pass.out, _memory: [rows, counters] })
    }
}
