//! What `bisect` and `explore` found: `bisect_<leg>.json` and `explore_<leg>.json`.
//!
//! Each file becomes [`Results`] with verdicts of its own, and so reaches every report as a run does.

use serde::{Deserialize, Serialize};

use super::{
    AttemptResult, BisectResult, ExploreResult, Impact, Leg, ResultClass, Results, ScenarioResult, VERSION, Verdict,
};
use crate::key::Unit;
use crate::plan::Shard;
use crate::span;

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Search {
    #[serde(flatten)]
    pub head: SearchHead,
    #[serde(flatten)]
    pub body: SearchBody,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(untagged)]
pub enum SearchBody {
    Bisect(BisectResult),
    Explore(ExploreResult),
}

/// The fields that both files have. Those that are also in [`Results`] or a scenario mean the same.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SearchHead {
    pub version: u32,
    #[serde(default)]
    pub run_id: String,
    pub suite: String,
    #[serde(default)]
    pub file: String,
    #[serde(default)]
    pub line: u32,
    pub leg: Leg,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shard: Option<Shard>,
    pub seed: u64,
    #[serde(default)]
    pub started: Option<jiff::Timestamp>,
    #[serde(default)]
    pub unfinished: bool,
    pub summary: String,
    /// The baseline's.
    #[serde(default)]
    pub known_failure: Option<ResultClass>,
    pub baseline: Option<AttemptResult>,
}

/// What a search adds to an attempt.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct SearchSetting {
    /// `None` for a fault that has no size.
    pub value: Option<f64>,
    /// How much of `value` the install really met, where that was less.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub applied: Option<f64>,
    pub purpose: Purpose,
    pub effect: Effect,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Purpose {
    Search,
    Confirmation,
    Requirement,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Effect {
    Survived,
    Broke,
    /// No evidence, whatever became of the install.
    NotHit,
    /// No evidence either.
    Error,
}

/// What a search adds to a scenario. Its attempts differ, so they have no failure rate and are never pooled.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Tolerance {
    /// `None` for a fault that has no size.
    pub unit: Option<Unit>,
    pub survives: Option<f64>,
    pub breaks: Option<f64>,
    /// The class of the failure to spell out.
    pub cause: Option<ResultClass>,
    /// An item of `scenarios` that shows the failure.
    pub scenario: Option<String>,
    pub impact: Option<Impact>,
    pub cure: Option<String>,
    pub notes: Vec<String>,
    pub images: Vec<crate::platform::ImageRow>,
    pub known: Option<super::Excuse>,
    /// Of an exploration's baseline, these three are those of its file.
    pub since: Option<String>,
    pub mended: Vec<String>,
    pub no_longer_found: Vec<String>,
}

impl Search {
    pub fn command(&self) -> &'static str {
        match self.body {
            SearchBody::Bisect(_) => "bisect",
            SearchBody::Explore(_) => "explore",
        }
    }

    pub fn into_results(self) -> Results {
        let head = &self.head;
        let common = ScenarioResult {
            file: head.file.clone(),
            line: head.line,
            ..ScenarioResult::new(&format!("{} {}", head.suite, self.command()), "")
        };
        let scenarios = match &self.body {
            SearchBody::Bisect(bisect) => vec![bisect.scenario(head, common)],
            SearchBody::Explore(explore) => explore.scenarios(head, &common),
        };
        Results {
            version: VERSION,
            run_id: match head.run_id.as_str() {
                "" => format!("{} {} {}", scenarios[0].suite, scenarios[0].name, head.seed),
                id => id.into(),
            },
            seed: head.seed,
            shard: head.shard,
            leg: head.leg.clone(),
            started: head.started,
            unfinished: head.unfinished,
            scenarios,
            search: Some(Box::new(self)),
        }
    }
}

impl SearchHead {
    /// The verdict of a search whose baseline did not pass. A known failure is no news, and leaves nothing to search.
    pub(super) fn failed_baseline(&self) -> Option<(Verdict, ResultClass)> {
        let baseline = self.baseline.as_ref().filter(|baseline| baseline.verdict != Verdict::Passed)?;
        let is_news = baseline.verdict == Verdict::Failed && self.known_failure.as_ref() != Some(baseline.class());
        Some((if is_news { Verdict::Failed } else { Verdict::Error }, baseline.class().clone()))
    }
}

impl AttemptResult {
    pub fn effect(&self) -> Option<Effect> {
        self.setting.map(|setting| setting.effect)
    }

    /// What it shows to a search: `broke after 12s: load-balancer-pending`.
    pub fn effect_in_words(&self) -> String {
        let took = span::seconds(self.seconds);
        match (self.effect(), self.setting.and_then(|setting| setting.applied)) {
            (Some(Effect::Survived), None) => format!("survived, in {took}"),
            (Some(Effect::Survived), Some(applied)) => {
                format!("survived, in {took}, but met only {} of the fault", span::seconds(applied))
            }
            (Some(Effect::Broke), _) => format!("broke after {took}: {}", self.class()),
            (Some(Effect::NotHit), _) if self.verdict == Verdict::Failed => {
                format!("no evidence: it failed before the fault hit: {}", self.summary())
            }
            _ => format!("no evidence: {}", self.summary()),
        }
    }
}
