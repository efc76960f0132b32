//! Renews segments that erasing has worn. Each thread owns the segments that it renews.

use std::ops::Range;

use super::CpuBackend;
use super::bucket::Bucket;
use super::region::{Region, RegionRef, candidates};
use super::simd::Simd;
use super::word::{Key, Word};
use crate::layout::{Geometry, Storage};

/// See [`crate::passes::BucketPasses::renew`].
///
/// # Safety
/// Nothing else uses the storage.
pub unsafe fn renew<K: Key, V: Word>(cpu: &CpuBackend, simd: impl Simd, storage: &Storage, segments: Range<u32>) {
    let geometry = storage.geometry;
    let start_of = |segment: u32| segment << geometry.segment_bits;
    let buckets = start_of(segments.start)..start_of(segments.end);
    // SAFETY: the storage is ours.
    let mut table = unsafe { Region::<K, V>::of(&storage.memory, geometry.buckets) };
    // The first part is all that comes before the segments.
    let parts = table.split((segments.start..=segments.end).map(start_of)).skip(1).zip(segments.map(start_of));
    cpu.team((buckets.len() * Bucket::<K, V>::SLOTS) as u64).run(parts, |(segment, first)| {
        simd.enter(
            #[inline(always)]
            || renew_segment(simd, geometry, segment, first),
        )
    });

    let Some(stash) = &storage.stash else { return };
    // SAFETY: likewise; and this is another buffer of it.
    let stash = unsafe { RegionRef::<K, V>::of(&stash.memory, stash.buckets) };
    for row in stash.buckets().iter().flat_map(Bucket::rows) {
        let hash = { row.key }.hash(geometry.seed);
        if buckets.contains(&geometry.home_bucket(hash)) {
            candidates(&geometry, hash).for_each(|bucket| table.mark(bucket));
        }
    }
}

#[inline(always)]
fn renew_segment<K: Key, V: Word>(simd: impl Simd, geometry: Geometry, mut segment: Region<K, V>, first: u32) {
    segment.clear_marks();
    for own in first..first + (1 << geometry.segment_bits) {
        // Keys move to any bucket of their segment, so the next one should be in the cache as a whole.
        segment.shared().prefetch(own.wrapping_add(1 << geometry.segment_bits));
        let (bucket, mut displaced) = (*segment.shared().bucket(own), 0u32);
        for slot in 0..Bucket::<K, V>::SLOTS {
            let key = bucket.key(slot);
            displaced |= u32::from((key != K::EMPTY) & (geometry.home_bucket(key.hash(geometry.seed)) != own)) << slot;
        }
        while displaced != 0 {
            let slot = displaced.trailing_zeros() as usize;
            displaced &= displaced - 1;
            for earlier in candidates(&geometry, bucket.key(slot).hash(geometry.seed)).take_while(|&at| at != own) {
                if let Some(free) = simd.slot_of(segment.shared().bucket(earlier), K::EMPTY) {
                    segment.bucket_mut(earlier).set_row(free, bucket.row(slot));
                    segment.bucket_mut(own).set_key(slot, K::EMPTY);
                    break;
                }
                segment.mark(earlier);
            }
        }
    }
}
