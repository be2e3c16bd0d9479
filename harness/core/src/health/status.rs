//! What the status of one object shows to be wrong with it, if anything.

use std::fmt;

use serde_json::Value;

use super::condition::{StatusCondition, explanation};
use super::custom::Custom;
use super::index::text;
use crate::evidence::Object;

/// Kubernetes' own groups that end in `.k8s.io`. CRDs have such groups too.
const BUILT_IN: &str = "admissionregistration apiextensions apiregistration certificates coordination discovery \
    events flowcontrol.apiserver internal.apiserver networking node rbac.authorization resource scheduling storage \
    storagemigration";

/// What is wrong with an object. It displays as words that read on from the object's name.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Unhealthy {
    /// A pod or a Job ended in failure, for good.
    Ended { how: String },
    /// It says that it is failing.
    Failing(String),
    /// It is not ready, and more time may cure that.
    Progressing(String),
}

impl fmt::Display for Unhealthy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Ended { how } => write!(f, "failed: {how}"),
            Self::Failing(words) | Self::Progressing(words) => f.write_str(words),
        }
    }
}

/// [`judge`], in words.
pub fn problem(object: &Object) -> Option<String> {
    judge(object).map(|unhealthy| unhealthy.to_string())
}

/// What the object's own status shows to be wrong.
pub fn judge(object: &Object) -> Option<Unhealthy> {
    if is_custom(object) {
        return Custom::new(object, None).failure();
    }
    let unready = match (object.group(), object.kind()) {
        ("", "Pod") => return pod(object),
        ("batch", "Job") => return job(object),
        ("", "Node") => lacks(object, "Ready"),
        // Whoever serves another `loadBalancerClass` is not expected in a kind cluster.
        ("", "Service") if object["spec"]["loadBalancerClass"].is_string() => None,
        ("", "Service") => lacks_address(object).then(|| "has no address".into()),
        ("", "PersistentVolumeClaim") => (object.text("/status/phase") != "Bound").then(|| "is not bound".into()),
        ("apps", "Deployment") => stale(object).or_else(|| deployment(object)),
        ("apps", "StatefulSet") => stale(object).or_else(|| stateful_set(object)),
        ("apps", "DaemonSet") => stale(object).or_else(|| daemon_set(object)),
        // A Deployment speaks for its ReplicaSets.
        ("apps", "ReplicaSet") if object.owner_uid().is_some() => None,
        ("apps", "ReplicaSet") | ("", "ReplicationController") => {
            stale(object).or_else(|| short(object, "readyReplicas", object.replicas(), "ready"))
        }
        ("apiextensions.k8s.io", "CustomResourceDefinition") => lacks(object, "Established"),
        ("apiregistration.k8s.io", "APIService") => lacks(object, "Available"),
        _ => StatusCondition::find(&object["status"], "Ready")
            .filter(|ready| ready.is_false())
            .map(|ready| format!("has {ready}")),
    };
    unready.map(Unhealthy::Progressing)
}

pub fn is_custom(object: &Object) -> bool {
    let is_built_in = |group: &str| BUILT_IN.split_ascii_whitespace().any(|known| known == group);
    object.group().contains('.') && !object.group().strip_suffix(".k8s.io").is_some_and(is_built_in)
}

/// The object's state in a few words that read on from its name; empty for a kind that has none.
pub fn state(object: &Object) -> String {
    if object.terminating() {
        return "is terminating".into();
    }
    let state = problem(object).unwrap_or_else(|| match (object.group(), object.kind()) {
        ("", "Pod") if object.text("/status/phase") == "Succeeded" => "succeeded".into(),
        ("", "Pod") => format!("is ready on {}", object.text("/spec/nodeName")),
        ("", "Node") if object["spec"]["unschedulable"] == true => "is cordoned".into(),
        ("", "Service") if lacks_address(object) => "has no address".into(),
        ("", "Service") if object.text("/spec/type") == "LoadBalancer" => {
            format!("has the address {}", object.text("/status/loadBalancer/ingress/0/ip"))
        }
        ("", "PersistentVolumeClaim") => "is bound".into(),
        ("apps", "Deployment" | "StatefulSet" | "DaemonSet") => "is rolled out".into(),
        ("batch", "Job") if object.is_true("Complete") => "is complete".into(),
        _ if object.list("/status/conditions").is_empty() => String::new(),
        _ => "is healthy".into(),
    });
    match restarts(object) {
        0 => state,
        1 => format!("{state}, after 1 restart"),
        count => format!("{state}, after {count} restarts"),
    }
}

/// How often a pod's containers have restarted, in all.
pub fn restarts(pod: &Object) -> u64 {
    pod.container_statuses().filter_map(|status| status["restartCount"].as_u64()).sum()
}

/// A problem unless the object has this condition True.
pub(super) fn lacks(object: &Object, r#type: &str) -> Option<String> {
    match StatusCondition::find(&object["status"], r#type) {
        Some(condition) if condition.is_true() => None,
        Some(condition) => Some(format!("has {condition}")),
        None => Some(format!("has no {type} condition")),
    }
}

pub fn is_ready(pod: &Object) -> bool {
    pod.text("/status/phase") == "Running" && pod.is_true("Ready")
}

/// Whether a pod or a Job will never run again.
pub fn has_ended(object: &Object) -> bool {
    matches!(object.text("/status/phase"), "Succeeded" | "Failed")
        || object.is_true("Complete")
        || object.is_true("Failed")
}

fn pod(pod: &Object) -> Option<Unhealthy> {
    let phase = pod.text("/status/phase");
    if pod.terminating() || phase == "Succeeded" || is_ready(pod) {
        return None;
    }
    let container = pod.container_statuses().find_map(container);
    if phase == "Failed" {
        return Some(Unhealthy::Ended { how: container.unwrap_or_else(|| explanation(&pod["status"])) });
    }
    if let Some(scheduled) = pod.condition("PodScheduled").filter(|condition| condition["status"] == "False") {
        return Some(Unhealthy::Progressing(format!("is not scheduled: {}", text(&scheduled["message"]))));
    }
    Some(Unhealthy::Progressing(match container {
        Some(container) => format!("is not ready: {container}"),
        None if phase == "Running" => "is running but not ready".into(),
        None => "is pending".into(),
    }))
}

/// What keeps a container from running.
fn container(status: &Value) -> Option<String> {
    let (name, state) = (text(&status["name"]), &status["state"]);
    match (state["waiting"]["reason"].as_str(), state["terminated"]["exitCode"].as_i64()) {
        (Some(reason), _) => Some(format!("container {name} is waiting ({reason})")),
        (_, Some(code)) if code != 0 => {
            Some(format!("container {name} exited with {code} ({})", text(&state["terminated"]["reason"])))
        }
        _ => None,
    }
}

pub fn lacks_address(service: &Object) -> bool {
    service.text("/spec/type") == "LoadBalancer" && service.list("/status/loadBalancer/ingress").is_empty()
}

/// Until its controller has seen the current generation, a workload's status describes the last one.
fn stale(workload: &Object) -> Option<String> {
    let generation = workload.number("/metadata/generation").unwrap_or_default();
    (count(workload, "observedGeneration") < generation).then(|| format!("has not begun generation {generation}"))
}

fn deployment(deployment: &Object) -> Option<String> {
    let wanted = deployment.replicas();
    if deployment["spec"]["paused"] == true {
        // One that was created paused has no pods at all.
        return short(deployment, "availableReplicas", wanted.min(count(deployment, "replicas")), "available");
    }
    let old = count(deployment, "replicas") - count(deployment, "updatedReplicas");
    let problem = short(deployment, "updatedReplicas", wanted, "updated")
        .or_else(|| (old > 0).then(|| format!("still has {old} old {}", if old == 1 { "pod" } else { "pods" })))
        .or_else(|| short(deployment, "availableReplicas", wanted, "available"))?;
    Some(match deployment.condition("Progressing") {
        Some(progress) if progress["reason"] == "ProgressDeadlineExceeded" => {
            format!("{problem}, and has exceeded its progress deadline")
        }
        _ => problem,
    })
}

fn stateful_set(set: &Object) -> Option<String> {
    let partition = set.number("/spec/updateStrategy/rollingUpdate/partition").unwrap_or_default();
    let surplus = count(set, "replicas") - set.replicas();
    short(set, "updatedReplicas", set.replicas() - partition, "updated")
        .filter(|_| rolls(set))
        .or_else(|| short(set, "availableReplicas", set.replicas(), "available"))
        .or_else(|| (surplus > 0).then(|| format!("has {surplus} more pods than it wants")))
}

fn daemon_set(set: &Object) -> Option<String> {
    let wanted = count(set, "desiredNumberScheduled");
    short(set, "updatedNumberScheduled", wanted, "updated")
        .filter(|_| rolls(set))
        .or_else(|| short(set, "numberAvailable", wanted, "available"))
}

fn job(job: &Object) -> Option<Unhealthy> {
    if job.is_true("Failed") {
        return job.condition("Failed").map(|condition| Unhealthy::Ended { how: explanation(condition) });
    }
    let is_held = job["spec"]["suspend"] == true || job["spec"]["parallelism"] == 0;
    (!job.is_true("Complete") && !is_held).then(|| Unhealthy::Progressing("is not complete".into()))
}

/// Under `OnDelete`, old pods stay until someone deletes them, and that is as asked.
fn rolls(set: &Object) -> bool {
    set.text("/spec/updateStrategy/type") != "OnDelete"
}

fn short(workload: &Object, field: &str, wanted: i64, what: &str) -> Option<String> {
    let has = count(workload, field);
    (has < wanted).then(|| format!("has {has} of {wanted} pods {what}"))
}

fn count(workload: &Object, field: &str) -> i64 {
    workload["status"][field].as_i64().unwrap_or_default()
}
