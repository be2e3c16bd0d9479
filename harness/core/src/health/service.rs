//! Whether a Service leads anywhere, as far as the objects tell.

use serde_json::Value;

use super::custom::is_at_rest;
use super::index::{Index, items, text};
use super::{Finding, Unhealthy, status};
use crate::class::Class;
use crate::evidence::Object;

/// A port or a Service with one of these in its name is there to be scraped, and is often left in when that is off.
const METRICS: [&str; 5] = ["metric", "prom", "telemetry", "monitor", "exporter"];
/// The controller adds these to a StatefulSet's pods, so its template lacks them.
const ORDINALS: [&str; 2] = ["statefulset.kubernetes.io/pod-name", "apps.kubernetes.io/pod-index"];

pub fn assess(objects: &Index, service: &Object) -> Option<Finding> {
    leads_nowhere(objects, service).or_else(|| unserved_class(service))
}

fn unserved_class(service: &Object) -> Option<Finding> {
    let class = service["spec"]["loadBalancerClass"].as_str().filter(|_| status::lacks_address(service))?;
    let message = format!("has no address: nothing here serves its loadBalancerClass {class}");
    Some(Finding::warning(Class::LoadBalancerPending, Unhealthy::Progressing(message)))
}

fn leads_nowhere(objects: &Index, service: &Object) -> Option<Finding> {
    let selector = selector(service)?;
    let pods = pods(objects, service);
    if pods.is_empty() {
        let labels: Vec<_> = selector.iter().map(|(key, value)| format!("{key}={}", text(value))).collect();
        let message = format!("selects no pod: none has the labels {}", labels.join(","));
        return (!has_idle_workload(objects, service))
            .then(|| Finding::warning(Class::ServiceUnreachable, Unhealthy::Failing(message)));
    }
    let ready: Vec<&Object> = pods.into_iter().filter(|pod| status::is_ready(pod)).collect();
    let ports = service.list("/spec/ports");
    let unresolved: Vec<&str> = ports.iter().filter_map(|port| unresolved_name(port, &ready)).collect();
    if ready.is_empty() || unresolved.is_empty() {
        return None;
    }
    let message = Unhealthy::Failing(format!(
        "has the targetPort {}, and its pods have no port of that name",
        unresolved.join(" and ")
    ));
    // Clients of a headless Service go to the pod's own port, whatever the Service says.
    let certain = unresolved.len() == ports.len() && !is_for_metrics(service) && !is_headless(service);
    Some(Finding { fails: certain, ..Finding::warning(Class::ServiceUnreachable, message) })
}

fn unresolved_name<'a>(port: &'a Value, pods: &[&Object]) -> Option<&'a str> {
    let name = port["targetPort"].as_str()?;
    let protocol = |port: &Value| port["protocol"].as_str().unwrap_or("TCP").to_owned();
    let mut offered = pods.iter().flat_map(|pod| pod.containers()).flat_map(|container| items(&container["ports"]));
    (!offered.any(|offer| offer["name"] == name && protocol(offer) == protocol(port))).then_some(name)
}

fn is_for_metrics(service: &Object) -> bool {
    let says_so = |name: &str| METRICS.iter().any(|word| name.split('-').any(|part| part.starts_with(word)));
    let port_says_so = |port: &Value| says_so(text(&port["name"])) || says_so(text(&port["targetPort"]));
    service.name().contains("metrics") || service.list("/spec/ports").iter().all(port_says_so)
}

pub fn is_headless(service: &Object) -> bool {
    service["spec"]["clusterIP"] == "None"
}

fn selector(service: &Object) -> Option<&serde_json::Map<String, Value>> {
    let selector = service["spec"]["selector"].as_object().filter(|selector| !selector.is_empty());
    selector.filter(|_| service["spec"]["type"] != "ExternalName")
}

pub fn selects(service: &Object, pod: &Object) -> bool {
    let fits = |(key, value): (&String, &Value)| pod["metadata"]["labels"][key] == *value;
    pod.is("", "Pod")
        && pod.namespace() == service.namespace()
        && selector(service).is_some_and(|it| it.iter().all(fits))
}

/// The pods that it selects, less those that have ended or are leaving.
pub fn pods<'a>(objects: &'a Index, service: &Object) -> Vec<&'a Object> {
    let selected = |pod: &&Object| selects(service, pod);
    let pods = objects.in_namespace("", "Pod", service.namespace());
    pods.filter(selected).filter(|pod| !pod.terminating() && !status::has_ended(pod)).collect()
}

/// A workload that wants pods and has none is unhealthy by itself, so any that fits the selector will do.
fn has_idle_workload(objects: &Index, service: &Object) -> bool {
    let fits = |labels: &Value| {
        let mut wanted = selector(service).into_iter().flatten();
        wanted.all(|(key, value)| labels[key] == *value || ORDINALS.contains(&key.as_str()))
    };
    let templates = [
        ("apps", "Deployment", "/spec/template/metadata/labels"),
        ("apps", "StatefulSet", "/spec/template/metadata/labels"),
        ("apps", "DaemonSet", "/spec/template/metadata/labels"),
        ("batch", "Job", "/spec/template/metadata/labels"),
        ("batch", "CronJob", "/spec/jobTemplate/spec/template/metadata/labels"),
    ];
    let has_one = |(group, kind, labels): (&str, &str, &str)| {
        let workloads = objects.in_namespace(group, kind, service.namespace());
        workloads.filter_map(|workload| workload.pointer(labels)).any(fits)
    };
    templates.into_iter().any(has_one) || objects.lineage(service).any(is_at_rest)
}

/// The ready endpoints behind one of a Service's ports, each with the number of its own port.
pub fn endpoints<'a>(objects: &'a Index, service: &Object, port: &Value) -> Vec<(&'a Value, &'a Value)> {
    let mut ready = Vec::new();
    for slice in objects.in_namespace("discovery.k8s.io", "EndpointSlice", service.namespace()) {
        if slice["metadata"]["labels"]["kubernetes.io/service-name"] == service.name()
            && let Some(served) = slice.list("/ports").iter().find(|it| text(&it["name"]) == text(&port["name"]))
        {
            let endpoints = slice.list("/endpoints").iter().filter(|it| it["conditions"]["ready"] != false);
            ready.extend(endpoints.map(|endpoint| (endpoint, &served["port"])));
        }
    }
    ready
}
