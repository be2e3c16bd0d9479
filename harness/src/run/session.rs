//! A run from start to end: its ground, its results, and the order of its attempts.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result};

use super::ground::Ground;
use super::{Event, Report};
use crate::cluster::{Cluster, kind};
use crate::engine::Engine;
use crate::faults::Faults;
use crate::{claim, doctor};
use unkind_core::plan::{self, Plan, PlannedScenario, Shard};
use unkind_core::results::{self, Leg, Results, ScenarioResult, Verdict};
use unkind_core::suite::{BASELINE, Suite};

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
    /// The scenarios that have finished.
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
        };
        let ground = Ground::new(engine, &kind_version, options.clone(), report.clone())?;
        Ok(Self { options, report, results, leg_known: false, ground, faults: None })
    }

    /// What marks the steps' processes.
    pub fn mark(&self) -> &str {
        &self.ground.claim.record().id
    }

    /// Runs each suite's baseline and then, if an attempt of that passed, its other scenarios.
    pub async fn run(&mut self, plan: &Plan) {
        self.report.on(Event::RunStarted { seed: self.options.seed, attempts: plan.attempts() });
        for planned in &plan.suites {
            let mut baseline_passed = false;
            for scenario in &planned.scenarios {
                let is_baseline = scenario.scenario.name == BASELINE;
                let result = self.scenario(&planned.suite, scenario, is_baseline || baseline_passed).await;
                baseline_passed |=
                    is_baseline && result.attempts.iter().any(|attempt| attempt.verdict == Verdict::Passed);
                self.results.scenarios.push(result.clone());
                self.report.on(Event::ScenarioFinished { scenario: &result, results: &self.results });
            }
        }
        self.results.unfinished = false;
    }

    async fn scenario(&mut self, suite: &Suite, planned: &PlannedScenario, worth_running: bool) -> ScenarioResult {
        let scenario = &planned.scenario;
        let numbers = if worth_running { &planned.attempts[..] } else { &[] };
        self.report.on(Event::ScenarioStarted {
            suite: &suite.name,
            scenario: &scenario.name,
            attempts: numbers.len() as u32,
        });
        let (mut attempts, mut fingerprints) = (Vec::new(), HashSet::new());
        for number in numbers {
            let mut attempt = self.attempt(suite, scenario, *number).await;
            // One timeline tells the story of all the failures that share its fingerprint.
            if attempt.result.diagnosis.as_ref().is_some_and(|it| !fingerprints.insert(it.fingerprint.clone())) {
                attempt.result.timeline = Vec::new();
            }
            attempts.push(attempt.result);
            if attempt.hopeless {
                break;
            }
        }
        let why_none = match planned.attempts.is_empty() {
            true => "its attempts fall to other shards",
            false => "no attempt of the baseline passed, so it could tell nothing",
        };
        let first_bad = attempts.iter().find(|it| it.verdict != Verdict::Passed).map_or(1, |it| it.number);
        let mut result = ScenarioResult {
            suite: suite.name.clone(),
            name: scenario.name.clone(),
            verdict: Verdict::Skipped,
            class: None,
            message: if attempts.is_empty() { why_none.into() } else { String::new() },
            known_failure: scenario.known_failure,
            skip_if_not_hit: scenario.skip_if_not_hit,
            file: suite.file.to_string_lossy().into_owned(),
            line: scenario.line,
            rerun: plan::rerun(suite, scenario, self.options.seed, first_bad, self.options.node_image.as_deref()),
            attempts,
        };
        result.settle(self.options.shard.is_none_or(|shard| shard.count == 1));
        result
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
