//! Leaves each worker 0.25 CPUs. On cgroup v1 it leaves as much as the highest CPU limit of a pod, since the kernel
//! refuses less.

use serde_json::Value;

use super::slow_image_pull::urgency;
use crate::class::Class;
use crate::diagnose::DeadlineOwner;
use crate::evidence::Object;
use crate::explore::probe::{Probe, ProbeKind, Size};
use crate::explore::rating::{Failed, Rating};
use crate::explore::survey::Survey;
use crate::explore::target::Target;
use crate::key::Key;
use crate::results::{Family, Impact};
use crate::span;
use crate::suite::{FaultKind, SlowNode, amount};

pub const KIND: ProbeKind =
    ProbeKind { name: "slow-node", family: Family::Faults, file: file!(), plan, unneeded: None };

const CPUS: f64 = 0.25;
const AMPLE_CPUS: f64 = 2.0;

fn plan(target: &Target, survey: &Survey) -> Vec<Probe> {
    let nodes = target.with_workers();
    let all_pods = survey.evidence.objects.iter().map(|seen| &seen.object).filter(|object| object.is("", "Pod"));
    let least = all_pods.filter(|_| survey.facts.on_cgroup_v1).map(cpu_limit).fold(CPUS, f64::max);
    let cpus = Key::Cpus.unit().round(least);
    // A guess that half of a baseline is waiting, which takes no CPU.
    let size =
        Size { key: Key::Cpus, low: cpus, high: AMPLE_CPUS.max(2.0 * cpus), weight: survey.evidence.ended_at / 2.0 };
    let workers = target.workers(nodes);
    let obstacle = workers
        .is_empty()
        .then(|| "the kind config has no worker, and a slow control plane would test Kubernetes instead".into());
    let probe =
        Probe::faulted("slow-node", "slow node", survey, FaultKind::SlowNode(SlowNode { cpus, nodes: workers }));
    let probe = Probe { nodes, obstacle, urgency: urgency(survey), rate, ..probe.sized(size) };
    // One of those has shown that it can live on the workers that were added.
    let probe = if nodes == survey.trial.nodes { probe } else { probe.after("on-workers").after("drain") };
    Vec::from_iter(survey.has_pods().then_some(probe))
}

/// No less than the limit on the pod's cgroup, or on any of its containers'.
fn cpu_limit(pod: &Object) -> f64 {
    let limit = |part: &Value| amount::parse_cpus(part["resources"]["limits"]["cpu"].as_str()?).ok();
    limit(&pod["spec"]).unwrap_or_else(|| pod.containers().filter_map(limit).sum())
}

/// What crashed, was killed by its probe or missed its own deadline was more than slow.
fn rate(failed: &Failed) -> Rating {
    let deadline = failed.result.diagnosis.as_ref().and_then(|diagnosis| diagnosis.deadline.as_ref());
    let was_slow = deadline.is_some_and(|deadline| deadline.waited.is_some())
        || [Class::RolloutStalled, Class::Unknown].contains(&failed.class);
    let is_own_deadline = deadline.is_some_and(|deadline| deadline.owner == DeadlineOwner::Progress);
    match failed.ran_out() {
        Some(limit) if was_slow => limit,
        _ if was_slow && !is_own_deadline && failed.target.software.is_some() => {
            Rating::NotTried(format!("it was still not ready after {}", span::seconds(failed.result.seconds)))
        }
        _ => failed.by_recovery(Impact::Install),
    }
}
