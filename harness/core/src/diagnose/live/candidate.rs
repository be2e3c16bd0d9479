//! One class that fits one object or step, and which of several is the deepest.

use std::cmp::Reverse;

use crate::class::Depth;
use crate::diagnose::display::quote;
use crate::diagnose::summary::{self, sentence_keeping};
use crate::diagnose::{Class, Fact};
use crate::evidence::{ObjectRef, Problem};
use crate::facts::rank::{self, Rank, Ranked};
use crate::facts::{ErrorFact, LoggedError, Support};

/// Room for a clause of our own, and a condition's message in it.
const LONGEST_PREDICATE: usize = 600;

/// One class that fits one object, or a step.
#[derive(Debug, Clone)]
pub struct Candidate {
    pub class: Class,
    pub support: Support,
    /// What `message` says, if a message gave the class.
    pub error: Option<ErrorFact>,
    pub object: Option<ObjectRef>,
    pub summary: String,
    pub facts: Vec<Fact>,
    /// What only its maker knows to advise. Otherwise `advice::of` chooses.
    pub advice: Option<String>,
    /// For what more time might have cured: how long it had been waited for. `None` for what is broken.
    pub waited: Option<f64>,
    /// What tells this from another failure of the same class in the same workload.
    pub key: String,
    /// The message behind it, which may name the Service that is really at fault.
    pub message: String,
    /// Only the API server's `Status` tells of it; the caller said nothing.
    pub is_only_in_status: bool,
    /// How many links lie between it and what failed.
    pub links: usize,
}

pub fn fact(at: f64, text: impl AsRef<str>) -> Fact {
    Fact { at: Some(at), ..untimed(text) }
}

pub fn untimed(text: impl AsRef<str>) -> Fact {
    Fact { at: None, line: None, text: quote(text.as_ref(), 400) }
}

impl Candidate {
    pub fn new(class: Class, object: Option<ObjectRef>, summary: String) -> Self {
        Self {
            class,
            support: Support::Stated,
            error: None,
            object,
            summary,
            facts: Vec::new(),
            advice: None,
            waited: None,
            key: String::new(),
            message: String::new(),
            is_only_in_status: false,
            links: 0,
        }
    }

    /// `predicate` reads on from `subject`.
    pub fn saying(class: Class, subject: &str, predicate: &str) -> Self {
        Self::new(class, None, format!("{subject} {}.", quote(predicate, LONGEST_PREDICATE).trim_end_matches('.')))
    }

    pub fn about(class: Class, object: &ObjectRef, predicate: &str) -> Self {
        Self { object: Some(object.clone()), ..Self::saying(class, &object.to_string(), predicate) }
    }

    /// What the health check, or an expectation, has itself established.
    pub fn established(problem: &Problem) -> Option<Self> {
        Some(match &problem.object {
            Some(object) => Self::about(problem.class?, object, &problem.message),
            None => {
                let mut letters = problem.message.chars();
                let clause: String = letters.next()?.to_uppercase().chain(letters).collect();
                Self::new(problem.class?, None, format!("{}.", quote(&clause, LONGEST_PREDICATE).trim_end_matches('.')))
            }
        })
    }

    pub fn from_error(error: &LoggedError, clause: &str, object: Option<ObjectRef>) -> Self {
        let class = error.fact.class;
        let key = match class {
            Class::CrdMissing
            | Class::ImmutableField
            | Class::AdmissionDenied
            | Class::ReleaseConflict
            | Class::InvalidManifest
            | Class::FieldManagerConflict => &error.text,
            // These are worded differently from one retry, runtime or moment to the next.
            Class::ApiServerUnavailable
            | Class::WebhookUnavailable
            | Class::ImageUnavailable
            | Class::ImagePullSlow
            | Class::ArchMismatch
            | Class::ServiceUnreachable => "",
            _ => &error.words,
        };
        let candidate = Self::new(class, object, sentence_keeping(clause, &error.text, &error.words));
        Self {
            support: error.fact.support,
            key: key.into(),
            error: Some(error.fact),
            message: error.text.clone(),
            ..candidate
        }
    }

    /// An error in the object's own messages or log.
    pub fn of_object(object: &ObjectRef, error: &LoggedError, fact: Fact) -> Self {
        let link = if error.fact.class == Class::ArchMismatch { "has an image that " } else { "" };
        let clause = format!("{object} {link}{}", summary::predicate(error.fact));
        Self { facts: vec![fact], ..Self::from_error(error, &clause, Some(object.clone())) }
    }

    /// A symptom that any pod shows while it starts.
    pub fn is_only_slow(&self) -> bool {
        !self.class.is_cause() && self.waited.is_some()
    }

    /// Whether it is that something which pods serve does not answer.
    pub fn has_backends(&self) -> bool {
        use Class::*;
        matches!(self.class, WebhookUnavailable | DnsFailure | ApiserviceUnavailable | ServiceUnreachable)
    }
}

impl Ranked for Candidate {
    fn rank(&self) -> Rank {
        Rank { class: self.class, support: self.support, only_slow: self.waited.is_some() }
    }

    fn explains(&self, other: &Self) -> bool {
        let is_cause = self.class.depth() == Depth::Cause && self.support != Support::Hint;
        let is_backend = self.links > other.links && other.has_backends() && is_cause;
        is_backend || (self.object == other.object && self.rank().outranks(other.rank()))
    }
}

pub fn deepest(all: &[Candidate]) -> Option<&Candidate> {
    // A stall is best told of the workload, and anything else of the pod.
    rank::deepest(all, |one| {
        Reverse(if one.class == Class::RolloutStalled { usize::MAX - one.links } else { one.links })
    })
}

/// The candidates that are tied to what failed.
#[derive(Default)]
pub struct Tied {
    /// The deepest of these is the diagnosis. With none, it is `unknown`.
    pub candidates: Vec<Candidate>,
    /// Whether someone was waiting, and stopped.
    pub gave_up: bool,
}
