//! Takes a port that a pod on the host network listens on or mentions. It is a limit if the pod declares the port.

use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZeroU16;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use crate::evidence::Evidence;
use crate::explore::probe::{PAUSE, Probe, ProbeKind};
use crate::explore::rating::{Failed, Rating};
use crate::explore::scheduler::Urgency;
use crate::explore::survey::Survey;
use crate::explore::survey::{ClusterFacts, host_network_pods};
use crate::explore::target::Target;
use crate::results::Family;
use crate::suite::{FaultKind, HeldPort, Protocol};

pub const KIND: ProbeKind = ProbeKind {
    name: "held-port-N",
    family: Family::Faults,
    file: file!(),
    plan,
    unneeded: Some("no pod needs a port on a node's network"),
};

/// From here up, Linux gives out ports to those who ask for any.
const EPHEMERAL: u16 = 32768;

/// Why a port is thought to matter, the likeliest to show a flaw first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum PortReason {
    Listening,
    Mentioned,
    Declared,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
struct PortOnNode {
    number: NonZeroU16,
    protocol: Protocol,
    reason: PortReason,
}

fn plan(target: &Target, survey: &Survey) -> Vec<Probe> {
    let probe = |PortOnNode { number, protocol, reason }| {
        let udp = if protocol == Protocol::Udp { "-udp" } else { "" };
        let held = HeldPort { port: number, protocol, nodes: target.config(survey.trial.nodes).nodes };
        let (name, title) =
            (format!("held-port-{number}{udp}"), format!("port {number}{} taken", udp.replace('-', "/")));
        let probe = Probe::faulted(&name, &title, survey, FaultKind::HeldPort(held));
        match reason {
            PortReason::Listening => Probe { urgency: Urgency::Likely, ..probe },
            PortReason::Mentioned => probe,
            PortReason::Declared => {
                let rate = |_: &Failed| Rating::limit("the pod declares the port");
                Probe { urgency: Urgency::LongShot, allowance: Some(PAUSE), rate, ..probe }
            }
        }
    };
    ports(&survey.evidence, &survey.facts).into_iter().map(probe).collect()
}

fn ports(evidence: &Evidence, facts: &ClusterFacts) -> Vec<PortOnNode> {
    let pods: Vec<_> = host_network_pods(evidence).collect();
    let mut texts = vec![facts.logs.clone()];
    pods.iter().for_each(|pod| pod.containers().for_each(|container| settings(container, &mut texts)));
    let specs: String = pods.iter().map(|pod| pod["spec"].to_string()).collect();
    for map in evidence.objects.iter().map(|seen| &seen.object).filter(|object| object.is("", "ConfigMap")) {
        if specs.contains(&format!("\"{}\"", map.name())) {
            flatten("", &map["data"], &mut texts);
        }
    }
    let mentioned: BTreeSet<u16> = texts.iter().flat_map(|text| mentions(text)).collect();

    // By number, and whether it is UDP.
    let mut ports: BTreeMap<_, _> = mentioned.iter().map(|port| ((*port, false), PortReason::Mentioned)).collect();
    let (ours, others) = facts.sockets_of(&pods);
    // What the node itself listens on cannot be held, and is mentioned only to be called.
    for taken in others {
        ports.remove(&(taken.port, taken.is_udp));
    }
    let listening = ours.into_iter().filter(|socket| socket.port < EPHEMERAL || mentioned.contains(&socket.port));
    ports.extend(listening.map(|socket| ((socket.port, socket.is_udp), PortReason::Listening)));
    let declared =
        pods.iter().flat_map(|pod| pod.containers()).filter_map(|container| container["ports"].as_array()).flatten();
    let declared =
        declared.filter_map(|port| Some((port["containerPort"].as_u64()? as u16, port["protocol"] == "UDP")));
    ports.extend(declared.map(|port| (port, PortReason::Declared)));

    let is_echo =
        |(number, udp): (u16, bool), reason| reason == PortReason::Mentioned && ports.contains_key(&(number, !udp));
    let ports = ports.iter().filter(|(port, reason)| !is_echo(**port, **reason));
    let port = |(&(number, udp), &reason): (&(u16, bool), &PortReason)| {
        Some(PortOnNode {
            number: NonZeroU16::new(number)?,
            protocol: if udp { Protocol::Udp } else { Protocol::Tcp },
            reason,
        })
    };
    ports.filter_map(port).collect()
}

fn settings(container: &Value, into: &mut Vec<String>) {
    let list = |key: &str| container[key].as_array().into_iter().flatten();
    into.push(list("command").chain(list("args")).filter_map(Value::as_str).collect::<Vec<_>>().join(" "));
    list("env").for_each(|variable| flatten(variable["name"].as_str().unwrap_or_default(), &variable["value"], into));
    for probe in ["startupProbe", "readinessProbe", "livenessProbe"] {
        flatten("", &container[probe], into);
    }
}

/// Each value as `key=value`.
fn flatten(key: &str, value: &Value, into: &mut Vec<String>) {
    match value {
        Value::Object(fields) => fields.iter().for_each(|(key, value)| flatten(key, value, into)),
        Value::Array(items) => items.iter().for_each(|item| flatten(key, item, into)),
        Value::String(text) => into.push(format!("{key}={text}")),
        other => into.push(format!("{key}={other}")),
    }
}

/// A number after a word such as `port`, or after an address that can only be the node's own.
fn mentions(text: &str) -> impl Iterator<Item = u16> {
    static PORT: LazyLock<Regex> = LazyLock::new(|| {
        let word = r#"(?:(?:^|[^a-zA-Z])(?i:port|listen)|[a-z]Port)["']?\s*[=: ]\s*["']?"#;
        let address = r#"(?:^|[\s="']|0\.0\.0\.0|127\.0\.0\.1|localhost|\[::1?\]|[)}*]):"#;
        Regex::new(&format!(r"(?:{word}|{address})([0-9]{{2,5}})(?:$|[^0-9a-zA-Z.:]|[.:](?:$|[^0-9]))"))
            .expect("the pattern is valid")
    });
    PORT.captures_iter(text).filter_map(|found| found[1].parse().ok())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::explore::tests::seen;

    #[test]
    fn ports_come_from_declarations_settings_logs_and_sockets() {
        let container = json!({
            "args": ["--metrics-addr=:8081", "--port", "7000", "--server=https://db.example.test:5432", "--report=1000"],
            "env": [{"name": "HEALTH_PORT", "value": "9440"}, {"name": "API_PORT", "value": "6443"},
                    {"name": "RETRIES", "value": "3000"}, {"name": "DNS_PORT", "value": "5353"}],
            "ports": [{"containerPort": 7000}, {"containerPort": 5353, "protocol": "UDP"}],
            "livenessProbe": {"httpGet": {"port": 9090}, "periodSeconds": 30},
        });
        let pod = |host: bool, container: &Value| {
            let spec =
                json!({"hostNetwork": host, "containers": [container], "volumes": [{"configMap": {"name": "ours"}}]});
            let status = json!({"containerStatuses": [{"containerID": "containerd://abc123"}]});
            seen(1.0, json!({"apiVersion": "v1", "kind": "Pod", "spec": spec, "status": status}))
        };
        let map = |name: &str, text: &str| {
            seen(
                1.0,
                json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}, "data": {"conf": text}}),
            )
        };
        let elsewhere = pod(false, &json!({"ports": [{"containerPort": 1111}]}));
        let objects = vec![pod(true, &container), elsewhere, map("ours", "listen 8443;"), map("theirs", "port: 2222")];
        let facts = ClusterFacts {
            sockets: "tcp 9100 0::/pod/abc123.scope\nudp 41234 0::/pod/abc123.scope\ntcp 6443 0::/pod/other.scope"
                .into(),
            logs: "12:30:45 serving on 0.0.0.0:9200.".into(),
            ..ClusterFacts::default()
        };
        let found = ports(&Evidence { objects, ..Evidence::default() }, &facts);
        let with = |reason| {
            found.iter().filter(|port| port.reason == reason).map(|port| port.number.get()).collect::<Vec<_>>()
        };
        assert_eq!(with(PortReason::Declared), [5353, 7000]);
        assert_eq!(with(PortReason::Listening), [9100]);
        assert_eq!(with(PortReason::Mentioned), [8081, 8443, 9090, 9200, 9440]);
    }
}
