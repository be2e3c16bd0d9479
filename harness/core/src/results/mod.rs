//! The outcome of a run, as plain data: `results_<leg>.json`.

mod bisect;
mod class;
mod exit;
mod explore;
mod leg;
#[cfg(any(test, feature = "test-data"))]
pub mod made_up;
mod mask;
pub mod merge;
mod platform;
mod samples;
mod search;
mod stats;
mod verdict;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

pub use bisect::{BisectOutcome, BisectResult, Requirement};
pub use class::ResultClass;
pub use exit::Exit;
pub use explore::{Coverage, Excuse, ExploreResult, Family, Impact, ProbeResult, Status};
pub use samples::SampleAttempt;
pub use search::{Effect, Purpose, Search, SearchBody, SearchHead, SearchSetting, Tolerance};
pub use stats::{Rate, percent};

use crate::class::Class;
use crate::diagnose::Diagnosis;
use crate::evidence::Moment;
use crate::health::Warning;
use crate::plan::Shard;

/// The version of the results file, and of the files of `bisect` and `explore`.
pub const VERSION: u32 = 1;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Results {
    pub version: u32,
    pub run_id: String,
    pub seed: u64,
    #[serde(default)]
    pub shard: Option<Shard>,
    pub leg: Leg,
    #[serde(default)]
    pub started: Option<jiff::Timestamp>,
    /// The run is still going, or was interrupted: some attempts are not here.
    #[serde(default)]
    pub unfinished: bool,
    pub scenarios: Vec<ScenarioResult>,
    /// What all the rest was made from, for `bisect` and `explore`. It is saved in place of these results.
    #[serde(skip)]
    pub search: Option<Box<Search>>,
}

/// One architecture and Kubernetes version.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Leg {
    pub name: String,
    pub arch: String,
    pub kubernetes: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, strum::Display, strum::VariantArray)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Verdict {
    Passed,
    Failed,
    Flaky,
    Error,
    KnownFailure,
    Inconclusive,
    Skipped,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ScenarioResult {
    pub suite: String,
    pub name: String,
    pub verdict: Verdict,
    #[serde(default)]
    pub class: Option<ResultClass>,
    /// One line on the verdict: why it was skipped, the rate of a flake, the summary of a failure.
    #[serde(default)]
    pub message: String,
    #[serde(default)]
    pub known_failure: Option<ResultClass>,
    #[serde(default)]
    pub skip_if_not_hit: bool,
    /// The suite's file, as the user named it, and the scenario's line in it.
    #[serde(default)]
    pub file: String,
    #[serde(default)]
    pub line: u32,
    /// A command that runs this scenario again.
    #[serde(default)]
    pub rerun: String,
    /// The run stopped, or is still going, in this scenario: the verdict is that of the attempts so far.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub unfinished: bool,
    pub attempts: Vec<AttemptResult>,
    #[serde(skip)]
    pub tolerance: Option<Tolerance>,
}

impl ScenarioResult {
    /// With no attempt yet.
    pub fn new(suite: &str, name: &str) -> Self {
        Self {
            suite: suite.into(),
            name: name.into(),
            verdict: Verdict::Skipped,
            class: None,
            message: String::new(),
            known_failure: None,
            skip_if_not_hit: false,
            file: String::new(),
            line: 0,
            rerun: String::new(),
            unfinished: false,
            attempts: Vec::new(),
            tolerance: None,
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct AttemptResult {
    /// From 1, over all shards.
    #[serde(default)]
    pub number: u32,
    /// `passed`, `failed`, `error` or `inconclusive`.
    pub verdict: Verdict,
    #[serde(default)]
    pub class: Option<ResultClass>,
    /// The step that failed, or whose health check did.
    #[serde(default)]
    pub step: Option<String>,
    /// From the first step to the verdict.
    pub seconds: f64,
    #[serde(default)]
    pub recovery: Option<Recovery>,
    /// A sentence on what recovery saw: "healthy 1s after the fault was lifted; the installer only had to wait."
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub recovery_detail: Option<String>,
    /// For `by-itself`: how long after the faults were lifted the cluster was healthy.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub recovery_seconds: Option<f64>,
    /// For `never`: why the step failed when it was run again.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub retry_class: Option<Class>,
    #[serde(default)]
    pub faults: Vec<FaultResult>,
    /// What went wrong, for an error; why a fault may have missed, for an inconclusive attempt.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub diagnosis: Option<Diagnosis>,
    /// What the health checks that passed found doubtful.
    #[serde(default)]
    pub warnings: Vec<Warning>,
    /// For each step with `max_downtime`, and each Service that was probed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub downtime: Vec<Downtime>,
    /// What is worth knowing whatever the verdict: restarts, leftovers after `teardown`, a check with nothing to judge.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
    /// The distinct API calls of each workload and step.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub api_calls: BTreeMap<String, Vec<crate::evidence::ApiCall>>,
    /// The evidence folder, relative to the results file.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub evidence: Option<String>,
    /// The end of the failed step's output.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub output: Option<String>,
    /// An excerpt of the timeline, on the first failed attempt of each fingerprint in a scenario.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub timeline: Vec<Moment>,
    #[serde(flatten)]
    pub setting: Option<SearchSetting>,
}

impl AttemptResult {
    /// With nothing else known of it yet.
    pub fn new(verdict: Verdict) -> Self {
        Self {
            number: 1,
            verdict,
            class: None,
            step: None,
            seconds: 0.0,
            recovery: None,
            recovery_detail: None,
            recovery_seconds: None,
            retry_class: None,
            faults: Vec::new(),
            message: None,
            diagnosis: None,
            warnings: Vec::new(),
            downtime: Vec::new(),
            notes: Vec::new(),
            api_calls: BTreeMap::new(),
            evidence: None,
            output: None,
            timeline: Vec::new(),
            setting: None,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Recovery {
    ByItself,
    OnRetry,
    Never,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct FaultResult {
    pub r#type: String,
    pub hits: u64,
    /// Hits by `kind/namespace/name` of the workload, or by `step/NAME`.
    #[serde(default)]
    pub by_workload: std::collections::BTreeMap<String, u64>,
    /// Seconds from its first hit, when it was lifted before its `for` was over because nothing could meet it any more.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub lasted: Option<f64>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Downtime {
    pub step: String,
    /// `service/namespace/name`
    pub service: String,
    pub seconds: f64,
    /// The step's `max_downtime`.
    pub limit: f64,
}
