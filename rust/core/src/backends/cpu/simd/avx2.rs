//! x86-64.

use std::arch::x86_64::*;

use super::{Bucket, Key, Simd, Word};

#[inline(always)]
pub fn prefetch<const NEAREST: bool>(address: *const i8) {
    // SAFETY: every x86-64 processor has the instruction, and it never faults.
    unsafe { if NEAREST { _mm_prefetch::<_MM_HINT_T0>(address) } else { _mm_prefetch::<_MM_HINT_T1>(address) } }
}

/// AVX2.
#[derive(Clone, Copy)]
pub struct Vectors(());

impl Vectors {
    pub fn detect() -> Option<Vectors> {
        let present =
            is_x86_feature_detected!("avx2") && is_x86_feature_detected!("bmi1") && is_x86_feature_detected!("bmi2");
        present.then_some(Vectors(()))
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

impl Simd for Vectors {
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
