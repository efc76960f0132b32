//! Seeded keys of the kinds that users bring, and that have broken other tables.

use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

pub fn run_seed() -> u64 {
    std::env::var("JCUHASH_TEST_SEED").map_or(0, |seed| seed.parse().unwrap())
}

pub fn random(test_seed: u64) -> SmallRng {
    SmallRng::seed_from_u64(run_seed() << 32 ^ test_seed)
}

/// All ones in the low `width` bytes.
pub fn ones(width: u32) -> u64 {
    u64::MAX.checked_shr(64 - 8 * width).unwrap_or(0)
}

/// A different key for each index below 2^32. Index 0 gives the key of all ones, and index 1 the key 0.
pub fn key(index: u64, width: u32) -> u64 {
    let odd = 0x9e37_79b9_7f4a_7c15u64;
    match index.wrapping_sub(1).wrapping_mul(odd) & ones(width) {
        _ if index == 0 => ones(width),
        key if key == ones(width) => odd.wrapping_neg() & ones(width),
        key => key,
    }
}

pub fn distinct(indices: std::ops::Range<u64>, width: u32) -> Vec<u64> {
    indices.map(|index| key(index, width)).collect()
}

/// `rows` keys drawn evenly from `kinds`.
pub fn uniform(random: &mut SmallRng, rows: u64, kinds: u64, width: u32) -> Vec<u64> {
    (0..rows).map(|_| key(random.random_range(0..kinds.max(1)), width)).collect()
}

/// `rows` keys among `kinds`, the one of rank r about 1/r as often as the first.
pub fn zipf(random: &mut SmallRng, rows: u64, kinds: u64, width: u32) -> Vec<u64> {
    (0..rows).map(|_| key((kinds as f64).powf(random.random()) as u64 - 1, width)).collect()
}

/// As many rows, in which each of the first comes 1 to 80 times in a row.
pub fn in_runs<T: Clone>(rows: Vec<T>, random: &mut SmallRng) -> Vec<T> {
    let len = rows.len();
    rows.into_iter().flat_map(|row| std::iter::repeat_n(row, random.random_range(1..=80))).take(len).collect()
}

/// Up to `most` keys among about as many: distinct, with one duplicate, with many, in runs, or all the same.
pub fn any_batch(random: &mut SmallRng, most: u64, width: u32) -> Vec<u64> {
    let rows = if random.random_ratio(1, 4) { random.random_range(0..40) } else { random.random_range(1..=most) };
    let first = if random.random() { 0 } else { random.random_range(0..most) };
    let mut keys = distinct(first..first + rows, width);
    match random.random_range(0..8) {
        0 if rows > 0 => keys.push(keys[random.random_range(0..keys.len())]),
        1 => keys = uniform(random, rows, 2 * most, width),
        2 => keys = uniform(random, rows, rows / 50, width),
        3 => keys = zipf(random, rows, most, width),
        4 => keys.fill(key(first, width)),
        5 => keys = in_runs(uniform(random, rows, most, width), random),
        _ => {}
    }
    keys
}

/// Keys and queries as CUDPP tests its tables, with the space usage for each: every average multiplicity from 1 to
/// 2048, then Zipf keys and a single key; 1.05 to 2 slots a key; 0 to 100% absent queries.
pub fn cudpp_cases(random: &mut SmallRng) -> Vec<(Vec<u64>, Vec<u64>, f32)> {
    let case = |case: u64| {
        let rows = [9000, 23_000][case as usize % 2] + case;
        let keys = match case {
            0 | 1 => distinct(0..rows, 4),
            2..=12 => uniform(random, rows, rows >> (case - 1), 4),
            13 => zipf(random, rows, rows, 4),
            _ => vec![key(case - 14, 4); rows as usize],
        };
        let query = |row| match random.random_ratio(case as u32 % 5, 4) {
            true => key(rows + row, 4),
            false => keys[random.random_range(0..keys.len())],
        };
        let queries = (0..4000).map(query).collect();
        (keys, queries, [1.05, 1.15, 1.25, 1.5, 2.0, 1.05][case as usize % 6])
    };
    (0..16).map(case).collect()
}
