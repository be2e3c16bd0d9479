//! Advice on an object that is missing, or that cannot be written as it is.

use super::cause::Cause;
use crate::facts::Name;
use crate::facts::RootError::*;

pub fn config_missing(cause: Cause) -> Option<String> {
    if cause.fact.root == ContainerConfig {
        let pod = cause.name(Name::Pod).unwrap_or("POD");
        return Some(format!(
            "see what the container lacks in the events of `kubectl describe pod {pod}`: mostly a Secret, a ConfigMap or a key of one."
        ));
    }
    let object = cause.the_object();
    Some(match (cause.name(Name::Key), cause.object()) {
        (Some(key), _) => format!("add the key {key} to {object}, or correct the key that is asked for."),
        (_, Some(("serviceaccount", "default"))) => {
            "after creating a namespace, run `kubectl wait --for create serviceaccount/default` in it, or give the pod a ServiceAccount of its own.".into()
        }
        (_, Some((kind, name))) => format!(
            "create {object} before what uses it, in the same namespace, or correct the name; `kubectl get {} -A --field-selector metadata.name={name}` shows whether it is elsewhere.",
            kind.to_lowercase()
        ),
        _ => return None,
    })
}

pub fn namespace_missing(cause: Cause) -> Option<String> {
    let (_, name) = cause.object()?;
    Some(format!(
        "create it first with `kubectl create namespace {name}`, or correct its name. Helm's `--create-namespace` makes the release's own namespace, and no other."
    ))
}

pub fn immutable_field(cause: Cause) -> Option<String> {
    let (kind, name) = cause.object()?;
    let field = cause.name(Name::Field).unwrap_or("the field");
    Some(match kind {
        "Job" => format!(
            "make Job {name} a hook with the delete policy `before-hook-creation`, or put the revision in its name: a Job's template cannot change. For now, delete the finished Job."
        ),
        _ if field == "spec.selector" || cause.fact.root == SelectorChanged => format!(
            "keep the selector of {kind} {name} as the earlier release had it, and its pods' labels to match, with no version among them. A new selector needs a new name, or the workload deleted first, which stops its pods."
        ),
        "StatefulSet" => format!(
            "keep the serviceName, selector and volumeClaimTemplates of StatefulSet {name} as they were, or first run `kubectl delete statefulset {name}`. That stops its pods, and keeps its PVCs unless its persistentVolumeClaimRetentionPolicy deletes them. `--cascade=orphan` keeps the pods too, but they cannot take another volume or serviceName."
        ),
        "PersistentVolumeClaim" | "PersistentVolume" => format!(
            "keep {field} of {kind} {name} as it was, or copy the data to a new one. Deleting this one may delete its data."
        ),
        "Service" if field.starts_with("spec.clusterIP") => format!(
            "leave clusterIP out of Service {name}, and upgrade without `--force`. To become headless, or stop being so, it needs a new name."
        ),
        _ if field == "roleRef" => {
            format!("give {kind} {name} a new name, or delete it first: a binding cannot change its role.")
        }
        _ => format!(
            "keep {field} of {kind} {name} as the earlier release had it, or give the object a new name. Before you replace one, check what goes with it."
        ),
    })
}

pub fn field_owned(cause: Cause) -> Option<String> {
    let manager = cause.name(Name::Manager)?;
    let field = cause.name(Name::Field).unwrap_or("the field");
    Some(format!(
        "leave {field} out of the manifest if {manager} should keep it; use `--force-conflicts` only if yours should win."
    ))
}

pub fn too_large(cause: Cause) -> Option<String> {
    Some(match cause.fact.root {
        AnnotationsTooLong => format!(
            "apply {} with `--server-side` (ServerSideApply=true in Argo CD), which keeps no copy of it in an annotation.",
            cause.the_object()
        ),
        _ if cause.object().is_some_and(|(_, name)| name.starts_with("sh.helm.release.")) => {
            "keep large files out of the chart with .helmignore, or move its CRDs to a chart of their own: Helm stores the whole chart in one Secret of at most 1 MiB.".into()
        }
        _ if cause.object().is_some() => format!("split {}, or move its data to a volume or an image.", cause.the_object()),
        _ => return None,
    })
}

pub fn terminating(cause: Cause) -> Option<String> {
    let object = match cause.name(Name::Namespace) {
        Some(namespace) if cause.mentions("being terminated") => format!("namespace/{namespace}"),
        _ => cause.object().map(|_| cause.the_object())?,
    };
    Some(format!(
        "wait until it is gone before you go on: `kubectl wait --for=delete {object}`. If it stays, `kubectl describe {object}` names the finalizers, whose controllers must run until then."
    ))
}
