//! A kind cluster, with the harness's proxies and load balancer attached.

pub mod access;
pub mod api_proxy;
mod defects;
mod downtime;
mod inventory;
pub mod kind;
pub mod load_balancer;
pub mod network;
mod node;
mod node_shell;
mod node_state;
mod probe;
mod redirect;
mod reset;
mod scope;
mod status;
mod usable;

use std::path::Path;

use anyhow::{Context, Result, bail};
use futures::future::select_all;

pub use inventory::Inventory;
pub use node::Node;
pub use scope::Scope;
pub use usable::probe_dns_often;

use self::access::Access;
use self::api_proxy::ApiProxy;
use self::load_balancer::LoadBalancer;
use self::network::Network;
use self::redirect::Redirect;
use crate::claim;
use crate::engine::Engine;
use crate::images::PullProxy;
use crate::observe::{Observer, Store};
use unkind_core::suite::ClusterSpec;

pub struct Cluster {
    pub engine: Engine,
    pub name: String,
    pub nodes: Vec<Node>,
    pub access: Access,
    pub observer: Observer,
    pub scope: Scope,
    pub api_proxy: ApiProxy,
    pub pull_proxy: PullProxy,
    pub redirect: Redirect,
    /// `None` under `load_balancer: false`.
    pub load_balancer: Option<LoadBalancer>,
    /// False when the pod network is left to `setup` or the steps.
    pub default_cni: bool,
}

impl Cluster {
    /// Takes charge of a cluster that kind has made, now or in an earlier run.
    pub async fn attach(engine: &Engine, name: &str, kubeconfig: &Path, spec: &ClusterSpec) -> Result<Self> {
        let access = Access::read(kubeconfig).await?;
        let machines = async {
            let nodes = Node::all(engine, name).await?;
            let first = nodes.first().context("the cluster has no nodes")?;
            let (network, keys) = tokio::try_join!(Network::of(engine, first), api_proxy::Keys::read(first))?;
            anyhow::Ok((nodes, network, keys))
        };
        let (observer, (nodes, network, keys)) = tokio::try_join!(Observer::start(access.client.clone()), machines)?;
        let scope = Scope::new(observer.store().clone());

        let (for_pods, for_pulls) = (network.listen().await?, network.listen().await?);
        let (api_port, pull_port) = (for_pods.local_addr()?.port(), for_pulls.local_addr()?.port());
        let api_proxy = ApiProxy::start(for_pods, &access, keys, scope.clone()).await?;
        let addresses = nodes.iter().map(|node| (node.address.into(), node.name.clone())).collect();
        let pull_proxy = PullProxy::start(for_pulls, addresses, claim::user_folder("XDG_CACHE_HOME", ".cache")?);
        pull_proxy.act_for_nodes(engine, &nodes[0].name, &spec.config.document);

        let service = observer.store().find("", "Service", "default", "kubernetes");
        let service = service.context("the cluster has no `kubernetes` Service")?.text("/spec/clusterIP").into();
        let (pull_key, settings) = (pull_proxy.key().into(), Default::default());
        let redirect = Redirect { nodes: nodes.clone(), network, service, api_port, pull_port, pull_key, settings };
        let pool = load_balancer::pool(network.subnet, nodes[0].address);
        redirect.install(pool.clone().filter(|_| spec.load_balancer), observer.store()).await?;

        let load_balancer = spec.load_balancer.then(|| LoadBalancer::start(&access, &scope, &nodes, pool));
        let (engine, name, default_cni) = (engine.clone(), name.into(), spec.config.default_cni);
        Ok(Self {
            engine,
            name,
            nodes,
            access,
            observer,
            scope,
            api_proxy,
            pull_proxy,
            redirect,
            load_balancer,
            default_cni,
        })
    }

    /// Leaves the cluster working without the harness.
    pub async fn detach(&self) -> Result<()> {
        self.redirect.undo().await
    }

    pub fn store(&self) -> &Store {
        self.observer.store()
    }

    /// The architecture and the Kubernetes version, as the first node gives them.
    pub fn platform(&self) -> Option<(String, String)> {
        let node = self.store().find("", "Node", "", &self.nodes.first()?.name)?;
        Some((node.text("/status/nodeInfo/architecture").into(), node.text("/status/nodeInfo/kubeletVersion").into()))
    }

    /// Ends, with the reason, when a node stops or the engine does.
    pub async fn lost(&self) -> String {
        let stops = self.nodes.iter().map(|node| Box::pin(node.stopped()));
        select_all(stops).await.0
    }

    /// Does `work`, or fails as soon as a node is lost.
    pub async fn unless_lost<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        tokio::select! {
            done = work => done,
            lost = self.lost() => bail!(lost),
        }
    }
}
