//! The ports that pods on the nodes' own network may need.

use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZeroU16;
use std::sync::LazyLock;

use futures::future::join_all;
use k8s_openapi::api::core::v1::Pod;
use kube::Api;
use kube::api::LogParams;
use regex::Regex;
use serde_json::Value;

use super::survey::{is_on_host_network, pods};
use crate::cluster::Cluster;
use unkind_core::evidence::{Evidence, Object};
use unkind_core::suite::Protocol;

/// Each listening socket: its protocol, its port, and the cgroups of its process, which name the container.
const SOCKETS: &str = r#"
ss --no-header --listening --numeric --tcp --udp --processes | while read -r protocol _ _ _ address _ users; do
  [[ $users =~ pid=([0-9]+) ]] || continue
  echo "$protocol ${address##*:} $(tr '\n' ' ' <"/proc/${BASH_REMATCH[1]}/cgroup" || true)"
done"#;
/// Servers say where they listen as they start.
const LOG_BYTES: i64 = 64 << 10;
/// From here up, Linux gives out ports to those who ask for any.
const EPHEMERAL: u16 = 32768;

/// Why a port is thought to matter, the likeliest to show a flaw first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Ground {
    Listening,
    Mentioned,
    Declared,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Port {
    pub number: NonZeroU16,
    pub protocol: Protocol,
    pub ground: Ground,
}

/// What only the running cluster can tell.
#[derive(Default)]
pub struct Sighting {
    /// The output of [`SOCKETS`] on all nodes.
    pub sockets: String,
    pub logs: String,
}

fn on_host_network(evidence: &Evidence) -> impl Iterator<Item = &Object> {
    pods(evidence).map(|seen| &seen.object).filter(|pod| is_on_host_network(pod))
}

/// Call it while the cluster is as the baseline left it. A pod that has gone has no log, and that is no error.
pub async fn look(cluster: &Cluster, evidence: &Evidence) -> anyhow::Result<Sighting> {
    let containers = on_host_network(evidence).flat_map(|pod| pod.containers().map(move |container| (pod, container)));
    let logs = join_all(containers.map(|(pod, container)| async {
        let container = container["name"].as_str().map(String::from);
        let wanted = LogParams { container, limit_bytes: Some(LOG_BYTES), ..LogParams::default() };
        let api = Api::<Pod>::namespaced(cluster.access.client.clone(), pod.namespace());
        api.logs(pod.name(), &wanted).await.unwrap_or_default()
    }))
    .await;
    let nodes = cluster.nodes.iter().filter(|_| !logs.is_empty());
    let sockets = futures::future::try_join_all(nodes.map(|node| node.run(SOCKETS, &[]))).await?;
    Ok(Sighting { sockets: sockets.join("\n"), logs: logs.join("\n") })
}

pub fn of(evidence: &Evidence, sighting: &Sighting) -> Vec<Port> {
    let pods: Vec<_> = on_host_network(evidence).collect();
    let mut texts = vec![sighting.logs.clone()];
    pods.iter().for_each(|pod| pod.containers().for_each(|container| settings(container, &mut texts)));
    let specs: String = pods.iter().map(|pod| pod["spec"].to_string()).collect();
    for map in evidence.objects.iter().map(|seen| &seen.object).filter(|object| object.is("", "ConfigMap")) {
        if specs.contains(&format!("\"{}\"", map.name())) {
            flatten("", &map["data"], &mut texts);
        }
    }
    let mentioned: BTreeSet<u16> = texts.iter().flat_map(|text| mentions(text)).collect();

    // By number, and whether it is UDP.
    let mut ports: BTreeMap<_, _> = mentioned.iter().map(|port| ((*port, false), Ground::Mentioned)).collect();
    let statuses = pods.iter().flat_map(|pod| pod.container_statuses());
    let ids: Vec<_> = statuses.filter_map(|status| status["containerID"].as_str()?.rsplit('/').next()).collect();
    let (ours, others): (Vec<_>, Vec<_>) =
        sighting.sockets.lines().partition(|line| ids.iter().any(|id| line.contains(id)));
    // What the node itself listens on cannot be held, and is mentioned only to be called.
    for taken in others.into_iter().filter_map(socket) {
        ports.remove(&taken);
    }
    let listening =
        ours.into_iter().filter_map(socket).filter(|(port, _)| *port < EPHEMERAL || mentioned.contains(port));
    ports.extend(listening.map(|port| (port, Ground::Listening)));
    let declared = pods.iter().flat_map(|pod| pod.containers()).filter_map(|it| it["ports"].as_array()).flatten();
    let declared = declared.filter_map(|it| Some((it["containerPort"].as_u64()? as u16, it["protocol"] == "UDP")));
    ports.extend(declared.map(|port| (port, Ground::Declared)));

    let is_echo =
        |(number, udp): (u16, bool), ground| ground == Ground::Mentioned && ports.contains_key(&(number, !udp));
    let ports = ports.iter().filter(|(port, ground)| !is_echo(**port, **ground));
    let port = |(&(number, udp), &ground): (&(u16, bool), &Ground)| {
        Some(Port {
            number: NonZeroU16::new(number)?,
            protocol: if udp { Protocol::Udp } else { Protocol::Tcp },
            ground,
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
