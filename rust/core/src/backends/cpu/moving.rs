//! Gathering and scattering rows of any width. See the note on safety in the parent module.

use std::ops::Range;
use std::ptr;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU8, AtomicU32, AtomicU64};

use bytemuck::Pod;

use super::plain::Numbers;
use super::simd::prefetch;
use super::slices::{elements, elements_mut};
use super::word::Key;
use super::{CpuBackend, PREFETCH_ROWS, Team, with_width};
use crate::error::Result;
use crate::memory::{Span, chunks};
use crate::passes::{Scatter, Values};

const LINE_BYTES: usize = 64;
/// Of a longer row, the processor prefetches the rest by itself.
const MOST_PREFETCHED_BYTES: usize = 8 * LINE_BYTES;
/// Moving so many bytes costs about as much as one narrow row.
const BYTES_PER_ROW_COST: u32 = 16;

fn repeated(bits: u64) -> [u8; 16] {
    bytemuck::cast([bits; 2])
}

/// The rows of an array that these numbers can name. None names a row -1.
fn reachable<'a>(array: Span<'a>, numbers: Option<Span>) -> Span<'a> {
    let is_narrow = numbers.is_some_and(|numbers| numbers.width() == 4);
    if is_narrow { array.slice(0, array.len().min(u32::MAX.into())) } else { array }
}

/// The threads for so many rows like those of `like`, and a range of rows for each task.
fn tasks(cpu: &CpuBackend, rows: u64, like: Span) -> (Team, impl Iterator<Item = Range<u64>> + Send + use<>) {
    let team = cpu.team(rows * u64::from(like.width().div_ceil(BYTES_PER_ROW_COST)));
    (team, chunks(rows, team.task_len(rows as usize) as u64).map(|(from, len)| from..from + len))
}

/// Calls `visit` with each row and its place in `array`, which has been prefetched.
#[inline(always)]
fn visit_places(rows: Range<u64>, places: Numbers, array: Span, mut visit: impl FnMut(u64, u64)) {
    let bytes = (array.width() as usize).min(MOST_PREFETCHED_BYTES);
    let ahead = (PREFETCH_ROWS / bytes.div_ceil(LINE_BYTES)) as u64;
    let fetch = |row: u64| {
        let start = (array.address() + places.get(row).min(array.len()) * u64::from(array.width())) as usize;
        (start & !(LINE_BYTES - 1)..start + bytes).step_by(LINE_BYTES).for_each(|line| prefetch(line as *const u8));
    };
    (rows.start..rows.end.min(rows.start + ahead)).for_each(fetch);
    for row in rows.clone() {
        if row + ahead < rows.end {
            fetch(row + ahead);
        }
        visit(row, places.get(row));
    }
}

pub fn gather(cpu: &CpuBackend, source: Span, rows: Span, missing: u64, out: Span) -> Result<()> {
    let (source, missing) = (reachable(source, Some(rows)), repeated(missing));
    if source.unit().min(out.unit()) < out.width() {
        gather_bytes(cpu, source, rows, missing, out);
        return Ok(());
    }
    with_width!(out.width(), |T| {
        let missing = bytemuck::pod_read_unaligned(&missing[..size_of::<T>()]);
        match rows.width() {
            4 => gather_as::<T, u32>(cpu, source, rows, missing, out),
            _ => gather_as::<T, u64>(cpu, source, rows, missing, out),
        }
    })
}

fn gather_as<T: Pod + Send + Sync, R: Key>(
    cpu: &CpuBackend,
    source: Span,
    rows: Span,
    missing: T,
    out: Span,
) -> Result<()> {
    // SAFETY: a call's inputs are live, and do not change.
    let (source, rows) = unsafe { (elements::<T>(source), elements::<R>(rows)) };
    cpu.in_blocks(out, |first, part: &mut [T]| {
        for ((element, row), at) in part.iter_mut().zip(&rows[first..]).zip(first + PREFETCH_ROWS..) {
            prefetch(
                source.as_ptr().wrapping_add(rows.get(at).unwrap_or(row).bits().min(source.len() as u64) as usize),
            );
            *element = *source.get(row.bits() as usize).unwrap_or(&missing);
        }
    })
}

fn gather_bytes(cpu: &CpuBackend, source: Span, places: Span, missing: [u8; 16], out: Span) {
    let (width, (team, tasks)) = (out.width() as usize, tasks(cpu, out.len(), out));
    // SAFETY: a call's inputs are live, and do not change.
    let bytes = unsafe { elements::<u8>(source.cast(source.bytes(), 1)) };
    team.run(tasks, |rows| {
        let (first, own) = (rows.start, out.slice(rows.start, rows.end - rows.start));
        // SAFETY: these rows of the output are this task's alone.
        let own = unsafe { elements_mut::<u8>(own.cast(own.bytes(), 1)) };
        visit_places(rows, Numbers::of(places), source, |row, place| {
            let to = &mut own[(row - first) as usize * width..][..width];
            if place < source.len() {
                to.copy_from_slice(&bytes[place as usize * width..][..width]);
            } else {
                fill(to, missing);
            }
        });
    });
}

fn fill(row: &mut [u8], pattern: [u8; 16]) {
    row.chunks_mut(pattern.len()).for_each(|part| part.copy_from_slice(&pattern[..part.len()]));
}

pub fn scatter(cpu: &CpuBackend, scatter: Scatter, out: Span) {
    let (out, values) = (reachable(out, scatter.places), scatter.values);
    let unit = values.column().unwrap_or(out).unit().min(out.unit());
    if unit < out.width() || !matches!(unit, 1 | 4 | 8) {
        return scatter_bytes(cpu, scatter, out);
    }
    let (numbers, first, step) = match values {
        Values::Column(source) => (Some(Numbers::of(source)), 0, 0),
        Values::Counting(first) => (None, first, 1),
        Values::Constant(bits) => (None, bits, 0),
    };
    let value = move |row: u64| numbers.map_or(first + step * row, |numbers| numbers.get(row));
    macro_rules! scatter_as {
        ($atomic:ty) => {{
            // SAFETY: the output is live, and during this call written only through these atomics.
            let all = unsafe { elements::<$atomic>(out) };
            for_each_place(cpu, scatter, out, |row, place| all[place as usize].store(value(row) as _, Relaxed))
        }};
    }
    match unit {
        1 => scatter_as!(AtomicU8),
        4 => scatter_as!(AtomicU32),
        _ => scatter_as!(AtomicU64),
    }
}

fn scatter_bytes(cpu: &CpuBackend, scatter: Scatter, out: Span) {
    assert!(out.is_writable(), "an output is writable");
    let width = out.width() as usize;
    for_each_place(cpu, scatter, out, |row, place| {
        let to = out.slice(place, 1).address() as *mut u8;
        // SAFETY: no other row has this place, and the source does not change.
        unsafe {
            match scatter.values {
                Values::Column(source) => {
                    ptr::copy_nonoverlapping(source.slice(row, 1).address() as *const u8, to, width)
                }
                Values::Constant(bits) => fill(std::slice::from_raw_parts_mut(to, width), repeated(bits)),
                Values::Counting(_) => unreachable!("a number has at most eight bytes"),
            }
        }
    });
}

/// Calls `write` with each row that is not left out, and its place.
#[inline(always)]
fn for_each_place(cpu: &CpuBackend, scatter: Scatter, out: Span, write: impl Fn(u64, u64) + Sync) {
    // SAFETY: a call's inputs are live, and do not change.
    let flags = scatter.flags.map(|flags| unsafe { elements::<u8>(flags) });
    let visit = |row: u64, place: u64| {
        if place < out.len() && flags.is_none_or(|flags| flags[row as usize] != 0) {
            write(row, place);
        }
    };
    let (team, tasks) = tasks(cpu, scatter.len(), out);
    team.run(tasks, |rows| match scatter.places {
        Some(places) => visit_places(rows, Numbers::of(places), out, visit),
        None => rows.for_each(|row| visit(row, row)),
    });
}

/// Fills `out` with the elements whose flags are not 0, of which there are as many. They have 1 to 16 bytes.
///
/// # Safety
/// All three lie on the host, and `out` is this thread's alone.
pub unsafe fn compact(source: Span, flags: Span, out: Span) {
    with_width!(source.width(), |T| {
        // SAFETY: the caller's promise.
        let (source, flags, out) = unsafe { (elements::<T>(source), elements::<u8>(flags), elements_mut::<T>(out)) };
        // Every element is written, and one that is not wanted is overwritten by the next. That needs no branch.
        let mut kept = 0;
        for (&element, &flag) in source.iter().zip(flags) {
            let Some(place) = out.get_mut(kept) else { break };
            *place = element;
            kept += usize::from(flag != 0);
        }
    });
}
