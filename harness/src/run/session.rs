//! A run from start to end: all that it makes, and its results.

use std::sync::Arc;

use anyhow::{Context, Result};
use futures::future::join_all;
use parking_lot::Mutex;

use super::images::Images;
use super::job::{Job, Numbered};
use super::load;
use super::options::{Jobs, Options};
use super::owner::ClusterOwner;
use crate::claim::Claim;
use crate::cluster::kind;
use crate::engine::Engine;
use crate::observe::Clock;
use crate::report::{Event, Report};
use crate::{claim, doctor};
use unkind_core::plan::Shard;
use unkind_core::results::{self, Leg, Results};
use unkind_core::schedule::{Baselines, Pace};
use unkind_core::suite::Suite;

/// Every future that borrows a session may be dropped at any point. [`Session::close`] then still removes all
/// that was made.
pub struct Session {
    pub shared: Shared,
    /// The attempts that have finished.
    pub results: Results,
    pub(super) jobs: Vec<Job>,
}

/// What all jobs use.
pub struct Shared {
    pub options: Options,
    pub report: Arc<dyn Report>,
    /// How many there are.
    pub jobs: usize,
    pub(super) engine: Engine,
    /// The run's own: it labels the registry and marks the steps' processes.
    pub(super) claim: Claim,
    pub(super) images: Images,
    /// Since the run began.
    pub(super) clock: Clock,
    pub(super) pace: Arc<Mutex<Pace>>,
    pub(super) baselines: Mutex<Baselines>,
    /// Whoever waits for the first cluster's API server.
    pub(super) wants_api: Mutex<Option<tokio::sync::oneshot::Sender<kube::Client>>>,
}

/// Those of a run that begins now.
pub fn begin_results(seed: u64, shard: Option<Shard>, leg: Leg) -> Results {
    Results {
        version: results::VERSION,
        run_id: format!("{}{}", claim::unique(), claim::unique()),
        seed,
        shard,
        leg,
        started: Some(jiff::Timestamp::now()),
        unfinished: true,
        scenarios: Vec::new(),
        search: None,
    }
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
        let results = begin_results(options.seed, options.shard, Leg::new(&engine.arch, None, options.leg.as_deref()));
        let count = match options.jobs {
            Jobs::Auto => load::jobs_for(&engine),
            Jobs::Count(count) => count,
        };
        let pace = Arc::new(Mutex::new(Pace::new(load::cores_of(&engine))));
        let job = |number| {
            let report = if count == 1 { report.clone() } else { Arc::new(Numbered(number, report.clone())) };
            let owner = ClusterOwner::new(engine.clone(), &kind_version, options.clone(), report.clone(), pace.clone());
            Job::new(number, report, owner)
        };
        let (jobs, claim) = ((1..=count).map(job).collect(), Claim::new(&engine)?);
        let shared = Shared {
            options,
            report,
            jobs: count,
            engine,
            claim,
            images: Images::default(),
            clock: Clock::start(),
            pace,
            baselines: Mutex::default(),
            wants_api: Mutex::default(),
        };
        Ok(Self { shared, results, jobs })
    }

    /// What marks the steps' processes.
    pub fn mark(&self) -> &str {
        &self.shared.claim.record().id
    }

    pub fn say_if_unshareable(&self, suite: &Suite) {
        if let Some(what) = suite.unshareable().filter(|_| self.jobs.len() > 1) {
            let notice = format!("the attempts of {} run one at a time, as its cluster has {what}", suite.name);
            self.shared.report.on(Event::Notice(&notice));
        }
    }

    /// After attempts were dropped halfway: their faults may still be armed, so the clusters are not used again.
    pub fn abandon(&mut self) {
        self.jobs.iter_mut().for_each(|job| job.owner.mark_unfit("an attempt was cut short"));
    }

    /// Removes all that the run made, less clusters that are to be kept. Gives what could not be removed.
    pub async fn close(self, interrupted: bool) -> Vec<anyhow::Error> {
        let Shared { options, engine, claim, images, .. } = self.shared;
        drop(images);
        let closed = join_all(self.jobs.into_iter().map(|job| job.close(options.keep, interrupted)));
        let (released, left) = tokio::join!(claim.release(&engine), closed);
        left.into_iter().flatten().chain(released.err()).collect()
    }
}
