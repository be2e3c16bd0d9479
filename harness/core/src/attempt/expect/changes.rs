//! `no_changes`: the step changed no object, and replaced no pod.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Map, Value};

use super::Expectations;
use super::kubernetes::{self, Scaled};
use crate::attempt::objects::Objects;
use crate::class::Class;
use crate::evidence::{Object, ObjectRef, Problem, owners};
use crate::references::{self, Reference, ReferenceTarget};

/// The most fields that one message names.
const NAMED: usize = 5;
/// Annotations in which an installer or a controller keeps its own records.
const RECORDS: [&str; 7] = [
    "kubectl.kubernetes.io/last-applied-configuration",
    "deployment.kubernetes.io/revision",
    "deprecated.daemonset.template.generation",
    "control-plane.alpha.kubernetes.io/leader",
    "kapp.k14s.io/original",
    "kapp.k14s.io/original-diff-md5",
    "werf.io/version",
];
/// How the fields start that Kubernetes sets as it binds a claim.
pub(super) const BINDING: [&str; 3] =
    ["spec.volumeName", "metadata.annotations.pv.kubernetes.io/", "metadata.annotations.volume."];

pub fn made(before: &Expectations, objects: &Objects) -> Vec<Problem> {
    let is_replica = |object: &Object| object.is("", "Pod") && object.owner_uid().is_some();
    let counts = |object: &&Object| !is_replica(object) && !is_left_aside(object, objects);
    let by_name = |object| (identity(object), object);
    let was: BTreeMap<_, _> = before.objects.iter().filter(counts).map(by_name).collect();
    let is: BTreeMap<_, _> = objects.existing().filter(counts).map(by_name).collect();
    let names: BTreeSet<_> = was.keys().chain(is.keys()).collect();
    let mut changed: Vec<(ObjectRef, String)> = names
        .into_iter()
        .filter_map(|name| {
            Some((name.0.clone(), change(was.get(name).copied(), is.get(name).copied(), before.at, objects)?))
        })
        .collect();

    for pod in before.objects.iter().filter(|pod| is_replica(pod) && pod.text("/status/phase") == "Running") {
        let lineage = objects.lineage(pod);
        let workload = owners::workload(&lineage);
        let was_replaced = objects.is_deleted(pod.uid()) && !pod.terminating() && !is_left_aside(pod, objects);
        let was_spare =
            |owner| matches!(kubernetes::scaled(owner, before.at, objects), Scaled::ByAutoscaler { went_down: true });
        if was_replaced && !changed.iter().any(|(name, _)| *name == workload) && !lineage.iter().any(was_spare) {
            changed.push((workload, format!("had its pod {} replaced", pod.name())));
        }
    }
    let problem = |(name, what)| Problem::of(name, format!("{what}, though the step expects no changes"));
    changed.into_iter().map(|change| problem(change).classed(Class::NotIdempotent)).collect()
}

fn identity(object: &Object) -> (ObjectRef, &str) {
    (object.reference(), object.group())
}

/// What the step did to the object of one name. It names fields and never their values, which may be secret.
fn change(was: Option<&Object>, is: Option<&Object>, since: f64, objects: &Objects) -> Option<String> {
    let (Some(was), Some(is)) = (was, is) else {
        let only = was.or(is)?;
        let set = kubernetes::set_of_claim(only, objects);
        let is_autoscaled = |set| matches!(kubernetes::scaled(set, since, objects), Scaled::ByAutoscaler { .. });
        let what = if is.is_some() { "was created" } else { "was deleted" };
        return (!is_hook(only) && !set.is_some_and(is_autoscaled)).then(|| what.into());
    };
    // Helm makes each hook anew at every run, which loses nothing of a Secret or a ConfigMap that comes back the same.
    if is_hook(is) && is_settings(is) && was.has_content_of(is) {
        return None;
    }
    let mut fields: Vec<String> = differences(was, is).into_iter().map(|difference| difference.field).collect();
    if is.is("", "PersistentVolumeClaim") && was.text("/status/phase") == "Pending" {
        fields.retain(|field| !BINDING.iter().any(|start| field.starts_with(start)));
    }
    if is["spec"]["replicas"].is_number() {
        match kubernetes::scaled(is, since, objects) {
            Scaled::Freely => {}
            Scaled::ByAutoscaler { .. } => fields.retain(|field| field != "spec.replicas"),
            Scaled::AgainstAutoscaler(count) => {
                return Some(format!("had spec.replicas set to {count}, which is its autoscaler's to set"));
            }
        }
    }
    match fields.is_empty() {
        true => (was.uid() != is.uid()).then(|| "was deleted and created again".into()),
        false => Some(changed_in(fields)),
    }
}

pub(super) fn changed_in(mut fields: Vec<String>) -> String {
    if fields.len() > NAMED {
        let more = fields.split_off(NAMED).len();
        fields.push(format!("{more} more"));
    }
    format!("was changed in {}", fields.join(", "))
}

pub(super) struct FieldDifference {
    pub field: String,
    pub was: Value,
    pub is: Value,
}

pub(super) fn differences(was: &Object, is: &Object) -> Vec<FieldDifference> {
    let mut differences = Vec::new();
    differing(&settings(was), &settings(is), "", &mut differences);
    differences
}

/// All but its status and the server's own metadata.
fn settings(object: &Object) -> Value {
    let mut fields = object.as_object().cloned().unwrap_or_default();
    fields.retain(|field, _| field != "status" && field != "apiVersion");
    let mut annotations = object["metadata"]["annotations"].as_object().cloned().unwrap_or_default();
    annotations.retain(|name, _| !RECORDS.contains(&name.as_str()));
    let labels = object["metadata"]["labels"].as_object().cloned().unwrap_or_default();
    let metadata = Map::from_iter([("annotations".into(), annotations.into()), ("labels".into(), labels.into())]);
    fields.insert("metadata".into(), metadata.into());
    fields.into()
}

fn differing(was: &Value, is: &Value, path: &str, fields: &mut Vec<FieldDifference>) {
    match (was, is) {
        _ if was == is => {}
        (Value::Object(old), Value::Object(new)) => {
            for key in old.keys().chain(new.keys()).collect::<BTreeSet<_>>() {
                differing(&was[key], &is[key], format!("{path}.{key}").trim_start_matches('.'), fields);
            }
        }
        (Value::Array(old), Value::Array(new)) if old.len() == new.len() => {
            for (index, (old, new)) in old.iter().zip(new).enumerate() {
                let name = old["name"].as_str().map_or(index.to_string(), String::from);
                differing(old, new, &format!("{path}[{name}]"), fields);
            }
        }
        _ => fields.push(FieldDifference { field: path.into(), was: was.clone(), is: is.clone() }),
    }
}

/// What the cluster rewrites as it runs, a CronJob's runs, what serves only hooks, and the installer's records.
fn is_left_aside(object: &Object, objects: &Objects) -> bool {
    let is_the_clusters = match object.kind() {
        "Node" | "Lease" | "Endpoints" | "EndpointSlice" | "IPAddress" | "CertificateSigningRequest" => true,
        "ReplicaSet" | "ControllerRevision" => object.owner_uid().is_some(),
        "Job" => kubernetes::has_expired(object, objects),
        _ => kubernetes::is_provisioned(object) || owners::is_provisioners_helper(object),
    };
    let labels = &object["metadata"]["labels"];
    let is_record = is_settings(object)
        && (labels["owner"] == "helm"
            || labels["kapp.k14s.io/is-app-change"].is_string()
            || labels["kapp.k14s.io/is-app"].is_string());
    let comes_and_goes = |owner: &Object| {
        let is_passing_job = owner.is("batch", "Job") && kubernetes::has_expired(owner, objects);
        is_hook(owner) || owner.is("batch", "CronJob") || is_passing_job
    };
    is_the_clusters
        || is_record
        || !objects.is_touched(object)
        || (is_hook(object) && !outlasts_its_hook(object, objects))
        || objects.lineage(object)[1..].iter().any(comes_and_goes)
}

fn is_settings(object: &Object) -> bool {
    object.is("", "Secret") || object.is("", "ConfigMap")
}

fn is_hook(object: &Object) -> bool {
    ["helm.sh/hook", "argocd.argoproj.io/hook"].iter().any(|name| object["metadata"]["annotations"][name].is_string())
}

/// Whether it is part of the software, and a hook only so as to come first: a database, or its password.
fn outlasts_its_hook(hook: &Object, objects: &Objects) -> bool {
    if !is_settings(hook) && !hook.is("", "PersistentVolumeClaim") {
        return hook.group() == "apps";
    }
    let name = hook.reference();
    let is_to_it =
        |reference: &Reference| matches!(&reference.target, ReferenceTarget::Named { object, .. } if *object == name);
    let all = objects.all().map(|seen| &seen.object);
    let users: Vec<&Object> = all.filter(|user| references::of(user).iter().any(is_to_it)).collect();
    let is_passing =
        |user: &&Object| objects.lineage(user).iter().any(|owner| is_hook(owner) && owner.group() != "apps");
    users.is_empty() || !users.iter().all(is_passing)
}
