//! A run from start to end: its ground and its results.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result};

use super::ground::Ground;
use super::{Event, Report};
use crate::cluster::{Cluster, kind};
use crate::engine::Engine;
use crate::faults::Faults;
use crate::{claim, doctor};
use unkind_core::plan::Shard;
use unkind_core::results::{self, Leg, Results};

#[derive(Debug, Clone)]
pub struct Options {
    pub out: PathBuf,
    pub seed: u64,
    pub node_image: Option<String>,
    pub leg: Option<String>,
    pub shard: Option<Shard>,
    pub keep: bool,
    pub reuse: bool,
    pub fresh: bool,
    pub recovery: bool,
}

/// Every future that borrows a session may be dropped at any point. [`Session::close`] then still removes all
/// that was made.
pub struct Session {
    pub options: Options,
    pub report: Arc<dyn Report>,
    /// The attempts that have finished.
    pub results: Results,
    pub(super) leg_known: bool,
    pub(super) ground: Ground,
    /// Those of the attempt under way.
    pub(super) faults: Option<Faults>,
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
        let ground = Ground::new(engine, &kind_version, options.clone(), report.clone())?;
        Ok(Self { options, report, results, leg_known: false, ground, faults: None })
    }

    /// What marks the steps' processes.
    pub fn mark(&self) -> &str {
        &self.ground.claim.record().id
    }

    /// The cluster, as the last attempt left it.
    pub fn cluster(&mut self) -> Option<Arc<Cluster>> {
        self.ground.clusters.live().map(|live| live.cluster.clone())
    }

    /// After an attempt was dropped halfway: its faults may still be armed, so the cluster is not used again.
    pub fn abandon(&mut self) {
        if let Some(live) = self.ground.clusters.live() {
            live.spoiled = Some("an attempt was cut short".into());
        }
    }

    /// Removes all that the run made, less a cluster that is to be kept. Gives what could not be removed.
    pub async fn close(mut self, interrupted: bool) -> Vec<anyhow::Error> {
        if let Some(faults) = self.faults.as_mut().filter(|_| self.options.keep) {
            let _ = tokio::time::timeout(std::time::Duration::from_secs(5), faults.lift_all()).await;
        }
        self.faults = None;
        self.ground.close(interrupted).await
    }
}
