//! The passes over values that exact sums need (`kernels/columns/sums.cuh`).

use crate::backends::cuda::driver::Grid;
use crate::backends::cuda::kernels::{self, Kernel, SUM_ITEMS, SUM_THREADS, Status, SumArguments};
use crate::backends::cuda::queue::Queue;
use crate::error::Result;
use crate::memory::Span;
use crate::table::backend::Sums;
use crate::table::summand::Summand;

fn arguments(summand: Summand, values: Span, widened: Span) -> SumArguments {
    let summand = match summand {
        Summand::Int => kernels::Summand::Int,
        Summand::Long => kernels::Summand::Long,
        Summand::Float => kernels::Summand::Float,
    };
    SumArguments {
        values: values.into(),
        widened: widened.into(),
        rows: values.len() as u32,
        summand,
        ..Default::default()
    }
}

fn blocks(values: Span) -> u64 {
    values.len().div_ceil((SUM_THREADS * SUM_ITEMS).into())
}

impl Queue {
    fn report_on(&self, kernel: Kernel<SumArguments>, values: Span, arguments: SumArguments) -> Result<Status> {
        let counters = self.status()?;
        let arguments = SumArguments { report: counters.last(blocks(values)), ..arguments };
        self.launch(kernel, values.width(), Grid::Blocks(blocks(values)), &arguments)?;
        counters.read()
    }
}

impl Sums for Queue {
    fn magnitude_bits(&self, values: Span) -> Result<u32> {
        let arguments = SumArguments { values: values.into(), rows: values.len() as u32, ..Default::default() };
        Ok(self.report_on(kernels::MAGNITUDE_BITS, values, arguments)?.keys)
    }

    fn widen(&self, summand: Summand, values: Span, out: Span) -> Result<()> {
        self.launch(kernels::WIDEN, values.width(), Grid::Blocks(blocks(values)), &arguments(summand, values, out))
    }

    fn add_totals(&self, summand: Summand, stored: Span, widened: Span, wrapped: Span) -> Result<Option<u64>> {
        let arguments = SumArguments { wrapped: wrapped.into(), ..arguments(summand, stored, widened) };
        Ok(u64::from(self.report_on(kernels::ADD_TOTALS, stored, arguments)?.overflow).checked_sub(1))
    }
}
