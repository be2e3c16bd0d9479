//! The messages in an object's status and events that still hold.

use serde_json::Value;

use super::candidate::{Candidate, fact};
use super::reader::TextReader;
use super::tracked::Tracked;
use crate::evidence::ClusterEvent;
use crate::facts::FailedOperation;

/// Events that show that the warnings before them have passed.
const PROGRESS: &[&str] =
    &["Pulling", "Pulled", "Created", "Started", "SuccessfulCreate", "ProvisioningSucceeded", "EnsuredLoadBalancer"];
/// The pod's conditions say whether it is still unscheduled, and `status` judges probes and restarts.
const JUDGED_ELSEWHERE: &[&str] = &["FailedScheduling", "Unhealthy", "ProbeWarning", "BackOff"];

/// The causes that they give.
pub fn candidates(reader: &TextReader, tracked: &Tracked) -> Vec<Candidate> {
    let is_bad = |condition: &&Value| {
        let kind = condition["type"].as_str().unwrap_or_default();
        let bad_when_true = ["Fail", "Degraded", "Stalled", "Error", "Pressure"].iter().any(|word| kind.contains(word));
        condition["status"] == if bad_when_true { "True" } else { "False" }
    };
    let mut states: Vec<&Value> = tracked.object.list("/status/conditions").iter().filter(is_bad).collect();
    states.push(&tracked.object["status"]);
    for status in tracked.suspect_containers() {
        let ends = [&status["state"]["terminated"], &status["lastState"]["terminated"]];
        // After a plain exit the message is the container's own, and is judged with its log.
        states.extend(ends.into_iter().find(|end| !end.is_null()).filter(|end| end["reason"] != "Error"));
        states.push(&status["state"]["waiting"]);
    }
    let of_status = states.into_iter().map(|state| {
        let [reason, message] = ["reason", "message"].map(|field| state[field].as_str().unwrap_or_default());
        (tracked.since(), reason, message)
    });
    let of_events = standing_warnings(reader, tracked).map(|event| (event.first_at, &*event.reason, &*event.message));
    let candidate = |(at, reason, message): (f64, &str, &str)| {
        let mut error = reader.message(reason, message).filter(|error| error.fact.class.is_cause())?;
        let parts = [reason, without_preemption(message)].into_iter().filter(|part| !part.is_empty());
        error.text = parts.collect::<Vec<_>>().join(": ");
        Some(Candidate::of_object(&tracked.name, &error, fact(at, &error.text)))
    };
    of_status.chain(of_events).filter_map(candidate).collect()
}

/// The scheduler follows its reason with why evicting other pods would not help.
fn without_preemption(message: &str) -> &str {
    let asides = [" no new claims to deallocate", " preemption: "];
    &message[..asides.iter().filter_map(|aside| message.find(aside)).min().unwrap_or(message.len())]
}

/// The latest warning of each reason, unless the object has made progress since.
fn standing_warnings<'s>(reader: &'s TextReader, tracked: &'s Tracked) -> impl Iterator<Item = &'s ClusterEvent> {
    let statuses = || tracked.object.container_statuses();
    let cannot_pull = statuses().any(|s| s["state"]["waiting"]["reason"].as_str().is_some_and(|r| r.contains("Image")));
    let has_run = statuses().any(|status| !status["containerID"].is_null());
    // "Error: ErrImagePull" follows the event that gives the reason.
    let telling =
        |e: &&ClusterEvent| e.warning && !(e.message.starts_with("Error: ") && e.message.contains("ImagePull"));
    let mut reasons = JUDGED_ELSEWHERE.to_vec();
    tracked.events.iter().rev().copied().filter(telling).filter(move |event| {
        let is_latest = !reasons.contains(&event.reason.as_str());
        reasons.push(&event.reason);
        let progressed =
            tracked.events.iter().any(|e| e.last_at > event.last_at && PROGRESS.contains(&e.reason.as_str()));
        let about_a_pull = reader
            .message(&event.reason, &event.message)
            .is_some_and(|error| error.fact.operation == Some(FailedOperation::PullImage))
            && event.reason == "Failed";
        is_latest && if about_a_pull { cannot_pull } else { !progressed && (!has_run || event.reason == "Failed") }
    })
}
