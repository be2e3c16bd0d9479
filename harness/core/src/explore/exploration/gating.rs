//! Which findings count: accepting them, and trying their suites at the base.

use std::time::Duration;

use super::{Asked, Exploration};
use crate::bisect::NextAttempt;
use crate::explore::at_base::{Recheck, RecheckStage, Shown};
use crate::explore::planning::CheapResult;
use crate::gate::Accepted;
use crate::results::{AttemptResult, Excuse, Purpose, Results, SearchBody, Status, Verdict};
use crate::suite::BASELINE;

impl Exploration {
    /// What the same probe has found at the target's base.
    pub fn add_cheap_of_base(&mut self, target: usize, found: CheapResult) {
        let rows = found.rows.into_iter().chain(found.platforms.into_iter().flat_map(|platforms| platforms.rows));
        self.studies[target].target.gate.add_rows_of_base(rows.collect());
    }

    /// The target's findings that are not accepted yet.
    pub fn to_accept(&self, target: usize, run: &Results) -> Vec<Accepted> {
        let SearchBody::Explore(explored) = self.result(target, run, Duration::ZERO).body else { return Vec::new() };
        let entry = |fingerprint, probe: &str, summary: String| Accepted {
            fingerprint,
            probe: probe.into(),
            summary,
            reason: String::new(),
        };
        let study = &self.studies[target];
        let baseline = study.baseline_fingerprint().zip(study.baseline.as_ref());
        let baseline = baseline.map(|(fingerprint, failed)| entry(fingerprint, BASELINE, failed.summary().to_string()));
        let findings = explored.probes.into_iter().filter(|probe| probe.status == Status::Finding);
        let findings = findings.filter_map(|probe| Some(entry(probe.fingerprint?, &probe.name, probe.summary)));
        let is_new = |entry: &Accepted| study.target.gate.known(&entry.fingerprint) != Some(Excuse::Accepted);
        baseline.into_iter().chain(findings).filter(is_new).collect()
    }

    pub fn accept(&mut self, target: usize, findings: Vec<Accepted>) {
        self.studies[target].target.gate.accepted.extend(findings);
    }

    pub(super) fn add_recheck(&mut self, number: usize, fingerprint: String, shown: Shown) {
        let target = &self.studies[number].target;
        let is_asked = self.rechecks.iter().any(|other| other.target == number && other.fingerprint == fingerprint);
        if target.base.is_some() && target.gate.known(&fingerprint).is_none() && !is_asked {
            self.rechecks.push(Recheck::new(number, target, fingerprint, shown));
        }
    }

    pub(super) fn ask_at_base(&mut self, place: usize) -> Asked {
        let recheck = &mut self.rechecks[place];
        let is_reference = std::mem::replace(&mut recheck.stage, RecheckStage::Underway) == RecheckStage::NeedsBaseline;
        let (target, Shown { trial, scenario, .. }) = (recheck.target, recheck.shown.clone());
        let faults = if is_reference { Vec::new() } else { scenario.faults };
        let scenario = self.scenario(target, &format!("{}-at-base", scenario.name), faults);
        let attempt =
            NextAttempt::new(&self.studies[target].target.suite_of(&trial), &scenario, None, Purpose::Confirmation, 1);
        Asked { recheck: Some(place), ..Asked::plain(attempt, target, trial, is_reference) }
    }

    pub(super) fn record_at_base(&mut self, place: usize, was_reference: bool, result: &AttemptResult) -> Vec<String> {
        let recheck = &mut self.rechecks[place];
        if was_reference && result.verdict == Verdict::Passed {
            recheck.stage = RecheckStage::Due;
            return Vec::new();
        }
        recheck.stage = RecheckStage::Done;
        let is_old = recheck.fails_alike(result);
        self.studies[recheck.target].target.gate.add_try_at_base(&recheck.fingerprint, is_old);
        let word = if is_old { "old, as it fails at the base too" } else { "new since the base" };
        vec![format!("{}: {word}", recheck.shown.scenario.name)]
    }
}
