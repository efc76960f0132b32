//! The passes over a map's values by id. See the note on safety in the parent module.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use super::owners::by_owner;
use super::simd::prefetch;
use super::slices::{RowValues, Rows, elements};
use super::word::Word;
use super::{CpuBackend, PREFETCH_ROWS, vectors};
use crate::error::Result;
use crate::memory::Span;
use crate::passes::{Batch, ValuePasses, VectorMerge};

impl ValuePasses for CpuBackend {
    fn magnitude_bits(&self, values: Span) -> Result<u32> {
        // Above a number's magnitude, each bit equals the one below it.
        let ((team, tasks), changes) = (self.tasks(values.len()), AtomicU64::new(0));
        team.run(tasks.into_iter(), |rows| {
            let values = values.slice(rows.start, rows.end - rows.start);
            // SAFETY: a call's inputs are live, and do not change.
            let seen = unsafe {
                match values.width() {
                    4 => elements::<u32>(values).iter().fold(0, |seen, bits| seen | (bits ^ bits << 1)).into(),
                    _ => elements::<u64>(values).iter().fold(0, |seen, bits| seen | (bits ^ bits << 1)),
                }
            };
            changes.fetch_or(seen, Relaxed);
        });
        Ok(changes.into_inner().max(1).ilog2())
    }

    fn combine_values(&self, batch: Batch, stored: Span) -> Result<()> {
        if stored.width() == 4 { combine::<u32>(self, batch, stored) } else { combine::<u64>(self, batch, stored) }
    }

    fn merge_vectors(&self, merge: VectorMerge, out: Span) -> Result<Option<u64>> {
        vectors::merge(self, merge, out)
    }
}

fn combine<V: Word>(cpu: &CpuBackend, batch: Batch, stored: Span) -> Result<()> {
    // SAFETY: the batch does not change, and during this call the stored values are written only through atomics.
    let (rows, stored) = unsafe { (Rows::<u32, V>::of(batch), elements::<V::Atomic>(stored)) };
    let load = |from: usize, out: &mut [V]| match rows.values {
        RowValues::Column(values) => out.copy_from_slice(&values[from..from + out.len()]),
        RowValues::Sequence { first, step } => {
            out.iter_mut().zip(from as u64..).for_each(|(value, row)| *value = V::truncate(first + row * step));
        }
    };
    by_owner(cpu.team(batch.keys.len()), rows.keys, load, |ids, values| {
        for (at, (&id, &value)) in ids.iter().zip(values).enumerate() {
            prefetch(stored.as_ptr().wrapping_add(*ids.get(at + PREFETCH_ROWS).unwrap_or(&id) as usize));
            let place = &stored[id as usize];
            V::load(place).merge(value, batch.rule).store(place);
        }
    });
    Ok(())
}
