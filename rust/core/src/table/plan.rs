//! The one plan of a write, for every device.
//!
//! [`Plan::next_step`] is a pure function of the table, the device and the batch's [`Estimate`]. A step either adds to
//! the estimate, makes the batch or the table ready, or writes. Summing 100 million rows of 1,000 keys into a new map
//! on a GPU takes these:
//!
//! | Step | Why | What it changes |
//! |---|---|---|
//! | `Sample` | The batch is long | Keys repeat |
//! | `Reduce` | The rows do not fit, but their keys might | The batch has 1,000 distinct rows |
//! | `Grow` | Those are all new, and the table has room for 128 | It has room for 1,000 |
//! | `Write(BySegments)` | An uninitialized table is written in full anyway | |

use crate::layout::{BUCKET_BYTES, Storage};
use crate::passes::{Card, Cores, Duplicates, Estimate, FEW_ROWS, Hardware, NewKeyCount, Path, Sample, Tuning};

/// An estimate of the new keys may be off by the table's keys divided by this: three standard errors of a sketch.
const SKETCH_MARGIN_SHARE: u64 = 20;
/// Regular keys can put it off by this many such margins. A table does not grow on so doubtful an excess.
const DOUBTFUL_MARGINS: u64 = 5;
/// A sample would not miss the duplicates of keys that come this often each. So a batch that shows none, and has this
/// many times more rows than the table has room, does not fit.
const SURELY_SAMPLED_REPEATS: u64 = 16;

/// On a GPU, waiting for a sample costs at most a twentieth of writing this many rows.
pub const GPU_SAMPLED_ROWS: u64 = 1 << 22;
/// Every block of the one kernel for small batches reads all keys. Up to this many, that costs less than the launches
/// of a direct write. This and the next three are fitted to `examples/paths.rs`.
const ONE_LAUNCH_ROWS: u64 = 100_000;
/// That kernel beats a write by segments up to this many rows,
const ONE_LAUNCH_BASE_ROWS: u64 = 10_000;
/// and one more for this many slots of the table.
const SLOTS_PER_ONE_LAUNCH_ROW: u64 = 200;
/// Streaming this many buckets through shared memory costs as much as writing one row directly.
const BUCKETS_PER_DIRECT_ROW: u64 = 3;

/// On the CPU a shorter batch is worth neither a sample nor a sketch.
const CPU_ESTIMATED_ROWS: u64 = 8 << 10;
/// Counting a row's key exactly costs about as much as sketching this many bytes of the table.
const SKETCHED_BYTES_PER_ROW: u64 = 16;
/// With more keys, the tables in which threads reduce crowd each other out of the shared cache.
const MOST_REDUCED_KEYS: u64 = 1 << 18;
/// A thread needs this many rows for each key to make up for clearing, merging and reading out its table.
const ROWS_PER_REDUCED_KEY: u64 = 16;
/// To give each thread enough rows, a reduction may use as few as one in this many of the threads.
const REDUCING_THREAD_SHARE: usize = 4;
/// A single thread partitions only if the table is this many times its own cache, and so exceeds the shared one too,
const LONE_PARTITION_CACHES: u64 = 16;
/// and if this many rows go to each bucket, so that they share a memory access.
const LONE_PARTITION_BUCKET_ROWS: u64 = 2;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Step {
    Sample,
    Sketch,
    CountNew {
        roughly: bool,
    },
    /// Replace the batch with one that has a row for each key.
    Reduce,
    /// Make room for this many more keys. If the table may not grow, the batch is refused.
    Grow {
        new_keys: u64,
    },
    Write(Path),
}

/// What a plan needs to know of a table.
#[derive(Clone, Copy, Debug)]
pub struct Target {
    pub keys: u64,
    /// How many more keys it takes without growing.
    pub room: u64,
    pub may_grow: bool,
    pub is_uninitialized: bool,
    /// Whether the last batch that was reduced for it had duplicates.
    pub had_duplicates: bool,
    pub buckets: u64,
    pub slots: u64,
    pub segments: u64,
}

impl Target {
    pub fn new(storage: &Storage, keys: u64, room: u64, may_grow: bool) -> Target {
        Target {
            keys,
            room,
            may_grow,
            is_uninitialized: storage.uninitialized,
            had_duplicates: false,
            buckets: storage.geometry.buckets.into(),
            slots: storage.slots(),
            segments: storage.geometry.segments().into(),
        }
    }
}

/// One batch on its way into one table.
#[derive(Clone, Copy)]
pub struct Plan {
    pub rows: u64,
    pub estimate: Estimate,
    pub table: Target,
    pub hardware: Hardware,
    pub tuning: Tuning,
}

impl Plan {
    pub fn next_step(&self) -> Step {
        self.step_for_repeats().or_else(|| self.step_for_room()).unwrap_or_else(|| match self.hardware {
            Hardware::Cpu(cores) if partitions_on_cpu(cores, self.rows, self.table.buckets, &self.tuning) => {
                Step::Write(Path::BySegments)
            }
            Hardware::Cpu(_) => Step::Write(Path::Direct),
            Hardware::Gpu(card) => self.write_on_gpu(card),
        })
    }

    fn is_distinct(&self) -> bool {
        self.estimate.duplicates == Duplicates::Absent
    }

    /// Learns how the keys repeat, if that pays. On the CPU, also reduces a batch that has few keys.
    fn step_for_repeats(&self) -> Option<Step> {
        if self.is_distinct() {
            return None;
        }
        let is_sampled = self.estimate.sample.is_some();
        match self.hardware {
            Hardware::Cpu(_) if !is_sampled && sample_pays_on_cpu(self.rows, &self.tuning) => Some(Step::Sample),
            Hardware::Cpu(cores) => reduction_on_cpu(cores, self.rows, self.estimate, &self.tuning),
            Hardware::Gpu(card) => {
                let pays = self.tuning.forced.sampling.unwrap_or(self.sample_pays_on_gpu(card));
                (pays && !is_sampled).then_some(Step::Sample)
            }
        }
    }

    fn sample_pays_on_gpu(&self, card: Card) -> bool {
        if self.estimate.duplicates == Duplicates::Expected {
            return false;
        }
        if self.table.is_uninitialized {
            // A short batch that fills a table is taken to be distinct, as most are.
            return self.rows >= GPU_SAMPLED_ROWS || self.rows > SURELY_SAMPLED_REPEATS * self.table.room;
        }
        self.rows >= GPU_SAMPLED_ROWS && self.segments_pay(card)
    }

    /// Makes sure that the new keys fit.
    fn step_for_room(&self) -> Option<Step> {
        let Target { keys, room, .. } = self.table;
        if self.rows <= room {
            return None;
        }
        let Some(new_keys) = self.new_keys() else { return Some(self.step_to_count_new_keys()) };
        match new_keys {
            NewKeyCount::Exactly(new_keys) => (new_keys > room).then_some(Step::Grow { new_keys }),
            NewKeyCount::AtMost(most) if most <= room => None,
            NewKeyCount::AtMost(most) if self.surely_exceeds_room(most) => Some(Step::Grow { new_keys: most }),
            NewKeyCount::AtMost(_) => Some(Step::Reduce),
            // A table has more slots than its capacity. So a batch that nearly fits is written, and only if it has not
            // fitted does the table grow.
            NewKeyCount::About(about) => {
                let about = self.tuning.estimated(about as f64) as u64;
                let margin = (keys + about) / SKETCH_MARGIN_SHARE;
                if about <= room + margin {
                    None
                } else if about <= room + DOUBTFUL_MARGINS * margin {
                    Some(Step::CountNew { roughly: false })
                } else {
                    Some(Step::Grow { new_keys: (about + margin).min(self.rows) })
                }
            }
        }
    }

    /// `None` if they have yet to be counted.
    fn new_keys(&self) -> Option<NewKeyCount> {
        if self.estimate.new_keys.is_some() || self.table.keys > 0 {
            return self.estimate.new_keys;
        }
        match self.estimate.sketched_keys {
            _ if self.is_distinct() => Some(NewKeyCount::Exactly(self.rows)),
            _ if self.surely_exceeds_room(self.rows) => Some(NewKeyCount::AtMost(self.rows)),
            Some(sketched) if self.table.may_grow => Some(NewKeyCount::About(sketched)),
            _ => None,
        }
    }

    /// Whether so many rows with new keys are sure not to fit, even if the sample has missed some duplicates.
    fn surely_exceeds_room(&self, rows: u64) -> bool {
        let looks_distinct = self.estimate.duplicates == Duplicates::Allowed && self.estimate.sample.is_some();
        looks_distinct && rows > SURELY_SAMPLED_REPEATS * self.table.room
    }

    fn step_to_count_new_keys(&self) -> Step {
        if let Hardware::Gpu(_) = self.hardware {
            // A GPU counts the rows of new keys, which says little where keys repeat.
            let has_repeats = self.estimate.duplicates == Duplicates::Expected && !self.fits_one_launch();
            return if has_repeats || self.table.keys == 0 { Step::Reduce } else { Step::CountNew { roughly: false } };
        }
        let table_bytes = if self.table.keys == 0 { 0 } else { self.table.buckets * BUCKET_BYTES };
        let sketch_pays = self.rows >= CPU_ESTIMATED_ROWS && table_bytes <= self.rows * SKETCHED_BYTES_PER_ROW;
        let may_guess = self.table.may_grow && !self.is_distinct();
        Step::CountNew { roughly: may_guess && self.tuning.forced.rough_count.unwrap_or(sketch_pays) }
    }

    /// For a batch whose new keys fit. Keys move while others are inserted, so a GPU inserts only distinct ones.
    fn write_on_gpu(&self, card: Card) -> Step {
        let Target { is_uninitialized, slots, segments, room, .. } = self.table;
        let by_segments = self.segments_pay(card)
            && !self.estimate.is_crowded
            && segments <= u64::from(self.tuning.max_fanout).pow(2);
        let is_short = self.rows <= ONE_LAUNCH_BASE_ROWS + slots / SLOTS_PER_ONE_LAUNCH_ROW && !is_uninitialized;
        let one_launch_wins = self.fits_one_launch() && self.tuning.forced.one_launch.unwrap_or(is_short);
        if by_segments && self.seems_distinct() && self.rows <= slots && !one_launch_wins {
            Step::Write(Path::BySegments)
        } else if self.fits_one_launch() {
            Step::Write(Path::OneLaunch)
        } else if self.is_distinct() {
            Step::Write(Path::Direct)
        } else if self.rows <= room && !self.segments_pay(card) {
            Step::Write(Path::ReducedDirect)
        } else if self.rows <= room && is_uninitialized && by_segments {
            Step::Write(Path::ReducedBySegments)
        } else {
            Step::Reduce
        }
    }

    /// A batch that is not worth a sample is taken to be like the one before it.
    fn seems_distinct(&self) -> bool {
        match self.estimate.duplicates {
            Duplicates::Absent => true,
            Duplicates::Expected => false,
            Duplicates::Allowed => {
                self.estimate.sample.is_some() || self.table.is_uninitialized || !self.table.had_duplicates
            }
        }
    }

    fn fits_one_launch(&self) -> bool {
        self.tuning.forced.one_launch.unwrap_or(self.rows <= ONE_LAUNCH_ROWS)
    }

    /// Whether writing by segments is faster than writing directly.
    fn segments_pay(&self, card: Card) -> bool {
        // However few the rows, a direct write takes as long as if it had one for each resident thread.
        let direct_cost = (self.rows + card.resident_threads) * BUCKETS_PER_DIRECT_ROW;
        // An uninitialized table has to be written in full anyway.
        self.tuning.forced.by_segments.unwrap_or(self.table.is_uninitialized || direct_cost >= self.table.buckets)
    }
}

pub fn sample_pays_on_cpu(rows: u64, tuning: &Tuning) -> bool {
    tuning.forced.sampling.unwrap_or(rows >= CPU_ESTIMATED_ROWS)
}

/// Whether the CPU partitions so many rows before it writes or erases them.
pub fn partitions_on_cpu(cores: Cores, rows: u64, buckets: u64, tuning: &Tuning) -> bool {
    let pays_alone = buckets * BUCKET_BYTES > LONE_PARTITION_CACHES * cores.cache_bytes
        && rows >= LONE_PARTITION_BUCKET_ROWS * buckets;
    tuning.forced.by_segments.unwrap_or(cores.threads_for_table(rows, buckets * BUCKET_BYTES, tuning) > 1 || pays_alone)
}

/// How many keys the tables of all threads together may have, so that reducing this many rows in them pays.
pub fn affordable_reduced_keys(rows: u64, tuning: &Tuning) -> u64 {
    rows / if tuning.forced.sampling == Some(true) { 2 } else { ROWS_PER_REDUCED_KEY }
}

/// `Reduce` if a batch has so few keys that each thread should reduce its rows in a table of its own, or `Sketch` if
/// the sample cannot tell.
pub fn reduction_on_cpu(cores: Cores, rows: u64, estimate: Estimate, tuning: &Tuning) -> Option<Step> {
    let fewest_threads = cores.threads_for(rows, tuning).div_ceil(REDUCING_THREAD_SHARE) as u64;
    let affordable = affordable_reduced_keys(rows, tuning) / fewest_threads;
    let most_keys = affordable.min(MOST_REDUCED_KEYS).min(cores.cache_bytes / 2) as f64;
    if tuning.estimated(estimate.keys()?) > most_keys {
        return None;
    }
    let is_unsure = |sample: Sample| estimate.sketched_keys.is_none() && sample.may_hide_keys(rows, most_keys);
    Some(if estimate.sample.is_some_and(is_unsure) { Step::Sketch } else { Step::Reduce })
}

/// A shorter chunk is numbered in so little time that a sample would show.
const NUMBERING_SAMPLED_ROWS: u64 = 1 << 16;
/// A prefix has at least one row in this many of its chunk, and at least this many rows.
const SHORTEST_PREFIX_SHARE: u64 = 16;
const SHORTEST_PREFIX_ROWS: u64 = 1 << 18;
/// A prefix of more than this percentage of the rows saves less than it costs.
const LONGEST_PREFIX_PERCENT: u64 = 28;
/// A prefix with this many rows for each key of its chunk holds the keys of about 90% of all rows.
const PREFIX_ROWS_PER_KEY: f64 = 2.5;

/// How a dictionary gives ids to a chunk. Ordering new keys by their first rows is the costly part, so each way orders
/// as few rows as it can.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Numbering {
    /// Every row is looked up, and one pass numbers the unknown keys of so few.
    Few,
    /// Keys come in runs, and only the first row of a run can bring a new one.
    ByRuns,
    /// The dictionary is empty and the keys look distinct, so each row's number is probably its id.
    ByRow,
    /// The dictionary is empty, and this many of the first rows have most keys. They are ordered first, and then the
    /// chunk goes on as below.
    AfterPrefix(u64),
    /// Every row is looked up, and the rows of unknown keys are ordered.
    UnknownRows,
}

impl Numbering {
    pub fn wants_sample(rows: u64, tuning: &Tuning) -> bool {
        tuning.forced.sampling.unwrap_or(rows >= NUMBERING_SAMPLED_ROWS)
    }

    /// For a dictionary that has given `ids` so far, and takes `room` more keys.
    pub fn plan(rows: u64, estimate: Estimate, ids: u64, room: u64, tuning: &Tuning) -> Numbering {
        if rows <= FEW_ROWS.min(room) && tuning.forced.one_launch != Some(false) {
            return Numbering::Few;
        }
        let Some(sample) = estimate.sample else { return Numbering::UnknownRows };
        if sample.has_runs() {
            return Numbering::ByRuns;
        }
        if ids > 0 {
            return Numbering::UnknownRows;
        }
        if !sample.has_duplicates && rows <= room {
            return Numbering::ByRow;
        }
        let shortest = rows / SHORTEST_PREFIX_SHARE;
        let prefix = shortest.max((PREFIX_ROWS_PER_KEY * tuning.estimated(sample.keys())).ceil() as u64);
        let is_long_enough = tuning.forced.sampling.unwrap_or(shortest >= SHORTEST_PREFIX_ROWS);
        if is_long_enough && prefix <= rows * LONGEST_PREFIX_PERCENT / 100 {
            Numbering::AfterPrefix(prefix)
        } else {
            Numbering::UnknownRows
        }
    }
}
