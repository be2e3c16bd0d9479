//! A node's container, and running scripts in it.

use std::net::Ipv4Addr;
use std::time::Duration;

use anyhow::{Context, Result};
use futures::future::join_all;

use super::node_shell::NodeShells;
use crate::claim::CLUSTER_LABEL;
use crate::engine::{Endpoint, Engine, EngineContainer};
use unkind_core::evidence::NodeLog;

#[derive(Debug, Clone)]
pub struct Node {
    engine: Engine,
    shells: NodeShells,
    /// Of the container, and of the Node object.
    pub name: String,
    /// The name less the cluster's, as suites give it: `control-plane`, `worker2`.
    pub role: String,
    pub address: Ipv4Addr,
    pub(super) network: Endpoint,
}

impl Node {
    /// In the order of their names, so a control plane comes first.
    pub async fn all(engine: &Engine, cluster: &str) -> Result<Vec<Self>> {
        let mut nodes = Vec::new();
        for EngineContainer { name, network, .. } in engine.labelled(CLUSTER_LABEL, cluster).await? {
            let role = name.strip_prefix(&format!("{cluster}-")).unwrap_or(&name).to_owned();
            if role == "external-load-balancer" {
                continue;
            }
            let network = network.with_context(|| format!("node {name} is not running"))?;
            let shells = NodeShells::new(engine.clone(), name.clone());
            nodes.push(Self { engine: engine.clone(), shells, name, role, address: network.address.addr(), network });
        }
        nodes.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(nodes)
    }

    /// Runs a bash script as root. Values go in as arguments, never into the script's text.
    pub async fn run(&self, script: &str, args: &[&str]) -> Result<String> {
        self.shells.run(script, args).await
    }

    /// Writes a file that only root can read.
    pub async fn write(&self, path: &str, content: Vec<u8>) -> Result<()> {
        let command = ["exec", "--interactive", &self.name, "sh", "-c", r#"umask 077 && cat >"$0""#, path];
        self.engine.docker().args(command).input(content).output().await.map(drop)
    }

    pub(super) async fn stopped(&self) -> String {
        match self.engine.wait(&self.name).await {
            Ok(code) => format!("node {} stopped, with exit code {code}", self.name),
            Err(error) => format!("lost sight of node {}: {error:#}", self.name),
        }
    }

    /// The end of each node's console and journal, from as many as can still tell.
    pub async fn logs(engine: &Engine, names: impl Iterator<Item = String>) -> Vec<NodeLog> {
        let logs = names.map(|node| async move {
            let console = engine.docker().args(["logs", "--tail", "200", &node]);
            let journal = engine.docker().args(["exec", &node, "journalctl", "--no-pager", "--lines", "500"]);
            let parts = join_all([console, journal].map(|part| part.timeout(Duration::from_secs(5)).output())).await;
            let text = parts.into_iter().map(|part| part.unwrap_or_else(|error| format!("{error:#}\n"))).collect();
            NodeLog { node, text }
        });
        join_all(logs).await
    }
}
