//! A stable radix sort.
//!
//! Rows that do not fit the cache are first split by their highest bits. One thread then sorts each part by the lower
//! bits, within its cache. Rows that are in order already are only copied.

use std::ops::BitOr;
use std::{mem, slice};

use super::simd::prefetch;
use super::team::Team;
use super::word::{Key, Word};
use crate::error::Result;
use crate::memory::host::Scratch;

/// The bits by which rows are first split.
const SPLIT_BITS: u32 = 8;
/// The most bits that a later pass takes.
const MOST_DIGIT_BITS: u32 = 13;
/// How far ahead of a digit's next place the output is prefetched.
const PREFETCH_ROWS: usize = 16;

/// Keys, and as many values.
type Columns<'a, K, V> = (&'a [K], &'a [V]);
type ColumnsMut<'a, K, V> = (&'a mut [K], &'a mut [V]);

/// The bits of a key that one pass orders by.
#[derive(Clone, Copy)]
struct Digit {
    shift: u32,
    bits: u32,
}

impl Digit {
    fn of(self, key: impl Key) -> usize {
        (key.bits() >> self.shift) as usize & ((1 << self.bits) - 1)
    }
}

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
    let top = Digit { shift: (varying.ilog2() + 1).saturating_sub(SPLIT_BITS), bits: SPLIT_BITS };
    let (lengths, lower_bits) = (pass(team, input, (out.0, out.1), top), varying & ((1 << top.shift) - 1));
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
    // A thread has several rows for each value of a digit.
    let most_bits = (rows.0.len() / team.size() / 4).max(16).ilog2().min(MOST_DIGIT_BITS);
    let (mut spare_keys, mut spare_values) = (Scratch::<K>::new(rows.0.len())?, Scratch::<V>::new(rows.0.len())?);
    let (mut sorted, mut other, mut is_in_spare) = (rows, (&mut *spare_keys, &mut *spare_values), false);
    while varying != 0 {
        let shift = varying.trailing_zeros();
        let left = varying.ilog2() + 1 - shift;
        let bits = left.div_ceil(left.div_ceil(most_bits));
        pass(team, (sorted.0, sorted.1), (other.0, other.1), Digit { shift, bits });
        mem::swap(&mut sorted, &mut other);
        is_in_spare = !is_in_spare;
        varying &= !(((1 << bits) - 1) << shift);
    }
    if is_in_spare {
        copy(team, (sorted.0, sorted.1), other);
    }
    Ok(())
}

/// Each thread counts, and then moves, a share of the rows. Returns how many have each digit.
fn pass<K: Key, V: Word>(team: Team, (keys, values): Columns<K, V>, out: ColumnsMut<K, V>, digit: Digit) -> Vec<usize> {
    let share = keys.len().div_ceil(team.size());
    let mut cursors = vec![vec![0; 1 << digit.bits]; keys.len().div_ceil(share)];
    team.run(keys.chunks(share).zip(&mut cursors), |(keys, counts)| {
        keys.iter().for_each(|&key| counts[digit.of(key)] += 1)
    });

    let mut end = 0;
    let lay_out = |value: usize| {
        let start = end;
        cursors.iter_mut().for_each(|cursors| end += mem::replace(&mut cursors[value], end));
        end - start
    };
    let lengths = (0..1 << digit.bits).map(lay_out).collect();
    let (out_keys, out_values) = (shared(out.0), shared(out.1));
    team.run(keys.chunks(share).zip(values.chunks(share)).zip(&mut cursors), |((keys, values), cursors)| {
        for (&key, &value) in keys.iter().zip(values) {
            let cursor = &mut cursors[digit.of(key)];
            let at = mem::replace(cursor, *cursor + 1);
            // The processor does not foresee so many streams of writes.
            prefetch(out_keys.as_ptr().wrapping_add(at + PREFETCH_ROWS));
            prefetch(out_values.as_ptr().wrapping_add(at + PREFETCH_ROWS));
            key.store(&out_keys[at]);
            value.store(&out_values[at]);
        }
    });
    lengths
}

fn shared<W: Word>(words: &mut [W]) -> &[W::Atomic] {
    // SAFETY: an atomic has the size and the alignment of its word, and nothing else can reach these meanwhile.
    unsafe { slice::from_raw_parts(words.as_mut_ptr().cast(), words.len()) }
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
