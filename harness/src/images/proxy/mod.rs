//! The proxy through which the nodes pull every image.

mod answer;
mod auth;
mod cache;
mod client;
pub mod hosts;
mod login;
mod pulls;
mod reach;
mod reply;
mod route;
mod slow;
#[cfg(test)]
mod tests;
mod upstream;

use std::collections::HashMap;
use std::convert::Infallible;
use std::net::IpAddr;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use futures::future::BoxFuture;
use futures::{FutureExt, TryStreamExt};
use http_body_util::StreamBody;
use hyper::body::Frame;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use parking_lot::Mutex;
use reqwest::Url;
use serde_json::Value;
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;
use tokio_util::task::AbortOnDropHandle;

pub use cache::Cache;
pub use client::Client;
pub use reply::Chunks;
pub use slow::Slowed;

use super::Catalog;
use crate::engine::Engine;
use unkind_core::evidence::Pull;
use unkind_core::suite::SlowImagePull;

/// A caller that cannot be told from the other nodes.
const SOME_NODE: &str = "a node";

/// Stops, and closes its connections, when dropped.
pub struct PullProxy {
    shared: Arc<PullProxyState>,
    _accepting: AbortOnDropHandle<()>,
}

struct PullProxyState {
    /// Only the nodes are told it. Under Docker Desktop, their calls cannot be told from those of local users.
    key: String,
    catalog: Mutex<Arc<Catalog>>,
    cache: cache::Cache,
    upstream: upstream::Registries,
    pulls: pulls::Pulls,
    faults: slow::PullFaults,
    probe: OnceLock<ConnectionTest>,
}

/// Whether a node, by its name, can connect to the host and port of an address.
type ConnectionTest = Box<dyn Fn(&str, &Url) -> BoxFuture<'static, bool> + Send + Sync>;

impl PullProxyState {
    async fn node_reaches(&self, node: &str, registry: &Url) -> bool {
        let Some(probe) = self.probe.get() else { return false };
        probe(node, registry).await
    }
}

impl PullProxy {
    /// Serves only callers that have its key and, unless it listens on loopback, are among `nodes`. Blobs and manifests
    /// of other registries are kept in the folder `cache`.
    pub fn start(listener: TcpListener, nodes: HashMap<IpAddr, String>, cache: PathBuf) -> Self {
        let shared = Arc::new(PullProxyState {
            key: crate::claim::password(),
            catalog: Mutex::default(),
            cache: cache::Cache::new(cache, cache::LIMIT),
            upstream: upstream::Registries::default(),
            pulls: pulls::Pulls::default(),
            faults: slow::PullFaults::default(),
            probe: OnceLock::new(),
        });
        Self { _accepting: AbortOnDropHandle::new(tokio::spawn(accept(listener, nodes, shared.clone()))), shared }
    }

    /// Does what the nodes would do without the proxy: uses the kind config's logins, and leaves to the nodes the
    /// registries that only they can reach. `any_node` is asked when callers cannot be told apart.
    pub fn act_for_nodes(&self, engine: &Engine, any_node: &str, kind_config: &Value) {
        *self.shared.upstream.auth.logins.lock() = login::of(kind_config);
        let (engine, any_node) = (engine.clone(), any_node.to_owned());
        self.shared.probe.get_or_init(|| {
            Box::new(move |node, url| {
                let exec = engine.docker().args(["exec", if node == SOME_NODE { &any_node } else { node }]);
                let connect = exec.args(["timeout", "3", "bash", "-c", r#": >"/dev/tcp/$0/$1""#]);
                let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
                connect.args([host, &url.port().unwrap_or(80).to_string()]).output().map(|ended| ended.is_ok()).boxed()
            })
        });
    }

    /// For [`hosts::as_server`] and [`hosts::as_mirror`].
    pub fn key(&self) -> &str {
        &self.shared.key
    }

    /// Serves these images from the harness's registry, in place of those served so far.
    pub fn serve(&self, catalog: Catalog) {
        *self.shared.catalog.lock() = Arc::new(catalog);
    }

    /// Slows pulls until the guard is dropped. `on_hit` gets the full image name, once for each pull affected.
    pub fn slow(&self, fault: SlowImagePull, on_hit: impl Fn(&str) + Send + Sync + 'static) -> Slowed {
        self.shared.faults.arm(fault, Box::new(on_hit))
    }

    /// Never slows these images, in place of those spared so far.
    pub fn spare(&self, images: Vec<String>) {
        self.shared.faults.spare(&images);
    }

    /// The pulls begun since `since`, with times counted from it. Earlier ones are forgotten.
    pub fn take_pulls(&self, since: Instant) -> Vec<Pull> {
        self.shared.pulls.since(since)
    }
}

async fn accept(listener: TcpListener, nodes: HashMap<IpAddr, String>, shared: Arc<PullProxyState>) {
    let on_loopback = listener.local_addr().is_ok_and(|address| address.ip().is_loopback());
    let mut connections = JoinSet::new();
    loop {
        let (stream, peer) = crate::open_files::accept(&listener).await;
        while connections.try_join_next().is_some() {}
        if let Some(node) = caller(&nodes, peer.ip(), on_loopback) {
            connections.spawn(converse(stream, node.into(), shared.clone()));
        }
    }
}

fn caller(nodes: &HashMap<IpAddr, String>, peer: IpAddr, on_loopback: bool) -> Option<&str> {
    match nodes.get(&peer.to_canonical()) {
        Some(node) => Some(node),
        None if !on_loopback => None,
        // Docker Desktop relays every node's connections from one address.
        None if nodes.len() == 1 => nodes.values().next().map(String::as_str),
        None => Some(SOME_NODE),
    }
}

async fn converse(stream: TcpStream, node: Arc<str>, shared: Arc<PullProxyState>) {
    stream.set_nodelay(true).ok();
    let service = service_fn(|request| {
        let (shared, node) = (shared.clone(), node.clone());
        async move {
            let reply = shared.answer(&node, request).await;
            Ok::<_, Infallible>(reply.map(|chunks| StreamBody::new(chunks.map_ok(Frame::data))))
        }
    });
    // A node hangs up on a pull that it cancels.
    http1::Builder::new().serve_connection(TokioIo::new(stream), service).await.ok();
}
