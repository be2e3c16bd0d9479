//! The ports that pods on the nodes' own network may need.

use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZeroU16;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::ClusterFacts;
use super::survey::{is_on_host_network, pods};
use crate::evidence::{Evidence, Object};
use crate::suite::Protocol;

/// From here up, Linux gives out ports to those who ask for any.
const EPHEMERAL: u16 = 32768;

/// Why a port is thought to matter, the likeliest to show a flaw first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reason {
    Listening,
    Mentioned,
    Declared,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Port {
    pub number: NonZeroU16,
    pub protocol: Protocol,
    pub reason: Reason,
}

pub fn host_network_pods(evidence: &Evidence) -> impl Iterator<Item = &Object> {
    pods(evidence).map(|seen| &seen.object).filter(|pod| is_on_host_network(pod))
}

pub fn of(evidence: &Evidence, facts: &ClusterFacts) -> Vec<Port> {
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
    let mut ports: BTreeMap<_, _> = mentioned.iter().map(|port| ((*port, false), Reason::Mentioned)).collect();
    let statuses = pods.iter().flat_map(|pod| pod.container_statuses());
    let ids: Vec<_> = statuses.filter_map(|status| status["containerID"].as_str()?.rsplit('/').next()).collect();
    let (ours, others): (Vec<_>, Vec<_>) =
        facts.sockets.lines().partition(|line| ids.iter().any(|id| line.contains(id)));
    // What the node itself listens on cannot be held, and is mentioned only to be called.
    for taken in others.into_iter().filter_map(socket) {
        ports.remove(&taken);
    }
    let listening =
        ours.into_iter().filter_map(socket).filter(|(port, _)| *port < EPHEMERAL || mentioned.contains(port));
    ports.extend(listening.map(|port| (port, Reason::Listening)));
    let declared = pods.iter().flat_map(|pod| pod.containers()).filter_map(|it| it["ports"].as_array()).flatten();
    let declared = declared.filter_map(|it| Some((it["containerPort"].as_u64()? as u16, it["protocol"] == "UDP")));
    ports.extend(declared.map(|port| (port, Reason::Declared)));

    let is_echo =
        |(number, udp): (u16, bool), reason| reason == Reason::Mentioned && ports.contains_key(&(number, !udp));
    let ports = ports.iter().filter(|(port, reason)| !is_echo(**port, **reason));
    let port = |(&(number, udp), &reason): (&(u16, bool), &Reason)| {
        Some(Port {
            number: NonZeroU16::new(number)?,
            protocol: if udp { Protocol::Udp } else { Protocol::Tcp },
            reason,
        })
    };
    ports.filter_map(port).collect()
}

fn socket(line: &str) -> Option<(u16, bool)> {
    let mut words = line.split(' ');
    let udp = words.next()? == "udp";
    Some((words.next()?.parse().ok()?, udp))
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
