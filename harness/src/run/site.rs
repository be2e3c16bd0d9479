//! One cluster's life: created or adopted, set up, made clean for each attempt, and kept or removed.

use std::collections::BTreeMap;
use std::fs;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};

use super::check::Health;
use super::home::Home;
use super::shell::Shell;
use super::trial::Trial;
use super::{Event, Report};
use crate::claim::{Claim, Kept};
use crate::cluster::{Cluster, Inventory, kind};
use crate::engine::Engine;
use crate::faults::Faults;
use crate::images::Catalog;
use unkind_core::evidence::Evidence;
use unkind_core::health;
use unkind_core::suite::{HealthSpec, Suite};

const SAVED: &str = "cluster.json";
/// A kept cluster from another version is not adopted, and is replaced.
const SAVED_VERSION: u32 = 1;

pub struct Site {
    pub claim: Claim,
    /// See [`super::recipe::recipe`].
    pub recipe: String,
    /// The suite that last used it: its file and name.
    pub user: String,
    /// `None` until it has been created.
    pub live: Option<Live>,
}

pub struct Live {
    pub cluster: Arc<Cluster>,
    home: Home,
    /// `None` until `setup` has run.
    prepared: Option<Prepared>,
    /// An attempt has run since it was last known to be clean.
    pub used: bool,
    /// Why it cannot be reset.
    pub spoiled: Option<String>,
    /// Keeps what `setup` left running in the background.
    setup_shell: Option<Shell>,
}

#[derive(Serialize, Deserialize)]
struct Prepared {
    /// As `setup` left it, and the proxy's address in it.
    kubeconfig: String,
    proxy_url: String,
    /// The digests of the suite's `images` when `setup` ran, by name.
    setup_images: BTreeMap<String, String>,
    /// The fingerprint of the catalog that the nodes' other images came from.
    catalog: Option<String>,
}

impl Site {
    pub async fn create(&mut self, engine: &Engine, suite: &Suite, node_image: Option<&str>) -> Result<()> {
        kind::create(engine, &mut self.claim, &suite.cluster.config, node_image, &suite.folder).await?;
        let live = self.attach(engine, suite).await?;
        live.cluster.wait_until_usable().await?;
        live.cluster.take_inventory().await?;
        self.live = Some(live);
        Ok(())
    }

    /// Takes up a cluster that an earlier run kept. Someone may have used it since, so it still needs a reset.
    pub async fn adopt(&mut self, engine: &Engine, suite: &Suite) -> Result<()> {
        self.claim.update(|record| record.kept = None)?;
        let saved = fs::read(self.claim.folder().join(SAVED))?;
        let (version, prepared, inventory): (u32, Prepared, Inventory) = serde_json::from_slice(&saved)?;
        ensure!(version == SAVED_VERSION, "another version of unkind kept it");
        let (mut live, ()) = tokio::try_join!(self.attach(engine, suite), self.claim.check_node_image(engine))?;
        live.cluster.scope.set_inventory(inventory);
        (live.prepared, live.used) = (Some(prepared), true);
        self.live = Some(live);
        Ok(())
    }

    async fn attach(&self, engine: &Engine, suite: &Suite) -> Result<Live> {
        let name = self.claim.record().cluster.as_deref().context("the claim is not for a cluster")?;
        let cluster = Arc::new(Cluster::attach(engine, name, &kind::kubeconfig(&self.claim), &suite.cluster).await?);
        let home = Home::make(self.claim.folder().join("home"), std::env::home_dir().as_deref())?;
        Ok(Live { cluster, home, prepared: None, used: false, spoiled: None, setup_shell: None })
    }

    /// Leaves the cluster running, and working without the harness.
    pub async fn keep(&mut self, for_reuse: bool) -> Result<()> {
        let live = self.live.as_mut().context("it was never ready")?;
        live.setup_shell = None;
        live.cluster.detach().await?;
        let mut kept = Kept::ToInspect;
        if let Some(prepared) = live.prepared.as_ref().filter(|_| for_reuse && live.spoiled.is_none()) {
            let saved = serde_json::to_vec(&(SAVED_VERSION, prepared, live.cluster.scope.inventory()))?;
            fs::write(self.claim.folder().join(SAVED), saved)?;
            kept = Kept::ToReuse { recipe: self.recipe.clone(), suite: self.user.clone() };
        }
        self.claim.update(|record| record.kept = Some(kept))
    }
}

impl Live {
    pub fn is_set_up(&self) -> bool {
        self.prepared.is_some()
    }

    /// `mark` begins with the id of the run's claim.
    pub fn shell(&self, suite: &Suite, scenario: &str, attempt: u32, mark: &str) -> Shell {
        let arch = self.cluster.platform().map(|(arch, _)| arch).unwrap_or_default();
        let own = [
            ("UNKIND_ARCH", arch),
            ("UNKIND_SCENARIO", scenario.into()),
            ("UNKIND_ATTEMPT", attempt.to_string()),
            ("KIND_CLUSTER_NAME", self.cluster.name.clone()),
        ];
        let variables = suite.env.clone().into_iter().chain(own.map(|(name, value)| (name.into(), value)));
        Shell::new(suite.folder.clone(), &self.home, variables.collect(), format!("{mark}/{}", crate::claim::unique()))
    }

    /// Runs `setup` and takes the inventory. Gives the evidence when it fails.
    pub async fn set_up(
        &mut self,
        suite: &Suite,
        catalog: &Catalog,
        shell: Shell,
        report: &dyn Report,
    ) -> Result<Option<Evidence>> {
        let cluster = self.cluster.clone();
        self.home.start_over(&cluster.access.kubeconfig_for(&cluster.api_proxy.url))?;
        if !suite.setup.is_empty() {
            self.load(catalog).await?;
            let mut trial = Trial::begin(cluster.clone(), suite, report, &shell, true);
            let mut no_faults = Faults::new(cluster.clone(), &[], trial.clock, 0);
            if let Some(stumble) = trial.run(&suite.setup, &mut no_faults).await? {
                return Ok(Some(trial.evidence(Some(stumble.failure), stumble.problems).await));
            }
            // An inventory taken while its operators are still starting would not hold.
            let settled = HealthSpec { stable_for: Duration::ZERO, ..suite.healthy.of_objects() };
            if let Health::Unhealthy { problems, .. } = trial.check(&settled).await? {
                let problems = trial.recorder.mask().text(&health::summary(&problems));
                report.on(Event::Notice(&format!("going on, though `setup` left the cluster unhealthy: {problems}")));
            }
            cluster.take_inventory().await?;
        }
        self.prepared = Some(Prepared {
            kubeconfig: fs::read_to_string(self.home.kubeconfig()).context("`setup` removed the kubeconfig")?,
            proxy_url: cluster.api_proxy.url.clone(),
            setup_images: catalog.digests(),
            catalog: (!suite.setup.is_empty()).then(|| catalog.fingerprint()),
        });
        self.setup_shell = Some(shell);
        Ok(None)
    }

    /// Removes the images that the next attempt must not find. An error says why this cluster will not do for it.
    pub async fn clear_images(&self, catalog: &Catalog, must_pull: bool) -> Result<()> {
        let Some(prepared) = &self.prepared else { return Ok(()) };
        let inventory = self.cluster.scope.inventory();
        let changed = |(name, digest): &(String, String)| prepared.setup_images.get(name) != Some(digest);
        if let Some((name, _)) = catalog.digests().into_iter().filter(changed).find(|it| inventory.has_image(&it.0)) {
            bail!("`setup` used an earlier {name}");
        }
        match &prepared.catalog {
            Some(before) if must_pull || *before != catalog.fingerprint() => {
                self.cluster.evict_images(&inventory).await
            }
            _ => Ok(()),
        }
    }

    /// The last things before an attempt: its kubeconfig, and the images that are loaded beforehand.
    pub async fn arrange(&mut self, catalog: &Catalog, must_pull: bool) -> Result<()> {
        let prepared = self.prepared.as_ref().context("`setup` has not run")?;
        self.home.start_over(&prepared.kubeconfig.replace(&prepared.proxy_url, &self.cluster.api_proxy.url))?;
        let now = catalog.fingerprint();
        if must_pull || prepared.catalog.as_ref() != Some(&now) {
            self.load(catalog).await?;
        }
        self.cluster.pull_proxy.serve(catalog.clone());
        self.prepared.iter_mut().for_each(|prepared| prepared.catalog = Some(now.clone()));
        Ok(())
    }

    async fn load(&self, catalog: &Catalog) -> Result<()> {
        self.cluster.pull_proxy.serve(catalog.clone());
        let nodes: Vec<_> = self.cluster.nodes.iter().map(|node| node.name.clone()).collect();
        catalog.preload(&self.cluster.engine, &nodes).await
    }
}
