//! Giving ids to codes (`kernels/keys/ids.cuh`).

use super::key_blocks;
use crate::backends::cuda::driver::Grid;
use crate::backends::cuda::kernels::{self, IdArguments};
use crate::backends::cuda::queue::Queue;
use crate::error::Result;
use crate::layout::seed::random_seed;
use crate::memory::{Array, Span};
use crate::passes::{FEW_ROWS, IdIndex, IdPasses, Places};

const _: () = assert!(FEW_ROWS == kernels::NUMBER_FEW_ROWS as u64);

/// An empty index first gets this many rows by themselves. Else all of the card would race for a few heavy keys.
const LEADING_ROWS: u64 = 4096;
/// A batch has to be this many times as long for that to pay.
const ROWS_PER_LEADING_ROW: u64 = 64;

impl IdArguments {
    fn new(index: IdIndex, codes: Span) -> IdArguments {
        let index = match index {
            IdIndex::Places(Places { least, ids }) => {
                kernels::IdIndex { memory: ids.into(), len: ids.len(), least, seed: 0 }
            }
            IdIndex::Slots { seed, slots } => {
                kernels::IdIndex { memory: slots.into(), len: slots.len() - 1, least: 0, seed }
            }
        };
        IdArguments { index, codes: codes.into(), end: codes.len() as u32, ..IdArguments::default() }
    }

    fn grid(&self) -> Grid {
        Grid::Blocks(key_blocks((self.end - self.from).into()))
    }
}

impl IdPasses for Queue {
    fn enter_rows(&self, index: IdIndex, codes: Span) -> Result<()> {
        let arguments = &IdArguments::new(index, codes);
        match index {
            IdIndex::Places(_) => self.launch(kernels::ENTER_IN_PLACES, codes.width(), arguments.grid(), arguments),
            IdIndex::Slots { .. } => {
                self.launch(kernels::ENTER_IN_SLOTS, codes.width(), Grid::Threads(codes.len()), arguments)
            }
        }
    }

    fn find_ids(&self, places: Places, codes: Span, ids: Span) -> Result<()> {
        let arguments = IdArguments { ids: ids.into(), ..IdArguments::new(IdIndex::Places(places), codes) };
        self.launch(kernels::FIND_IN_PLACES, codes.width(), arguments.grid(), &arguments)
    }

    fn number_codes(
        &self,
        index: IdIndex,
        codes: Span,
        first_id: u64,
        ids: Span,
        new_rows: Span,
    ) -> Result<Option<u64>> {
        let (number, settle) = match index {
            IdIndex::Places(_) => (kernels::NUMBER_IN_PLACES, kernels::SETTLE_IN_PLACES),
            IdIndex::Slots { .. } => (kernels::NUMBER_IN_SLOTS, kernels::SETTLE_IN_SLOTS),
        };
        let counters = self.status()?;
        let all = IdArguments {
            ids: ids.into(),
            first_rows: new_rows.into(),
            status: counters.field(0),
            first_id: first_id as u32,
            room: new_rows.len() as u32,
            ..IdArguments::new(index, codes)
        };
        let mut rest = all;
        if first_id == 0 && codes.len() >= ROWS_PER_LEADING_ROW * LEADING_ROWS {
            let leading = IdArguments { end: LEADING_ROWS as u32, ..all };
            self.launch(number, codes.width(), leading.grid(), &leading)?;
            rest.from = leading.end;
        }
        self.launch(number, codes.width(), rest.grid(), &rest)?;
        let status = counters.read()?;
        if status.overflow != 0 {
            return Ok(None);
        }
        if status.unplaced != 0 {
            let pending = IdArguments { end: status.unplaced, ..all };
            self.launch(settle, codes.width(), pending.grid(), &pending)?;
        }
        Ok(Some(status.keys.into()))
    }

    fn number_few(&self, codes: Span, first_id: u64, ids: Span, first_rows: Span) -> Result<u64> {
        let counters = self.status()?;
        let arguments = kernels::NumberFewArguments {
            codes: codes.into(),
            ids: ids.into(),
            first_rows: first_rows.into(),
            report: counters.last(1),
            seed: random_seed(),
            rows: codes.len() as u32,
            first_id: first_id as u32,
        };
        self.launch(kernels::NUMBER_FEW, codes.width(), Grid::Blocks(1), &arguments)?;
        Ok(counters.read()?.keys.into())
    }

    fn number_runs(&self, codes: Span, first_id: u64, ids: Span) -> Result<Array> {
        self.select_changes_and_number(codes, first_id, ids)
    }
}
