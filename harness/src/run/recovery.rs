//! After a failure, with the faults lifted: does the cluster heal by itself, on a retry, or never?

use anyhow::Result;
use tokio::time::Instant;

use super::Event;
use super::check::Health;
use super::trial::{Stumble, Trial};
use crate::diagnose::{Class, Diagnosis};
use crate::evidence::{Failure, StepEnd};
use crate::results::Recovery;
use crate::{health, span};

impl Trial<'_> {
    /// Gives the finding, and a sentence on it.
    pub(super) async fn recover(
        &self,
        stumble: &Stumble<'_>,
        diagnosis: &Diagnosis,
        faulted: bool,
    ) -> Result<(Recovery, String)> {
        let (step, began) = (stumble.step, Instant::now());
        let spec = self.health_after(step);
        let after = if faulted { "the fault was lifted" } else { "the failure" };
        self.report.on(Event::Cluster("trying recovery"));

        // A step that broke off for another reason than waiting left its work undone, however well the rest looks.
        let gave_up_waiting = diagnosis.deadline.is_some() && diagnosis.class != Class::ApiServerUnavailable;
        let may_heal = stumble.failure != Failure::Step || (gave_up_waiting && !stumble.problems.is_empty());
        if may_heal && let Health::Healthy { since, vacuous: false } = self.check(&spec).await? {
            let waited = span::show(since.saturating_duration_since(began));
            let who = if stumble.failure == Failure::Step { "the installer" } else { "the health check" };
            return Ok((Recovery::ByItself, format!("healthy {waited} after {after}; {who} only had to wait.")));
        }

        let title = format!("{} (retry)", step.name);
        let retried = self.command(step, &title, step.retry.as_ref().unwrap_or(&step.run)).await?;
        let still = match retried.end {
            StepEnd::TimedOut => "the step timed out".into(),
            StepEnd::Exit(0) => match self.check(&spec).await? {
                Health::Healthy { .. } => {
                    return Ok((Recovery::OnRetry, format!("healthy once \"{}\" was run again.", step.name)));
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
        Ok((Recovery::Never, self.recorder.mask().text(&sentence)))
    }
}
