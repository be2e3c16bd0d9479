//! An attempt that passed with no fault, as the probes read it: what runs, what it calls, and how long it takes.

use std::collections::HashMap;
use std::time::Duration;

use serde_json::Value;

use super::target::{Nodes, PlannedStep, Target, Trial};
use crate::chart::{Release, objects};
use crate::class::Class;
use crate::evidence::{ApiClient, Caller, Evidence, Object, ObjectRef, Observed, StepTraffic};
use crate::health::Warning;
use crate::results::{AttemptResult, Family};
use crate::suite::Expect;

/// The most that is allowed for pods to stop, in seconds.
const LONGEST_GRACE: i64 = 120;

/// What only the running cluster and its machine can tell, after an attempt.
#[derive(Debug, Clone, Default)]
pub struct ClusterFacts {
    pub on_cgroup_v1: bool,
    /// If other attempts ran beside it and the machine was busy: the share of its time in which a task waited for a CPU.
    pub crowding: Option<f64>,
    /// The User-Agent of the last request from a step that failed.
    pub failed_agent: String,
    /// A line for each socket that listens on a node: `tcp` or `udp`, the port, and its cgroups. After a failure,
    /// also for those in the pods' own networks.
    pub sockets: String,
    /// Why those could not be listed.
    pub error: Option<String>,
    /// After a baseline, the logs of the [`host_network_pods`].
    pub logs: String,
}

/// One that listens.
pub struct OpenSocket {
    pub port: u16,
    pub is_udp: bool,
}

impl ClusterFacts {
    /// Those of these pods, and all others.
    pub fn sockets_of(&self, pods: &[&Object]) -> (Vec<OpenSocket>, Vec<OpenSocket>) {
        let statuses = pods.iter().flat_map(|pod| pod.container_statuses());
        let ids: Vec<_> = statuses.filter_map(|status| status["containerID"].as_str()?.rsplit('/').next()).collect();
        let read = |line: &str| {
            let mut words = line.split(' ');
            Some(OpenSocket { is_udp: words.next()? == "udp", port: words.next()?.parse().ok()? })
        };
        let (theirs, others): (Vec<_>, Vec<_>) =
            self.sockets.lines().partition(|line| ids.iter().any(|id| line.contains(id)));
        (theirs.into_iter().filter_map(read).collect(), others.into_iter().filter_map(read).collect())
    }
}

/// What a survey's last step did.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Surveyed {
    Baseline,
    OtherValues,
    /// Each with the sample's place among the software's.
    Creation(usize),
    Deletion(usize),
}

impl Surveyed {
    /// Other values add only the faults that they give something to hit.
    pub fn calls_for(self, family: Family) -> bool {
        match self {
            Self::Baseline => true,
            Self::OtherValues => matches!(family, Family::Faults | Family::ApiCalls),
            Self::Creation(_) | Self::Deletion(_) => {
                matches!(family, Family::Samples | Family::Crashes | Family::ApiCalls)
            }
        }
    }

    pub fn is_of_a_sample(self) -> bool {
        matches!(self, Self::Creation(_) | Self::Deletion(_))
    }
}

#[derive(Debug, Clone)]
pub struct Survey {
    /// What sets it apart from the baseline, as in `with ci/ha-values.yaml`. Empty for the baseline.
    pub title: String,
    pub of: Surveyed,
    pub trial: Trial,
    pub result: AttemptResult,
    pub evidence: Evidence,
    pub facts: ClusterFacts,
}

/// The pods that the steps brought about.
pub fn pods(evidence: &Evidence) -> impl Iterator<Item = &Observed> {
    let is_helper = |seen: &Observed| seen.object.namespace() == "local-path-storage";
    evidence.objects.iter().filter(move |seen| seen.touched && seen.object.is("", "Pod") && !is_helper(seen))
}

/// Those that a pod under test is still waiting for, after a pull has failed.
pub fn unpulled_images(evidence: &Evidence) -> Vec<&str> {
    let has_failed = |status: &&Value| {
        matches!(status["state"]["waiting"]["reason"].as_str(), Some("ErrImagePull" | "ImagePullBackOff"))
    };
    let of_pod = |pod| {
        let pod: &Object = pod;
        let waiting: Vec<_> = pod.container_statuses().filter(has_failed).map(|status| &status["name"]).collect();
        pod.containers().filter(move |container| waiting.contains(&&container["name"]))
    };
    let containers = pods(evidence).map(|seen| &seen.object).flat_map(of_pod);
    containers.filter_map(|container| container["image"].as_str()).collect()
}

pub fn host_network_pods(evidence: &Evidence) -> impl Iterator<Item = &Object> {
    pods(evidence).map(|seen| &seen.object).filter(|pod| pod["spec"]["hostNetwork"] == true)
}

/// What the steps made or changed, and is still there.
pub fn installed(evidence: &Evidence) -> impl Iterator<Item = &Object> {
    evidence.objects.iter().filter(|seen| seen.touched && seen.deleted_at.is_none()).map(|seen| &seen.object)
}

impl Survey {
    pub fn pods(&self) -> impl Iterator<Item = &Object> {
        pods(&self.evidence).map(|seen| &seen.object)
    }

    pub fn has_pods(&self) -> bool {
        self.pods().next().is_some()
    }

    pub fn touched<'a>(&'a self, group: &'a str, kind: &'a str) -> impl Iterator<Item = &'a Observed> {
        self.evidence.objects.iter().filter(move |seen| seen.touched && seen.object.is(group, kind))
    }

    pub fn workloads(&self) -> impl Iterator<Item = &Object> {
        installed(&self.evidence).filter(|object| objects::is_workload(object))
    }

    /// The API's clients in the cluster, as opposed to the steps.
    pub fn api_clients(&self) -> impl Iterator<Item = &ApiClient> {
        self.evidence.api_clients.iter().filter(|client| !matches!(client.caller, Caller::Step(_)))
    }

    /// The sample that it has created.
    pub fn created<'a>(&self, target: &'a Target) -> Option<&'a Release> {
        let Surveyed::Creation(sample) = self.of else { return None };
        Some(&target.software.as_ref()?.samples[sample].release)
    }

    /// `ledger` or `ledger-deletion`, for the names of the probes that repeat its work on a sample under a fault.
    pub fn work_name(&self, target: &Target) -> Option<String> {
        let samples = &target.software.as_ref()?.samples;
        match self.of {
            Surveyed::Creation(sample) => Some(samples[sample].release.name.clone()),
            Surveyed::Deletion(sample) => Some(format!("{}-deletion", samples[sample].release.name)),
            Surveyed::Baseline | Surveyed::OtherValues => None,
        }
    }

    /// The workloads that the install made and whose pods wrote in the last step, each with what they did in it.
    pub fn operators(&self) -> Vec<(ObjectRef, StepTraffic)> {
        let installed_at = self.evidence.steps.get(1).map_or(0.0, |second| second.started_at);
        let is_installed =
            |seen: &&Observed| objects::is_workload(&seen.object) && seen.created_at < Some(installed_at);
        let mut operators = Vec::new();
        for workload in self.evidence.objects.iter().filter(is_installed).map(|seen| seen.object.reference()) {
            let (mut traffic, path) = (StepTraffic::default(), workload.path());
            for client in self.api_clients().filter(|client| client.workload == path) {
                traffic.calls.extend_from_slice(&client.in_last_step.calls);
                traffic.writes.extend_from_slice(&client.in_last_step.writes);
            }
            operators.extend((!traffic.writes.is_empty()).then_some((workload, traffic)));
        }
        operators
    }

    /// Whether it only says that nothing acts on a resource whose CRD `--setup` brought without its operator.
    pub fn is_for_want_of_an_operator(&self, warning: &Warning, target: &Target) -> bool {
        let Some(software) = target.software.as_ref().filter(|its| its.samples.is_empty()) else { return false };
        let supplied = || software.setup.iter().flat_map(|setup| &setup.objects);
        let is_unserved = |crd: &Object| {
            let group = format!("/apis/{}/", crd.text("/spec/group"));
            let mut calls = self.api_clients().flat_map(|client| &client.calls);
            crd.text("/spec/names/kind") == warning.object.kind && !calls.any(|call| call.path.starts_with(&group))
        };
        warning.class == Class::RolloutStalled && !supplied().any(objects::is_workload) && supplied().any(is_unserved)
    }

    pub fn pods_call(&self, verb: &str) -> bool {
        self.api_clients().flat_map(|client| &client.calls).any(|call| call.verb == verb)
    }

    /// The steps that call the API and may be faulted, each with its calls.
    pub fn calling_steps(&self) -> impl Iterator<Item = (&str, &ApiClient)> {
        self.trial.steps.iter().filter(|planned| !planned.step.precondition).filter_map(
            |PlannedStep { step, .. }| {
                let caller = Caller::Step(step.name.clone());
                Some((step.name.as_str(), self.evidence.api_clients.iter().find(|client| client.caller == caller)?))
            },
        )
    }

    /// The step in which an object came to be.
    pub fn step_of(&self, seen: &Observed) -> Option<&str> {
        let at = seen.created_at.or(seen.history.last().map(|snapshot| snapshot.at))?;
        self.evidence.steps.iter().rfind(|step| step.started_at <= at).map(|step| step.name.as_str())
    }

    /// The pods of a Deployment that came from a later ReplicaSet than its first pod did. A DaemonSet or a
    /// StatefulSet leaves the scheduler no choice that could put the two side by side.
    pub fn replacements(&self) -> Vec<&Observed> {
        let of_kind = |group, kind| self.evidence.objects.iter().filter(move |seen| seen.object.is(group, kind));
        let deployments: HashMap<_, _> =
            of_kind("apps", "ReplicaSet").filter_map(|set| Some((set.object.uid(), set.object.owner_uid()?))).collect();
        let mut pods: Vec<_> = of_kind("", "Pod").collect();
        pods.sort_by(|a, b| a.created_at.unwrap_or(f64::MIN).total_cmp(&b.created_at.unwrap_or(f64::MIN)));
        let mut first_sets = HashMap::new();
        pods.retain(|&pod| {
            let set = pod.object.owner_uid().unwrap_or_default();
            let is_later = deployments.get(set).is_some_and(|owner| *first_sets.entry(*owner).or_insert(set) != set);
            is_later && pod.created_at.is_some()
        });
        pods
    }

    pub fn replaces_on_host_network(&self) -> bool {
        self.replacements().iter().any(|pod| pod.object["spec"]["hostNetwork"] == true)
    }

    /// Whether nothing in it depends on how many nodes there are.
    pub fn is_alike_on_any_nodes(&self) -> bool {
        let is_for_each_node = self.workloads().any(|workload| workload.kind() == "DaemonSet");
        !is_for_each_node && host_network_pods(&self.evidence).next().is_none()
    }

    /// The nodes on which a new pod can start beside an old one.
    pub fn roomy_nodes(&self, target: &Target) -> Nodes {
        if self.workloads().any(objects::needs_a_spare_node) { target.with_workers() } else { self.trial.nodes }
    }

    /// That no PVC is lost, if there is any.
    pub fn keeps_data(&self) -> Expect {
        Expect { keeps_data: self.touched("", "PersistentVolumeClaim").next().is_some(), ..Expect::default() }
    }

    /// That no data is lost, and that each Service goes on answering.
    pub fn goes_unnoticed(&self) -> Expect {
        let is_served = self.touched("", "Service").any(|service| service.object["spec"]["selector"].is_object());
        Expect { max_downtime: is_served.then_some(Duration::ZERO), ..self.keeps_data() }
    }

    /// Until its last pod was ready, or its last step ended.
    pub fn time_to_ready(&self) -> Duration {
        let changes = pods(&self.evidence).filter_map(|pod| Some(pod.history.last()?.at));
        Duration::from_secs_f64(changes.chain(self.evidence.steps.iter().map(|step| step.ended_at)).fold(0.0, f64::max))
    }

    /// Until the last of its objects had come to be, or to be ready.
    pub fn time_to_settle(&self) -> Duration {
        let touched = self.evidence.objects.iter().filter(|seen| seen.touched);
        let changes = touched.flat_map(|seen| [seen.created_at, seen.history.last().map(|snapshot| snapshot.at)]);
        Duration::from_secs_f64(changes.flatten().fold(0.0, f64::max)).max(self.time_to_ready())
    }

    /// How long its pods may take to stop, one after another.
    pub fn time_to_stop(&self) -> Duration {
        let grace: i64 = self.pods().filter_map(|pod| pod.number("/spec/terminationGracePeriodSeconds")).sum();
        Duration::from_secs(grace.clamp(0, LONGEST_GRACE) as u64)
    }
}
