//! The faults that a scenario can ask for.

use std::num::NonZeroU16;
use std::time::Duration;

use super::Pattern;

#[derive(Debug, Clone, PartialEq)]
pub struct Fault {
    pub kind: FaultKind,
    /// Names of steps or teardown steps. Empty means the whole attempt.
    pub during: Vec<String>,
    /// `for`: ends the fault this long after its first hit.
    pub lasts: Option<Duration>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum FaultKind {
    SlowLoadBalancer(SlowLoadBalancer),
    BusyApiServer(BusyApiServer),
    HeldPort(HeldPort),
    SameNode,
    SlowImagePull(SlowImagePull),
    SlowNode(SlowNode),
}

impl FaultKind {
    /// The fault's `type`.
    pub fn name(&self) -> &'static str {
        match self {
            Self::SlowLoadBalancer(_) => "slow-load-balancer",
            Self::BusyApiServer(_) => "busy-api-server",
            Self::HeldPort(_) => "held-port",
            Self::SameNode => "same-node",
            Self::SlowImagePull(_) => "slow-image-pull",
            Self::SlowNode(_) => "slow-node",
        }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct SlowLoadBalancer {
    /// `None` is `never`.
    pub delay: Option<Duration>,
    /// Matched against `name` and `namespace/name`. Empty means all.
    pub services: Vec<Pattern>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct BusyApiServer {
    pub mode: BusyMode,
    /// The share of requests affected, from 0 to 1.
    pub rate: f64,
    pub clients: Clients,
    /// Matched against `name`, `kind/name`, `namespace/name` and `kind/namespace/name`. Empty means all.
    pub workloads: Vec<Pattern>,
    /// Kubernetes verbs in lower case. Empty means all.
    pub verbs: Vec<String>,
    /// Matched against `pods`, `pods/log` and `deployments.apps`. Empty means all.
    pub resources: Vec<Pattern>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum BusyMode {
    /// 500, 503 or 504.
    Error {
        status: u16,
    },
    Throttle,
    Slow {
        latency: Duration,
    },
    Reset,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Clients {
    All,
    Steps,
    Pods,
}

#[derive(Debug, Clone, PartialEq)]
pub struct HeldPort {
    pub port: NonZeroU16,
    pub protocol: Protocol,
    /// Some of [`super::KindConfig::nodes`]; never empty.
    pub nodes: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Protocol {
    Tcp,
    Udp,
}

#[derive(Debug, Clone, PartialEq)]
pub struct SlowImagePull {
    /// Added once to each pull of an image.
    pub delay: Option<Duration>,
    /// Bytes a second, for each node.
    pub bandwidth: Option<u64>,
    /// Answer 429.
    pub rate_limited: bool,
    /// Matched against the image's name, short and in full, with and without its tag. Empty means all.
    pub images: Vec<Pattern>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct SlowNode {
    pub cpus: f64,
    /// Some of [`super::KindConfig::nodes`]; never empty.
    pub nodes: Vec<String>,
}
