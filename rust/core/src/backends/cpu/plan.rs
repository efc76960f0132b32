//! The steps of a write: reduce a batch with few keys, make sure that its new keys fit, and apply it.
//!
//! A batch with no more rows than the table has room simply fits. For any other, the cheaper of two ways is taken:
//! count its new keys exactly, or apply it on trial and undo that if the room runs out. A shortage is reported only
//! when it is certain, as a table of fixed capacity needs; only its size may be an estimate.

use super::CpuBackend;
use super::backup::Backup;
use super::distinct::count_absent;
use super::estimate::Sketch;
use super::find::Reader;
use super::reduce::reduce;
use super::simd::Simd;
use super::slices::Rows;
use super::word::{Key, Word};
use super::write::apply;
use crate::error::Result;
use crate::table::batch::{Batch, Duplicates, Shortage, Written};
use crate::table::storage::Storage;

/// Counting a row's key costs about as much as copying this many bytes of the table into new memory.
const BACKUP_BYTES_PER_ROW: u64 = 16;
/// A shorter batch is counted in about the time that it takes to set up a sketch.
const MIN_TRIAL_ROWS: u64 = 8 << 10;
/// Before a trial, the new keys of the first rows are counted, if those are at most one in this many.
const PREFIX_SHARE: u64 = 64;
/// An estimate is raised by itself divided by this: three standard errors, so that a second growth is rare.
const MARGIN_SHARE: u64 = 20;
/// A shortage exceeds the room by at least the room divided by this, so that even bad estimates need few attempts.
const MIN_GROWTH_SHARE: u64 = 8;

/// # Safety
/// Nothing else uses the storage, and the batch's spans are live, lie outside it and do not change.
pub unsafe fn write<K: Key, V: Word>(
    cpu: &CpuBackend,
    simd: impl Simd,
    storage: &Storage,
    batch: Batch,
    room: u64,
) -> Result<Written> {
    // SAFETY: the caller's promise, which also holds for the reduced pairs.
    unsafe {
        if batch.duplicates != Duplicates::Absent
            && let Some(pairs) = reduce(cpu, simd, Rows::<K, V>::of(batch), batch.rule)?
        {
            let distinct = Batch::of_distinct(&pairs, batch.rule);
            return Ok(match write_counted::<K, V>(cpu, simd, storage, distinct, room)? {
                Written::NeedsRoom(shortage) => {
                    Written::NeedsRoom(Shortage { duplicates: Duplicates::Absent, reduced: Some(pairs), ..shortage })
                }
                done => done,
            });
        }
        let rows = batch.keys.len();
        let trial_pays = rows >= MIN_TRIAL_ROWS && Backup::bytes(storage) <= rows * BACKUP_BYTES_PER_ROW;
        if rows > room && batch.duplicates != Duplicates::Absent && cpu.tuning.large_batches.unwrap_or(trial_pays) {
            write_on_trial::<K, V>(cpu, simd, storage, batch, room)
        } else {
            write_counted::<K, V>(cpu, simd, storage, batch, room)
        }
    }
}

/// # Safety
/// As for [`write`].
unsafe fn write_counted<K: Key, V: Word>(
    cpu: &CpuBackend,
    simd: impl Simd,
    storage: &Storage,
    batch: Batch,
    room: u64,
) -> Result<Written> {
    let mut most_added = batch.keys.len();
    if most_added > room {
        // SAFETY: the caller's promise.
        most_added = unsafe { count_new::<K, V>(cpu, simd, storage, batch) }?;
        if most_added > room {
            return Ok(Written::needs_room(most_added, batch));
        }
    }
    // SAFETY: the caller's promise.
    let written = unsafe { apply::<K, V>(cpu, simd, storage, batch, most_added) }?;
    Ok(written.expect("a batch adds no more keys than were counted"))
}

/// # Safety
/// As for [`write`].
unsafe fn write_on_trial<K: Key, V: Word>(
    cpu: &CpuBackend,
    simd: impl Simd,
    storage: &Storage,
    batch: Batch,
    room: u64,
) -> Result<Written> {
    let (rows, prefix) = (batch.keys.len(), 2 * (room + 1));
    // SAFETY: the caller's promise; each step is over before the next one starts.
    let (keys, table) = unsafe {
        // A table that is far too small shows it within a few rows, which saves starting on the whole batch.
        let too_small =
            prefix <= rows / PREFIX_SHARE && count_new::<K, V>(cpu, simd, storage, batch.slice(0, prefix))? > room;
        if !too_small {
            let backup = Backup::of(cpu, storage)?;
            match apply::<K, V>(cpu, simd, storage, batch, room)? {
                Some(done) => return Ok(done),
                None => backup.restore(),
            }
        }
        (Rows::<K, V>::of(batch).keys, (!storage.uninitialized).then(|| Reader::<K, V>::of(storage)))
    };
    let mut sketch = Sketch::of(cpu, simd, keys)?;
    let known = table.map_or(0, |table| sketch.add_table(simd, table.region));
    let new_keys = room_to_ask_for(cpu.tuning.estimated(sketch.distinct() as f64) as u64, known, rows, room);
    Ok(Written::NeedsRoom(Shortage { new_keys, duplicates: batch.duplicates, reduced: None }))
}

/// More than `room` and at most `rows`, for a table of `known` keys that would have about `total` after the write.
pub fn room_to_ask_for(total: u64, known: u64, rows: u64, room: u64) -> u64 {
    (total + total / MARGIN_SHARE).saturating_sub(known).max(room + room / MIN_GROWTH_SHARE + 1).min(rows)
}

/// # Safety
/// As for [`write`].
unsafe fn count_new<K: Key, V: Word>(
    cpu: &CpuBackend,
    simd: impl Simd,
    storage: &Storage,
    batch: Batch,
) -> Result<u64> {
    if storage.uninitialized && batch.duplicates == Duplicates::Absent {
        return Ok(batch.keys.len());
    }
    // SAFETY: the caller's promise.
    let (input, table) =
        unsafe { (Rows::<K, V>::of(batch), (!storage.uninitialized).then(|| Reader::<K, V>::of(storage))) };
    count_absent(cpu, simd, input.keys, table.as_ref())
}
