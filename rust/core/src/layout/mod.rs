//! Where a key lies: buckets, segments and the hash. `include/jcuhash_view.cuh` has the same for our kernels and for users'.
//!
//! A bucket is 64 bytes, its keys first and its values last. A key of all ones means an empty slot, anywhere in the
//! bucket. An array of `n` buckets is followed by one more, the *sentinel bucket*, and then by one *mark* bit for each
//! of the `n`, in 32-bit words. A user's key of all ones lives in slot 0 of the table's sentinel bucket, as key 0.
//!
//! A lookup reads a key's candidate buckets in order and stops at the first unmarked one. If all are marked, it goes on
//! in the stash. So a key that lies in candidate `i` has candidates `0..i` marked, and a key in the stash has all of
//! them marked. Only a renewal or a rebuild clears marks. The stash is an array of the same form, in which a key's candidates are
//! all the buckets in turn, starting at [`Hash::stash_home`].

pub mod seed;
mod storage;

pub use self::storage::{Stash, Storage};

/// One DRAM access on the GPU, one cache line on the CPU.
pub const BUCKET_BYTES: u64 = 64;

/// The widths of a table's keys (4 or 8 bytes) and values (0, 4 or 8).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    pub key: u32,
    pub value: u32,
}

impl Shape {
    pub const fn pair_bytes(self) -> u64 {
        (self.key + self.value) as u64
    }

    pub const fn bucket_slots(self) -> u64 {
        BUCKET_BYTES / self.pair_bytes()
    }

    /// A slot in which users' kernels put a new pair has the key at its start, and the value in its second half.
    pub const fn writer_slot_bytes(self) -> u32 {
        (self.key + self.value).next_power_of_two()
    }
}

/// Where the marks start, after `buckets` buckets and the sentinel bucket.
pub const fn marks_offset(buckets: u64) -> u64 {
    (buckets + 1) * BUCKET_BYTES
}

/// The bytes of `buckets` buckets with their sentinel bucket and marks.
pub const fn array_bytes(buckets: u64) -> u64 {
    marks_offset(buckets) + buckets.div_ceil(32) * 4
}

/// How keys map to a table's buckets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Geometry {
    pub seed: u64,
    /// A whole number of segments.
    pub buckets: u32,
    /// A segment has `1 << segment_bits` buckets: at least 32, so that segments share no word of marks.
    pub segment_bits: u32,
    /// How many candidate buckets a key has, 2 to 5.
    pub choices: u32,
    /// The longest chain of evictions before a pair goes to the stash.
    pub eviction_steps: u32,
}

impl Geometry {
    pub fn segments(&self) -> u32 {
        self.buckets >> self.segment_bits
    }

    /// The first candidate.
    #[inline(always)]
    pub fn home_bucket(&self, hash: Hash) -> u32 {
        hash.home_among(self.buckets)
    }

    /// The candidate after `bucket`, in the same segment. The stride is odd, so a key's candidates all differ.
    #[inline(always)]
    pub fn next_bucket(&self, bucket: u32, hash: Hash) -> u32 {
        let within = (1 << self.segment_bits) - 1;
        let stride = hash.stride >> (32 - self.segment_bits) | 1;
        bucket & !within | bucket.wrapping_add(stride) & within
    }
}

/// A key's hash, in two parts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Hash {
    place: u32,
    stride: u32,
}

impl Hash {
    /// The multipliers are those of MurmurHash3's finalizers. Only the high bits of each part are used, and those
    /// depend on every bit of the key.
    #[inline(always)]
    pub fn of_narrow(key: u32, seed: u64) -> Hash {
        let mut bits = key ^ seed as u32;
        bits = (bits ^ bits >> 16).wrapping_mul(0x85eb_ca6b).wrapping_add((seed >> 32) as u32);
        bits = (bits ^ bits >> 13).wrapping_mul(0xc2b2_ae35);
        Hash { place: bits, stride: (bits ^ bits >> 16).wrapping_mul(0x9e37_79b1) }
    }

    #[inline(always)]
    pub fn of_wide(key: u64, seed: u64) -> Hash {
        let mut bits = key ^ seed;
        bits = (bits ^ bits >> 32).wrapping_mul(0xff51_afd7_ed55_8ccd);
        bits = (bits ^ bits >> 32).wrapping_mul(0xc4ce_b9fe_1a85_ec53);
        Hash { place: (bits >> 32) as u32, stride: bits as u32 }
    }

    /// The first candidate among so many buckets, or places of any kind.
    #[inline(always)]
    pub fn home_among(self, buckets: u32) -> u32 {
        scale(self.place, buckets)
    }

    /// Where the search starts in a stash of `buckets` buckets. Stashed keys come from a few crowded segments, so
    /// this does not use the part of the hash that chose the segment.
    #[inline(always)]
    pub fn stash_home(self, buckets: u32) -> u32 {
        scale(self.stride, buckets)
    }
}

/// Maps 32 random bits evenly to `0..range`.
#[inline(always)]
fn scale(bits: u32, range: u32) -> u32 {
    ((u64::from(bits) * u64::from(range)) >> 32) as u32
}
