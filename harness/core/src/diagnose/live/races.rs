//! Races that leave no error of their own, and show only in the order of things.

use super::attempt::FailedAttempt;
use super::candidate::{Candidate, fact};
use super::requests;
use super::tracked::Tracked;
use crate::diagnose::Class;
use crate::evidence::{ApiClient, Caller};
use crate::facts::RootError;

/// A pod's successor is created within this many seconds of its end, or just before it.
const AT_ONCE: f64 = 2.0;

/// The cause, told as the race that it is if the evidence shows one.
pub fn named(attempt: &FailedAttempt, cause: Candidate) -> Candidate {
    let race = match cause.class {
        Class::ConfigMissing => account_came_late(attempt, &cause).or_else(|| maker_gave_up(attempt, &cause)),
        Class::CrashLoop => predecessor_was_killed(attempt, &cause),
        Class::Unknown => made_twice(attempt),
        _ => None,
    };
    race.unwrap_or(cause)
}

fn account_came_late(attempt: &FailedAttempt, cause: &Candidate) -> Option<Candidate> {
    let is_named = |tracked: &&Tracked| {
        tracked.name.kind == "Namespace" && cause.message.contains(&format!("{}/default:", tracked.name.name))
    };
    let namespace = attempt.objects.iter().find(is_named)?;
    let created = fact(namespace.observed.created_at?, format!("{} created", namespace.name));
    Some(Candidate {
        summary: format!(
            "A pod was created in {} before Kubernetes had made its default ServiceAccount.",
            namespace.name
        ),
        advice: Some(format!(
            "run `kubectl wait --for create serviceaccount/default -n {}` after creating the namespace, or give the pod a ServiceAccount of its own.",
            namespace.name.name
        )),
        facts: [vec![created], cause.facts.clone()].concat(),
        ..cause.clone()
    })
}

/// The step missed something, and a pod had stopped at an API error.
fn maker_gave_up(attempt: &FailedAttempt, cause: &Candidate) -> Option<Candidate> {
    let is_missed =
        matches!(cause.error.map(|error| error.root), Some(RootError::ConfigNotFound | RootError::ObjectNotFound));
    let idle = (is_missed && cause.object.is_none()).then(|| attempt.idle_controllers())?;
    idle.into_iter().find(|candidate| candidate.class == Class::ApiServerUnavailable)
}

/// A pod that was ready went with its containers still running, and the next cannot start.
fn predecessor_was_killed(attempt: &FailedAttempt, cause: &Candidate) -> Option<Candidate> {
    let pod = attempt.by_name(cause.object.as_ref()?)?;
    let (owner, born) = (pod.object.owner_uid()?, pod.observed.created_at?);
    let (killed, at) = attempt.objects.iter().find_map(|tracked| {
        let (last, at) = (&tracked.observed.object, tracked.observed.deleted_at?);
        let had_no_grace = last.number("/metadata/deletionGracePeriodSeconds") == Some(0) && last.is_true("Ready");
        (last.owner_uid() == Some(owner) && had_no_grace && (at - born).abs() <= AT_ONCE).then_some((tracked, at))
    })?;
    Some(Candidate {
        summary: format!("{} It replaced {}, which was killed with no time to clean up.", cause.summary, killed.name),
        advice: Some("let a new pod take over what a killed one left, such as a lock: use a Lease that expires, or check that the holder still exists.".into()),
        facts: [vec![fact(at, format!("{} deleted with no grace period", killed.name))], cause.facts.clone()].concat(),
        ..cause.clone()
    })
}

/// The step complains of two objects with one generated name, which a pod created while it watched their kind.
fn made_twice(attempt: &FailedAttempt) -> Option<Candidate> {
    let complaint = &attempt.output.ending.as_ref()?.text;
    let stem =
        |tracked: &Tracked| (tracked.name.kind.clone(), tracked.object.text("/metadata/generateName").to_owned());
    let named =
        attempt.objects.iter().filter(|tracked| !stem(tracked).1.is_empty() && complaint.contains(&tracked.name.name));
    let named: Vec<_> = named.filter(|tracked| tracked.observed.created_at.is_some()).collect();
    let (first, second) = named.iter().zip(named.iter().skip(1)).find(|(a, b)| stem(a) == stem(b))?;
    let does = |client: &ApiClient, verb: &str| {
        client.calls.iter().any(|call| call.verb == verb && requests::is_about(&call.path, first))
    };
    let maker = attempt.evidence.api_clients.iter().find_map(|client| match &client.caller {
        Caller::Pod(pod) if does(client, "create") && does(client, "watch") => Some(pod),
        _ => None,
    })?;
    let created =
        |tracked: &&Tracked| fact(tracked.observed.created_at.unwrap_or_default(), format!("{} created", tracked.name));
    let predicate =
        format!("created both {} and {}, as when its cache has not yet shown it the first", first.name, second.name);
    Some(Candidate {
        advice: Some("derive the object's name from its owner, so that a second create fails as AlreadyExists; a watch can lag behind your own writes.".into()),
        facts: [first, second].map(created).into(),
        ..Candidate::about(Class::WriteConflict, maker, &predicate)
    })
}
