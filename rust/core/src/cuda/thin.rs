//! Dropping rows of a skewed batch that cannot be their key's first or last (`kernels/thin.cuh`).

use super::arguments::{BatchView, PairList};
use super::driver::Grid;
use super::queue::Queue;
use crate::Result;
use crate::backend::Memory;
use crate::layout::Shape;
use crate::memory::Pairs;

/// The window's keys take at most this share of L2,
const WINDOW_CACHE_SHARE: u64 = 3;
/// and its rows, which all stay, are at most this share of the batch.
const WINDOW_BATCH_SHARE: u32 = 48;
/// Thinning costs about this share of what partitioning and reducing the rows does, so it must drop as many.
const PAYING_SHARE: u32 = 3;
const BLOCK_ROWS: u32 = 2048;

#[repr(C)]
struct ThinArguments {
    batch: BatchView,
    out: PairList,
    noted: u64,
    repeats: u64,
    seed: u64,
    window_start: u32,
    window_rows: u32,
}

/// Which of a key's rows must stay.
#[derive(Clone, Copy)]
pub enum Keep {
    First,
    Last,
}

impl Queue {
    /// The batch without many of its other rows, in no order; or `None` if too few would go.
    pub(super) fn thin(&self, shape: Shape, batch: BatchView, keep: Keep, seed: u64) -> Result<Option<Pairs>> {
        let cached_keys = self.cache_bytes() / WINDOW_CACHE_SHARE / u64::from(shape.key);
        let window_rows = batch.rows.div_ceil(WINDOW_BATCH_SHARE).min(cached_keys.max(1) as u32);
        let (noted, counts) = (self.scratch_array(window_rows.into(), shape.key)?, self.counters(2)?);
        self.fill(noted.span, u64::MAX)?;
        let mut arguments = ThinArguments {
            batch,
            out: PairList::default(),
            noted: noted.span.address,
            repeats: counts.address(),
            seed,
            window_start: match keep {
                Keep::First => 0,
                Keep::Last => batch.rows - window_rows,
            },
            window_rows,
        };
        self.launch("note_window", shape.key, Grid::Threads(window_rows.into()), &arguments)?;
        if self.read::<u32>(arguments.repeats)? < window_rows / PAYING_SHARE {
            return Ok(None);
        }
        let mut kept = self.scratch_pairs(batch.rows.into(), shape)?;
        arguments.out = PairList::new(&kept, counts.address() + 4);
        self.launch("thin_rows", shape, Grid::Blocks(batch.rows.div_ceil(BLOCK_ROWS).into()), &arguments)?;
        kept.truncate(self.read::<u32>(counts.address() + 4)?.into());
        Ok(Some(kept))
    }
}
