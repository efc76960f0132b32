//! The passes over stamps. See the note on safety in the parent module.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicI64, AtomicU8, AtomicU64};

use super::plain::write_numbers;
use super::simd::{Simd, prefetch};
use super::slices::{RowValues, Rows, elements};
use super::{BLOCK_ROWS, CpuBackend, PREFETCH_ROWS, with_simd};
use crate::error::Result;
use crate::memory::Span;
use crate::passes::{Batch, Duplicates, RecencyPasses, Rule, Values};

/// Comparing a stamp costs so many times less than most rows do.
const STAMPS_PER_ROW_COST: u64 = 4;

impl RecencyPasses for CpuBackend {
    fn stamp(&self, ids: Span, first: u64, stamps: Span) -> Result<()> {
        visit_stamps(self, ids, stamps, |row, stamp| {
            // An id may come very often, and reading leaves its stamp in every core's cache.
            if stamp.load(Relaxed) < first as i64 {
                stamp.fetch_max(first as i64 + row, Relaxed);
            }
        });
        Ok(())
    }

    fn stamp_last_rows(&self, ids: Span, first: u64, stamps: Span, is_last: Span) -> Result<()> {
        // SAFETY: during this call the flags are written only through these atomics.
        let (is_last, first) = (unsafe { elements::<AtomicU8>(is_last) }, first as i64);
        visit_stamps(self, ids, stamps, |row, stamp| {
            let own = first + row;
            // Whenever two rows of an id meet at its stamp, the earlier one is out.
            let (Ok(other) | Err(other)) = stamp.fetch_update(Relaxed, Relaxed, |other| (other < own).then_some(own));
            if other >= first && other != own {
                is_last[(other.min(own) - first) as usize].store(0, Relaxed);
            }
        });
        Ok(())
    }

    fn collect_stamps(&self, stamps: Span, ids: Values, range: Range<u64>, out: [Span; 2]) -> Result<u64> {
        let (team, count) = (self.team(stamps.len() / STAMPS_PER_ROW_COST), AtomicU64::new(0));
        let batch = Batch { keys: stamps, values: ids, rule: Rule::Last, duplicates: Duplicates::Allowed };
        // SAFETY: a call's inputs are live, and do not change.
        let stamped = unsafe { Rows::<u64, u32>::of(batch) };
        team.run(stamped.chunks(team.task_len(stamps.len() as usize)), |task| {
            let mut chosen = [0; BLOCK_ROWS];
            for block in task.chunks(BLOCK_ROWS) {
                let len = with_simd!(self, |simd| simd.enter(
                    #[inline(always)]
                    || choose(block.keys, &range, &mut chosen)
                ));
                let first = count.fetch_add(len as u64, Relaxed).min(out[0].len());
                let chosen = chosen[..len].iter().map(|&at| usize::from(at));
                let [out_stamps, out_ids] = out.map(|out| out.slice(first, (len as u64).min(out.len() - first)));
                write_numbers(out_stamps, chosen.clone().map(|at| block.keys[at]));
                match block.values {
                    RowValues::Column(ids) => write_numbers(out_ids, chosen.map(|at| ids[at].into())),
                    RowValues::Sequence { first, .. } => write_numbers(out_ids, chosen.map(|at| first + at as u64)),
                }
            }
        });
        Ok(count.into_inner())
    }
}

/// Calls `visit` with each row that has an id, and that id's stamp. A task goes backwards, so that it raises a stamp once.
#[inline(always)]
fn visit_stamps(cpu: &CpuBackend, ids: Span, stamps: Span, visit: impl Fn(i64, &AtomicI64) + Sync) {
    let team = cpu.team_for_table(ids.len(), stamps.bytes());
    // SAFETY: the ids do not change, and whoever shares the stamps changes them only through these atomics.
    let (ids, stamps) = unsafe { (elements::<u32>(ids), elements::<AtomicI64>(stamps)) };
    let task_len = team.task_len(ids.len());
    team.run(ids.chunks(task_len).zip((0..).step_by(task_len)), |(ids, first_row)| {
        for (at, &id) in ids.iter().enumerate().rev() {
            let ahead = ids[at.saturating_sub(PREFETCH_ROWS)] as usize;
            prefetch(stamps.as_ptr().wrapping_add(ahead.min(stamps.len())));
            stamps.get(id as usize).inspect(|stamp| visit(first_row + at as i64, stamp));
        }
    });
}

/// Lists the places of the stamps in the range, and returns their number.
#[inline(always)]
fn choose(stamps: &[u64], range: &Range<u64>, chosen: &mut [u16; BLOCK_ROWS]) -> usize {
    let mut len = 0;
    for (stamps, first) in stamps.chunks(64).zip((0..).step_by(64)) {
        // The compiler makes this loop compare many at once.
        let is_chosen =
            |(&stamp, bit): (&u64, u64)| u64::from(stamp.wrapping_sub(range.start) < range.end - range.start) << bit;
        let mut bits = stamps.iter().zip(0..).map(is_chosen).fold(0, |bits, bit| bits | bit);
        while bits != 0 {
            chosen[len] = first + bits.trailing_zeros() as u16;
            (len, bits) = (len + 1, bits & (bits - 1));
        }
    }
    len
}
