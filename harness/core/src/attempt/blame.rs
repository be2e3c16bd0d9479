//! Whether a failure is the machine's. Only observed facts about the machine say so, never a step's words.

use serde_json::Value;

use super::notes::reach_into_node;
use super::objects::Objects;
use crate::class::Class;
use crate::diagnose::Diagnosis;
use crate::evidence::{Evidence, Object, Observed, Pull, owners};
use crate::journal::{AttemptSpec, Defect, Part};
use crate::{health, image};

const SYSTEM: &str = "kube-system";

/// The lowest defect that the steps did not cause. `reported` are those that the harness found on the machine.
pub fn machines_defect(reported: &[Defect], spec: &AttemptSpec, objects: &Objects) -> Option<Defect> {
    let shown = objects.all().filter(|seen| seen.deleted_at.is_none()).filter_map(|seen| shown_by(seen, spec, objects));
    let touched = || objects.all().filter(|seen| objects.is_touched(&seen.object));
    let all = reported.iter().cloned().chain(shown);
    all.filter(|defect| !touched().any(|seen| could_break(seen, defect.part, objects))).min_by_key(|defect| defect.part)
}

/// A registry that really refused a pull for its own reasons, or could not be reached, when that is why the attempt failed.
pub fn refused_pull<'a>(evidence: &'a Evidence, diagnosis: &Diagnosis) -> Option<&'a Pull> {
    let is_about_a_pull = matches!(diagnosis.class, Class::ImagePullSlow | Class::ImageUnavailable);
    let pod = evidence.objects.iter().find(|seen| Some(seen.object.reference()) == diagnosis.object)?;
    let is_its = |pull: &&Pull| {
        pod.object
            .containers()
            .any(|container| image::full_name(container["image"].as_str().unwrap_or_default()) == pull.image)
    };
    evidence.pulls.iter().filter(is_its).find(|pull| is_about_a_pull && pull.failed_by_machine())
}

/// A defect that one of the cluster's own objects shows.
fn shown_by(seen: &Observed, spec: &AttemptSpec, objects: &Objects) -> Option<Defect> {
    let object = &seen.object;
    let part = match (object.kind(), object.namespace(), object.name()) {
        ("Pod", SYSTEM, _) if owners::is_mirror(object) => return restart(object, objects),
        ("Node", ..) if spec.default_cni => Part::Kubelet,
        ("Deployment", SYSTEM, "coredns") if spec.default_cni && object.number("/status/readyReplicas").is_none() => {
            Part::Network
        }
        ("DaemonSet", SYSTEM, "kube-proxy" | "kindnet") => Part::Network,
        _ => return None,
    };
    // With no history, it is as `setup` left it.
    let problem = health::problem(object).filter(|_| !seen.history.is_empty())?;
    Some(Defect::new(part, format!("the cluster's own {} {problem}", object.reference())))
}

/// A part of the control plane that died during the attempt may be back by the time that it is asked.
fn restart(pod: &Object, objects: &Objects) -> Option<Defect> {
    let part = match pod.text("/metadata/labels/component") {
        "kube-scheduler" => Part::Scheduler,
        "kube-controller-manager" => Part::ControllerManager,
        _ => Part::ApiServer,
    };
    let message = format!("the control plane's {} restarted during the attempt", pod.reference());
    let restarted = health::restarts(pod) > objects.as_it_was(pod).map_or(0, health::restarts);
    (restarted && objects.reboots_of(pod) == 0).then(|| Defect::new(part, message))
}

/// Whether the steps, by making or changing this object, could have broken that part through the API.
fn could_break(seen: &Observed, part: Part, objects: &Objects) -> bool {
    let object = &seen.object;
    let was_there = seen.created_at.is_none();
    let of_the_system = object.namespace() == SYSTEM || object.name().starts_with("system:");
    let changed_the_system = was_there && of_the_system && !object.is("coordination.k8s.io", "Lease");
    let reached_a_node = || objects.is_under_test(object) && reach_into_node(object).is_some();
    match part {
        Part::Node | Part::Registry | Part::Harness => false,
        Part::Kubelet => reached_a_node(),
        Part::ApiServer | Part::Scheduler | Part::ControllerManager => {
            (changed_the_system && object.group() == "rbac.authorization.k8s.io")
                || object.group() == "flowcontrol.apiserver.k8s.io"
                || gates_leases(object)
                || reached_a_node()
        }
        Part::Network => {
            changed_the_system
                || (object.kind() == "NetworkPolicy" && object.namespace() == SYSTEM)
                || (object.is("", "Node")
                    && object.list("/spec/taints").iter().any(|taint| taint["effect"] == "NoExecute"))
                || reached_a_node()
        }
    }
}

/// The scheduler and the controller manager exit when they cannot renew their Leases.
fn gates_leases(object: &Object) -> bool {
    let rules = object.list("/webhooks").iter().filter_map(|webhook| webhook["rules"].as_array()).flatten();
    let mut rules = rules.chain(object.list("/spec/matchConstraints/resourceRules"));
    let names_leases = |rule: &Value| {
        rule["resources"].as_array().into_iter().flatten().any(|name| name == "leases" || name == "*" || name == "*/*")
    };
    object.group() == "admissionregistration.k8s.io" && rules.any(names_leases)
}
