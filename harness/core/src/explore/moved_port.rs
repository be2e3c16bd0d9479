//! The proof that a value has moved a port for a probe or a Service, and not for the program behind it.

use std::collections::BTreeSet;

use serde_json::Value;

use super::rating::{Failed, Sign};
use super::survey::installed;
use crate::class::Class;
use crate::evidence::{Evidence, Object};
use crate::health::service;

/// Says which pod listens where the baseline's was asked, while it is now asked on a port that it does not have. It has
/// started, then, and a longer wait or a calmer machine would change nothing.
pub fn proof(failed: &Failed) -> Option<String> {
    let is_by_probe = match (failed.class, failed.flaw.sign) {
        (Class::ProbeFailing, Sign::Failure) => true,
        (Class::ServiceUnreachable, Sign::Failure) => false,
        _ => return None,
    };
    let asker = if is_by_probe { "its probe" } else { "its Service" };
    let asked =
        |pod: &Object, evidence: &Evidence| if is_by_probe { probed_ports(pod) } else { served_ports(pod, evidence) };
    let before: BTreeSet<u16> = failed.baseline.pods().flat_map(|pod| asked(pod, &failed.baseline.evidence)).collect();
    installed(failed.evidence).filter(|object| object.is("", "Pod")).find_map(|pod| {
        let (now, (sockets, _)) = (asked(pod, failed.evidence), failed.facts.sockets_of(&[pod]));
        let is_open = |port: &&u16| sockets.iter().any(|socket| socket.port == **port && !socket.is_udp);
        let old = before.difference(&now).find(is_open)?;
        let new = now.difference(&before).find(|port| !is_open(port))?;
        Some(format!("{} still listens on port {old}, and {asker} asks for {new}.", pod.reference()))
    })
}

fn probed_ports(pod: &Object) -> BTreeSet<u16> {
    let probes = ["startupProbe", "readinessProbe", "livenessProbe"];
    let probes = pod.containers().flat_map(|container| probes.map(|probe| &container[probe]));
    let ports = probes.flat_map(|probe| ["httpGet", "tcpSocket", "grpc"].map(|way| &probe[way]["port"]));
    ports.filter_map(|port| number(port, pod)).collect()
}

fn served_ports(pod: &Object, evidence: &Evidence) -> BTreeSet<u16> {
    let services = installed(evidence).filter(|object| object.is("", "Service") && service::selects(object, pod));
    let ports = services.flat_map(|service| service.list("/spec/ports")).filter(|port| port["protocol"] == "TCP");
    ports.filter_map(|port| number(&port["targetPort"], pod)).collect()
}

/// Of a port that may be given by its name.
fn number(port: &Value, pod: &Object) -> Option<u16> {
    let mut declared = pod.containers().filter_map(|container| container["ports"].as_array()).flatten();
    let named = declared.find(|declared| port.is_string() && declared["name"] == *port);
    named.map_or(port, |declared| &declared["containerPort"]).as_u64()?.try_into().ok()
}
