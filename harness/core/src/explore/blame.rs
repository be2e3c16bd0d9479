//! What an attempt shows of each probe that was in it.

use std::ops::Range;

use super::probe::{Packing, Probe};
use super::rating::{Failed, Flaw, Rating, Sign};
use super::survey::{ClusterFacts, Survey};
use super::target::Target;
use crate::class::Class;
use crate::evidence::{Evidence, Failure, ObjectRef};
use crate::results::{AttemptResult, Impact, ResultClass, Verdict};

/// An attempt that has ended.
pub struct Ended<'a> {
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
pub struct Member<'a> {
    pub probe: &'a Probe,
    pub size: Option<f64>,
    pub steps: Range<usize>,
    /// The place of its fault among the attempt's.
    pub fault: Option<usize>,
}

pub enum Blame {
    NotReached,
    /// With the flaw that it would be, were it this probe's.
    Suspect(Option<Flaw>),
    Shown(Rating),
}

impl Ended<'_> {
    pub fn blame(&self, member: &Member) -> Blame {
        let (is_packed, is_chain) = (self.probes > 1, member.probe.packing == Packing::Chain);
        let has_passed = matches!(self.result.verdict, Verdict::Passed | Verdict::Inconclusive);
        let was_hit =
            member.fault.is_none_or(|place| self.result.faults.get(place).is_some_and(|fault| fault.hits > 0));
        let hit_faults = self.result.faults.iter().filter(|fault| fault.hits > 0).count();
        if has_passed || self.last_step >= member.steps.end {
            return match self.of_pass(member, has_passed) {
                _ if !was_hit => Blame::Shown(Rating::NotHit),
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
    fn of_pass(&self, member: &Member, has_passed: bool) -> Rating {
        let is_old = |class, object: &ObjectRef| {
            let is_baselines =
                self.baseline.result.warnings.iter().any(|old| (old.class, &old.object) == (class, object));
            is_baselines || (!has_passed && *self.result.class() == ResultClass::from(class))
        };
        let warnings =
            self.result.warnings.iter().filter(|new| member.fault.is_none() && !is_old(new.class, &new.object));
        let rated = warnings.map(|warning| {
            let summary = format!("{} {}", warning.object, warning.message);
            self.rate(member, warning.class, Some(&warning.object), summary, Sign::Warning)
        });
        let untested = self.result.message.as_ref().filter(|_| has_passed && self.probes == 1);
        match self.newest(rated.filter(|rating| rating.flaw().is_some())) {
            Some(Rating::Flaw(flaw)) if self.probes > 1 && self.shown_by(&flaw).is_some() => self.nothing_new(&flaw),
            // A minor warning is not worth splitting a pack for. The reports list it anyway.
            Some(Rating::Flaw(flaw)) if self.probes == 1 || flaw.impact != Impact::Minor => Rating::Flaw(flaw),
            _ => Rating::Sound(untested.map_or("passes".into(), |why| format!("passes, though {why}"))),
        }
    }

    fn of_failure(&self, member: &Member, was_hit: bool) -> Rating {
        let Some(diagnosis) = self.result.diagnosis.as_ref().filter(|_| self.result.verdict == Verdict::Failed) else {
            // Values of our own choice may not be installable at all.
            let is_ours = *self.result.class() == ResultClass::Precondition && !member.probe.values.is_empty();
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

    fn rate(&self, member: &Member, class: Class, object: Option<&ObjectRef>, summary: String, sign: Sign) -> Rating {
        let diagnosis = self.result.diagnosis.as_ref().filter(|its| its.class == class && sign != Sign::Warning);
        // A pod's name differs from one attempt to the next.
        let lasting_name = object.filter(|object| object.kind != "Pod").map(ObjectRef::path);
        let mut identity = lasting_name.clone().or(diagnosis.map(|its| its.fingerprint.clone())).unwrap_or_default();
        if let Some(diagnosis) =
            diagnosis.filter(|_| sign == Sign::Failure && lasting_name.is_some() && !can_warn(class))
        {
            identity += &diagnosis.fingerprint;
        }
        identity.extend(member.fault.map(|_| format!(" under {}", member.probe.name)));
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
        };
        (member.probe.rate)(&Failed {
            class,
            flaw,
            result: self.result,
            evidence: self.evidence,
            agent: &self.facts.failed_agent,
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
