//! Leading rows and free ids (`kernels/keys/leaders.cuh`).

use crate::backends::cuda::driver::Grid;
use crate::backends::cuda::kernels::{self, LeaderArguments, Pointer};
use crate::backends::cuda::queue::Queue;
use crate::error::Result;
use crate::layout::seed::random_seed;
use crate::memory::Span;
use crate::passes::{Backend, Leading, Memory, ReusePasses, RowPasses, Selection, Values};

const SLOTS_PER_ROW: u64 = 2;

/// A GPU reads all flags in a few microseconds, and so keeps no hints.
impl ReusePasses for Queue {
    fn find_leaders(&self, keys: Span, leading: Leading, leaders: Span, is_leader: Span) -> Result<()> {
        let slots = self.scratch_array(SLOTS_PER_ROW * keys.len(), 4)?;
        self.fill(slots.span(), u64::MAX)?;
        let arguments = LeaderArguments {
            keys: keys.into(),
            ids: if let Leading::FirstUnknown(ids) = leading { ids.into() } else { Pointer::NULL },
            slots: (&slots).into(),
            leaders: leaders.into(),
            is_leader: is_leader.into(),
            seed: random_seed(),
            rows: keys.len() as u32,
            slot_count: slots.span().len() as u32,
        };
        self.launch(kernels::ELECT_LEADERS, keys.width(), Grid::Threads(keys.len()), &arguments)?;
        self.launch(kernels::NAME_LEADERS, (), Grid::Threads(keys.len()), &arguments)
    }

    fn free_ids(&self, ids: Span, flags: Span, _: Span) -> Result<()> {
        (self as &dyn Backend).scatter_values(Values::Constant(1), ids, flags)
    }

    fn lowest_free_ids(&self, flags: Span, _: Span, out: Span) -> Result<()> {
        match self.select(flags, Selection::Equal(1), 4)? {
            Some(all) => self.copy(out, all.span()),
            None => self.count_up(0, out),
        }
    }
}
