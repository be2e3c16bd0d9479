//! What is tried from a node, where no pod is needed and the software sees no more than it does of the kubelet.

use std::collections::BTreeMap;
use std::net::{IpAddr, SocketAddr};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::index::{items, text};
use super::runs::RunningContainer;
use super::service::Backend;
use super::webhook::Webhook;
use super::{Index, service};
use crate::evidence::Object;

/// A connection inside one machine is made or refused at once. Only a NetworkPolicy's silence takes this long.
const CONNECT_SECONDS: f64 = 0.4;

#[derive(Clone, PartialEq)]
pub struct HealthProbe {
    /// Names its answer.
    pub key: String,
    pub node: String,
    pub target: ProbeTarget,
    pub seconds: f64,
}

/// A header or a command may hold a secret, and commands go into the debug log.
impl std::fmt::Debug for HealthProbe {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} from {}", self.key, self.node)
    }
}

#[derive(Clone, PartialEq)]
pub enum ProbeTarget {
    /// It passes if a connection is accepted.
    Tcp(SocketAddr),
    /// An empty POST, which a webhook turns down before it looks at any object. `address` is that of the URL's host,
    /// if it is a Service, and `authority` the `caBundle`.
    Webhook { url: String, address: Option<IpAddr>, authority: String },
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
    /// Of a webhook.
    Uncallable(Obstacle),
}

/// What keeps the API server from calling a webhook.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::EnumString)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Obstacle {
    UnknownHost,
    Refused,
    Silent,
    NoTls,
    Untrusted,
    Expired,
    WrongName,
    NoSuchPath,
}

/// By each probe's key.
pub type Answers = BTreeMap<String, Answer>;

impl HealthProbe {
    pub const DNS: &str = "dns";

    /// `None` when there is no DNS Service with a ready pod.
    pub fn of_dns(index: &Index) -> Option<Self> {
        let service = dns_service(index)?;
        let port = service.list("/spec/ports").iter().find(|port| port["protocol"] == "UDP")?;
        let node = text(&service::endpoints(index, service, port).first()?.0["nodeName"]).into();
        let target = ProbeTarget::Dns(service.text("/spec/clusterIP").parse().ok()?);
        Some(Self { key: Self::DNS.into(), node, target, seconds: 1.0 })
    }

    /// One of `count` pods behind a Service's port. It is tried from its own node, which a NetworkPolicy lets in, and
    /// at its own address, which does not wait for kube-proxy.
    pub fn of_backend(service: &Object, port: &Value, backend: &Backend, count: usize) -> Option<Self> {
        let is_tcp = port["protocol"].as_str().is_none_or(|protocol| protocol == "TCP");
        // The port of a headless Service is often only there because one is required.
        if !is_tcp || service::is_headless(service) {
            return None;
        }
        let which = if count == 1 { String::new() } else { format!("@{}", backend.pod.name()) };
        Some(Self {
            key: format!("{}:{}{which}", service.reference().path(), port["port"]),
            node: backend.pod.text("/spec/nodeName").into(),
            target: ProbeTarget::Tcp(backend.address),
            seconds: CONNECT_SECONDS,
        })
    }

    /// As the API server would call it: from its node, through the Service's address, trusting only the `caBundle`.
    pub fn of_webhook(index: &Index, webhook: &Webhook) -> Option<Self> {
        let (url, address) = match webhook.service() {
            None => (text(&webhook.client["url"]).to_owned(), None),
            Some(name) => {
                let (service, _) = webhook.served_by(index)?;
                let path = text(&webhook.client["service"]["path"]);
                let url = format!("https://{}.{}.svc:{}{path}", name.name, name.namespace, webhook.port());
                (url, Some(service.text("/spec/clusterIP").parse().ok()?))
            }
        };
        let is_control_plane =
            |node: &&Object| node["metadata"]["labels"]["node-role.kubernetes.io/control-plane"].is_string();
        Some(Self {
            key: format!("{}:{}", webhook.configuration.reference().path(), webhook.name),
            node: index.of_kind("", "Node").find(is_control_plane)?.name().into(),
            target: ProbeTarget::Webhook { url, address, authority: text(&webhook.client["caBundle"]).into() },
            seconds: webhook.timeout,
        })
    }

    /// As the kubelet would try it. Of a gRPC probe, only the connection is tried.
    pub fn of_liveness(container: RunningContainer) -> Option<Self> {
        let (pod, probe) = (container.pod, &container.spec["livenessProbe"]);
        let target = if let Some(command) = probe["exec"]["command"].as_array() {
            let (_, id) = text(&container.status["containerID"]).split_once("://")?;
            let command = command.iter().map(|word| expand(text(word), container)).collect();
            ProbeTarget::Exec { container: id.into(), command }
        } else if probe["httpGet"].is_object() {
            let get = &probe["httpGet"];
            let scheme = if get["scheme"] == "HTTPS" { "https" } else { "http" };
            let path = text(&get["path"]).trim_start_matches('/');
            let header = |header: &Value| format!("{}: {}", text(&header["name"]), text(&header["value"]));
            let headers = items(&get["httpHeaders"]).iter().map(header).collect();
            ProbeTarget::Http { url: format!("{scheme}://{}/{path}", probed_address(container, get)?), headers }
        } else {
            ProbeTarget::Tcp(probed_address(container, probe.get("tcpSocket").or(probe.get("grpc"))?)?)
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

/// `None` for a probe of some other host, which is left to the kubelet.
fn probed_address(container: RunningContainer, action: &Value) -> Option<SocketAddr> {
    let host = match text(&action["host"]) {
        "" => container.pod.text("/status/podIP"),
        "localhost" | "127.0.0.1" => "127.0.0.1",
        _ => return None,
    };
    Some(SocketAddr::new(host.parse().ok()?, service::port_number(&action["port"], container.spec)?))
}

/// The kubelet fills in `$(NAME)` from the variables that have a plain value.
fn expand(word: &str, container: RunningContainer) -> String {
    items(&container.spec["env"]).iter().fold(word.into(), |word, variable| {
        word.replace(&format!("$({})", text(&variable["name"])), text(&variable["value"]))
    })
}
