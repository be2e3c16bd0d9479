//! Kills all pods of a StatefulSet with several replicas at once, as a power cut would, and expects them back. A first
//! pod that waits for its peers keeps them from being made, unless `podManagementPolicy` is `Parallel`.

use std::time::Duration;

use serde_json::json;

use crate::chart::word;
use crate::evidence::Object;
use crate::explore::probe::{Probe, ProbeKind};
use crate::explore::rating::{Failed, Rating, Sign};
use crate::explore::survey::{Survey, installed};
use crate::explore::target::Target;
use crate::results::{Family, Impact};
use crate::suite::Step;

pub const KIND: ProbeKind =
    ProbeKind { name: "cold-start", family: Family::LifeCycle, file: file!(), plan, unneeded: None };

/// For an old leader's lease to run out, and an election.
const TO_REGROUP: Duration = Duration::from_secs(60);
const HOLD: &str = "unkind.io/cold-start";

fn plan(target: &Target, survey: &Survey) -> Vec<Probe> {
    let has_peers = |set: &&Object| set.is("apps", "StatefulSet") && set.replicas() >= 2;
    let script: Vec<_> = survey.workloads().filter(has_peers).map(|set| kill_pods(set, survey)).collect();
    if target.software.is_none() || script.is_empty() {
        return Vec::new();
    }
    let steps = vec![Step::new("lose-all-pods", &script.join("\n")).into()];
    let probe = Probe::chained("cold-start", "a start after all pods were lost", target, survey, steps);
    vec![Probe { slack: TO_REGROUP, rate, ..probe }]
}

/// A finalizer holds each pod until all have stopped, or the new first pod could still reach an old peer. The kubelet
/// sets a pod's grace period to 0 once its containers are gone.
fn kill_pods(set: &Object, survey: &Survey) -> String {
    let own = installed(&survey.evidence).filter(|pod| pod.is("", "Pod") && pod.owner_uid() == Some(set.uid()));
    let names: Vec<_> = own.map(|pod| word(pod.name())).collect();
    let pods = format!("pod --namespace {} {}", word(set.namespace()), names.join(" "));
    let patch = |key: &str| word(&json!({"metadata": {key: [HOLD]}}).to_string());
    [
        format!("kubectl patch {pods} --patch {}", patch("finalizers")),
        format!("kubectl delete {pods} --grace-period 1 --wait=false"),
        format!("kubectl wait {pods} --for 'jsonpath={{.metadata.deletionGracePeriodSeconds}}=0' --timeout 1m"),
        format!("kubectl patch {pods} --patch {}", patch("$deleteFromPrimitiveList/finalizers")),
    ]
    .join("\n")
}

fn rate(failed: &Failed) -> Rating {
    let starts_in_order =
        |set: &&Object| set.is("apps", "StatefulSet") && set["spec"]["podManagementPolicy"] != "Parallel";
    let is_held_up = |set: &Object| set.number("/status/replicas").unwrap_or(0) < set.replicas();
    if failed.flaw.sign == Sign::Warning || failed.may_lack() {
        failed.by_class()
    } else if installed(failed.evidence).filter(starts_in_order).any(is_held_up) {
        let cure = "The later pods wait until the first is ready. If it needs them for that, set podManagementPolicy: \
            Parallel, and publishNotReadyAddresses on the StatefulSet's Service.";
        failed.flaw_with_cure(Impact::Outage, cure)
    } else {
        failed.flaw(Impact::Outage)
    }
}
