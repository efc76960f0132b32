//! The passes over stamps (`kernels/state/stamps.cuh`).

use std::ops::Range;

use crate::backends::cuda::driver::Grid;
use crate::backends::cuda::kernels::{
    self, COLLECT_STAMPS_ITEMS, COLLECT_STAMPS_THREADS, CollectStampsArguments, PairList, StampArguments,
};
use crate::backends::cuda::queue::Queue;
use crate::backends::cuda::queue::counters::status_field;
use crate::error::Result;
use crate::memory::Span;
use crate::passes::{RecencyPasses, Values};

impl RecencyPasses for Queue {
    fn stamp(&self, ids: Span, first: u64, stamps: Span) -> Result<()> {
        self.stamp_last_rows(ids, first, stamps, Span::default())
    }

    fn stamp_last_rows(&self, ids: Span, first: u64, stamps: Span, is_last: Span) -> Result<()> {
        let (rows, id_count) = (ids.len(), stamps.len());
        let arguments =
            StampArguments { ids: ids.into(), stamps: stamps.into(), is_last: is_last.into(), rows, id_count, first };
        self.launch(kernels::STAMP, (), Grid::Threads(rows), &arguments)
    }

    fn collect_stamps(&self, stamps: Span, ids: Values, range: Range<u64>, out: [Span; 2]) -> Result<u64> {
        let (counters, blocks) =
            (self.status()?, stamps.len().div_ceil((COLLECT_STAMPS_THREADS * COLLECT_STAMPS_ITEMS).into()));
        let (len, room) = (status_field!(counters, keys), out[0].len() as u32);
        let arguments = CollectStampsArguments {
            stamped: kernels::Batch::new(stamps, ids),
            out: PairList { keys: out[0].into(), values: out[1].into(), len, room },
            from: range.start,
            below: range.end,
        };
        self.launch(kernels::COLLECT_STAMPS, (), Grid::Blocks(blocks), &arguments)?;
        Ok(counters.read()?.keys.into())
    }
}
