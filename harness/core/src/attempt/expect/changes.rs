//! `no_changes`: the step changed no object, and replaced no pod.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Map, Value};

use super::Expectations;
use crate::attempt::objects::Objects;
use crate::class::Class;
use crate::evidence::{Object, ObjectRef, Problem, owners};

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

pub fn made(before: &Expectations, objects: &Objects) -> Vec<Problem> {
    let counts = |object: &&Object| !object.is("", "Pod") && !is_left_aside(object, objects);
    let by_name = |object| (identity(object), object);
    let was: BTreeMap<_, _> = before.objects.iter().filter(counts).map(by_name).collect();
    let is: BTreeMap<_, _> = objects.existing().filter(counts).map(by_name).collect();
    let names: BTreeSet<_> = was.keys().chain(is.keys()).collect();
    let mut changed: Vec<(ObjectRef, String)> = names
        .into_iter()
        .filter_map(|name| Some((name.0.clone(), change(was.get(name).copied(), is.get(name).copied())?)))
        .collect();

    for pod in before.objects.iter().filter(|it| it.is("", "Pod") && it.text("/status/phase") == "Running") {
        let workload = owners::workload(&objects.lineage(pod));
        let is_explained = changed.iter().any(|(name, _)| *name == workload);
        if objects.is_deleted(pod.uid()) && !pod.terminating() && !is_explained && !is_left_aside(pod, objects) {
            changed.push((workload, format!("had its pod {} replaced", pod.name())));
        }
    }
    let problem = |(name, what)| Problem::of(name, format!("{what}, though the step expects no changes"));
    changed.into_iter().map(|it| problem(it).classed(Class::NotIdempotent)).collect()
}

fn identity(object: &Object) -> (ObjectRef, &str) {
    (object.reference(), object.group())
}

/// It names fields and never their values, which may be secret.
fn change(was: Option<&Object>, is: Option<&Object>) -> Option<String> {
    let (was, is) = match (was, is) {
        (Some(was), Some(is)) => (was, is),
        (Some(_), None) => return Some("was deleted".into()),
        (None, _) => return Some("was created".into()),
    };
    let mut fields = Vec::new();
    differing(&settings(was), &settings(is), "", &mut fields);
    if fields.len() > NAMED {
        let more = fields.split_off(NAMED).len();
        fields.push(format!("{more} more"));
    }
    match fields.is_empty() {
        true => (was.uid() != is.uid()).then(|| "was deleted and created again".into()),
        false => Some(format!("was changed in {}", fields.join(", "))),
    }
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

fn differing(was: &Value, is: &Value, path: &str, fields: &mut Vec<String>) {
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
        _ => fields.push(path.into()),
    }
}

/// What the cluster rewrites as it runs, a CronJob's runs, hooks, and the installer's records.
fn is_left_aside(object: &Object, objects: &Objects) -> bool {
    let is_the_clusters = match object.kind() {
        "Node" | "Lease" | "Endpoints" | "EndpointSlice" | "IPAddress" | "CertificateSigningRequest" => true,
        "ReplicaSet" | "ControllerRevision" => object.owner_uid().is_some(),
        _ => false,
    };
    let labels = &object["metadata"]["labels"];
    let is_record = matches!(object.kind(), "Secret" | "ConfigMap")
        && (labels["owner"] == "helm"
            || labels["kapp.k14s.io/is-app-change"].is_string()
            || labels["kapp.k14s.io/is-app"].is_string());
    let lineage = objects.lineage(object);
    let is_hook = |it: &Object| {
        ["helm.sh/hook", "argocd.argoproj.io/hook"].iter().any(|name| it["metadata"]["annotations"][name].is_string())
    };
    is_the_clusters
        || is_record
        || lineage.iter().any(is_hook)
        || lineage[1..].iter().any(|owner| owner.is("batch", "CronJob"))
        || !objects.is_touched(object)
}
