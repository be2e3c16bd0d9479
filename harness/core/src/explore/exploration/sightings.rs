//! From an attempt that has ended to what it showed of each probe, and what each wants next.

use std::time::Duration;

use super::{Asked, Exploration};
use crate::bisect::{Axis, NextAttempt};
use crate::evidence::Failure;
use crate::explore::at_base::Shown;
use crate::explore::blame::{Blame, JudgedAttempt, PackMember};
use crate::explore::case::{ProbeCase, Sighting};
use crate::explore::packing;
use crate::explore::rating::{Flaw, Rating, Sign};
use crate::explore::scheduler::{Again, Cost, Pack, State, Turn, Urgency};
use crate::explore::side_by_side;
use crate::explore::survey::{self, Survey};
use crate::explore::target::Trial;
use crate::health::Warning;
use crate::results::{AttemptResult, Effect, Impact, Purpose, Status, Verdict};
use crate::suite::Scenario;

/// Software that has had the CPU for this long, and for twice what the baseline took, has not failed for want of it.
const CALM: Duration = Duration::from_secs(10);

impl Exploration {
    /// A probe with no steps is about the baseline itself, in which every warning is new.
    pub(super) fn of_baseline(&self, case: &ProbeCase) -> Sighting {
        let study = &self.studies[case.target];
        let (baseline, mut unwarned) = (&study.surveys[0], study.surveys[0].clone());
        unwarned.result.warnings.clear();
        let member = PackMember { probe: &case.probe, size: None, steps: 0..0, fault: None };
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

    /// The flaws that need no further proof, less this case's own.
    fn known(&self, case: &ProbeCase) -> Vec<(&str, &Flaw)> {
        let others =
            self.cases.iter().filter(|other| other.target == case.target && other.probe.name != case.probe.name);
        let flawed = others.filter_map(|other| Some((other, other.flaw()?)));
        let established = flawed.filter(|(other, flaw)| other.is_confirmed() || flaw.impact == Impact::Minor);
        established.map(|(other, flaw)| (other.probe.name.as_str(), flaw)).collect()
    }

    fn ended<'a>(
        &'a self,
        case: &ProbeCase,
        seen: &'a Survey,
        baseline: &'a Survey,
        probes: usize,
    ) -> JudgedAttempt<'a> {
        let Survey { trial, result, evidence, facts, .. } = seen;
        let last = evidence.steps.last().map(|step| &step.name);
        JudgedAttempt {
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
    pub(super) fn take_in(&mut self, asked: &Asked, seen: &Survey) -> Vec<Turn> {
        let Some(pack) = &asked.pack else { return Vec::new() };
        if let Some(turns) = self.give_up_on_images(asked.target, pack, seen) {
            return turns;
        }
        if seen.trial.is_side_by_side() {
            return pack
                .members
                .iter()
                .enumerate()
                .map(|(place, number)| self.take_in_release(*number, place, asked, seen))
                .collect();
        }
        let mut turns = Vec::new();
        for (place, (&number, &size)) in pack.members.iter().zip(&asked.sizes).enumerate() {
            let case = &self.cases[number];
            let fault = (place < seen.trial.faults.len()).then_some(place);
            let member = PackMember { probe: &case.probe, size, steps: asked.packed.parts[place].clone(), fault };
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

    /// If the attempt ended for want of an image that other values bring, nothing that needs that image is tried.
    fn give_up_on_images(&mut self, target: usize, pack: &Pack, seen: &Survey) -> Option<Vec<Turn>> {
        let unpulled = survey::unpulled_images(&seen.evidence);
        let lacking =
            |case: &ProbeCase| case.probe.new_images.iter().find(|image| unpulled.contains(&image.as_str())).cloned();
        let is_explained = pack.members.iter().any(|member| lacking(&self.cases[*member]).is_some());
        if !is_explained || seen.result.verdict == Verdict::Passed || !seen.trial.faults.is_empty() {
            return None;
        }
        let turn = |member: &usize| match lacking(&self.cases[*member]) {
            Some(_) => Turn::Tried { went_through: false, again: None },
            None => Turn::NotReached,
        };
        let turns = pack.members.iter().map(turn).collect();
        for (number, case) in self.cases.iter_mut().enumerate().filter(|(_, case)| case.target == target) {
            let is_open = self.scheduler.state(number) == State::Waiting || pack.members.contains(&number);
            if let Some(image) = lacking(case).filter(|_| is_open && case.sightings.is_empty()) {
                case.probe.obstacle = Some(format!("needs what this cluster lacks: {image} could not be pulled"));
                case.suspicion = None;
                self.scheduler.conclude(number, false, None);
            }
        }
        Some(turns)
    }

    /// Of one of several releases. It has passed, or else it is tried alone: soon, if the trouble was in its namespace.
    fn take_in_release(&mut self, number: usize, place: usize, asked: &Asked, seen: &Survey) -> Turn {
        let (case, namespace) = (&self.cases[number], side_by_side::namespace(place));
        let study = &self.studies[case.target];
        let baseline = &study.surveys[case.survey];
        let is_new = |new: &&Warning| {
            baseline.result.warnings.iter().all(|old| old.class != new.class)
                && !baseline.is_for_want_of_an_operator(new, &study.target)
        };
        let warned = seen.result.warnings.iter().filter(is_new).map(|warning| &warning.object);
        let failed = seen.result.diagnosis.as_ref().and_then(|diagnosis| diagnosis.object.as_ref());
        let is_in_trouble = warned.chain(failed).any(|object| object.namespace == namespace);
        if is_in_trouble || seen.result.verdict != Verdict::Passed {
            let urgency = if is_in_trouble { Urgency::FollowUp } else { case.probe.urgency };
            let again = Again { urgency, cost: packing::cost(&case.probe, None, baseline), alone: false };
            return Turn::Tried { went_through: false, again: Some(again) };
        }
        self.add_sighting(number, place, Rating::Sound("passes".into()), asked, seen);
        // They name releases that no user has.
        self.cases[number].sightings.iter_mut().for_each(|sighting| sighting.result.warnings.clear());
        Turn::Tried { went_through: true, again: None }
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
        let may_be_ours = |flaw: &Flaw| {
            case.is_at_its_glance() || seen.facts.crowding.is_some_and(|share| flaw.is_downtime() || was_starved(share))
        };
        let is_doubtful =
            result.may_be_from_load() && rating.flaw().is_some_and(|flaw| !flaw.is_proven && may_be_ours(flaw));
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

    fn again(&self, case: &ProbeCase) -> Option<Again> {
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
