//! An exploration from start to end: it asks for attempts, and takes in what they show.

mod asking;
mod gating;
mod sightings;

use std::collections::HashMap;
use std::time::Duration;

pub use self::asking::Asked;
use super::at_base::{Recheck, RecheckStage, Shown};
use super::case::ProbeCase;
use super::lots::LOT_OF_WORKERS;
use super::packing::{self, RESET};
use super::planning::{CheapResult, Study};
use super::probe::{Packing, Probe};
use super::rows;
use super::scheduler::{PackGroup, ScheduledProbe, Scheduler, State};
use super::selection::ProbeSelection;
use super::survey::{ClusterFacts, Survey, Surveyed};
use super::target::{Nodes, Target, Trial};
use crate::evidence::Evidence;
use crate::results::{AttemptResult, Family, Results, Search, Status, Verdict};
use crate::schedule::WorkLeft;
use crate::suite::Suite;

/// A guess at how many attempts a whole plan has, until its baseline has ended.
const USUAL_ATTEMPTS: usize = 12;
const QUICK_ATTEMPT: Duration = Duration::from_secs(8);

pub struct Exploration {
    selection: ProbeSelection,
    /// Whether to see if what a fault broke recovers, where the rating does not depend on that.
    recovery: bool,
    studies: Vec<Study>,
    /// The targets whose baseline is under way.
    at_baseline: Vec<usize>,
    /// By their numbers in the scheduler.
    cases: Vec<ProbeCase>,
    scheduler: Scheduler,
    rechecks: Vec<Recheck>,
    /// How many attempts each scenario of each target has had.
    numbers: HashMap<(usize, String), u32>,
}

/// How far an exploration has come.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Headway {
    pub settled: usize,
    pub planned: usize,
    pub time_left: Duration,
}

impl Exploration {
    pub fn new(targets: Vec<Target>, selection: ProbeSelection, budget: Duration, recovery: bool) -> Self {
        Self {
            studies: targets.into_iter().map(|target| Study::new(target.clone(), &selection.of(&target))).collect(),
            selection,
            recovery,
            at_baseline: Vec::new(),
            cases: Vec::new(),
            scheduler: Scheduler::new(budget),
            rechecks: Vec::new(),
            numbers: HashMap::new(),
        }
    }

    pub fn set_jobs(&mut self, jobs: usize) {
        self.scheduler.jobs = jobs;
    }

    /// The suites that further clusters are being made for.
    pub fn set_coming<'a>(&mut self, suites: impl Iterator<Item = &'a Suite>) {
        self.scheduler.coming = suites.map(|suite| self.nodes_of(suite)).collect();
    }

    fn nodes_of(&self, suite: &Suite) -> Nodes {
        let is_given = self.studies.iter().any(|study| study.target.config(Nodes::AsGiven) == suite.cluster.config);
        if is_given { Nodes::AsGiven } else { Nodes::TwoWorkers }
    }

    /// What a further cluster should be made for, after so many, unless there is no more to try.
    pub fn suite_for_cluster(&self, clusters: usize) -> Option<Suite> {
        let on_workers = |(number, case): &(usize, &ProbeCase)| {
            case.probe.nodes == Nodes::TwoWorkers && self.scheduler.state(*number) == State::Waiting
        };
        let planned = self.cases.iter().enumerate().find(on_workers).map(|(_, case)| &self.studies[case.target]);
        let will_drain = |study: &&Study| {
            let target = &study.target;
            study.pending.is_some()
                && target.software.is_some()
                && target.with_workers() == Nodes::TwoWorkers
                && self.selection.has_lot(LOT_OF_WORKERS)
                && self.selection.of(target).may_admit("drain")
        };
        // So many can keep up with the rest meanwhile.
        let enough = if self.selection.shard.is_some() { 1 } else { 2 };
        let needs_workers = planned.or(self.studies.iter().find(will_drain)).filter(|_| clusters == enough);
        let study = match needs_workers {
            Some(study) => study,
            None => self.studies.iter().find(|study| study.pending.is_some() || !study.surveys.is_empty())?,
        };
        let trial = study.pending.as_ref().or(study.surveys.first().map(|survey| &survey.trial))?;
        let nodes = if needs_workers.is_some() { Nodes::TwoWorkers } else { trial.nodes };
        Some(study.target.suite_of(&Trial { nodes, ..trial.clone() }))
    }

    /// It may come at any time. Gives a line on each of its probes, but for the minor flaws.
    pub fn add_cheap(&mut self, target: usize, found: CheapResult) -> Vec<String> {
        let earlier = self.studies[target].cheap_rows.len();
        let selection = self.selection.of(&self.studies[target].target);
        self.studies[target].add_cheap(found, &selection);
        self.plan(target, 0);
        let new = self.studies[target].cheap_rows[earlier..].iter();
        new.filter(|row| row.status != Status::Warning).map(rows::line_of).collect()
    }

    /// `None` when nothing can start until an attempt under way has ended. `spent` is the time since it began,
    /// and `idle` are the suites that the clusters with no attempt were made for.
    pub fn next_attempt<'a>(&mut self, spent: Duration, idle: impl Iterator<Item = &'a Suite>) -> Option<Asked> {
        let free = idle.map(|suite| self.nodes_of(suite)).collect();
        let is_due = |target: &usize| self.studies[*target].pending.is_some() && !self.at_baseline.contains(target);
        let recheck = self
            .rechecks
            .iter()
            .position(|recheck| matches!(recheck.stage, RecheckStage::NeedsBaseline | RecheckStage::Due));
        let mut asked = match (recheck, (0..self.studies.len()).find(is_due)) {
            (Some(recheck), _) => self.ask_at_base(recheck),
            (None, Some(target)) => self.ask_for_baseline(target)?,
            (None, None) => self.scheduler.next(spent, free).map(|pack| self.ask_for(pack))?,
        };
        let number = self.numbers.entry((asked.target, asked.attempt.scenario.name.clone())).or_default();
        *number += 1;
        (asked.attempt.number, asked.attempt.fail_early) = (*number, true);
        Some(asked)
    }

    /// Gives a line on each probe that the attempt has settled.
    pub fn record(
        &mut self,
        asked: Asked,
        result: AttemptResult,
        evidence: Evidence,
        facts: ClusterFacts,
        spent: Duration,
    ) -> Vec<String> {
        if let Some(recheck) = asked.recheck {
            return self.record_at_base(recheck, asked.is_reference, &result);
        }
        let (target, took) = (asked.target, RESET + Duration::from_secs_f64(result.seconds));
        let (trial, of) = (asked.packed.trial.clone(), Surveyed::Baseline);
        let mut survey = Survey { title: String::new(), of, trial, result, evidence, facts };
        let Some(pack) = &asked.pack else {
            if self.scheduler.cluster_cost.is_zero() {
                self.scheduler.cluster_cost = spent.saturating_sub(took);
            }
            self.at_baseline.retain(|other| *other != target);
            let shown =
                Shown { trial: survey.trial.clone(), scenario: asked.attempt.scenario, result: survey.result.clone() };
            self.studies[target].record_baseline(survey);
            if let Some(fingerprint) = self.studies[target].baseline_fingerprint() {
                self.add_recheck(target, fingerprint, shown);
            }
            self.plan(target, 0);
            return Vec::new();
        };
        let turns = self.take_in(&asked, &survey);
        let has_passed = survey.result.verdict == Verdict::Passed;
        self.scheduler.record(pack, turns, has_passed.then_some(took), spent);

        let shown = pack.members.iter().filter_map(|member| self.cases[*member].shown());
        let shown: Vec<_> = shown.map(|(fingerprint, shown)| (fingerprint, shown.clone())).collect();
        shown.into_iter().for_each(|(fingerprint, shown)| self.add_recheck(target, fingerprint, shown));

        let cases = || pack.members.iter().map(|member| &self.cases[*member]);
        let settled = cases().zip(&pack.members).filter(|(_, member)| self.scheduler.state(**member) == State::Settled);
        let lines = settled.filter_map(|(case, _)| rows::line(case)).collect();
        let is_new =
            |of: &Surveyed| !of.is_of_a_sample() || self.studies[target].surveys.iter().all(|old| old.of != *of);
        let surveys = cases()
            .map(|case| case.probe.surveys.filter(|_| case.status() != Status::NotTried))
            .min_by_key(Option::is_some);
        if let Some(of) = surveys.flatten().filter(is_new).filter(|_| has_passed) {
            survey.of = of;
            survey.title = cases().map(|case| case.probe.title.as_str()).collect::<Vec<_>>().join(" and ");
            self.studies[target].surveys.push(survey);
            self.plan(target, self.studies[target].surveys.len() - 1);
        }
        let first = &self.cases[pack.members[0]];
        if let (Some(Surveyed::Creation(sample)), Status::NotTried) = (first.probe.surveys, first.status()) {
            self.studies[target].target.unsettled.push(sample);
            self.plan(target, 0);
        }
        lines
    }

    /// The budget ended in the middle of attempts.
    pub fn abandon(&mut self) {
        self.scheduler.abandon();
    }

    pub fn headway(&self, spent: Duration) -> Headway {
        let (settled, planned) = rows::count(&self.cases, &self.scheduler);
        let cheap: usize = self.studies.iter().map(|study| study.cheap_rows.len() + study.platforms.rows.len()).sum();
        Headway {
            settled: settled + cheap,
            planned: planned + cheap,
            time_left: self.scheduler.time_left(spent).min(self.scheduler.budget.saturating_sub(spent)),
        }
    }

    /// No more than the budget leaves time for.
    pub fn work_left(&self, spent: Duration) -> WorkLeft {
        let is_unplanned = |study: &&Study| study.pending.is_some() && self.selection.probes.is_empty();
        let unplanned = self.studies.iter().filter(is_unplanned).count() * USUAL_ATTEMPTS;
        let (planned, backlog) = self.scheduler.backlog(spent);
        let needed = backlog + QUICK_ATTEMPT * unplanned as u32;
        let allowed = self.scheduler.budget.saturating_sub(spent) * self.scheduler.jobs as u32;
        WorkLeft { attempts: planned + unplanned, seconds: needed.min(allowed).as_secs_f64() }
    }

    /// Of one target, in the session whose results are `run`.
    pub fn result(&self, target: usize, run: &Results, spent: Duration) -> Search {
        let selection = &self.selection.of(&self.studies[target].target);
        let standing = rows::ExploredSoFar { cases: &self.cases, scheduler: &self.scheduler, selection };
        standing.result(target, &self.studies[target], run, spent)
    }

    fn plan(&mut self, target: usize, survey: usize) {
        let selection = self.selection.of(&self.studies[target].target);
        for (family, probe) in self.studies[target].plan(survey, &selection) {
            let entry = self.entry(&probe, family, target, survey);
            let (number, mut case) = (self.scheduler.add(entry), ProbeCase::new(probe, family, target, survey));
            if case.probe.steps.is_empty() {
                case.sightings.push(self.of_baseline(&case));
            }
            if case.probe.steps.is_empty() || case.probe.obstacle.is_some() {
                self.scheduler.conclude(number, false, None);
            }
            self.cases.push(case);
        }
    }

    fn entry(&self, probe: &Probe, family: Family, target: usize, survey: usize) -> ScheduledProbe {
        let others = || self.cases.iter().enumerate().filter(|(_, case)| case.target == target);
        let group = match &probe.packing {
            Packing::Alone => None,
            Packing::Chain => Some(PackGroup {
                key: format!("{} {survey}", probe.scene[0].step.name),
                most: usize::MAX,
                is_chain: true,
            }),
            Packing::Together { name, most } | Packing::SideBySide { name, most } => {
                Some(PackGroup { key: format!("{name} {survey}"), most: *most, is_chain: false })
            }
        };
        let clashing =
            others().filter(|(_, other)| other.probe.packing == probe.packing && packing::clash(probe, &other.probe));
        let harsh = probe.bracket().map(|bracket| bracket.harsh);
        let (study, surveyed) = (&self.studies[target], &self.studies[target].surveys[survey]);
        // An end state holds only for the nodes that it was recorded on.
        let needs_its_end_state = probe.fault.is_some() && surveyed.api_clients().next().is_some();
        ScheduledProbe {
            account: (target, family),
            urgency: probe.urgency,
            nodes: probe.nodes,
            may_move: probe.surveys.is_none()
                && study.target.software.is_some()
                && surveyed.is_alike_on_any_nodes()
                && !needs_its_end_state,
            group,
            clashes: clashing.map(|(number, _)| number).collect(),
            after: others()
                .filter(|(_, other)| probe.after.contains(&other.probe.name))
                .map(|(number, _)| number)
                .collect(),
            cost: packing::cost(probe, harsh, surveyed),
            alone: false,
            only_watches: probe.watch.is_some() && probe.fault.is_none(),
        }
    }
}
