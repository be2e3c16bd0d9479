//! `dns-outage`: each node refuses its pods' lookups, as it does when the DNS Service has no endpoints.
//!
//! A pod asks before the API has its address. So the rules name the pods to spare, and note who else asked.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::net::Ipv4Addr;
use std::time::Duration;

use anyhow::{Context, Result};
use futures::FutureExt;
use futures::future::try_join_all;
use jiff::{Span, SpanRelativeTo};
use regex::Regex;
use tokio_util::task::AbortOnDropHandle;

use super::nft::Table;
use super::{Stage, Undo};
use unkind_core::faults::{self, DnsOutage};

/// The kernel offers no notice of a refusal, so until the first hit it is asked this often.
const POLL: Duration = Duration::from_millis(200);
/// Each asker's entry expires after this long, so what is left of it tells when that pod first asked.
const REMEMBERED: Duration = Duration::from_secs(7 * 24 * 3600);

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
    let server = service
        .and_then(|service| service.text("/spec/clusterIP").parse().ok())
        .context("there is no kube-dns Service")?;
    let mut outage = Outage {
        fault: fault.clone(),
        stage,
        table: Table::new(),
        server,
        pods: Default::default(),
        counted: Default::default(),
    };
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
            let has_news = self.learn_pods();
            if is_lifted {
                // Lookups get through from here on, and the counts stay.
                self.table.write(&self.stage.cluster, "").await?;
            } else if has_news {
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
        let remembered = REMEMBERED.as_secs();
        let rules = format!(
            "set askers {{ type ipv4_addr; flags dynamic, timeout; timeout {remembered}s; size 65535; }}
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
        for Asker { address, lookups, first_asked_ago } in askers(&sets)? {
            if let Some(Some(workload)) = self.pods.get(&address) {
                let counted = self.counted.insert(address, lookups).unwrap_or_default();
                self.stage.hit_earlier(workload.clone(), lookups.saturating_sub(counted), Some(first_asked_ago));
            }
        }
        Ok(())
    }
}

struct Asker {
    address: Ipv4Addr,
    lookups: u64,
    first_asked_ago: Duration,
}

/// Reads nft's listings of the set. The earliest comes first.
fn askers(sets: &str) -> Result<Vec<Asker>> {
    let element = Regex::new(r"(\d+(?:\.\d+){3}) counter packets (\d+) bytes \d+ (?:timeout \w+ )?expires (\w+)")?;
    let mut askers = Vec::new();
    for (_, [address, lookups, expires]) in element.captures_iter(sets).map(|found| found.extract()) {
        let left = expires.parse::<Span>()?.to_duration(SpanRelativeTo::days_are_24_hours())?.unsigned_abs();
        let first_asked_ago = REMEMBERED.saturating_sub(left);
        askers.push(Asker { address: address.parse()?, lookups: lookups.parse()?, first_asked_ago });
    }
    askers.sort_by_key(|asker| Reverse(asker.first_asked_ago));
    Ok(askers)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_left_of_an_entry_tells_when_its_pod_first_asked() {
        let sets = "elements = { 10.244.0.5 counter packets 3 bytes 246 expires 6d23h59m59s600ms,
            10.244.1.7 counter packets 12 bytes 984 timeout 7d expires 6d23h58m }";
        let read = askers(sets)
            .unwrap()
            .into_iter()
            .map(|asker| (asker.address.octets()[3], asker.lookups, asker.first_asked_ago));
        assert_eq!(Vec::from_iter(read), [(7, 12, Duration::from_secs(120)), (5, 3, Duration::from_millis(400))]);
    }
}
