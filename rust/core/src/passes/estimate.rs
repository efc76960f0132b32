//! What is known about a batch's keys before they are written. A wrong estimate costs time, and never changes a result.

use super::batch::Duplicates;

/// Rows are sampled in runs of this many, which one read brings. `kernels/table/sample.cuh` has the same number.
pub const SAMPLE_RUN: u32 = 8;
/// If its keys come this often on average, a sample holds nearly all keys of its batch.
const SATURATING_REPEATS: u32 = 4;
/// Keys come in runs if at least this share of the sampled rows equal the row before them.
const RUN_SHARE: f64 = 0.75;
/// Keys are unevenly frequent if less than this share of those come again that would if all were equally frequent.
const UNEVEN_SHARE: f64 = 0.7;

/// What some rows from all over a batch showed.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Sample {
    pub rows: u32,
    /// The rows whose key an earlier run had too. Repeats within a run do not count, or else a sorted batch would seem
    /// to have few keys.
    pub repeats: u32,
    /// The keys that came in more than one run.
    pub repeated_keys: u32,
    /// The rows that equal the one before them in their run.
    pub equal_neighbours: u32,
    /// Whether any key came twice, within a run or not.
    pub has_duplicates: bool,
}

impl Sample {
    /// How many rows of a batch are sampled. If each key comes twice, so many have about eight duplicates among them.
    /// The limit lets a kernel keep two counts in one word.
    pub fn rows_for(batch_rows: u64) -> u32 {
        (4 * batch_rows.isqrt()).min(batch_rows).min(u16::MAX.into()) as u32 / SAMPLE_RUN * SAMPLE_RUN
    }

    pub fn seen_keys(self) -> u32 {
        self.rows - self.repeats
    }

    /// Whether it holds nearly all keys of its batch.
    pub fn is_saturated(self) -> bool {
        self.rows > 0 && SATURATING_REPEATS * self.seen_keys() <= self.rows
    }

    /// About how many keys the batch has, if they are equally frequent; infinitely many if none came again. A few heavy
    /// keys among the others hardly change this number.
    pub fn keys(self) -> f64 {
        match self.repeated_keys {
            _ if self.is_saturated() => self.seen_keys().into(),
            0 => f64::INFINITY,
            repeated => f64::from(self.rows).powi(2) / (2.0 * f64::from(repeated)),
        }
    }

    /// Good and Turing's estimate of the keys. It is closer than [`Sample::keys`] once many have come again, and far too low
    /// if some are much more frequent than others.
    pub fn even_keys(self) -> f64 {
        f64::from(self.seen_keys()) * f64::from(self.rows) / f64::from(self.repeats + self.repeated_keys)
    }

    /// Whether the keys that came again came very often.
    pub fn has_heavy_keys(self) -> bool {
        self.repeats > 3 * self.repeated_keys
    }

    /// Whether a batch of `batch_rows` may have more than `most` keys even if [`Sample::keys`] says less, because many
    /// of them are rare.
    pub fn may_hide_keys(self, batch_rows: u64, most: f64) -> bool {
        let (rows, seen, repeated) = (f64::from(self.rows), f64::from(self.seen_keys()), f64::from(self.repeated_keys));
        let seen_once = seen - repeated;
        // How many keys would come again if each were as likely.
        let keys = self.even_keys();
        let mean = rows / keys;
        let repeated_if_even = keys * (1.0 - (-mean).exp() * (1.0 + mean));
        repeated < UNEVEN_SHARE * repeated_if_even && seen_once * batch_rows as f64 / rows > most
    }

    /// Whether equal keys lie side by side, as sorted ones do.
    pub fn has_runs(self) -> bool {
        let neighbours = self.rows / SAMPLE_RUN * (SAMPLE_RUN - 1);
        neighbours > 0 && f64::from(self.equal_neighbours) >= RUN_SHARE * f64::from(neighbours)
    }
}

/// How many of a batch's keys a table lacks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NewKeyCount {
    Exactly(u64),
    AtMost(u64),
    /// To within a few percent of the keys that the table would then have.
    About(u64),
}

/// All that is known about a batch. A write learns more only as far as that pays.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Estimate {
    pub duplicates: Duplicates,
    pub sample: Option<Sample>,
    /// The distinct keys, from a sketch.
    pub sketched_keys: Option<u64>,
    pub new_keys: Option<NewKeyCount>,
    /// Whether the keys crowd into a few of the table's segments.
    pub is_crowded: bool,
}

impl Estimate {
    pub fn with_sample(self, sample: Sample) -> Estimate {
        let duplicates = if sample.has_duplicates { Duplicates::Expected } else { self.duplicates };
        Estimate { duplicates, sample: Some(sample), ..self }
    }

    /// About how many distinct keys the batch has, if it has been sampled or sketched.
    pub fn keys(self) -> Option<f64> {
        self.sketched_keys.map(|keys| keys as f64).or(self.sample.map(Sample::keys))
    }
}
