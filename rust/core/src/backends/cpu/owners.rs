//! Deals rows to the threads that own their groups, so that no two threads write to one group.

use bytemuck::Pod;

use super::BLOCK_ROWS;
use super::team::Team;
use crate::memory::host::Scratch;

/// There are 2 to this power owners: more than threads, so that a heavy group holds up few others.
const OWNER_BITS: u32 = 6;
const OWNERS: usize = 1 << OWNER_BITS;
/// An owner has runs of 2 to this power groups, so that no two write to one cache line.
const RUN_BITS: u32 = 5;
/// A thread sorts this many rows by owner at a time, which stay in its cache.
const SORTED_ROWS: usize = 1 << 16;

fn owner(id: u32) -> usize {
    ((id >> RUN_BITS).wrapping_mul(0x9e37_79b1) >> (32 - OWNER_BITS)) as usize
}

/// Calls `work` with each block of ids and the values that `load` gives for the rows from a number on.
#[inline(always)]
pub fn in_blocks<T: Pod>(
    ids: &[u32],
    first: usize,
    load: impl Fn(usize, &mut [T]),
    mut work: impl FnMut(&[u32], &[T]),
) {
    let mut values = [T::zeroed(); BLOCK_ROWS];
    for (ids, first) in ids.chunks(BLOCK_ROWS).zip((first..).step_by(BLOCK_ROWS)) {
        load(first, &mut values[..ids.len()]);
        work(ids, &values[..ids.len()]);
    }
}

/// As [`in_blocks`], on several threads. All rows of a group come in order, and never on two threads at once. It cannot
/// fail: without memory to sort in, one thread does it all.
pub fn by_owner<T: Pod + Send + Sync>(
    team: Team,
    ids: &[u32],
    load: impl Fn(usize, &mut [T]) + Sync,
    work: impl Fn(&[u32], &[T]) + Sync,
) {
    let share = ids.len().div_ceil(team.size()).min(SORTED_ROWS);
    let room =
        (team.size() > 1).then(|| Scratch::new(share * team.size()).ok().zip(Scratch::new(share * team.size()).ok()));
    let Some((mut sorted_ids, mut sorted_values)) = room.flatten() else { return in_blocks(ids, 0, load, work) };
    for (ids, first) in ids.chunks(share * team.size()).zip((0..).step_by(share * team.size())) {
        // For each share of the rows, where each owner's end in it.
        let mut ends = vec![[0; OWNERS]; ids.len().div_ceil(share)];
        let places = sorted_ids.chunks_mut(share).zip(sorted_values.chunks_mut(share)).zip(&mut ends);
        team.run(
            ids.chunks(share).zip((first..).step_by(share)).zip(places),
            |((ids, first), ((to_ids, to_values), ends))| {
                let mut next = [0; OWNERS];
                ids.iter().for_each(|&id| next[owner(id)] += 1);
                next.iter_mut().fold(0, |before, count| before + std::mem::replace(count, before));
                in_blocks(ids, first, &load, |ids, values| {
                    for (&id, &value) in ids.iter().zip(values) {
                        let at = &mut next[owner(id)];
                        (to_ids[*at], to_values[*at]) = (id, value);
                        *at += 1;
                    }
                });
                *ends = next;
            },
        );
        let (sorted_ids, sorted_values) = (&*sorted_ids, &*sorted_values);
        team.run(0..OWNERS, |owner| {
            for (ends, first) in ends.iter().zip((0..).step_by(share)) {
                let own = first + owner.checked_sub(1).map_or(0, |before| ends[before])..first + ends[owner];
                work(&sorted_ids[own.clone()], &sorted_values[own]);
            }
        });
    }
}
