//! What `explore` needs to know of a cluster, as an attempt left it.

use futures::future::try_join_all;
use unkind_core::evidence::Evidence;
use unkind_core::explore::{ClusterFacts, host_network_pods};

use crate::cluster::Cluster;
use crate::observe::Logs;

/// Each listening socket: its protocol, its port, and the cgroups of its process, which name the container.
const SOCKETS: &str = r#"
ss --no-header --listening --numeric --tcp --udp --processes | while read -r protocol _ _ _ address _ users; do
  [[ $users =~ pid=([0-9]+) ]] || continue
  echo "$protocol ${address##*:} $(tr '\n' ' ' <"/proc/${BASH_REMATCH[1]}/cgroup" || true)"
done"#;

pub async fn gather(cluster: &Cluster, evidence: &Evidence, with_ports: bool) -> ClusterFacts {
    let mut facts = ClusterFacts {
        on_cgroup_v1: cluster.engine.info["CgroupVersion"] == "1",
        failed_agent: cluster.api_proxy.failed_agent(),
        ..ClusterFacts::default()
    };
    if with_ports && host_network_pods(evidence).next().is_some() {
        let mut logs = Logs::new(cluster.access.client.clone());
        host_network_pods(evidence).for_each(|pod| logs.fetch(pod, true));
        facts.logs = logs.collect().await.into_iter().map(|log| log.text + "\n").collect();
        match try_join_all(cluster.nodes.iter().map(|node| node.run(SOCKETS, &[]))).await {
            Ok(sockets) => facts.sockets = sockets.join("\n"),
            Err(error) => facts.error = Some(format!("{error:#}")),
        }
    }
    facts
}
