//! What attempts run on: the registry and a cluster. It owns them, on every path.

use std::sync::Arc;

use anyhow::{Context, Result};

use super::clusters::Clusters;
use super::site::Live;
use super::supply::Supply;
use super::{Options, Report};
use crate::claim::Claim;
use crate::engine::Engine;
use unkind_core::evidence::{Evidence, Failure};
use unkind_core::suite::{FaultKind, Scenario, Suite};

pub struct Ground {
    engine: Engine,
    /// The run's own: it labels the registry and marks the steps' processes.
    pub claim: Claim,
    pub supply: Supply,
    pub clusters: Clusters,
}

/// Why an attempt could not begin.
pub enum NotReady {
    Cluster(anyhow::Error),
    Images(anyhow::Error),
    Setup(Box<Evidence>),
    /// One of `images` is for another architecture.
    Mismatch(Failure),
}

impl From<anyhow::Error> for NotReady {
    fn from(error: anyhow::Error) -> Self {
        Self::Cluster(error)
    }
}

impl Ground {
    pub fn new(engine: Engine, kind_version: &str, options: Options, report: Arc<dyn Report>) -> Result<Self> {
        let clusters = Clusters::new(engine.clone(), kind_version, options, report);
        Ok(Self { claim: Claim::new(&engine)?, engine, supply: Supply::default(), clusters })
    }

    /// Makes the cluster as `setup` left it, with the suite's images on offer.
    pub async fn make_ready(&mut self, suite: &Suite, scenario: &Scenario, attempt: u32) -> Result<(), NotReady> {
        let mark = self.claim.record().id.clone();
        let (catalog, ()) = tokio::try_join!(
            async { self.supply.publish(&self.engine, &mark, &suite.images).await.map_err(NotReady::Images) },
            async { Ok(self.clusters.obtain(suite).await?) },
        )?;
        let must_pull = scenario.faults.iter().any(|fault| matches!(fault.kind, FaultKind::SlowImagePull(_)));
        if let Err(why) = self.live()?.clear_images(&catalog, must_pull).await {
            self.clusters.discard(Some(&format!("{why:#}"))).await;
            self.clusters.obtain(suite).await?;
        }
        if let Some(mismatch) = self.live()?.cluster.platform().and_then(|(arch, _)| catalog.mismatch(&arch)) {
            return Err(NotReady::Mismatch(Failure::Image { image: mismatch.image, message: mismatch.message }));
        }
        let shell = self.live()?.shell(suite, &scenario.name, attempt, &mark);
        if let Some(evidence) = self.clusters.set_up(suite, &catalog, shell).await? {
            return Err(NotReady::Setup(evidence.into()));
        }
        Ok(self.live()?.arrange(&catalog, must_pull).await?)
    }

    fn live(&mut self) -> Result<&mut Live> {
        self.clusters.live().context("the cluster is not ready")
    }

    /// Removes what the run made, less a cluster that is to be kept. Gives what could not be removed.
    pub async fn close(self, interrupted: bool) -> Vec<anyhow::Error> {
        drop(self.supply);
        let (released, mut left) = tokio::join!(self.claim.release(&self.engine), self.clusters.close(interrupted));
        left.extend(released.err());
        left
    }
}
