//! Asking the machine whether it is sound, before a failure is blamed on the software and after a reset.

use anyhow::{Context, Result, ensure};
use futures::future::join_all;
use unkind_core::evidence::NodeLog;
use unkind_core::journal::{Defect, Part};

use super::{Cluster, LoadBalancer, Node};

/// Less than this on a node's disk, and what fails there is the machine's fault.
const LEAST_FREE_KIB: u64 = 16 * 1024;

impl Cluster {
    pub async fn defects(&self) -> Vec<Defect> {
        let (of_nodes, of_calls) =
            tokio::join!(join_all(self.nodes.iter().map(defects_of)), self.redirect.dropped_calls());
        let of_load_balancer = self.load_balancer.as_ref().map_or(Ok(()), LoadBalancer::check).map(|()| Vec::new());
        let unanswered = |error| vec![Defect::new(Part::Node, format!("{error:#}"))];
        of_nodes
            .into_iter()
            .chain([of_load_balancer, of_calls])
            .flat_map(|found| found.unwrap_or_else(unanswered))
            .collect()
    }

    pub async fn node_logs(&self) -> Vec<NodeLog> {
        Node::logs(&self.engine, self.nodes.iter().map(|node| node.name.clone())).await
    }
}

async fn defects_of(node: &Node) -> Result<Vec<Defect>> {
    let printed = node.run(include_str!("scripts/node-health.sh"), &[&node.role]).await;
    let printed = printed.with_context(|| format!("node {} does not answer", node.name))?;
    let mut lines = printed.lines();
    let free: u64 = lines.next().unwrap_or_default().trim().parse()?;
    ensure!(free >= LEAST_FREE_KIB, "no space left on device: node {} has {free} KiB free", node.name);
    let defect = |program: &str| {
        let part = match program {
            "kube-apiserver" => Part::ApiServer,
            "kube-scheduler" => Part::Scheduler,
            "kube-controller-manager" => Part::ControllerManager,
            _ => Part::Kubelet,
        };
        Defect::new(part, format!("{program} does not answer on node {}", node.name))
    };
    Ok(lines.map(defect).collect())
}
