//! The radix sort (`kernels/columns/sort.cuh`): a pass for each byte in which the keys differ.

use crate::backends::cuda::driver::Grid;
use crate::backends::cuda::kernels::{self, Pointer, SORT_TILE_BYTES, SortArguments};
use crate::backends::cuda::queue::Queue;
use crate::error::Result;
use crate::layout::Shape;
use crate::memory::Span;
use crate::passes::Memory;

const DIGITS: u64 = kernels::DIGITS as u64;

impl Queue {
    /// Both arguments are keys, then values.
    pub fn sort_pairs(&self, input: [Span; 2], out: [Span; 2]) -> Result<()> {
        let (shape, len) = (Shape { key: input[0].width(), value: input[1].width() }, input[0].len());
        let [[keys, values], [out_keys, out_values]] = [input, out].map(|spans| spans.map(Pointer::from));
        let rows = SortArguments { keys, values, out_keys, out_values, len, ..SortArguments::default() };
        if len <= kernels::MOST_ROWS_SORTED_BY_RANK.into() {
            return self.launch(kernels::SORT_BY_RANK, shape, Grid::Threads(len), &rows);
        }
        let tiles = len.div_ceil((SORT_TILE_BYTES / shape.key.max(shape.value)).into());
        let counts = self.scratch((2 + DIGITS + DIGITS * tiles) * 8)?;
        let [varying, digit_starts, total, tile_counts] = [0, 1, 1 + DIGITS, 2 + DIGITS].map(|at| counts.at(at * 8));
        self.fill(counts.span(2, 4), 0)?;
        let mut pass = SortArguments {
            tile_counts: tile_counts.into(),
            digit_starts: digit_starts.into(),
            varying: varying.into(),
            ..rows
        };
        // Counting the lowest byte also finds the bytes that matter.
        self.launch(kernels::COUNT_DIGITS, shape, Grid::Blocks(tiles), &pass)?;
        let varying = self.read::<u64>(varying)?.max(1);
        let shifts: Vec<u32> = (0..64).step_by(8).filter(|shift| (varying >> shift) as u8 != 0).collect();
        let spare = self.scratch_pairs(if shifts.len() > 1 { len } else { 0 }, shape)?;
        for (left, &shift) in shifts.iter().rev().enumerate().rev() {
            let target = if left % 2 == 0 { out } else { [spare.keys.span(), spare.values.span()] };
            let [out_keys, out_values] = target.map(Pointer::from);
            pass = SortArguments { out_keys, out_values, varying: Pointer::NULL, shift, ..pass };
            if shift > 0 {
                self.launch(kernels::COUNT_DIGITS, shape, Grid::Blocks(tiles), &pass)?;
            }
            self.scan(tile_counts, DIGITS, tiles, digit_starts, Pointer::NULL)?;
            self.scan(digit_starts, 1, DIGITS, total, Pointer::NULL)?;
            self.launch(kernels::MOVE_BY_DIGIT, shape, Grid::Blocks(tiles), &pass)?;
            (pass.keys, pass.values) = (out_keys, out_values);
        }
        Ok(())
    }
}
