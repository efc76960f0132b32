//! A stable radix sort, eight bits of the key a pass.
//!
//! Rows that do not fit the cache are first split by their highest bits. One thread then sorts each part by the lower
//! bits, within its cache.

use std::mem;
use std::ops::BitOr;
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::Relaxed;

use super::team::Team;
use super::word::{Key, Word};
use crate::error::Result;
use crate::memory::host::Scratch;

const DIGITS: usize = 256;

/// Keys, and as many values.
type Columns<'a, K, V> = (&'a [K], &'a [V]);
type ColumnsMut<'a, K, V> = (&'a mut [K], &'a mut [V]);

pub fn sort<K: Key, V: Word>(
    team: Team,
    cache_bytes: usize,
    input: Columns<K, V>,
    mut out: ColumnsMut<K, V>,
) -> Result<()> {
    let keys = input.0;
    let varying_in = |part: &[K]| Ok(part.iter().fold(0, |varying, key| varying | key.bits() ^ keys[0].bits()));
    let varying = team.try_map(keys.chunks(team.task_len(keys.len())), varying_in)?.into_iter().fold(0, BitOr::bitor);
    if team.size() == 1 && size_of_val(input.0) + size_of_val(input.1) <= cache_bytes {
        out.0.copy_from_slice(input.0);
        out.1.copy_from_slice(input.1);
        return sort_in_place(team, out, varying);
    }
    let top_shift = (u64::BITS - varying.leading_zeros()).saturating_sub(DIGITS.ilog2());
    let (lengths, lower_bits) = (pass(team, input, (out.0, out.1), top_shift), varying & ((1 << top_shift) - 1));
    let parts = lengths.into_iter().filter_map(|len| out.0.split_off_mut(..len).zip(out.1.split_off_mut(..len)));
    // One thread would hold up the others with a long part.
    let (long, short): (Vec<_>, _) = parts.partition(|part| part.0.len() > keys.len() / team.size() / 2);
    long.into_iter().try_for_each(|part| sort_in_place(team, part, lower_bits))?;
    let alone = Team::new(1);
    team.try_map(short.into_iter(), |part| sort_in_place(alone, part, lower_bits)).map(drop)
}

/// Sorts by the `varying` bits, from the lowest on.
fn sort_in_place<K: Key, V: Word>(team: Team, rows: ColumnsMut<K, V>, mut varying: u64) -> Result<()> {
    if rows.0.len() < 2 || varying == 0 {
        return Ok(());
    }
    let (mut spare_keys, mut spare_values) = (Scratch::<K>::new(rows.0.len())?, Scratch::<V>::new(rows.0.len())?);
    let (mut sorted, mut other, mut is_in_spare) = (rows, (&mut *spare_keys, &mut *spare_values), false);
    while varying != 0 {
        let shift = varying.trailing_zeros();
        pass(team, (sorted.0, sorted.1), (other.0, other.1), shift);
        mem::swap(&mut sorted, &mut other);
        is_in_spare = !is_in_spare;
        varying &= !((DIGITS as u64 - 1) << shift);
    }
    if is_in_spare {
        other.0.copy_from_slice(sorted.0);
        other.1.copy_from_slice(sorted.1);
    }
    Ok(())
}

/// Each thread counts, and then moves, a share of the rows. Returns how many have each digit.
fn pass<K: Key, V: Word>(
    team: Team,
    (keys, values): Columns<K, V>,
    out: ColumnsMut<K, V>,
    shift: u32,
) -> [usize; DIGITS] {
    let digit = move |key: &K| (key.bits() >> shift) as usize % DIGITS;
    let share = keys.len().div_ceil(team.size());
    let mut counts = vec![[0; DIGITS]; keys.len().div_ceil(share)];
    team.run(keys.chunks(share).zip(&mut counts), |(keys, counts)| keys.iter().for_each(|key| counts[digit(key)] += 1));

    let lengths = std::array::from_fn(|digit| counts.iter().map(|counts| counts[digit]).sum());
    // Each count becomes the place of its share's first row with that digit.
    let mut before = 0;
    for digit in 0..DIGITS {
        counts.iter_mut().for_each(|counts| before += mem::replace(&mut counts[digit], before));
    }
    assert!(out.0.len() == keys.len() && out.1.len() == keys.len(), "the output has room for every row");
    let out = (AtomicPtr::new(out.0.as_mut_ptr()), AtomicPtr::new(out.1.as_mut_ptr()));
    team.run(keys.chunks(share).zip(values.chunks(share)).zip(counts), move |((keys, values), mut next)| {
        let (out_keys, out_values) = (out.0.load(Relaxed), out.1.load(Relaxed));
        for (key, value) in keys.iter().zip(values) {
            let at = &mut next[digit(key)];
            // SAFETY: these keys were counted, so each row gets a place of its own in the output.
            unsafe { (*out_keys.add(*at), *out_values.add(*at)) = (*key, *value) };
            *at += 1;
        }
    });
    lengths
}
