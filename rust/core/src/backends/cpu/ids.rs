//! Giving ids to codes, a block of rows at a time. See the note on safety in the parent module.
//!
//! A first round reads each code's home, with no branch on what it finds. A second one searches for the rest. Several
//! threads only look up: then one thread alone gives the new codes their ids.

use std::hint::select_unpredictable;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicU64};

use super::keys::mix;
use super::plain::Numbers;
use super::simd::prefetch;
use super::slices::{elements, elements_mut};
use super::word::Key;
use super::{BLOCK_ROWS, CpuBackend, with_width};
use crate::error::Result;
use crate::layout::seed::random_seed;
use crate::memory::{Array, Lifetime, Span};
use crate::passes::{self, Backend, IdIndex, IdPasses};

const NO_ID: u32 = u32::MAX;
/// How many rows ahead a home is prefetched.
const PREFETCH_HOMES: usize = 32;

trait Index: Copy + Sync {
    /// Whether a code that is not at its home may be elsewhere.
    const SEARCHES: bool;

    fn home<C: Key>(self, code: C) -> usize;

    fn prefetch(self, home: usize);

    /// [`NO_ID`] if the code is not there.
    fn id_at_home(self, code: u64, home: usize) -> u32;

    /// Where the code's id lies, or would.
    fn search(self, code: u64, home: usize) -> usize;

    fn id(self, at: usize) -> u32;

    fn set(self, at: usize, code: u64, id: u32);
}

#[derive(Clone, Copy)]
struct Places<'a> {
    least: u64,
    ids: &'a [AtomicU32],
}

impl<'a> Places<'a> {
    fn of(passes::Places { least, ids }: passes::Places<'a>) -> Self {
        // SAFETY: during a pass, the index is written only through these atomics.
        Places { least, ids: unsafe { elements(ids) } }
    }
}

impl Index for Places<'_> {
    const SEARCHES: bool = false;

    #[inline(always)]
    fn home<C: Key>(self, code: C) -> usize {
        C::truncate(code.bits().wrapping_sub(self.least)).bits() as usize
    }

    #[inline(always)]
    fn prefetch(self, home: usize) {
        prefetch(self.ids.as_ptr().wrapping_add(home.min(self.ids.len())));
    }

    #[inline(always)]
    fn id_at_home(self, _: u64, home: usize) -> u32 {
        select_unpredictable(home < self.ids.len(), self.id(home.min(self.ids.len() - 1)), NO_ID)
    }

    #[inline(always)]
    fn search(self, _: u64, home: usize) -> usize {
        home
    }

    #[inline(always)]
    fn id(self, at: usize) -> u32 {
        self.ids[at].load(Relaxed)
    }

    #[inline(always)]
    fn set(self, at: usize, _: u64, id: u32) {
        self.ids[at].store(id, Relaxed);
    }
}

#[derive(Clone, Copy)]
struct Slots<'a> {
    seed: u64,
    slots: &'a [[AtomicU64; 2]],
}

impl Index for Slots<'_> {
    const SEARCHES: bool = true;

    #[inline(always)]
    fn home<C: Key>(self, code: C) -> usize {
        let last = self.slots.len() - 1;
        select_unpredictable(code.bits() == u64::MAX, last, scaled_hash(code.bits(), self.seed, last))
    }

    #[inline(always)]
    fn prefetch(self, home: usize) {
        prefetch(self.slots.as_ptr().wrapping_add(home));
    }

    #[inline(always)]
    fn id_at_home(self, code: u64, home: usize) -> u32 {
        select_unpredictable(self.slots[home][0].load(Relaxed) == code, self.id(home), NO_ID)
    }

    #[inline(always)]
    fn search(self, code: u64, mut at: usize) -> usize {
        loop {
            let held = self.slots[at][0].load(Relaxed);
            // One branch for both ends of the search.
            if (held ^ code).min(!held) == 0 {
                return at;
            }
            at = if at + 2 == self.slots.len() { 0 } else { at + 1 };
        }
    }

    #[inline(always)]
    fn id(self, at: usize) -> u32 {
        self.slots[at][1].load(Relaxed) as u32
    }

    #[inline(always)]
    fn set(self, at: usize, code: u64, id: u32) {
        self.slots[at][0].store(code, Relaxed);
        self.slots[at][1].store(id.into(), Relaxed);
    }
}

/// A number below `range`.
#[inline(always)]
pub fn scaled_hash(code: u64, seed: u64, range: usize) -> usize {
    let hash = mix(code ^ seed, 0x9e37_79b9_7f4a_7c15).wrapping_mul(0xd134_2543_de82_ef95);
    ((u128::from(hash) * range as u128) >> 64) as usize
}

/// Evaluates `$body` with `$typed` bound to an [`Index`], and `$code` to the type of codes of this width.
macro_rules! with_index {
    ($index:expr, $width:expr, |$typed:ident, $code:ident| $body:expr) => {
        with_width!($width, $code, match $index {
            IdIndex::Places(places) => {
                let $typed = Places::of(places);
                $body
            }
            IdIndex::Slots { seed, slots } => {
                // SAFETY: during a pass, the index is written only through these atomics.
                let $typed = Slots { seed, slots: unsafe { elements(slots) } };
                $body
            }
        }; 4 u32, 8 u64)
    };
}

/// Calls `visit` with the place of each of up to [`BLOCK_ROWS`] codes among them, the code, and its prefetched home.
#[inline(always)]
fn visit_homes<C: Key>(index: impl Index, codes: &[C], mut visit: impl FnMut(usize, u64, usize)) {
    let mut homes = [0; BLOCK_ROWS + PREFETCH_HOMES];
    homes.iter_mut().zip(codes).for_each(|(home, &code)| *home = index.home(code));
    homes[..codes.len().min(PREFETCH_HOMES)].iter().for_each(|&home| index.prefetch(home));
    for (at, ((&code, &home), &ahead)) in codes.iter().zip(&homes).zip(&homes[PREFETCH_HOMES..]).enumerate() {
        index.prefetch(ahead);
        visit(at, code.bits(), home);
    }
}

fn read_homes<C: Key>(index: impl Index, codes: &[C], ids: &mut [u32]) {
    visit_homes(index, codes, |at, code, home| ids[at] = index.id_at_home(code, home));
}

/// Searches for each code of a block that has no id yet. `unknown` gets its row in the block, the code, and where its id
/// would lie, and gives the row's id.
#[inline(always)]
fn search_the_rest<C: Key>(
    index: impl Index,
    codes: &[C],
    ids: &mut [u32],
    mut unknown: impl FnMut(usize, u64, usize) -> u32,
) {
    if ids.iter().fold(0, |bits, id| bits | id).cast_signed() >= 0 {
        return;
    }
    let (mut rows, mut open_codes, mut len) = ([0u16; BLOCK_ROWS], [C::EMPTY; BLOCK_ROWS], 0);
    for (row, (&id, &code)) in ids.iter().zip(codes).enumerate() {
        (rows[len % BLOCK_ROWS], open_codes[len % BLOCK_ROWS]) = (row as u16, code);
        len += usize::from(id == NO_ID);
    }
    visit_homes(index, &open_codes[..len], |at, code, home| {
        let (row, place) = (usize::from(rows[at]), index.search(code, home));
        ids[row] = match index.id(place) {
            NO_ID => unknown(row, code, place),
            id => id,
        };
    });
}

impl CpuBackend {
    fn find_in<I: Index, C: Key>(&self, index: I, codes: &[C], ids: Span) -> Result<()> {
        self.in_blocks(ids, |first, part: &mut [u32]| {
            for (ids, codes) in part.chunks_mut(BLOCK_ROWS).zip(codes[first..].chunks(BLOCK_ROWS)) {
                read_homes(index, &codes[..ids.len()], ids);
                if I::SEARCHES {
                    search_the_rest(index, codes, ids, |_, _, _| NO_ID);
                }
            }
        })
    }

    fn number_in<C: Key>(
        &self,
        index: impl Index,
        codes: &[C],
        first_id: u32,
        ids: Span,
        new_rows: &mut [u32],
    ) -> Result<Option<u64>> {
        let is_alone = self.team(ids.len()).size() == 1;
        if !is_alone {
            self.find_in(index, codes, ids)?;
        }
        // SAFETY: the ids are this call's output.
        let blocks = unsafe { elements_mut::<u32>(ids) }.chunks_mut(BLOCK_ROWS).zip(codes.chunks(BLOCK_ROWS));
        let (mut new, mut has_room) = (0, true);
        for ((ids, codes), first) in blocks.zip((0..).step_by(BLOCK_ROWS)) {
            if is_alone {
                read_homes(index, codes, ids);
            }
            search_the_rest(index, codes, ids, |row, code, place| {
                let Some(new_row) = new_rows.get_mut(new) else {
                    has_room = false;
                    return NO_ID;
                };
                let id = first_id + new as u32;
                index.set(place, code, id);
                (*new_row, new) = ((first + row) as u32, new + 1);
                id
            });
            if !has_room {
                return Ok(None);
            }
        }
        Ok(Some(new as u64))
    }

    fn enter_in<I: Index, C: Key>(&self, index: I, codes: &[C]) -> Result<()> {
        // Threads that searched at once could take the same slot.
        let team = self.team(if I::SEARCHES { 1 } else { codes.len() as u64 });
        let task = team.task_len(codes.len());
        team.run(codes.chunks(task).zip((0..).step_by(task)), |(codes, first)| {
            for (codes, first) in codes.chunks(BLOCK_ROWS).zip((first..).step_by(BLOCK_ROWS)) {
                let enter = |at, code, home| index.set(index.search(code, home), code, (first + at) as u32);
                visit_homes(index, codes, enter);
            }
        });
        Ok(())
    }

    fn number_runs_of<C: Key>(&self, codes: &[C], first_id: u32, ids: &mut [u32]) -> Result<Array> {
        let starts_run = |row: usize| row == 0 || codes[row] != codes[row - 1];
        let team = self.team(codes.len() as u64);
        let task = team.task_len(codes.len());
        let counts = team.try_map((0..codes.len()).step_by(task), |first| {
            let own = &codes[first..codes.len().min(first + task)];
            let changes = own.iter().zip(&own[1..]).map(|(before, each)| u64::from(before != each));
            Ok(u64::from(starts_run(first)) + changes.sum::<u64>())
        })?;
        let starts = (self as &dyn Backend).array(counts.iter().sum(), 4, Lifetime::Scratch)?;
        let runs_before = counts.iter().scan(0, |sum, count| Some(std::mem::replace(sum, *sum + count)));
        let tasks = ids.chunks_mut(task).zip((0..).step_by(task)).zip(runs_before.zip(&counts));
        team.run(tasks, |((ids, first), (before, &count))| {
            // SAFETY: these starts are this task's alone.
            let (own, mut runs) = (unsafe { elements_mut::<u32>(starts.span().slice(before, count)) }, 0);
            for (id, row) in ids.iter_mut().zip(first..) {
                // A row that starts no run is overwritten by the next that does.
                if let Some(start) = own.get_mut(runs) {
                    *start = row as u32;
                }
                runs += usize::from(starts_run(row));
                *id = first_id + (before as u32 + runs as u32 - 1);
            }
        });
        Ok(starts)
    }
}

impl IdPasses for CpuBackend {
    fn enter_rows(&self, index: IdIndex, codes: Span) -> Result<()> {
        // SAFETY: a call's inputs are live, and do not change.
        with_index!(index, codes.width(), |index, C| self.enter_in::<_, C>(index, unsafe { elements(codes) }))
    }

    fn find_ids(&self, places: passes::Places, codes: Span, ids: Span) -> Result<()> {
        // SAFETY: a call's inputs are live, and do not change.
        with_width!(codes.width(), C, self.find_in::<_, C>(Places::of(places), unsafe { elements(codes) }, ids); 4 u32, 8 u64)
    }

    fn number_codes(
        &self,
        index: IdIndex,
        codes: Span,
        first_id: u64,
        ids: Span,
        new_rows: Span,
    ) -> Result<Option<u64>> {
        with_index!(index, codes.width(), |index, C| {
            // SAFETY: the codes do not change, and the list is this call's output.
            let (codes, new_rows) = unsafe { (elements::<C>(codes), elements_mut(new_rows)) };
            self.number_in(index, codes, first_id as u32, ids, new_rows)
        })
    }

    fn number_few(&self, codes: Span, first_id: u64, ids: Span, first_rows: Span) -> Result<u64> {
        // SAFETY: the ids and the list are this call's outputs.
        let (ids, first_rows) = unsafe { (elements_mut::<u32>(ids), elements_mut::<u32>(first_rows)) };
        if !ids.contains(&NO_ID) {
            return Ok(0);
        }
        // Each slot has the first row of a code.
        let (codes, seed, mut slots, mut new) = (Numbers::of(codes), random_seed(), vec![u16::MAX; 4 * ids.len()], 0);
        for row in 0..ids.len() {
            if ids[row] != NO_ID {
                continue;
            }
            let code = codes.get(row as u64);
            let mut at = scaled_hash(code, seed, slots.len());
            while slots[at] != u16::MAX && codes.get(slots[at].into()) != code {
                at = (at + 1) % slots.len();
            }
            if slots[at] == u16::MAX {
                (slots[at], ids[row], first_rows[new]) = (row as u16, first_id as u32 + new as u32, row as u32);
                new += 1;
            }
            ids[row] = ids[usize::from(slots[at])];
        }
        Ok(new as u64)
    }

    fn number_runs(&self, codes: Span, first_id: u64, ids: Span) -> Result<Array> {
        with_width!(codes.width(), C, {
            // SAFETY: the codes do not change, and the ids are this call's output.
            let (codes, ids) = unsafe { (elements::<C>(codes), elements_mut(ids)) };
            self.number_runs_of(codes, first_id as u32, ids)
        }; 4 u32, 8 u64)
    }
}
