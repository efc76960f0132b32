//! Erases keys by emptying their slots. All rows of a key go to one thread, so only the first of them finds it.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use super::region::{Outside, Region, Search};
use super::route::{Route, find_homes};
use super::simd::Simd;
use super::slices::Rows;
use super::word::{Key, Row, Word};
use super::{BLOCK_ROWS, CpuBackend, PREFETCH_ROWS};
use crate::error::Result;
use crate::layout::{Geometry, Storage};
use crate::passes::{Erased, Rule};
use crate::table::plan::partitions_on_cpu;

/// # Safety
/// Nothing else uses the storage.
pub unsafe fn erase<K: Key, V: Word>(
    cpu: &CpuBackend,
    simd: impl Simd,
    storage: &Storage,
    keys: &[K],
) -> Result<Erased> {
    let partitioned = partitions_on_cpu(cpu.cores(), keys.len() as u64, storage.geometry.buckets.into(), &cpu.tuning);
    let route = Route::<K, ()>::new(cpu, storage, keys.len(), partitioned)?;
    // SAFETY: the storage is ours, and the two cover different parts of it.
    let (table, outside) =
        unsafe { (Region::<K, V>::of(&storage.memory, storage.geometry.buckets), Outside::of(storage)) };
    let (erased, stashed) = (AtomicU64::new(0), AtomicU64::new(0));
    route.run(simd, table, Rows::numbered(keys), Rule::First, false, |region, rows| {
        let block = simd.enter(
            #[inline(always)]
            || erase_block(simd, storage.geometry, region.reborrow(), &outside, rows),
        );
        erased.fetch_add(block.keys, Relaxed);
        stashed.fetch_add(block.stashed, Relaxed);
    })?;
    Ok(Erased { keys: erased.into_inner(), stashed: stashed.into_inner() })
}

/// The first loop handles rows that need only their home bucket, and prefetches the next candidate for the others.
#[inline(always)]
fn erase_block<K: Key, V: Word>(
    simd: impl Simd,
    geometry: Geometry,
    mut region: Region<K, V>,
    outside: &Outside<K, V>,
    rows: &[Row<K, ()>],
) -> Erased {
    let mut homes = [0; BLOCK_ROWS + PREFETCH_ROWS];
    find_homes(&geometry, rows, &mut homes);
    homes[..rows.len().min(PREFETCH_ROWS)].iter().for_each(|&home| region.shared().prefetch(home));

    let mut erased = Erased::default();
    let mut later = [K::zeroed(); BLOCK_ROWS];
    let mut later_len = 0;
    for (&Row { key, .. }, (&home, &ahead)) in rows.iter().zip(homes.iter().zip(&homes[PREFETCH_ROWS..])) {
        region.shared().prefetch(ahead);
        if let Some(slot) = simd.slot_of(region.shared().bucket(home), key).filter(|_| key != K::EMPTY) {
            region.bucket_mut(home).set_key(slot, K::EMPTY);
            erased.keys += 1;
        } else if key == K::EMPTY || region.shared().is_marked(home) {
            region.shared().prefetch(geometry.next_bucket(home, key.hash(geometry.seed)));
            later[later_len] = key;
            later_len += 1;
        }
    }
    for &key in &later[..later_len] {
        let hash = key.hash(geometry.seed);
        match region.shared().search(simd, &geometry, key, hash) {
            Search::Found { bucket, slot } => region.bucket_mut(bucket).set_key(slot, K::EMPTY),
            Search::Outside => {
                let Some(slot) = outside.find(key, hash) else { continue };
                slot.set_key(K::EMPTY);
                erased.stashed += u64::from(key != K::EMPTY);
            }
            Search::Absent => continue,
        }
        erased.keys += 1;
    }
    erased
}
