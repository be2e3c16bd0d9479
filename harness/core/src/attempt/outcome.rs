//! How an attempt ended, and that as a result.

use std::collections::HashSet;

use super::recovery::Recovered;
use super::{Known, check, notes};
use crate::diagnose::Diagnosis;
use crate::end_state::EndState;
use crate::evidence::{self, Evidence, Failure, Moment};
use crate::journal::{Defect, Part};
use crate::results::{AttemptResult, ResultClass, Verdict};

/// How much of the timeline, and of a failed step's output, goes into the results.
const MOMENTS: usize = 120;
const OUTPUT_LINES: usize = 40;
const OUTPUT_BYTES: usize = 8 << 10;

pub enum Outcome {
    Passed,
    /// For each fault that was not put to the test, why that may be.
    Inconclusive(Vec<String>),
    Failed(Diagnosis, Option<Recovered>),
    /// Not the fault of the change under test.
    Error {
        class: ResultClass,
        message: String,
        diagnosis: Option<Diagnosis>,
    },
}

/// All that comes of an attempt.
#[derive(Debug, Clone)]
pub struct Conclusion {
    pub result: AttemptResult,
    pub evidence: Evidence,
    pub timeline: Vec<Moment>,
    /// Why the cluster must not be used again.
    pub cluster_unfit: Option<String>,
    /// How far the software got, if that was to be recorded.
    pub end_state: Option<EndState>,
}

impl Conclusion {
    pub(super) fn of(outcome: Outcome, evidence: Evidence, known: &Known) -> Self {
        let moments = known.faults.iter().flat_map(|fault| &fault.moments).chain(&known.moments);
        let timeline = evidence::timeline(&evidence, &moments.cloned().collect::<Vec<_>>());
        let mut result = match outcome {
            Outcome::Passed => AttemptResult::new(Verdict::Passed),
            Outcome::Inconclusive(misses) => AttemptResult {
                class: Some(ResultClass::FaultNotHit),
                message: Some(misses.join(". ")),
                ..AttemptResult::new(Verdict::Inconclusive)
            },
            Outcome::Failed(diagnosis, recovered) => AttemptResult {
                class: Some(diagnosis.class.into()),
                diagnosis: Some(diagnosis),
                recovery: recovered.as_ref().map(|recovered| recovered.how),
                recovery_seconds: recovered.as_ref().and_then(|recovered| recovered.seconds),
                retry_class: recovered.as_ref().and_then(|recovered| recovered.retry_class),
                recovery_detail: recovered.map(|recovered| recovered.sentence),
                ..AttemptResult::new(Verdict::Failed)
            },
            Outcome::Error { class, message, diagnosis } => AttemptResult {
                class: Some(class),
                message: Some(message),
                diagnosis,
                ..AttemptResult::new(Verdict::Error)
            },
        };
        if let Some(failure) = &evidence.failure {
            let step = evidence.steps.last();
            result.step = step.map(|step| step.name.clone());
            result.timeline = evidence::excerpt(&timeline, MOMENTS);
            result.output = match failure {
                Failure::Step | Failure::Hopeless => step.map(|step| tail(&step.output)),
                Failure::Unhealthy { output, .. } => output.as_deref().map(tail),
                Failure::Unmet | Failure::Image { .. } | Failure::Cluster { .. } => None,
            };
        }
        result.seconds = evidence.ended_at;
        result.faults = known.faults.iter().map(|fault| fault.result()).collect();
        result.warnings = known.warnings.clone();
        result.downtime = known.downtime.clone();
        for client in evidence.api_clients.iter().filter(|client| !client.calls.is_empty()) {
            let calls = result.api_calls.entry(client.workload.clone()).or_default();
            let listed: HashSet<_> = calls.iter().cloned().collect();
            calls.extend(client.calls.iter().filter(|call| !listed.contains(call)).cloned());
        }
        result.notes = known.notes.clone();
        if !known.spec.is_setup && matches!(evidence.failure, None | Some(Failure::Unhealthy { .. })) {
            result.notes.extend(check::unmatched(known.spec, &known.objects));
        }
        if evidence.failure.is_none() && !known.spec.teardown.is_empty() {
            result.notes.push(notes::leftovers(
                &known.objects,
                known.spec.teardown.iter().any(|step| step.expect.no_leftovers),
            ));
        }
        result.notes.extend(known.faults.iter().flat_map(|fault| fault.notes(&evidence)));
        result.notes.extend(notes::restarts(&evidence.objects).filter(|_| !known.spec.is_setup));
        Self { result, evidence, timeline, cluster_unfit: cluster_unfit(known), end_state: known.end_state.clone() }
    }
}

fn cluster_unfit(known: &Known) -> Option<String> {
    let never_began = known.objects.all().next().is_none();
    let harms_cluster = |defect: &Defect| !(never_began && defect.part == Part::Registry);
    if known.defects.iter().any(harms_cluster) || known.lift_error.is_some() {
        return Some("the last one failed".into());
    }
    let created = known.objects.all().filter(|seen| seen.created_at.is_some()).map(|seen| &seen.object);
    let mut by_the_steps = created.filter(|object| !known.spec.is_setup && known.objects.is_under_test(object));
    by_the_steps.find_map(notes::reach_into_node)
}

fn tail(output: &str) -> String {
    let output = &output[output.ceil_char_boundary(output.len().saturating_sub(OUTPUT_BYTES))..];
    output[output.trim_end().rmatch_indices('\n').nth(OUTPUT_LINES - 1).map_or(0, |(end, _)| end + 1)..].into()
}
