//! What the steps made and is still there, and `no_leftovers`.

use super::kubernetes;
use crate::attempt::Known;
use crate::attempt::objects::Objects;
use crate::class::Class;
use crate::evidence::{Object, ObjectRef, Observed, Problem, owners};
use crate::faults::SlowTermination;
use crate::health;

/// The kubelet gets this long to report a pod gone, once its grace period is over.
const TO_REPORT: f64 = 30.0;

/// Less what the cluster will remove by itself, and what goes with its owner.
pub fn left_behind(objects: &Objects) -> Vec<&Object> {
    let going: Vec<&str> =
        objects.index.of_kind("", "Namespace").filter(|namespace| namespace.terminating()).map(Object::name).collect();
    let mut left: Vec<_> = objects
        .existing()
        .filter(|object| is_made_by_the_steps(object, objects) && !is_spoken_for(object, objects))
        .filter(|object| !object.terminating() && !going.contains(&object.namespace()))
        .collect();
    left.sort_by_cached_key(|object| object.reference());
    left
}

fn is_made_by_the_steps(object: &Object, objects: &Objects) -> bool {
    objects.as_it_was(object).is_none() && objects.is_touched(object) && !is_automatic(object, objects)
}

fn is_automatic(object: &Object, objects: &Objects) -> bool {
    match (object.kind(), object.name()) {
        ("IPAddress" | "CertificateSigningRequest", _) => true,
        ("ServiceAccount", "default") | ("ConfigMap", "kube-root-ca.crt") => true,
        ("Endpoints", _) => {
            let service = ObjectRef { kind: "Service".into(), ..object.reference() };
            objects.versions_of(&service).next().is_some()
        }
        ("APIService", _) => object["spec"]["service"].is_null(),
        _ => owners::is_provisioners_helper(object) || kubernetes::is_provisioned(object),
    }
}

/// Whether its owner is reported in its place, or is a controller from before the steps that goes on with its work.
/// An owner that is meant to stay, such as a namespace or a CRD, keeps it for ever and is no excuse.
fn is_spoken_for(object: &Object, objects: &Objects) -> bool {
    let lineage = objects.lineage(object);
    let Some(owner) = lineage.get(1) else { return object.owner_uid().is_some() };
    let is_controlled = object.list("/metadata/ownerReferences").iter().any(|owner| owner["controller"] == true);
    let is_anchor = matches!(owner.kind(), "Namespace" | "CustomResourceDefinition");
    !is_anchor && (is_controlled || objects.as_it_was(owner).is_none())
}

pub fn unwanted(step: &str, known: &mut Known) -> Vec<Problem> {
    let objects = &known.objects;
    let left = left_behind(objects).into_iter().filter(|object| !is_kept_on_purpose(object, objects));
    let problem = |object: &Object| {
        let hook = object["metadata"]["annotations"]["helm.sh/hook"].as_str();
        let why = hook.map(|hook| format!(": it is a {hook} hook, and Helm leaves those")).unwrap_or_default();
        Problem::of(object.reference(), format!("is left behind{why}")).classed(Class::Leftovers)
    };
    let problems = left.map(problem).chain(stuck(objects, known.now)).collect();
    if !objects.all().any(|seen| objects.is_touched(&seen.object) && !is_automatic(&seen.object, objects)) {
        known
            .untested
            .push(format!("no_leftovers was not tested: the steps up to \"{step}\" made and removed nothing"));
    }
    problems
}

/// What is still terminating after the wait for it. While a pod is within its grace period, the rest may be waiting
/// for that.
fn stuck(objects: &Objects, now: f64) -> Vec<Problem> {
    let is_leaving = |seen: &&Observed| seen.deleted_at.is_none() && seen.object.terminating();
    let leaving: Vec<&Observed> = objects.all().filter(is_leaving).collect();
    let is_on_its_way = |seen: &&Observed| {
        let grace = seen.object.number("/metadata/deletionGracePeriodSeconds").unwrap_or_default() as f64;
        let is_stopping = seen.terminating_since().is_some_and(|since| grace > 0.0 && now < since + grace + TO_REPORT);
        is_stopping || seen.object.list("/metadata/finalizers").iter().any(|name| name == SlowTermination::FINALIZER)
    };
    if leaving.iter().any(is_on_its_way) {
        return Vec::new();
    }
    let made = leaving.into_iter().map(|seen| &seen.object).filter(|object| is_made_by_the_steps(object, objects));
    made.map(|object| health::still_terminating(object).problem(object)).collect()
}

pub(super) fn is_kept_on_purpose(object: &Object, objects: &Objects) -> bool {
    let annotations = &object["metadata"]["annotations"];
    annotations["helm.sh/resource-policy"] == "keep"
        || match object.kind() {
            "Namespace" => true,
            // Helm marks what it renders from `templates/` as the release's, and not what it takes from `crds/`.
            "CustomResourceDefinition" => annotations["meta.helm.sh/release-name"].is_null(),
            "PersistentVolumeClaim" => kubernetes::set_of_claim(object, objects).is_some(),
            // Left by a leader election, and harmless.
            "Lease" => true,
            "Job" => object["spec"]["ttlSecondsAfterFinished"].is_number() && health::has_ended(object),
            // `helm uninstall --keep-history`
            "Secret" | "ConfigMap" => object["metadata"]["labels"]["status"] == "uninstalled",
            _ => false,
        }
}
