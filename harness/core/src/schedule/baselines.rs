//! The end states of a run's healthy attempts, which its faulted attempts must reach.

use std::collections::HashMap;

use crate::end_state::EndState;
use crate::suite::{Step, Suite};

#[derive(Default)]
pub struct Baselines(Vec<Baseline>);

struct Baseline {
    suite: Suite,
    end_state: EndState,
    /// For a scenario that has also run without its faults: what of that it reached then.
    by_scenario: HashMap<String, EndState>,
}

impl Baselines {
    pub fn has(&self, suite: &Suite) -> bool {
        self.0.iter().any(|baseline| install_alike(&baseline.suite, suite))
    }

    pub fn record(&mut self, suite: &Suite, end_state: EndState) {
        match self.find(suite) {
            Some(known) => known.end_state = known.end_state.shared_with(&end_state),
            None => self.0.push(Baseline { suite: suite.clone(), end_state, by_scenario: HashMap::new() }),
        }
    }

    /// `None` when there is nothing to reach.
    pub fn to_reach(&mut self, suite: &Suite, scenario: &str) -> Option<EndState> {
        let baseline = self.find(suite)?;
        Some(baseline.by_scenario.get(scenario).unwrap_or(&baseline.end_state).clone())
            .filter(|state| !state.is_empty())
    }

    pub fn was_repeated(&mut self, suite: &Suite, scenario: &str) -> bool {
        self.find(suite).is_some_and(|baseline| baseline.by_scenario.contains_key(scenario))
    }

    /// Takes in how far a scenario got without its faults. Its steps may differ on purpose, so others learn nothing.
    pub fn narrow(&mut self, suite: &Suite, scenario: &str, healthy: &EndState) {
        let narrowed = self.to_reach(suite, scenario).unwrap_or_default().shared_with(healthy);
        if let Some(baseline) = self.find(suite) {
            baseline.by_scenario.insert(scenario.into(), narrowed);
        }
    }

    fn find(&mut self, suite: &Suite) -> Option<&mut Baseline> {
        self.0.iter_mut().find(|baseline| install_alike(&baseline.suite, suite))
    }
}

/// Whether two suites have done the same by their last health check. A search makes many such of one.
fn install_alike(one: &Suite, other: &Suite) -> bool {
    let work = |suite: &Suite| {
        let checked = suite.steps.iter().rposition(|step| step.healthy).map_or(0, |last| last + 1);
        suite.steps[..checked].iter().map(|step: &Step| (step.run.clone(), step.action)).collect::<Vec<_>>()
    };
    (&one.folder, &one.env, &one.cluster, &one.setup) == (&other.folder, &other.env, &other.cluster, &other.setup)
        && (&one.images, &one.healthy.ignore) == (&other.images, &other.healthy.ignore)
        && work(one) == work(other)
}
