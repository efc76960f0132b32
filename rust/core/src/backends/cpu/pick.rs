//! Finding each group's first, last, least or greatest row. See the note on safety in the parent module.

use std::cmp::Ordering;
use std::hint::select_unpredictable;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicU64, AtomicUsize};

use super::CpuBackend;
use super::numbers::Values;
use super::owners::by_owner;
use super::slices::elements;
use crate::error::Result;
use crate::layout::Shape;
use crate::memory::{Lifetime, Pairs, Span};
use crate::passes::{Backend, Choice, FieldKind, FieldSpans, GroupedValues, Pick, PickPasses, Reading, TextRecord};

const NO_ROW: u32 = u32::MAX;

/// Values of 16 bytes, or texts.
#[derive(Clone, Copy)]
struct WideValues<'a> {
    records: &'a [TextRecord],
    heap: &'a [u64],
    is_text: bool,
    reading: Reading,
}

impl<'a> WideValues<'a> {
    /// Of any other field it has no values.
    fn of(field: FieldSpans<'a>, reading: Reading) -> Self {
        let all = if field.elements.width() == 16 { field.elements } else { Span::default().cast(0, 16) };
        // SAFETY: a call's inputs are live, and do not change.
        let (records, heap) = unsafe { (elements(all), elements(field.heap.cast(field.heap.len(), 8))) };
        WideValues { records, heap, is_text: field.kind == FieldKind::Text, reading }
    }

    fn compare(self, row: u32, other: Self, other_row: u32) -> Ordering {
        let (own, others) = (&self.records[row as usize], &other.records[other_row as usize]);
        match self.reading {
            _ if self.is_text => own.text(self.heap).cmp(others.text(other.heap)),
            Reading::Signed => own.0.cast_signed().cmp(&others.0.cast_signed()),
            _ => own.0.swap_bytes().cmp(&others.0.swap_bytes()),
        }
    }

    /// An unsigned number that is lower only for a lower value.
    #[inline(always)]
    fn rough_rank(self, record: TextRecord) -> u64 {
        match self.reading {
            _ if self.is_text => {
                let (words, inline) = (record.words(), (record.0 >> 32) as u64);
                let in_heap = self.heap.get(words.start).copied().unwrap_or(0);
                select_unpredictable(words.is_empty(), inline, in_heap).swap_bytes()
            }
            Reading::Signed => record.0.cast_signed().clamp(i64::MIN.into(), i64::MAX.into()) as u64 ^ 1 << 63,
            _ => (record.0 as u64).swap_bytes(),
        }
    }
}

impl PickPasses for CpuBackend {
    fn pick(&self, rows: GroupedValues, pick: Pick) -> Result<Pairs> {
        pick_rows(self, rows, pick)
    }
}

fn pick_rows(
    cpu: &CpuBackend,
    rows: GroupedValues,
    Pick { choice, kept, places, winners, bounds }: Pick,
) -> Result<Pairs> {
    let (team, most) = (cpu.team(rows.ids.len()), rows.ids.len().min(places.len()));
    let mut picked = (cpu as &dyn Backend).pairs(most, Shape { key: 4, value: 4 }, Lifetime::Scratch)?;
    // SAFETY: the ids and places do not change, and during this call the rest is written only through these atomics.
    let ([ids, places], [winners, picked_ids]) = unsafe {
        let read = [rows.ids, places].map(|span| elements::<u32>(span));
        (read, [winners, picked.keys.span()].map(|span| elements::<AtomicU32>(span)))
    };
    // SAFETY: likewise.
    let bounds = bounds.map_or(&[][..], |bounds| unsafe { elements::<AtomicU64>(bounds) });
    let [field, kept] = [rows.values.unwrap_or_default(), kept].map(|field| WideValues::of(field, rows.reading));
    let (values, flipped) =
        (Values::new(rows.values, rows.reading), if choice == Choice::Greatest { u64::MAX } else { 0 });
    // A group's rows come in order.
    let beats = |row, rivals, rival| match choice {
        Choice::First => false,
        Choice::Last => true,
        Choice::Least => field.compare(row, rivals, rival).is_lt(),
        Choice::Greatest => field.compare(row, rivals, rival).is_gt(),
    };
    let len = AtomicUsize::new(0);
    // Each row's number, and its rough rank.
    let load = |first: usize, rows: &mut [[u64; 2]]| {
        rows.iter_mut().zip(first as u64..).for_each(|(place, row)| *place = [row, 0]);
        if !bounds.is_empty() {
            let records = rows.iter_mut().zip(&field.records[first..]);
            records.for_each(|([_, rank], &record)| *rank = field.rough_rank(record) ^ flipped);
        }
        values.mask(first, rows, [NO_ROW.into(), 0]);
    };
    by_owner(team, ids, load, |ids, rows| {
        let mut new_ids = Vec::new();
        for (&id, &[row, rank]) in ids.iter().zip(rows) {
            let (id, row) = (id as usize, row as u32);
            match bounds.get(id) {
                _ if row == NO_ROW => continue,
                Some(bound) if rank > bound.load(Relaxed) => continue,
                Some(bound) => bound.store(rank, Relaxed),
                None => {}
            }
            match winners[id].load(Relaxed) {
                NO_ROW if places[id] == NO_ROW || beats(row, kept, places[id]) => new_ids.push(id as u32),
                winner if winner != NO_ROW && beats(row, field, winner) => {}
                _ => continue,
            }
            winners[id].store(row, Relaxed);
        }
        if !new_ids.is_empty() {
            let places = &picked_ids[len.fetch_add(new_ids.len(), Relaxed)..];
            places.iter().zip(new_ids).for_each(|(place, id)| place.store(id, Relaxed));
        }
    });
    let len = len.into_inner() as u64;
    cpu.change_each(picked.values.span().slice(0, len), |at, row| {
        let winner = &winners[picked_ids[at as usize].load(Relaxed) as usize];
        *row = winner.load(Relaxed);
        winner.store(NO_ROW, Relaxed);
    })?;
    picked.truncate(len);
    Ok(picked)
}
