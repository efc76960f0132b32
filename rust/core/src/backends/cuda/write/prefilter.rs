//! Dropping rows of a skewed batch that cannot be their key's first or last (`kernels/table/write/prefilter.cuh`).

use crate::backends::cuda::driver::Grid;
use crate::backends::cuda::kernels::{self, PREFILTER_ITEMS, PREFILTER_THREADS, PairList, PrefilterArguments};
use crate::backends::cuda::queue::Queue;
use crate::error::Result;
use crate::memory::Pairs;
use crate::table::backend::Memory;
use crate::table::layout::Shape;

/// The window's keys take at most 1/N of L2.
const WINDOW_CACHE_SHARE: u64 = 3;
/// The window, whose rows are all kept, is at most 1/N of the batch.
const WINDOW_BATCH_SHARE: u32 = 48;
/// Prefiltering costs about 1/N as much as partitioning and reducing, so it must drop 1/N of the rows to pay.
const PAYING_SHARE: u32 = 3;
const BLOCK_ROWS: u32 = PREFILTER_THREADS * PREFILTER_ITEMS;

/// Which of a key's rows must stay.
#[derive(Clone, Copy)]
pub enum Keep {
    First,
    Last,
}

impl Queue {
    /// The batch in no order, less many rows that `keep` rules out. `None` if too few rows would be dropped.
    pub fn prefilter(&self, shape: Shape, batch: kernels::Batch, keep: Keep, seed: u64) -> Result<Option<Pairs>> {
        let cached_keys = self.cache_bytes() / WINDOW_CACHE_SHARE / u64::from(shape.key);
        let window_rows = batch.rows.div_ceil(WINDOW_BATCH_SHARE).min(cached_keys.max(1) as u32);
        let (noted, counts) = (self.scratch_array(window_rows.into(), shape.key)?, self.counters(2)?);
        self.fill(noted.span(), u64::MAX)?;
        let mut arguments = PrefilterArguments {
            batch,
            out: PairList::default(),
            noted: noted.span().into(),
            duplicates: counts.at(0).into(),
            seed,
            window_start: match keep {
                Keep::First => 0,
                Keep::Last => batch.rows - window_rows,
            },
            window_rows,
        };
        self.launch(kernels::NOTE_WINDOW, shape.key, Grid::Threads(window_rows.into()), &arguments)?;
        if self.read::<u32>(counts.at(0))? < window_rows / PAYING_SHARE {
            return Ok(None);
        }
        let mut kept = self.scratch_pairs(batch.rows.into(), shape)?;
        arguments.out = PairList::new(&kept, 0, counts.at(4).into());
        self.launch(kernels::PREFILTER_ROWS, shape, Grid::Blocks(batch.rows.div_ceil(BLOCK_ROWS).into()), &arguments)?;
        kept.truncate(self.read::<u32>(counts.at(4))?.into());
        Ok(Some(kept))
    }
}
