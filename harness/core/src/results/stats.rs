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

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_close(ours: f64, theirs: f64) {
        assert!((ours - theirs).abs() <= theirs * 1e-8, "{ours} is not {theirs}");
    }

    /// From SciPy 1.17.1: `binomtest(failed, of).proportion_ci(method="wilson")`.
    #[test]
    fn intervals_agree_with_scipy() {
        for (failed, of, low, high) in [
            (0, 1, 0.0, 0.7934506856227626),
            (1, 1, 0.20654931437723745, 1.0),
            (1, 4, 0.04558726080970055, 0.6993581574175981),
            (0, 20, 0.0, 0.16112515805281935),
            (7, 20, 0.1811918241010821, 0.5671457233147637),
            (20, 20, 0.8388748419471808, 1.0),
            (12, 40, 0.18074845229746528, 0.45430018818144935),
            (19, 3671, 0.0033160044353914443, 0.008069917730111068),
            (299, 300, 0.9813633063054688, 0.9994113422781488),
            (50000, 100000, 0.49690108435968966, 0.5030989156403103),
        ] {
            let ours = Rate { failed, of }.interval();
            assert_close(ours.0, low);
            assert_close(ours.1, high);
        }
    }

    /// From SciPy 1.17.1: `fisher_exact([[a, n - a], [b, m - b]]).pvalue`.
    #[test]
    fn p_values_agree_with_scipy_in_either_order() {
        for (a, n, b, m, p) in [
            (12, 40, 2, 40, 0.006447998364152486),
            (8, 40, 2, 40, 0.08718033883899895),
            (8, 10, 2, 10, 0.023014137565221155),
            (1, 1, 0, 1, 1.0),
            (0, 5, 0, 7, 1.0),
            (5, 5, 7, 7, 1.0),
            (3, 3, 0, 3, 0.10000000000000002),
            (5, 5, 0, 5, 0.007936507936507938),
            (10, 20, 10, 20, 1.0),
            (1, 10, 11, 14, 0.0027594561852200836),
            (2, 9, 8, 10, 0.02301413756522116),
            (0, 300, 9, 300, 0.0036755896752916173),
            (3, 8, 4, 54, 0.039707492465292815),
            (19, 3671, 2, 4000, 7.374133154869304e-05),
            (600, 2000, 540, 2000, 0.038750951719417864),
            (300, 300, 0, 300, 1.4802978791996796e-179),
            (5100, 50000, 4900, 50000, 0.03593232712320556),
        ] {
            let (one, other) = (Rate { failed: a, of: n }, Rate { failed: b, of: m });
            assert_close(one.fisher(other), p);
            assert_close(other.fisher(one), p);
        }
    }

    /// SciPy has no Holm. From statsmodels 0.15.0: `multipletests(p, method="holm")`.
    #[test]
    fn the_correction_agrees_with_statsmodels() {
        let ours = holm(&[0.04, 0.006, 0.03, 0.6, 0.006, 0.7]);
        ours.into_iter()
            .zip([0.12, 0.036, 0.12, 1.0, 0.036, 1.0])
            .for_each(|(ours, theirs)| assert_close(ours, theirs));
    }

    #[test]
    fn only_none_is_zero_percent_and_only_all_is_a_hundred() {
        let shares = [0.0, 0.0001, 19.0 / 3671.0, 0.05, 0.37, 0.996, 0.9999, 1.0];
        assert_eq!(shares.map(percent), ["0%", "<0.1%", "0.5%", "5%", "37%", "99.6%", ">99.9%", "100%"]);
    }
}
