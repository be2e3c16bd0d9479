//! What is tried from a node, where no pod is needed and the software sees no more than it does of the kubelet.

use std::collections::BTreeMap;
use std::net::{IpAddr, SocketAddr};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::index::{items, text};
use super::runs::Container;
use super::{Index, service};
use crate::evidence::Object;

/// A connection inside one machine is made or refused at once. Only a NetworkPolicy's silence takes this long.
const CONNECT_SECONDS: f64 = 0.4;

#[derive(Clone, PartialEq)]
pub struct Probe {
    /// Names its answer.
    pub key: String,
    pub node: String,
    pub target: Target,
    pub seconds: f64,
}

/// A header or a command may hold a secret, and commands go into the debug log.
impl std::fmt::Debug for Probe {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} from {}", self.key, self.node)
    }
}

#[derive(Clone, PartialEq)]
pub enum Target {
    /// It passes if one of them accepts a connection. They are tried in order.
    Tcp(Vec<SocketAddr>),
    /// It passes on a status below 400. Each header is `Name: value`.
    Http { url: String, headers: Vec<String> },
    /// A command in the container that has this id in containerd.
    Exec { container: String, command: Vec<String> },
    /// It passes if this server has an address for the API server's Service.
    Dns(IpAddr),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Answer {
    Passed,
    Failed,
    TimedOut,
    /// The node could not make the try, which says nothing of the software.
    Untried,
}

/// By each probe's key.
pub type Answers = BTreeMap<String, Answer>;

impl Probe {
    pub const DNS: &str = "dns";

    /// `None` when there is no DNS Service with a ready pod.
    pub fn of_dns(index: &Index) -> Option<Self> {
        let service = dns_service(index)?;
        let port = service.list("/spec/ports").iter().find(|port| port["protocol"] == "UDP")?;
        let node = text(&service::endpoints(index, service, port).first()?.0["nodeName"]).into();
        let target = Target::Dns(service.text("/spec/clusterIP").parse().ok()?);
        Some(Self { key: Self::DNS.into(), node, target, seconds: 1.0 })
    }

    /// From a node that runs one of its pods, which a NetworkPolicy lets in. The pod is tried after the Service's
    /// address, so that a Service that kube-proxy has yet to route is not taken for one that leads nowhere.
    pub fn of_service(index: &Index, service: &Object, port: &Value) -> Option<Self> {
        let is_tcp = port["protocol"].as_str().is_none_or(|protocol| protocol == "TCP");
        // Endpoints that were written by hand may lie outside the cluster.
        service["spec"]["selector"].as_object().filter(|_| is_tcp)?;
        let (endpoint, target_port) = *service::endpoints(index, service, port).first()?;
        let front = address(service.text("/spec/clusterIP"), &port["port"])?;
        let back = address(text(&endpoint["addresses"][0]), target_port)?;
        Some(Self {
            key: format!("{}:{}", service.reference().path(), front.port()),
            node: endpoint["nodeName"].as_str()?.into(),
            target: Target::Tcp(vec![front, back]),
            seconds: CONNECT_SECONDS,
        })
    }

    /// As the kubelet would try it. Of a gRPC probe, only the connection is tried.
    pub fn of_liveness(container: Container) -> Option<Self> {
        let (pod, probe) = (container.pod, &container.spec["livenessProbe"]);
        let target = if let Some(command) = probe["exec"]["command"].as_array() {
            let (_, id) = text(&container.status["containerID"]).split_once("://")?;
            let command = command.iter().map(|word| expand(text(word), container)).collect();
            Target::Exec { container: id.into(), command }
        } else if probe["httpGet"].is_object() {
            let get = &probe["httpGet"];
            let scheme = if get["scheme"] == "HTTPS" { "https" } else { "http" };
            let path = text(&get["path"]).trim_start_matches('/');
            let header = |header: &Value| format!("{}: {}", text(&header["name"]), text(&header["value"]));
            let headers = items(&get["httpHeaders"]).iter().map(header).collect();
            Target::Http { url: format!("{scheme}://{}/{path}", probed_address(container, get)?), headers }
        } else {
            Target::Tcp(vec![probed_address(container, probe.get("tcpSocket").or(probe.get("grpc"))?)?])
        };
        Some(Self {
            key: format!("{}:{}:{}", pod.reference().path(), container.name(), container.restarts()),
            node: pod.text("/spec/nodeName").into(),
            target,
            seconds: probe["timeoutSeconds"].as_f64().unwrap_or(1.0),
        })
    }
}

pub fn dns_service(index: &Index) -> Option<&Object> {
    index.find("", "Service", "kube-system", "kube-dns")
}

fn address(host: &str, port: &Value) -> Option<SocketAddr> {
    Some(SocketAddr::new(host.parse().ok()?, port.as_u64()?.try_into().ok()?))
}

/// `None` for a probe of some other host, which is left to the kubelet.
fn probed_address(container: Container, action: &Value) -> Option<SocketAddr> {
    let host = match text(&action["host"]) {
        "" => container.pod.text("/status/podIP"),
        "localhost" | "127.0.0.1" => "127.0.0.1",
        _ => return None,
    };
    let named = items(&container.spec["ports"]).iter().find(|port| port["name"] == action["port"]);
    address(host, named.map_or(&action["port"], |port| &port["containerPort"]))
}

/// The kubelet fills in `$(NAME)` from the variables that have a plain value.
fn expand(word: &str, container: Container) -> String {
    items(&container.spec["env"]).iter().fold(word.into(), |word, variable| {
        word.replace(&format!("$({})", text(&variable["name"])), text(&variable["value"]))
    })
}
