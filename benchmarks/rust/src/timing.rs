//! Clocks, medians and confidence intervals.

use std::time::Instant;

use serde_json::{Value, json};

use crate::{Result, native};

#[derive(Clone, Copy)]
pub struct Timing {
    pub ms: f64,
    pub runs: usize,
}

/// How often a call is timed: `most` times, or until the calls have taken the budget together.
#[derive(Clone, Copy)]
pub struct Repeat {
    pub most: usize,
    pub budget_ms: f64,
    /// Whether an even number of calls is followed by one more.
    pub odd: bool,
}

impl Repeat {
    pub const fn times(most: usize) -> Repeat {
        Repeat { most, budget_ms: f64::INFINITY, odd: false }
    }

    /// The median of the milliseconds that `timed_call` returns.
    pub fn median(self, mut timed_call: impl FnMut() -> Result<f64>) -> Result<Timing> {
        let mut times = Vec::new();
        while (times.len() < self.most && times.iter().sum::<f64>() < self.budget_ms)
            || (self.odd && times.len() % 2 == 0)
        {
            times.push(timed_call()?);
        }
        times.sort_by(f64::total_cmp);
        Ok(Timing { ms: times[times.len() / 2], runs: times.len() })
    }

    /// By CUDA events, for a call that need not wait.
    pub fn on_card(self, call: impl Fn()) -> Result<Timing> {
        self.median(|| {
            native::start_stopwatch();
            call();
            Ok(native::stop_stopwatch())
        })
    }

    /// By the host's clock. Also returns the last call's result; dropping the others' is not timed.
    pub fn on_host<T>(self, mut call: impl FnMut() -> Result<T>) -> Result<(Timing, T)> {
        let mut last = None;
        let timing = self.median(|| {
            last = None;
            let start = Instant::now();
            last = Some(call()?);
            Ok(ms_since(start))
        })?;
        Ok((timing, last.expect("there was a call")))
    }

    /// By the host's clock, after a warm-up, and dropping each result is timed too. Also returns the result of one more
    /// call, for the checks. Only that call is logged.
    pub fn with_drop<T>(self, mut call: impl FnMut() -> Result<T>) -> Result<(Timing, T)> {
        call()?;
        let (timing, ()) = self.on_host(|| call().map(drop))?;
        log::set_max_level(log::LevelFilter::Trace);
        log::trace!(target: "kernels", "a call that took {:.3} ms", timing.ms);
        let last = call();
        log::set_max_level(log::LevelFilter::Off);
        Ok((timing, last?))
    }
}

pub fn ms_since(start: Instant) -> f64 {
    1e3 * start.elapsed().as_secs_f64()
}

/// The 97.5th percentile of Student's t. From 4 degrees of freedom on, its series around the normal's is right to 0.1%.
fn student_t(degrees: usize) -> f64 {
    const FIRST: [f64; 3] = [12.706, 4.303, 3.182];
    const SERIES: [f64; 5] = [1.95996, 2.37227, 2.8225, 2.55585, 1.58953];
    let series = || SERIES.iter().rfold(0.0, |sum, term| sum / degrees as f64 + term);
    FIRST.get(degrees - 1).copied().unwrap_or_else(series)
}

pub fn mean(samples: &[f64]) -> f64 {
    samples.iter().sum::<f64>() / samples.len() as f64
}

/// The mean of two samples or more, and how far its 95% confidence interval reaches to either side.
pub fn estimate(samples: &[f64]) -> Value {
    let (count, mean) = (samples.len() as f64, mean(samples));
    let variance = samples.iter().map(|sample| (sample - mean).powi(2)).sum::<f64>() / (count - 1.0);
    json!({"mean": rounded(mean), "margin_95": rounded(student_t(samples.len() - 1) * (variance / count).sqrt())})
}

/// To five significant digits.
pub fn rounded(number: f64) -> f64 {
    format!("{number:.4e}").parse().expect("it was a number")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_margin_is_t_times_the_standard_error() {
        for (degrees, expected) in [(1, 12.706), (3, 3.182), (4, 2.776), (9, 2.262), (30, 2.042), (1000, 1.962)] {
            assert!((student_t(degrees) / expected - 1.0).abs() < 1e-3, "{degrees}");
        }
        assert_eq!(estimate(&[1.0, 2.0, 3.0, 6.0]), json!({"mean": 3.0, "margin_95": 3.437}));
    }

    #[test]
    fn calls_end_at_their_limit_or_their_budget() {
        for (most, budget_ms, odd, expected) in
            [(5, 99.0, true, (3.0, 5)), (5, 6.0, false, (5.0, 2)), (5, 6.0, true, (4.0, 3))]
        {
            let mut times = [5.0, 1.0, 4.0, 2.0, 3.0].into_iter();
            let timing = Repeat { most, budget_ms, odd }.median(|| Ok(times.next().unwrap())).unwrap();
            assert_eq!((timing.ms, timing.runs), expected);
        }
    }
}
