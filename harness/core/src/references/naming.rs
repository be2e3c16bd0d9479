//! What each kind of object names or selects.

use serde_json::Value;

use super::place::FieldPlace;
use super::selector::scalar;
use super::{PodTemplate, Reference, ReferenceTarget, ReferencedPart, Selectable, Selector};
use crate::evidence::Object;
use crate::evidence::index::{items, text};

pub(super) const RBAC: &str = "rbac.authorization.k8s.io";

/// All that the object names or selects, whether or not it is there.
pub fn of(object: &Object) -> Vec<Reference> {
    let top = FieldPlace::top_of(object);
    let each = |path: &str, read: fn(&FieldPlace) -> Option<Reference>| top.at(path).iter().filter_map(read).collect();
    let parts: Vec<Vec<Reference>> = match (object.group(), object.kind()) {
        ("", "Service") if object["spec"]["type"] != "ExternalName" => vec![service_selection(&top)],
        ("", "ServiceAccount") => {
            vec![each("imagePullSecrets[]", |secret| secret.naming("", "Secret", &secret.value["name"], None))]
        }
        ("apps", "StatefulSet") => vec![each("spec.serviceName", |name| name.naming("", "Service", name.value, None))],
        ("autoscaling", "HorizontalPodAutoscaler") => vec![each("spec.scaleTargetRef", scaled_workload)],
        ("autoscaling.k8s.io", "VerticalPodAutoscaler") => vec![each("spec.targetRef", scaled_workload)],
        ("keda.sh", "ScaledObject") => vec![each("spec.scaleTargetRef", scaled_workload)],
        ("policy", "PodDisruptionBudget") => vec![each("spec.selector", selected_pods)],
        ("networking.k8s.io", "NetworkPolicy") => vec![each("spec.podSelector", selected_pods)],
        ("networking.k8s.io", "Ingress") => vec![
            each("spec.defaultBackend.service", ingress_backend),
            each("spec.rules[].http.paths[].backend.service", ingress_backend),
            each("spec.tls[].secretName", |name| name.naming("", "Secret", name.value, None)),
        ],
        ("gateway.networking.k8s.io", _) => vec![each("spec.rules[].backendRefs[]", route_backend)],
        (RBAC, "RoleBinding" | "ClusterRoleBinding") => vec![each("roleRef", role), each("subjects[]", account)],
        ("admissionregistration.k8s.io", _) => vec![each("webhooks[].clientConfig.service", called_service)],
        ("apiextensions.k8s.io", _) => vec![each("spec.conversion.webhook.clientConfig.service", called_service)],
        ("apiregistration.k8s.io", _) => vec![each("spec.service", called_service)],
        ("monitoring.coreos.com", "ServiceMonitor") => vec![monitored(&top, Selectable::Services, "endpoints")],
        ("monitoring.coreos.com", "PodMonitor") => vec![monitored(&top, Selectable::Pods, "podMetricsEndpoints")],
        ("cert-manager.io", "Certificate") => vec![each("spec.issuerRef", issuer)],
        _ => Vec::new(),
    };
    let of_pods = PodTemplate::of(object).map(|pod| pod.references(object.list("/spec/volumeClaimTemplates")));
    of_pods.into_iter().chain(parts).flatten().collect()
}

/// One reference for the selector, and one for each port that is named among what it selects.
fn selection(
    at: &FieldPlace,
    kind: Selectable,
    namespaces: Option<Vec<String>>,
    selector: Selector,
    ports: &[FieldPlace],
) -> Vec<Reference> {
    let target =
        |port| ReferenceTarget::Selected { kind, namespaces: namespaces.clone(), selector: selector.clone(), port };
    let of_ports = ports.iter().filter_map(|port| Some(port.reference(target(Some(port.value.as_str()?.into())))));
    std::iter::once(at.reference(target(None))).chain(of_ports).collect()
}

fn service_selection(service: &FieldPlace) -> Vec<Reference> {
    let Some(at) = service.at("spec.selector").pop() else { return Vec::new() };
    let Some(selector) = Selector::of_labels(at.value) else { return Vec::new() };
    let ports = service.at("spec.ports[].targetPort");
    selection(&at, Selectable::Pods, Some(vec![at.namespace.into()]), selector, &ports)
}

fn selected_pods(at: &FieldPlace) -> Option<Reference> {
    selection(at, Selectable::Pods, Some(vec![at.namespace.into()]), Selector::of_label_selector(at.value)?, &[]).pop()
}

fn monitored(monitor: &FieldPlace, kind: Selectable, endpoints: &str) -> Vec<Reference> {
    let Some(at) = monitor.at("spec.selector").pop() else { return Vec::new() };
    let Some(selector) = Selector::of_label_selector(at.value) else { return Vec::new() };
    let wanted = &monitor.value["spec"]["namespaceSelector"];
    let namespaces = match items(&wanted["matchNames"]) {
        _ if wanted["any"] == true => None,
        [] => Some(vec![monitor.namespace.into()]),
        names => Some(names.iter().map(scalar).collect()),
    };
    selection(&at, kind, namespaces, selector, &monitor.at(&format!("spec.{endpoints}[].port")))
}

fn scaled_workload(target: &FieldPlace) -> Option<Reference> {
    let group = target.text_or("apiVersion", "apps/v1").split_once('/').map_or("", |(group, _)| group);
    target.naming(group, target.text_or("kind", "Deployment"), &target.value["name"], None)
}

fn service_port(service: &FieldPlace, port: &Value) -> Option<Reference> {
    let service = service.looking_in(service.text_or("namespace", service.namespace));
    service.naming("", "Service", &service.value["name"], (!port.is_null()).then(|| ReferencedPart::Port(scalar(port))))
}

fn ingress_backend(backend: &FieldPlace) -> Option<Reference> {
    let port = &backend.value["port"];
    // With this name, AWS's controller takes the backend for an action in an annotation.
    if port["name"] == "use-annotation" {
        return None;
    }
    service_port(backend, port.get("number").unwrap_or(&port["name"]))
}

fn route_backend(backend: &FieldPlace) -> Option<Reference> {
    let is_service = backend.text_or("kind", "Service") == "Service" && text(&backend.value["group"]).is_empty();
    service_port(backend, &backend.value["port"]).filter(|_| is_service)
}

fn called_service(service: &FieldPlace) -> Option<Reference> {
    service_port(service, service.value.get("port").unwrap_or(&443.into()))
}

fn role(role: &FieldPlace) -> Option<Reference> {
    let kind = text(&role.value["kind"]);
    let namespace = if kind == "ClusterRole" { "" } else { role.namespace };
    role.looking_in(namespace).naming(RBAC, kind, &role.value["name"], None)
}

fn account(subject: &FieldPlace) -> Option<Reference> {
    let subject = subject.looking_in(subject.text_or("namespace", subject.namespace));
    let account = subject.naming("", "ServiceAccount", &subject.value["name"], None);
    account.filter(|_| subject.value["kind"] == "ServiceAccount")
}

/// A ClusterIssuer is the cluster's to provide.
fn issuer(issuer: &FieldPlace) -> Option<Reference> {
    let (group, kind) = (issuer.text_or("group", "cert-manager.io"), issuer.text_or("kind", "Issuer"));
    issuer.naming(group, kind, &issuer.value["name"], None).filter(|_| kind == "Issuer")
}
