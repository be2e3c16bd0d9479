//! An exploration from start to end: it asks for attempts, and takes in what they show.

use std::collections::HashMap;
use std::time::Duration;

use super::at_base::{Recheck, Shown, Stage};
use super::blame::{Blame, Ended, Member};
use super::case::{Case, Sighting};
use super::packing::{self, Packed, RESET};
use super::planning::{CheapResult, Study};
use super::probe::{Packing, Probe, RecoveryTest};
use super::probes::KINDS;
use super::rating::{Flaw, Rating, Sign};
use super::rows;
use super::scheduler::{Again, Cost, Entry, Group, Pack, Scheduler, State, Turn, Urgency};
use super::selection::ProbeSelection;
use super::survey::{ClusterFacts, Survey, Surveyed};
use super::target::{Nodes, Target, Trial};
use crate::bisect::{Axis, NextAttempt};
use crate::class::Class;
use crate::evidence::{Evidence, Failure};
use crate::gate::Accepted;
use crate::results::{
    AttemptResult, Effect, Family, Impact, Known, Purpose, Results, Search, SearchBody, Status, Verdict,
};
use crate::suite::{BASELINE, Pattern, Scenario, Suite};

/// A guess at how many attempts a whole plan has, until its baseline has ended.
const USUAL_ATTEMPTS: usize = 12;
/// Software that has had the CPU for this long, and for twice what the baseline took, has not failed for want of it.
const CALM: Duration = Duration::from_secs(10);

pub struct Exploration {
    selection: ProbeSelection,
    /// Whether to see if what a fault broke recovers, where the rating does not depend on that.
    recovery: bool,
    studies: Vec<Study>,
    /// The targets whose baseline is under way.
    at_baseline: Vec<usize>,
    /// By their numbers in the scheduler.
    cases: Vec<Case>,
    scheduler: Scheduler,
    rechecks: Vec<Recheck>,
    /// How many attempts each scenario of each target has had.
    numbers: HashMap<(usize, String), u32>,
}

/// An attempt that has been asked for.
pub struct Asked {
    pub attempt: NextAttempt,
    /// Later attempts under faults must get as far as this one.
    pub is_reference: bool,
    /// The suite of the attempt that this one must get as far as.
    pub reference: Option<Suite>,
    pub target: usize,
    /// Its place among the rechecks, if it is one.
    recheck: Option<usize>,
    packed: Packed,
    /// `None` for a baseline.
    pack: Option<Pack>,
    /// That of each member's fault.
    sizes: Vec<Option<f64>>,
}

impl Asked {
    pub fn trial(&self) -> &Trial {
        &self.packed.trial
    }
}

/// How far an exploration has come.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Headway {
    pub settled: usize,
    pub planned: usize,
    pub time_left: Duration,
    pub attempts_left: usize,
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

    /// What a further cluster should be made for, after so many, unless there is no more to try.
    pub fn suite_for_cluster(&self, clusters: usize) -> Option<Suite> {
        let on_workers = |(number, case): &(usize, &Case)| {
            case.probe.nodes == Nodes::TwoWorkers && self.scheduler.state(*number) == State::Waiting
        };
        // Two can keep up with the rest meanwhile.
        let needs_workers = self.cases.iter().enumerate().find(on_workers).filter(|_| clusters == 2);
        let study = match needs_workers {
            Some((_, case)) => &self.studies[case.target],
            None => self.studies.iter().find(|study| study.pending.is_some() || !study.surveys.is_empty())?,
        };
        let trial = study.pending.as_ref().or(study.surveys.first().map(|survey| &survey.trial))?;
        let nodes = if needs_workers.is_some() { Nodes::TwoWorkers } else { trial.nodes };
        Some(study.target.suite_of(&Trial { nodes, ..trial.clone() }))
    }

    /// It may come at any time.
    pub fn add_cheap(&mut self, target: usize, found: CheapResult) {
        let selection = self.selection.of(&self.studies[target].target);
        self.studies[target].add_cheap(found, &selection);
        self.plan(target, 0);
    }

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
        let is_new = |entry: &Accepted| study.target.gate.known(&entry.fingerprint) != Some(Known::Accepted);
        baseline.into_iter().chain(findings).filter(is_new).collect()
    }

    pub fn accept(&mut self, target: usize, findings: Vec<Accepted>) {
        self.studies[target].target.gate.accepted.extend(findings);
    }

    /// `None` when nothing can start until an attempt under way has ended. `spent` is the time since it began,
    /// and `idle` are the suites that the clusters with no attempt were made for.
    pub fn next_attempt<'a>(&mut self, spent: Duration, idle: impl Iterator<Item = &'a Suite>) -> Option<Asked> {
        let is_given = |suite: &Suite| self.studies.iter().any(|study| study.target.suite.cluster == suite.cluster);
        let free = idle.map(|suite| if is_given(suite) { Nodes::AsGiven } else { Nodes::TwoWorkers }).collect();
        let is_due = |target: &usize| self.studies[*target].pending.is_some() && !self.at_baseline.contains(target);
        let recheck =
            self.rechecks.iter().position(|recheck| matches!(recheck.stage, Stage::NeedsBaseline | Stage::Due));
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
        let baselines =
            self.studies.iter().filter(|study| study.pending.is_some() && self.selection.probes.is_empty()).count();
        Headway {
            settled: settled + cheap,
            planned: planned + cheap,
            time_left: self.scheduler.time_left(spent).min(self.scheduler.budget.saturating_sub(spent)),
            attempts_left: self.scheduler.attempts_left() + baselines * USUAL_ATTEMPTS,
        }
    }

    /// Of one target, in the session whose results are `run`.
    pub fn result(&self, target: usize, run: &Results, spent: Duration) -> Search {
        let selection = &self.selection.of(&self.studies[target].target);
        let standing = rows::Standing { cases: &self.cases, scheduler: &self.scheduler, selection };
        standing.result(target, &self.studies[target], run, spent)
    }

    fn plan(&mut self, target: usize, survey: usize) {
        let selection = self.selection.of(&self.studies[target].target);
        for (family, probe) in self.studies[target].plan(survey, &selection) {
            let entry = self.entry(&probe, family, target, survey);
            let (number, mut case) = (self.scheduler.add(entry), Case::new(probe, family, target, survey));
            if case.probe.steps.is_empty() {
                case.sightings.push(self.of_baseline(&case));
            }
            if case.probe.steps.is_empty() || case.probe.obstacle.is_some() {
                self.scheduler.conclude(number, false, None);
            }
            self.cases.push(case);
        }
    }

    fn entry(&self, probe: &Probe, family: Family, target: usize, survey: usize) -> Entry {
        let others = || self.cases.iter().enumerate().filter(|(_, case)| case.target == target);
        let group = match &probe.packing {
            Packing::Alone => None,
            Packing::Chain => {
                Some(Group { key: format!("{} {survey}", probe.scene[0].step.name), most: usize::MAX, is_chain: true })
            }
            Packing::Together { name, most } => {
                Some(Group { key: format!("{name} {survey}"), most: *most, is_chain: false })
            }
        };
        let clashing =
            others().filter(|(_, other)| other.probe.packing == probe.packing && packing::clash(probe, &other.probe));
        let harsh = probe.bracket().map(|bracket| bracket.harsh);
        Entry {
            account: (target, family),
            urgency: probe.urgency,
            nodes: probe.nodes,
            may_move: probe.surveys.is_none()
                && self.studies[target].target.software.is_some()
                && self.studies[target].surveys[survey].is_alike_on_any_nodes(),
            group,
            clashes: clashing.map(|(number, _)| number).collect(),
            after: others()
                .filter(|(_, other)| probe.after.contains(&other.probe.name))
                .map(|(number, _)| number)
                .collect(),
            cost: packing::cost(probe, harsh, &self.studies[target].surveys[survey]),
            alone: false,
        }
    }

    /// A probe with no steps is about the baseline itself, in which every warning is new.
    fn of_baseline(&self, case: &Case) -> Sighting {
        let study = &self.studies[case.target];
        let (baseline, mut unwarned) = (&study.surveys[0], study.surveys[0].clone());
        unwarned.result.warnings.clear();
        let member = Member { probe: &case.probe, size: None, steps: 0..0, fault: None };
        let rating = match self.ended(case, baseline, &unwarned, 1).blame(&member) {
            Blame::Shown(rating) => rating,
            _ => Rating::Error,
        };
        Sighting {
            result: baseline.result.clone(),
            rating,
            is_solo: true,
            is_doubtful: false,
            suite: None,
            shown: None,
        }
    }

    fn scenario(&self, target: usize, name: &str, faults: Vec<crate::suite::Fault>) -> Scenario {
        Scenario { name: name.into(), faults, ..self.studies[target].target.suite.scenarios[0].clone() }
    }

    fn ask_for_baseline(&mut self, target: usize) -> Option<Asked> {
        let study = &self.studies[target];
        let trial = study.pending.clone()?;
        let attempt = NextAttempt::baseline(&study.target.suite_of(&trial));
        // Recording how far it gets takes time, and only these are held to that.
        let mut of_faults = KINDS.iter().filter(|kind| matches!(kind.family, Family::Faults | Family::ApiCalls));
        let is_reference = of_faults.any(|kind| self.selection.of(&study.target).may_admit(kind.name));
        self.at_baseline.push(target);
        let packed = Packed { trial, parts: Vec::new() };
        Some(Asked {
            attempt,
            is_reference,
            reference: None,
            target,
            recheck: None,
            packed,
            pack: None,
            sizes: Vec::new(),
        })
    }

    fn add_recheck(&mut self, number: usize, fingerprint: String, shown: Shown) {
        let target = &self.studies[number].target;
        let is_asked = self.rechecks.iter().any(|other| other.target == number && other.fingerprint == fingerprint);
        if target.base.is_some() && target.gate.known(&fingerprint).is_none() && !is_asked {
            self.rechecks.push(Recheck::new(number, target, fingerprint, shown));
        }
    }

    fn ask_at_base(&mut self, place: usize) -> Asked {
        let recheck = &mut self.rechecks[place];
        let is_reference = std::mem::replace(&mut recheck.stage, Stage::Underway) == Stage::NeedsBaseline;
        let (target, Shown { trial, scenario, .. }) = (recheck.target, recheck.shown.clone());
        let faults = if is_reference { Vec::new() } else { scenario.faults };
        let scenario = self.scenario(target, &format!("{}-at-base", scenario.name), faults);
        let attempt =
            NextAttempt::new(&self.studies[target].target.suite_of(&trial), &scenario, None, Purpose::Confirmation, 1);
        let packed = Packed { trial, parts: Vec::new() };
        Asked {
            attempt,
            is_reference,
            reference: None,
            target,
            recheck: Some(place),
            packed,
            pack: None,
            sizes: Vec::new(),
        }
    }

    fn record_at_base(&mut self, place: usize, was_reference: bool, result: &AttemptResult) -> Vec<String> {
        let recheck = &mut self.rechecks[place];
        if was_reference && result.verdict == Verdict::Passed {
            recheck.stage = Stage::Due;
            return Vec::new();
        }
        recheck.stage = Stage::Done;
        let is_old = recheck.fails_alike(result);
        self.studies[recheck.target].target.gate.add_try_at_base(&recheck.fingerprint, is_old);
        let word = if is_old { "old, as it fails at the base too" } else { "new since the base" };
        vec![format!("{}: {word}", recheck.shown.scenario.name)]
    }

    fn ask_for(&self, pack: Pack) -> Asked {
        let cases: Vec<_> = pack.members.iter().map(|member| &self.cases[*member]).collect();
        let wishes: Vec<_> = cases.iter().map(|case| case.next().unwrap_or((None, Purpose::Search))).collect();
        let (first, (size, purpose), is_solo) = (cases[0], wishes[0], cases.len() == 1);
        let study = &self.studies[first.target];
        let survey = &study.surveys[first.survey];
        let probes: Vec<_> = cases.iter().zip(&wishes).map(|(case, (size, _))| (&case.probe, *size)).collect();
        let mut packed = packing::pack(&probes, &study.target, survey);
        packed.trial.nodes = pack.nodes;
        if is_solo && study.target.software.is_some() {
            sharpen(&mut packed.trial, first, survey);
        }
        let name = match &first.probe.packing {
            Packing::Chain if !is_solo => "life-cycle",
            Packing::Together { name, .. } if !is_solo => name,
            _ => &first.probe.name,
        };
        let faults = cases.iter().filter_map(|case| case.probe.fault.clone()).collect();
        let (suite, scenario) = (study.target.suite_of(&packed.trial), self.scenario(first.target, name, faults));
        let varied = first.probe.size.map(|size| Axis { fault: 0, key: size.key }).zip(size).filter(|_| is_solo);
        let mut attempt = NextAttempt::new(&suite, &scenario, varied, purpose, 1);
        attempt.alone = pack.alone;
        attempt.recovery = match first.probe.recovery {
            RecoveryTest::Never => false,
            RecoveryTest::AfterAFlaw => {
                self.recovery
                    && is_solo
                    && (first.flaw().is_some() || first.suspicion.is_some())
                    && first.recovery().is_none()
            }
            RecoveryTest::Always => is_solo && !first.is_confirmed(),
        };
        let is_like_survey =
            first.probe.fault.is_some() && first.probe.scene.is_empty() && pack.nodes == survey.trial.nodes;
        Asked {
            attempt,
            is_reference: first.family == Family::CiFiles || first.probe.surveys.is_some_and(Surveyed::is_of_a_sample),
            reference: is_like_survey.then(|| study.target.suite_of(&survey.trial)),
            target: first.target,
            recheck: None,
            packed,
            pack: Some(pack),
            sizes: wishes.into_iter().map(|(size, _)| size).collect(),
        }
    }

    /// The flaws that need no further proof, less this case's own.
    fn known(&self, case: &Case) -> Vec<(&str, &Flaw)> {
        let others =
            self.cases.iter().filter(|other| other.target == case.target && other.probe.name != case.probe.name);
        let flawed = others.filter_map(|other| Some((other, other.flaw()?)));
        let established = flawed.filter(|(other, flaw)| other.is_confirmed() || flaw.impact == Impact::Minor);
        established.map(|(other, flaw)| (other.probe.name.as_str(), flaw)).collect()
    }

    fn ended<'a>(&'a self, case: &Case, seen: &'a Survey, baseline: &'a Survey, probes: usize) -> Ended<'a> {
        let Survey { trial, result, evidence, facts, .. } = seen;
        let last = evidence.steps.last().map(|step| &step.name);
        Ended {
            result,
            evidence,
            facts,
            target: &self.studies[case.target].target,
            baseline,
            last_step: trial.steps.iter().position(|planned| Some(&planned.step.name) == last).unwrap_or_default(),
            steps: trial.steps.len(),
            probes,
            known: self.known(case),
        }
    }

    /// Adds to each member's case what the attempt showed of it.
    fn take_in(&mut self, asked: &Asked, seen: &Survey) -> Vec<Turn> {
        let Some(pack) = &asked.pack else { return Vec::new() };
        let mut turns = Vec::new();
        for (place, (&number, &size)) in pack.members.iter().zip(&asked.sizes).enumerate() {
            let case = &self.cases[number];
            let fault = (place < seen.trial.faults.len()).then_some(place);
            let member = Member { probe: &case.probe, size, steps: asked.packed.parts[place].clone(), fault };
            let baseline = &self.studies[case.target].surveys[case.survey];
            let is_prime = member.is_prime_suspect(&seen.result, &seen.evidence);
            let blame = self.ended(case, seen, baseline, pack.members.len()).blame(&member);
            turns.push(match if pack.nodes == case.probe.nodes { blame } else { blame.on_other_nodes() } {
                Blame::NotReached => Turn::NotReached,
                Blame::Hidden => Turn::Suspect { urgency: Urgency::Likely, is_prime: true },
                Blame::Suspect(flaw) => {
                    // A restart ends a pack of errors, and is seldom a flaw.
                    let has_restarted =
                        case.probe.shared_row.is_some() && seen.evidence.failure == Some(Failure::Hopeless);
                    let is_minor = has_restarted
                        || (case.probe.fault.is_none()
                            && flaw.as_ref().is_some_and(|flaw| flaw.impact == Impact::Minor));
                    self.cases[number].suspicion = flaw;
                    Turn::Suspect { urgency: if is_minor { Urgency::Usual } else { Urgency::FollowUp }, is_prime }
                }
                Blame::Shown(rating) => {
                    self.add_sighting(number, place, rating, asked, seen);
                    let case = &self.cases[number];
                    Turn::Tried { went_through: case.went_through(), again: self.again(case) }
                }
            });
        }
        turns
    }

    fn add_sighting(&mut self, number: usize, place: usize, rating: Rating, asked: &Asked, seen: &Survey) {
        let (case, is_solo) = (&mut self.cases[number], asked.packed.parts.len() == 1);
        let (mut attempt, mut result) = (asked.attempt.clone(), seen.result.clone());
        if !is_solo && case.probe.fault.is_some() {
            // As if its own fault had been the only one.
            let scenario = Scenario { faults: Vec::from_iter(case.probe.fault.clone()), ..attempt.scenario };
            let axis = case.probe.size.map(|size| Axis { fault: 0, key: size.key });
            let varied = axis.zip(case.bracket.as_ref().map(|bracket| bracket.harsh));
            attempt = NextAttempt::new(&attempt.suite, &scenario, varied, Purpose::Search, attempt.number);
            result.faults = Vec::from_iter(result.faults.get(place).cloned());
        }
        if !is_solo && matches!(rating, Rating::Sound(_) | Rating::NotHit) {
            let verdict = if rating == Rating::NotHit { Verdict::Inconclusive } else { Verdict::Passed };
            let AttemptResult { number, seconds, faults, warnings, .. } = result;
            result = AttemptResult { number, seconds, faults, warnings, ..AttemptResult::new(verdict) };
        }
        result.setting = attempt.setting(&result);
        if rating.flaw().is_none() && result.verdict == Verdict::Inconclusive && case.probe.fault.is_none() {
            result.setting.iter_mut().for_each(|setting| setting.effect = Effect::Survived);
        }
        let needed = self.studies[case.target].surveys[case.survey].time_to_ready() * 2
            + CALM
            + case.probe.delay(asked.sizes[place]);
        let was_starved = |share: f64| result.seconds * (1.0 - share) < needed.as_secs_f64();
        let is_doubtful = result.may_be_from_load()
            && seen
                .facts
                .crowding
                .zip(rating.flaw())
                .is_some_and(|(share, flaw)| flaw.is_downtime() || was_starved(share));
        if !is_doubtful || case.is_confirmed() {
            case.bracket.iter_mut().for_each(|bracket| bracket.samples.extend(attempt.sample(&result)));
        }
        // The reports spell out the attempt that has a recovery, or else the one that has a timeline.
        if case.is_confirmed() && result.recovery.is_none() {
            result.timeline = Vec::new();
        }
        let has_failed = rating.flaw().is_some_and(|flaw| flaw.sign != Sign::Warning);
        let trial = Trial { steps: seen.trial.steps[..asked.packed.parts[place].end].to_vec(), ..seen.trial.clone() };
        let suite = self.studies[case.target].target.saved(&case.probe.name, &trial).filter(|_| has_failed);
        let shown =
            has_failed.then(|| Shown { trial, scenario: asked.attempt.scenario.clone(), result: seen.result.clone() });
        case.sightings.push(Sighting { result, rating, is_solo, is_doubtful, suite, shown });
    }

    fn again(&self, case: &Case) -> Option<Again> {
        let is_known = |flaw| self.known(case).iter().any(|(_, known)| known.covers(flaw));
        let (size, _) = case.next().filter(|_| !case.flaw().is_some_and(is_known))?;
        let urgency = match case.status() {
            _ if case.is_confirmed() => Urgency::Bisection,
            Status::Limit => Urgency::LongShot,
            _ if case.flaw().is_some_and(|flaw| flaw.impact == Impact::Minor) => Urgency::LongShot,
            _ => Urgency::FollowUp,
        };
        let usual = packing::cost(&case.probe, size, &self.studies[case.target].surveys[case.survey]);
        let failures = case.sightings.iter().filter(|sighting| sighting.is_solo && sighting.rating.flaw().is_some());
        let quickest =
            failures.map(|sighting| Duration::from_secs_f64(sighting.result.seconds)).min().unwrap_or_default();
        let cost = Cost { wait: usual.wait.max(quickest.saturating_sub(usual.install + usual.steps)), ..usual };
        // A slow node that has passed beside other work needs no more proof, but its limit is found alone.
        let needs_the_machine = self.scenario(case.target, "", case.probe.faults_at(size)).needs_the_machine();
        Some(Again { urgency, cost, alone: case.must_run_alone() || needs_the_machine })
    }
}

/// Fits a probe's own attempt to what has been seen of it.
fn sharpen(trial: &mut Trial, case: &Case, baseline: &Survey) {
    let Some(flaw) = case.flaw().or(case.suspicion.as_ref()) else { return };
    let was_warning = |flaw: &Flaw| flaw.sign == Sign::Warning && flaw.impact != Impact::Minor;
    let first = case.sightings.iter().find_map(|sighting| sighting.rating.flaw());
    if was_warning(flaw) || first.is_some_and(was_warning) || case.suspicion.as_ref().is_some_and(was_warning) {
        // Only a strict suite fails on a warning, and it must not fail on the baseline's.
        let others = baseline.result.warnings.iter().filter(|old| Some(&old.object) != flaw.object.as_ref());
        trial.healthy.ignore = others.filter_map(|old| Pattern::escape(&old.object.path()).parse().ok()).collect();
        // The check waits for as long as it may, in case the warning goes.
        let took =
            case.sightings.first().map_or(Duration::MAX, |first| Duration::from_secs(first.result.seconds as u64 + 10));
        trial.healthy.within = took.min(trial.healthy.within - Duration::from_secs(20));
        trial.healthy.strict = true;
    } else if trial.faults.is_empty()
        && [Class::RolloutStalled, Class::ImagePullSlow, Class::Unknown].map(Into::into).contains(&flaw.class)
    {
        // What was only slow gets longer before it counts.
        trial.timeout *= 2;
        trial.healthy.within *= 2;
    }
}
