//! What an install depends on, read from its baseline.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::time::Duration;

use serde_json::Value;

use crate::evidence::{Caller, Evidence, Object, Observed, StepRecord};
use crate::suite::amount;

#[derive(Debug, Clone, Default)]
pub struct Survey {
    /// How long the baseline took, and each of its steps.
    pub seconds: f64,
    pub step_seconds: BTreeMap<String, f64>,
    /// How many steps asked for a load balancer: each may have to wait for its own.
    pub balancing_steps: usize,
    pub pods_call_api: bool,
    pub steps_calling_api: Vec<String>,
    /// The steps in which a Deployment's new pod replaced an old one.
    pub replacing_steps: Vec<String>,
    pub replaces_on_host_network: bool,
    /// How many different images may be pulled.
    pub images: usize,
    pub has_pods: bool,
    pub shortest_progress_deadline: Option<f64>,
    /// The least CPU that a node can be given, and still start every pod.
    pub least_cpus: f64,
}

/// The pods that the steps brought about.
pub fn pods(evidence: &Evidence) -> impl Iterator<Item = &Observed> {
    let is_helper = |seen: &Observed| seen.object.namespace() == "local-path-storage";
    evidence.objects.iter().filter(move |seen| seen.touched && seen.object.is("", "Pod") && !is_helper(seen))
}

pub fn is_on_host_network(pod: &Object) -> bool {
    pod["spec"]["hostNetwork"] == true
}

impl Survey {
    /// How long an attempt with no fault takes, with the reset before it.
    pub fn attempt_time(&self) -> Duration {
        Duration::from_secs_f64(5.0 + self.seconds)
    }

    /// On cgroup v1 the kernel refuses a pod a higher CPU limit than its node has.
    pub fn of(evidence: &Evidence, on_cgroup_v1: bool) -> Self {
        let touched = |group, kind| evidence.objects.iter().filter(move |it| it.touched && it.object.is(group, kind));
        let step_of = |seen: &Observed| {
            let at = seen.created_at.or(seen.history.last().map(|snapshot| snapshot.at))?;
            evidence.steps.iter().rfind(|step| step.started_at <= at).map(|step| step.name.as_str())
        };
        let in_order = |wanted: &dyn Fn(&str) -> bool| {
            evidence.steps.iter().map(|step| step.name.clone()).filter(|name| wanted(name)).collect::<Vec<_>>()
        };
        let callers: BTreeSet<_> = evidence.api_clients.iter().map(|client| &client.caller).collect();
        let balancers = touched("", "Service").filter(|seen| seen.object.text("/spec/type") == "LoadBalancer");
        let replacements = replacements(evidence);
        let replacing: BTreeSet<_> = replacements.iter().filter_map(|pod| step_of(pod)).collect();
        let pulling =
            pods(evidence).flat_map(|pod| pod.object.containers()).filter(|it| it["imagePullPolicy"] != "Never");
        let deadlines =
            touched("apps", "Deployment").filter_map(|it| it.object.number("/spec/progressDeadlineSeconds"));
        let all_pods = evidence.objects.iter().filter(|seen| seen.object.is("", "Pod"));
        let length = |step: &StepRecord| (step.name.clone(), step.ended_at - step.started_at);
        Self {
            seconds: evidence.ended_at,
            step_seconds: evidence.steps.iter().map(length).collect(),
            balancing_steps: balancers.map(step_of).collect::<BTreeSet<_>>().len(),
            pods_call_api: callers.iter().any(|caller| !matches!(caller, Caller::Step(_))),
            steps_calling_api: in_order(&|name| callers.contains(&Caller::Step(name.into()))),
            replacing_steps: in_order(&|name| replacing.contains(name)),
            replaces_on_host_network: replacements.iter().any(|pod| is_on_host_network(&pod.object)),
            images: pulling.filter_map(|container| container["image"].as_str()).collect::<BTreeSet<_>>().len(),
            has_pods: pods(evidence).next().is_some(),
            shortest_progress_deadline: deadlines.min().map(|seconds| seconds as f64),
            least_cpus: all_pods.filter(|_| on_cgroup_v1).map(|seen| cpu_limit(&seen.object)).fold(0.0, f64::max),
        }
    }
}

/// No less than the limit on the pod's cgroup, or on any of its containers'.
fn cpu_limit(pod: &Object) -> f64 {
    let limit = |part: &Value| amount::parse_cpus(part["resources"]["limits"]["cpu"].as_str()?).ok();
    limit(&pod["spec"]).unwrap_or_else(|| pod.containers().filter_map(limit).sum())
}

/// The pods of a Deployment that came from a later ReplicaSet than its first pod did. A DaemonSet or a
/// StatefulSet leaves the scheduler no choice that could put the two side by side.
fn replacements(evidence: &Evidence) -> Vec<&Observed> {
    let of_kind = |group, kind| evidence.objects.iter().filter(move |seen| seen.object.is(group, kind));
    let deployments: HashMap<_, _> =
        of_kind("apps", "ReplicaSet").filter_map(|set| Some((set.object.uid(), set.object.owner_uid()?))).collect();
    let mut all: Vec<_> = of_kind("", "Pod").collect();
    all.sort_by(|a, b| a.created_at.unwrap_or(f64::MIN).total_cmp(&b.created_at.unwrap_or(f64::MIN)));
    let mut first_sets = HashMap::new();
    all.retain(|&pod| {
        let set = pod.object.owner_uid().unwrap_or_default();
        let is_later = deployments.get(set).is_some_and(|owner| *first_sets.entry(*owner).or_insert(set) != set);
        is_later && pod.created_at.is_some()
    });
    all
}
