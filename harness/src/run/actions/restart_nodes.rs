//! `restart-nodes`: each node that runs a pod under test goes through what a reboot does to its pods.
//!
//! The node's container stays, as Docker may give it another address when it starts again. So the harness's
//! redirects, its load balancer's addresses and the faults are in place all along.

use std::time::Duration;

use anyhow::Result;
use unkind_core::evidence::Object;
use unkind_core::health;
use unkind_core::journal::Observation;

use super::ActionContext;

pub(super) async fn run(context: &ActionContext<'_>) -> Result<bool> {
    let (cluster, store) = (context.cluster, context.cluster.store());
    let nodes: Vec<_> = cluster.nodes.iter().filter(|node| !context.pods_on(&node.name).is_empty()).collect();
    if nodes.is_empty() {
        context.had_nothing_to_do("no node ran a pod under test");
    }
    for node in nodes {
        let mut pods = store.of_kind("", "Pod");
        pods.retain(|pod| pod.text("/spec/nodeName") == node.name && pod.text("/status/phase") == "Running");
        context.observe(Observation::NodeRestarting { node: node.name.clone() });
        context.say(format!("Node {} is restarting", node.name));
        node.run(include_str!("restart-node.sh"), &[]).await?;
        // Until the kubelet reports again, its pods still look ready.
        let is_back = |was: &Object| {
            store.get(was.uid()).is_none_or(|is| {
                // Whether the software comes back is for the health check to say.
                has_been_stopped(was, &is) && (cluster.scope.is_under_test(&is) || health::problem(&is).is_none())
            })
        };
        store.until(Duration::MAX, || pods.iter().all(is_back)).await;
        context.say(format!("Node {} is back", node.name));
    }
    Ok(true)
}

fn has_been_stopped(was: &Object, is: &Object) -> bool {
    let still_running = |old: &serde_json::Value| {
        is.container_statuses()
            .any(|new| new["containerID"] == old["containerID"] && new["state"]["running"].is_object())
    };
    !was.container_statuses().any(still_running)
}
