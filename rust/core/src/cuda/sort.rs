//! The radix sort (`kernels/sort.cuh`): a pass for each byte in which the keys differ.

use super::driver::Grid;
use super::queue::Queue;
use crate::Result;
use crate::backend::Memory;
use crate::layout::Shape;
use crate::memory::Span;

const DIGITS: u64 = 256;
const TILE_BYTES: u64 = 40960;

#[derive(Clone, Copy)]
#[repr(C)]
struct SortArguments {
    input: [u64; 2],
    out: [u64; 2],
    tile_counts: u64,
    digit_starts: u64,
    varying: u64,
    len: u64,
    shift: u32,
}

impl Queue {
    /// Both arguments are keys, then values.
    pub(super) fn sort_pairs(&self, input: [Span; 2], out: [Span; 2]) -> Result<()> {
        let (shape, len) = (Shape { key: input[0].width, value: input[1].width }, input[0].len);
        let tiles = len.div_ceil(TILE_BYTES / u64::from(shape.key.max(shape.value)));
        let counts = self.scratch((2 + DIGITS + DIGITS * tiles) * 8)?;
        self.fill(counts.span(2, 4), 0)?;
        let mut pass = SortArguments {
            input: input.map(|span| span.address),
            out: [0; 2],
            tile_counts: counts.address() + (2 + DIGITS) * 8,
            digit_starts: counts.address() + 8,
            varying: counts.address(),
            len,
            shift: 0,
        };
        // Counting the lowest byte also finds the bytes that matter.
        self.launch("count_digits", shape, Grid::Blocks(tiles), &pass)?;
        let varying = self.read::<u64>(pass.varying)?.max(1);
        let shifts: Vec<u32> = (0..64).step_by(8).filter(|shift| (varying >> shift) as u8 != 0).collect();
        let spare = self.scratch_pairs(if shifts.len() > 1 { len } else { 0 }, shape)?;
        for (left, &shift) in shifts.iter().rev().enumerate().rev() {
            let target = if left % 2 == 0 { out } else { [spare.keys.span, spare.values.span] };
            pass = SortArguments { out: target.map(|span| span.address), varying: 0, shift, ..pass };
            if shift > 0 {
                self.launch("count_digits", shape, Grid::Blocks(tiles), &pass)?;
            }
            self.scan(pass.tile_counts, DIGITS, tiles, pass.digit_starts)?;
            self.scan(pass.digit_starts, 1, DIGITS, pass.digit_starts + DIGITS * 8)?;
            self.launch("move_by_digit", shape, Grid::Blocks(tiles), &pass)?;
            pass.input = pass.out;
        }
        Ok(())
    }
}
