//! From evidence, or from a log, to the cause of a failure.

mod advice;
mod display;
mod dump;
mod fingerprint;
mod live;
mod log;
#[cfg(test)]
mod log_tests;
mod summary;

use serde::{Deserialize, Serialize};

pub use display::quote;
pub use dump::{DumpDiagnosis, diagnose_dump, may_be_dump, read_dump};
pub use live::{diagnose, readings_before_masking};
pub use log::{JobLog, diagnose_jobs, diagnose_log};

pub use crate::class::Class;
use crate::evidence::ObjectRef;
use crate::facts::Support;

const MOST_INDEPENDENT: usize = 8;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Diagnosis {
    pub class: Class,
    /// `None` in results from before it was given.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub confidence: Option<Confidence>,
    /// One sentence that names the object.
    pub summary: String,
    /// The deciding facts, in order.
    pub evidence: Vec<Fact>,
    pub advice: String,
    /// Where the cause sits.
    #[serde(default)]
    pub object: Option<ObjectRef>,
    /// Whose time ran out, when someone's did.
    #[serde(default)]
    pub deadline: Option<Deadline>,
    /// Shallower classes that fit the same failure.
    #[serde(default)]
    pub symptoms: Vec<Class>,
    /// Failures that this cause does not explain.
    #[serde(default)]
    pub independent: Vec<OtherFailure>,
    /// The same for the same failure in any run, on any leg.
    pub fingerprint: String,
    /// What a failed upgrade had already done to the cluster.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub changed: Vec<Change>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Confidence {
    /// From a field, or from a message of a known format.
    High,
    /// From loose wording, or of the class `unknown`.
    #[serde(other)]
    Low,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Change {
    pub object: ObjectRef,
    pub change: ChangeKind,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum ChangeKind {
    Deleted,
    Updated,
    Created,
}

impl Diagnosis {
    /// With the class's own advice, and no evidence.
    pub(crate) fn new(class: Class, support: Support, summary: String) -> Self {
        let is_firm = support != Support::Hint && class != Class::Unknown;
        Self {
            class,
            confidence: Some(if is_firm { Confidence::High } else { Confidence::Low }),
            summary,
            evidence: Vec::new(),
            advice: class.entry().advice.into(),
            object: None,
            deadline: None,
            symptoms: Vec::new(),
            independent: Vec::new(),
            fingerprint: fingerprint::fingerprint(class, "", &[]),
            changed: Vec::new(),
        }
    }

    /// Whether only loose wording points to its class.
    pub fn is_hint(&self) -> bool {
        self.confidence == Some(Confidence::Low) && self.class != Class::Unknown
    }
}

/// The other classes that fit, once each and in their own order.
fn symptoms(chosen: Class, fitting: impl IntoIterator<Item = Class>) -> Vec<Class> {
    let others = fitting.into_iter().filter(|class| ![chosen, Class::Unknown].contains(class));
    others.collect::<std::collections::BTreeSet<_>>().into_iter().collect()
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Fact {
    /// Seconds since the attempt began, for a live run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub at: Option<f64>,
    /// The line's number, for a log.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub line: Option<u64>,
    pub text: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Deadline {
    pub owner: DeadlineOwner,
    /// When it fired, in seconds since the attempt began.
    #[serde(default)]
    pub at: Option<f64>,
    /// How long the cause had been waited for by then, where that is known: the age of the Service or of the pull.
    #[serde(default)]
    pub waited: Option<f64>,
    /// "The installer's own deadline fired; the step was allowed 2m."
    pub sentence: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum DeadlineOwner {
    Installer,
    Progress,
    Step,
    HealthCheck,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct OtherFailure {
    pub class: Class,
    pub summary: String,
}
