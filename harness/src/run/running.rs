//! A running cluster on its way round: created or adopted, set up, made clean for each attempt, and kept.

use std::collections::BTreeMap;
use std::fs;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};
use unkind_core::suite::Suite;

use super::home::Home;
use super::shell::Shell;
use crate::claim::{Claim, Kept};
use crate::cluster::{Cluster, kind, probe_dns_often};
use crate::engine::Engine;
use crate::images::Catalog;

const SAVED: &str = "cluster.json";
/// A kept cluster from another version is not adopted, and is replaced.
const SAVED_VERSION: u32 = 3;
/// It holds `setup`'s Secrets, so it is kept on the first node, which has them anyway.
const SAVED_INVENTORY: &str = "/kind/unkind-inventory.json";

pub struct Running {
    pub cluster: Arc<Cluster>,
    pub condition: Cleanliness,
    /// See [`super::recipe::recipe`].
    pub recipe: String,
    /// The suite that last used it: its file and name.
    pub user: String,
    home: Home,
    /// Keeps what `setup` left running in the background.
    setup_shell: Option<Shell>,
}

pub enum Cleanliness {
    /// `setup` has not begun.
    New,
    Clean(AfterSetup),
    /// An attempt has run since it was last known to be clean.
    Used(AfterSetup),
    /// Why it cannot be reset.
    Unfit(String),
}

#[derive(Clone, Serialize, Deserialize)]
pub struct AfterSetup {
    /// As `setup` left it, and the proxy's address in it.
    kubeconfig: String,
    proxy_url: String,
    /// The digests of the suite's `images` when `setup` ran, by name.
    setup_images: BTreeMap<String, String>,
    /// The fingerprint of the catalog that the nodes' other images came from.
    catalog: Option<String>,
}

impl Running {
    /// Takes up a cluster that kind has just made, once it is usable.
    pub async fn start(engine: &Engine, claim: &Claim, suite: &Suite) -> Result<Self> {
        if suite.cluster.config.default_cni && claim.record().nodes.len() == 1 {
            probe_dns_often(&kind::kubeconfig(claim)).await?;
        }
        let running = Self::attach(engine, claim, suite).await?;
        running.cluster.wait_until_usable().await?;
        running.cluster.take_inventory().await?;
        Ok(running)
    }

    /// Takes up a cluster that an earlier run kept. Someone may have used it since, so it still needs a reset.
    pub async fn adopt(engine: &Engine, claim: &mut Claim, suite: &Suite) -> Result<Self> {
        claim.update(|record| record.kept = None)?;
        let saved = fs::read(claim.folder().join(SAVED))?;
        let (version, after_setup): (u32, AfterSetup) = serde_json::from_slice(&saved)?;
        ensure!(version == SAVED_VERSION, "another version of unkind kept it");
        let (mut running, ()) = tokio::try_join!(Self::attach(engine, claim, suite), claim.check_node_image(engine))?;
        let inventory = running.cluster.nodes[0].run(r#"cat "$1""#, &[SAVED_INVENTORY]).await?;
        running.cluster.scope.set_inventory(serde_json::from_str(&inventory)?);
        running.condition = Cleanliness::Used(after_setup);
        Ok(running)
    }

    async fn attach(engine: &Engine, claim: &Claim, suite: &Suite) -> Result<Self> {
        let name = claim.record().cluster.as_deref().context("the claim is not for a cluster")?;
        let cluster = Arc::new(Cluster::attach(engine, name, &kind::kubeconfig(claim), &suite.cluster).await?);
        let home = Home::new(claim.folder().join("home"), std::env::home_dir());
        Ok(Self {
            cluster,
            condition: Cleanliness::New,
            recipe: Default::default(),
            user: Default::default(),
            home,
            setup_shell: None,
        })
    }

    /// Leaves the cluster running, and working without the harness.
    pub async fn keep(&mut self, claim: &mut Claim, for_reuse: bool) -> Result<()> {
        self.setup_shell = None;
        self.cluster.detach().await?;
        let mut kept = Kept::ToInspect;
        if let (true, Cleanliness::Clean(after_setup) | Cleanliness::Used(after_setup)) = (for_reuse, &self.condition) {
            self.cluster.nodes[0].write(SAVED_INVENTORY, serde_json::to_vec(&self.cluster.scope.inventory())?).await?;
            let saved = serde_json::to_vec(&(SAVED_VERSION, after_setup))?;
            fs::write(claim.folder().join(SAVED), saved)?;
            kept = Kept::ToReuse { recipe: self.recipe.clone(), suite: self.user.clone() };
        }
        claim.update(|record| record.kept = Some(kept))
    }

    pub fn is_new(&self) -> bool {
        matches!(self.condition, Cleanliness::New)
    }

    pub fn mark_used(&mut self) {
        if let Cleanliness::Clean(after_setup) = &self.condition {
            self.condition = Cleanliness::Used(after_setup.clone());
        }
    }

    pub async fn reset(&mut self) -> Result<()> {
        if let Cleanliness::Used(after_setup) = &self.condition {
            self.cluster.unless_lost(self.cluster.reset()).await?;
            self.condition = Cleanliness::Clean(after_setup.clone());
        }
        Ok(())
    }

    /// `mark` begins with the id of the run's claim.
    pub fn shell(&self, suite: &Suite, scenario: &str, attempt: u32, mark: &str) -> Shell {
        let arch = self.cluster.platform().map(|(arch, _)| arch).unwrap_or_default();
        let own = [
            ("UNKIND_ARCH", arch),
            ("UNKIND_SCENARIO", scenario.into()),
            ("UNKIND_ATTEMPT", attempt.to_string()),
            ("UNKIND_PROGRAM", std::env::current_exe().unwrap_or_default().to_string_lossy().into_owned()),
            ("KIND_CLUSTER_NAME", self.cluster.name.clone()),
        ];
        let variables = suite.env.clone().into_iter().chain(own.map(|(name, value)| (name.into(), value)));
        Shell::new(suite.folder.clone(), &self.home, variables.collect(), format!("{mark}/{}", crate::claim::unique()))
    }

    pub async fn begin_setup(&mut self, suite: &Suite, catalog: &Catalog) -> Result<()> {
        self.condition = Cleanliness::Unfit("`setup` did not finish".into());
        self.home.start_over(&self.cluster.access.kubeconfig_for(&self.cluster.api_proxy.url))?;
        if suite.setup.is_empty() { Ok(()) } else { load(&self.cluster, catalog).await }
    }

    /// Records the cluster as the state that each attempt starts from.
    pub async fn finish_setup(&mut self, suite: &Suite, catalog: &Catalog, shell: Shell) -> Result<()> {
        if !suite.setup.is_empty() {
            self.cluster.unless_lost(self.cluster.take_inventory()).await?;
            self.home.keep_changes()?;
        }
        self.condition = Cleanliness::Clean(AfterSetup {
            kubeconfig: fs::read_to_string(self.home.kubeconfig()).context("`setup` removed the kubeconfig")?,
            proxy_url: self.cluster.api_proxy.url.clone(),
            setup_images: catalog.digests(),
            catalog: (!suite.setup.is_empty()).then(|| catalog.fingerprint()),
        });
        self.setup_shell = Some(shell);
        Ok(())
    }

    /// Removes the images that the next attempt must not find. An error says why this cluster will not do for it.
    pub async fn clear_images(&mut self, catalog: &Catalog, must_pull: bool) -> Result<()> {
        let Cleanliness::Clean(after_setup) = &mut self.condition else { return Ok(()) };
        let inventory = self.cluster.scope.inventory();
        let changed = |(name, digest): &(String, String)| after_setup.setup_images.get(name) != Some(digest);
        if let Some((name, _)) =
            catalog.digests().into_iter().filter(changed).find(|image| inventory.has_image(&image.0))
        {
            bail!("`setup` used an earlier {name}");
        }
        if after_setup.catalog.take_if(|loaded| must_pull || *loaded != catalog.fingerprint()).is_some() {
            self.cluster.evict_images(&inventory).await?;
        }
        Ok(())
    }

    /// The last things before an attempt: its kubeconfig, and the images that are loaded beforehand.
    pub async fn arrange(&mut self, catalog: &Catalog) -> Result<()> {
        let Cleanliness::Clean(after_setup) = &mut self.condition else { bail!("`setup` has not run") };
        self.home.start_over(&after_setup.kubeconfig.replace(&after_setup.proxy_url, &self.cluster.api_proxy.url))?;
        self.cluster.serve(catalog).await?;
        if after_setup.catalog.replace(catalog.fingerprint()).is_none() {
            load(&self.cluster, catalog).await?;
        }
        Ok(())
    }
}

async fn load(cluster: &Cluster, catalog: &Catalog) -> Result<()> {
    cluster.serve(catalog).await?;
    let nodes: Vec<_> = cluster.nodes.iter().map(|node| node.name.clone()).collect();
    catalog.preload(&cluster.engine, &nodes).await
}
