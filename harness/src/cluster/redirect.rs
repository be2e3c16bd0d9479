//! Sending the nodes' API calls and pulls to the harness's proxies, and proving that they get there.

use std::collections::BTreeSet;
use std::net::{Ipv4Addr, SocketAddrV4};
use std::ops::RangeInclusive;
use std::sync::{Arc, Weak};

use anyhow::{Context, Result, bail, ensure};
use futures::future::try_join_all;
use http::StatusCode;
use parking_lot::Mutex;

use super::network::Network;
use super::{Cluster, Inventory, Node, api_proxy};
use crate::images::{Catalog, hosts};
use crate::observe::Store;
use unkind_core::journal::{Defect, Part};

/// The source of each connection to an API server's own port that redirect.sh has not marked as relayed.
const DIRECT_CALLERS: &str = "conntrack --dump --proto tcp --reply-port-src 6443 --mark 0/0x40 2>/dev/null | sed -E 's/^[^=]*src=([^ ]+).*/\\1/'";

pub struct Redirect {
    pub(super) nodes: Vec<Node>,
    pub(super) network: Network,
    /// The address of the `kubernetes` Service.
    pub(super) service: String,
    pub(super) api_port: u16,
    pub(super) pull_port: u16,
    pub(super) pull_key: String,
    pub(super) settings: Mutex<RegistrySettings>,
}

/// What scripts/registries.sh was last run for, and what it found.
#[derive(Default)]
pub(super) struct RegistrySettings {
    listed: BTreeSet<String>,
    /// A new inventory follows `setup` and each attempt, whose commands may have changed the settings.
    inventory: Weak<Inventory>,
    /// The names of the user's folders, on any node.
    users: BTreeSet<String>,
}

impl Cluster {
    /// Makes the nodes get these images from the harness, or says why they would not.
    pub async fn serve(&self, catalog: &Catalog) -> Result<()> {
        self.pull_proxy.serve(catalog.clone());
        let (listed, inventory) = (catalog.pulled_registries(), Arc::downgrade(&self.scope.inventory()));
        let is_current =
            |settings: &RegistrySettings| settings.listed == listed && settings.inventory.ptr_eq(&inventory);
        if is_current(&self.redirect.settings.lock()) {
            return Ok(());
        }
        let users = self.redirect.send_pulls(&listed).await?;
        if !listed.is_empty() {
            self.redirect.prove_pulls().await.context("the suite's `images` need `preload: true` on this cluster")?;
        }
        *self.redirect.settings.lock() = RegistrySettings { listed, inventory, users };
        Ok(())
    }
}

impl Redirect {
    /// Calls to the addresses of `load_balancers` are dropped, not refused, until kube-proxy knows them.
    pub(super) async fn install(&self, load_balancers: Option<RangeInclusive<Ipv4Addr>>, store: &Store) -> Result<()> {
        let kube_proxy = store.find("", "ConfigMap", "kube-system", "kube-proxy");
        let has_ipvs =
            kube_proxy.is_some_and(|map| map.text("/data/config.conf").lines().any(|line| line == "mode: ipvs"));
        let args = [
            self.service.clone(),
            self.network.subnet.to_string(),
            self.network.gateway.to_string(),
            self.network.from_nodes.to_string(),
            self.api_port.to_string(),
            self.pull_port.to_string(),
            load_balancers.map(|pool| format!("{}-{}", pool.start(), pool.end())).unwrap_or_default(),
            include_str!("scripts/relay.pl").into(),
            has_ipvs.to_string(),
        ];
        let args = args.each_ref().map(String::as_str);
        let calls = self.on_each_node(include_str!("scripts/redirect.sh"), &args);
        let no_images = BTreeSet::new();
        tokio::try_join!(calls, self.send_pulls(&no_images)).map(drop)
    }

    /// Gives the names of the user's folders of registry settings.
    async fn send_pulls(&self, listed_registries: &BTreeSet<String>) -> Result<BTreeSet<String>> {
        let proxy = SocketAddrV4::new(self.network.gateway, self.pull_port).to_string();
        let (server, mirror) = (hosts::as_server(&proxy, &self.pull_key), hosts::as_mirror(&proxy, &self.pull_key));
        let mut args = vec![server.as_str(), &mirror, hosts::PROOF_REGISTRY];
        args.extend(listed_registries.iter().map(String::as_str));
        let names = self.on_each_node(include_str!("scripts/registries.sh"), &args).await?;
        Ok(names.concat().lines().map(String::from).collect())
    }

    pub(super) async fn undo(&self) -> Result<()> {
        self.on_each_node(include_str!("scripts/undo-redirect.sh"), &[]).await.map(drop)
    }

    /// Fails, with the reason, unless a pod on each node would reach the API proxy.
    pub async fn prove_api_calls(&self) -> Result<()> {
        let url = format!("https://{}{}", self.service, api_proxy::PROOF_PATH);
        let statuses = self.on_each_node(include_str!("scripts/prove-api.sh"), &[&url]).await?;
        for (node, status) in self.nodes.iter().zip(statuses) {
            let why = match status.trim().parse() {
                Ok(StatusCode::IM_A_TEAPOT) => continue,
                Ok(_) => "goes straight to the API server, as when a network plugin balances Services itself",
                Err(_) => "gets no answer, as when kube-proxy is not running",
            };
            bail!(
                "pods' API requests do not pass through unkind's proxy: on node {}, a call to the `kubernetes` Service \
                 {why}. Only `clients: steps` can work on this cluster",
                node.role
            );
        }
        Ok(())
    }

    /// Fails, with the reason, unless each node's containerd asks the pull proxy.
    pub async fn prove_pulls(&self) -> Result<()> {
        let image = format!("{}/proof:1", hosts::PROOF_REGISTRY);
        let answers = self.on_each_node(include_str!("scripts/prove-pulls.sh"), &[&image]).await?;
        for (node, answer) in self.nodes.iter().zip(answers) {
            ensure!(
                answer.contains("teapot"),
                "pulls do not pass through unkind's proxy: containerd on node {} does not use it, as when its config \
                 sets `registry.mirrors`. Put mirrors in /etc/containerd/certs.d instead. A trial pull gave: {}",
                node.role,
                answer.lines().find_map(|line| line.strip_prefix("grpc-message: ")).unwrap_or("no message").trim()
            );
        }
        Ok(())
    }

    /// Whether the user's own settings decide where an image of `registry` comes from, unless the suite lists it.
    pub fn leaves_to_user(&self, registry: &str) -> bool {
        // containerd also accepts `host_port_` for `host:port`.
        let spellings = [registry.into(), format!("{}_", registry.replace(':', "_")), "_default".into()];
        spellings.iter().any(|name| self.settings.lock().users.contains(name))
    }

    /// A defect for each node that has, since it was last asked, dropped a call that was readdressed to the proxy.
    pub(super) async fn dropped_calls(&self) -> Result<Vec<Defect>> {
        let counts = self.on_each_node(include_str!("scripts/dropped-calls.sh"), &[]).await?;
        let dropping = self.nodes.iter().zip(counts).filter(|(_, count)| count.trim() != "0");
        let defect = |(node, _): (&Node, String)| {
            let message = format!(
                "on node {}, a NetworkPolicy dropped pods' API calls that it might have let through on plain kind: with \
                 IPVS, a bridge or no tproxy in the kernel, it sees them go to unkind at {}. Allow that address",
                node.role, self.network.from_nodes
            );
            Defect::new(Part::Harness, message)
        };
        Ok(dropping.map(defect).collect())
    }

    /// The addresses that have lately called an API server without passing through the proxy.
    pub async fn direct_callers(&self) -> Result<BTreeSet<String>> {
        Ok(self.on_each_node(DIRECT_CALLERS, &[]).await?.concat().lines().map(String::from).collect())
    }

    async fn on_each_node(&self, script: &str, args: &[&str]) -> Result<Vec<String>> {
        try_join_all(self.nodes.iter().map(|node| node.run(script, args))).await
    }
}
