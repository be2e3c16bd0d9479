//! `held-port`: a process outside Kubernetes listens on a port of the node.

use std::collections::HashSet;

use anyhow::Result;
use futures::FutureExt;
use futures::future::try_join_all;

use super::{Stage, Undo};
use unkind_core::evidence::Object;
use unkind_core::faults::HeldPort;

/// systemd's own UDP sockets allow sharing, and would keep out no program that asks to share.
const HOLD: &str = r#"
unit=$1 protocol=$2 port=$3
if [ -n "$(ss --no-header --listening --numeric "--$protocol" "sport = :$port")" ]; then
  echo taken
elif [ "$protocol" = tcp ]; then
  systemd-run --quiet --collect --unit "$unit" --socket-property "ListenStream=$port" sleep infinity
else
  systemd-run --quiet --collect --unit "$unit" --service-type forking perl -MSocket -e \
    'socket(S, PF_INET, SOCK_DGRAM, 0) and bind(S, sockaddr_in(shift, INADDR_ANY)) or die $!; fork or sleep' "$port"
fi"#;
const RELEASE: &str = r#"systemctl stop "$1.*""#;

pub async fn arm(fault: &HeldPort, stage: Stage) -> Result<Undo> {
    let (port, protocol) = (fault.port.to_string(), fault.protocol.to_string());
    let unit = format!("unkind-{protocol}-{port}");
    let nodes = stage.nodes(&fault.nodes);
    let args = [unit.as_str(), &protocol, &port];
    let answers = try_join_all(nodes.iter().map(|node| node.run(HOLD, &args))).await?;
    let mut held = Vec::new();
    for (node, answer) in nodes.into_iter().zip(answers) {
        match answer.trim() {
            "taken" => stage.remark(format!("port {port} could not be held on {}: it was in use", node.role)),
            _ => held.push(node),
        }
    }

    let names: HashSet<String> = held.iter().map(|node| node.name.clone()).collect();
    let before = stage.cluster.store().of_kind("", "Pod");
    let mut started: HashSet<String> = before.iter().flat_map(container_ids).collect();
    let counting = stage.on_pods(move |stage, pod| {
        if pod["spec"]["hostNetwork"] == true && names.contains(pod.text("/spec/nodeName")) {
            let new = container_ids(pod).filter(|id| started.insert(id.clone())).count();
            stage.hit(stage.cluster.scope.workload(pod).path(), new as u64);
        }
    });
    Ok(async move {
        counting.await?;
        let args = [unit.as_str()];
        try_join_all(held.iter().map(|node| node.run(RELEASE, &args))).await.map(drop)
    }
    .boxed())
}

fn container_ids(pod: &Object) -> impl Iterator<Item = String> {
    pod.container_statuses().filter_map(|status| Some(status["containerID"].as_str()?.to_owned()))
}
