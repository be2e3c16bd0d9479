//! After a failure, with the faults lifted: does the cluster heal by itself, on a retry, or never?

use std::time::Duration;

use anyhow::Result;
use tokio::time::Instant;

use super::Event;
use super::check::Health;
use super::trial::{Stumble, Trial};
use unkind_core::diagnose::{Class, Diagnosis};
use unkind_core::evidence::{Failure, Object, StepEnd};
use unkind_core::results::Recovery;
use unkind_core::suite::HealthSpec;
use unkind_core::{health, span};

/// The kubelet's wait starts at 10 s and doubles, so it is never 10 s more than all its earlier waits together.
const LONGEST_BACK_OFF: Duration = Duration::from_secs(300);
/// Those 10 s, and the time that it takes the kubelet to look at the pod again.
const BACK_OFF_MARGIN: Duration = Duration::from_secs(25);

impl Trial<'_> {
    /// Gives the finding, and a sentence on it.
    pub(super) async fn recover(
        &self,
        stumble: &Stumble<'_>,
        diagnosis: &Diagnosis,
        faulted: bool,
    ) -> Result<(Recovery, String, Option<Class>)> {
        let (step, began) = (stumble.step, Instant::now());
        let spec = self.health_after(step);
        let after = if faulted { "the fault was lifted" } else { "the failure" };
        self.report.on(Event::Cluster("trying recovery"));

        // A step that broke off for another reason than waiting left its work undone, however well the rest looks.
        let gave_up_waiting = diagnosis.deadline.is_some() && diagnosis.class != Class::ApiServerUnavailable;
        let may_heal = stumble.failure != Failure::Step || (gave_up_waiting && !stumble.problems.is_empty());
        let patient = HealthSpec {
            within: spec.within.max(self.back_off().filter(|_| faulted).unwrap_or_default()),
            ..spec.clone()
        };
        if may_heal && let Health::Healthy { since, vacuous: false } = self.check(&patient).await? {
            let waited = span::show(since.saturating_duration_since(began));
            let who = if stumble.failure == Failure::Step { "the installer" } else { "the health check" };
            return Ok((Recovery::ByItself, format!("healthy {waited} after {after}; {who} only had to wait."), None));
        }

        let title = format!("{} (retry)", step.name);
        let retried = self.command(step, &title, step.retry.as_ref().unwrap_or(&step.run)).await?;
        let still = match retried.end {
            StepEnd::TimedOut => "the step timed out".into(),
            StepEnd::Exit(0) => match self.check(&spec).await? {
                Health::Healthy { .. } => {
                    return Ok((Recovery::OnRetry, format!("healthy once \"{}\" was run again.", step.name), None));
                }
                Health::Unhealthy { problems, .. } => health::summary(&problems),
            },
            StepEnd::Exit(code) => {
                let output = self.recorder.mask().text(&retried.output);
                let last = output.lines().rfind(|line| !line.trim().is_empty()).unwrap_or("no output");
                format!("exit {code}: {}", console::truncate_str(last.trim(), 300, "..."))
            }
        };
        let sentence = format!("still broken after {after} and \"{}\" was run again: {still}", step.name);
        let retry_class = unkind_core::diagnose::diagnose_log(retried.output.as_bytes())?.class;
        Ok((Recovery::Never, self.recorder.mask().text(&sentence), Some(retry_class)))
    }

    /// How long the kubelet may yet wait before it tries a container or a pull again. To give up sooner would
    /// call a pod wedged that was never given another chance.
    fn back_off(&self) -> Option<Duration> {
        let failing = |pod: &Object| {
            let mut reasons =
                pod.container_statuses().filter_map(|status| status["state"]["waiting"]["reason"].as_str());
            health::restarts(pod) > 0 || reasons.any(|reason| matches!(reason, "ErrImagePull" | "ImagePullBackOff"))
        };
        let objects = self.recorder.objects().into_iter().filter(|seen| seen.touched && seen.deleted_at.is_none());
        let pods = objects.filter(|seen| failing(&seen.object) && health::problem(&seen.object).is_some());
        let age = pods.map(|seen| self.clock.now() - seen.created_at.unwrap_or_default()).reduce(f64::max)?;
        Some(Duration::from_secs_f64(age.max(0.0)).min(LONGEST_BACK_OFF) + BACK_OFF_MARGIN)
    }
}
