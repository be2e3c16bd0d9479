//! The diagnosis of an attempt, from its evidence.
//!
//! ```text
//! scene    each object as it was at the failure
//! finding  what is wrong with one object: the table's `signs`, and its patterns in `notes` and logs
//! trail    the findings along what an object depends on
//! blame    which trails the failed step or health check is tied to
//! ```

mod api;
mod blame;
mod cluster;
mod finding;
mod notes;
mod scene;
pub mod signs;
#[cfg(test)]
mod tests;
mod trail;

use blame::{FailedStep, Trail};
use finding::{Finding, deepest, fact, untimed};
pub use scene::{Scene, Seen};
pub use signs::Sign;

use super::fingerprint::fingerprint;
use super::log::{Judgement, judge_text};
use super::rules::{self, wording};
use super::{Class, Deadline, DeadlineOwner, Diagnosis, Fact, OtherFailure};
use crate::evidence::{Evidence, Failure, StepEnd};
use crate::{health, span};

const MOST_INDEPENDENT: usize = 8;

/// Names the deepest cause that the evidence ties to what failed.
pub fn diagnose(evidence: &Evidence) -> Diagnosis {
    match &evidence.failure {
        None => plain(Class::Unknown, "The attempt did not fail.".into(), Vec::new(), ""),
        Some(Failure::Image { image, message }) => {
            let repository = image.rsplit_once(':').map_or(image.as_str(), |(repository, _)| repository);
            plain(Class::ArchMismatch, message.clone(), vec![untimed("found before the first step")], repository)
        }
        Some(Failure::Cluster { message }) => cluster::failed(evidence, message),
        Some(Failure::Step) => attempt(evidence, evidence.steps.last().map_or("", |step| &step.output)),
        Some(Failure::Unhealthy { output, .. }) => attempt(evidence, output.as_deref().unwrap_or_default()),
    }
}

fn plain(class: Class, summary: String, evidence: Vec<Fact>, key: &str) -> Diagnosis {
    let said: Vec<&str> = evidence.iter().map(|fact| fact.text.as_str()).chain([summary.as_str()]).collect();
    let (advice, fingerprint) = (wording::advice(class, &said.join("\n")), fingerprint(class, key, &[]));
    let (symptoms, independent) = Default::default();
    Diagnosis { class, summary, evidence, advice, object: None, deadline: None, symptoms, independent, fingerprint }
}

fn attempt(evidence: &Evidence, output: &str) -> Diagnosis {
    let (scene, output) = (Scene::new(evidence), judge_text(output));
    let trail = |root| Trail { root, findings: scene.trail(vec![root], scene.lineage(root).count() - 1) };
    let trails: Vec<Trail> = scene.suspects().map(trail).collect();
    let blame = match scene.step {
        Some(step) => FailedStep::new(&scene, &trails, step, &output).blame(),
        None => blame::health_check(&scene, &trails, &output),
    };
    let cause = deepest(&blame.findings).cloned().unwrap_or_else(|| unexplained(&scene, &output));

    let leads_to_cause =
        |trail: &&Trail| trail.findings.iter().any(|f| f.class == cause.class && f.object == cause.object);
    let (explained, rest): (Vec<&Trail>, Vec<&Trail>) = trails.iter().partition(leads_to_cause);
    let of_the_step = blame.findings.iter().filter(|finding| finding.class == Class::WebhookUnavailable);
    let along = explained.iter().flat_map(|trail| &trail.findings).chain(of_the_step);
    // That the object at fault is not ready goes without saying, and so does a bare status that the cause spells out.
    let symptoms = along.filter(|f| f.object != cause.object || (f.sure && f.class != Class::RolloutStalled));

    let subject = cause.object.as_ref().and_then(|name| scene.by_name(name));
    let created = subject.and_then(|seen| Some(fact(seen.observed.created_at?, format!("{} created", seen.name))));
    let facts = created.into_iter().chain(cause.facts.iter().cloned()).chain([ending(&scene, &output)]).collect();
    let workload = scene.workload(cause.object.as_ref()).map(|seen| {
        let generated = seen.object.text("/metadata/generateName");
        format!("{} {}", seen.name.kind, if generated.is_empty() { &seen.name.name } else { generated })
    });
    let key = format!("{} {}", workload.unwrap_or_default(), cause.key);
    Diagnosis {
        object: cause.object.clone(),
        deadline: blame.gave_up.then(|| deadline(&scene, &cause)),
        symptoms: rules::symptoms(cause.class, symptoms.map(|finding| finding.class)),
        independent: independent(&scene, &cause, &rest),
        fingerprint: fingerprint(cause.class, &key, &scene.chosen_names()),
        ..plain(cause.class, cause.summary.clone(), facts, "")
    }
}

/// No object explains the failure, so all that can be said is how it showed.
fn unexplained(scene: &Scene, output: &Judgement) -> Finding {
    let own_reason = output.deciding.as_ref().filter(|said| said.hit.class == Class::Unknown);
    let mut said =
        own_reason.map(|said| &said.statement).or(output.ending.as_ref()).map(|s| s.text.clone()).unwrap_or_default();
    let clause = match scene.step.map(|step| (&step.name, step.end)) {
        Some((name, StepEnd::TimedOut)) => format!("Step \"{name}\" timed out, and nothing in the cluster explains it"),
        Some((name, StepEnd::Exit(code))) => {
            format!("Step \"{name}\" exited with {code}, and nothing in the cluster explains it")
        }
        None if said.is_empty() => {
            said = health::summary(&scene.evidence.problems);
            "The cluster did not become healthy".into()
        }
        None => "healthy.run kept failing".into(),
    };
    let hit = wording::Hit { class: Class::Unknown, sure: false, words: format!("{clause} {said}") };
    Finding::from_words(&hit, &clause, None, &said)
}

fn ending(scene: &Scene, output: &Judgement) -> Fact {
    let last_words = output.ending.as_ref().map(|ending| format!(": {}", ending.text)).unwrap_or_default();
    match scene.step.map(|step| (step, step.end)) {
        Some((step, StepEnd::Exit(code))) => fact(step.ended_at, format!("{}: exit {code}{last_words}", step.name)),
        Some((step, StepEnd::TimedOut)) => fact(step.ended_at, format!("{}: timed out{last_words}", step.name)),
        None => fact(scene.evidence.ended_at, format!("health check: {}", health::summary(&scene.evidence.problems))),
    }
}

fn deadline(scene: &Scene, cause: &Finding) -> Deadline {
    let allowed = span::seconds(match (&scene.evidence.failure, scene.step) {
        (Some(Failure::Unhealthy { within, .. }), _) => *within,
        (_, step) => step.map_or(0.0, |step| step.timeout),
    });
    let sentence = match scene.waiter {
        DeadlineOwner::Installer => format!("The installer's own deadline fired; the step was allowed {allowed}."),
        DeadlineOwner::Progress => format!("A Deployment's progress deadline fired; the step was allowed {allowed}."),
        DeadlineOwner::Step => format!("The step's timeout of {allowed} fired; the installer was still running."),
        DeadlineOwner::HealthCheck => format!("The step exited 0; the health check, which allows {allowed}, failed."),
    };
    Deadline { owner: scene.waiter, at: Some(scene.deadline), waited: cause.waited, sentence }
}

/// What is broken, and not merely slow, in the workloads that the cause does not explain: one failure for each.
fn independent(scene: &Scene, cause: &Finding, trails: &[&Trail]) -> Vec<OtherFailure> {
    let identity = |finding: &Finding| (finding.class, scene.workload(finding.object.as_ref()).map(|seen| &seen.name));
    let (mut told, mut others) = (vec![identity(cause)], Vec::new());
    for finding in trails.iter().filter_map(|trail| deepest(&trail.findings)) {
        let had_its_time = finding.class.is_cause() && (cause.waited.is_some() || scene.step.is_none());
        let is_failure = (finding.waited.is_none() || had_its_time) && others.len() < MOST_INDEPENDENT;
        let (class, workload) = identity(finding);
        let is_news = told.iter().all(|known| known.1 != workload || (class.is_cause() && known.0 != class));
        if is_failure && is_news {
            told.push((class, workload));
            others.push(OtherFailure { class, summary: finding.summary.clone() });
        }
    }
    others
}
