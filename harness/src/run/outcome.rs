//! How an attempt ended, as a result. A failure is diagnosed here, and its evidence stored.

use std::path::PathBuf;

use unkind_core::diagnose::{self, Class};
use unkind_core::evidence::{self, Evidence, Failure, Moment};
use unkind_core::results::{AttemptResult, ResultClass, Verdict};

/// How much of the timeline, and of a failed step's output, goes into the results.
const MOMENTS: usize = 120;
const OUTPUT_LINES: usize = 40;
const OUTPUT_BYTES: usize = 8 << 10;

pub struct Attempt {
    pub result: AttemptResult,
    pub evidence: Evidence,
    /// No step ran, and another attempt would end the same way.
    pub hopeless: bool,
}

/// Where an attempt's evidence goes.
pub(super) struct Folder {
    pub path: PathBuf,
    /// The same, from `--out`.
    pub name: String,
}

impl Attempt {
    /// A pass counts only if every fault was put to the test. `misses` tells of those that were not.
    pub(super) fn survived(evidence: Evidence, misses: &[String]) -> Self {
        let mut result = AttemptResult { seconds: evidence.ended_at, ..AttemptResult::new(Verdict::Passed) };
        if !misses.is_empty() {
            result.verdict = Verdict::Inconclusive;
            (result.class, result.message) = (Some(ResultClass::FaultNotHit), Some(misses.join(". ")));
        }
        Self { result, evidence, hopeless: false }
    }

    pub(super) fn failed(evidence: Evidence, moments: &[Moment], folder: &Folder) -> Self {
        let (diagnosis, timeline) = (diagnose::diagnose(&evidence), evidence::timeline(&evidence, moments));
        let stored = crate::report::evidence::write(&folder.path, &evidence, &timeline, &diagnosis);
        let (step, is_error) = (evidence.steps.last(), diagnosis.class == Class::ClusterSetup);
        let result = AttemptResult {
            class: Some(diagnosis.class.into()),
            step: step.map(|step| step.name.clone()),
            seconds: evidence.ended_at,
            message: is_error.then(|| diagnosis.summary.clone()),
            diagnosis: Some(diagnosis),
            evidence: stored.is_ok().then(|| folder.name.clone()),
            notes: Vec::from_iter(stored.err().map(|error| format!("the evidence could not be stored: {error:#}"))),
            output: match &evidence.failure {
                Some(Failure::Step) => step.map(|step| tail(&step.output)),
                Some(Failure::Unhealthy { output, .. }) => output.as_deref().map(tail),
                _ => None,
            },
            timeline: evidence::excerpt(&timeline, MOMENTS),
            ..AttemptResult::new(if is_error { Verdict::Error } else { Verdict::Failed })
        };
        Self { result, evidence, hopeless: false }
    }

    /// The harness failed before there was anything to observe.
    pub(super) fn unobserved(error: &anyhow::Error) -> Self {
        Self { result: AttemptResult::new(Verdict::Error), evidence: Evidence::default(), hopeless: true }
            .blaming_the_harness(format!("{error:#}"))
    }

    pub(super) fn blaming_the_harness(mut self, message: String) -> Self {
        let result = &mut self.result;
        (result.class, result.message, result.diagnosis) = (Some(ResultClass::Harness), Some(message), None);
        self
    }

    /// A failure that is not the fault of the change under test. `what` names the part that failed.
    pub(super) fn into_error(mut self, class: ResultClass, what: &str) -> Self {
        let result = &mut self.result;
        let step = result.step.as_deref().unwrap_or_default();
        let summary = result.diagnosis.as_ref().map_or("", |diagnosis| &diagnosis.summary);
        result.message = Some(format!("{what} failed, in \"{step}\": {summary}"));
        (result.verdict, result.class) = (Verdict::Error, Some(class));
        self
    }
}

fn tail(output: &str) -> String {
    let output = &output[output.ceil_char_boundary(output.len().saturating_sub(OUTPUT_BYTES))..];
    output[output.trim_end().rmatch_indices('\n').nth(OUTPUT_LINES - 1).map_or(0, |(end, _)| end + 1)..].into()
}
