//! Failure rates, and whether two of them differ.

use std::fmt;

use serde::Serialize;
use statrs::function::factorial::ln_binomial;

/// The 97.5th percentile of the normal distribution.
const Z: f64 = 1.959_963_984_540_054;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
pub struct Rate {
    pub failed: u64,
    /// The attempts that passed or failed.
    pub of: u64,
}

impl Rate {
    /// Zero with no attempts.
    pub fn share(self) -> f64 {
        self.failed as f64 / self.of.max(1) as f64
    }

    /// Wilson's 95% interval.
    pub fn interval(self) -> (f64, f64) {
        let (n, p) = (self.of as f64, self.share());
        let centre = 2.0 * n * p + Z * Z;
        let reach = Z * (Z * Z + 4.0 * n * p * (1.0 - p)).sqrt();
        let scale = 2.0 * (n + Z * Z);
        (
            if self.failed == 0 { 0.0 } else { (centre - reach) / scale },
            if self.failed == self.of { 1.0 } else { (centre + reach) / scale },
        )
    }

    /// The interval in words: `18% to 45%`.
    pub fn range(self) -> String {
        let (low, high) = self.interval();
        format!("{} to {}", percent(low), percent(high))
    }

    /// The p-value of Fisher's exact test, two-sided.
    ///
    /// Summed in logarithms: statrs's own test works with binomials that overflow past about 1,000 attempts.
    pub fn fisher(self, other: Self) -> f64 {
        let failed = self.failed + other.failed;
        let all = ln_binomial(self.of + other.of, failed);
        let ln_chance = |here| ln_binomial(self.of, here) + ln_binomial(other.of, failed - here) - all;
        // A table exactly as likely as the observed one counts, whichever way its logarithm was rounded.
        let observed = ln_chance(self.failed) + 1e-7;
        let tables = failed.saturating_sub(other.of)..=failed.min(self.of);
        tables.map(ln_chance).filter(|&chance| chance <= observed).map(f64::exp).sum::<f64>().min(1.0)
    }
}

impl fmt::Display for Rate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (share, range) = (percent(self.share()), self.range());
        write!(f, "{} of {} attempts failed ({share}, 95% interval {range})", self.failed, self.of)
    }
}

/// `37%`, `0.5%`, `99.7%`: only none is `0%`, and only all is `100%`.
pub fn percent(share: f64) -> String {
    match share * 100.0 {
        value if value > 0.0 && value < 0.05 => "<0.1%".into(),
        value if (99.95..100.0).contains(&value) => ">99.9%".into(),
        value if (10.0..99.0).contains(&value) => format!("{value:.0}%"),
        value => format!("{}%", (value * 10.0).round() / 10.0),
    }
}

/// Holm's correction: each p-value as it stands among all of them, in the same order.
pub fn holm(p_values: &[f64]) -> Vec<f64> {
    let mut order: Vec<usize> = (0..p_values.len()).collect();
    order.sort_by(|&a, &b| p_values[a].total_cmp(&p_values[b]));
    let mut adjusted = vec![0.0; p_values.len()];
    let mut floor = 0.0_f64;
    for (rank, index) in order.into_iter().enumerate() {
        floor = floor.max(p_values[index] * (p_values.len() - rank) as f64);
        adjusted[index] = floor.min(1.0);
    }
    adjusted
}
