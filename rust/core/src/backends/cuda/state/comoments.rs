//! What a correlation keeps of each group (`kernels/state/comoments.cuh`).

use crate::backends::cuda::driver::Grid;
use crate::backends::cuda::kernels::{self, COMOMENT_STRETCH, ComomentArguments, CorrelationArguments, Pointer};
use crate::backends::cuda::queue::Queue;
use crate::error::Result;
use crate::layout::Shape;
use crate::memory::Span;
use crate::passes::{Backend, Commit, ComomentPasses, FieldSpans, PairedValues, Reading};

fn threads_for(rows: u64) -> u64 {
    rows.div_ceil(COMOMENT_STRETCH.into())
}

impl ComomentPasses for Queue {
    fn prepare_comoments<'a>(&'a self, rows: PairedValues<'a>, cells: Span<'a>) -> Result<Commit<'a>> {
        let len = rows.ids.len();
        let (numbers, sorted) =
            ((self as &dyn Backend).row_numbers(len)?, self.scratch_pairs(len, Shape { key: 4, value: 4 })?);
        self.sort_pairs([rows.ids, numbers.span()], [sorted.keys.span(), sorted.values.span()])?;
        let (mut later_levels, mut threads) = (Vec::new(), threads_for(len));
        while threads > 1 {
            later_levels.push(self.scratch_pairs(2 * threads, Shape { key: 4, value: cells.width() })?);
            threads = threads_for(2 * threads);
        }
        Ok(Box::new(move || {
            let mut level = ComomentArguments {
                fields: rows.fields[..].into(),
                ids: (&sorted.keys).into(),
                row_numbers: (&sorted.values).into(),
                cells: cells.into(),
                len,
                readings: rows.readings[..].into(),
                ..ComomentArguments::default()
            };
            for next in &later_levels {
                let (ids, partials) = ((&next.keys).into(), (&next.values).into());
                let arguments = ComomentArguments { next_ids: ids, next_partials: partials, ..level };
                self.launch(kernels::FOLD_COMOMENTS, (), Grid::Threads(threads_for(level.len)), &arguments)?;
                level = ComomentArguments { ids, row_numbers: Pointer::NULL, partials, len: next.len(), ..level };
            }
            self.launch(kernels::FOLD_COMOMENTS, (), Grid::Threads(1), &level)
        }))
    }

    fn merge_comoments(&self, ids: Span, others: Span, readings: [Reading; 2], cells: Span) -> Result<()> {
        let arguments = ComomentArguments {
            ids: ids.into(),
            partials: others.into(),
            cells: cells.into(),
            len: ids.len(),
            readings: readings[..].into(),
            ..ComomentArguments::default()
        };
        self.launch(kernels::MERGE_COMOMENTS, (), Grid::Threads(ids.len()), &arguments)
    }

    fn correlations(&self, cells: Span, out: FieldSpans) -> Result<()> {
        let groups = cells.len();
        let arguments =
            CorrelationArguments { cells: cells.into(), out: out.elements.into(), nulls: out.nulls.into(), groups };
        self.launch(kernels::CORRELATIONS, (), Grid::Threads(groups), &arguments)
    }
}
