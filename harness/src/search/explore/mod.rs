//! Finding an install's weak points with no scenarios written.
//!
//! ```text
//! baseline ──▶ survey, ports ──▶ probes ──▶ attempts ──▶ limit or flaw ──▶ bracket ──▶ card
//! ```

mod card;
mod lead;
mod limit;
mod page;
mod ports;
mod probe;
mod row;
mod survey;
#[cfg(test)]
mod tests;

use std::time::Duration;

use serde_json::json;
use tokio::time::{Instant, timeout_at};

pub use card::Card;

use self::lead::{Lead, Status};
use self::limit::Breakage;
use self::probe::Odds;
use self::survey::Survey;
use super::bench::{self, Setting};
use super::bracket::Effect;
use crate::report::Event;
use crate::run::{Attempt, Session};
use unkind_core::results::{AttemptResult, Verdict};
use unkind_core::suite::{KindConfig, Scenario, Suite};

const OUT_OF_BUDGET: &str = "out of budget";

/// An exploration and all that it has seen so far, so that an interrupted one can still be reported.
pub struct Exploration {
    /// The suite's own name, which stays when its cluster gains workers.
    name: String,
    suite: Suite,
    /// Whether `suite` has been given two workers.
    has_grown: bool,
    budget: Duration,
    began: Instant,
    recovery: bool,
    baseline: Option<AttemptResult>,
    survey: Survey,
    /// What creating a cluster and running the baseline on it took.
    cluster_cost: Duration,
    /// The suite with a worker, once its baseline has passed.
    elsewhere: Option<Suite>,
    is_elsewhere: bool,
    leads: Vec<Lead>,
    idle: Vec<&'static str>,
    notes: Vec<String>,
    is_finished: bool,
}

/// The budget ended in the middle of an attempt.
struct Spent;

impl Exploration {
    pub fn new(mut suite: Suite, budget: Duration) -> Self {
        // It would remove the pods before they are looked at, and a failed attempt does without it anyway.
        suite.teardown.clear();
        Self {
            name: suite.name.clone(),
            suite,
            has_grown: false,
            budget,
            began: Instant::now(),
            recovery: true,
            baseline: None,
            survey: Survey::default(),
            cluster_cost: Duration::ZERO,
            elsewhere: None,
            is_elsewhere: false,
            leads: Vec::new(),
            idle: Vec::new(),
            notes: Vec::new(),
            is_finished: false,
        }
    }

    pub async fn run(&mut self, session: &mut Session) {
        self.recovery = session.options.recovery;
        if let Err(Spent) = self.explore(session).await {
            session.abandon();
        }
        for lead in self.leads.iter_mut().filter(|lead| lead.next().is_some()) {
            lead.stopped = Some(OUT_OF_BUDGET.into());
        }
        self.is_finished = true;
    }

    async fn explore(&mut self, session: &mut Session) -> Result<(), Spent> {
        self.observe(session).await?;
        while let Some(index) = self.choose() {
            self.follow(index, session).await?;
        }
        Ok(())
    }

    /// Runs the baseline, and derives the probes from it.
    async fn observe(&mut self, session: &mut Session) -> Result<(), Spent> {
        let mut attempt = self.in_time(bench::baseline(session, &self.suite)).await?;
        (self.cluster_cost, self.baseline) = (self.began.elapsed(), Some(attempt.result.clone()));
        let mut sighting = self.look(session, &attempt).await?;
        let on_cgroup_v1 = session.cluster().is_some_and(|cluster| cluster.engine.info["CgroupVersion"] == "1");

        // On one node such an upgrade has no placement to be tested for, and may well fail its baseline.
        if Survey::of(&attempt.evidence, on_cgroup_v1).replaces_on_host_network && self.may_grow() {
            let grown = with_workers(&self.suite, 2);
            let second = self.in_time(bench::baseline(session, &grown)).await?;
            if second.result.verdict == Verdict::Passed {
                self.notes.push("explored with two workers, since pods on the host network are replaced".into());
                self.notes.extend(failure(&attempt, "on one node"));
                sighting = self.look(session, &second).await?;
                (self.suite, self.has_grown, self.baseline) = (grown, true, Some(second.result.clone()));
                attempt = second;
            } else {
                self.notes.extend(failure(&second, "with two workers"));
            }
        }
        if attempt.result.verdict == Verdict::Passed {
            self.survey = Survey::of(&attempt.evidence, on_cgroup_v1);
            if self.survey.least_cpus > probe::CPUS {
                let why = "on cgroup v1 a node cannot be slowed to less than a pod's CPU limit";
                self.notes.push(format!("{why}, so the slow node has more than {} CPUs", probe::CPUS));
            }
            let (probes, idle) = probe::derive(&self.suite, &self.survey, &ports::of(&attempt.evidence, &sighting));
            (self.leads, self.idle) = (probes.into_iter().map(Lead::new).collect(), idle);
        }
        Ok(())
    }

    async fn look(&mut self, session: &mut Session, attempt: &Attempt) -> Result<ports::Sighting, Spent> {
        let cluster = session.cluster().filter(|_| attempt.result.verdict == Verdict::Passed);
        let Some(cluster) = cluster else { return Ok(ports::Sighting::default()) };
        Ok(self.in_time(ports::look(&cluster, &attempt.evidence)).await?.unwrap_or_else(|error| {
            self.notes.push(format!("ports were taken from the pods' settings alone: {error:#}"));
            ports::Sighting::default()
        }))
    }

    /// Every probe that can find a flaw is tried before any flaw is bisected. Flaws then take turns, so that
    /// one whose attempts are long does not use up the others' time.
    fn choose(&self) -> Option<usize> {
        let wanting = self.leads.iter().enumerate().filter(|(_, lead)| lead.next().is_some());
        let turn = |lead: &Lead| {
            let is_elsewhere = lead.probe.odds == Odds::Elsewhere;
            match lead.status() {
                _ if lead.probe.odds == Odds::LimitOnly => (3, false, 0),
                Status::Finding => (1, is_elsewhere, lead.attempts.len()),
                Status::Limit => (2, false, 0),
                _ => (0, false, 0),
            }
        };
        wanting.min_by_key(|(_, lead)| turn(lead)).map(|(index, _)| index)
    }

    /// Makes a lead's next attempt, or stops the lead.
    async fn follow(&mut self, index: usize, session: &mut Session) -> Result<(), Spent> {
        let lead = &self.leads[index];
        let Some((value, purpose)) = lead.next() else { return Ok(()) };
        let goes_elsewhere = lead.probe.odds == Odds::Elsewhere;
        let quickest_failure = lead.broken().map(|result| result.seconds).min_by(f64::total_cmp).unwrap_or_default();
        let failure = Duration::from_secs_f64(if lead.flaw.is_some() { quickest_failure } else { 0.0 });
        let moving = if goes_elsewhere == self.is_elsewhere { Duration::ZERO } else { self.cluster_cost };
        let cost = lead.probe.cost(value, &self.survey).max(failure) + moving;

        let obstacle = if goes_elsewhere && !self.may_grow() {
            Some("the kind config has no worker, and a slow control plane would test Kubernetes instead".into())
        } else if self.began.elapsed() + cost > self.budget {
            Some(OUT_OF_BUDGET.into())
        } else if goes_elsewhere && self.elsewhere.is_none() {
            let grown = with_workers(&self.suite, 1);
            self.is_elsewhere = true;
            let obstacle = self::failure(&self.in_time(bench::baseline(session, &grown)).await?, "with a worker");
            self.elsewhere = obstacle.is_none().then_some(grown);
            obstacle
        } else {
            None
        };
        if obstacle.is_some() {
            self.leads[index].stopped = obstacle;
            return Ok(());
        }

        self.is_elsewhere = goes_elsewhere;
        let (lead, suite) = (&self.leads[index], self.elsewhere.as_ref().filter(|_| goes_elsewhere));
        let (probe, suite) = (&lead.probe, suite.unwrap_or(&self.suite));
        // Recovery can take far longer than the failure. It waits for a later attempt where it can, so that the
        // end of the budget costs a finding its recovery, and not the finding itself.
        session.options.recovery = match lead.flaw {
            Some(_) => self.recovery && lead.recovery().is_none(),
            None => limit::needs_recovery(probe, suite),
        };
        let scenario =
            Scenario { name: probe.name.clone(), faults: vec![probe.fault.clone()], ..suite.scenarios[0].clone() };
        let varied = lead.scale.as_ref().map(|(axis, _)| *axis).zip(value);
        let setting = Setting { scenario: &scenario, varied, purpose, number: lead.attempts.len() as u32 + 1 };
        let reading = self.in_time(bench::attempt(session, suite, setting)).await?;

        let agent = session.cluster().map(|cluster| cluster.api_proxy.failed_agent()).unwrap_or_default();
        let Attempt { result, evidence, .. } = &reading.attempt;
        let breakage = Breakage { probe, value, suite, survey: &self.survey, result, evidence, agent: &agent };
        let judgement = (reading.tried.effect == Effect::Broke && lead.flaw.is_none()).then(|| breakage.limit());

        let lead = &mut self.leads[index];
        match judgement {
            Some(None) => lead.flaw = Some(lead.attempts.len()),
            Some(limit) => lead.limit = limit,
            None => {}
        }
        lead.scale.iter_mut().for_each(|(_, bracket)| bracket.samples.extend(reading.sample));
        lead.attempts.push(reading.tried);
        if lead.status() == Status::Limit {
            let reason = lead.limit.as_ref().map_or("", |limit| &limit.reason);
            session.report.on(Event::Notice(&format!("{}: an honest limit, as {reason}", lead.probe.name)));
        }
        Ok(())
    }

    async fn in_time<T>(&self, work: impl Future<Output = T>) -> Result<T, Spent> {
        timeout_at(self.began + self.budget, work).await.map_err(|_| Spent)
    }

    /// A suite that names a kind config is explored on that, and nothing else.
    fn may_grow(&self) -> bool {
        self.suite.cluster.config == KindConfig::default()
    }
}

fn failure(baseline: &Attempt, place: &str) -> Option<String> {
    let result = &baseline.result;
    (result.verdict != Verdict::Passed)
        .then(|| format!("{place} the baseline did not pass: {}: {}", result.class(), result.summary()))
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
