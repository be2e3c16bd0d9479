//! Whether objects are healthy: functions from data to data. `attempt::check` applies them over time.

mod claims;
mod condition;
pub mod config;
mod custom;
mod doubt;
mod finding;
pub mod ignore;
pub mod job;
pub mod probe;
pub mod runs;
pub mod service;
mod status;
mod tally;
#[cfg(test)]
mod tests;
pub mod webhook;
mod wording;

pub use claims::Overlap;
pub use condition::StatusCondition;
pub use finding::{HealthFinding, Warning, assess, still_terminating};
pub use status::{Unhealthy, has_ended, is_custom, judge, problem, restarts, state};
pub use tally::Tally;

pub use crate::evidence::Index;
use crate::evidence::{Problem, index};

/// The problems in one line: the first, and how many more there are.
pub fn summary(problems: &[Problem]) -> String {
    let Some(first) = problems.first() else { return String::new() };
    let subject = first.object.as_ref().map(|object| format!("{object} ")).unwrap_or_default();
    match problems.len() - 1 {
        0 => format!("{subject}{}", first.message),
        more => format!("{subject}{} (and {more} more)", first.message),
    }
}

/// Whether it is another's than Kubernetes' own.
pub fn is_foreign_finalizer(name: &str) -> bool {
    name.contains('.') && !name.contains("kubernetes.io/") && !name.contains("k8s.io")
}
