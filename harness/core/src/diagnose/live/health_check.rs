//! The candidates that are tied to a failed health check or a broken expectation.

use super::attempt::FailedAttempt;
use super::candidate::{Candidate, Tied};
use super::dependencies::Suspect;
use crate::diagnose::Class;
use crate::evidence::Problem;

pub fn tied(attempt: &FailedAttempt, suspects: &[Suspect]) -> Tied {
    let problems = &attempt.evidence.problems;
    let mut candidates: Vec<Candidate> = suspects.iter().flat_map(|suspect| suspect.candidates.clone()).collect();
    let is_untracked = |problem: &&Problem| problem.object.as_ref().is_none_or(|name| attempt.by_name(name).is_none());
    candidates.extend(problems.iter().filter(is_untracked).filter_map(Candidate::established));

    // The output is that of `healthy.run`, and is empty unless that failed.
    let error = attempt.output.deciding.as_ref();
    let has_own_reason = error.is_some_and(|error| error.fact.class == Class::Unknown);
    if candidates.iter().all(Candidate::is_only_slow) && !has_own_reason {
        candidates.extend(error.into_iter().flat_map(|error| attempt.reported(error, "healthy.run")));
        if problems.iter().any(|problem| problem.object.is_none()) {
            candidates.extend(attempt.idle_controllers());
        }
    }
    // A broken expectation was not waited for.
    let is_expectation = |problem: &Problem| {
        use Class::*;
        matches!(problem.class, Some(Downtime | NotIdempotent | DataAtRisk | Leftovers | StaleConfig))
    };
    Tied { candidates, gave_up: problems.is_empty() || !problems.iter().all(is_expectation) }
}
