//! The proof that a value has moved a port for a probe or a Service, and not for the program behind it.

use std::collections::BTreeSet;

use serde_json::Value;

use super::rating::{Failed, Sign};
use super::survey::installed;
use crate::class::Class;
use crate::evidence::{Evidence, Object};
use crate::health::service::{self, port_number};

/// What a moved port fails as. The pods' sockets are listed after these, for the proof.
pub const MOVED_PORT_CLASSES: [Class; 2] = [Class::ProbeFailing, Class::ServiceUnreachable];

/// Says which pod listens where the baseline's was asked, while it is now asked on a port that it does not have. It has
/// started, then, and a longer wait or a calmer machine would change nothing.
pub fn proof(failed: &Failed) -> Option<String> {
    if !MOVED_PORT_CLASSES.contains(&failed.class) || failed.flaw.sign != Sign::Failure {
        return None;
    }
    let is_by_probe = failed.class == Class::ProbeFailing;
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
    let mut ports = BTreeSet::new();
    for container in pod.containers() {
        for probe in ["startupProbe", "readinessProbe", "livenessProbe"] {
            let asked = ["httpGet", "tcpSocket", "grpc"].map(|way| &container[probe][way]["port"]);
            ports.extend(asked.into_iter().filter_map(|port| port_number(port, container)));
        }
    }
    ports
}

fn served_ports(pod: &Object, evidence: &Evidence) -> BTreeSet<u16> {
    let services = installed(evidence).filter(|object| object.is("", "Service") && service::selects(object, pod));
    let ports = services.flat_map(|service| service.list("/spec/ports")).filter(|port| port["protocol"] == "TCP");
    let in_pod = |port: &Value| pod.containers().find_map(|container| port_number(&port["targetPort"], container));
    ports.filter_map(in_pod).collect()
}
