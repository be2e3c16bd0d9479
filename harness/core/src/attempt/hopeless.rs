//! Failing early: seeing that a step can no longer succeed, without waiting for its timeout.

use std::collections::HashMap;

use serde_json::Value;

use super::check::is_ignored;
use super::{Known, notes};
use crate::evidence::{Object, ObjectRef, Problem, owners};
use crate::health;

const LOOK_EVERY: f64 = 1.0;
/// The kubelet has tried a pull twice by then.
const PULLING: f64 = 20.0;
/// An operator or a provisioner gets this long to make what a pod lacks.
const LACKING: f64 = 30.0;
/// What a step left running outside the cluster gets this long to take a finalizer away.
const ORPHANED: f64 = 10.0;
/// A Service leads to a pod this long after it is ready.
const ROUTED: f64 = 2.0;

#[derive(Default)]
pub struct Hopeless {
    pub next_look: f64,
    /// By the pod's uid: why it is stuck, and since when.
    stuck: HashMap<String, (Stuck, f64)>,
    /// When each workload last had a pod on its way up, which the others may be waiting for.
    starting: HashMap<ObjectRef, f64>,
    /// Since when objects have waited for a finalizer that no pod is left to remove.
    orphaned_since: Option<f64>,
}

#[derive(Clone, Copy, PartialEq)]
enum Stuck {
    /// The image does not exist, or not for this platform.
    NoImage,
    Pulling,
    /// A node, a Secret or a ConfigMap.
    Lacking,
    /// With the number of its restarts.
    Crashing(u64),
}

impl Hopeless {
    /// The pods that will not come right, and the objects that will not go.
    pub fn look(&mut self, known: &Known) -> Vec<Problem> {
        let (now, objects) = (known.now, &known.objects);
        if now < self.next_look {
            return Vec::new();
        }
        self.next_look = now + LOOK_EVERY;
        let pods = objects
            .existing()
            .filter(|object| object.is("", "Pod") && !object.terminating() && objects.is_touched(object));
        let pods: Vec<_> = pods.filter(|pod| !is_ignored(known.spec, pod, objects)).collect();
        let most = known.spec.healthy.max_restarts;
        let mut problems = most.map_or(Vec::new(), |most| notes::over_restarted(pods.iter().copied(), most, objects));
        // The pod may yet get past the fault, or a test of recovery needs the step to have ended by itself.
        if known.faults.iter().any(|fault| !fault.is_for_good() || known.spec.recovery) {
            return problems;
        }
        let workload = |pod| owners::workload(&objects.lineage(pod));
        let mut stuck = HashMap::new();
        for pod in pods.iter().filter(|pod| health::judge(pod).is_some()) {
            match why_stuck(pod) {
                Some(why) => {
                    let since =
                        self.stuck.get(pod.uid()).filter(|(was, _)| *was == why).map_or(now, |earlier| earlier.1);
                    stuck.insert(pod.uid().to_owned(), (why, since));
                }
                None => drop(self.starting.insert(workload(pod), now)),
            }
        }
        self.stuck = stuck;
        problems.extend(pods.iter().filter_map(|pod| {
            let (&(why, since), own) = (self.stuck.get(pod.uid())?, workload(pod));
            let others = self.starting.iter().filter(|(workload, _)| **workload != own);
            let calm_since = others.map(|(_, at)| *at).fold(f64::MIN, f64::max);
            let is_hopeless = match why {
                Stuck::NoImage => true,
                Stuck::Pulling => now >= since + PULLING,
                Stuck::Lacking => now >= since.max(calm_since) + LACKING,
                Stuck::Crashing(restarts) => restarts >= 2 && since > calm_since + last_run(pod) + ROUTED,
            };
            Some(Problem::of(pod.reference(), health::problem(pod).filter(|_| is_hopeless)?))
        }));
        let orphans = orphans(known);
        self.orphaned_since = (!orphans.is_empty()).then(|| self.orphaned_since.unwrap_or(now));
        problems
            .extend(orphans.into_iter().filter(|_| self.orphaned_since.is_some_and(|since| now >= since + ORPHANED)));
        problems
    }
}

/// The objects that wait for another finalizer than Kubernetes' own, or for an aggregated API, when only its own pods
/// are left.
fn orphans(known: &Known) -> Vec<Problem> {
    let objects = &known.objects;
    let may_be_controller = |object: &Object| {
        let is_the_clusters =
            ["kube-system", "local-path-storage"].contains(&object.namespace()) && !objects.is_touched(object);
        // What a resource runs is not that resource's controller.
        let is_of_what_waits =
            || objects.lineage(object).iter().any(|owner| health::is_custom(owner) && owner.terminating());
        object.is("", "Pod")
            && !is_the_clusters
            && !is_of_what_waits()
            && !["Succeeded", "Failed"].contains(&object.text("/status/phase"))
    };
    let is_held = |object: &&Object| {
        let mut finalizers = object.list("/metadata/finalizers").iter().filter_map(Value::as_str);
        object.terminating()
            && (finalizers.any(health::is_foreign_finalizer) || waits_for_an_api(object, known))
            && !is_ignored(known.spec, object, objects)
    };
    if objects.existing().any(may_be_controller) {
        return Vec::new();
    }
    objects.existing().filter(is_held).map(|object| health::still_terminating(object).problem(object)).collect()
}

/// Kubernetes asks every API what it has in a namespace that is to go. The condition may outlast its cause.
fn waits_for_an_api(namespace: &Object, known: &Known) -> bool {
    let failure = namespace.true_condition("NamespaceDeletionDiscoveryFailure");
    let Some(message) = failure.and_then(|failure| failure["message"].as_str()) else { return false };
    known.objects.existing().any(|api| {
        api.is("apiregistration.k8s.io", "APIService")
            && api.condition("Available").is_some_and(|available| available["status"] == "False")
            && message.contains(&format!(" {}/{}:", api.text("/spec/group"), api.text("/spec/version")))
    })
}

fn why_stuck(pod: &Object) -> Option<Stuck> {
    let of_container = |status: &Value| {
        let (waiting, ended) = (&status["state"]["waiting"], &status["state"]["terminated"]["exitCode"]);
        let says = |words| waiting["message"].as_str().is_some_and(|message| message.contains(words));
        let crashing = Some(Stuck::Crashing(status["restartCount"].as_u64().unwrap_or_default()));
        match waiting["reason"].as_str() {
            Some("InvalidImageName" | "ErrImageNeverPull") => Some(Stuck::NoImage),
            Some("ErrImagePull" | "ImagePullBackOff") if says("code = NotFound") => Some(Stuck::NoImage),
            Some("ErrImagePull" | "ImagePullBackOff") => Some(Stuck::Pulling),
            Some("CreateContainerConfigError") => Some(Stuck::Lacking),
            Some("CrashLoopBackOff" | "RunContainerError") => crashing,
            _ if ended.as_i64().is_some_and(|code| code != 0) => crashing,
            _ => None,
        }
    };
    let is_unschedulable =
        pod.condition("PodScheduled").is_some_and(|condition| condition["reason"] == "Unschedulable");
    pod.container_statuses().find_map(of_container).or(is_unschedulable.then_some(Stuck::Lacking))
}

/// How many seconds the longest of its containers' last runs lasted.
fn last_run(pod: &Object) -> f64 {
    let second = |time: &Value| Some(time.as_str()?.parse::<jiff::Timestamp>().ok()?.as_second());
    let lasted = |status: &Value| {
        let end = status["state"].get("terminated").or(status["lastState"].get("terminated"))?;
        // One that never started is dated 1970.
        Some(second(&end["finishedAt"])? - second(&end["startedAt"]).filter(|second| *second > 0)?)
    };
    pod.container_statuses().filter_map(lasted).max().unwrap_or_default() as f64
}
