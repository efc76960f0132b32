//! The passes over a map's values by id (`kernels/state/values.cuh`, `vectors.cuh`).

use crate::backends::cuda::driver::Grid;
use crate::backends::cuda::kernels::{
    self, CombineArguments, MAGNITUDE_ITEMS, MAGNITUDE_THREADS, MagnitudeArguments, MergeVectorsArguments, Pointer,
};
use crate::backends::cuda::queue::Queue;
use crate::backends::cuda::queue::counters::status_field;
use crate::error::Result;
use crate::memory::Span;
use crate::passes::{Batch, Duplicates, FieldSpans, ValuePasses, VectorMerge};

impl ValuePasses for Queue {
    fn magnitude_bits(&self, values: Span) -> Result<u32> {
        let (counters, blocks) = (self.status()?, values.len().div_ceil((MAGNITUDE_THREADS * MAGNITUDE_ITEMS).into()));
        let arguments =
            MagnitudeArguments { values: values.into(), report: counters.last(blocks), rows: values.len() as u32 };
        self.launch(kernels::MAGNITUDE_BITS, values.width(), Grid::Blocks(blocks), &arguments)?;
        Ok(counters.read()?.keys)
    }

    fn combine_values(&self, batch: Batch, stored: Span) -> Result<()> {
        assert_eq!(batch.duplicates, Duplicates::Absent, "a thread has its value to itself");
        let arguments = CombineArguments { batch: batch.into(), stored: stored.into(), rule: batch.rule.into() };
        self.launch(kernels::COMBINE_VALUES, stored.width(), Grid::Threads(batch.keys.len()), &arguments)
    }

    fn merge_vectors(&self, merge: VectorMerge, out: Span) -> Result<Option<u64>> {
        let counters = self.status()?;
        let [values, stored, out_numbers] = [merge.values, merge.stored, out].map(|span| FieldSpans::from(span).into());
        let arguments = MergeVectorsArguments {
            values,
            stored,
            out: out_numbers,
            rows: merge.rows.into(),
            ids: merge.ids.into(),
            starts: merge.starts.into(),
            is_new: merge.is_new.into(),
            overflowed: if merge.is_exact { status_field!(counters, overflow) } else { Pointer::NULL },
            row_count: merge.rows.len() as u32,
            runs: merge.starts.len() as u32,
            length: merge.length,
            reading: merge.reading.into(),
            rule: merge.rule.into(),
        };
        self.launch(kernels::MERGE_VECTORS, (), Grid::Threads(out.len()), &arguments)?;
        Ok(u64::from(counters.read()?.overflow).checked_sub(1))
    }
}
