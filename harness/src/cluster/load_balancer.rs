//! A load balancer for the cluster: an address of the node network, put on a node. kube-proxy does the rest.

use std::collections::{BTreeSet, HashMap};
use std::net::Ipv4Addr;
use std::ops::RangeInclusive;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use ipnet::{Ipv4AddrRange, Ipv4Net};
use parking_lot::Mutex;
use serde_json::json;
use tokio::sync::watch;
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

use super::access::Access;
use super::{Node, Scope};
use unkind_core::evidence::Object;

/// A neighbour remembers where an address was for half a minute. Asking for the gateway from the new place
/// corrects it, and any connection that starts will ask.
const ADD: &str = r#"
ip address replace "$1/32" dev eth0
ip neighbour flush to "$2" dev eth0
curl --silent --noproxy '*' --max-time 0.02 --interface "$1" "http://$2:9" || true"#;
const REMOVE: &str = r#"ip address delete "$1/32" dev eth0"#;

/// Asked of each Service that needs an address. It answers with what to wait for first, if anything.
pub type AddressHold = Arc<dyn Fn(&Object) -> Option<futures::future::BoxFuture<'static, ()>> + Send + Sync>;

pub struct LoadBalancer {
    shared: Arc<BalancerState>,
    _task: AbortOnDropHandle<()>,
}

struct BalancerState {
    access: Access,
    scope: Scope,
    nodes: Vec<Node>,
    pool: Option<RangeInclusive<Ipv4Addr>>,
    taken: watch::Sender<HashMap<String, Ipv4Addr>>,
    holds: Mutex<Vec<(AddressHold, CancellationToken)>>,
    failure: Mutex<Option<String>>,
}

/// The addresses of one cluster's load balancers.
///
/// Docker hands out a subnet from the bottom. Each address there stands for a block at the top, so clusters that
/// share a network cannot share a block, and need no other agreement.
pub fn pool(subnet: Ipv4Net, first_node: Ipv4Addr) -> Option<RangeInclusive<Ipv4Addr>> {
    let (bottom, top) = (subnet.network().to_bits(), subnet.broadcast().to_bits());
    let size = ((top - bottom) / 128).clamp(4, 128);
    let end = top.checked_sub((first_node.to_bits() - bottom).checked_mul(size)?)?;
    let start = end.checked_sub(size - 1).filter(|start| *start > bottom + (top - bottom) / 4)?;
    Some(start.into()..=end.into())
}

impl LoadBalancer {
    pub(super) fn start(
        access: &Access,
        scope: &Scope,
        nodes: &[Node],
        pool: Option<RangeInclusive<Ipv4Addr>>,
    ) -> Self {
        // A cluster from an earlier run has the addresses that its `setup` got.
        let services = scope.store.of_kind("", "Service");
        let given = |service: &Object| service.text("/status/loadBalancer/ingress/0/ip").parse().ok();
        let taken = services
            .iter()
            .filter(|service| is_ours(service))
            .filter_map(|service| Some((service.uid().into(), given(service)?)));
        let shared = Arc::new(BalancerState {
            access: access.clone(),
            scope: scope.clone(),
            nodes: nodes.to_vec(),
            pool,
            taken: watch::Sender::new(taken.collect()),
            holds: Mutex::default(),
            failure: Mutex::default(),
        });
        Self { _task: AbortOnDropHandle::new(tokio::spawn(follow(shared.clone()))), shared }
    }

    /// Holds addresses back until `lifted`, which also frees those being held.
    pub fn hold(&self, hold: AddressHold, lifted: CancellationToken) {
        let mut holds = self.shared.holds.lock();
        holds.retain(|(_, lifted)| !lifted.is_cancelled());
        holds.push((hold, lifted));
    }

    /// Fails when a Service went without its address through the harness's own fault.
    pub(super) fn check(&self) -> Result<()> {
        match self.shared.failure.lock().take() {
            Some(failure) => bail!("the harness's load balancer failed: {failure}"),
            None => Ok(()),
        }
    }

    /// Waits until the addresses of deleted Services are off the nodes.
    pub(super) async fn settle(&self) -> Result<()> {
        let (store, mut taken) = (&self.shared.scope.store, self.shared.taken.subscribe());
        let settled =
            taken.wait_for(|taken| taken.keys().all(|uid| store.get(uid).is_some_and(|service| is_ours(&service))));
        tokio::time::timeout(Duration::from_secs(30), settled).await.context("an address was not given back")??;
        self.check()
    }
}

fn is_ours(service: &Object) -> bool {
    service.text("/spec/type") == "LoadBalancer" && service["spec"]["loadBalancerClass"].is_null()
}

/// Runs one task for each Service. Dropping its sender ends it.
async fn follow(shared: Arc<BalancerState>) {
    let store = &shared.scope.store;
    let (existing, mut changes) = store.subscribe();
    let mut existing = existing.into_iter();
    let mut served: HashMap<String, watch::Sender<()>> = HashMap::new();
    let mut tasks = JoinSet::new();
    loop {
        let (object, deleted) = match existing.next() {
            Some(object) => (object, false),
            None => match changes.recv().await {
                Some(change) => (change.object, change.deleted),
                None => return,
            },
        };
        while tasks.try_join_next().is_some() {}
        if object.is("discovery.k8s.io", "EndpointSlice") {
            served.get(object.owner_uid().unwrap_or_default()).inspect(|nudge| nudge.send_replace(()));
        } else if !object.is("", "Service") {
        } else if deleted || !is_ours(&object) {
            served.remove(object.uid());
        } else if let Some(nudge) = served.get(object.uid()) {
            nudge.send_replace(());
        } else {
            let (nudge, nudged) = watch::channel(());
            served.insert(object.uid().into(), nudge);
            let shared = shared.clone();
            tasks.spawn(async move {
                if let Err(error) = shared.serve(&object, nudged).await {
                    *shared.failure.lock() = Some(format!("{error:#}"));
                }
                shared.taken.send_modify(|taken| {
                    taken.remove(object.uid());
                });
            });
        }
    }
}

impl BalancerState {
    async fn serve(&self, service: &Object, mut nudged: watch::Receiver<()>) -> Result<()> {
        let mut held = std::pin::pin!(self.held(service));
        let mut is_held = true;
        let address = self.allocate(service)?;
        let text = address.to_string();
        // On a node from the start, so that only one request stands between the end of a delay and the Service.
        let mut holder: Option<&Node> = None;
        loop {
            let current = self.scope.store.get(service.uid()).filter(is_ours);
            if let Some(current) = &current {
                let node = self.place(current, holder);
                if holder.is_none_or(|holder| holder.name != node.name) {
                    self.withdraw(holder.replace(node), &text).await?;
                    node.run(ADD, &[&text, &node.network.gateway.to_string()]).await?;
                }
                if !is_held && current.list("/status/loadBalancer/ingress").is_empty() {
                    let status = json!({"loadBalancer": {"ingress": [{"ip": text}]}});
                    let patched = self.access.edit(&self.scope.store, current)?.patch_status(status).await;
                    // It is refused when the Service has just changed its type, or by a webhook under test.
                    if patched.is_err() && tokio::time::timeout(Duration::from_secs(1), nudged.changed()).await.is_err()
                    {
                        continue;
                    }
                }
            }
            tokio::select! {
                () = &mut held, if is_held => is_held = false,
                nudge = nudged.changed() => if nudge.is_err() {
                    return self.withdraw(holder, &text).await;
                },
            }
        }
    }

    /// Ends when every fault that holds this Service back has let go.
    fn held(&self, service: &Object) -> impl Future<Output = ()> + use<> {
        let waiting = service.list("/status/loadBalancer/ingress").is_empty() && self.scope.is_under_test(service);
        let holds = self.holds.lock().clone().into_iter().filter(|(_, lifted)| waiting && !lifted.is_cancelled());
        let waits: Vec<_> = holds.filter_map(|(hold, lifted)| Some((hold(service)?, lifted))).collect();
        async move {
            for (wait, lifted) in waits {
                lifted.run_until_cancelled(wait).await;
            }
        }
    }

    fn allocate(&self, service: &Object) -> Result<Ipv4Addr> {
        let pool = self.pool.clone().context("the node network is too small to spare addresses")?;
        let mut address = None;
        self.taken.send_modify(|taken| {
            let used: BTreeSet<_> = taken.values().copied().collect();
            let free = || Ipv4AddrRange::new(*pool.start(), *pool.end()).find(|address| !used.contains(address));
            address = taken.get(service.uid()).copied().or_else(free);
            taken.extend(address.map(|address| (service.uid().into(), address)));
        });
        address.with_context(|| format!("no address is left for {}", service.reference()))
    }

    /// Under `externalTrafficPolicy: Local`, only a node with a ready endpoint passes traffic on.
    fn place<'a>(&'a self, service: &Object, holder: Option<&'a Node>) -> &'a Node {
        let mut ready = BTreeSet::new();
        if service.text("/spec/externalTrafficPolicy") == "Local" {
            let slices = self.scope.store.of_kind("discovery.k8s.io", "EndpointSlice");
            let own = slices.iter().filter(|slice| slice.owner_uid() == Some(service.uid()));
            let endpoints = own
                .flat_map(|slice| slice.list("/endpoints"))
                .filter(|endpoint| endpoint["conditions"]["ready"] == true);
            ready.extend(endpoints.filter_map(|endpoint| Some(endpoint["nodeName"].as_str()?.to_owned())));
        }
        let mut candidates = holder.into_iter().chain(&self.nodes);
        candidates.find(|node| ready.contains(&node.name)).or(holder).unwrap_or(&self.nodes[0])
    }

    async fn withdraw(&self, holder: Option<&Node>, address: &str) -> Result<()> {
        match holder {
            Some(node) => node.run(REMOVE, &[address]).await.map(drop),
            None => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn clusters_on_one_network_get_blocks_that_do_not_overlap() {
        for subnet in ["172.18.0.0/16", "192.168.16.0/20", "10.0.0.0/24"] {
            let subnet: Ipv4Net = subnet.parse().unwrap();
            let pools: Vec<_> = subnet.hosts().take(40).map(|node| pool(subnet, node).unwrap()).collect();
            assert!(pools.windows(2).all(|pair| pair[1].end() < pair[0].start()));
            assert!(pools.iter().all(|pool| subnet.contains(pool.start()) && *pool.end() < subnet.broadcast()));
            assert!(subnet.hosts().take(40).all(|node| node < *pools[39].start()));
        }
    }

    #[test]
    fn a_crowded_network_has_no_block_to_give() {
        assert_eq!(pool("10.0.0.0/24".parse().unwrap(), "10.0.0.200".parse().unwrap()), None);
    }
}
