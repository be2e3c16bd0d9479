//! Whether what an object names or selects is among the objects.

use serde_json::Value;

use super::pod::HOLDERS;
use super::selector::scalar;
use super::{
    Dangling, Missing, PodTemplate, Reference, ReferenceTarget, ReferencedPart, Selectable, Selector, naming, provided,
};
use crate::evidence::index::items;
use crate::evidence::{Index, Object, ObjectRef};

/// Each thing that this object refers to and that is not there, once.
pub fn dangling(object: &Object, among: &Index) -> Vec<Dangling> {
    let mut found: Vec<Dangling> = Vec::new();
    for reference in naming::of(object) {
        let Some(missing) = missing(object, &reference, among) else { continue };
        if let Some(known) = found.iter_mut().find(|known| known.missing == missing) {
            known.reference.stops_pods |= reference.stops_pods;
            continue;
        }
        let near = if let Missing::Object(absent) = &missing { near(absent, among) } else { None };
        let dangling = Dangling { from: object.reference(), reference, missing, near };
        if !provided::elsewhere(object, &dangling, among) {
            found.push(dangling);
        }
    }
    found
}

/// Of a ConfigMap or a Secret.
pub fn has_key(holder: &Object, key: &str) -> bool {
    ["data", "binaryData", "stringData"].iter().any(|field| holder[field].get(key).is_some())
}

fn missing(from: &Object, reference: &Reference, among: &Index) -> Option<Missing> {
    match &reference.target {
        ReferenceTarget::Named { group, object: name, part } => {
            let Some(found) = among.find(group, &name.kind, &name.namespace, &name.name) else {
                return Some(Missing::Object(name.clone()));
            };
            match part.as_ref()? {
                ReferencedPart::Key(key) => {
                    (!has_key(found, key)).then(|| Missing::Key { of: name.clone(), key: key.clone() })
                }
                ReferencedPart::Port(port) => {
                    let is_it = |offer: &Value| scalar(&offer["name"]) == *port || scalar(&offer["port"]) == *port;
                    let has_it = found["spec"]["type"] == "ExternalName" || found.list("/spec/ports").iter().any(is_it);
                    (!has_it).then(|| Missing::ServicePort { service: name.clone(), port: port.clone() })
                }
            }
        }
        ReferenceTarget::Selected { kind, namespaces, selector, port } => {
            let namespaces = namespaces.as_deref();
            let selected = match kind {
                Selectable::Pods => ports_of_pods(from, among, namespaces, selector),
                Selectable::Services => ports_of_services(among, namespaces, selector),
            };
            if selected.is_empty() {
                let nothing = if *kind == Selectable::Pods { Missing::Pods } else { Missing::Services };
                return Some(nothing(selector.clone()));
            }
            let port = port.as_ref()?;
            let no_port = if *kind == Selectable::Pods { Missing::PodPort } else { Missing::SelectedServicePort };
            let is_it = |offer: &&Value| offer["name"] == **port && carries(offer, from, port);
            (!selected.iter().flatten().any(is_it)).then(|| no_port(port.clone()))
        }
        ReferenceTarget::UndeclaredPort(port) => Some(Missing::PodPort(port.clone())),
    }
}

/// Whether a pod's port has the protocol that a Service sends to its `targetPort` of that name.
fn carries(offer: &Value, from: &Object, name: &str) -> bool {
    let protocol = |port: &Value| port["protocol"].as_str().unwrap_or("TCP").to_owned();
    let mut senders = from.list("/spec/ports").iter().filter(|port| port["targetPort"] == name);
    !from.is("", "Service") || senders.any(|sender| protocol(sender) == protocol(offer))
}

fn within<'a>(among: &'a Index, group: &str, kind: &str, namespaces: Option<&[String]>) -> Vec<&'a Object> {
    match namespaces {
        Some(names) => names.iter().flat_map(|namespace| among.in_namespace(group, kind, namespace)).collect(),
        None => among.of_kind(group, kind).collect(),
    }
}

/// For each Service that is selected, its ports.
fn ports_of_services<'a>(among: &'a Index, namespaces: Option<&[String]>, selector: &Selector) -> Vec<Vec<&'a Value>> {
    let services = within(among, "", "Service", namespaces).into_iter();
    let selected = services.filter(|service| selector.matches(&service["metadata"]["labels"]));
    selected.map(|service| service.list("/spec/ports").iter().collect()).collect()
}

/// For each pod or template that is selected, its ports. A workload counts even while it has no pods.
fn ports_of_pods<'a>(
    from: &Object,
    among: &'a Index,
    namespaces: Option<&[String]>,
    selector: &Selector,
) -> Vec<Vec<&'a Value>> {
    let is_hook = |object: &Object| object["metadata"]["annotations"]["helm.sh/hook"].is_string();
    let mut selected = Vec::new();
    for holder in HOLDERS.iter().flat_map(|(group, kind, _)| within(among, group, kind, namespaces)) {
        let Some(pod) = PodTemplate::of(holder) else { continue };
        let is_selected = match holder.kind() {
            // A hook or a test that shares the labels is not what a Service is there for.
            "Pod" | "Job" if from.is("", "Service") && is_hook(holder) && !is_hook(from) => false,
            "Pod" => selector.matches(pod.labels()) && !holder.terminating() && !has_ended(holder),
            // A Deployment keeps those of its earlier revisions.
            "ReplicaSet" if holder.owner_uid().is_some() && holder["spec"]["replicas"] == 0 => false,
            _ => selector.matches_template(pod.labels()),
        };
        if is_selected {
            selected.push(pod.containers().flat_map(|container| items(&container["ports"])).collect());
        }
    }
    selected
}

fn has_ended(pod: &Object) -> bool {
    matches!(pod.text("/status/phase"), "Succeeded" | "Failed")
}

fn near(absent: &ObjectRef, among: &Index) -> Option<ObjectRef> {
    let family = |kind: &str| match kind.to_lowercase().as_str() {
        "deployment" | "statefulset" | "daemonset" | "rollout" => "workload".to_owned(),
        "configmap" | "secret" => "settings".to_owned(),
        other => other.trim_start_matches("cluster").to_owned(),
    };
    let namesakes = among.all().filter(|object| object.name() == absent.name);
    let alike = namesakes.filter(|object| family(object.kind()) == family(&absent.kind)).map(Object::reference);
    alike.filter(|name| name != absent).min_by_key(|name| name.namespace != absent.namespace)
}
