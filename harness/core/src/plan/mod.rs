//! Which attempts a run makes, and in what order.

pub mod outline;
mod rerun;
mod selection;
mod shard;
#[cfg(test)]
mod tests;

pub use rerun::rerun;
pub use selection::{Selection, VariantFilter};
pub use shard::Shard;

use crate::suite::{Scenario, Suite, limits};

/// Over all shards.
pub const MOST_ATTEMPTS: u64 = 1_000_000;

#[derive(Debug, Clone, PartialEq)]
pub struct Plan {
    /// Those that can share a cluster are adjacent. Empty for a shard that was dealt nothing.
    pub suites: Vec<PlannedSuite>,
    pub shard: Option<Shard>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct PlannedSuite {
    pub suite: Suite,
    /// Every selected scenario. The baseline comes first, and always has an attempt.
    pub scenarios: Vec<PlannedScenario>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct PlannedScenario {
    /// Its `repeat` is the one in force, after `--repeat`.
    pub scenario: Scenario,
    /// Numbers from 1, unique over all shards. Empty when other shards have them all.
    pub attempts: Vec<u32>,
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum PlanError {
    #[error("--scenario {pattern:?} matches no scenario; {hint}")]
    NoScenario { pattern: String, hint: String },
    #[error("--variant: no matrix has the key {key:?}; {hint}")]
    NoKey { key: String, hint: String },
    #[error("--variant {filter:?} matches no variant; {hint}")]
    NoVariant { filter: String, hint: String },
    #[error("no variant matches all of the --variant filters at once; drop one of them")]
    NoCombination,
    #[error("--repeat must be from 1 to {}", limits::REPEAT)]
    Repeat,
    #[error("{0} attempts are more than the limit of {MOST_ATTEMPTS}; lower the repeats, or select less")]
    TooManyAttempts(u64),
}

impl Plan {
    pub fn new(suites: Vec<Suite>, selection: &Selection) -> Result<Self, PlanError> {
        let mut suites = by_cluster(selection.apply(suites)?);
        let scenarios = suites.iter().flat_map(|planned| &planned.scenarios);
        let total = scenarios.map(|planned| u64::from(planned.scenario.repeat)).sum();
        if total > MOST_ATTEMPTS {
            return Err(PlanError::TooManyAttempts(total));
        }
        selection.shard.unwrap_or(Shard { index: 1, count: 1 }).deal(&mut suites, total);
        Ok(Self { suites, shard: selection.shard })
    }

    /// How many attempts this shard makes.
    pub fn attempts(&self) -> u64 {
        self.suites.iter().flat_map(|planned| &planned.scenarios).map(|planned| planned.attempts.len() as u64).sum()
    }
}

/// Brings together the suites with one cluster, and among them those with one setup. The order is otherwise kept.
fn by_cluster(suites: Vec<PlannedSuite>) -> Vec<PlannedSuite> {
    grouped(suites, |a, b| a.cluster == b.cluster)
        .into_iter()
        .flat_map(|group| grouped(group, |a, b| a.setup == b.setup))
        .flatten()
        .collect()
}

fn grouped(suites: Vec<PlannedSuite>, alike: impl Fn(&Suite, &Suite) -> bool) -> Vec<Vec<PlannedSuite>> {
    let mut groups: Vec<Vec<PlannedSuite>> = Vec::new();
    for planned in suites {
        match groups.iter_mut().find(|group| alike(&group[0].suite, &planned.suite)) {
            Some(group) => group.push(planned),
            None => groups.push(vec![planned]),
        }
    }
    groups
}
