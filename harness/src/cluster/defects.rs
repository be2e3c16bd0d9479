//! Asking the machine whether it is sound, before a failure is blamed on the software and after a reset.

use anyhow::Result;
use futures::future::join_all;
use unkind_core::evidence::NodeLog;
use unkind_core::journal::{Defect, Part};

use super::{Cluster, LoadBalancer, Node};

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
    let role = [node.role.as_str()];
    let (has_room, silent) = tokio::join!(node.check(), node.run(include_str!("scripts/control-plane.sh"), &role));
    has_room?;
    let defect = |program: &str| {
        let part = match program {
            "kube-apiserver" => Part::ApiServer,
            "kube-scheduler" => Part::Scheduler,
            "kube-controller-manager" => Part::ControllerManager,
            _ => Part::Kubelet,
        };
        Defect::new(part, format!("{program} does not answer on node {}", node.name))
    };
    Ok(silent?.lines().map(defect).collect())
}
