//! The passes over values that exact sums need. See the note on safety in the parent module.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use super::word::Key;
use super::{CpuBackend, slices};
use crate::error::Result;
use crate::memory::{Span, chunks};
use crate::table::backend::Sums;
use crate::table::summand::Summand;

impl CpuBackend {
    /// Shares the rows of equally long columns among threads.
    fn in_shares<const N: usize>(&self, columns: [Span; N], work: impl Fn(u64, [Span; N]) + Sync) -> Result<()> {
        let (len, team) = (columns[0].len(), self.team(columns[0].len())?);
        let shares = chunks(len, team.task_len(len as usize) as u64);
        team.run(shares, |(from, rows)| work(from, columns.map(|column| column.slice(from, rows))));
        Ok(())
    }
}

impl Sums for CpuBackend {
    fn magnitude_bits(&self, values: Span) -> Result<u32> {
        // Above a number's magnitude, each bit equals the one below it.
        let changes = AtomicU64::new(0);
        self.in_shares([values], |_, [values]| {
            // SAFETY: a call's inputs are live, and do not change.
            let seen = unsafe {
                match values.width() {
                    4 => slices::elements::<u32>(values).iter().fold(0, |seen, bits| seen | (bits ^ bits << 1)).into(),
                    _ => slices::elements::<u64>(values).iter().fold(0, |seen, bits| seen | (bits ^ bits << 1)),
                }
            };
            changes.fetch_or(seen, Relaxed);
        })?;
        Ok(changes.into_inner().max(1).ilog2())
    }

    fn widen(&self, summand: Summand, values: Span, out: Span) -> Result<()> {
        fn widen<V: Key>(summand: Summand, [values, out]: [Span; 2]) {
            // SAFETY: both are live, and this share of the output is this thread's alone.
            let (values, out) = unsafe { (slices::elements::<V>(values), slices::elements_mut::<u64>(out)) };
            out.iter_mut().zip(values).for_each(|(out, value)| *out = summand.widen(value.bits()));
        }
        let widen = if values.width() == 4 { widen::<u32> } else { widen::<u64> };
        self.in_shares([values, out], |_, share| widen(summand, share))
    }

    fn add_totals(&self, summand: Summand, stored: Span, widened: Span, wrapped: Span) -> Result<Option<u64>> {
        fn add<V: Key>(summand: Summand, [stored, widened, wrapped]: [Span; 3]) -> Option<usize> {
            // SAFETY: all are live, and this share of `stored` is this thread's alone.
            let (stored, widened, wrapped) = unsafe {
                (slices::elements_mut::<V>(stored), slices::elements::<u64>(widened), slices::elements::<u64>(wrapped))
            };
            stored.iter_mut().zip(widened.iter().zip(wrapped)).position(|(stored, (&widened, &wrapped))| {
                summand.add(stored.bits(), widened, wrapped).map(|sum| *stored = V::truncate(sum)).is_none()
            })
        }
        let (add, first_overflow) =
            (if stored.width() == 4 { add::<u32> } else { add::<u64> }, AtomicU64::new(u64::MAX));
        self.in_shares([stored, widened, wrapped], |from, share| {
            first_overflow.fetch_min(add(summand, share).map_or(u64::MAX, |row| from + row as u64), Relaxed);
        })?;
        Ok(Some(first_overflow.into_inner()).filter(|&row| row != u64::MAX))
    }
}
