//! How nodes reach the harness, and the redirects that send their API calls and pulls to it.

use std::net::{Ipv4Addr, SocketAddrV4};
use std::ops::RangeInclusive;

use anyhow::{Context, Result};
use ipnet::Ipv4Net;
use tokio::net::TcpListener;

use super::Node;
use unkind_core::evidence::Object;

pub struct Network {
    pub subnet: Ipv4Net,
    /// Where the harness listens.
    local: Ipv4Addr,
    /// The same place, as nodes address it.
    from_nodes: Ipv4Addr,
}

impl Network {
    pub async fn of(node: &Node) -> Result<Self> {
        let (subnet, gateway) = (node.network.address.trunc(), node.network.gateway);
        if TcpListener::bind((gateway, 0)).await.is_ok() {
            return Ok(Self { subnet, local: gateway, from_nodes: gateway });
        }
        // The engine is in a virtual machine, as with Docker Desktop, which relays this name to the host's loopback.
        let host = node.run("getent ahostsv4 host.docker.internal | awk 'NR == 1 {print $1}'", &[]).await;
        let from_nodes = host.ok().and_then(|host| host.trim().parse().ok()).with_context(|| {
            format!("nodes cannot reach the harness: {gateway} is not on this machine; run where the engine runs")
        })?;
        Ok(Self { subnet, local: Ipv4Addr::LOCALHOST, from_nodes })
    }

    pub async fn listen(&self) -> Result<TcpListener> {
        TcpListener::bind((self.local, 0)).await.with_context(|| format!("could not listen on {}", self.local))
    }

    pub fn address_of(&self, listener: &TcpListener) -> Result<SocketAddrV4> {
        Ok(SocketAddrV4::new(self.from_nodes, listener.local_addr()?.port()))
    }
}

/// Sends the `kubernetes` Service's traffic to `api_proxy`, and every pull to where `hosts_toml` says.
pub async fn redirect(
    node: &Node,
    service: &Object,
    api_proxy: SocketAddrV4,
    hosts_toml: &str,
    load_balancers: Option<RangeInclusive<Ipv4Addr>>,
) -> Result<()> {
    let (host, port) = (api_proxy.ip().to_string(), api_proxy.port().to_string());
    let pool = load_balancers.map(|pool| format!("{}-{}", pool.start(), pool.end())).unwrap_or_default();
    let args = [service.text("/spec/clusterIP"), &host, &port, hosts_toml, &pool];
    node.run(include_str!("scripts/redirect.sh"), &args).await.map(drop)
}

pub async fn undo_redirect(node: &Node) -> Result<()> {
    node.run("nft delete table ip unkind; rm -rf /etc/containerd/certs.d/_default", &[]).await.map(drop)
}
