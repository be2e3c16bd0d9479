//! What an object's fields show, where no message spells it out.

use super::attempt::FailedAttempt;
use super::candidate::{Candidate, fact};
use super::slow_pull::slow_pull;
use super::tracked::{Tracked, words};
use crate::diagnose::{Class, Fact};
use crate::evidence::ClusterEvent;
use crate::facts::{FailedOperation, RootError};
use crate::{health, span};

type StatusRule = fn(&FailedAttempt, &Tracked) -> Option<Candidate>;

pub const CHECKS: &[StatusRule] =
    &[no_address, slow_pull, unbound_claim, out_of_memory, crashing, failing_probe, ended_in_failure, not_ready];

fn no_address(attempt: &FailedAttempt, tracked: &Tracked) -> Option<Candidate> {
    let service = &tracked.object;
    let pending =
        service.text("/spec/type") == "LoadBalancer" && service.list("/status/loadBalancer/ingress").is_empty();
    (service.is("", "Service") && pending).then(|| {
        let waited = (attempt.deadline.min(tracked.until) - tracked.since()).max(0.0);
        // It may have become a load balancer in an upgrade.
        let after = if tracked.since() - tracked.born() < 0.5 { "creating it" } else { "asking for one" };
        let says = format!("had no address {}, {} after {after}", attempt.when(), span::seconds(waited));
        Candidate { waited: Some(waited), ..Candidate::about(Class::LoadBalancerPending, &tracked.name, &says) }
    })
}

fn unbound_claim(attempt: &FailedAttempt, tracked: &Tracked) -> Option<Candidate> {
    // Such a claim is bound once its pod has a node, so it is the pod that needs explaining.
    let waits_for_pod = tracked.events.last().is_some_and(|event| event.reason.starts_with("WaitFor"));
    (tracked.object.is("", "PersistentVolumeClaim") && tracked.problem.is_some() && !waits_for_pod).then(|| Candidate {
        facts: tracked.events.last().map(|event| fact(event.first_at, &event.message)).into_iter().collect(),
        waited: Some(attempt.age(tracked)),
        ..Candidate::about(Class::VolumeUnavailable, &tracked.name, &format!("was not bound {}", attempt.when()))
    })
}

fn out_of_memory(_: &FailedAttempt, tracked: &Tracked) -> Option<Candidate> {
    tracked.problem.as_ref()?;
    let name = tracked.suspect_containers().find_map(|status| {
        let ends = [&status["state"]["terminated"], &status["lastState"]["terminated"]];
        (ends.into_iter().find(|end| !end.is_null())?["reason"] == "OOMKilled").then(|| words(&status["name"]))
    })?;
    let container = tracked.object.containers().find(|container| container["name"] == name);
    let limit = match container.map_or("", |container| words(&container["resources"]["limits"]["memory"])) {
        "" => "no limit".into(),
        limit => format!("a limit of {limit}"),
    };
    let says = format!("ran out of memory: container {name}, with {limit}, was killed");
    Some(Candidate {
        facts: vec![fact(tracked.since(), format!("container {name}: OOMKilled"))],
        key: name.into(),
        ..Candidate::about(Class::OomKilled, &tracked.name, &says)
    })
}

fn killed_by_probe<'a>(attempt: &FailedAttempt, tracked: &Tracked<'a>) -> Option<&'a ClusterEvent> {
    tracked.events("Killing").rfind(|event| {
        let error = attempt.reader.message(&event.reason, &event.message);
        error.is_some_and(|error| error.fact.operation == Some(FailedOperation::ProbeLiveness))
    })
}

/// One refused connection is only a server that is still starting.
fn failed_probe<'a>(attempt: &FailedAttempt, tracked: &Tracked<'a>) -> Option<&'a ClusterEvent> {
    let failures: u64 = tracked.events("Unhealthy").map(|event| event.count).sum();
    tracked.events("Unhealthy").next_back().filter(|event| {
        let error = attempt.reader.message(&event.reason, &event.message);
        failures > 1 || error.is_none_or(|error| error.fact.root != RootError::Refused)
    })
}

fn crashing(attempt: &FailedAttempt, tracked: &Tracked) -> Option<Candidate> {
    let pod = &tracked.object;
    if tracked.problem.is_none() || tracked.phase() == "Failed" || killed_by_probe(attempt, tracked).is_some() {
        return None;
    }
    let pod_is_ready = health::problem(pod).is_none();
    let policy = pod.text("/spec/restartPolicy");
    tracked.suspect_containers().find_map(|status| {
        let (restarts, now) = (status["restartCount"].as_u64().unwrap_or(0), &status["state"]["terminated"]);
        let exit = if now.is_null() { &status["lastState"]["terminated"] } else { now };
        let code = exit["exitCode"].as_i64()?;
        let crashing = match (now.is_null(), status["state"]["running"].is_null()) {
            (false, _) if code == 0 => policy == "Always" && pod.list("/status/containerStatuses").contains(status),
            (false, _) => policy != "Never",
            (true, true) => true,
            // One restart that it came back from does not explain a probe that fails now.
            (true, false) => pod_is_ready || restarts > 1 || failed_probe(attempt, tracked).is_none(),
        };
        let name = words(&status["name"]);
        let times = match restarts {
            0 => "is about to restart".to_owned(),
            1 => "has restarted once".to_owned(),
            count => format!("has restarted {count} times"),
        };
        let says = format!("keeps exiting: container {name} ended with exit code {code} and {times}");
        crashing.then(|| Candidate { key: name.into(), ..Candidate::about(Class::CrashLoop, &tracked.name, &says) })
    })
}

fn failing_probe(attempt: &FailedAttempt, tracked: &Tracked) -> Option<Candidate> {
    tracked.problem.as_ref().filter(|_| tracked.is_pod() && tracked.phase() != "Failed")?;
    if let Some(kill) = killed_by_probe(attempt, tracked) {
        let probe = if kill.message.contains("startup") { "startup" } else { "liveness" };
        let failure = tracked.events("Unhealthy").rfind(|event| event.message.to_lowercase().starts_with(probe));
        let facts = failure.into_iter().chain([kill]).map(|event| fact(event.first_at, &event.message)).collect();
        let says = format!("is being restarted by its {probe} probe");
        return Some(Candidate {
            facts,
            key: probe.into(),
            ..Candidate::about(Class::ProbeFailing, &tracked.name, &says)
        });
    }
    let may_only_be_slow =
        health::restarts(&tracked.object) == 0 && attempt.lineage(tracked).any(|o| o.missed_deadline().is_some());
    let failure = failed_probe(attempt, tracked).filter(|_| !may_only_be_slow)?;
    let probe = failure.message.split(' ').next().unwrap_or_default().to_lowercase();
    let says = format!("was still failing its {probe} probe {}", attempt.when());
    Some(Candidate {
        facts: vec![fact(failure.first_at, &failure.message)],
        waited: Some(attempt.age(tracked)),
        key: probe,
        ..Candidate::about(Class::ProbeFailing, &tracked.name, &says)
    })
}

fn ended_in_failure(attempt: &FailedAttempt, tracked: &Tracked) -> Option<Candidate> {
    let health::Unhealthy::Ended { how } = health::judge(&tracked.object)? else { return None };
    let says = match attempt.job_that_got_past(tracked) {
        Some(job) => format!("was left failed, though {} succeeded in the end: {how}", job.name),
        None => format!("failed: {how}"),
    };
    Some(Candidate::about(Class::FailedPodsLeft, &tracked.name, &says))
}

fn not_ready(attempt: &FailedAttempt, tracked: &Tracked) -> Option<Candidate> {
    let has_ended = matches!(health::judge(&tracked.object), Some(health::Unhealthy::Ended { .. }));
    let problem = tracked.problem.as_ref().filter(|_| !has_ended)?;
    let waited = Some(attempt.age(tracked));
    let below = attempt.children(tracked).into_iter().flat_map(|child| [vec![child], attempt.children(child)].concat());
    let pods = below.filter(|pod| pod.is_pod() && attempt.is_troubled(pod));
    let slow = pods.filter_map(|pod| Some(fact(pod.since(), format!("{} {}", pod.name, pod.problem.as_ref()?))));
    let mut facts: Vec<Fact> = slow.take(2).collect();
    let Some(at) = tracked.missed_deadline() else {
        let says = format!("was not ready {}: it {problem}", attempt.when());
        return Some(Candidate { facts, waited, ..Candidate::about(Class::RolloutStalled, &tracked.name, &says) });
    };
    let allowed = span::seconds(tracked.object.number("/spec/progressDeadlineSeconds").unwrap_or(600) as f64);
    facts.push(fact(at, format!("{}: ProgressDeadlineExceeded", tracked.name)));
    let says = format!("missed its progress deadline of {allowed} while its pods were still starting");
    let stalled = Candidate::about(Class::RolloutStalled, &tracked.name, &says);
    Some(Candidate { facts, waited, key: "progress deadline".into(), ..stalled })
}

/// Deleted during the attempt, and still there. A pod has its grace period, and is left aside.
pub fn still_terminating(attempt: &FailedAttempt, tracked: &Tracked) -> Option<Candidate> {
    let observed = tracked.observed;
    if !observed.touched || !observed.object.terminating() || observed.deleted_at.is_some() || tracked.is_pod() {
        return None;
    }
    let finalizers: Vec<&str> = observed.object.list("/metadata/finalizers").iter().map(words).collect();
    let held = if finalizers.is_empty() { String::new() } else { format!(", held by {}", finalizers.join(", ")) };
    let says = format!("was still being deleted {}{held}", attempt.when());
    let stuck = Candidate { key: held, ..Candidate::about(Class::StuckTerminating, &tracked.name, &says) };
    Some(held_by_an_api(attempt, tracked).unwrap_or(stuck))
}

/// Kubernetes cannot empty a namespace while an aggregated API is down, and only the namespace's conditions say so.
pub fn held_by_an_api(attempt: &FailedAttempt, tracked: &Tracked) -> Option<Candidate> {
    let observed = Some(tracked.observed).filter(|observed| observed.deleted_at.is_none())?;
    let failure = observed.object.true_condition("NamespaceDeletionDiscoveryFailure")?;
    let error = attempt.reader.message(words(&failure["reason"]), words(&failure["message"]))?;
    let candidate = Candidate::of_object(&tracked.name, &error, fact(attempt.deadline, &error.text));
    (candidate.class == Class::ApiserviceUnavailable).then_some(candidate)
}
