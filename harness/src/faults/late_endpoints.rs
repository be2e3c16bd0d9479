//! `late-endpoints`: rules ahead of kube-proxy's send a Service's calls to the endpoints that it had a while ago.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::net::Ipv4Addr;
use std::time::Instant;

use anyhow::Result;
use futures::FutureExt;
use tokio_util::task::AbortOnDropHandle;

use super::nft::Table;
use super::{Stage, Undo};
use crate::observe::ObjectChanges;
use unkind_core::evidence::Object;
use unkind_core::faults::{LateEndpoints, ServiceEndpoint};

/// kube-proxy masquerades what bears this mark.
const MASQUERADE: &str = "meta mark set meta mark or 0x4000";

struct Lag {
    fault: LateEndpoints,
    stage: Stage,
    table: Table,
    /// By uid.
    services: BTreeMap<String, Lagging>,
    written: String,
}

struct Lagging {
    service: Object,
    in_force: BTreeSet<ServiceEndpoint>,
    /// What it has changed to since, each with the time that it takes effect.
    coming: VecDeque<(Instant, BTreeSet<ServiceEndpoint>)>,
}

pub async fn arm(fault: &LateEndpoints, stage: Stage) -> Result<Undo> {
    let (_, changes) = stage.cluster.store().subscribe();
    let mut lag =
        Lag { fault: fault.clone(), stage, table: Table::new(), services: BTreeMap::new(), written: String::new() };
    for (service, in_force) in lag.selected() {
        lag.services.insert(service.uid().into(), Lagging { service, in_force, coming: VecDeque::new() });
    }
    lag.write().await?;
    let following = AbortOnDropHandle::new(tokio::spawn(async move {
        let followed = lag.follow(changes).await;
        followed.and(lag.table.remove(&lag.stage.cluster).await)
    }));
    Ok(async { following.await? }.boxed())
}

impl Lag {
    async fn follow(&mut self, mut changes: ObjectChanges) -> Result<()> {
        loop {
            let next = self.services.values().filter_map(|service| Some(service.coming.front()?.0)).min();
            tokio::select! {
                () = self.stage.lifted.cancelled() => return Ok(()),
                () = tokio::time::sleep_until(next.unwrap_or_else(Instant::now).into()), if next.is_some() => {}
                Some(change) = changes.recv() => match change.object.kind() {
                    "Service" | "EndpointSlice" => self.note_changes(change.at),
                    _ => continue,
                },
            }
            for lagging in self.services.values_mut() {
                while let Some((_, backends)) = lagging.coming.pop_front_if(|(due, _)| *due <= Instant::now()) {
                    lagging.in_force = backends;
                }
            }
            self.write().await?;
        }
    }

    /// Each with the backends that it has now.
    fn selected(&self) -> Vec<(Object, BTreeSet<ServiceEndpoint>)> {
        let scope = &self.stage.cluster.scope;
        let all_slices = scope.store.of_kind("discovery.k8s.io", "EndpointSlice");
        let with_backends = |service: Object| {
            let is_its = |slice: &&Object| {
                slice.namespace() == service.namespace()
                    && slice["metadata"]["labels"]["kubernetes.io/service-name"] == service.name()
            };
            let slices: Vec<_> = all_slices.iter().filter(is_its).cloned().collect();
            (service, ServiceEndpoint::all(&slices))
        };
        let services = scope.store.of_kind("", "Service").into_iter();
        services
            .filter(|service| self.fault.selects(service) && scope.is_under_test(service))
            .map(with_backends)
            .collect()
    }

    fn note_changes(&mut self, at: Instant) {
        let mut known = std::mem::take(&mut self.services);
        for (service, backends) in self.selected() {
            let (mut in_force, mut coming) = Default::default();
            match known.remove(service.uid()) {
                Some(lagging) => (in_force, coming) = (lagging.in_force, lagging.coming),
                // `setup` made it and a step has just edited it, so it already leads somewhere.
                None if self.stage.cluster.scope.inventory().counterpart(&service).is_some() => {
                    in_force = backends.clone()
                }
                None => {}
            }
            let mut lagging = Lagging { service, in_force, coming };
            if backends != *lagging.coming.back().map_or(&lagging.in_force, |(_, latest)| latest) {
                self.stage.hit(lagging.service.reference().path(), 1);
                lagging.coming.push_back((at + self.fault.delay, backends));
            }
            self.services.insert(lagging.service.uid().into(), lagging);
        }
    }

    async fn write(&mut self) -> Result<()> {
        let nodes: BTreeSet<_> = self.stage.cluster.nodes.iter().map(|node| node.address).collect();
        let rules = self.services.values().flat_map(|lagging| lagging.rules(&nodes)).collect::<Vec<_>>().join("\n");
        if rules != self.written {
            let chain = |hook| format!("chain at_{hook} {{ type nat hook {hook} priority -120; jump services; }}");
            let table = format!("chain services {{\n{rules}\n}}\n{}\n{}", chain("prerouting"), chain("output"));
            self.table.write(&self.stage.cluster, &table).await?;
            self.written = rules;
        }
        Ok(())
    }
}

impl Lagging {
    /// They do without `fib` and `numgen`, which Docker Desktop's kernel lacks.
    fn rules(&self, nodes: &BTreeSet<Ipv4Addr>) -> Vec<String> {
        let (service, mut rules) = (&self.service, Vec::new());
        let to = |address: &str| Some(format!("ip daddr {}", address.parse::<Ipv4Addr>().ok()?));
        for port in service.list("/spec/ports") {
            let Some(protocol) = ["tcp", "udp"].into_iter().find(|name| port["protocol"] == name.to_uppercase()) else {
                continue;
            };
            let at =
                |address: String, number: &str| Some(format!("{address} {protocol} dport {}", port[number].as_u64()?));
            let inside = to(service.text("/spec/clusterIP")).and_then(|address| at(address, "port"));
            let mut outside = Vec::new();
            if service.text("/spec/externalTrafficPolicy") == "Cluster" {
                outside.extend(at(format!("ip daddr {nodes:?}"), "nodePort"));
                outside.extend(
                    to(service.text("/status/loadBalancer/ingress/0/ip")).and_then(|address| at(address, "port")),
                );
            }
            let name = port["name"].as_str().unwrap_or_default();
            let backends: Vec<_> = self.in_force.iter().filter(|backend| backend.port_name == name).collect();
            rules.extend(outside.iter().map(|calls| format!("{calls} {MASQUERADE}")));
            for calls in inside.iter().chain(&outside) {
                for (ServiceEndpoint { address, port, .. }, left) in backends.iter().zip((1..=backends.len()).rev()) {
                    // Or a pod that reached itself would answer itself directly.
                    rules.push(format!("{calls} ip saddr {address} {MASQUERADE}"));
                    let share = u32::MAX as usize / left;
                    rules.push(format!("{calls} meta random <= {share} dnat to {address}:{port}"));
                }
                // The kernel rations the ICMP errors of a plain `reject`.
                rules.push(format!("{calls} reject {}", if protocol == "tcp" { "with tcp reset" } else { "" }));
            }
        }
        rules
    }
}
