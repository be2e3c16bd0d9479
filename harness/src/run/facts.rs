//! What `explore` needs to know of a cluster, as an attempt left it.

use futures::future::try_join_all;
use unkind_core::attempt::Conclusion;
use unkind_core::explore::{ClusterFacts, MOVED_PORT_CLASSES, host_network_pods};
use unkind_core::results::Verdict;

use crate::cluster::Cluster;
use crate::observe::Logs;

/// Each listening socket: its protocol, its port, and the cgroups of its process, which name the container. With an
/// argument, also those in the pods' networks.
const SOCKETS: &str = r#"
shopt -s nullglob
for network in /proc/self/ns/net ${1:+/var/run/netns/*}; do
  # A pod may go meanwhile.
  nsenter --net="$network" ss --no-header --listening --numeric --tcp --udp --processes || [ ! -e "$network" ]
done | while read -r protocol _ _ _ address _ users; do
  [[ $users =~ pid=([0-9]+) ]] || continue
  echo "$protocol ${address##*:} $(tr '\n' ' ' <"/proc/${BASH_REMATCH[1]}/cgroup" || true)"
done"#;

pub async fn gather(cluster: &Cluster, conclusion: &Conclusion, has_faults: bool) -> ClusterFacts {
    let mut facts = ClusterFacts {
        on_cgroup_v1: cluster.engine.info["CgroupVersion"] == "1",
        failed_agent: cluster.api_proxy.failed_agent(),
        ..ClusterFacts::default()
    };
    let (evidence, result) = (&conclusion.evidence, &conclusion.result);
    let is_on_host_network = result.verdict == Verdict::Passed && host_network_pods(evidence).next().is_some();
    let was_refused = MOVED_PORT_CLASSES.map(Into::into).contains(result.class());
    if has_faults || !(is_on_host_network || was_refused) {
        return facts;
    }
    if is_on_host_network {
        let mut logs = Logs::new(cluster.access.client.clone());
        host_network_pods(evidence).for_each(|pod| logs.fetch(pod, true));
        facts.logs = logs.collect().await.into_iter().map(|log| log.text + "\n").collect();
    }
    let args: &[&str] = if was_refused { &["pods"] } else { &[] };
    match try_join_all(cluster.nodes.iter().map(|node| node.run(SOCKETS, args))).await {
        Ok(sockets) => facts.sockets = sockets.join("\n"),
        Err(error) => facts.error = Some(format!("{error:#}")),
    }
    facts
}
