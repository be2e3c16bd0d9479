//! Whether a scenario fails more on one architecture or Kubernetes version than chance would have it.

use std::collections::BTreeMap;
use std::fmt;

use serde::Serialize;

use super::{Merged, Row};
use crate::results::stats::holm;
use crate::results::{Leg, Rate};

const SIGNIFICANCE: f64 = 0.05;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Dimension {
    Arch,
    Kubernetes,
}

#[derive(Debug, Serialize)]
pub struct Skew<'a> {
    pub suite: &'a str,
    pub scenario: &'a str,
    pub by: Dimension,
    /// The architectures or versions that fail more.
    pub towards: Vec<&'a str>,
    pub rate: Rate,
    /// The rate on all the others.
    pub against: Rate,
    pub p: f64,
    /// `p` after Holm's correction for every comparison in the report. This decides.
    pub p_adjusted: f64,
}

impl Merged {
    /// The significant skews; `None` when no scenario could be compared.
    pub fn skews(&self) -> Option<Vec<Skew<'_>>> {
        let mut tests = Vec::new();
        for row in self.rows() {
            tests.extend(self.compare(&row, Dimension::Arch, |leg| Some(&leg.arch)));
            tests.extend(self.compare(&row, Dimension::Kubernetes, Leg::minor));
        }
        if tests.is_empty() {
            return None;
        }
        let adjusted = holm(&tests.iter().map(|test| test.p).collect::<Vec<_>>());
        let tests = tests.into_iter().zip(adjusted).map(|(test, p_adjusted)| Skew { p_adjusted, ..test });
        let mut skews: Vec<_> = tests.filter(|test| test.p_adjusted < SIGNIFICANCE).collect();
        // One bad version of three also makes each of the others look good. The strongest finding says it all.
        skews.dedup_by(|weaker, best| {
            (weaker.suite, weaker.scenario, weaker.by) == (best.suite, best.scenario, best.by)
        });
        Some(skews)
    }

    /// Each value against the rest, the strongest first.
    fn compare<'a>(&'a self, row: &Row<'a>, by: Dimension, value: fn(&Leg) -> Option<&str>) -> Vec<Skew<'a>> {
        let mut rates: BTreeMap<&str, Rate> = BTreeMap::new();
        let mut all = Rate::default();
        for (leg, cell) in self.legs.iter().zip(&row.cells) {
            if let (Some(value), Some(rate)) =
                (value(&leg.leg), cell.map(|cell| cell.rate()).filter(|rate| rate.of > 0))
            {
                for sum in [rates.entry(value).or_default(), &mut all] {
                    *sum = Rate { failed: sum.failed + rate.failed, of: sum.of + rate.of };
                }
            }
        }
        // Where all passed or all failed there is no question, and counting one would weaken the real ones.
        if rates.len() < 2 || all.failed == 0 || all.failed == all.of {
            return Vec::new();
        }
        let test = |(&value, &own): (&&'a str, &Rate)| {
            let rest = Rate { failed: all.failed - own.failed, of: all.of - own.of };
            let (towards, rate, against) = if own.share() > rest.share() {
                (vec![value], own, rest)
            } else {
                (rates.keys().copied().filter(|other| *other != value).collect(), rest, own)
            };
            Skew {
                suite: row.suite,
                scenario: row.name,
                by,
                towards,
                rate,
                against,
                p: own.fisher(rest),
                p_adjusted: 1.0,
            }
        };
        // Of two values, the second against the rest is the same test again.
        let mut tests: Vec<_> = rates.iter().skip(usize::from(rates.len() == 2)).map(test).collect();
        tests.sort_by(|a, b| a.p.total_cmp(&b.p));
        tests
    }
}

impl fmt::Display for Skew<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (rate, against) = (self.rate, self.against);
        let p = if self.p < 0.001 { "< 0.001".into() } else { format!("= {:.3}", self.p) };
        let counts = format!("{}/{} against {}/{}", rate.failed, rate.of, against.failed, against.of);
        write!(f, "skewed towards {} ({counts}, p {p})", self.towards.join(" and "))
    }
}
