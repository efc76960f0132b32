//! Leading rows and free ids. See the note on safety in the parent module.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU8, AtomicU32};

use super::bits::{bits_of_flags, set_bits};
use super::ids::scaled_hash;
use super::simd::prefetch;
use super::slices::{elements, elements_mut};
use super::word::Key;
use super::{CpuBackend, PREFETCH_ROWS};
use crate::error::Result;
use crate::layout::seed::random_seed;
use crate::memory::{Lifetime, Span};
use crate::passes::{Backend, IDS_PER_HINT, Leading, Memory, ReusePasses};

const SLOTS_PER_ROW: u64 = 3;
const NONE: u32 = u32::MAX;

/// A hint is set if any of its flags may be.
impl ReusePasses for CpuBackend {
    fn find_leaders(&self, keys: Span, leading: Leading, leaders: Span, is_leader: Span) -> Result<()> {
        match keys.width() {
            4 => find_leaders::<u32>(self, keys, leading, leaders, is_leader),
            _ => find_leaders::<u64>(self, keys, leading, leaders, is_leader),
        }
    }

    fn free_ids(&self, ids: Span, flags: Span, hints: Span) -> Result<()> {
        let team = self.team(ids.len());
        // SAFETY: the ids do not change, and during this call the rest is written only through these atomics.
        let (ids, flags, hints) =
            unsafe { (elements::<u32>(ids), elements::<AtomicU8>(flags), elements::<AtomicU8>(hints)) };
        team.run(ids.chunks(team.task_len(ids.len())), |ids| {
            for &id in ids {
                flags[id as usize].store(1, Relaxed);
                hints[id as usize / IDS_PER_HINT as usize].store(1, Relaxed);
            }
        });
        Ok(())
    }

    fn lowest_free_ids(&self, flags: Span, hints: Span, out: Span) -> Result<()> {
        const PER_HINT: usize = IDS_PER_HINT as usize;
        // SAFETY: the flags do not change, and the rest is this call's alone.
        let (flags, hints, out) =
            unsafe { (elements::<u8>(flags), elements_mut::<u8>(hints), elements_mut::<u32>(out)) };
        let mut out = out.iter_mut();
        for (hints, first_hint) in hints.chunks_mut(PER_HINT).zip((0..).step_by(PER_HINT)) {
            for hint in set_bytes(hints) {
                let first = (first_hint + hint) * PER_HINT;
                let mut free = set_bytes(&flags[first..flags.len().min(first + PER_HINT)]).peekable();
                hints[hint] = free.peek().is_some().into();
                free.zip(&mut out).for_each(|(at, id)| *id = (first + at) as u32);
                if out.len() == 0 {
                    return Ok(());
                }
            }
        }
        unreachable!("enough ids are free")
    }
}

/// The places of those among up to 64 bytes that are 1. The others are 0.
fn set_bytes(bytes: &[u8]) -> impl Iterator<Item = usize> + use<> {
    let mut padded = [0; 64];
    padded[..bytes.len()].copy_from_slice(bytes);
    set_bits(bits_of_flags(padded))
}

/// The rows meet in slots with linear probing. Each holds the best row of its key so far.
fn find_leaders<K: Key>(cpu: &CpuBackend, keys: Span, leading: Leading, leaders: Span, is_leader: Span) -> Result<()> {
    let (room, seed) = ((cpu as &dyn Backend).array(SLOTS_PER_ROW * keys.len(), 4, Lifetime::Scratch)?, random_seed());
    cpu.fill(room.span(), NONE.into())?;
    let ids = if let Leading::FirstUnknown(ids) = leading { Some(ids) } else { None };
    // SAFETY: the inputs do not change, the slots are written only through these atomics, and the outputs are this call's.
    let (keys, ids, slots, leaders, is_leader) = unsafe {
        let (keys, ids) = (elements::<K>(keys), ids.map(|ids| elements::<u32>(ids)));
        (keys, ids, elements::<AtomicU32>(room.span()), elements_mut::<u32>(leaders), elements_mut::<u8>(is_leader))
    };
    let (team, home) = (cpu.team(keys.len() as u64), |key: K| scaled_hash(key.bits(), seed, slots.len()));
    let enter = |row: u32| {
        let key = keys[row as usize];
        let replaces = |held: u32| held == NONE || keys[held as usize] == key && (row < held) == ids.is_some();
        let mut slot = home(key);
        loop {
            let held = slots[slot].load(Relaxed);
            if replaces(held) && team.size() == 1 {
                slots[slot].store(row, Relaxed);
            } else if replaces(held) && slots[slot].compare_exchange(held, row, Relaxed, Relaxed).is_err() {
                continue;
            }
            if held == NONE || keys[held as usize] == key {
                return slot as u32;
            }
            slot = if slot + 1 < slots.len() { slot + 1 } else { 0 };
        }
    };
    let task_len = team.task_len(keys.len());
    team.run(leaders.chunks_mut(task_len).zip((0..).step_by(task_len)), |(own_slots, first)| {
        for (slot, row) in own_slots.iter_mut().zip(first..) {
            keys.get(row + PREFETCH_ROWS).inspect(|&&ahead| prefetch(&slots[home(ahead)]));
            let takes_part = ids.map_or(keys[row] != K::EMPTY, |ids| ids[row] == NONE);
            *slot = if takes_part { enter(row as u32) } else { NONE };
        }
    });
    let tasks = leaders.chunks_mut(task_len).zip(is_leader.chunks_mut(task_len)).zip((0..).step_by(task_len));
    team.run(tasks, |((leaders, flags), first)| {
        for ((leader, flag), row) in leaders.iter_mut().zip(flags).zip(first..) {
            let winner = slots.get(*leader as usize).map(|slot| slot.load(Relaxed));
            (*leader, *flag) = (winner.unwrap_or(row), u8::from(winner == Some(row)));
        }
    });
    Ok(())
}
