//! What attempts run on: the registry and one cluster at a time. It owns them, on every path.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow};
use futures::future::join_all;

use super::recipe::recipe;
use super::site::{Live, Site};
use super::{Event, Options, Report};
use crate::claim::{Claim, Kept};
use crate::cluster::{Node, kind};
use crate::engine::Engine;
use crate::evidence::{self, Evidence, Failure};
use crate::images::{Catalog, Registry};
use crate::span;
use crate::suite::{FaultKind, Image, Scenario, Suite};

const REGISTRY_POLL: Duration = Duration::from_secs(2);

pub struct Ground {
    /// The run's own: it labels the registry and marks the steps' processes.
    pub claim: Claim,
    pub supply: Supply,
    pub clusters: Clusters,
}

/// The registry, and what was last published to it.
#[derive(Default)]
pub struct Supply {
    registry: Option<Registry>,
    published: Option<(Vec<Image>, Catalog)>,
}

pub struct Clusters {
    pub engine: Engine,
    options: Options,
    report: Arc<dyn Report>,
    /// kind's version and the node image.
    tools: String,
    site: Option<Site>,
    /// Those that could not be removed when their time came. The engine may be back later.
    leftovers: Vec<Claim>,
}

/// Why an attempt could not begin.
pub enum NotReady {
    Cluster(anyhow::Error),
    Images(anyhow::Error),
    Setup(Box<Evidence>),
    /// One of `images` is for another architecture.
    Mismatch(Failure),
}

impl Ground {
    pub fn new(engine: Engine, kind_version: &str, options: Options, report: Arc<dyn Report>) -> Result<Self> {
        let tools = format!("{kind_version} {:?}", options.node_image);
        let claim = Claim::new(&engine)?;
        let clusters = Clusters { engine, options, report, tools, site: None, leftovers: Vec::new() };
        Ok(Self { claim, supply: Supply::default(), clusters })
    }

    /// Makes the cluster as `setup` left it, with the suite's images on offer.
    pub async fn make_ready(&mut self, suite: &Suite, scenario: &Scenario, attempt: u32) -> Result<(), NotReady> {
        let (engine, clusters, id) = (self.engine(), &mut self.clusters, &self.claim.record().id);
        let (catalog, ()) = tokio::try_join!(
            async { self.supply.publish(&engine, id, &suite.images).await.map_err(NotReady::Images) },
            async { clusters.obtain(suite).await.map_err(NotReady::Cluster) },
        )?;
        if let Some(image) = clusters.live().and_then(|live| live.stale_setup_image(&catalog)) {
            clusters.discard(Some(&format!("`setup` used an earlier {image}"))).await;
            clusters.obtain(suite).await.map_err(NotReady::Cluster)?;
        }
        let Clusters { site, report, tools, options, .. } = clusters;
        let site = site.as_mut().context("there is no cluster").map_err(NotReady::Cluster)?;
        let live = site.live.as_mut().context("the cluster is not ready").map_err(NotReady::Cluster)?;
        if let Some(mismatch) = live.cluster.platform().and_then(|(arch, _)| catalog.mismatch(&arch)) {
            return Err(NotReady::Mismatch(Failure::Image { image: mismatch.image, message: mismatch.message }));
        }
        if !live.is_set_up() {
            live.spoiled = Some("`setup` did not finish".into());
            let (cluster, shell) = (live.cluster.clone(), live.shell(suite, &scenario.name, attempt, id));
            let failed = tokio::select! {
                failed = live.set_up(suite, &catalog, shell, &**report) => failed,
                lost = cluster.lost() => Err(anyhow!(lost)),
            };
            if let Some(evidence) = failed.map_err(NotReady::Cluster)? {
                return Err(NotReady::Setup(evidence.into()));
            }
            // `setup` may have written files that it also names.
            (live.spoiled, site.recipe) = (None, recipe(suite, tools, &options.out));
        }
        let must_pull = scenario.faults.iter().any(|fault| matches!(fault.kind, FaultKind::SlowImagePull(_)));
        live.arrange(&catalog, must_pull).await.map_err(NotReady::Cluster)
    }

    fn engine(&self) -> Engine {
        self.clusters.engine.clone()
    }

    /// Removes what the run made, less a cluster that is to be kept. Gives what could not be removed.
    pub async fn close(self, interrupted: bool) -> Vec<anyhow::Error> {
        let (engine, mut clusters) = (self.engine(), self.clusters);
        let earlier = std::mem::take(&mut clusters.leftovers);
        let releases = join_all(earlier.iter().chain([&self.claim]).map(|claim| claim.release(&engine)));
        let (released, ()) = tokio::join!(releases, clusters.retire(interrupted));
        let last = clusters.leftovers.iter().filter_map(|claim| claim.record().cluster.as_ref());
        released
            .into_iter()
            .filter_map(Result::err)
            .chain(last.map(|name| anyhow!("the cluster {name} is left")))
            .collect()
    }
}

impl Supply {
    async fn publish(&mut self, engine: &Engine, owner: &str, images: &[Image]) -> Result<Catalog> {
        if !self.is_alive().await {
            *self = Self::default();
        }
        if let Some((_, catalog)) = self.published.as_ref().filter(|(published, _)| published == images) {
            return Ok(catalog.clone());
        }
        if images.is_empty() {
            return Ok(Catalog::default());
        }
        let registry = match &mut self.registry {
            Some(registry) => registry,
            none => none.insert(Registry::start(engine, owner).await?),
        };
        let catalog = registry.publish(images).await?;
        self.published = Some((images.to_vec(), catalog.clone()));
        Ok(catalog)
    }

    pub async fn is_alive(&self) -> bool {
        match &self.registry {
            Some(registry) => registry.alive().await,
            None => true,
        }
    }

    /// Ends when the registry no longer answers.
    pub async fn lost(&self) {
        while self.is_alive().await {
            tokio::time::sleep(REGISTRY_POLL).await;
        }
    }
}

impl Clusters {
    pub fn live(&mut self) -> Option<&mut Live> {
        self.site.as_mut()?.live.as_mut()
    }

    /// Gets a clean cluster for the suite, by the quickest way that is safe: reset, adopt, or create.
    async fn obtain(&mut self, suite: &Suite) -> Result<()> {
        let user =
            format!("{}\n{}", suite.folder.join(suite.file.file_name().unwrap_or_default()).display(), suite.name);
        let recipe = match self.site.as_ref().filter(|site| site.user == user) {
            Some(site) => site.recipe.clone(),
            None => recipe(suite, &self.tools, &self.options.out),
        };
        if self.site.as_ref().is_some_and(|site| site.recipe != recipe || site.live.is_none()) {
            self.retire(false).await;
        }
        if self.site.is_none() && self.options.reuse {
            self.adopt(suite, &recipe, &user).await?;
        }
        self.clean(self.options.fresh || suite.cluster.always_recreate).await;
        if let Some(site) = &mut self.site {
            site.user = user;
            return Ok(());
        }
        // One of them may hold the name that the new cluster needs.
        while let Some(claim) = self.leftovers.last() {
            if claim.release(&self.engine).await.is_err() {
                break;
            }
            self.leftovers.pop();
        }
        self.report.on(Event::Cluster("creating the cluster"));
        let claim = Claim::for_cluster(&self.engine, suite.cluster.name.as_deref()).await?;
        let site = self.site.insert(Site { claim, recipe, user, live: None });
        site.create(&self.engine, suite, self.options.node_image.as_deref()).await
    }

    async fn adopt(&mut self, suite: &Suite, recipe: &str, user: &str) -> Result<()> {
        let fits = |kept: &Option<Kept>| matches!(kept, Some(Kept::ToReuse { recipe: its, .. }) if its == recipe);
        let was_ours = |kept: &Option<Kept>| matches!(kept, Some(Kept::ToReuse { suite, .. }) if suite == user);
        for claim in Claim::unheld(&self.engine, |record| fits(&record.kept) || was_ours(&record.kept))? {
            if !fits(&claim.record().kept) {
                self.notice("not reusing the kept cluster: the kind config, the node image or `setup` has changed");
                if claim.release(&self.engine).await.is_err() {
                    self.leftovers.push(claim);
                }
            } else if self.site.is_none() {
                self.report.on(Event::Cluster("reusing the kept cluster"));
                let site = self.site.insert(Site { claim, recipe: recipe.into(), user: user.into(), live: None });
                if let Err(error) = site.adopt(&self.engine, suite).await {
                    self.discard(Some(&format!("the kept one cannot be reused: {error:#}"))).await;
                }
            }
        }
        Ok(())
    }

    /// Resets a used cluster. One that cannot be proven clean is removed: a wrong verdict costs more than a new one.
    async fn clean(&mut self, recreate: bool) {
        let report = self.report.clone();
        let Some(live) = self.live() else { return };
        if let Some(why) = live.spoiled.clone() {
            return self.discard(Some(&why)).await;
        }
        if live.used && recreate {
            return self.discard(None).await;
        }
        if live.used {
            report.on(Event::Cluster("resetting the cluster"));
            let began = Instant::now();
            let reset = tokio::select! {
                reset = live.cluster.reset() => reset,
                lost = live.cluster.lost() => Err(anyhow!(lost)),
            };
            match reset {
                Ok(()) => live.used = false,
                Err(error) => return self.discard(Some(&format!("after a reset, {error:#}"))).await,
            }
            report.on(Event::Cluster(&format!("reset and verified in {}", span::show(began.elapsed()))));
        }
    }

    async fn discard(&mut self, why: Option<&str>) {
        if let Some(why) = why {
            self.notice(&format!("recreating the cluster, because {why}"));
        }
        // It stays in its place until it is gone, so that an interruption here still finds it.
        if let Some(site) = &mut self.site {
            site.live = None;
            self.report.on(Event::Cluster("removing the cluster"));
            if let Err(error) = site.claim.release(&self.engine).await {
                self.notice(&format!("could not remove the cluster: {error:#}"));
                self.leftovers.extend(self.site.take().map(|site| site.claim));
            }
        }
        self.site = None;
    }

    /// Done with this cluster: keeps it if asked to, and removes it otherwise.
    async fn retire(&mut self, interrupted: bool) {
        let Options { keep, reuse, .. } = self.options;
        let reusable = reuse && !interrupted && self.live().is_some_and(|live| live.spoiled.is_none());
        if reusable && !keep {
            // Now rather than at the next start, where someone is waiting.
            self.clean(false).await;
        }
        let Some(site) = self.site.as_mut().filter(|site| site.live.is_some() && (keep || reusable)) else {
            return self.discard(None).await;
        };
        if let Err(error) = site.keep(reusable).await {
            self.notice(&format!("the cluster could not be kept: {error:#}"));
            return self.discard(None).await;
        }
        let name = site.claim.record().cluster.clone().unwrap_or_default();
        let kubeconfig = kind::kubeconfig(&site.claim).to_string_lossy().into_owned();
        let kubeconfig = shlex::try_quote(&kubeconfig).unwrap_or_default();
        self.report.on(Event::Notice(&format!(
            "kept the cluster {name}, until `unkind gc --all`. To use it:\n  export KUBECONFIG={kubeconfig}"
        )));
        self.site = None;
    }

    /// The evidence of a cluster that failed, which is not used again.
    pub async fn wreck(&mut self, mut evidence: Evidence, message: String) -> Evidence {
        if let Some(site) = &self.site {
            let containers = site.claim.containers(&self.engine).await.unwrap_or_default();
            evidence.node_logs = Node::logs(&self.engine, &containers).await;
        }
        if let Some(live) = self.live() {
            live.spoiled = Some("the last one failed".into());
        }
        (evidence.version, evidence.failure) = (evidence::VERSION, Some(Failure::Cluster { message }));
        evidence
    }

    fn notice(&self, text: &str) {
        self.report.on(Event::Notice(text));
    }
}
