//! From evidence, or from a log, to the cause of a failure.

mod display;
mod dump;
mod fingerprint;
mod live;
mod log;
mod rules;

use serde::{Deserialize, Serialize};

pub use display::quote;
pub use dump::{DumpDiagnosis, diagnose_dump, may_be_dump, read_dump};
pub use live::diagnose;
pub use log::diagnose_log;

pub use crate::class::Class;
use crate::evidence::ObjectRef;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Diagnosis {
    pub class: Class,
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
