//! The user's time at each stamp.

use std::collections::VecDeque;

/// A clock may know so many times more than twice its ids.
const SPARE_TIMES: u64 = 1024;

#[derive(Clone)]
pub struct Clock {
    /// Each time at which keys may have been used, with the first stamp from then. Both ascend. The last is the time now.
    periods: VecDeque<(u64, i64)>,
}

impl Default for Clock {
    fn default() -> Clock {
        Clock { periods: [(0, i64::MIN)].into() }
    }
}

impl Clock {
    /// `None` unless the stamps start at 0, and both they and the times ascend.
    pub fn of(periods: Vec<(u64, i64)>) -> Option<Clock> {
        let ascends = periods.is_sorted_by(|earlier, later| earlier.0 < later.0 && earlier.1 < later.1);
        (ascends && periods.first()?.0 == 0).then(|| Clock { periods: periods.into() })
    }

    /// The first stamp of each period, and its time.
    pub fn periods(&self) -> impl Iterator<Item = (u64, i64)> {
        self.periods.iter().copied()
    }

    /// An earlier time is ignored.
    pub fn advance(&mut self, next_stamp: u64, now: i64) {
        match self.periods.back_mut().expect("it knows the time now") {
            (_, time) if now <= *time => {}
            (first, time) if *first == next_stamp => *time = now,
            _ => self.periods.push_back((next_stamp, now)),
        }
    }

    /// `None` if that time has not come yet.
    pub fn first_stamp_from(&self, time: i64) -> Option<u64> {
        self.periods.get(self.periods.partition_point(|period| period.1 < time)).map(|period| period.0)
    }

    /// For when no id has a stamp below this one.
    pub fn forget_before(&mut self, stamp: u64) {
        self.periods.drain(..self.period_of(stamp));
        self.periods[0].0 = 0;
    }

    pub fn is_long_for(&self, ids: u64) -> bool {
        self.periods.len() as u64 > 2 * ids + SPARE_TIMES
    }

    /// Forgets the times that none of these stamps has, but for the time now.
    pub fn keep_only(&mut self, stamps: &[u64]) {
        let mut is_needed = vec![false; self.periods.len()];
        stamps.iter().chain(&[u64::MAX]).for_each(|&stamp| is_needed[self.period_of(stamp)] = true);
        let mut is_needed = is_needed.into_iter();
        self.periods.retain(|_| is_needed.next() == Some(true));
        self.periods[0].0 = 0;
    }

    fn period_of(&self, stamp: u64) -> usize {
        self.periods.partition_point(|period| period.0 <= stamp) - 1
    }
}
