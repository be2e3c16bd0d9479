//! The references of objects that are not installed, which cannot show what else a cluster has or will make.

use serde_json::Value;

use super::{Dangling, Missing, PodTemplate, ReferenceTarget, dangling};
use crate::evidence::index::{items, text};
use crate::evidence::{Index, Object};

/// Those that name something, or are named.
const CLUSTER_SCOPED: [&str; 8] = [
    "APIService",
    "ClusterRole",
    "ClusterRoleBinding",
    "CustomResourceDefinition",
    "MutatingWebhookConfiguration",
    "Namespace",
    "PriorityClass",
    "ValidatingWebhookConfiguration",
];
/// Custom resources that are common beside any software, and from which no pod or Service is made.
const INERT: &str = "Certificate ClusterIssuer ExternalSecret Issuer PodMonitor PrometheusRule ScaledObject \
    SealedSecret SecretProviderClass ServiceMonitor";

/// All that leads nowhere among rendered objects. One that names no namespace is in `namespace`.
pub fn in_release(objects: &[Object], namespace: &str) -> Vec<Dangling> {
    let placed: Vec<Object> = objects.iter().map(|object| placed(object, namespace)).collect();
    let index: Index = placed.iter().collect();
    let workloads = || placed.iter().filter(|object| PodTemplate::of(object).is_some());
    let is_ours = |name: &String| name == namespace || workloads().any(|workload| workload.namespace() == name);
    let has_operand = placed.iter().any(may_become_pods);

    let is_certain = |found: &Dangling| match (&found.reference.target, &found.missing) {
        (ReferenceTarget::Selected { namespaces, .. }, missing) => {
            let may_come = has_operand && matches!(missing, Missing::Pods(_) | Missing::Services(_));
            !may_come && namespaces.as_ref().is_none_or(|names| names.iter().any(is_ours))
        }
        (_, Missing::Object(absent) | Missing::Key { of: absent, .. }) => {
            let is_out_of_sight = !absent.namespace.is_empty() && !is_ours(&absent.namespace);
            let is_written_at_run_time = matches!(&*absent.kind, "Secret" | "ConfigMap")
                && index.of_kind("batch", "Job").any(|job| is_told_of(job, &absent.name));
            found.near.is_some() || !(is_out_of_sight || is_written_at_run_time)
        }
        _ => true,
    };
    placed.iter().flat_map(|object| dangling(object, &index)).filter(is_certain).collect()
}

/// With the namespace that it would get. The API server drops that of an object at cluster scope.
fn placed(object: &Object, default: &str) -> Object {
    let namespace = match object.namespace() {
        _ if CLUSTER_SCOPED.contains(&object.kind()) => "",
        "" => default,
        own => own,
    };
    if namespace == object.namespace() || !object["metadata"].is_object() {
        return object.clone();
    }
    let mut value = Value::clone(object);
    value["metadata"]["namespace"] = namespace.into();
    value.into()
}

fn may_become_pods(object: &Object) -> bool {
    let is_custom = object.group().contains('.') && !object.group().ends_with(".k8s.io");
    is_custom && !INERT.split_ascii_whitespace().any(|kind| kind == object.kind())
}

/// Whether a Job is given this name, as is a hook that makes a certificate and stores it in a Secret.
fn is_told_of(job: &Object, name: &str) -> bool {
    let is_separator = |letter: char| !letter.is_ascii_alphanumeric() && letter != '-' && letter != '.';
    PodTemplate::of(job).iter().flat_map(PodTemplate::containers).any(|container| {
        let values = items(&container["env"]).iter().map(|variable| &variable["value"]);
        let texts = items(&container["command"]).iter().chain(items(&container["args"])).chain(values).map(text);
        texts.flat_map(|text| text.split(is_separator)).any(|word| word == name)
    })
}
