//! One cluster at a time: when to reset it, and when to adopt, create, keep or remove one.

use std::sync::Arc;
use std::time::Instant;

use anyhow::{Context, Result, anyhow};
use futures::future::join_all;

use super::recipe::recipe;
use super::shell::Shell;
use super::site::{Live, Site};
use super::{Event, Options, Report};
use crate::claim::{Claim, Kept};
use crate::cluster::{Node, kind};
use crate::engine::Engine;
use crate::images::Catalog;
use unkind_core::evidence::{self, Evidence, Failure};
use unkind_core::span;
use unkind_core::suite::Suite;

pub struct Clusters {
    engine: Engine,
    options: Options,
    report: Arc<dyn Report>,
    /// kind's version and the node image.
    tools: String,
    site: Option<Site>,
    /// Those that could not be removed when their time came. The engine may be back later.
    leftovers: Vec<Claim>,
}

impl Clusters {
    pub fn new(engine: Engine, kind_version: &str, options: Options, report: Arc<dyn Report>) -> Self {
        let tools = format!("{kind_version} {:?}", options.node_image);
        Self { engine, options, report, tools, site: None, leftovers: Vec::new() }
    }

    pub fn live(&mut self) -> Option<&mut Live> {
        self.site.as_mut()?.live.as_mut()
    }

    /// Gets a clean cluster for the suite, by the quickest way that is safe: reset, adopt, or create.
    pub async fn obtain(&mut self, suite: &Suite) -> Result<()> {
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

    /// Runs `setup`, unless this cluster has had it. Gives the evidence when it fails.
    pub async fn set_up(&mut self, suite: &Suite, catalog: &Catalog, shell: Shell) -> Result<Option<Evidence>> {
        let site = self.site.as_mut().context("there is no cluster")?;
        let Some(live) = site.live.as_mut().filter(|live| !live.is_set_up()) else { return Ok(None) };
        live.spoiled = Some("`setup` did not finish".into());
        let cluster = live.cluster.clone();
        let failed = cluster.unless_lost(live.set_up(suite, catalog, shell, &*self.report)).await?;
        if failed.is_none() {
            // `setup` may have written files that it also names.
            (live.spoiled, site.recipe) = (None, recipe(suite, &self.tools, &self.options.out));
        }
        Ok(failed)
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
            match live.cluster.unless_lost(live.cluster.reset()).await {
                Ok(()) => live.used = false,
                Err(error) => return self.discard(Some(&format!("after a reset, {error:#}"))).await,
            }
            report.on(Event::Cluster(&format!("reset and verified in {}", span::show(began.elapsed()))));
        }
    }

    pub async fn discard(&mut self, why: Option<&str>) {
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

    /// Removes every cluster but one that is to be kept. Gives what could not be removed.
    pub async fn close(mut self, interrupted: bool) -> Vec<anyhow::Error> {
        let (engine, earlier) = (self.engine.clone(), std::mem::take(&mut self.leftovers));
        let releases = join_all(earlier.iter().map(|claim| claim.release(&engine)));
        let (released, ()) = tokio::join!(releases, self.retire(interrupted));
        let last = self.leftovers.iter().filter_map(|claim| claim.record().cluster.as_ref());
        let last = last.map(|name| anyhow!("the cluster {name} is left"));
        released.into_iter().filter_map(Result::err).chain(last).collect()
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
