//! Merges vectors element by element, each run of rows on one thread. See the note on safety in the parent module.

use std::ops::Add;

use bytemuck::Pod;

use super::CpuBackend;
use super::simd::prefetch;
use super::slices::{elements, elements_mut};
use super::word::Word;
use crate::error::Result;
use crate::memory::Span;
use crate::passes::{Reading, Rule, VectorMerge};

/// How many runs ahead the start of a stored vector is prefetched.
const PREFETCH_RUNS: usize = 8;

/// See [`crate::passes::ValuePasses::merge_vectors`].
pub fn merge(cpu: &CpuBackend, merge: VectorMerge, out: Span) -> Result<Option<u64>> {
    macro_rules! integers {
        ($number:ty, $wide:ty) => {{
            let narrowed = |total: $wide| (total as $number, merge.is_exact && <$number>::try_from(total).is_err());
            match merge.rule {
                Rule::Sum => merge_as(cpu, merge, out, <$wide>::from, <$wide>::add, narrowed),
                Rule::Min => merge_as(cpu, merge, out, <$wide>::from, <$wide>::min, narrowed),
                _ => merge_as(cpu, merge, out, <$wide>::from, <$wide>::max, narrowed),
            }
        }};
    }
    macro_rules! floats {
        ($bits:ty) => {{
            let (same, fitting) = (|bits: $bits| bits, |bits| (bits, false));
            match merge.rule {
                // With a constant rule, the compiler adds many at once.
                Rule::FloatSum => merge_as(cpu, merge, out, same, |sum, bits| sum.merge(bits, Rule::FloatSum), fitting),
                rule => merge_as(cpu, merge, out, same, |sum, bits| sum.merge(bits, rule), fitting),
            }
        }};
    }
    match (merge.reading, out.width()) {
        (Reading::Float, 4) => floats!(u32),
        (Reading::Float, _) => floats!(u64),
        (Reading::Signed, 1) => integers!(i8, i64),
        (Reading::Signed, 2) => integers!(i16, i64),
        (Reading::Signed, 4) => integers!(i32, i64),
        (Reading::Signed, _) => integers!(i64, i128),
        (_, 1) => integers!(u8, i64),
        (_, 2) => integers!(u16, i64),
        (_, 4) => integers!(u32, i64),
        _ => integers!(u64, i128),
    }
}

/// Numbers are merged as `Wide` ones. `narrowed` also says whether a total does not fit.
fn merge_as<T: Pod + Send + Sync, Wide: Copy>(
    cpu: &CpuBackend,
    merge: VectorMerge,
    out: Span,
    widened: impl Fn(T) -> Wide + Sync,
    combined: impl Fn(Wide, Wide) -> Wide + Sync,
    narrowed: impl Fn(Wide) -> (T, bool) + Sync,
) -> Result<Option<u64>> {
    // SAFETY: the inputs do not change, and the output is this call's.
    let ([values, stored], [rows, ids, starts], is_new, out) = unsafe {
        let numbers = [merge.values, merge.stored].map(|span| elements::<T>(span));
        let runs = [merge.rows, merge.ids, merge.starts].map(|span| elements::<u32>(span));
        (numbers, runs, merge.is_new.map(|flags| elements::<u8>(flags)), elements_mut::<T>(out))
    };
    let (length, team) = (merge.length as usize, cpu.team(merge.rows.len().max(merge.values.bytes() / 16)));
    let task_runs = team.task_len(starts.len());
    let overflowed =
        team.try_map(out.chunks_mut(task_runs * length).zip((0..).step_by(task_runs)), |(out, first)| {
            let (mut totals, mut overflowed) = (Vec::with_capacity(length), None);
            for (out, run) in out.chunks_mut(length).zip(first..) {
                if let Some(&ahead) = starts.get(run + PREFETCH_RUNS) {
                    prefetch(stored.as_ptr().wrapping_add(ids[ahead as usize] as usize * length));
                    prefetch(&values[rows[ahead as usize] as usize * length]);
                }
                let (start, end) = (starts[run] as usize, starts.get(run + 1).map_or(rows.len(), |&end| end as usize));
                let has_stored = is_new.is_none_or(|flags| flags[rows[start] as usize] == 0);
                let of_id = has_stored.then(|| &stored[ids[start] as usize * length..][..length]);
                let mut vectors = of_id
                    .into_iter()
                    .chain(rows[start..end].iter().map(|&row| &values[row as usize * length..][..length]));
                totals.clear();
                totals.extend(vectors.next().expect("a run has a row").iter().map(|&number| widened(number)));
                for vector in vectors {
                    totals
                        .iter_mut()
                        .zip(vector)
                        .for_each(|(total, &number)| *total = combined(*total, widened(number)));
                }
                let mut any_overflows = false;
                for (number, &total) in out.iter_mut().zip(&totals) {
                    let (narrow, overflows) = narrowed(total);
                    (*number, any_overflows) = (narrow, any_overflows | overflows);
                }
                overflowed = overflowed.or(any_overflows.then_some(run as u64));
            }
            Ok(overflowed)
        })?;
    Ok(overflowed.into_iter().flatten().next())
}
