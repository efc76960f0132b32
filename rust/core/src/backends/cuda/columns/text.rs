//! Measuring and copying text (`kernels/columns/text.cuh`).

use crate::backends::cuda::driver::Grid;
use crate::backends::cuda::kernels::{self, Kernel, TEXT_THREADS, TextArguments};
use crate::backends::cuda::queue::Queue;
use crate::error::Result;
use crate::memory::{Array, Span};
use crate::passes::{FieldSpans, Memory, Tally, TextPasses};

impl TextArguments {
    fn new(field: FieldSpans, tile_sizes: Span) -> TextArguments {
        TextArguments {
            records: field.into(),
            rows: field.len(),
            tile_sizes: tile_sizes.into(),
            ..TextArguments::default()
        }
    }
}

impl Queue {
    fn measure(&self, kernel: Kernel<TextArguments>, field: FieldSpans) -> Result<Tally> {
        let tiles = field.len().div_ceil(TEXT_THREADS.into());
        self.tally(tiles, |sizes| self.launch(kernel, (), Grid::Blocks(tiles), &TextArguments::new(field, sizes)))
    }
}

impl TextPasses for Queue {
    fn measure_text(&self, records: Span) -> Result<Tally> {
        self.measure(kernels::MEASURE_TEXT, records.into())
    }

    fn copy_text(&self, field: FieldSpans, size: &Tally, heap: Span, first: u64) -> Result<()> {
        // Each thread writes word by word, and each of those writes would cross the bus by itself.
        let staged = heap.is_mapped().then(|| self.scratch_array(size.total, 8)).transpose()?;
        let own_words = heap.slice(first, size.total);
        let out = staged.as_ref().map_or(own_words, Array::span).into();
        let arguments = TextArguments { out, first, ..TextArguments::new(field, size.starts.span()) };
        self.launch(kernels::COPY_TEXT, (), Grid::Threads(field.len()), &arguments)?;
        staged.map_or(Ok(()), |staged| self.copy(own_words, staged.span()))
    }

    fn measure_bytes(&self, field: FieldSpans) -> Result<Tally> {
        self.measure(kernels::MEASURE_BYTES, field)
    }

    fn pack_text(&self, field: FieldSpans, size: &Tally, first: u64, ends: Span, bytes: Span) -> Result<()> {
        let (out, ends) = (bytes.into(), FieldSpans::from(ends).into());
        let arguments = TextArguments { out, first, ends, ..TextArguments::new(field, size.starts.span()) };
        self.launch(kernels::PACK_TEXT, (), Grid::Threads(field.len()), &arguments)
    }
}
