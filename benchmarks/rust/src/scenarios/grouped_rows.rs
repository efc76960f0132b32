//! Rows of a key and an amount, as a program would group them, and the checks of what the containers make of them.
//! They are made and checked on the host, so that both back ends and the peers in `peers/` get the same rows.

use std::fmt;

use jcuhash::{Column, Device};
use rayon::prelude::*;

use crate::Result;

/// Multiplying a group's number by this odd number scatters it into a key. Multiplying by the inverse undoes that.
const SCATTER: u32 = 2_654_435_761;
const UNSCATTER: u32 = 244_002_641;
const _: () = assert!(SCATTER.wrapping_mul(UNSCATTER) == 1);
/// Amounts are multiples of one over this. Their sums are then exact in any order, up to a billion rows.
const STEPS_PER_UNIT: u64 = 1 << 16;

/// How each row gets its group, numbered from 1.
#[derive(Clone, Copy)]
pub enum Groups {
    /// Each row has its own.
    Distinct,
    /// Drawn from this many, all equally likely.
    Uniform(u64),
    /// Drawn from this many, by Zipf's law with exponent 1.
    Zipf(u64),
}

impl Groups {
    /// With no more groups than rows, for a shrunken run.
    pub fn within(self, rows: u64) -> Groups {
        match self {
            Groups::Distinct => self,
            Groups::Uniform(groups) => Groups::Uniform(groups.min(rows)),
            Groups::Zipf(groups) => Groups::Zipf(groups.min(rows)),
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Groups::Distinct => "distinct",
            Groups::Uniform(_) => "uniform",
            Groups::Zipf(_) => "zipf",
        }
    }
}

/// A group's text is its number in decimal, with zeros in front to make up this many bytes.
#[derive(Clone, Copy)]
pub enum Lengths {
    All(u64),
    /// From 1 on, by turns.
    UpTo(u64),
}

impl Lengths {
    pub fn mean(self) -> u64 {
        match self {
            Lengths::All(bytes) => bytes,
            Lengths::UpTo(most) => most / 2,
        }
    }

    fn of(self, group: usize) -> usize {
        let digits = group.checked_ilog10().unwrap_or(0) as usize + 1;
        digits.max(match self {
            Lengths::All(bytes) => bytes as usize,
            Lengths::UpTo(most) => 1 + group % most as usize,
        })
    }
}

impl fmt::Display for Lengths {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Lengths::All(bytes) => bytes.fmt(f),
            Lengths::UpTo(most) => write!(f, "1 to {most}"),
        }
    }
}

pub struct GroupedRows {
    pub draw: Groups,
    pub keys: Vec<i32>,
    /// Uniform, above 0 and up to 100.
    pub amounts: Vec<f64>,
    /// How many groups the rows are drawn from. Some may have no row.
    pub groups: u64,
}

/// What a map should hold, by group number. A group without rows has 0.
pub struct Expected(Vec<f64>);

/// SplitMix64.
fn random_bits(row: usize) -> u64 {
    let mut bits = (row as u64 + 1).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    bits = (bits ^ (bits >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    bits = (bits ^ (bits >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
    bits ^ (bits >> 31)
}

fn group_of(key: i32) -> usize {
    key.cast_unsigned().wrapping_mul(UNSCATTER) as usize
}

impl GroupedRows {
    pub fn new(rows: u64, draw: Groups) -> GroupedRows {
        let groups = match draw {
            Groups::Distinct => rows,
            Groups::Uniform(groups) | Groups::Zipf(groups) => groups,
        };
        let log_range = (groups as f64 + 1.0).ln();
        let key = |row: usize| {
            let high_bits = random_bits(row) >> 32;
            let group = match draw {
                Groups::Distinct => row as u32 + 1,
                Groups::Uniform(_) => ((high_bits * groups) >> 32) as u32 + 1,
                Groups::Zipf(_) => (high_bits as f64 / 2f64.powi(32) * log_range).exp() as u32,
            };
            group.wrapping_mul(SCATTER).cast_signed()
        };
        let amount = |row| {
            let steps = (u64::from(random_bits(row) as u32) * 100 * STEPS_PER_UNIT) >> 32;
            (steps + 1) as f64 / STEPS_PER_UNIT as f64
        };
        let all = || (0..rows as usize).into_par_iter();
        GroupedRows { draw, keys: all().map(key).collect(), amounts: all().map(amount).collect(), groups }
    }

    /// Each row's group as text: the offsets and the bytes.
    pub fn text(&self, lengths: Lengths) -> (Vec<i32>, Vec<u8>) {
        const PART_ROWS: usize = 1 << 16;
        let mut offsets: Vec<i32> =
            [0].into_par_iter().chain(self.keys.par_iter().map(|&key| lengths.of(group_of(key)) as i32)).collect();
        (1..offsets.len()).for_each(|row| offsets[row] += offsets[row - 1]);
        let mut bytes = vec![0; offsets[self.keys.len()] as usize];
        let (mut rest, mut parts) = (&mut bytes[..], Vec::new());
        for (keys, from) in self.keys.chunks(PART_ROWS).zip((0..).step_by(PART_ROWS)) {
            parts.push((
                keys,
                rest.split_off_mut(..(offsets[from + keys.len()] - offsets[from]) as usize).expect("it fits"),
            ));
        }
        parts.into_par_iter().for_each(|(keys, mut part)| {
            for mut group in keys.iter().copied().map(group_of) {
                for byte in part.split_off_mut(..lengths.of(group)).expect("it fits").iter_mut().rev() {
                    (*byte, group) = (b'0' + (group % 10) as u8, group / 10);
                }
            }
        });
        (offsets, bytes)
    }

    /// Moves one row in `share`, by chance, to group 0, which stands for null. Returns which.
    pub fn make_null(&mut self, share: u64) -> Vec<bool> {
        let make = |(row, key): (usize, &mut i32)| {
            let is_null = random_bits(!row >> 1).is_multiple_of(share);
            *key = if is_null { 0 } else { *key };
            is_null
        };
        self.keys.par_iter_mut().enumerate().map(make).collect()
    }

    /// Copies the rows to the device, as batches of keys and amounts.
    pub fn batches_on(&self, device: &Device, batch_rows: u64) -> Result<Vec<(Column<i32>, Column<f64>)>> {
        let batches = self.keys.chunks(batch_rows as usize).zip(self.amounts.chunks(batch_rows as usize));
        let copy = |(keys, amounts)| Ok((Column::from_slice(device, keys)?, Column::from_slice(device, amounts)?));
        batches.map(copy).collect()
    }

    /// Copies the rows to the device, as one batch.
    pub fn on(&self, device: &Device) -> Result<(Column<i32>, Column<f64>)> {
        Ok(self.batches_on(device, self.keys.len() as u64)?.remove(0))
    }

    pub fn sums(&self) -> Expected {
        self.fold(|total, amount| total + amount)
    }

    pub fn last_amounts(&self) -> Expected {
        self.fold(|_, amount| amount)
    }

    /// Each thread reads all the rows in order, and combines those of its own range of groups.
    fn fold(&self, combine: impl Fn(f64, f64) -> f64 + Sync) -> Expected {
        /// Fewer groups than this fit in a core's cache, where one thread is faster than several.
        const MIN_SHARE: usize = 1 << 17;
        let mut by_group = vec![0.0; self.groups as usize + 1];
        let share = by_group.len().div_ceil(rayon::current_num_threads()).max(MIN_SHARE);
        by_group.par_chunks_mut(share).enumerate().for_each(|(part, own)| {
            for (&key, &amount) in self.keys.iter().zip(&self.amounts) {
                if let Some(value) = own.get_mut(group_of(key).wrapping_sub(part * share)) {
                    *value = combine(*value, amount);
                }
            }
        });
        Expected(by_group)
    }

    /// Counts the rows whose id is not their key's number in order of first appearance.
    pub fn count_wrong_ids(&self, ids: &[i32]) -> u64 {
        let (mut by_group, mut next) = (vec![-1; self.groups as usize + 1], 0);
        let is_wrong = |&(&key, &id): &(&i32, &i32)| {
            let right = &mut by_group[group_of(key)];
            if *right < 0 {
                (*right, next) = (next, next + 1);
            }
            id != *right
        };
        self.keys.iter().zip(ids).filter(is_wrong).count() as u64
    }
}

impl Expected {
    /// How many groups have rows.
    pub fn keys(&self) -> u64 {
        self.0.par_iter().filter(|&&value| value != 0.0).count() as u64
    }

    /// Counts the entries that are wrong or missing. An entry that stands in for another counts too.
    pub fn count_wrong(&self, (keys, values): &(Column<i32>, Column<f64>)) -> Result<u64> {
        let (keys, values) = rayon::join(|| keys.to_vec(), || values.to_vec());
        let (keys, values) = (keys?, values?);
        let is_wrong = |&(&key, value): &(&i32, &f64)| *value == 0.0 || self.0.get(group_of(key)) != Some(value);
        let wrong = keys.par_iter().zip(&values).filter(is_wrong).count() as u64;
        // Equal sums of random bits show that the two sides have the same groups, each once.
        let present = self.0.par_iter().enumerate().filter(|&(_, &value)| value != 0.0).map(|(group, _)| group);
        let right_sum = present.map(random_bits).reduce(|| 0, u64::wrapping_add);
        let sum = keys.par_iter().map(|&key| random_bits(group_of(key))).reduce(|| 0, u64::wrapping_add);
        Ok(wrong + u64::from(sum != right_sum))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_checks_notice_a_wrong_missing_or_repeated_answer() {
        let [a, b] = [1, 2].map(|group: u32| group.wrapping_mul(SCATTER).cast_signed());
        let rows =
            GroupedRows { draw: Groups::Uniform(3), keys: vec![b, a, b], amounts: vec![1.0, 2.0, 4.0], groups: 3 };
        let passes = |keys: &[i32], values: &[f64]| {
            let cpu = &Device::cpu();
            let entries = (Column::from_slice(cpu, keys).unwrap(), Column::from_slice(cpu, values).unwrap());
            rows.sums().count_wrong(&entries).unwrap() == 0
        };
        assert!(passes(&[a, b], &[2.0, 5.0]));
        assert!(!passes(&[a, b], &[2.0, 4.0]) && !passes(&[a], &[2.0]) && !passes(&[a, a], &[2.0, 2.0]));
        assert_eq!([[0, 1, 0], [1, 0, 1]].map(|ids| rows.count_wrong_ids(&ids)), [0, 3]);
    }
}
