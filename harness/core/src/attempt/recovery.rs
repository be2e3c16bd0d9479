//! After a failure, with the faults lifted: does the cluster heal by itself, on a retry, or never?

use super::check::{Goal, Health, HealthWait, Hold};
use super::{Command, Known};
use crate::diagnose::{Class, Diagnosis, diagnose_log, quote};
use crate::evidence::{Evidence, Failure, Object, StepEnd};
use crate::journal::Observation;
use crate::results::Recovery;
use crate::{health, span};

/// The kubelet's wait starts at 10 s and doubles, so it is never 10 s more than all its earlier waits together.
const LONGEST_BACK_OFF: f64 = 300.0;
/// Those 10 s, and the time that it takes the kubelet to look at the pod again.
const BACK_OFF_MARGIN: f64 = 25.0;

pub struct Recovering<'a> {
    step: usize,
    /// Who gave up: the installer, or the health check.
    waiter: &'static str,
    stage: RecoveryStage<'a>,
}

enum RecoveryStage<'a> {
    Waiting(HealthWait<'a>),
    RetryDue,
    Retrying,
    Retried { end: StepEnd, output: String },
    Checking(HealthWait<'a>),
}

pub struct Recovered {
    pub how: Recovery,
    /// How long it took to heal by itself.
    pub seconds: Option<f64>,
    /// Of a retry that failed, by its output.
    pub retry_class: Option<Class>,
    pub sentence: String,
}

impl<'a> Recovering<'a> {
    pub fn begin(step: usize, evidence: &Evidence, diagnosis: &Diagnosis, known: &Known<'a>) -> Self {
        let step_failed = evidence.failure == Some(Failure::Step);
        // A step that broke off for another reason than waiting left its work undone, however well the rest looks.
        let gave_up_waiting = diagnosis.deadline.is_some() && diagnosis.class != Class::ApiServerUnavailable;
        let stage = if !step_failed || (gave_up_waiting && !evidence.problems.is_empty()) {
            let (goal, back_off) = (known.goal(step), back_off(known).filter(|_| !known.faults.is_empty()));
            RecoveryStage::Waiting(known.check(Goal { within: goal.within.max(back_off.unwrap_or_default()), ..goal }))
        } else {
            RecoveryStage::RetryDue
        };
        Self { step, waiter: if step_failed { "the installer" } else { "the health check" }, stage }
    }

    pub fn check(&mut self) -> Option<&mut HealthWait<'a>> {
        match &mut self.stage {
            RecoveryStage::Waiting(check) | RecoveryStage::Checking(check) => Some(check),
            _ => None,
        }
    }

    pub fn observe(&mut self, saw: &Observation) {
        if let (RecoveryStage::Retrying, Observation::StepEnded { end, output, .. }) = (&self.stage, saw) {
            self.stage = RecoveryStage::Retried { end: *end, output: output.clone() };
        }
    }

    pub fn advance(&mut self, known: &mut Known<'a>) -> Option<Recovered> {
        let name = &known.spec.step(self.step)?.name;
        let after = if known.faults.is_empty() { "the failure" } else { "the fault was lifted" };
        let mut retry_class = None;
        let still = loop {
            self.stage = match &mut self.stage {
                RecoveryStage::Waiting(check) => {
                    let health = check.advance(known.now, Hold::Nothing, &known.objects, &mut known.commands)?;
                    if let Health::Healthy { since, vacuous: false, .. } = health {
                        let (seconds, who) = (since - check.began, self.waiter);
                        let sentence =
                            format!("healthy {} after {after}; {who} only had to wait.", span::seconds(seconds));
                        return Some(Recovered {
                            how: Recovery::ByItself,
                            seconds: Some(seconds),
                            retry_class: None,
                            sentence,
                        });
                    }
                    RecoveryStage::RetryDue
                }
                RecoveryStage::RetryDue => {
                    known.commands.push(Command::RunStep { step: self.step, retry: true });
                    RecoveryStage::Retrying
                }
                RecoveryStage::Retrying => return None,
                RecoveryStage::Retried { end: StepEnd::Exit(0), .. } => {
                    RecoveryStage::Checking(known.check(known.goal(self.step)))
                }
                RecoveryStage::Retried { end: StepEnd::TimedOut, .. } => break "the step timed out".into(),
                RecoveryStage::Retried { end: StepEnd::Exit(code), output } => {
                    retry_class = diagnose_log(output.as_bytes()).ok().map(|diagnosis| diagnosis.class);
                    let last = output.lines().rfind(|line| !line.trim().is_empty()).unwrap_or("no output");
                    break format!("exit {code}: {}", quote(last, 300));
                }
                RecoveryStage::Checking(check) => {
                    match check.advance(known.now, Hold::Nothing, &known.objects, &mut known.commands)? {
                        Health::Unhealthy { problems, .. } => break health::summary(&problems),
                        Health::Healthy { .. } => {
                            let sentence = format!("healthy once \"{name}\" was run again.");
                            return Some(Recovered {
                                how: Recovery::OnRetry,
                                seconds: None,
                                retry_class: None,
                                sentence,
                            });
                        }
                    }
                }
            };
        };
        let sentence = format!("still broken after {after} and \"{name}\" was run again: {still}");
        Some(Recovered { how: Recovery::Never, seconds: None, retry_class, sentence })
    }
}

/// How long the kubelet may yet wait before it tries a container or a pull again. To give up sooner would
/// call a pod stuck that was never given another chance.
fn back_off(known: &Known) -> Option<f64> {
    let failing = |pod: &Object| {
        let mut reasons = pod.container_statuses().filter_map(|status| status["state"]["waiting"]["reason"].as_str());
        health::restarts(pod) > 0 || reasons.any(|reason| matches!(reason, "ErrImagePull" | "ImagePullBackOff"))
    };
    let objects =
        known.objects.all().filter(|seen| seen.deleted_at.is_none() && known.objects.is_touched(&seen.object));
    let pods = objects.filter(|seen| failing(&seen.object) && health::problem(&seen.object).is_some());
    let age = pods.map(|seen| known.now - seen.created_at.unwrap_or_default()).reduce(f64::max)?;
    Some(age.min(LONGEST_BACK_OFF) + BACK_OFF_MARGIN)
}
