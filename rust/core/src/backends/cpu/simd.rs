//! The comparison of a bucket's keys with one key: AVX2, and its portable fallback.

use super::bucket::Bucket;
use super::word::{Key, Word};

/// A set of instructions. Holding a value proves that the processor has them.
pub trait Simd: Copy + Send + Sync {
    /// Bit `i` is set if slot `i` holds the key.
    fn matches<K: Key, V: Word>(self, bucket: &Bucket<K, V>, key: K) -> u32;

    /// Calls `work` in a function that may use the instructions. Only what is inlined into it gains from that, so
    /// the closure and all that it calls for each key are `#[inline(always)]`.
    fn enter<R>(self, work: impl FnOnce() -> R) -> R;

    /// The first slot that holds the key.
    #[inline(always)]
    fn slot_of<K: Key, V: Word>(self, bucket: &Bucket<K, V>, key: K) -> Option<usize> {
        let matches = self.matches(bucket, key);
        (matches != 0).then_some(matches.trailing_zeros() as usize)
    }
}

#[derive(Clone, Copy)]
pub struct Portable;

impl Simd for Portable {
    #[inline(always)]
    fn matches<K: Key, V: Word>(self, bucket: &Bucket<K, V>, key: K) -> u32 {
        (0..Bucket::<K, V>::SLOTS).fold(0, |matches, slot| matches | u32::from(bucket.key(slot) == key) << slot)
    }

    fn enter<R>(self, work: impl FnOnce() -> R) -> R {
        work()
    }
}

/// The best instructions that a processor has.
#[derive(Clone, Copy)]
pub enum Instructions {
    Portable,
    #[cfg(target_arch = "x86_64")]
    Avx2(avx2::Avx2),
}

impl Instructions {
    pub fn detect() -> Instructions {
        #[cfg(target_arch = "x86_64")]
        if let Some(simd) = avx2::Avx2::detect() {
            return Instructions::Avx2(simd);
        }
        Instructions::Portable
    }
}

/// Prefetches a line into the first-level cache. The address need not be valid.
#[inline(always)]
pub fn prefetch<T>(address: *const T) {
    prefetch_with::<3>(address.cast());
}

/// Prefetches into the second-level cache, which can have about twice as many lines in flight from memory.
#[inline(always)]
pub fn prefetch_far<T>(address: *const T) {
    prefetch_with::<2>(address.cast());
}

/// `LOCALITY` is 3 for the nearest cache, and less for those beyond it.
#[inline(always)]
fn prefetch_with<const LOCALITY: i32>(address: *const i8) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has the instruction, and it never faults.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<LOCALITY>(address);
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = address;
}

#[cfg(target_arch = "x86_64")]
mod avx2 {
    use std::arch::x86_64::*;

    use super::{Bucket, Key, Simd, Word};

    #[derive(Clone, Copy)]
    pub struct Avx2(());

    impl Avx2 {
        pub fn detect() -> Option<Avx2> {
            let present = is_x86_feature_detected!("avx2")
                && is_x86_feature_detected!("bmi1")
                && is_x86_feature_detected!("bmi2");
            present.then_some(Avx2(()))
        }

        /// A bit for each of the keys in 32 bytes.
        #[inline(always)]
        fn compare<K: Key>(self, keys: __m256i, key: K) -> u32 {
            // SAFETY: `self` proves that the processor has AVX2.
            unsafe {
                if K::WIDTH == 4 {
                    let equal = _mm256_cmpeq_epi32(keys, _mm256_set1_epi32(key.bits() as i32));
                    _mm256_movemask_ps(_mm256_castsi256_ps(equal)) as u32
                } else {
                    let equal = _mm256_cmpeq_epi64(keys, _mm256_set1_epi64x(key.bits() as i64));
                    _mm256_movemask_pd(_mm256_castsi256_pd(equal)) as u32
                }
            }
        }
    }

    impl Simd for Avx2 {
        #[inline(always)]
        fn matches<K: Key, V: Word>(self, bucket: &Bucket<K, V>, key: K) -> u32 {
            let [low, high]: &[__m256i; 2] = bytemuck::cast_ref(bucket);
            let (slots, lanes) = (Bucket::<K, V>::SLOTS as u32, 32 / K::WIDTH);
            let mut matches = self.compare(*low, key);
            if slots > lanes {
                matches |= self.compare(*high, key) << lanes;
            }
            matches & ((1 << slots) - 1)
        }

        #[inline(always)]
        fn enter<R>(self, work: impl FnOnce() -> R) -> R {
            #[target_feature(enable = "avx2,bmi1,bmi2")]
            fn with_avx2<R>(work: impl FnOnce() -> R) -> R {
                work()
            }
            // SAFETY: `self` proves that the processor has these features.
            unsafe { with_avx2(work) }
        }
    }

    #[test]
    fn agrees_with_the_portable_fallback() {
        fn check<K: Key, V: Word>(simd: Avx2) {
            // Every way to build a bucket of two 32-bit words, so values and half keys often look like the key.
            for pattern in 0..1u32 << 16 {
                let words: [u32; 16] = std::array::from_fn(|word| if pattern >> word & 1 == 1 { !0 } else { 5 });
                let bucket: Bucket<K, V> = bytemuck::cast(words);
                for key in [K::EMPTY, K::truncate(!0 << 32 | 5)] {
                    assert_eq!(simd.matches(&bucket, key), super::Portable.matches(&bucket, key));
                }
            }
        }
        let Some(simd) = Avx2::detect() else { return };
        check::<u32, ()>(simd);
        check::<u32, u32>(simd);
        check::<u32, u64>(simd);
        check::<u64, ()>(simd);
        check::<u64, u32>(simd);
        check::<u64, u64>(simd);
    }
}
