//! A pod or the template of one, and what it names.

use serde_json::Value;

use super::place::FieldPlace;
use super::{Reference, ReferenceTarget, ReferencedPart};
use crate::evidence::Object;
use crate::evidence::index::{items, text};

/// The groups and kinds that hold a pod, each with the path to it.
pub(super) const HOLDERS: [(&str, &str, &str); 8] = [
    ("", "Pod", ""),
    ("", "ReplicationController", "spec.template"),
    ("apps", "DaemonSet", "spec.template"),
    ("apps", "Deployment", "spec.template"),
    ("apps", "ReplicaSet", "spec.template"),
    ("apps", "StatefulSet", "spec.template"),
    ("batch", "CronJob", "spec.jobTemplate.spec.template"),
    ("batch", "Job", "spec.template"),
];

/// A workload's template, or a pod itself.
pub struct PodTemplate<'a>(FieldPlace<'a>);

impl<'a> PodTemplate<'a> {
    pub fn of(object: &'a Object) -> Option<Self> {
        let (.., path) = HOLDERS.iter().find(|(group, kind, _)| object.is(group, kind))?;
        FieldPlace::top_of(object).at(path).pop().map(Self)
    }

    pub fn labels(&self) -> &'a Value {
        &self.0.value["metadata"]["labels"]
    }

    pub fn spec(&self) -> &'a Value {
        &self.0.value["spec"]
    }

    /// Init containers first.
    pub fn containers(&self) -> impl Iterator<Item = &'a Value> + use<'a> {
        items(&self.spec()["initContainers"]).iter().chain(items(&self.spec()["containers"]))
    }

    /// A StatefulSet puts its `claim_templates` in the place of volumes that have their names.
    pub(super) fn references(&self, claim_templates: &[Value]) -> Vec<Reference> {
        let (pod, mut found) = (&self.0, Vec::new());
        for place in pod.at("spec.serviceAccountName") {
            found.extend(place.naming("", "ServiceAccount", place.value, None).map(needed));
        }
        for place in pod.at("spec.priorityClassName") {
            let class = place.looking_in("").naming("scheduling.k8s.io", "PriorityClass", place.value, None);
            found.extend(class.map(needed));
        }
        for place in pod.at("spec.imagePullSecrets[]") {
            found.extend(place.naming("", "Secret", &place.value["name"], None));
        }
        for container in [pod.at("spec.initContainers[]"), pod.at("spec.containers[]")].concat() {
            found.extend(variables(&container).map(needed));
            found.extend(undeclared_ports(&container));
        }
        for volume in pod.at("spec.volumes[]") {
            let name = &volume.value["name"];
            if claim_templates.iter().any(|template| template["metadata"]["name"] == *name) {
                continue;
            }
            for claim in volume.at("persistentVolumeClaim") {
                found.extend(claim.naming("", "PersistentVolumeClaim", &claim.value["claimName"], None).map(needed));
            }
            // The kubelet sets up only the volumes that a container mounts.
            let mut mounts = self.containers().flat_map(|container| items(&container["volumeMounts"]));
            let stops_pods = mounts.any(|mount| mount["name"] == *name);
            found.extend(files(&volume).map(|reference| Reference { stops_pods, ..reference }));
        }
        found
    }
}

fn needed(reference: Reference) -> Reference {
    Reference { stops_pods: true, ..reference }
}

fn variables(container: &FieldPlace) -> impl Iterator<Item = Reference> {
    let sources = [
        ("ConfigMap", "env[].valueFrom.configMapKeyRef"),
        ("Secret", "env[].valueFrom.secretKeyRef"),
        ("ConfigMap", "envFrom[].configMapRef"),
        ("Secret", "envFrom[].secretRef"),
    ];
    sources.into_iter().flat_map(|(kind, path)| container.at(path).into_iter().flat_map(move |at| settings(kind, &at)))
}

fn files(volume: &FieldPlace) -> impl Iterator<Item = Reference> {
    let sources = [
        ("ConfigMap", "configMap"),
        ("Secret", "secret"),
        ("ConfigMap", "projected.sources[].configMap"),
        ("Secret", "projected.sources[].secret"),
    ];
    sources.into_iter().flat_map(|(kind, path)| volume.at(path).into_iter().flat_map(move |at| settings(kind, &at)))
}

/// One reference for each key that is picked from a ConfigMap or a Secret, or else one for the whole.
fn settings(kind: &str, source: &FieldPlace) -> Vec<Reference> {
    if source.value["optional"] == true {
        return Vec::new();
    }
    let name = source.value.get("secretName").unwrap_or(&source.value["name"]);
    let pickers = std::iter::once(source.value).chain(items(&source.value["items"]));
    let keys: Vec<&str> = pickers.filter_map(|picker| picker["key"].as_str()).collect();
    if keys.is_empty() {
        return Vec::from_iter(source.naming("", kind, name, None));
    }
    keys.into_iter().filter_map(|key| source.naming("", kind, name, Some(ReferencedPart::Key(key.into())))).collect()
}

fn undeclared_ports(container: &FieldPlace) -> Vec<Reference> {
    let is_declared = |name: &str| items(&container.value["ports"]).iter().any(|port| port["name"] == name);
    let mut found = Vec::new();
    for probe in ["startupProbe", "readinessProbe", "livenessProbe"] {
        for port in ["httpGet", "tcpSocket"].iter().flat_map(|action| container.at(&format!("{probe}.{action}.port"))) {
            let name = text(port.value);
            if !name.is_empty() && name.parse::<u16>().is_err() && !is_declared(name) {
                found.push(port.reference(ReferenceTarget::UndeclaredPort(name.into())));
            }
        }
    }
    found
}
