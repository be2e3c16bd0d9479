//! The proxy through which the nodes pull every image.

mod answer;
mod cache;
mod pulls;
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
use std::sync::Arc;
use std::time::Instant;

use futures::TryStreamExt;
use http_body_util::StreamBody;
use hyper::body::Frame;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use parking_lot::Mutex;
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;
use tokio_util::task::AbortOnDropHandle;

pub use slow::Slowed;

use super::Catalog;
use unkind_core::evidence::Pull;
use unkind_core::suite::SlowImagePull;

/// The text of `/etc/containerd/certs.d/_default/hosts.toml` that sends every pull to the proxy at `HOST:PORT`.
pub fn hosts_toml(address: &str) -> String {
    // As the server, not as a mirror: containerd goes around a mirror that fails.
    format!("server = \"http://{address}\"\ncapabilities = [\"pull\", \"resolve\"]\n\n[host]\n")
}

/// Stops, and closes its connections, when dropped.
pub struct PullProxy {
    shared: Arc<Shared>,
    _accepting: AbortOnDropHandle<()>,
}

struct Shared {
    catalog: Mutex<Arc<Catalog>>,
    cache: cache::Cache,
    upstream: upstream::Upstream,
    pulls: pulls::Pulls,
    faults: slow::Faults,
}

impl PullProxy {
    /// Serves only `nodes`, unless it listens on loopback. Blobs of other registries are kept in the folder `cache`.
    pub fn start(listener: TcpListener, nodes: HashMap<IpAddr, String>, cache: PathBuf) -> Self {
        let shared = Arc::new(Shared {
            catalog: Mutex::default(),
            cache: cache::Cache::new(cache, cache::LIMIT),
            upstream: upstream::Upstream::default(),
            pulls: pulls::Pulls::default(),
            faults: slow::Faults::default(),
        });
        Self { _accepting: AbortOnDropHandle::new(tokio::spawn(accept(listener, nodes, shared.clone()))), shared }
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

async fn accept(listener: TcpListener, nodes: HashMap<IpAddr, String>, shared: Arc<Shared>) {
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
        None => Some("a node"),
    }
}

async fn converse(stream: TcpStream, node: Arc<str>, shared: Arc<Shared>) {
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
