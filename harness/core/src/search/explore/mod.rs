//! Finding an install's weak points with no scenarios written.
//!
//! ```text
//! baseline ──▶ survey, ports ──▶ probes ──▶ attempts ──▶ limit or flaw ──▶ bracket ──▶ result
//! ```

mod limit;
mod ports;
mod probe;
mod progress;
mod result;
mod survey;
#[cfg(test)]
mod tests;
mod variant;

use std::time::Duration;

use serde_json::json;

pub use ports::host_network_pods;
pub use variant::Variant;

use self::limit::{BrokenAttempt, Limit};
use self::probe::Priority;
use self::progress::Progress;
use self::survey::Survey;
use super::attempt::{NextAttempt, head};
use crate::evidence::Evidence;
use crate::results::{
    AttemptResult, Effect, ExploreResult, ProbeResult, Results, Search, SearchBody, SearchHead, Status, Verdict,
};
use crate::span;
use crate::suite::{KindConfig, Scenario, Suite};

/// The variable that a generated suite passes as `--timeout`.
pub const TIMEOUT_VARIABLE: &str = "INSTALL_TIMEOUT";
const OUT_OF_BUDGET: &str = "out of budget";

/// What only the running cluster can tell, after an attempt.
#[derive(Debug, Default)]
pub struct ClusterFacts {
    pub on_cgroup_v1: bool,
    /// The User-Agent of the last request from a step that failed.
    pub failed_agent: String,
    /// After a baseline, a line for each socket that listens on a node: `tcp` or `udp`, the port, and its cgroups.
    pub sockets: String,
    /// After a baseline, the logs of the [`host_network_pods`].
    pub logs: String,
}

/// What the attempt under way is for. A number is that of a probe or a variant.
#[derive(Clone, Copy, PartialEq)]
enum Stage {
    Baseline,
    BaselineOnTwoWorkers,
    BaselineOnWorker(usize),
    Probe(usize),
    Variant(usize),
}

pub struct Exploration {
    /// The suite's own name, which stays when its cluster gains workers.
    name: String,
    suite: Suite,
    /// Whether `suite` has been given two workers.
    has_grown: bool,
    pub budget: Duration,
    recovery: bool,
    stage: Stage,
    baseline: Option<AttemptResult>,
    survey: Survey,
    /// What creating a cluster and running the baseline on it took.
    cluster_cost: Duration,
    /// The suite with a worker, once its baseline has passed.
    on_worker: Option<Suite>,
    is_on_worker: bool,
    /// The user did not write the suite, so its timeouts are no limits of the install.
    is_generated: bool,
    variants: Vec<Variant>,
    probes: Vec<Progress>,
    not_needed: Vec<&'static str>,
    pub notes: Vec<String>,
}

impl Exploration {
    pub fn new(mut suite: Suite, budget: Duration, recovery: bool) -> Self {
        // It would remove the pods before they are looked at, and a failed attempt does without it anyway.
        suite.teardown.clear();
        Self {
            name: suite.name.clone(),
            suite,
            has_grown: false,
            budget,
            recovery,
            stage: Stage::Baseline,
            baseline: None,
            survey: Survey::default(),
            cluster_cost: Duration::ZERO,
            on_worker: None,
            is_on_worker: false,
            is_generated: false,
            variants: Vec::new(),
            probes: Vec::new(),
            not_needed: Vec::new(),
            notes: Vec::new(),
        }
    }

    /// For a suite that was written for a chart or manifests, with the other forms of its install.
    pub fn of_generated_suite(self, variants: Vec<Variant>, notes: Vec<String>) -> Self {
        Self { is_generated: true, variants, notes, ..self }
    }

    /// `None` when the exploration is over. `spent` is the time since it began.
    pub fn next_attempt(&mut self, spent: Duration) -> Option<NextAttempt> {
        if self.baseline.is_none() {
            return Some(NextAttempt::baseline(&self.suite));
        }
        // On one node such an upgrade has no placement to be tested for, and may well fail its baseline.
        if self.stage == Stage::Baseline && self.survey.replaces_on_host_network && self.may_grow() {
            self.stage = Stage::BaselineOnTwoWorkers;
            return Some(NextAttempt::baseline(&with_workers(&self.suite, 2)));
        }
        self.baseline.as_ref().filter(|baseline| baseline.verdict == Verdict::Passed)?;
        loop {
            let index = self.choose();
            let is_pressing =
                |progress: &Progress| progress.attempts.is_empty() && progress.probe.priority < Priority::Generic;
            let variant = self.variants.iter().position(Variant::wants_attempt);
            if let Some(variant) = variant.filter(|_| !index.is_some_and(|index| is_pressing(&self.probes[index]))) {
                if spent + self.survey.attempt_time() > self.budget {
                    self.variants[variant].stopped = Some(OUT_OF_BUDGET.into());
                    continue;
                }
                (self.stage, self.is_on_worker) = (Stage::Variant(variant), false);
                return Some(self.variants[variant].next_attempt());
            }
            let index = index?;
            match self.obstacle(&self.probes[index], spent) {
                Some(obstacle) => self.probes[index].stopped = Some(obstacle.into()),
                None => return self.attempt_of(index),
            }
        }
    }

    pub fn record(
        &mut self,
        asked: &NextAttempt,
        result: AttemptResult,
        evidence: &Evidence,
        facts: &ClusterFacts,
        spent: Duration,
    ) {
        let passed = result.verdict == Verdict::Passed;
        match self.stage {
            Stage::Baseline => {
                self.cluster_cost = spent;
                self.take_as_baseline(result, evidence, facts);
            }
            Stage::BaselineOnTwoWorkers if passed => {
                self.notes.push("explored with two workers, since pods on the host network are replaced".into());
                self.notes.extend(self.baseline.as_ref().and_then(|first| failure(first, "on one node ")));
                (self.suite, self.has_grown) = (asked.suite.clone(), true);
                self.variants.iter_mut().for_each(|variant| variant.suite = with_workers(&variant.suite, 2));
                self.take_as_baseline(result, evidence, facts);
            }
            Stage::BaselineOnTwoWorkers => self.notes.extend(failure(&result, "with two workers ")),
            Stage::BaselineOnWorker(_) if passed => self.on_worker = Some(asked.suite.clone()),
            Stage::BaselineOnWorker(index) => self.probes[index].stopped = failure(&result, "with a worker "),
            Stage::Probe(index) => self.record_probe(index, asked, result, evidence, &facts.failed_agent),
            Stage::Variant(index) => {
                self.variants[index].attempts.push(result);
                // No fault reaches what a health check's command starts, so the chart's tests bring no probes.
                if self.variants[index].status() == Status::Survives && asked.suite.healthy.run.is_none() {
                    self.add_probes_of(index, evidence, facts);
                }
            }
        }
    }

    /// The budget ended in the middle of an attempt.
    pub fn run_out(&mut self) {
        for progress in self.probes.iter_mut().filter(|progress| progress.next().is_some()) {
            progress.stopped = Some(OUT_OF_BUDGET.into());
        }
        self.variants.iter_mut().for_each(|variant| variant.stopped = Some(OUT_OF_BUDGET.into()));
    }

    /// What has been found so far, in the session whose results are `run`.
    pub fn result(&self, run: &Results, spent: Duration) -> Search {
        let mut probes: Vec<_> = self.probes.iter().map(|progress| result::of(progress, self.has_grown)).collect();
        if self.baseline.as_ref().is_some_and(|baseline| baseline.verdict == Verdict::Passed) {
            probes.extend(self.variants.iter().map(Variant::result));
        }
        probes.sort_by_key(|probe| probe.status);
        let summary = match &self.baseline {
            None if run.unfinished => "interrupted during the baseline".into(),
            None => "the budget ended before the baseline did: raise --budget".into(),
            Some(baseline) => failure(baseline, "").unwrap_or_else(|| tally(&probes)),
        };
        let mut notes = self.notes.clone();
        if self.survey.least_cpus > probe::CPUS && !probes.is_empty() {
            let why = "on cgroup v1 a node cannot be slowed to less than a pod's CPU limit";
            notes.push(format!("{why}, so the slow node has more than {} CPUs", probe::CPUS));
        }
        if self.is_generated && probes.iter().any(|probe| probe.scenario.is_some()) {
            notes.push("`unkind init` writes the suite that the scenarios of findings go into".into());
        }
        let body = ExploreResult {
            budget: self.budget.as_secs_f64(),
            seconds: spent.as_millis() as f64 / 1e3,
            findings: probes.iter().filter(|probe| probe.status == Status::Finding).count(),
            probes,
            not_needed: self.not_needed.iter().map(|clause| clause.to_string()).collect(),
            notes,
        };
        let head = SearchHead { suite: self.name.clone(), ..head(run, &self.suite, self.baseline.as_ref(), summary) };
        Search { head, body: SearchBody::Explore(body) }
    }

    fn take_as_baseline(&mut self, result: AttemptResult, evidence: &Evidence, facts: &ClusterFacts) {
        self.survey = Survey::of(evidence, facts.on_cgroup_v1);
        if result.verdict == Verdict::Passed {
            let (probes, not_needed) = probe::derive(&self.suite, &self.survey, &ports::of(evidence, facts));
            (self.probes, self.not_needed) = (probes.into_iter().map(Progress::new).collect(), not_needed);
        }
        self.baseline = Some(result);
    }

    /// Adds the probes that only this variant gives something to hit, such as a load balancer.
    fn add_probes_of(&mut self, index: usize, evidence: &Evidence, facts: &ClusterFacts) {
        let variant = &mut self.variants[index];
        variant.survey = Survey::of(evidence, facts.on_cgroup_v1);
        let (probes, not_needed) = probe::derive(&variant.suite, &variant.survey, &ports::of(evidence, facts));
        for mut probe in probes {
            if probe.priority != Priority::NeedsWorker && self.probes.iter().all(|it| it.probe.name != probe.name) {
                probe.title += &format!(", {}", variant.title);
                self.probes.push(Progress { variant: Some(index), ..Progress::new(probe) });
            }
        }
        self.not_needed.retain(|clause| not_needed.contains(clause));
    }

    fn survey_of(&self, progress: &Progress) -> &Survey {
        progress.variant.map_or(&self.survey, |index| &self.variants[index].survey)
    }

    /// Every probe that can find a flaw is tried before any flaw is bisected. Flaws then take turns, so that
    /// one whose attempts are long does not use up the others' time.
    fn choose(&self) -> Option<usize> {
        let wanting = self.probes.iter().enumerate().filter(|(_, progress)| progress.next().is_some());
        let turn = |progress: &Progress| match (progress.probe.priority, progress.status()) {
            (Priority::LimitOnly, _) => (3, false, 0),
            (priority, Status::Finding) => (1, priority == Priority::NeedsWorker, progress.attempts.len()),
            (_, Status::Limit) => (2, false, 0),
            (priority, _) => (0, false, priority as usize),
        };
        wanting.min_by_key(|(_, progress)| turn(progress)).map(|(index, _)| index)
    }

    /// Why the probe's next attempt cannot be made.
    fn obstacle(&self, progress: &Progress, spent: Duration) -> Option<&'static str> {
        let needs_worker = progress.probe.priority == Priority::NeedsWorker;
        if needs_worker && !self.may_grow() {
            return Some("the kind config has no worker, and a slow control plane would test Kubernetes instead");
        }
        let failures = progress.broken().filter(|_| progress.flaw.is_some()).map(|attempt| attempt.seconds);
        let quickest_failure = Duration::from_secs_f64(failures.min_by(f64::total_cmp).unwrap_or_default());
        let moving = if needs_worker == self.is_on_worker { Duration::ZERO } else { self.cluster_cost };
        let cost = progress.probe.cost(progress.next()?.0, self.survey_of(progress)).max(quickest_failure) + moving;
        (spent + cost > self.budget).then_some(OUT_OF_BUDGET)
    }

    fn attempt_of(&mut self, index: usize) -> Option<NextAttempt> {
        let progress = &self.probes[index];
        let (probe, (value, purpose)) = (&progress.probe, progress.next()?);
        self.is_on_worker = probe.priority == Priority::NeedsWorker;
        let suite = match &self.on_worker {
            _ if !self.is_on_worker => progress.variant.map_or(&self.suite, |index| &self.variants[index].suite),
            Some(suite) => suite,
            None => {
                self.stage = Stage::BaselineOnWorker(index);
                return Some(NextAttempt::baseline(&with_workers(&self.suite, 1)));
            }
        };
        self.stage = Stage::Probe(index);
        let scenario =
            Scenario { name: probe.name.clone(), faults: vec![probe.fault.clone()], ..suite.scenarios[0].clone() };
        let varied = progress.scale.as_ref().map(|(axis, _)| *axis).zip(value);
        let mut next = NextAttempt::new(suite, &scenario, varied, purpose, progress.attempts.len() as u32 + 1);
        // Recovery can take far longer than the failure. It waits for a later attempt where it can, so that the
        // end of the budget costs a finding its recovery, and not the finding itself.
        next.recovery = match progress.flaw {
            Some(_) => self.recovery && progress.recovery().is_none(),
            None => limit::needs_recovery(probe, suite),
        };
        if self.is_generated {
            allow_longer(&mut next.suite, probe.delay(value, self.survey_of(progress)));
        }
        Some(next)
    }

    fn record_probe(
        &mut self,
        index: usize,
        asked: &NextAttempt,
        mut result: AttemptResult,
        evidence: &Evidence,
        agent: &str,
    ) {
        let survey = &self.survey_of(&self.probes[index]).clone();
        let progress = &mut self.probes[index];
        if result.effect() == Some(Effect::Broke) && progress.flaw.is_none() {
            let (probe, value) = (&progress.probe, result.setting.and_then(|setting| setting.value));
            let suite = &asked.suite;
            match (BrokenAttempt { probe, value, suite, survey, result: &result, evidence, agent }).limit() {
                Some(Limit { timeout: Some(seconds), .. }) if self.is_generated => {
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

    /// A suite that names a kind config is explored on that, and nothing else.
    fn may_grow(&self) -> bool {
        self.suite.cluster.config == KindConfig::default()
    }
}

/// Adds a fault's delay to each timeout of a generated suite.
fn allow_longer(suite: &mut Suite, delay: Duration) {
    let delay = Duration::from_secs(delay.as_secs());
    suite.healthy.within += delay;
    suite.steps.iter_mut().for_each(|step| step.timeout += delay);
    if let Some(timeout) = suite.env.get_mut(TIMEOUT_VARIABLE) {
        *timeout = format!("{}s", (span::parse(timeout).unwrap_or_default() + delay).as_secs());
    }
}

fn failure(baseline: &AttemptResult, place: &str) -> Option<String> {
    (baseline.verdict != Verdict::Passed)
        .then(|| format!("{place}the baseline did not pass: {}: {}", baseline.class(), baseline.summary()))
}

/// `1 finding, 0 honest limits, 2 untested`
fn tally(probes: &[ProbeResult]) -> String {
    if !probes.iter().any(|probe| probe.status.is_judged()) {
        return "no fault was put to the test".into();
    }
    let count = |status| probes.iter().filter(|probe| probe.status == status).count();
    let counted = |status, noun: &str| format!("{} {noun}{}", count(status), if count(status) == 1 { "" } else { "s" });
    let mut parts = vec![counted(Status::Finding, "finding"), counted(Status::Limit, "honest limit")];
    if count(Status::Error) > 0 {
        parts.push(counted(Status::Error, "error"));
    }
    if let untested @ 1.. = count(Status::NotHit) + count(Status::NotTried) {
        parts.push(format!("{untested} untested"));
    }
    parts.join(", ")
}

/// Under another name, because a session takes one name for one cluster.
fn with_workers(suite: &Suite, count: usize) -> Suite {
    let mut grown = Suite { name: format!("{}-with-workers", suite.name), ..suite.clone() };
    let config = &mut grown.cluster.config;
    config.nodes.extend(["worker", "worker2"].into_iter().take(count).map(String::from));
    let roles = ["control-plane"].into_iter().chain(std::iter::repeat_n("worker", count));
    config.document["nodes"] = roles.map(|role| json!({"role": role})).collect();
    grown
}
