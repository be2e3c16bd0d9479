//! Splitting attempts over machines.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::PlannedSuite;

const MOST_SHARDS: u32 = 10_000;

/// One of `count` parts of a run.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Shard {
    /// From 1.
    pub index: u32,
    pub count: u32,
}

impl Shard {
    /// Gives this shard its attempts, out of `total`, and drops the suites of which it has none.
    ///
    /// All attempts stand in one line, suite after suite, and each shard takes an equal stretch of it. So only a suite
    /// that a boundary cuts can need an extra baseline. Within a suite the scenarios take turns, so that a stretch of
    /// a repeated suite has baselines of its own and an even mix of slow and quick scenarios.
    pub(super) fn deal(self, suites: &mut Vec<PlannedSuite>, total: u64) {
        let boundary = |index: u32| (total * u64::from(index)).div_ceil(u64::from(self.count));
        let stretch = boundary(self.index - 1)..boundary(self.index);
        let mut position = 0;
        suites.retain_mut(|suite| {
            let mut turns = Vec::new();
            for (index, planned) in suite.scenarios.iter().enumerate() {
                turns.extend((1..=planned.scenario.repeat).map(|attempt| (attempt, index)));
            }
            turns.sort_unstable();
            for (attempt, index) in turns {
                if stretch.contains(&position) {
                    suite.scenarios[index].attempts.push(attempt);
                }
                position += 1;
            }
            let touched = suite.scenarios.iter().any(|planned| !planned.attempts.is_empty());
            if let Some(baseline) = suite.scenarios.first_mut().filter(|baseline| baseline.attempts.is_empty()) {
                baseline.attempts.push(baseline.scenario.repeat + self.index);
            }
            touched
        });
    }
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let numbers = text.split_once('/').and_then(|(i, n)| i.trim().parse().ok().zip(n.trim().parse().ok()));
        match numbers {
            Some((index, count)) if (1..=count).contains(&index) && count <= MOST_SHARDS => Ok(Self { index, count }),
            _ => Err(format!("write I/N, as in 2/3, with I from 1 to N and N at most {MOST_SHARDS}")),
        }
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}
