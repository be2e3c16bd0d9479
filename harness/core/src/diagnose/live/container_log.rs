//! What a container's log adds to the candidates of its pod.

use serde_json::Value;

use super::attempt::FailedAttempt;
use super::candidate::{Candidate, untimed};
use super::tracked::Tracked;
use crate::class::ShownBy;
use crate::diagnose::summary::sentence;
use crate::diagnose::{Class, Fact};
use crate::evidence::Caller;
use crate::facts::{ErrorFact, FailedOperation, Reading, Support, TextSource};

const NODES_RESOLVER: &str = "for names in the cluster, set dnsPolicy: ClusterFirstWithHostNet on a hostNetwork pod, and ClusterFirst on any other.";

impl<'a> FailedAttempt<'a> {
    /// Adds the container's last words to the pod's candidates, and the cause that they give, if they give one.
    pub fn read_log(&self, pod: &Tracked<'a>, status: &Value, found: &mut Vec<Candidate>) {
        let Some((log, exited)) = self.log_of(pod, status) else { return };
        let retried = self.job_that_got_past(pod).is_some();
        let is_request =
            |candidate: &Candidate| candidate.class == Class::ApiServerUnavailable || candidate.is_only_in_status;
        let asked_again = self.client(&Caller::Pod(pod.name.clone())).is_some() && !found.iter().any(is_request);
        let cause = log.deciding.as_ref().filter(|error| {
            // A stack trace may follow the reason for an exit; a running program has moved on.
            let current = error.trailing <= if exited { 60 } else { 3 };
            let died_of_it = exited && error.fatal && error.trailing == 0;
            let got_past = match error.fact.class {
                Class::ApiServerUnavailable => asked_again && (!died_of_it || ends_for_another_reason(&log)),
                Class::WriteConflict => !died_of_it,
                _ => false,
            };
            can_show(pod, error.fact) && current && !retried && !got_past
        });
        let Some(last_words) = cause.map(|error| &error.text).or(log.ending.as_ref().map(|ending| &ending.text)) else {
            return;
        };
        let line = untimed(format!("log of {}: {last_words}", status["name"].as_str().unwrap_or_default()));
        match cause.map(|error| error.fact.class) {
            Some(Class::ApiServerUnavailable) => {}
            // The log gives the same cause in the program's own words, or another.
            Some(_) if exited => found.retain(|candidate| !is_request(candidate)),
            Some(class) => found.retain(|candidate| !candidate.is_only_in_status || candidate.class != class),
            None if exited && ends_for_another_reason(&log) => found.retain(|candidate| !is_request(candidate)),
            None => {}
        }
        let complains = exited && log.ending.as_ref().is_some_and(|ending| ending.complains);
        for candidate in found.iter_mut().filter(|found| found.class != Class::ImagePullSlow) {
            candidate.facts.push(line.clone());
            if !candidate.class.is_cause() && !retried {
                candidate.message = format!("{} {last_words}", candidate.message);
            }
            if [Class::CrashLoop, Class::FailedPodsLeft].contains(&candidate.class) && complains {
                candidate.key = format!("{} {last_words}", candidate.key);
                candidate.summary =
                    sentence(&format!("{}; it said", candidate.summary.trim_end_matches('.')), last_words);
            }
        }
        if let Some(error) = cause.filter(|error| found.iter().all(|candidate| candidate.class != error.fact.class)) {
            let mut candidate = Candidate::of_object(&pod.name, error, line);
            if let Some(resolver) = uses_the_nodes_resolver(pod).filter(|_| candidate.class == Class::DnsFailure) {
                candidate.facts.push(resolver);
                candidate.advice = Some(NODES_RESOLVER.into());
            }
            found.push(candidate);
        }
    }

    /// The log of the container's last run that ended, or else of the one under way; and whether it ended.
    fn log_of(&self, pod: &Tracked, status: &Value) -> Option<(Reading, bool)> {
        let restarts = status["restartCount"].as_u64().unwrap_or(0);
        let running = !status["state"]["running"].is_null();
        let did_its_job = pod.object.text("/spec/restartPolicy") != "Always"
            || pod.object.list("/status/initContainerStatuses").contains(status);
        if status["state"]["terminated"]["exitCode"] == 0 && did_its_job {
            return None;
        }
        let wanted = if running && pod.problem.is_some() { restarts.saturating_sub(1) } else { restarts };
        let runs =
            self.evidence.logs.iter().filter(|log| log.pod_uid == pod.object.uid() && status["name"] == *log.container);
        let run = runs
            .filter(|log| !log.text.trim().is_empty())
            .min_by_key(|log| (log.restart.abs_diff(wanted), log.restart))?;
        let container = pod.object.containers().find(|container| container["name"] == status["name"]);
        let read_only_root =
            container.is_some_and(|container| container["securityContext"]["readOnlyRootFilesystem"] == true);
        Some((
            self.reader.read(TextSource::Container { read_only_root }, &run.text),
            !running || run.restart < restarts,
        ))
    }
}

/// Whether this pod's own log can show that the pod suffers from it.
fn can_show(pod: &Tracked, fact: ErrorFact) -> bool {
    match fact.class {
        _ if fact.support == Support::Hint => false,
        // In a pod's own network nothing of the node's can be in the way.
        Class::HostPortConflict => pod.object["spec"]["hostNetwork"] == true,
        // What a program cannot parse is more likely its own configuration than a manifest.
        Class::InvalidManifest => fact.operation != Some(FailedOperation::Render),
        class => class.entry().shown_by != ShownBy::Objects,
    }
}

/// The node's resolver knows no Service, and a pod on the node's network gets it unless it asks for the cluster's.
fn uses_the_nodes_resolver(pod: &Tracked) -> Option<Fact> {
    let why = match pod.object.text("/spec/dnsPolicy") {
        "Default" => "dnsPolicy: Default",
        "ClusterFirst" if pod.object["spec"]["hostNetwork"] == true => "hostNetwork with dnsPolicy: ClusterFirst",
        _ => return None,
    };
    Some(untimed(format!("the pod uses the node's resolver: it has {why}")))
}

/// Whether a container died of something other than the request that happened to be its last.
fn ends_for_another_reason(log: &Reading) -> bool {
    log.ending.as_ref().is_some_and(|ending| ending.is_error && !ending.is_about_a_request)
}
