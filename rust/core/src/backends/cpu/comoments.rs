//! Chan's merging of means, squares and products, as in `kernels/state/comoments.cuh`. See the note on safety in the
//! parent module.

use super::distances::{RANGE_STEP, range_of, scaled_distance};
use super::numbers::{Values, rounded};
use super::owners::by_owner;
use super::plain::Numbers;
use super::simd::prefetch;
use super::slices::{elements, elements_mut};
use super::{CpuBackend, PREFETCH_ROWS};
use crate::error::Result;
use crate::memory::Span;
use crate::passes::{Axis, Commit, ComomentPasses, Comoments, FieldSpans, PairedValues, Reading, UNIT_EXPONENTS};

impl Axis {
    #[inline(always)]
    fn of_one(value: i128) -> Axis {
        Axis { reference: bytemuck::cast(value), mean: 0.0, squares: 0.0, exponent: UNIT_EXPONENTS[0] }
    }

    /// The other's reference minus ours, in the least unit that suits it and both axes; and that unit's exponent.
    #[inline(always)]
    fn distance_to(&self, other: &Axis, reading: Reading) -> (f64, i64) {
        let (to, from) = if reading == Reading::Float {
            (f64::from_bits(other.reference[0]), f64::from_bits(self.reference[0]))
        } else {
            let [to, from]: [i128; 2] = bytemuck::cast([other.reference, self.reference]);
            to.checked_sub(from).map_or_else(|| (rounded(to), rounded(from)), |exact| (rounded(exact), 0.0))
        };
        let exponent = UNIT_EXPONENTS[range_of(to - from) as usize].max(self.exponent).max(other.exponent);
        (scaled_distance(to, from, (exponent.signum() + 1) as u64), exponent)
    }
}

impl Comoments {
    /// Gives an axis a unit that is no smaller.
    #[inline(always)]
    fn raise_unit(&mut self, axis: usize, exponent: i64) {
        let axis = &mut self.axes[axis];
        while axis.exponent < exponent {
            axis.exponent += UNIT_EXPONENTS[2];
            axis.mean *= RANGE_STEP;
            axis.squares = axis.squares * RANGE_STEP * RANGE_STEP;
            self.products *= RANGE_STEP;
        }
    }

    #[inline(always)]
    fn merge(&mut self, mut other: Comoments, readings: [Reading; 2]) {
        if self.rows == 0 {
            *self = other;
            return;
        }
        let rows = self.rows + other.rows;
        let other_share = other.rows.cast_signed() as f64 / rows.cast_signed() as f64;
        let (weight, mut gaps) = (self.rows.cast_signed() as f64 * other_share, [0.0; 2]);
        for axis in 0..2 {
            let (distance, exponent) = self.axes[axis].distance_to(&other.axes[axis], readings[axis]);
            self.raise_unit(axis, exponent);
            other.raise_unit(axis, exponent);
            let (ours, theirs) = (&mut self.axes[axis], other.axes[axis]);
            gaps[axis] = distance + theirs.mean - ours.mean;
            ours.mean += gaps[axis] * other_share;
            ours.squares += theirs.squares + gaps[axis] * gaps[axis] * weight;
        }
        self.products += other.products + gaps[0] * gaps[1] * weight;
        self.rows = rows;
    }

    fn correlation(&self) -> Option<f64> {
        let [x, y] = self.axes.map(|axis| axis.squares);
        (x != 0.0 && y != 0.0).then(|| (self.products / (x.sqrt() * y.sqrt())).clamp(-1.0, 1.0))
    }
}

/// # Safety
/// No other thread uses the cell meanwhile.
#[inline(always)]
unsafe fn cell_at(cells: Span<'_>, id: u64) -> &mut Comoments {
    // SAFETY: the caller's promise.
    unsafe { &mut elements_mut(cells.slice(id, 1))[0] }
}

impl ComomentPasses for CpuBackend {
    fn prepare_comoments<'a>(&'a self, rows: PairedValues<'a>, cells: Span<'a>) -> Result<Commit<'a>> {
        Ok(Box::new(move || {
            let [x, y] = [0, 1].map(|axis| Values::new(Some(rows.fields[axis]), rows.readings[axis]));
            let row_numbers = |first: usize, out: &mut [u32]| out.iter_mut().zip(first as u32..).for_each(|(to, row)| *to = row);
            // SAFETY: a call's inputs are live, and do not change.
            by_owner(self.team(rows.ids.len()), unsafe { elements(rows.ids) }, row_numbers, |ids, numbers| {
                for (at, (&id, row)) in ids.iter().zip(numbers.iter().map(|&row| row as usize)).enumerate() {
                    let later = *ids.get(at + PREFETCH_ROWS / 4).unwrap_or(&id) as usize;
                    let later = (cells.address() as *const Comoments).wrapping_add(later);
                    prefetch(later);
                    prefetch(later.wrapping_add(1).wrapping_byte_sub(1));
                    if !x.is_null(row) && !y.is_null(row) {
                        let axes = [Axis::of_one(x.exact(row)), Axis::of_one(y.exact(row))];
                        // SAFETY: this thread owns the group.
                        unsafe { cell_at(cells, id.into()) }.merge(Comoments { rows: 1, axes, products: 0.0 }, rows.readings);
                    }
                }
            });
            Ok(())
        }))
    }

    fn merge_comoments(&self, ids: Span, others: Span, readings: [Reading; 2], cells: Span) -> Result<()> {
        // SAFETY: a call's inputs are live, and do not change.
        let ((team, tasks), others) = (self.tasks(ids.len()), unsafe { elements::<Comoments>(others) });
        team.run(tasks.into_iter(), |task| {
            for row in task.filter(|&row| others[row as usize].rows > 0) {
                // SAFETY: no id comes twice.
                unsafe { cell_at(cells, Numbers::of(ids).get(row)) }.merge(others[row as usize], readings);
            }
        });
        Ok(())
    }

    fn correlations(&self, cells: Span, out: FieldSpans) -> Result<()> {
        // SAFETY: a call's inputs are live, and do not change.
        let cells = unsafe { elements::<Comoments>(cells) };
        self.change_each(out.elements, |id, number: &mut f64| *number = cells[id as usize].correlation().unwrap_or(0.0))?;
        let nulls = out.nulls.expect("a correlation has flags");
        self.change_each(nulls, |id, flag: &mut u8| *flag = cells[id as usize].correlation().is_none().into())
    }
}
