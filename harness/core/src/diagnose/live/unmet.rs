//! The diagnosis of a broken `expect` or a blocked action, whose class the attempt has established itself.

use super::advice;
use super::attempt::FailedAttempt;
use super::candidate::{Candidate, untimed};
use crate::diagnose::fingerprint::fingerprint;
use crate::diagnose::{Class, Diagnosis, OtherFailure};
use crate::evidence::Problem;
use crate::facts::Support;
use crate::health;

/// The most problems of the same class that are listed besides the first.
const LISTED: usize = 10;

pub fn diagnose(attempt: &FailedAttempt) -> Diagnosis {
    let class_of = |problem: &Problem| problem.class.unwrap_or(Class::Unknown);
    let words = |problem: &Problem| health::summary(std::slice::from_ref(problem));
    let mut by_class = attempt.evidence.problems.chunk_by(|a, b| a.class == b.class);
    let Some(problems @ [first, others @ ..]) = by_class.next() else {
        return Diagnosis::new(Class::Unknown, Support::Hint, "The evidence names no expectation.".into());
    };
    let other =
        |problems: &[Problem]| OtherFailure { class: class_of(&problems[0]), summary: health::summary(problems) + "." };
    let facts = others.iter().take(LISTED).map(|problem| untimed(words(problem))).collect();
    let key = first.object.as_ref().map(ToString::to_string).unwrap_or_default();
    Diagnosis {
        object: first.object.clone(),
        independent: by_class.map(other).collect(),
        evidence: facts,
        advice: advice::of(attempt, &Candidate::new(class_of(first), first.object.clone(), String::new())),
        fingerprint: fingerprint(class_of(first), &key, &[]),
        ..Diagnosis::new(class_of(first), Support::Stated, health::summary(problems) + ".")
    }
}
