//! Ranks and quantiles, as in `kernels/state/order.cuh`. See the note on safety in the parent module.

use super::numbers::{SIGN_BIT, Values, float_of_rank, rank_of_float};
use super::slices::elements_mut;
use super::{BLOCK_ROWS, CpuBackend};
use crate::error::Result;
use crate::memory::Span;
use crate::memory::host::Scratch;
use crate::passes::{FieldSpans, GroupedRanks, Memory, NULL_RANK, OrderPasses, RankOf, Ranking, RunPasses};

fn load_ranks(Ranking { values, reading, of, descending }: Ranking, first: usize, out: &mut [u64]) {
    let (values, flipped) = (Values::new(Some(values), reading), if descending { u64::MAX } else { 0 });
    match of {
        RankOf::Rounded => {
            values.load_floats(first, out);
            // Adding zero makes a negative zero positive.
            out.iter_mut().for_each(|bits| *bits = rank_of_float(f64::from_bits(*bits) + 0.0));
        }
        RankOf::LowWord => values.load(first, out),
        RankOf::HighWord => {
            out.iter_mut().zip(first..).for_each(|(rank, row)| *rank = (values.integer(row) >> 64) as u64 ^ SIGN_BIT);
        }
    }
    out.iter_mut().for_each(|rank| *rank ^= flipped);
    values.mask(first, out, NULL_RANK);
}

/// It reorders the ranks, of which there is at least one.
fn quantile(ranks: &mut [u64], share: f64) -> f64 {
    let position = share * (ranks.len() - 1) as f64;
    let (_, &mut below, above) = ranks.select_nth_unstable(position as usize);
    let (low, weight) = (float_of_rank(below), position - (position as usize) as f64);
    if weight == 0.0 {
        return low;
    }
    let high = float_of_rank(above.iter().copied().fold(u64::MAX, u64::min));
    if (high - low).is_finite() { low + (high - low) * weight } else { low * (1.0 - weight) + high * weight }
}

impl OrderPasses for CpuBackend {
    fn rank(&self, ranking: Ranking, ranks: Span) -> Result<()> {
        let (team, tasks) = self.tasks(ranks.len());
        team.run(tasks.into_iter(), |rows| {
            // SAFETY: each task has its own part of the output.
            let own = unsafe { elements_mut(ranks.slice(rows.start, rows.end - rows.start)) };
            for (block, first) in own.chunks_mut(BLOCK_ROWS).zip(rows.step_by(BLOCK_ROWS)) {
                load_ranks(ranking, first as usize, block);
            }
        });
        Ok(())
    }

    fn flag_ranks_below(&self, ranking: Ranking, bound: u64, flags: Span) -> Result<()> {
        let (team, tasks) = self.tasks(flags.len());
        team.run(tasks.into_iter(), |rows| {
            // SAFETY: each task has its own part of the output.
            let own = unsafe { elements_mut::<u8>(flags.slice(rows.start, rows.end - rows.start)) };
            let mut ranks = [0; BLOCK_ROWS];
            for (block, first) in own.chunks_mut(BLOCK_ROWS).zip(rows.step_by(BLOCK_ROWS)) {
                load_ranks(ranking, first as usize, &mut ranks[..block.len()]);
                block.iter_mut().zip(&ranks).for_each(|(flag, &rank)| *flag = u8::from(rank < bound));
            }
        });
        Ok(())
    }

    fn quantiles(&self, values: GroupedRanks, outs: &[(f64, FieldSpans)]) -> Result<()> {
        let len = values.ids.len() as usize;
        let (mut ids, mut ranks) = (Scratch::<u32>::new(len)?, Scratch::<u64>::new(len)?);
        if len > 0 {
            self.sort(values.ids, values.ranks, Span::of_mut(&mut ids), Span::of_mut(&mut ranks))?;
        }
        for (_, out) in outs {
            self.fill(out.elements, 0)?;
            self.fill(out.nulls.expect("a quantile has flags"), 1)?;
        }
        // A task ends where a group does.
        let (team, mut rest) = (self.team(len as u64), (&ids[..], &mut ranks[..]));
        let tasks = std::iter::from_fn(|| {
            let last_id = rest.0.iter().take(team.task_len(len)).next_back()?;
            let end = rest.0.partition_point(|id| id <= last_id);
            rest.0.split_off(..end).zip(rest.1.split_off_mut(..end))
        });
        team.run(tasks, |(ids, mut ranks)| {
            for group in ids.chunk_by(PartialEq::eq) {
                let ranks = ranks.split_off_mut(..group.len()).expect("each id has a rank");
                for &(share, out) in outs {
                    let own = out.slice(group[0].into(), 1);
                    // SAFETY: only this task has rows of the group.
                    unsafe {
                        elements_mut(own.elements)[0] = quantile(ranks, share) / values.divisor;
                        elements_mut::<u8>(own.nulls.expect("a quantile has flags"))[0] = 0;
                    }
                }
            }
        });
        Ok(())
    }
}
