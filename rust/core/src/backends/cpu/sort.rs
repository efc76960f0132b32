//! A stable radix sort, eight bits of the key a pass.
//!
//! Rows that do not fit the cache are first split by their highest bits. One thread then sorts each part by the lower
//! bits, within its cache. Rows that are in order already are only copied.

use std::mem;
use std::ops::BitOr;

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
    let (keys, task) = (input.0, team.task_len(input.0.len()));
    let ascend_from =
        |first: usize| Ok(keys[first..keys.len().min(first + task + 1)].is_sorted_by_key(|key| key.bits()));
    if !team.try_map((0..keys.len()).step_by(task), ascend_from)?.contains(&false) {
        copy(team, input, out);
        return Ok(());
    }
    let varying_in = |part: &[K]| Ok(part.iter().fold(0, |varying, key| varying | key.bits() ^ keys[0].bits()));
    let varying = team.try_map(keys.chunks(task), varying_in)?.into_iter().fold(0, BitOr::bitor);
    if team.size() == 1 && size_of_val(input.0) + size_of_val(input.1) <= cache_bytes {
        copy(team, input, (out.0, out.1));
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

fn copy<K: Key, V: Word>(team: Team, from: Columns<K, V>, to: ColumnsMut<K, V>) {
    let task = team.task_len(from.0.len());
    let (keys, values) =
        (to.0.chunks_mut(task).zip(from.0.chunks(task)), to.1.chunks_mut(task).zip(from.1.chunks(task)));
    team.run(keys.zip(values), |((to_keys, keys), (to_values, values))| {
        to_keys.copy_from_slice(keys);
        to_values.copy_from_slice(values);
    });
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
        copy(team, (sorted.0, sorted.1), other);
    }
    Ok(())
}

/// Each thread counts, and then moves, a share of the rows. Returns how many have each digit.
fn pass<K: Key, V: Word>(
    team: Team,
    (keys, values): Columns<K, V>,
    mut out: ColumnsMut<K, V>,
    shift: u32,
) -> [usize; DIGITS] {
    let digit = |key: &K| (key.bits() >> shift) as usize % DIGITS;
    let share = keys.len().div_ceil(team.size());
    let mut counts = vec![[0; DIGITS]; keys.len().div_ceil(share)];
    team.run(keys.chunks(share).zip(&mut counts), |(keys, counts)| keys.iter().for_each(|key| counts[digit(key)] += 1));

    let mut places: Vec<Vec<_>> = counts.iter().map(|_| Vec::with_capacity(DIGITS)).collect();
    for digit in 0..DIGITS {
        for (places, counts) in places.iter_mut().zip(&counts) {
            let run = out.0.split_off_mut(..counts[digit]).zip(out.1.split_off_mut(..counts[digit]));
            places.extend(run.map(|(keys, values)| keys.iter_mut().zip(values)));
        }
    }
    team.run(keys.chunks(share).zip(values.chunks(share)).zip(places), |((keys, values), mut places)| {
        for (key, value) in keys.iter().zip(values) {
            let place = places[digit(key)].next().expect("every row was counted");
            (*place.0, *place.1) = (*key, *value);
        }
    });
    std::array::from_fn(|digit| counts.iter().map(|counts| counts[digit]).sum())
}

#[test]
fn one_descent_anywhere_is_sorted() {
    const ROWS: usize = 96;
    for descent in 0..ROWS {
        let keys = Vec::from_iter((0..ROWS).map(|row| ((row + ROWS - descent) % ROWS / 2 * 300) as u32));
        let values = Vec::from_iter(0..ROWS as u64);
        let mut expected = Vec::from_iter(keys.iter().copied().zip(values.iter().copied()));
        expected.sort();
        for threads in [1, 3] {
            let (mut sorted_keys, mut sorted_values) = (vec![0; ROWS], vec![0; ROWS]);
            sort(Team::new(threads), 1 << 20, (&keys, &values), (&mut sorted_keys, &mut sorted_values)).unwrap();
            assert!(sorted_keys.into_iter().zip(sorted_values).eq(expected.iter().copied()), "at row {descent}");
        }
    }
}
