//! `dns-outage`: each node refuses its pods' lookups, as it does when the DNS Service has no endpoints.
//!
//! A pod asks before the API has its address. So the rules name the pods to spare, and note who else asked.

use std::collections::{BTreeMap, BTreeSet};
use std::net::Ipv4Addr;
use std::time::Duration;

use anyhow::{Context, Result};
use futures::FutureExt;
use futures::future::try_join_all;
use regex::Regex;
use tokio_util::task::AbortOnDropHandle;

use super::nft::Table;
use super::{Stage, Undo};
use unkind_core::faults::{self, DnsOutage};

/// The kernel offers no notice of a refusal, so until the first hit it is asked this often.
const POLL: Duration = Duration::from_millis(200);

struct Outage {
    fault: DnsOutage,
    stage: Stage,
    table: Table,
    server: Ipv4Addr,
    /// The workload of the pod at each address, if the fault selects it.
    pods: BTreeMap<Ipv4Addr, Option<String>>,
    /// The lookups of each address that are already among the hits.
    counted: BTreeMap<Ipv4Addr, u64>,
}

pub async fn arm(fault: &DnsOutage, stage: Stage) -> Result<Undo> {
    let service = stage.cluster.store().find("", "Service", "kube-system", "kube-dns");
    let server =
        service.and_then(|it| it.text("/spec/clusterIP").parse().ok()).context("there is no kube-dns Service")?;
    let (pods, counted) = Default::default();
    let mut outage = Outage { fault: fault.clone(), stage, table: Table::new(), server, pods, counted };
    outage.learn_pods();
    outage.write().await?;
    let following = AbortOnDropHandle::new(tokio::spawn(async move {
        let followed = outage.follow().await;
        followed.and(outage.table.remove(&outage.stage.cluster).await)
    }));
    Ok(async { following.await? }.boxed())
}

impl Outage {
    async fn follow(&mut self) -> Result<()> {
        loop {
            let is_lifted = self.stage.lifted.run_until_cancelled(tokio::time::sleep(POLL)).await.is_none();
            if self.learn_pods() && !is_lifted {
                self.write().await?;
            }
            if is_lifted || (!self.stage.was_hit.is_cancelled() && self.pods.values().any(Option::is_some)) {
                self.count().await?;
            }
            if is_lifted {
                return Ok(());
            }
        }
    }

    /// Whether anything is new. A pod that has gone is remembered, for the lookups that it made.
    fn learn_pods(&mut self) -> bool {
        let (scope, before) = (&self.stage.cluster.scope, self.pods.clone());
        for pod in scope.store.of_kind("", "Pod").iter().filter(|pod| pod["spec"]["hostNetwork"] != true) {
            let Ok(address) = pod.text("/status/podIP").parse() else { continue };
            let workload = scope.workload(pod);
            let is_selected = scope.is_under_test(pod) && faults::selects(&self.fault.workloads, &workload);
            self.pods.insert(address, is_selected.then(|| workload.path()));
        }
        self.pods != before
    }

    async fn write(&self) -> Result<()> {
        let from = |selected: bool| {
            let pods = self.pods.iter().filter(|(_, workload)| workload.is_some() == selected);
            let addresses: BTreeSet<_> = pods.map(|(address, _)| *address).chain([Ipv4Addr::UNSPECIFIED]).collect();
            format!("ip saddr {addresses:?}")
        };
        let (server, spared, selected) = (self.server, from(false), from(true));
        // A pod that is not known yet may be one to spare. Its resolver asks again if it hears nothing.
        let unknown = if self.fault.workloads.is_empty() { "reject" } else { "drop" };
        let rules = format!(
            "set askers {{ type ipv4_addr; flags dynamic; size 65535; }}
            chain lookup {{
              {spared} accept
              add @askers {{ ip saddr counter }}
              {selected} reject
              {unknown}
            }}
            chain arriving {{
              type filter hook prerouting priority -150;
              ip daddr {server} meta l4proto {{ tcp, udp }} th dport 53 jump lookup
            }}"
        );
        self.table.write(&self.stage.cluster, &rules).await
    }

    async fn count(&mut self) -> Result<()> {
        let (nodes, args) = (self.stage.cluster.nodes.iter(), [self.table.name.as_str()]);
        let sets = try_join_all(nodes.map(|node| node.run(r#"nft list set ip "$1" askers"#, &args))).await?.concat();
        for (_, [address, packets]) in
            Regex::new(r"([\d.]+) counter packets (\d+)")?.captures_iter(&sets).map(|it| it.extract())
        {
            let (address, packets) = (address.parse()?, packets.parse::<u64>()?);
            if let Some(Some(workload)) = self.pods.get(&address) {
                let counted = self.counted.insert(address, packets).unwrap_or_default();
                self.stage.hit(workload.clone(), packets.saturating_sub(counted));
            }
        }
        Ok(())
    }
}
