//! Chan's merging of means, squares and products, as in `kernels/state/comoments.cuh`. See the note on safety in the
//! parent module.

use super::distances::{RANGE_STEP, range_of, scaled_distance};
use super::numbers::{Values, rounded};
use super::owners::by_owner;
use super::plain::Numbers;
use super::simd::prefetch;
use super::slices::{elements, elements_mut};
use super::{BLOCK_ROWS, CpuBackend, PREFETCH_ROWS};
use crate::error::Result;
use crate::memory::Span;
use crate::passes::{Axis, Commit, ComomentPasses, Comoments, FieldSpans, PairedValues, Reading, UNIT_EXPONENTS};

impl Axis {
    #[inline(always)]
    fn of_one(value: i128) -> Axis {
        Axis { reference: bytemuck::cast(value), mean: 0.0, squares: 0.0, exponent: UNIT_EXPONENTS[0] }
    }

    /// A value minus the reference, if the unit is 1 and suits that.
    #[inline(always)]
    fn unscaled_distance(&self, value: i128, reading: Reading) -> Option<f64> {
        let distance = if reading == Reading::Float {
            Some(f64::from_bits(value as u64) - f64::from_bits(self.reference[0]))
                .filter(|&distance| range_of(distance) < 2)
        } else {
            value.checked_sub(bytemuck::cast(self.reference)).map(rounded)
        };
        distance.filter(|_| self.exponent == 0)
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

    fn merge(&mut self, mut other: Comoments, readings: [Reading; 2]) {
        if self.rows == 0 {
            *self = other;
            return;
        }
        let distances = [0, 1].map(|axis| {
            let (distance, exponent) = self.axes[axis].distance_to(&other.axes[axis], readings[axis]);
            self.raise_unit(axis, exponent);
            other.raise_unit(axis, exponent);
            self.axes[axis].squares += other.axes[axis].squares;
            distance + other.axes[axis].mean
        });
        self.products += other.products;
        self.add_copies(distances, other.rows);
    }

    /// Adds so many rows, which all have these distances from the references.
    #[inline(always)]
    fn add_copies(&mut self, distances: [f64; 2], copies: u64) {
        let share = copies.cast_signed() as f64 / (self.rows + copies).cast_signed() as f64;
        let weight = self.rows.cast_signed() as f64 * share;
        let gaps = [distances[0] - self.axes[0].mean, distances[1] - self.axes[1].mean];
        for (axis, gap) in self.axes.iter_mut().zip(gaps) {
            axis.mean += gap * share;
            axis.squares += gap * gap * weight;
        }
        self.products += gaps[0] * gaps[1] * weight;
        self.rows += copies;
    }

    #[inline(always)]
    fn add_row(&mut self, values: [i128; 2], readings: [Reading; 2]) {
        let [x, y] = &self.axes;
        match (x.unscaled_distance(values[0], readings[0]), y.unscaled_distance(values[1], readings[1])) {
            (Some(x), Some(y)) if self.rows > 0 => self.add_copies([x, y], 1),
            _ => self.add_unusual_row(values, readings),
        }
    }

    #[inline(never)]
    fn add_unusual_row(&mut self, values: [i128; 2], readings: [Reading; 2]) {
        self.merge(Comoments { rows: 1, axes: values.map(Axis::of_one), products: 0.0 }, readings);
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

/// The calling thread owns these ids. `values_of` a row is `None` if it has a null.
#[inline(always)]
fn add_rows<R: Copy>(
    cells: Span,
    ids: &[u32],
    rows: &[R],
    values_of: impl Fn(R) -> Option<[i128; 2]>,
    readings: [Reading; 2],
) {
    let id_limit = u32::try_from(cells.len()).unwrap_or(u32::MAX);
    assert!(ids.iter().fold(true, |all, &id| all & (id < id_limit)), "each id has a cell");
    let cell = |id: u32| (cells.address() as *mut Comoments).wrapping_add(id as usize);
    for (at, (&id, &row)) in ids.iter().zip(rows).enumerate() {
        let later = cell(*ids.get(at + PREFETCH_ROWS / 4).unwrap_or(&id)).cast_const();
        prefetch(later);
        prefetch(later.wrapping_add(1).wrapping_byte_sub(1));
        if let Some(values) = values_of(row) {
            // SAFETY: the cell is there, and this thread owns it.
            unsafe { &mut *cell(id) }.add_row(values, readings);
        }
    }
}

/// The same for values as [`Values::load`] gives them.
#[inline(always)]
fn add_pairs(cells: Span, ids: &[u32], pairs: &[[u64; 2]], readings: [Reading; 2]) {
    let widened = |word: u64, reading| if reading == Reading::Signed { word.cast_signed().into() } else { word.into() };
    add_rows(cells, ids, pairs, |[x, y]| Some([widened(x, readings[0]), widened(y, readings[1])]), readings);
}

impl ComomentPasses for CpuBackend {
    fn prepare_comoments<'a>(&'a self, rows: PairedValues<'a>, cells: Span<'a>) -> Result<Commit<'a>> {
        Ok(Box::new(move || {
            let [x, y] = [0, 1].map(|axis| Values::new(Some(rows.fields[axis]), rows.readings[axis]));
            // SAFETY: a call's inputs are live, and do not change.
            let (team, ids) = (self.team(rows.ids.len()), unsafe { elements(rows.ids) });
            let is_narrow = |field: &FieldSpans| field.nulls.is_none() && field.elements.width() <= 8;
            if rows.fields.iter().all(is_narrow) {
                let load = |first: usize, out: &mut [[u64; 2]]| {
                    let mut words = [0; BLOCK_ROWS];
                    for (axis, values) in [x, y].into_iter().enumerate() {
                        values.load(first, &mut words[..out.len()]);
                        out.iter_mut().zip(&words).for_each(|(pair, &word)| pair[axis] = word);
                    }
                };
                // The usual readings get loops of their own, which need not ask for them.
                by_owner(team, ids, load, |ids, pairs| match rows.readings {
                    [Reading::Signed, Reading::Signed] => add_pairs(cells, ids, pairs, [Reading::Signed; 2]),
                    [Reading::Float, Reading::Float] => add_pairs(cells, ids, pairs, [Reading::Float; 2]),
                    readings => add_pairs(cells, ids, pairs, readings),
                });
            } else {
                let load =
                    |first: usize, out: &mut [usize]| out.iter_mut().zip(first..).for_each(|(to, row)| *to = row);
                let values_of = |row| (!x.is_null(row) && !y.is_null(row)).then(|| [x.exact(row), y.exact(row)]);
                by_owner(team, ids, load, |ids, numbers| add_rows(cells, ids, numbers, values_of, rows.readings));
            }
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
        self.change_each(out.elements, |id, number: &mut f64| {
            *number = cells[id as usize].correlation().unwrap_or(0.0)
        })?;
        let nulls = out.nulls.expect("a correlation has flags");
        self.change_each(nulls, |id, flag: &mut u8| *flag = cells[id as usize].correlation().is_none().into())
    }
}
