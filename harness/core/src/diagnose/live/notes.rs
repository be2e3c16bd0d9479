//! The messages in an object's status and events that still hold.

use serde_json::Value;

use super::scene::Seen;
use crate::evidence::ClusterEvent;

/// Events that show that the warnings before them have passed.
const PROGRESS: &[&str] =
    &["Pulling", "Pulled", "Created", "Started", "SuccessfulCreate", "ProvisioningSucceeded", "EnsuredLoadBalancer"];
/// The pod's conditions say whether it is still unscheduled, and the signs judge probes and restarts.
const JUDGED_ELSEWHERE: &[&str] = &["FailedScheduling", "Unhealthy", "ProbeWarning", "BackOff"];

pub struct Note {
    pub at: f64,
    /// `Reason: message`
    pub text: String,
}

pub fn notes(seen: &Seen) -> Vec<Note> {
    let is_bad = |condition: &&Value| {
        let kind = condition["type"].as_str().unwrap_or_default();
        let bad_when_true = ["Fail", "Degraded", "Stalled", "Error", "Pressure"].iter().any(|word| kind.contains(word));
        condition["status"] == if bad_when_true { "True" } else { "False" }
    };
    let mut states: Vec<&Value> = seen.object.list("/status/conditions").iter().filter(is_bad).collect();
    states.push(&seen.object["status"]);
    for status in seen.suspect_containers() {
        let ends = [&status["state"]["terminated"], &status["lastState"]["terminated"]];
        // After a plain exit the message is the container's own, and is judged with its log.
        states.extend(ends.into_iter().find(|end| !end.is_null()).filter(|end| end["reason"] != "Error"));
        states.push(&status["state"]["waiting"]);
    }
    let of_status = states.into_iter().map(|state| {
        let words: Vec<&str> = [&state["reason"], &state["message"]].into_iter().filter_map(Value::as_str).collect();
        Note { at: seen.since(), text: without_preemption(&words.join(": ")).into() }
    });
    let of_events =
        standing_warnings(seen).map(|e| Note { at: e.first_at, text: format!("{}: {}", e.reason, e.message) });
    of_status.chain(of_events).filter(|note| !note.text.is_empty()).collect()
}

/// The scheduler follows its reason with why evicting other pods would not help.
fn without_preemption(message: &str) -> &str {
    let asides = [" no new claims to deallocate", " preemption: "];
    &message[..asides.iter().filter_map(|aside| message.find(aside)).min().unwrap_or(message.len())]
}

/// The latest warning of each reason, unless the object has made progress since.
fn standing_warnings<'s>(seen: &'s Seen) -> impl Iterator<Item = &'s ClusterEvent> {
    let statuses = || seen.object.container_statuses();
    let cannot_pull = statuses().any(|s| s["state"]["waiting"]["reason"].as_str().is_some_and(|r| r.contains("Image")));
    let has_run = statuses().any(|status| !status["containerID"].is_null());
    // "Error: ErrImagePull" follows the event that gives the reason.
    let telling =
        |e: &&ClusterEvent| e.warning && !(e.message.starts_with("Error: ") && e.message.contains("ImagePull"));
    let mut reasons = JUDGED_ELSEWHERE.to_vec();
    seen.events.iter().rev().copied().filter(telling).filter(move |event| {
        let is_latest = !reasons.contains(&event.reason.as_str());
        reasons.push(&event.reason);
        let progressed = seen.events.iter().any(|e| e.last_at > event.last_at && PROGRESS.contains(&e.reason.as_str()));
        let about_a_pull = event.message.starts_with("Failed to pull");
        is_latest && if about_a_pull { cannot_pull } else { !progressed && (!has_run || event.reason == "Failed") }
    })
}
