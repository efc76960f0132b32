//! Writing a large batch segment by segment (`kernels/segment.cuh`), in bins sized for distinct keys.

use super::arguments::{BatchView, Bins, PairList, TableView, tile_rows};
use super::driver::Grid;
use super::partition::{Groups, SplitArguments, bin_room};
use super::queue::Queue;
use super::report::{Counters, Report, Status, status_field};
use super::write::DirectArguments;
use crate::Result;
use crate::backend::Memory;
use crate::batch::{Batch, Repeats, Rule, Written};
use crate::layout::BUCKET_BYTES;
use crate::memory::{Buffer, Pairs, Span};
use crate::store::Store;

/// Streaming this many slots through shared memory costs as much as writing one row directly. However few the rows, a
/// direct write takes as long as if it had one for each resident thread. Both are fitted to `examples/paths.rs`.
const SLOTS_PER_DIRECT_ROW: u64 = 50;
/// Up to this many rows, every block reads the whole batch, which saves the partition pass its launch.
const UNPARTITIONED_ROWS: u64 = 8192;
/// From this many rows on, a sample that finds twins saves far more than the few microseconds that it takes.
const SAMPLED_ROWS: u64 = 1 << 22;
/// From this many on, waiting for the sample costs half a percent, and spares the launches that it would stop.
const AWAITED_SAMPLE_ROWS: u64 = 1 << 26;
/// A build has lists for this share of its rows, ten times what the most crowded table leaves over.
const LEFT_OVER_SHARE: u64 = 32;

pub enum Attempt {
    Written(Written),
    /// A key comes twice. Nothing has changed.
    Twins,
    /// The batch is too small, too large or too unevenly spread. Nothing has changed.
    Unsuited,
}

#[derive(Clone, Copy)]
#[repr(C)]
struct SegmentArguments {
    table: TableView,
    batch: BatchView,
    bins: Bins,
    excess: PairList,
    homeless: PairList,
    report: Report,
    rule: Rule,
    check_twins: u32,
    commit: u32,
}

#[repr(C)]
struct SplitAndBuildArguments {
    split: SplitArguments,
    build: SegmentArguments,
    tiles_done: u64,
    lag: u32,
}

#[repr(C)]
struct SampleArguments {
    batch: BatchView,
    seen: u64,
    stop: u64,
    twins: u64,
    seed: u64,
    samples: u32,
}

/// One attempt.
struct SegmentWrite<'a> {
    queue: &'a Queue,
    store: &'a Store,
    batch: Batch,
    groups: Option<Groups>,
    /// Groups of those groups, if there are three passes.
    outer_groups: Option<Groups>,
    /// Whether the rows are partitioned first. If not, every block reads them all.
    partitioned: bool,
    counters: Counters<'a>,
    /// A word for each segment, two for each group, then one for each outer group.
    cursors: Buffer,
}

impl Queue {
    pub(super) fn write_by_segment(&self, store: &Store, batch: Batch, room: u64) -> Result<Attempt> {
        let (rows, segments) = (batch.keys.len, store.geometry.segments());
        // A blank table has to be written all over in any case.
        let pays = self
            .tuning
            .large_batches
            .unwrap_or(store.blank || (rows + self.resident_threads()) * SLOTS_PER_DIRECT_ROW >= store.slots());
        let fits = rows <= if store.blank { room } else { store.slots() };
        if !pays || !fits || segments > self.tuning.max_fanout.pow(2) {
            return Ok(Attempt::Unsuited);
        }
        let (groups, outer_groups) = match Groups::for_three_passes(segments, self.tuning.max_fanout) {
            Some([groups, outer]) if store.blank => (Some(groups), Some(outer)),
            _ => (Groups::for_partitions(segments, self.tuning.max_fanout), None),
        };
        let count = |groups: Option<Groups>| groups.map_or(0, |groups| groups.count);
        let one_wave = segments <= self.gpu.properties().multiprocessors;
        let partitioned = self.tuning.large_batches.is_some() || rows > UNPARTITIONED_ROWS || !one_wave;
        let cursors = if partitioned { segments + 2 * count(groups) + count(outer_groups) } else { 0 };
        let (counters, cursors) = (self.status()?, self.counters(cursors.into())?);
        let write = SegmentWrite { queue: self, store, batch, groups, outer_groups, partitioned, counters, cursors };
        write.sample()?;
        if write.may_repeat() && rows >= AWAITED_SAMPLE_ROWS && write.counters.read()?.twins != 0 {
            return Ok(Attempt::Twins);
        }
        if store.blank { write.build() } else { write.update(room) }
    }
}

impl SegmentWrite<'_> {
    fn rows(&self) -> u64 {
        self.batch.keys.len
    }

    fn segments(&self) -> u32 {
        self.store.geometry.segments()
    }

    fn may_repeat(&self) -> bool {
        self.batch.repeats != Repeats::Absent
    }

    fn counter(&self, word: u32) -> u64 {
        self.cursors.address() + 4 * u64::from(word)
    }

    fn sample(&self) -> Result<()> {
        // Among this many, keys that each come twice give about eight twins.
        let samples = (4 * self.rows().isqrt()) / 8 * 8;
        let large = self.rows() >= SAMPLED_ROWS || self.queue.tuning.large_batches.is_some() && self.rows() >= 64;
        if !self.may_repeat() || !large {
            return Ok(());
        }
        let seen = self.queue.scratch_array(2 * samples, self.store.shape.key)?;
        self.queue.fill(seen.span, u64::MAX)?;
        let arguments = SampleArguments {
            batch: self.batch.into(),
            seen: seen.span.address,
            stop: status_field!(self.counters, stop),
            twins: status_field!(self.counters, twins),
            seed: self.store.geometry.seed,
            samples: samples as u32,
        };
        self.queue.launch("sample", self.store.shape.key, Grid::Threads(samples), &arguments)
    }

    /// The room in a bin for the rows of `segments` segments.
    fn room(&self, segments: u32) -> u32 {
        bin_room(self.rows() as f64 * f64::from(segments) / f64::from(self.segments()))
    }

    /// A bin in new scratch for each segment.
    fn segment_bins(&self) -> Result<(Bins, Buffer)> {
        let (room, count) = (self.room(1), self.segments());
        let stride = room * self.store.shape.pair_bytes() as u32;
        let memory = self.queue.scratch(u64::from(count) * u64::from(stride))?;
        Ok((Bins { rows: memory.address(), cursors: self.counter(0), stride, room, count, ..Bins::default() }, memory))
    }

    /// A bin for each group, interleaved tile by tile, without their memory; and the bytes that they need.
    fn group_bins(&self, Groups { count, shift }: Groups, cursors: u64) -> (Bins, u64) {
        let (room, tile) = (self.room(1 << shift), tile_rows(self.store.shape.pair_bytes()));
        let stride = room.min(tile) * self.store.shape.pair_bytes() as u32;
        let bins = Bins { rows: 0, cursors, starts: 0, stride, room, count, tile_stride: count * stride };
        (bins, u64::from(room.div_ceil(tile)) * u64::from(bins.tile_stride))
    }

    /// Runs all passes but the last, and returns that with the scratch that it reads.
    fn last_pass(&self, out: Bins, overflow: PairList) -> Result<(SplitArguments, Option<Buffer>)> {
        let direct = SplitArguments {
            batch: self.batch.into(),
            out,
            overflow,
            stop: status_field!(self.counters, stop),
            seed: self.store.geometry.seed,
            partitions: self.segments(),
            fanout: self.segments(),
            ..SplitArguments::default()
        };
        let Some(groups) = self.groups else {
            return Ok((direct, None));
        };
        let (grouped, bytes) = self.group_bins(groups, self.counter(self.segments() + groups.count));
        let memory = self.queue.scratch(bytes)?;
        let grouped = Bins { rows: memory.address(), ..grouped };
        let mut pass = direct.first_pass(groups, grouped);
        if let Some(outer) = self.outer_groups {
            // The table is blank, and as large as the rows, so it can hold them for one pass.
            let (outer_bins, bytes) = self.group_bins(outer, self.counter(self.segments() + 2 * groups.count));
            let spare = (bytes > self.store.memory.bytes()).then(|| self.queue.scratch(bytes)).transpose()?;
            let input = Bins { rows: spare.as_ref().unwrap_or(&self.store.memory).address(), ..outer_bins };
            self.queue.split(self.store.shape, &direct.first_pass(outer, input))?;
            pass = SplitArguments { input, fanout: 1 << (outer.shift - groups.shift), ..pass };
            self.queue.split(self.store.shape, &pass)?;
        } else {
            self.queue.split(self.store.shape, &pass)?;
        }
        Ok((direct.second_pass(groups, grouped), Some(memory)))
    }

    fn arguments(&self, excess: PairList, homeless: &Pairs) -> SegmentArguments {
        SegmentArguments {
            table: self.store.into(),
            batch: self.batch.into(),
            bins: Bins::default(),
            excess,
            homeless: PairList::new(homeless, status_field!(self.counters, homeless)),
            report: self.counters.counting(),
            rule: self.batch.rule,
            check_twins: self.may_repeat().into(),
            commit: 1,
        }
    }

    /// The last kernel before a read of the counters.
    fn each_segment(&self, kernel: &'static str, arguments: &SegmentArguments) -> Result<()> {
        let blocks = self.segments().into();
        let arguments = SegmentArguments { report: self.counters.last(blocks), ..*arguments };
        self.queue.launch(kernel, self.store.shape, Grid::Blocks(blocks), &arguments)
    }

    /// Fills a blank table. Each segment's rows are gathered in the segment itself.
    fn build(&self) -> Result<Attempt> {
        let Store { shape, geometry, memory, .. } = self.store;
        let left_over = (self.rows() / LEFT_OVER_SHARE + 1024).min(self.rows());
        let mut overflow = self.queue.scratch_pairs(left_over, *shape)?;
        let mut homeless = self.queue.scratch_pairs(left_over, *shape)?;
        let mut arguments = self.arguments(PairList::new(&overflow, status_field!(self.counters, overflow)), &homeless);
        if self.partitioned {
            arguments.bins = Bins {
                rows: memory.address(),
                cursors: self.counter(0),
                stride: (BUCKET_BYTES as u32) << geometry.segment_bits,
                room: (shape.bucket_slots() as u32) << geometry.segment_bits,
                count: self.segments(),
                ..Bins::default()
            };
            self.split_and_build(arguments)?;
        } else {
            self.each_segment("build_segments", &arguments)?;
        }

        let mut status = self.counters.read()?;
        if status.stop != 0 {
            return Ok(stopped(status));
        }
        if status.overflow > 0 {
            overflow.truncate(status.overflow.into());
            // `claim` takes distinct keys, and cannot see those that are homeless.
            let outside = [overflow.keys.span, homeless.keys.span.slice(0, status.homeless.into())];
            if self.may_repeat() && self.have_twins(outside)? {
                return Ok(Attempt::Twins);
            }
            let [keys, values] = [homeless.keys.span, homeless.values.span]
                .map(|span| span.slice(status.homeless.into(), span.len - u64::from(status.homeless)));
            let more =
                self.write_overflow(&overflow, PairList::over(keys, values, status_field!(self.counters, homeless)))?;
            status.keys += more.keys;
            status.homeless += more.homeless;
        }
        if u64::from(status.keys) < self.rows() {
            return Ok(Attempt::Twins);
        }
        if u64::from(status.homeless) > homeless.len() {
            return Ok(Attempt::Unsuited);
        }
        homeless.truncate(status.homeless.into());
        Ok(Attempt::Written(Written::Done { added: self.rows(), homeless: Some(homeless) }))
    }

    fn split_and_build(&self, build: SegmentArguments) -> Result<()> {
        let shape = self.store.shape;
        let (split, _grouped) = self.last_pass(build.bins, build.excess)?;
        let Some(groups) = self.groups else {
            self.queue.split(shape, &split)?;
            return self.each_segment("build_segments", &build);
        };
        // The lag lets a group's tiles finish before its segments start: it spans the blocks that run at one time.
        let tasks = split.input.room.div_ceil(tile_rows(shape.pair_bytes())) + split.fanout;
        let lag = (4 * self.queue.gpu.properties().multiprocessors).div_ceil(tasks);
        let arguments = SplitAndBuildArguments { split, build, tiles_done: self.counter(self.segments()), lag };
        self.queue.launch(
            "split_and_build",
            shape,
            Grid::Blocks(u64::from(groups.count + lag) * u64::from(tasks)),
            &arguments,
        )
    }

    /// Whether a key comes twice in the two lists together.
    fn have_twins(&self, lists: [Span; 2]) -> Result<bool> {
        let lens = lists.map(|list| list.len);
        let all = self.queue.scratch_array(lens.iter().sum(), self.store.shape.key)?;
        for (to, list) in all.span.split(lens).zip(lists) {
            self.queue.copy(to.address, list.address, list.bytes())?;
        }
        Ok(self.queue.distinct_keys(all.span, false)?.len() < all.span.len)
    }

    /// Writes the rows that crowded segments had no room for, without evicting. A twin in the table shows as too few
    /// keys added.
    fn write_overflow(&self, overflow: &Pairs, homeless: PairList) -> Result<Status> {
        let batch = Batch::of_distinct(overflow, self.batch.rule);
        let arguments = DirectArguments::new(self.store, batch, homeless, &self.counters);
        self.queue.launch("claim", self.store.shape, Grid::Threads(overflow.len()), &arguments)?;
        self.counters.read()
    }

    /// Writes into a table that has keys.
    fn update(&self, room: u64) -> Result<Attempt> {
        let mut homeless = self.queue.scratch_pairs(self.rows().min(room), self.store.shape)?;
        let no_room = PairList::without_room(status_field!(self.counters, overflow));
        let mut arguments = self.arguments(no_room, &homeless);
        let _binned;
        if self.partitioned {
            (arguments.bins, _binned) = self.segment_bins()?;
            let (split, _grouped) = self.last_pass(arguments.bins, no_room)?;
            self.queue.split(self.store.shape, &split)?;
        }

        // A write that meets twins stops half done, and is then done again, which a sum would not survive.
        let sums = matches!(self.batch.rule, Rule::Sum | Rule::FloatSum);
        if self.rows() > room || self.may_repeat() && sums {
            self.each_segment("update_segments", &SegmentArguments { commit: 0, ..arguments })?;
            let survey = self.counters.read()?;
            if survey.stop != 0 {
                return Ok(stopped(survey));
            }
            if u64::from(survey.keys) > room {
                return Ok(Attempt::Written(Written::NeedsRoom(survey.keys.into())));
            }
            arguments.check_twins = 0;
        }
        if arguments.check_twins == 0 {
            arguments.excess = arguments.homeless;
        }
        self.each_segment("update_segments", &arguments)?;
        let status = self.counters.read()?;
        homeless.truncate(status.homeless.into());
        let (added, homeless) = (status.keys.into(), Some(homeless));
        Ok(match (status.stop, arguments.check_twins) {
            (0, _) => Attempt::Written(Written::Done { added, homeless }),
            // Only the partition passes stop a write that does not check, before it has begun.
            (_, 0) => Attempt::Unsuited,
            _ => Attempt::Written(Written::Interrupted { added, homeless }),
        })
    }
}

fn stopped(status: Status) -> Attempt {
    if status.twins != 0 { Attempt::Twins } else { Attempt::Unsuited }
}
