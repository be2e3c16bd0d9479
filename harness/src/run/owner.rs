//! The one owner of a run's cluster: when to reset it, and when to adopt, create, keep or remove one.

use std::sync::Arc;
use std::time::Instant;

use anyhow::{Result, anyhow, bail};
use futures::future::join_all;
use parking_lot::Mutex;
use unkind_core::evidence::{Mask, NodeLog};
use unkind_core::schedule::Pace;
use unkind_core::span;
use unkind_core::suite::Suite;

use super::load;
use super::options::{Jobs, Options};
use super::recipe::recipe;
use super::running::{Cleanliness, Running};
use super::shell::Shell;
use crate::claim::{Claim, Kept};
use crate::cluster::{Node, kind};
use crate::engine::Engine;
use crate::images::Catalog;
use crate::report::{Event, Report};

pub struct ClusterOwner {
    engine: Engine,
    options: Options,
    report: Arc<dyn Report>,
    pace: Arc<Mutex<Pace>>,
    /// kind's version and the node image.
    tools: String,
    state: ClusterState,
    /// Those that could not be removed when their time came. The engine may be back later.
    leftovers: Vec<Claim>,
    /// That of the last attempt, whose objects an error of the reset may quote.
    pub mask: Mask,
}

/// A claim stays here until its cluster is gone or kept, so that an interruption at any point still finds it.
#[derive(Default)]
enum ClusterState {
    #[default]
    NoCluster,
    /// It is being created, adopted or removed, or that failed.
    Claimed(Claim),
    Running(Claim, Box<Running>),
}

impl ClusterState {
    fn claim(&self) -> Option<&Claim> {
        match self {
            Self::NoCluster => None,
            Self::Claimed(claim) | Self::Running(claim, _) => Some(claim),
        }
    }

    fn take_claim(&mut self) -> Option<Claim> {
        match std::mem::take(self) {
            Self::NoCluster => None,
            Self::Claimed(claim) | Self::Running(claim, _) => Some(claim),
        }
    }

    /// Holds `claim` while `start` makes or finds its cluster.
    async fn start(&mut self, claim: Claim, start: impl AsyncFnOnce(&mut Claim) -> Result<Running>) -> Result<()> {
        *self = Self::Claimed(claim);
        let Self::Claimed(claim) = self else { unreachable!() };
        let running = start(claim).await?.into();
        *self = self.take_claim().map_or(Self::NoCluster, |claim| Self::Running(claim, running));
        Ok(())
    }
}

impl ClusterOwner {
    pub fn new(
        engine: Engine,
        kind_version: &str,
        options: Options,
        report: Arc<dyn Report>,
        pace: Arc<Mutex<Pace>>,
    ) -> Self {
        let tools = format!("{kind_version} {:?}", options.node_image);
        Self {
            engine,
            options,
            report,
            pace,
            tools,
            state: ClusterState::NoCluster,
            leftovers: Vec::new(),
            mask: Mask::default(),
        }
    }

    pub fn running(&mut self) -> Result<&mut Running> {
        match &mut self.state {
            ClusterState::Running(_, running) => Ok(running),
            ClusterState::NoCluster | ClusterState::Claimed(_) => bail!("the cluster is not ready"),
        }
    }

    pub fn mark_unfit(&mut self, why: &str) {
        if let Ok(running) = self.running() {
            running.condition = Cleanliness::Unfit(why.into());
        }
    }

    /// Gets a clean cluster for the suite, by the quickest way that is safe: reset, adopt, or create.
    pub async fn obtain(&mut self, suite: &Suite) -> Result<()> {
        let user =
            format!("{}\n{}", suite.folder.join(suite.file.file_name().unwrap_or_default()).display(), suite.name);
        let recipe = match self.running() {
            Ok(running) if running.user == user => running.recipe.clone(),
            _ => recipe(suite, &self.tools, &self.options.out),
        };
        if !self.running().is_ok_and(|running| running.recipe == recipe) {
            self.retire(!self.options.reuses_only_the_last).await;
            if self.options.reuse {
                self.adopt(suite, &recipe, &user).await?;
            }
        }
        self.clean(self.options.fresh || suite.cluster.always_recreate).await;
        if self.running().is_err() {
            self.create(suite).await?;
        }
        let running = self.running()?;
        (running.recipe, running.user) = (recipe, user);
        Ok(())
    }

    async fn create(&mut self, suite: &Suite) -> Result<()> {
        // One of them may hold the name that the new cluster needs.
        while let Some(claim) = self.leftovers.last() {
            if claim.release(&self.engine).await.is_err() {
                break;
            }
            self.leftovers.pop();
        }
        self.report.on(Event::Cluster("creating the cluster"));
        let (engine, node_image) = (&self.engine, self.options.node_image.as_deref());
        let claim = Claim::for_cluster(engine, suite.cluster.name.as_deref()).await?;
        let create = async |claim: &mut Claim| {
            kind::create(engine, claim, &suite.cluster.config, node_image, &suite.folder).await?;
            self.pace.lock().nodes_are_made();
            tokio::join!(Running::start(engine, claim, suite), learn_limit(&self.options, &self.pace, engine, claim)).0
        };
        self.state.start(claim, create).await
    }

    pub async fn finish_setup(&mut self, suite: &Suite, catalog: &Catalog, shell: Shell) -> Result<()> {
        // `setup` may have written files that it also names.
        let recipe = recipe(suite, &self.tools, &self.options.out);
        let running = self.running()?;
        running.recipe = recipe;
        running.finish_setup(suite, catalog, shell).await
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
            } else if self.running().is_err() {
                self.report.on(Event::Cluster("reusing the kept cluster"));
                let engine = &self.engine;
                learn_limit(&self.options, &self.pace, engine, &claim).await;
                if let Err(error) =
                    self.state.start(claim, async |claim| Running::adopt(engine, claim, suite).await).await
                {
                    self.discard(Some(&format!("the kept one cannot be reused: {error:#}"))).await;
                }
            }
        }
        Ok(())
    }

    /// Resets a used cluster. One that cannot be proven clean is removed: a wrong verdict costs more than a new one.
    async fn clean(&mut self, recreate: bool) {
        let ClusterState::Running(_, running) = &mut self.state else { return };
        let why = match &running.condition {
            Cleanliness::New | Cleanliness::Clean(_) => return,
            Cleanliness::Unfit(why) => Some(why.clone()),
            Cleanliness::Used(_) if recreate => None,
            Cleanliness::Used(_) => {
                self.report.on(Event::Cluster("resetting the cluster"));
                let began = Instant::now();
                let Err(error) = running.reset().await else {
                    return self
                        .report
                        .on(Event::Cluster(&format!("reset and verified in {}", span::show(began.elapsed()))));
                };
                Some(format!("after a reset, {error:#}"))
            }
        };
        self.discard(why.as_deref()).await;
    }

    pub async fn discard(&mut self, why: Option<&str>) {
        if let Some(why) = why {
            self.notice(&format!("recreating the cluster, because {why}"));
        }
        self.state = self.state.take_claim().map_or(ClusterState::NoCluster, ClusterState::Claimed);
        let Some(claim) = self.state.claim() else { return };
        self.report.on(Event::Cluster("removing the cluster"));
        if let Err(error) = claim.release(&self.engine).await {
            self.notice(&format!("could not remove the cluster: {error:#}"));
            self.leftovers.extend(self.state.take_claim());
        }
        self.state = ClusterState::NoCluster;
    }

    /// Removes every cluster but one that is to be kept. Gives what could not be removed.
    pub async fn close(mut self, interrupted: bool) -> Vec<anyhow::Error> {
        let (engine, earlier) = (self.engine.clone(), std::mem::take(&mut self.leftovers));
        let releases = join_all(earlier.iter().map(|claim| claim.release(&engine)));
        let (released, ()) = tokio::join!(releases, self.retire(!interrupted));
        let last = self.leftovers.iter().filter_map(|claim| claim.record().cluster.as_ref());
        let last = last.map(|name| anyhow!("the cluster {name} is left"));
        released.into_iter().filter_map(Result::err).chain(last).collect()
    }

    /// Done with this cluster: keeps it if asked to, and removes it otherwise.
    async fn retire(&mut self, may_be_reused: bool) {
        let Options { keep, reuse, .. } = self.options;
        let is_fit = self.running().is_ok_and(|running| !matches!(running.condition, Cleanliness::Unfit(_)));
        let reusable = reuse && may_be_reused && is_fit;
        if reusable && !keep {
            // Now rather than at the next start, where someone is waiting.
            self.clean(false).await;
        }
        let (claim, running) = match &mut self.state {
            ClusterState::Running(claim, running) if keep || reusable => (claim, running),
            _ => return self.discard(None).await,
        };
        if let Err(error) = running.keep(claim, reusable).await {
            self.notice(&format!("the cluster could not be kept: {error:#}"));
            return self.discard(None).await;
        }
        let kubeconfig = kind::kubeconfig(claim).to_string_lossy().into_owned();
        let (name, kubeconfig) = (&running.cluster.name, shlex::try_quote(&kubeconfig).unwrap_or_default());
        let notice =
            format!("kept the cluster {name}, until `unkind gc --all`. To use it:\n  export KUBECONFIG={kubeconfig}");
        self.notice(&notice);
        self.state = ClusterState::NoCluster;
    }

    /// Also of a cluster that never came up.
    pub async fn node_logs(&self) -> Vec<NodeLog> {
        let Some(claim) = self.state.claim() else { return Vec::new() };
        let containers = claim.containers(&self.engine).await.unwrap_or_default();
        Node::logs(&self.engine, containers.into_iter().map(|container| container.name)).await
    }

    fn notice(&self, text: &str) {
        self.report.on(Event::Notice(&self.mask.text(text)));
    }
}

/// Until it is known, `--jobs auto` may start no cluster with workers.
async fn learn_limit(options: &Options, pace: &Mutex<Pace>, engine: &Engine, claim: &Claim) {
    if options.jobs == Jobs::Auto && pace.lock().inotify_limit.is_none() {
        let limit = load::inotify_limit(engine, claim).await;
        pace.lock().inotify_limit = limit;
    }
}
