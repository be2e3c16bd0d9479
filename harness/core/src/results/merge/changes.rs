//! What newly fails and what is fixed, against earlier results.

use std::collections::HashMap;
use std::fmt;

use serde::Serialize;

use super::{Gap, Merged};
use crate::results::{Rate, ResultClass, ScenarioResult, Verdict};

#[derive(Debug, Default, Serialize)]
pub struct VerdictChanges {
    pub newly_failing: Vec<VerdictChange>,
    pub fixed: Vec<VerdictChange>,
    /// Each that was measured both times.
    pub downtime: Vec<DowntimeChange>,
    /// What the earlier results lack. That limits the comparison, and not the verdict on today's.
    pub gaps: Vec<Gap>,
}

#[derive(Debug, Serialize)]
pub struct VerdictChange {
    pub leg: String,
    pub suite: String,
    pub scenario: String,
    /// `None` when the earlier results do not have the scenario on this leg.
    pub before: Option<Standing>,
    pub after: Standing,
}

/// In seconds, the longest of any attempt.
#[derive(Debug, Serialize)]
pub struct DowntimeChange {
    pub leg: String,
    pub suite: String,
    pub scenario: String,
    pub step: String,
    pub service: String,
    pub before: f64,
    pub after: f64,
}

#[derive(Debug, Serialize)]
pub struct Standing {
    pub verdict: Verdict,
    pub class: Option<ResultClass>,
    pub rate: Rate,
}

impl Merged {
    pub fn compare_with(&mut self, earlier: &Self) {
        let before: HashMap<_, _> =
            earlier.cells().map(|(leg, was)| ((&leg.name, &was.suite, &was.name), was)).collect();
        let mut changes = VerdictChanges { gaps: earlier.gaps.clone(), ..VerdictChanges::default() };
        for (leg, now) in self.cells() {
            let was = before.get(&(&leg.name, &now.suite, &now.name)).copied();
            changes.downtime.extend(was.into_iter().flat_map(|was| downtime_changes(&leg.name, was, now)));
            let list = if newly_fails(was, now) {
                &mut changes.newly_failing
            } else if was.is_some_and(|was| is_fixed(was, now)) {
                &mut changes.fixed
            } else {
                continue;
            };
            let (leg, suite, scenario) = (leg.name.clone(), now.suite.clone(), now.name.clone());
            list.push(VerdictChange { leg, suite, scenario, before: was.map(Standing::of), after: Standing::of(now) });
        }
        self.changes = Some(changes);
    }
}

fn downtime_changes(leg: &str, was: &ScenarioResult, now: &ScenarioResult) -> Vec<DowntimeChange> {
    let earlier = was.downtime();
    let change = |((step, service), after): ((&str, &str), f64)| {
        let [leg, suite, scenario] = [leg, &now.suite, &now.name].map(String::from);
        let before = *earlier.get(&(step, service))?;
        Some(DowntimeChange { leg, suite, scenario, step: step.into(), service: service.into(), before, after })
    };
    now.downtime().into_iter().filter_map(change).collect()
}

/// It fails with a class that no earlier attempt failed with.
fn newly_fails(was: Option<&ScenarioResult>, now: &ScenarioResult) -> bool {
    if now.tolerance.is_some() {
        return now.verdict == Verdict::Failed && was.is_none_or(|was| was.class != now.class);
    }
    let mut earlier = was.iter().flat_map(|was| &was.attempts).filter(|attempt| attempt.verdict == Verdict::Failed);
    matches!(now.verdict, Verdict::Failed | Verdict::Flaky)
        && now.rate().failed > 0
        && !earlier.any(|attempt| Some(attempt.class()) == now.class.as_ref())
}

/// An error, a skip or a fault that missed is no fix.
fn is_fixed(was: &ScenarioResult, now: &ScenarioResult) -> bool {
    if now.tolerance.is_some() {
        return was.verdict == Verdict::Failed && now.verdict == Verdict::Passed;
    }
    was.rate().failed > 0
        && !now.unfinished
        && !now.attempts.is_empty()
        && now.attempts.iter().all(|attempt| attempt.verdict == Verdict::Passed)
}

impl Standing {
    fn of(scenario: &ScenarioResult) -> Self {
        Self { verdict: scenario.verdict, class: scenario.class.clone(), rate: scenario.rate() }
    }
}

impl fmt::Display for Standing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.verdict)?;
        if let Some(class) = &self.class {
            write!(f, " as {class}")?;
        }
        if self.rate.of > 1 {
            write!(f, " ({}/{} failed)", self.rate.failed, self.rate.of)?;
        }
        Ok(())
    }
}

impl fmt::Display for VerdictChange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} / {} on {}: {}; ", self.suite, self.scenario, self.leg, self.after)?;
        match &self.before {
            Some(before) => write!(f, "before, {before}"),
            None => write!(f, "not run before"),
        }
    }
}

impl fmt::Display for DowntimeChange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { leg, suite, scenario, step, service, before, after } = self;
        write!(f, "{suite} / {scenario} on {leg}: {service} was down for {after}s in \"{step}\"; before, {before}s")
    }
}
