//! Creates each sample, and waits until the operator has come to rest. A refused call, a crash of the operator and an
//! object that it rewrites without end are findings. A sample that cannot settle for another reason is `not-tried`.

use std::time::Duration;

use crate::chart::{Operation, Rendered};
use crate::class::Class;
use crate::evidence::{Denial, Object, denial};
use crate::explore::probe::{Probe, ProbeKind, REST};
use crate::explore::rating::{Failed, Flaw, Rating, Sign};
use crate::explore::scheduler::Urgency;
use crate::explore::survey::{Survey, Surveyed, installed};
use crate::explore::target::{PlannedStep, Target};
use crate::health;
use crate::results::{Family, Impact};

pub const KIND: ProbeKind =
    ProbeKind { name: "sample-NAME", family: Family::Samples, file: file!(), plan, unneeded: None };

/// For its children to pull their images and start.
pub const TO_SETTLE: Duration = Duration::from_secs(45);
const ENDLESS: &str = "write only when something differs from what the cluster holds, and leave out of that comparison \
    the times and counters, the order of a map, and the fields that the API server fills in.";

fn plan(target: &Target, survey: &Survey) -> Vec<Probe> {
    let samples =
        target.software.iter().filter(|_| survey.of == Surveyed::Baseline).flat_map(|software| &software.samples);
    let probe = |(place, Rendered { release, .. }): (usize, &Rendered)| {
        let (name, title) = (format!("sample-{}", release.name), format!("creating the sample {}", release.name));
        let create = PlannedStep::of("create", Operation::Install, release);
        Probe {
            surveys: Some(Surveyed::Creation(place)),
            urgency: Urgency::Likely,
            adds: REST,
            slack: TO_SETTLE,
            rate,
            ..Probe::new(&name, &title, survey, survey.trial.steps.clone(), vec![create.with_children_following()])
        }
    };
    let is_due = |(place, sample): &(usize, &Rendered)| {
        !sample.release.is_spare_sample() || target.unsettled.contains(&(place - 1))
    };
    samples.enumerate().filter(is_due).map(probe).collect()
}

fn rate(failed: &Failed) -> Rating {
    let is_warning = failed.flaw.sign == Sign::Warning;
    let subject = installed(failed.evidence).find(|object| Some(object.reference()) == failed.flaw.object);
    let is_the_operators = |pod: &Object| {
        let mut own = installed(&failed.baseline.evidence);
        own.any(|old| old.name() == pod.name() || pod.text("/metadata/generateName") == format!("{}-", old.name()))
    };
    match (failed.class, subject) {
        (Class::RbacDenied, _) => refused(failed).unwrap_or_else(|| failed.flaw(Impact::Minor)),
        (Class::NotIdempotent, _) => failed.flaw_with_cure(Impact::Install, ENDLESS),
        (Class::CrashLoop | Class::OomKilled, Some(pod)) if is_the_operators(pod) => failed.flaw(Impact::Outage),
        // Many an operator writes no status. One that does nothing at all leaves the step's expectation untested.
        (_, Some(resource)) if is_warning && health::is_custom(resource) && !resource["status"].is_object() => {
            refused(failed).unwrap_or(Rating::Sound("passes".into()))
        }
        _ if is_warning && !subject.is_some_and(health::is_custom) => failed.flaw(Impact::Minor),
        _ if failed.may_lack() => {
            refused(failed).filter(|_| failed.class == Class::ConfigMissing).unwrap_or_else(|| failed.lacking())
        }
        _ => refused(failed)
            .unwrap_or_else(|| Rating::NotTried(format!("it does not settle here: {}", failed.flaw.summary))),
    }
}

/// What RBAC refused the operator for the sample's sake, and that was more than an Event.
pub fn refused(failed: &Failed) -> Option<Rating> {
    let began = failed.evidence.steps.get(1)?.started_at;
    let is_new = |denial: &&Denial| {
        let is_in_baseline = failed.baseline.evidence.denials.iter().any(|old| old.permission == denial.permission);
        denial.first_at >= began && denial.permission.resource != "events" && !is_in_baseline
    };
    let mut denials: Vec<Denial> = failed.evidence.denials.iter().filter(is_new).cloned().collect();
    let workload = denials.first()?.workload.clone();
    denials.retain(|denial| denial.workload == workload);
    Some(Rating::Flaw(Flaw {
        class: Class::RbacDenied.into(),
        impact: Impact::Install,
        summary: format!("{workload} is refused by RBAC: it may not {}", denials[0].permission.call()),
        cure: denial::cure(&denials) + ".",
        identity: format!("{} {}", workload.path(), denials[0].permission.call()),
        object: Some(workload),
        ..failed.flaw.clone()
    }))
}

/// For a later step in a sample's life.
pub fn rate_later(failed: &Failed) -> Rating {
    let is_a_claim = failed.flaw.object.as_ref().is_some_and(|object| object.kind == "PersistentVolumeClaim");
    let by_class = || match failed.class {
        // What else the sample's file holds may name the resource that we have deleted.
        Class::DanglingReference if failed.flaw.sign == Sign::Warning => Rating::Sound("passes".into()),
        // Keeping data may well be meant.
        Class::Leftovers if is_a_claim => failed.flaw(Impact::Minor),
        Class::Leftovers => failed.flaw(Impact::Install),
        _ => failed.by_class(),
    };
    let may_be_refused = matches!(failed.class, Class::RbacDenied | Class::StuckTerminating | Class::Leftovers);
    refused(failed).filter(|_| may_be_refused).unwrap_or_else(by_class)
}
