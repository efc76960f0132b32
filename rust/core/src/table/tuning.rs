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
    /// `Some(true)` takes the large-batch paths wherever they apply, and `Some(false)` nowhere.
    pub large_batches: Option<bool>,
    /// The table cuts a longer batch into chunks of this many rows.
    pub batch_rows: u64,
    /// The most threads that copy an operand to or from a GPU. With 1, a call stays on its own thread altogether.
    pub gpu_workers: usize,
    /// Each estimate of a batch's distinct keys is multiplied by 2 to the power of this.
    pub estimate_error: i32,
    /// A key's fingerprint is cut to this many bits, 1 to 64.
    pub fingerprint_bits: u32,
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
            large_batches: None,
            batch_rows: crate::table::batch::MAX_BATCH_ROWS,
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
