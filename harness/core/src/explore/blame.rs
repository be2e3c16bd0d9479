//! What an attempt shows of each probe that was in it.

use std::ops::Range;

use super::probe::{Packing, Probe};
use super::rating::{Failed, Flaw, Rating, Sign};
use super::scheduler::Urgency;
use super::survey::{ClusterFacts, Survey, Surveyed};
use super::target::Target;
use crate::class::Class;
use crate::end_state;
use crate::evidence::{ApiCall, Evidence, Failure, ObjectRef};
use crate::health::Warning;
use crate::results::{AttemptResult, Impact, ResultClass, Verdict};
use crate::suite::{Fault, FaultKind, Pattern};

/// An attempt that has ended.
pub struct JudgedAttempt<'a> {
    pub result: &'a AttemptResult,
    pub evidence: &'a Evidence,
    pub facts: &'a ClusterFacts,
    pub target: &'a Target,
    pub baseline: &'a Survey,
    /// The place of its last step among all, and how many those are.
    pub last_step: usize,
    pub steps: usize,
    /// How many probes it had.
    pub probes: usize,
    /// The flaws that other probes have established, each with the probe's name.
    pub known: Vec<(&'a str, &'a Flaw)>,
}

/// One of its probes.
pub struct PackMember<'a> {
    pub probe: &'a Probe,
    pub size: Option<f64>,
    pub steps: Range<usize>,
    /// The place of its fault among the attempt's.
    pub fault: Option<usize>,
}

impl PackMember<'_> {
    /// Where faults strike in turn: the work stopped after its own, or the call that it failed was passed over. After
    /// a restart it is the first that hit, as they come in the order of their likelihood.
    pub fn is_prime_suspect(&self, result: &AttemptResult, evidence: &Evidence) -> bool {
        let Some(place) =
            self.fault.filter(|_| self.probe.shared_row.is_some() && self.probe.urgency == Urgency::Likely)
        else {
            return false;
        };
        if evidence.failure == Some(Failure::Hopeless) {
            return result.faults.iter().take(place).all(|earlier| earlier.hits == 0);
        }
        let mut unrepeated = evidence.api_clients.iter().flat_map(|client| &client.in_last_step.unrepeated);
        result.faults.get(place + 1).is_some_and(|next| next.hits == 0) || unrepeated.any(|call| self.fails(call))
    }

    /// Whether the operator passed over its error, and then met another. The reconcile that followed that one may have
    /// made up for both.
    fn was_overtaken(&self, evidence: &Evidence) -> bool {
        evidence.api_clients.iter().flat_map(|client| &client.in_last_step.overtaken).any(|call| self.fails(call))
    }

    fn fails(&self, call: &ApiCall) -> bool {
        let Some(Fault { kind: FaultKind::BusyApiServer(busy), .. }) = &self.probe.fault else { return false };
        busy.verbs.iter().any(|verb| verb.to_string() == call.verb) && Pattern::admits(&busy.paths, &[&call.path])
    }
}

pub enum Blame {
    NotReached,
    /// The attempt passed, but the others' faults may have hidden its flaw.
    Hidden,
    /// With the flaw that it would be, were it this probe's.
    Suspect(Option<Flaw>),
    Shown(Rating),
}

impl Blame {
    /// The nodes may be why a step failed, so that is only a suspicion.
    pub fn on_other_nodes(self) -> Self {
        match self {
            Self::Shown(Rating::Flaw(flaw)) if flaw.impact != Impact::Minor || flaw.sign == Sign::Failure => {
                Self::Suspect(Some(flaw))
            }
            Self::Shown(Rating::Error | Rating::NotTried(_)) => Self::Suspect(None),
            other => other,
        }
    }
}

impl JudgedAttempt<'_> {
    pub fn blame(&self, member: &PackMember) -> Blame {
        let (is_packed, is_chain) = (self.probes > 1, member.probe.packing == Packing::Chain);
        let has_passed = matches!(self.result.verdict, Verdict::Passed | Verdict::Inconclusive);
        let was_hit =
            member.fault.is_none_or(|place| self.result.faults.get(place).is_some_and(|fault| fault.hits > 0));
        let hit_faults = self.result.faults.iter().filter(|fault| fault.hits > 0).count();
        if has_passed || self.last_step >= member.steps.end {
            return match self.of_pass(member, has_passed) {
                _ if !was_hit => Blame::Shown(Rating::NotHit),
                _ if is_packed && self.baseline.of.is_of_a_sample() && member.was_overtaken(self.evidence) => {
                    Blame::Hidden
                }
                // No step is to blame for a warning.
                Rating::Flaw(flaw) if is_packed => Blame::Suspect(Some(flaw)),
                rating => Blame::Shown(rating),
            };
        }
        if self.last_step < member.steps.start || (!was_hit && hit_faults > 0) {
            return Blame::NotReached;
        }
        let rating = self.of_failure(member, was_hit);
        match &rating {
            _ if !is_packed || is_chain => Blame::Shown(rating),
            Rating::Sound(_) if member.fault.is_some() => Blame::Shown(rating),
            // It hid nothing, as all steps ran and all else was judged.
            Rating::Flaw(flaw)
                if flaw.sign == Sign::Unmet && self.last_step + 1 == self.steps && self.shown_by(flaw).is_some() =>
            {
                Blame::Shown(self.nothing_new(flaw))
            }
            Rating::Flaw(flaw)
                if member.is_prime_suspect(self.result, self.evidence) && self.shown_by(flaw).is_some() =>
            {
                Blame::Shown(rating)
            }
            _ => Blame::Suspect(rating.flaw().cloned()),
        }
    }

    /// The probe that has shown it already.
    pub fn shown_by(&self, flaw: &Flaw) -> Option<&str> {
        self.known.iter().find(|(_, known)| known.covers(flaw)).map(|(name, _)| *name)
    }

    fn nothing_new(&self, flaw: &Flaw) -> Rating {
        Rating::Sound(format!(
            "nothing new: its attempt showed only the flaw of {}",
            self.shown_by(flaw).unwrap_or_default()
        ))
    }

    /// Its own steps passed, though perhaps with warnings that the baseline did not have.
    fn of_pass(&self, member: &PackMember, has_passed: bool) -> Rating {
        let is_old = |new: &&Warning| {
            // One workload can be refused many things.
            let is_same = |old: &Warning| {
                (old.class, &old.object) == (new.class, &new.object)
                    && (new.class != Class::RbacDenied || old.message == new.message)
            };
            self.baseline.result.warnings.iter().any(is_same)
                || self.baseline.is_for_want_of_an_operator(new, self.target)
                || (!has_passed && *self.result.class() == new.class.into())
        };
        let warnings = self.result.warnings.iter().filter(|new| member.fault.is_none() && !is_old(new));
        let rated = warnings.map(|warning| {
            let summary = format!("{} {}", warning.object, warning.message);
            self.rate(member, warning.class, Some(&warning.object), summary, Sign::Warning)
        });
        let untested = self.result.message.as_ref().filter(|_| has_passed && self.probes == 1);
        let is_of_a_sample = member.probe.surveys.is_some_and(Surveyed::is_of_a_sample);
        let tells =
            |rating: &Rating| rating.flaw().is_some() || (is_of_a_sample && matches!(rating, Rating::NotTried(_)));
        match self.newest(rated.filter(tells)) {
            Some(Rating::NotTried(why)) => Rating::NotTried(why),
            Some(Rating::Flaw(flaw)) if self.probes > 1 && self.shown_by(&flaw).is_some() => self.nothing_new(&flaw),
            // A minor warning is not worth splitting a pack for. The reports list it anyway.
            Some(Rating::Flaw(flaw)) if self.probes == 1 || flaw.impact != Impact::Minor => Rating::Flaw(flaw),
            _ if is_of_a_sample && untested.is_some() => Rating::NotTried("no operator acted on it".into()),
            _ => Rating::Sound(untested.map_or("passes".into(), |why| format!("passes, though {why}"))),
        }
    }

    fn of_failure(&self, member: &PackMember, was_hit: bool) -> Rating {
        let Some(diagnosis) = self.result.diagnosis.as_ref().filter(|_| self.result.verdict == Verdict::Failed) else {
            let is_ours = *self.result.class() == ResultClass::Precondition && member.probe.scene_may_fail;
            return if is_ours { Rating::NotTried(self.result.summary()) } else { Rating::Error };
        };
        if !was_hit {
            return Rating::NotHit;
        }
        let diagnosed =
            |sign| self.rate(member, diagnosis.class, diagnosis.object.as_ref(), diagnosis.summary.clone(), sign);
        if self.evidence.failure != Some(Failure::Unmet) {
            return diagnosed(Sign::Failure);
        }
        // A known or a minor flaw must not hide the other expectations that the step broke.
        let others = self.evidence.problems.iter().filter_map(|problem| {
            let (class, object) = (problem.class?, problem.object.as_ref()?);
            Some(self.rate(member, class, Some(object), format!("{object} {}", problem.message), Sign::Unmet))
        });
        self.newest([diagnosed(Sign::Unmet)].into_iter().chain(others)).unwrap_or(Rating::Error)
    }

    /// The worst of those that are not known yet.
    fn newest(&self, ratings: impl Iterator<Item = Rating>) -> Option<Rating> {
        ratings.min_by_key(|rating| {
            rating
                .flaw()
                .map_or((true, true, Impact::Minor), |flaw| (false, self.shown_by(flaw).is_some(), flaw.impact))
        })
    }

    /// Less the part that is new in each attempt. A pod has none. Only what a program names, or a Job, is taken to
    /// have such a part, since a name that a person chose can look just as random.
    fn lasting_name(&self, object: &ObjectRef) -> Option<String> {
        let seen = self.evidence.objects.iter().map(|seen| &seen.object).find(|seen| seen.reference() == *object);
        let is_a_child = self.baseline.of.is_of_a_sample() || seen.is_some_and(|seen| seen.owner_uid().is_some());
        let name = match seen.and_then(|seen| seen["metadata"]["generateName"].as_str()) {
            Some(start) => format!("{start}*"),
            None if is_a_child || object.kind == "Job" => end_state::fixed_start(&object.name),
            None => object.name.clone(),
        };
        (object.kind != "Pod").then(|| ObjectRef { name, ..object.clone() }.path())
    }

    fn rate(
        &self,
        member: &PackMember,
        class: Class,
        object: Option<&ObjectRef>,
        summary: String,
        sign: Sign,
    ) -> Rating {
        let diagnosis = self.result.diagnosis.as_ref().filter(|its| its.class == class && sign != Sign::Warning);
        let lasting_name = object.and_then(|object| self.lasting_name(object));
        let mut identity = lasting_name.clone().or(diagnosis.map(|its| its.fingerprint.clone())).unwrap_or_default();
        if let Some(diagnosis) =
            diagnosis.filter(|_| sign == Sign::Failure && lasting_name.is_some() && !can_warn(class))
        {
            identity += &diagnosis.fingerprint;
        }
        // Kills at several points that all lose the same thing show one flaw.
        let row = member
            .probe
            .shared_row
            .as_ref()
            .filter(|_| member.probe.fault.as_ref().is_some_and(Fault::kills_after_writes));
        identity.extend(member.fault.map(|_| format!(" under {}", row.map_or(&member.probe.name, |(name, _)| name))));
        let of_object = diagnosis.filter(|its| its.object.as_ref() == object);
        let cure = of_object.map_or(class.entry().advice.to_owned(), |diagnosis| diagnosis.advice.clone());
        let flaw = Flaw {
            class: class.into(),
            impact: Impact::Install,
            summary,
            cure,
            object: object.cloned(),
            identity,
            sign,
            is_proven: false,
        };
        (member.probe.rate)(&Failed {
            class,
            flaw,
            title: &member.probe.title,
            result: self.result,
            evidence: self.evidence,
            facts: self.facts,
            target: self.target,
            baseline: self.baseline,
            delay: member.probe.delay(member.size).as_secs_f64(),
            is_packed: self.probes > 1,
        })
    }
}

/// Such a flaw is the same one as a warning and as the failure of a strict suite.
fn can_warn(class: Class) -> bool {
    matches!(class, Class::DataAtRisk | Class::StaleConfig | Class::ServiceUnreachable)
}
