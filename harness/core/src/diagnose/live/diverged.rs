//! The diagnosis of a healthy cluster on which the software did not get as far as in the baseline.

use super::api;
use super::attempt::FailedAttempt;
use super::candidate::{Candidate, deepest, untimed};
use crate::diagnose::Class;
use crate::evidence::{Caller, Problem};
use crate::health;

/// The most differences that are listed besides the first.
const LISTED: usize = 10;

/// The cause, if a controller's requests show one, and else the difference itself. `None` for any other failure.
///
/// Logs are not read: a controller that works also logs errors, and nothing ties one of them to what is missing.
pub fn candidate(attempt: &FailedAttempt) -> Option<Candidate> {
    let mut problems: Vec<&Problem> = attempt.evidence.problems.iter().collect();
    if problems.iter().any(|problem| problem.class != Some(Class::StateDiverged)) {
        return None;
    }
    // A workload tells the reader most.
    let workloads = ["Deployment", "StatefulSet", "DaemonSet"];
    problems.sort_by_key(|problem| problem.object.as_ref().is_none_or(|object| !workloads.contains(&&*object.kind)));
    let (first, others) = problems.split_first()?;
    let key = first.object.as_ref().map(ToString::to_string).unwrap_or_default();
    let difference = Candidate { key, ..Candidate::established(first)? };

    let of_pods = attempt.controllers(None).into_iter().filter_map(|pod| api::of_pod(attempt, pod));
    let causes: Vec<Candidate> = of_pods.filter(|candidate| candidate.class.is_cause()).collect();
    let mut found = match deepest(&causes) {
        Some(cause) => Candidate { summary: format!("{} {}", cause.summary, difference.summary), ..cause.clone() },
        None => {
            let pods = attempt.evidence.api_clients.iter().filter(|client| !matches!(client.caller, Caller::Step(_)));
            Candidate { facts: pods.flat_map(api::never_repeated).take(LISTED).collect(), ..difference }
        }
    };
    let words = |problem: &&Problem| untimed(health::summary(std::slice::from_ref(*problem)));
    found.facts.extend(others.iter().take(LISTED).map(words));
    Some(found)
}
