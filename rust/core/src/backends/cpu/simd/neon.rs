//! 64-bit Arm.

use std::arch::aarch64::*;
use std::arch::asm;

use super::{Bucket, Key, Simd, Word};

#[inline(always)]
pub fn prefetch<const NEAREST: bool>(address: *const i8) {
    // SAFETY: the instruction changes nothing, and never faults.
    unsafe {
        match NEAREST {
            true => asm!("prfm pldl1keep, [{}]", in(reg) address, options(nostack, preserves_flags, readonly)),
            false => asm!("prfm pldl2keep, [{}]", in(reg) address, options(nostack, preserves_flags, readonly)),
        }
    }
}

/// NEON.
#[derive(Clone, Copy)]
pub struct Vectors(());

impl Vectors {
    pub fn detect() -> Option<Vectors> {
        cfg!(target_feature = "neon").then_some(Vectors(()))
    }
}

impl Simd for Vectors {
    /// NEON cannot gather a bit from each lane. So each lane keeps its slot's bit if it is equal, and they are added up.
    #[inline(always)]
    fn matches<K: Key, V: Word>(self, bucket: &Bucket<K, V>, key: K) -> u32 {
        let (slots, lanes) = (Bucket::<K, V>::SLOTS, 16 / K::WIDTH as usize);
        let parts: &[uint32x4_t; 4] = bytemuck::cast_ref(bucket);
        // SAFETY: `self` proves that the processor has NEON.
        unsafe {
            let mut bits = vdupq_n_u32(0);
            for (part, first) in parts.iter().zip((0..slots).step_by(lanes)) {
                let (equal, own_bits) = if K::WIDTH == 4 {
                    (vceqq_u32(*part, vdupq_n_u32(key.bits() as u32)), [1, 2, 4, 8])
                } else {
                    let equal = vceqq_u64(vreinterpretq_u64_u32(*part), vdupq_n_u64(key.bits()));
                    (vreinterpretq_u32_u64(equal), [1, 0, 2, 0])
                };
                bits = vorrq_u32(bits, vandq_u32(equal, bytemuck::cast(own_bits.map(|bit: u32| bit << first))));
            }
            vaddvq_u32(bits) & ((1 << slots) - 1)
        }
    }

    #[inline(always)]
    fn enter<R>(self, work: impl FnOnce() -> R) -> R {
        work()
    }
}
