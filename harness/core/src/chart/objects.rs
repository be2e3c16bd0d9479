//! What rendered objects hold. No cluster need have filled in their defaults.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::release::{Input, Manifests};
use crate::evidence::Object;
use crate::health;

pub(super) const BUILT_IN_NAMESPACES: [&str; 5] = ["", "default", "kube-system", "kube-public", "kube-node-lease"];

/// Something that objects use and do not bring.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
pub enum Need {
    #[strum(to_string = "the CRD of {kind}")]
    Crd { kind: String },
    #[strum(to_string = "the {kind} {name}")]
    Object { kind: &'static str, name: String },
}

/// A kind config or a kustomization has an `apiVersion` and a `kind` too, but no `metadata`.
pub fn is_object(document: &Value) -> bool {
    document["apiVersion"].is_string() && document["kind"].is_string() && document["metadata"].is_object()
}

pub fn is_helm_test(object: &Object) -> bool {
    let hooks = object["metadata"]["annotations"]["helm.sh/hook"].as_str();
    hooks.is_some_and(|hooks| hooks.split(',').all(|hook| hook.trim().starts_with("test")))
}

pub fn is_workload(object: &Object) -> bool {
    object.group() == "apps" && ["Deployment", "StatefulSet", "DaemonSet"].contains(&object.kind())
}

/// Whether it is a workload that has pods, and replaces them by itself.
pub fn rolls_out(object: &Object) -> bool {
    is_workload(object) && object["spec"]["updateStrategy"]["type"] != "OnDelete" && object["spec"]["replicas"] != 0
}

pub fn is_load_balancer(object: &Object) -> bool {
    object.is("", "Service") && object["spec"]["type"] == "LoadBalancer"
}

/// The same object in another rendering.
pub fn counterpart<'a>(object: &Object, others: &'a [Object]) -> Option<&'a Object> {
    others.iter().find(|other| other.reference() == object.reference())
}

pub fn pod_of(workload: &Object) -> Object {
    let template = &workload["spec"]["template"];
    let metadata = json!({"namespace": workload.namespace(), "labels": template["metadata"]["labels"]});
    json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": template["spec"]}).into()
}

/// Whether it promises that a rollout goes unnoticed.
pub fn promises_no_downtime(workload: &Object) -> bool {
    let strategy = &workload["spec"][if workload.kind() == "Deployment" { "strategy" } else { "updateStrategy" }];
    let unavailable = &strategy["rollingUpdate"]["maxUnavailable"];
    let has_spares = workload.replicas() >= 2 && strategy["type"] != "Recreate";
    unavailable == 0 || unavailable == "0%" || has_spares
}

/// Whether its new pod may not fit beside its old one.
pub fn needs_a_spare_node(workload: &Object) -> bool {
    workload.kind() == "Deployment" && keeps_apart(workload)
}

/// Whether it is a workload that listens on its node's network, or a Service that names its node port.
pub fn takes_a_node_port(object: &Object) -> bool {
    let pod = pod_of(object);
    let mut ports = pod.containers().filter_map(|container| container["ports"].as_array()).flatten();
    pod["spec"]["hostNetwork"] == true
        || ports.any(|port| port["hostPort"].as_u64() > Some(0))
        || object.list("/spec/ports").iter().any(|port| port["nodePort"].as_u64() > Some(0))
}

/// As far as its kind tells, with no cluster to ask.
pub fn is_cluster_wide(object: &Object) -> bool {
    let kind = object.kind();
    kind.starts_with("Cluster")
        || ["Class", "WebhookConfiguration"].iter().any(|end| kind.ends_with(end))
        || ["APIService", "CSIDriver", "CustomResourceDefinition", "Namespace", "PersistentVolume"].contains(&kind)
}

/// Whether no two of its pods may share a node.
pub fn keeps_apart(workload: &Object) -> bool {
    let rules = "/spec/template/spec/affinity/podAntiAffinity/requiredDuringSchedulingIgnoredDuringExecution";
    is_workload(workload) && (takes_a_node_port(workload) || !workload.list(rules).is_empty())
}

/// The names of the PVCs and claim templates that the workloads mount.
pub fn claims(objects: &[Object]) -> BTreeSet<&str> {
    let workloads = || objects.iter().filter(|object| is_workload(object));
    let volumes = workloads().flat_map(|workload| workload.list("/spec/template/spec/volumes"));
    let templates = workloads().flat_map(|workload| workload.list("/spec/volumeClaimTemplates"));
    let mounted = volumes.map(|volume| &volume["persistentVolumeClaim"]["claimName"]);
    mounted.chain(templates.map(|claim| &claim["metadata"]["name"])).filter_map(Value::as_str).collect()
}

/// Each with whether a container forbids pulling it.
pub fn images<'a>(objects: impl IntoIterator<Item = &'a Object>) -> BTreeMap<String, bool> {
    let mut images = BTreeMap::new();
    objects.into_iter().for_each(|object| add_images(&object["spec"], &mut images));
    images
}

/// Looks at any depth, because custom resources hold pod templates too.
fn add_images(value: &Value, images: &mut BTreeMap<String, bool>) {
    match value {
        Value::Object(fields) => {
            if let Some(image) = value["image"].as_str() {
                *images.entry(image.to_owned()).or_default() |= value["imagePullPolicy"] == "Never";
            }
            fields.values().for_each(|field| add_images(field, images));
        }
        Value::Array(items) => items.iter().for_each(|item| add_images(item, images)),
        _ => {}
    }
}

pub fn defines(crd: &Object, object: &Object) -> bool {
    crd.kind() == "CustomResourceDefinition"
        && crd["spec"]["group"] == object.group()
        && crd["spec"]["names"]["kind"] == object.kind()
}

pub fn needs(objects: &[Object]) -> BTreeSet<Need> {
    let is_undefined = |object: &&Object| health::is_custom(object) && !objects.iter().any(|crd| defines(crd, object));
    let crds = objects.iter().filter(is_undefined).map(|object| Need::Crd { kind: object.kind().into() });
    let mut named = Vec::new();
    objects.iter().for_each(|object| add_references(&object["spec"]["template"]["spec"], &mut named));
    named.retain(|&(kind, name)| {
        name != "kube-root-ca.crt" && !objects.iter().any(|object| object.kind() == kind && object.name() == name)
    });
    crds.chain(named.into_iter().map(|(kind, name)| Need::Object { kind, name: name.into() })).collect()
}

fn add_references<'a>(part: &'a Value, named: &mut Vec<(&'static str, &'a str)>) {
    part.as_array().into_iter().flatten().for_each(|item| add_references(item, named));
    for (field, value) in part.as_object().into_iter().flatten() {
        let kind = match field.as_str() {
            "secret" | "secretRef" | "secretKeyRef" => "Secret",
            "configMap" | "configMapRef" | "configMapKeyRef" => "ConfigMap",
            "persistentVolumeClaim" => "PersistentVolumeClaim",
            _ => {
                add_references(value, named);
                continue;
            }
        };
        let name = ["name", "secretName", "claimName"].into_iter().find_map(|field| value[field].as_str());
        named.extend(name.filter(|_| value["optional"] != true).map(|name| (kind, name)));
    }
}

/// What `after` needs and `before` does not, and is the user's to supply. A ConfigMap is that only if the values name
/// it: one whose name the chart makes up is the chart's to render.
pub fn supplied_by_user(before: &[Object], after: &[Object], values: &str) -> Option<Need> {
    let is_the_users = |need: &Need| match need {
        Need::Object { kind: "ConfigMap", name } => values.contains(name),
        _ => true,
    };
    needs(after).difference(&needs(before)).find(|need| is_the_users(need)).cloned()
}

impl Manifests {
    /// `objects` are what the inputs hold.
    pub fn new(inputs: Vec<Input>, objects: &[Object]) -> Self {
        let namespaces: BTreeSet<_> = objects.iter().map(Object::namespace).collect();
        let lacking = namespaces.into_iter().filter(|name| !BUILT_IN_NAMESPACES.contains(name));
        let used = objects.iter().filter(|crd| objects.iter().any(|object| defines(crd, object)));
        let rollout = |workload: &Object| {
            let namespace = Some(workload.namespace().to_owned()).filter(|name| !name.is_empty());
            (format!("{}/{}", workload.kind().to_lowercase(), workload.name()), namespace)
        };
        Self {
            inputs,
            namespaces: lacking.map(String::from).collect(),
            used_crds: used.map(|crd| crd.name().into()).collect(),
            rollouts: objects.iter().filter(|object| rolls_out(object)).map(rollout).collect(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn object(kind: &str, name: &str, spec: Value) -> Object {
        let version = match kind {
            "Ledger" => "example.test/v1",
            "CustomResourceDefinition" => "apiextensions.k8s.io/v1",
            _ => "apps/v1",
        };
        json!({"apiVersion": version, "kind": kind, "metadata": {"name": name}, "spec": spec}).into()
    }

    #[test]
    fn only_a_crd_that_is_used_needs_a_second_pass() {
        let crd =
            object("CustomResourceDefinition", "l", json!({"group": "example.test", "names": {"kind": "Ledger"}}));
        assert!(Manifests::new(Vec::new(), std::slice::from_ref(&crd)).used_crds.is_empty());
        assert_eq!(Manifests::new(Vec::new(), &[crd, object("Ledger", "main", json!({}))]).used_crds, ["l"]);
    }

    #[test]
    fn a_config_map_is_the_users_only_if_the_values_name_it() {
        let mounts =
            [object("Deployment", "a", json!({"template": {"spec": {"volumes": [{"configMap": {"name": "a-tls"}}]}}}))];
        assert_eq!(supplied_by_user(&[], &mounts, "tls: true"), None);
        assert_eq!(supplied_by_user(&[], &mounts, "existing: a-tls").unwrap().to_string(), "the ConfigMap a-tls");
    }
}
