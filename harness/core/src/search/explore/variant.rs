//! The same install in another form: with other values, or with the chart's own tests.

use super::survey::Survey;
use crate::class::Class;
use crate::results::{AttemptResult, ProbeResult, Purpose, ResultClass, Status, Verdict};
use crate::search::NextAttempt;
use crate::suite::{Scenario, Suite};

/// A variant that fails so may only need what a real cluster has, and this one lacks.
const LACKS: [Class; 5] =
    [Class::CrdMissing, Class::ConfigMissing, Class::ImageUnavailable, Class::Unschedulable, Class::VolumeUnavailable];

pub struct Variant {
    /// Of its scenario: `values-ha`.
    pub name: String,
    /// For people: `with ci/ha-values.yaml`.
    pub title: String,
    pub suite: Suite,
    pub(super) survey: Survey,
    pub(super) attempts: Vec<AttemptResult>,
    /// Why it gets no more attempts.
    pub(super) stopped: Option<String>,
}

impl Variant {
    pub fn new(name: String, title: String, suite: Suite) -> Self {
        Self { name, title, suite, survey: Survey::default(), attempts: Vec::new(), stopped: None }
    }

    /// It is installed with no fault, and once more if that goes wrong.
    pub(super) fn wants_attempt(&self) -> bool {
        let is_open = self.attempts.is_empty() || matches!(self.status(), Status::Finding | Status::Error);
        is_open && self.attempts.len() < 2 && self.stopped.is_none()
    }

    pub(super) fn next_attempt(&self) -> NextAttempt {
        let scenario = Scenario { name: self.name.clone(), ..self.suite.scenarios[0].clone() };
        let purpose = if self.attempts.is_empty() { Purpose::Search } else { Purpose::Confirmation };
        NextAttempt::new(&self.suite, &scenario, None, purpose, self.attempts.len() as u32 + 1)
    }

    fn failure(&self) -> Option<&AttemptResult> {
        self.attempts.iter().find(|attempt| attempt.verdict == Verdict::Failed)
    }

    pub(super) fn status(&self) -> Status {
        let lacks = |attempt: &AttemptResult| matches!(attempt.class(), ResultClass::Cause(it) if LACKS.contains(it));
        match (self.failure(), self.attempts.last()) {
            (Some(failure), _) if lacks(failure) => Status::NotTried,
            (Some(_), _) => Status::Finding,
            (None, Some(last)) if last.verdict == Verdict::Passed => Status::Survives,
            (None, Some(_)) => Status::Error,
            (None, None) => Status::NotTried,
        }
    }

    pub(super) fn result(&self) -> ProbeResult {
        let (status, shown) = (self.status(), self.failure().or(self.attempts.last()));
        let once_passed = self.attempts.iter().any(|attempt| attempt.verdict == Verdict::Passed);
        let summary = match (status, shown) {
            (_, None) => self.stopped.clone().unwrap_or("interrupted".into()),
            (Status::Survives, _) => "passes".into(),
            (Status::Finding, _) if once_passed => "fails with no fault, though not every time".into(),
            (Status::Finding, _) => "fails with no fault".into(),
            (Status::NotTried, Some(failure)) => format!("needs what this cluster lacks: {}", failure.summary()),
            (_, Some(error)) => error.effect_in_words(),
        };
        ProbeResult {
            name: self.name.clone(),
            title: self.title.clone(),
            fault: "none".into(),
            status,
            summary,
            class: shown.and_then(|attempt| attempt.class.clone()),
            recovery: None,
            key: None,
            unit: None,
            severity: None,
            survives: None,
            breaks: None,
            scenario: None,
            attempts: self.attempts.clone(),
        }
    }
}
