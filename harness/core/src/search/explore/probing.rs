//! The attempts under a fault: what each is made of, and what its result says of its probe.

use super::limit::{self, BrokenAttempt, Limit};
use super::probe::{self, Priority};
use super::progress::Progress;
use super::survey::Survey;
use super::{Asked, ClusterFacts, Exploration, Task, ports, with_workers};
use crate::evidence::Evidence;
use crate::results::{AttemptResult, Effect, Purpose, Setting, Verdict};
use crate::search::attempt::NextAttempt;
use crate::span;
use crate::suite::{Expect, Scenario, Suite};

impl Exploration {
    /// Adds the probes that only this check gives something to hit, such as a load balancer or an upgrade.
    pub(super) fn add_probes_of(&mut self, index: usize, evidence: &Evidence, facts: &ClusterFacts) {
        let check = &mut self.checks[index];
        check.survey = Survey::of(evidence, facts.on_cgroup_v1);
        let (probes, not_needed) = probe::derive(&check.suite, &check.survey, &ports::of(evidence, facts));
        for mut probe in probes {
            // A stock tool's uninstall has nothing of the chart's to show, and its reinstall nothing new.
            let is_repeat = ["busy-api-for-step-uninstall", "busy-api-for-step-reinstall"].contains(&&*probe.name);
            if probe.priority != Priority::NeedsWorker
                && !is_repeat
                && self.probes.iter().all(|it| it.probe.name != probe.name)
            {
                probe.title += &format!(", {}", check.title);
                self.probes.push(Progress { check: Some(index), ..Progress::new(probe) });
            }
        }
        self.not_needed.retain(|clause| not_needed.contains(clause));
    }

    pub(super) fn survey_of(&self, progress: &Progress) -> &Survey {
        progress.check.map_or(&self.survey, |index| &self.checks[index].survey)
    }

    /// What a probe's fault is tried on.
    pub(super) fn suite_of(&self, probe: usize) -> Suite {
        let progress = &self.probes[probe];
        match (progress.check, &self.on_worker) {
            (Some(index), _) => {
                // The check has judged those.
                let mut suite = self.checks[index].suite.clone();
                suite.steps.iter_mut().for_each(|step| step.expect = Expect::default());
                suite
            }
            (None, Some(suite)) if progress.probe.priority == Priority::NeedsWorker => suite.clone(),
            (None, _) => self.suite.clone(),
        }
    }

    pub(super) fn attempt_of(&mut self, index: usize) -> Option<Asked> {
        let can_join = |it: &Progress| it.can_be_combined() && self.probes[index].can_be_combined();
        let joining = (0..self.probes.len()).filter(|other| *other == index || can_join(&self.probes[*other]));
        let group: Vec<_> = joining.collect();
        group.iter().for_each(|member| self.probes[*member].is_underway = true);
        let (progress, suite) = (&self.probes[index], self.suite_of(index));
        let (probe, (value, purpose)) = (&progress.probe, progress.next()?);
        if probe.priority == Priority::NeedsWorker && self.on_worker.is_none() {
            // A generated suite has had two for its drain.
            let workers = if self.generated.is_some() { 2 } else { 1 };
            return Some(Asked::baseline(Task::BaselineOnWorker(index), &with_workers(&self.suite, workers)));
        }
        let faults = group.iter().map(|member| self.probes[*member].probe.fault.clone()).collect();
        let name = if group.len() > 1 { "mild-faults".into() } else { probe.name.clone() };
        let scenario = Scenario { name, faults, ..suite.scenarios[0].clone() };
        let varied = progress.scale.as_ref().map(|(axis, _)| *axis).zip(value);
        let mut attempt = NextAttempt::new(&suite, &scenario, varied, purpose, progress.attempts.len() as u32 + 1);
        // Recovery can take far longer than the failure. It waits for a later attempt where it can, so that the
        // end of the budget costs a finding its recovery, and not the finding itself.
        attempt.recovery = match progress.flaw {
            _ if probe.is_mild => group.len() == 1,
            Some(_) => self.recovery && progress.recovery().is_none(),
            None => limit::needs_recovery(probe, &suite),
        };
        Some(Asked { attempt, task: Task::Probe(index), group, check: None })
    }

    /// After a failure, each is tried by itself.
    pub(super) fn record_together(&mut self, group: &[usize], result: &AttemptResult) {
        let has_survived = matches!(result.verdict, Verdict::Passed | Verdict::Inconclusive);
        for (place, member) in group.iter().enumerate() {
            let progress = &mut self.probes[*member];
            (progress.is_underway, progress.was_combined) = (false, true);
            let Some(fault) = result.faults.get(place).filter(|_| has_survived) else { continue };
            let (verdict, effect) = match fault.hits {
                0 => (Verdict::Inconclusive, Effect::NotHit),
                _ => (Verdict::Passed, Effect::Survived),
            };
            let setting = Setting { value: None, applied: None, purpose: Purpose::Search, effect };
            let (seconds, faults, setting) = (result.seconds, vec![fault.clone()], Some(setting));
            progress.attempts.push(AttemptResult { seconds, faults, setting, ..AttemptResult::new(verdict) });
        }
    }

    pub(super) fn record_probe(
        &mut self,
        index: usize,
        asked: &NextAttempt,
        mut result: AttemptResult,
        evidence: &Evidence,
        agent: &str,
    ) {
        let survey = &self.survey_of(&self.probes[index]).clone();
        let progress = &mut self.probes[index];
        progress.is_underway = false;
        if result.effect() == Some(Effect::Broke) && progress.flaw.is_none() {
            let (probe, value) = (&progress.probe, result.setting.and_then(|setting| setting.value));
            let suite = &asked.suite;
            match (BrokenAttempt { probe, value, suite, survey, result: &result, evidence, agent }).limit() {
                Some(Limit { timeout: Some(seconds), .. }) if self.generated.is_some() => {
                    progress.stopped = Some(format!("it was still not ready after {}", span::seconds(seconds)));
                }
                Some(limit) => progress.limit = Some(limit),
                None => progress.flaw = Some(progress.attempts.len()),
            }
        }
        if let Some((_, bracket)) = &mut progress.scale {
            bracket.samples.extend(asked.sample(&result));
        }
        // The reports spell out the attempt that has a recovery, or else the one that has a timeline.
        if progress.flaw != Some(progress.attempts.len()) && result.recovery.is_none() {
            result.timeline = Vec::new();
        }
        progress.attempts.push(result);
    }
}
