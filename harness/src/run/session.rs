//! A run from start to end: all that it makes, and its results.

use std::sync::Arc;

use anyhow::{Context, Result};

use super::images::Images;
use super::options::Options;
use super::owner::ClusterOwner;
use crate::claim::Claim;
use crate::cluster::{Cluster, kind};
use crate::engine::Engine;
use crate::faults::Faults;
use crate::report::{Event, Report};
use crate::{claim, doctor};
use unkind_core::results::{self, Leg, Results};

/// Every future that borrows a session may be dropped at any point. [`Session::close`] then still removes all
/// that was made.
pub struct Session {
    pub options: Options,
    pub report: Arc<dyn Report>,
    /// The attempts that have finished.
    pub results: Results,
    pub(super) engine: Engine,
    /// The run's own: it labels the registry and marks the steps' processes.
    pub(super) claim: Claim,
    pub(super) images: Images,
    pub(super) owner: ClusterOwner,
    /// Those of the attempt under way, here so that they can still be lifted when a signal drops it.
    pub(super) faults: Faults,
}

impl Session {
    /// Checks that the machine can run at all, and starts nothing.
    pub async fn open(options: Options, report: Arc<dyn Report>) -> Result<Self> {
        let (engine, kind_version) = tokio::join!(Engine::connect(), kind::version());
        let (engine, kind_version) = (engine?, kind_version?);
        engine.export()?;
        crate::open_files::raise();
        for warning in doctor::before_run(&engine, options.node_image.as_deref())? {
            report.on(Event::Notice(&warning));
        }
        let out = &options.out;
        std::fs::create_dir_all(out)
            .and_then(|()| std::io::Write::write_all(&mut tempfile::tempfile_in(out)?, b"room"))
            .with_context(|| format!("cannot write to {}: choose another --out", out.display()))?;
        let results = Results {
            version: results::VERSION,
            run_id: format!("{}{}", claim::unique(), claim::unique()),
            seed: options.seed,
            shard: options.shard,
            leg: Leg::new(&engine.arch, None, options.leg.as_deref()),
            started: Some(jiff::Timestamp::now()),
            unfinished: true,
            scenarios: Vec::new(),
            search: None,
        };
        let owner = ClusterOwner::new(engine.clone(), &kind_version, options.clone(), report.clone());
        let (claim, images, faults) = (Claim::new(&engine)?, Images::default(), Faults::default());
        Ok(Self { options, report, results, engine, claim, images, owner, faults })
    }

    /// What marks the steps' processes.
    pub fn mark(&self) -> &str {
        &self.claim.record().id
    }

    /// The cluster, as the last attempt left it.
    pub fn cluster(&mut self) -> Option<Arc<Cluster>> {
        self.owner.running().ok().map(|running| running.cluster.clone())
    }

    /// After an attempt was dropped halfway: its faults may still be armed, so the cluster is not used again.
    pub fn abandon(&mut self) {
        self.owner.mark_unfit("an attempt was cut short");
    }

    /// Removes all that the run made, less a cluster that is to be kept. Gives what could not be removed.
    pub async fn close(mut self, interrupted: bool) -> Vec<anyhow::Error> {
        if self.options.keep {
            let _ = tokio::time::timeout(std::time::Duration::from_secs(5), self.faults.lift_all()).await;
        }
        drop((self.faults, self.images));
        let (released, mut left) = tokio::join!(self.claim.release(&self.engine), self.owner.close(interrupted));
        left.extend(released.err());
        left
    }
}
