//! The diagnosis of an attempt, from its evidence.
//!
//! ```text
//! candidate     one class that fits one object
//! attempt       each object as it was at the failure, as a `Tracked`
//! of_object     the candidates of one object: by its status, its messages, its requests and its logs
//! dependencies  the candidates along what an object depends on
//! races         those that only the order of things shows
//! denied        a pod that RBAC keeps refusing, behind what only waits
//! failed_step   which of those the failed step is tied to; health_check, the same for the health check
//! diverged      what a healthy cluster lacks of the baseline's end state, and why
//! advice        what to do about the one that is chosen
//! ```

mod advice;
mod api;
mod attempt;
mod candidate;
mod changes;
mod check_advice;
mod cluster;
mod container_log;
mod denied;
mod dependencies;
mod diverged;
mod expectation_advice;
mod failed_step;
mod health_check;
mod messages;
mod of_object;
mod races;
mod reader;
mod requests;
mod slow_pull;
mod status;
#[cfg(test)]
mod tests;
mod tracked;
mod unmet;

use attempt::FailedAttempt;
use candidate::{Candidate, Tied, deepest, fact, untimed};
use dependencies::Suspect;
use failed_step::FailedStep;
use reader::TextReader;

use super::fingerprint::fingerprint;
use super::{Class, Deadline, DeadlineOwner, Diagnosis, Fact, MOST_INDEPENDENT, OtherFailure, symptoms};
use crate::evidence::{Evidence, Failure, Mask, StepEnd};
use crate::facts::{Reading, Readings, Support};
use crate::{health, span};

/// Names the deepest cause that the evidence ties to what failed.
pub fn diagnose(evidence: &Evidence) -> Diagnosis {
    diagnose_with(evidence, &TextReader::of(evidence))
}

/// What to store as [`Evidence::readings`] of the masked evidence, so that it gets the class that `unmasked` gets.
pub fn readings_before_masking(unmasked: &Evidence, mask: &Mask) -> Readings {
    let reader = TextReader::before_masking(unmasked, mask);
    diagnose_with(unmasked, &reader);
    reader.into_kept()
}

fn diagnose_with(evidence: &Evidence, reader: &TextReader) -> Diagnosis {
    match &evidence.failure {
        None => Diagnosis::new(Class::Unknown, Support::Hint, "The attempt did not fail.".into()),
        Some(Failure::Image { image, message }) => {
            let repository = image.rsplit_once(':').map_or(image.as_str(), |(repository, _)| repository);
            Diagnosis {
                evidence: vec![untimed("found before the first step")],
                fingerprint: fingerprint(Class::ArchMismatch, repository, &[]),
                ..Diagnosis::new(Class::ArchMismatch, Support::Stated, message.clone())
            }
        }
        Some(Failure::Cluster { message }) => cluster::failed(evidence, reader, message),
        Some(Failure::Unmet) => unmet::diagnose(&FailedAttempt::new(evidence, reader)),
        Some(Failure::Step | Failure::Unhealthy { .. }) => of_attempt(&FailedAttempt::new(evidence, reader)),
        Some(Failure::Hopeless) => Diagnosis { deadline: None, ..of_attempt(&FailedAttempt::new(evidence, reader)) },
    }
}

fn of_attempt(attempt: &FailedAttempt) -> Diagnosis {
    let diverged = diverged::candidate(attempt);
    let suspects = if diverged.is_some() { Vec::new() } else { attempt.suspects() };
    let tied = match (attempt.step, diverged) {
        (Some(step), _) => FailedStep::new(attempt, &suspects, step).tied(),
        (None, Some(diverged)) => Tied { candidates: vec![diverged], gave_up: true },
        (None, None) => health_check::tied(attempt, &suspects),
    };
    let symptom = deepest(&tied.candidates).cloned().unwrap_or_else(|| unexplained(attempt));
    let cause = denied::behind(attempt, races::named(attempt, symptom), tied.gave_up);

    let leads_to_cause = |suspect: &&Suspect| {
        suspect.candidates.iter().any(|candidate| candidate.class == cause.class && candidate.object == cause.object)
    };
    let (explained, rest): (Vec<&Suspect>, Vec<&Suspect>) = suspects.iter().partition(leads_to_cause);
    let of_the_step = tied.candidates.iter().filter(|candidate| candidate.class == Class::WebhookUnavailable);
    let along = explained.iter().flat_map(|suspect| &suspect.candidates).chain(of_the_step);
    // That the object at fault is not ready goes without saying, and so does a bare status that the cause spells out.
    let is_news = |candidate: &&Candidate| {
        candidate.object != cause.object
            || (candidate.support == Support::Stated && candidate.class != Class::RolloutStalled)
    };
    let symptoms = symptoms(cause.class, along.filter(is_news).map(|candidate| candidate.class));

    let subject = cause.object.as_ref().and_then(|name| attempt.by_name(name));
    let created =
        subject.and_then(|tracked| Some(fact(tracked.observed.created_at?, format!("{} created", tracked.name))));
    let workload = attempt.workload(cause.object.as_ref()).map(|workload| {
        let generated = workload.object.text("/metadata/generateName");
        format!("{} {}", workload.name.kind, if generated.is_empty() { &workload.name.name } else { generated })
    });
    let key = format!("{} {}", workload.unwrap_or_default(), cause.key);
    let diagnosis = Diagnosis {
        evidence: created.into_iter().chain(cause.facts.iter().cloned()).chain([ending(attempt)]).collect(),
        advice: advice::of(attempt, &cause),
        object: cause.object.clone(),
        deadline: tied.gave_up.then(|| deadline(attempt, &cause)),
        symptoms,
        independent: independent(attempt, &cause, &rest),
        changed: attempt.step.map(|step| changes::of_upgrade(attempt.evidence, step)).unwrap_or_default(),
        fingerprint: fingerprint(cause.class, &key, &attempt.chosen_names()),
        ..Diagnosis::new(cause.class, cause.support, cause.summary.clone())
    };
    denied::with_rules(attempt, diagnosis)
}

/// No object explains the failure, so all that can be said is how it showed.
fn unexplained(attempt: &FailedAttempt) -> Candidate {
    let Reading { deciding, ending, .. } = &attempt.output;
    let own_reason = deciding.as_ref().filter(|error| error.fact.class == Class::Unknown).map(|error| &error.text);
    let mut text = own_reason.or(ending.as_ref().map(|ending| &ending.text)).cloned().unwrap_or_default();
    let clause = match attempt.step.map(|step| (&step.name, step.end)) {
        Some((name, StepEnd::TimedOut)) => format!("Step \"{name}\" timed out, and no cause was found in the cluster"),
        Some((name, StepEnd::Exit(code))) => {
            format!("Step \"{name}\" exited with {code}, and no cause was found in the cluster")
        }
        None if text.is_empty() => {
            text = health::summary(&attempt.evidence.problems);
            "The cluster did not become healthy".into()
        }
        None => "healthy.run kept failing".into(),
    };
    let summary = super::summary::sentence(&clause, &text);
    Candidate { key: format!("{clause} {text}"), ..Candidate::new(Class::Unknown, None, summary) }
}

fn ending(attempt: &FailedAttempt) -> Fact {
    let (evidence, ending) = (attempt.evidence, attempt.output.ending.as_ref());
    let last_words = ending.map(|ending| format!(": {}", ending.text)).unwrap_or_default();
    match attempt.step.map(|step| (step, step.end)) {
        Some((step, StepEnd::Exit(code))) => fact(step.ended_at, format!("{}: exit {code}{last_words}", step.name)),
        Some((step, StepEnd::TimedOut)) => fact(step.ended_at, format!("{}: timed out{last_words}", step.name)),
        None => fact(evidence.ended_at, format!("health check: {}", health::summary(&evidence.problems))),
    }
}

fn deadline(attempt: &FailedAttempt, cause: &Candidate) -> Deadline {
    let allowed = span::seconds(match (&attempt.evidence.failure, attempt.step) {
        (Some(Failure::Unhealthy { within, .. }), _) => *within,
        (_, step) => step.map_or(0.0, |step| step.timeout),
    });
    let sentence = match attempt.waiter {
        DeadlineOwner::Installer => format!("The installer's own deadline fired; the step was allowed {allowed}."),
        DeadlineOwner::Progress => format!("A Deployment's progress deadline fired; the step was allowed {allowed}."),
        DeadlineOwner::Step => format!("The step's timeout of {allowed} fired; the installer was still running."),
        DeadlineOwner::HealthCheck => format!("The step exited 0; the health check, which allows {allowed}, failed."),
    };
    Deadline { owner: attempt.waiter, at: Some(attempt.deadline), waited: cause.waited, sentence }
}

/// What is broken, and not merely slow, in the workloads that the cause does not explain: one failure for each.
fn independent(attempt: &FailedAttempt, cause: &Candidate, suspects: &[&Suspect]) -> Vec<OtherFailure> {
    let identity = |candidate: &Candidate| {
        (candidate.class, attempt.workload(candidate.object.as_ref()).map(|workload| &workload.name))
    };
    let (mut told, mut others) = (vec![identity(cause)], Vec::new());
    for other in suspects.iter().filter_map(|suspect| deepest(&suspect.candidates)) {
        let had_its_time = other.class.is_cause() && (cause.waited.is_some() || attempt.step.is_none());
        let is_failure = (other.waited.is_none() || had_its_time) && others.len() < MOST_INDEPENDENT;
        let (class, workload) = identity(other);
        let is_news = told.iter().all(|known| known.1 != workload || (class.is_cause() && known.0 != class));
        if is_failure && is_news {
            told.push((class, workload));
            others.push(OtherFailure { class, summary: other.summary.clone() });
        }
    }
    others
}
