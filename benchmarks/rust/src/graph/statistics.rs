//! Means with their confidence intervals.

/// A mean. Its 95% confidence interval reaches `margin` to either side.
#[derive(Clone, Copy, Debug)]
pub struct Estimate {
    pub mean: f64,
    pub margin: f64,
}

/// The 97.5th percentile of Student's t. From 4 degrees of freedom on, its series around the normal's is right to 0.1%.
fn student_t(degrees: usize) -> f64 {
    const FIRST: [f64; 3] = [12.706, 4.303, 3.182];
    const SERIES: [f64; 5] = [1.95996, 2.37227, 2.8225, 2.55585, 1.58953];
    let series = || SERIES.iter().rfold(0.0, |sum, term| sum / degrees as f64 + term);
    FIRST.get(degrees - 1).copied().unwrap_or_else(series)
}

impl Estimate {
    /// From two samples or more.
    pub fn of(samples: &[f64]) -> Estimate {
        let count = samples.len() as f64;
        let mean = samples.iter().sum::<f64>() / count;
        let variance = samples.iter().map(|sample| (sample - mean).powi(2)).sum::<f64>() / (count - 1.0);
        Estimate { mean, margin: student_t(samples.len() - 1) * (variance / count).sqrt() }
    }

    /// By how many percent each of `other` exceeds its partner in `base`. What a pair shares, such as the card's
    /// temperature, cancels.
    pub fn of_percent_change(base: &[f64], other: &[f64]) -> Estimate {
        Estimate::of(&base.iter().zip(other).map(|(base, other)| 100.0 * (other / base - 1.0)).collect::<Vec<_>>())
    }

    pub fn excludes_zero(&self) -> bool {
        self.mean.abs() > self.margin
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn percentiles_match_the_tables() {
        for (degrees, expected) in [(1, 12.706), (3, 3.182), (4, 2.776), (9, 2.262), (30, 2.042), (1000, 1.962)] {
            assert!((student_t(degrees) / expected - 1.0).abs() < 1e-3, "{degrees}");
        }
    }

    #[test]
    fn the_margin_is_t_times_the_standard_error() {
        let Estimate { mean, margin } = Estimate::of(&[1.0, 2.0, 3.0, 6.0]);
        assert_eq!(mean, 3.0);
        assert!((margin - 3.437).abs() < 1e-3, "{margin}");
    }

    #[test]
    fn pairing_finds_a_small_saving_under_a_large_drift() {
        let base = [100.0, 120.0, 140.0, 160.0];
        let saving = Estimate::of_percent_change(&base, &[99.1, 118.7, 138.6, 158.4]);
        assert!((saving.mean + 1.0).abs() < 0.01 && saving.excludes_zero(), "{saving:?}");
        assert!(!Estimate::of_percent_change(&base, &[97.0, 122.0, 136.0, 161.0]).excludes_zero());
    }
}
