//! Whether a Service leads anywhere, as far as the objects tell.

use std::net::SocketAddr;

use serde_json::Value;

use super::custom::is_at_rest;
use super::index::{Index, items, text};
use super::{HealthFinding, Unhealthy, status};
use crate::class::Class;
use crate::evidence::Object;
use crate::references::{self, Missing};

/// A port or a Service with one of these in its name is there to be scraped, and is often left in when that is off.
const METRICS: [&str; 5] = ["metric", "prom", "telemetry", "monitor", "exporter"];

pub fn assess(objects: &Index, service: &Object) -> Option<HealthFinding> {
    leads_nowhere(objects, service).or_else(|| unserved_class(service))
}

fn unserved_class(service: &Object) -> Option<HealthFinding> {
    let class = service["spec"]["loadBalancerClass"].as_str().filter(|_| status::lacks_address(service))?;
    let message = format!("has no address: nothing here serves its loadBalancerClass {class}");
    Some(HealthFinding::warning(Class::LoadBalancerPending, Unhealthy::Progressing(message)))
}

fn leads_nowhere(objects: &Index, service: &Object) -> Option<HealthFinding> {
    let mut unresolved = Vec::new();
    for dangling in references::dangling(service, objects) {
        match &dangling.missing {
            Missing::PodPort(name) => unresolved.push(name.clone()),
            _ if objects.lineage(service).any(is_at_rest) => return None,
            _ => {
                return Some(HealthFinding::warning(
                    Class::ServiceUnreachable,
                    Unhealthy::Failing(dangling.to_string()),
                ));
            }
        }
    }
    if unresolved.is_empty() || !pods(objects, service).into_iter().any(status::is_ready) {
        return None;
    }
    let message = Unhealthy::Failing(format!(
        "has the targetPort {}, and its pods have no port of that name",
        unresolved.join(" and ")
    ));
    let is_unresolved = |port: &Value| unresolved.iter().any(|name| port["targetPort"] == **name);
    // Clients of a headless Service go to the pod's own port, whatever the Service says.
    let certain =
        service.list("/spec/ports").iter().all(is_unresolved) && !is_for_metrics(service) && !is_headless(service);
    Some(HealthFinding { fails: certain, ..HealthFinding::warning(Class::ServiceUnreachable, message) })
}

pub fn is_for_metrics(service: &Object) -> bool {
    service.name().contains("metrics") || service.list("/spec/ports").iter().all(is_metrics_port)
}

pub fn is_metrics_port(port: &Value) -> bool {
    let says_so = |name: &str| METRICS.iter().any(|word| name.split('-').any(|part| part.starts_with(word)));
    says_so(text(&port["name"])) || says_so(text(&port["targetPort"]))
}

/// Of a port that is given by its number, or by a name that this container declares.
pub fn port_number(port: &Value, container: &Value) -> Option<u16> {
    let named = items(&container["ports"]).iter().find(|declared| port.is_string() && declared["name"] == *port);
    named.map_or(port, |declared| &declared["containerPort"]).as_u64()?.try_into().ok()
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
        && selector(service).is_some_and(|labels| labels.iter().all(fits))
}

/// The pods that it selects, less those that have ended or are leaving.
pub fn pods<'a>(objects: &'a Index, service: &Object) -> Vec<&'a Object> {
    let selected = |pod: &&Object| selects(service, pod);
    let pods = objects.in_namespace("", "Pod", service.namespace());
    pods.filter(selected).filter(|pod| !pod.terminating() && !status::has_ended(pod)).collect()
}

/// The ready endpoints behind one of a Service's ports, each with the number of its own port.
pub fn endpoints<'a>(objects: &'a Index, service: &Object, port: &Value) -> Vec<(&'a Value, &'a Value)> {
    let mut ready = Vec::new();
    for slice in objects.in_namespace("discovery.k8s.io", "EndpointSlice", service.namespace()) {
        if slice["metadata"]["labels"]["kubernetes.io/service-name"] == service.name()
            && let Some(served) =
                slice.list("/ports").iter().find(|served| text(&served["name"]) == text(&port["name"]))
        {
            let endpoints = slice.list("/endpoints").iter().filter(|endpoint| endpoint["conditions"]["ready"] != false);
            ready.extend(endpoints.map(|endpoint| (endpoint, &served["port"])));
        }
    }
    ready
}

/// A ready pod behind one of a Service's ports.
#[derive(Clone, Copy)]
pub struct Backend<'a> {
    pub pod: &'a Object,
    pub address: SocketAddr,
}

/// In the order of their names. With two IP families, a pod is listed by the Service's first.
pub fn backends<'a>(objects: &'a Index, service: &Object, port: &Value) -> Vec<Backend<'a>> {
    let backend = |(endpoint, port): (&Value, &Value)| {
        let pod = objects.by_uid(text(&endpoint["targetRef"]["uid"]))?;
        let address = SocketAddr::new(text(&endpoint["addresses"][0]).parse().ok()?, port.as_u64()?.try_into().ok()?);
        let is_first_family = address.is_ipv6() == (service["spec"]["ipFamilies"][0] == "IPv6");
        (is_first_family && status::is_ready(pod) && !pod.terminating()).then_some(Backend { pod, address })
    };
    let mut backends: Vec<Backend> = endpoints(objects, service, port).into_iter().filter_map(backend).collect();
    backends.sort_by_key(|backend| backend.pod.name());
    backends
}
