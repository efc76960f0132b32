//! The thresholds at which the library switches between algorithms. No result depends on them.

/// Tests force these, so that small inputs reach the code for large ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tuning {
    /// A segment has `1 << segment_bits` buckets, 5 to 9.
    pub segment_bits: u32,
    /// The longest chain of evictions before a pair goes to the stash.
    pub eviction_steps: u32,
    /// The most bins in one partition pass, a power of two from 2 to 1024.
    pub max_fanout: u32,
    /// How much of the device's cache a pass may count on; `None` asks the device.
    pub cache_bytes: Option<u64>,
    /// The choices that are not left to a plan.
    pub forced: Forced,
    /// The table cuts a longer batch into chunks of this many rows.
    pub batch_rows: u64,
    /// The most threads that copy an operand to or from a GPU. With 1, a call stays on its own thread altogether.
    pub gpu_workers: usize,
    /// Each estimate of a batch's distinct keys is multiplied by 2 to the power of this.
    pub estimate_error: i32,
    /// A key's fingerprint is cut to this many bits, 1 to 64.
    pub fingerprint_bits: u32,
}

/// For each choice of a path, `Some(true)` takes it wherever it applies, and `Some(false)` nowhere.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Forced {
    /// Sampling a batch, and taking the shortcuts that its sample allows.
    pub sampling: Option<bool>,
    /// Estimating a batch's new keys on the CPU, in place of counting them.
    pub rough_count: Option<bool>,
    /// Writing or numbering a small batch with one kernel.
    pub one_launch: Option<bool>,
    /// Partitioning the rows of a write by segment.
    pub by_segments: Option<bool>,
    /// Ordering the keys of a lookup on a GPU by region of the table.
    pub reordered_lookup: Option<bool>,
    /// Looking keys up in a faster copy of a small table.
    pub copied_lookup: Option<bool>,
    /// Sharing a pass among the CPU's threads.
    pub all_threads: Option<bool>,
    /// Numbering a group-by's hashed keys with a dictionary, in place of slots.
    pub ids_by_dictionary: Option<bool>,
    /// Grouping on the CPU in parts that fit a core's cache.
    pub by_parts: Option<bool>,
    /// Sending narrowed numbers to a GPU and back, and text as offsets and bytes.
    pub compact_transfer: Option<bool>,
    /// Collecting short batches on the host, before a group-by or a join takes them.
    pub buffering: Option<bool>,
    /// Answering a short batch from the host through mapped memory, on a stream of its own.
    pub round_trip: Option<bool>,
}

#[cfg(feature = "testing")]
impl Forced {
    /// Every path that is meant for large batches, or none of those. Neither takes the shortcuts for small batches.
    pub fn large_paths(taken: bool) -> Forced {
        let taken = Some(taken);
        Forced {
            sampling: taken,
            rough_count: taken,
            one_launch: Some(false),
            by_segments: taken,
            reordered_lookup: taken,
            copied_lookup: taken,
            all_threads: taken,
            ids_by_dictionary: taken,
            by_parts: taken,
            compact_transfer: taken,
            buffering: taken,
            round_trip: Some(false),
        }
    }
}

impl Default for Tuning {
    fn default() -> Tuning {
        Tuning {
            // 32 KB: with its bookkeeping, a segment fits the 48 KB of shared memory that every card gives a block.
            segment_bits: 9,
            // A chain this long means a nearly full segment, where more steps place few more pairs.
            eviction_steps: 96,
            // What the partition kernel has counters for.
            max_fanout: 1024,
            cache_bytes: None,
            forced: Forced::default(),
            batch_rows: super::MAX_BATCH_ROWS,
            // More add nothing once the bus is full.
            gpu_workers: 16,
            estimate_error: 0,
            fingerprint_bits: 64,
        }
    }
}

impl Tuning {
    /// An estimate, as wrong as a test wants it.
    pub(crate) fn estimated(&self, keys: f64) -> f64 {
        keys * 2f64.powi(self.estimate_error)
    }
}
