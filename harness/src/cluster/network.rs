//! How containers on the engine's network reach the harness.

use std::net::Ipv4Addr;
use std::time::Duration;

use anyhow::{Context, Result};
use ipnet::Ipv4Net;
use tokio::net::TcpListener;

use super::Node;
use crate::engine::{Endpoint, Engine, Unusable};

/// Connects to the host in `$1` at the port in `$2`, with bash or nc. Only the listener can tell whom it reached.
pub const CALL: &str = r#"
if command -v bash; then timeout 5 bash -c ': >"/dev/tcp/$0/$1"' "$1" "$2"; else nc -w 5 "$1" "$2"; fi || true"#;
/// An engine in a virtual machine, such as Docker Desktop, relays this name to the host's loopback.
const HOST_NAME: &str = "host.docker.internal";

#[derive(Debug, Clone, Copy)]
pub struct Network {
    pub subnet: Ipv4Net,
    pub gateway: Ipv4Addr,
    /// Where the harness listens.
    local: Ipv4Addr,
    /// The same place, as nodes address it.
    pub from_nodes: Ipv4Addr,
}

impl Network {
    pub(super) async fn of(engine: &Engine, node: &Node) -> Result<Self> {
        let Endpoint { address, gateway } = node.network;
        let call = |host: String, port: String| async move { node.run(CALL, &[&host, &port]).await };
        let Some((local, host)) = way_to_harness(gateway, call).await? else {
            return Err(unreachable(engine, node.network).await.into());
        };
        let from_nodes = match host.parse() {
            Ok(gateway) => gateway,
            Err(_) => node.run(r#"getent ahostsv4 "$1" | awk 'NR == 1 {print $1}'"#, &[&host]).await?.trim().parse()?,
        };
        Ok(Self { subnet: address.trunc(), gateway, local, from_nodes })
    }

    pub(super) async fn listen(&self) -> Result<TcpListener> {
        TcpListener::bind((self.local, 0)).await.with_context(|| format!("could not listen on {}", self.local))
    }
}

/// Where to listen, and what a container calls that place. `call` runs [`CALL`] in the container.
///
/// Being able to bind the gateway proves nothing: another engine on this machine may use the same address.
pub async fn way_to_harness<F: Future<Output = Result<String>>>(
    gateway: Ipv4Addr,
    call: impl Fn(String, String) -> F,
) -> Result<Option<(Ipv4Addr, String)>> {
    for (local, host) in [(gateway, gateway.to_string()), (Ipv4Addr::LOCALHOST, HOST_NAME.into())] {
        let Ok(listener) = TcpListener::bind((local, 0)).await else { continue };
        call(host.clone(), listener.local_addr()?.port().to_string()).await?;
        // A relay may pass the connection on after the caller has hung up.
        if tokio::time::timeout(Duration::from_secs(1), listener.accept()).await.is_ok_and(|accepted| accepted.is_ok())
        {
            return Ok(Some((local, host)));
        }
    }
    Ok(None)
}

/// Why there is no [`way_to_harness`].
pub async fn unreachable(engine: &Engine, Endpoint { address, gateway }: Endpoint) -> Unusable {
    let (why, fix) = if !engine.is_on_this_machine() {
        let fix = "use an engine that relays that name to this machine, or run unkind on the engine's own machine";
        (format!("nodes cannot reach the harness at {HOST_NAME}"), fix)
    } else if TcpListener::bind((gateway, 0)).await.is_err() {
        let fix = "run unkind on the engine's own network; in a container, that is `docker run --network host`";
        (format!("nodes cannot reach the harness: their gateway, {gateway}, is no address here"), fix)
    } else {
        let fix = "open the firewall to that subnet, with `sudo iptables -I INPUT -s SUBNET -j ACCEPT` or the like";
        (format!("nodes in {} cannot reach the harness at {gateway}", address.trunc()), fix)
    };
    Unusable { why, fix }
}

#[cfg(test)]
mod tests {
    use tokio::net::TcpStream;

    use super::*;

    /// From a container whose calls get to this machine only under the name `reaches`.
    async fn way(reaches: &str) -> Option<String> {
        let call = |host: String, port: String| async move {
            if host == reaches {
                TcpStream::connect(format!("127.0.0.1:{port}")).await?;
            }
            Ok(String::new())
        };
        way_to_harness(Ipv4Addr::LOCALHOST, call).await.unwrap().map(|(_, host)| host)
    }

    #[tokio::test]
    async fn a_gateway_that_can_be_bound_is_taken_only_if_calls_to_it_arrive() {
        assert_eq!(way("127.0.0.1").await.as_deref(), Some("127.0.0.1"));
        assert_eq!(way(HOST_NAME).await.as_deref(), Some(HOST_NAME));
        assert_eq!(way("neither").await, None);
    }
}
