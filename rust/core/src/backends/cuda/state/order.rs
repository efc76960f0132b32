//! Ranks and quantiles (`kernels/state/order.cuh`).

use crate::backends::cuda::driver::Grid;
use crate::backends::cuda::kernels::{self, QuantileArguments, RANK_ITEMS, RANK_THREADS, RankArguments};
use crate::backends::cuda::queue::Queue;
use crate::error::Result;
use crate::layout::Shape;
use crate::memory::Span;
use crate::passes::{FieldSpans, GroupedRanks, OrderPasses, RankOf, Ranking};

impl Queue {
    /// The arguments need only say where the answers go.
    fn rank_values(&self, Ranking { values, reading, of, descending }: Ranking, out: RankArguments) -> Result<()> {
        if values.len() == 0 {
            return Ok(());
        }
        let arguments = RankArguments {
            values: values.into(),
            rows: values.len(),
            flipped: if descending { u64::MAX } else { 0 },
            reading: reading.into(),
            of: match of {
                RankOf::Rounded => kernels::RankOf::Rounded,
                RankOf::LowWord => kernels::RankOf::LowWord,
                RankOf::HighWord => kernels::RankOf::HighWord,
            },
            ..out
        };
        let blocks = values.len().div_ceil((RANK_THREADS * RANK_ITEMS).into());
        self.launch(kernels::RANK_VALUES, (), Grid::Blocks(blocks), &arguments)
    }
}

impl OrderPasses for Queue {
    fn rank(&self, ranking: Ranking, ranks: Span) -> Result<()> {
        self.rank_values(ranking, RankArguments { ranks: ranks.into(), ..RankArguments::default() })
    }

    fn flag_ranks_below(&self, ranking: Ranking, bound: u64, flags: Span) -> Result<()> {
        self.rank_values(ranking, RankArguments { flags: flags.into(), bound, ..RankArguments::default() })
    }

    fn quantiles(&self, values: GroupedRanks, outs: &[(f64, FieldSpans)]) -> Result<()> {
        let (rows, shape) = (values.ids.len(), Shape { key: 4, value: 8 });
        let (by_rank, by_id) = (self.scratch_pairs(rows, shape)?, self.scratch_pairs(rows, shape)?);
        if rows > 0 {
            self.sort_pairs([values.ranks, values.ids], [by_rank.values.span(), by_rank.keys.span()])?;
            self.sort_pairs([by_rank.keys.span(), by_rank.values.span()], [by_id.keys.span(), by_id.values.span()])?;
        }
        for &(share, out) in outs {
            let arguments = QuantileArguments {
                ids: (&by_id.keys).into(),
                ranks: (&by_id.values).into(),
                out: out.elements.into(),
                nulls: out.nulls.into(),
                rows,
                groups: out.len(),
                share_bits: share.to_bits(),
                divisor_bits: values.divisor.to_bits(),
            };
            self.launch(kernels::QUANTILES, (), Grid::Threads(out.len()), &arguments)?;
        }
        Ok(())
    }
}
