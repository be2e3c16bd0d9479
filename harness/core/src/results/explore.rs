//! The result of `explore`, and the verdict of each probe.

use serde::{Deserialize, Serialize};

use super::{AttemptResult, Recovery, ResultClass, ScenarioResult, SearchHead, Tolerance, Verdict};
use crate::key::{Key, Unit};
use crate::platform::ImageRow;
use crate::suite::BASELINE;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ExploreResult {
    /// In seconds.
    pub budget: f64,
    /// A guess at the budget in which all would have been tried, if this one was too short.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub budget_needed: Option<f64>,
    pub seconds: f64,
    /// Less those that are accepted or old.
    pub findings: usize,
    /// `--since`
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub since: Option<String>,
    /// Why the baseline's failure does not count.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub baseline_known: Option<Excuse>,
    /// The findings of the base that are gone.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub mended: Vec<String>,
    /// The accepted findings that are gone.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub no_longer_found: Vec<String>,
    /// The probes that were asked for needed no baseline.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub installs_nothing: bool,
    /// For each family that has probes.
    #[serde(default)]
    pub coverage: Vec<Coverage>,
    pub probes: Vec<ProbeResult>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub images: Vec<ImageRow>,
    /// A clause for each kind of fault that has nothing to hit.
    pub not_needed: Vec<String>,
    pub notes: Vec<String>,
}

/// Probes of one sort, which share a part of the budget.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, strum::Display, strum::VariantArray)]
#[serde(rename_all = "kebab-case")]
pub enum Family {
    #[strum(to_string = "render")]
    Render,
    #[strum(to_string = "platform")]
    Platform,
    #[strum(to_string = "life cycle")]
    LifeCycle,
    #[strum(to_string = "values")]
    Values,
    #[strum(to_string = "ci files")]
    CiFiles,
    #[strum(to_string = "samples")]
    Samples,
    #[strum(to_string = "crashes")]
    Crashes,
    #[strum(to_string = "faults")]
    Faults,
    #[strum(to_string = "API calls")]
    ApiCalls,
    /// Of a later release.
    #[strum(to_string = "other")]
    #[serde(other)]
    Other,
}

/// How many of a family's probes there are, and what became of them.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Coverage {
    pub family: Family,
    pub planned: usize,
    pub tried: usize,
    /// Those that a longer budget would have tried.
    pub out_of_time: usize,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ProbeResult {
    pub name: String,
    pub title: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub family: Option<Family>,
    pub fault: String,
    pub status: Status,
    /// It was not tried though the user asked for it, which leaves the run without a verdict.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_required: bool,
    pub summary: String,
    pub class: Option<ResultClass>,
    pub recovery: Option<Recovery>,
    pub key: Option<Key>,
    pub unit: Option<Unit>,
    /// The size that real clusters reach.
    pub severity: Option<f64>,
    pub survives: Option<f64>,
    pub breaks: Option<f64>,
    /// For a finding: an item of `scenarios`.
    pub scenario: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub impact: Option<Impact>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cure: Option<String>,
    /// The same for the same flaw in any run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fingerprint: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub known: Option<Excuse>,
    /// Where the flaw is, as a path in the chart, if that is known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub template: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub line: Option<u32>,
    /// The `--set` that it adds.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub values: Vec<String>,
    /// For a flaw in a chart or manifests: a whole suite that shows it, and the command that runs that.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub suite: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rerun: Option<String>,
    pub attempts: Vec<AttemptResult>,
}

/// Why a finding does not count.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Excuse {
    Accepted,
    /// The base of the change has it too.
    Old,
}

/// The worst first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Impact {
    Data,
    Outage,
    Install,
    Minor,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    Finding,
    Warning,
    Limit,
    Survives,
    Error,
    NotHit,
    NotTried,
}

impl Status {
    /// Whether the probe says something of the install.
    pub fn is_judged(self) -> bool {
        !matches!(self, Self::Error | Self::NotHit | Self::NotTried)
    }
}

impl ExploreResult {
    pub(super) fn scenarios(&self, head: &SearchHead, common: &ScenarioResult) -> Vec<ScenarioResult> {
        let probes = self.probes.iter().map(|probe| probe.scenario(common.clone()));
        [self.baseline(head, common.clone())].into_iter().chain(probes).collect()
    }

    /// It also carries the verdict of an exploration that has tested too little.
    fn baseline(&self, head: &SearchHead, common: ScenarioResult) -> ScenarioResult {
        let left_out = self.coverage.iter().filter(|family| family.tried == 0 && family.out_of_time > 0);
        let left_out: Vec<_> = left_out.map(|coverage| coverage.family.to_string()).collect();
        let is_empty_shard = head.shard.is_some() && self.probes.is_empty();
        let has_tested = is_empty_shard || self.probes.iter().any(|probe| probe.status.is_judged());
        let mut message = head.summary.clone();
        let (verdict, class) = match head.failed_baseline() {
            Some((_, class)) if let Some(known) = self.baseline_known => {
                message = format!("{known}: {message}");
                (Verdict::Skipped, Some(class))
            }
            Some((verdict, class)) => (verdict, Some(class)),
            None if head.baseline.is_none() && !self.installs_nothing => (Verdict::Error, Some(ResultClass::Harness)),
            None if !has_tested => (Verdict::Inconclusive, Some(ResultClass::FaultNotHit)),
            None if self.installs_nothing => {
                message = "these probes install nothing".into();
                (Verdict::Skipped, Some(ResultClass::NotTried))
            }
            None if self.findings == 0 && !left_out.is_empty() => {
                message =
                    format!("the install passed, but there was no time for any probe of: {}", left_out.join(", "));
                (Verdict::Inconclusive, Some(ResultClass::NotTried))
            }
            None => (Verdict::Passed, None),
        };
        let mut notes = self.notes.clone();
        if !self.not_needed.is_empty() {
            notes.push(format!("not needed: {}", self.not_needed.join("; ")));
        }
        ScenarioResult {
            name: BASELINE.into(),
            verdict,
            message: if class.is_some() { message } else { String::new() },
            attempts: head.baseline.iter().cloned().collect(),
            tolerance: Some(Tolerance {
                cause: class.clone(),
                notes,
                images: self.images.clone(),
                known: self.baseline_known,
                since: self.since.clone(),
                mended: self.mended.clone(),
                no_longer_found: self.no_longer_found.clone(),
                ..Tolerance::default()
            }),
            class,
            ..common
        }
    }
}

impl ProbeResult {
    /// With nothing else known of it.
    pub fn new(name: &str, title: &str, fault: &str, status: Status, summary: String) -> Self {
        Self {
            name: name.into(),
            title: title.into(),
            family: None,
            fault: fault.into(),
            status,
            is_required: false,
            summary,
            class: None,
            recovery: None,
            key: None,
            unit: None,
            severity: None,
            survives: None,
            breaks: None,
            scenario: None,
            impact: None,
            cure: None,
            fingerprint: None,
            known: None,
            template: None,
            line: None,
            values: Vec::new(),
            suite: None,
            rerun: None,
            attempts: Vec::new(),
        }
    }

    /// Whether it fails the run.
    pub fn counts(&self) -> bool {
        self.status == Status::Finding && self.known.is_none()
    }

    fn scenario(&self, mut common: ScenarioResult) -> ScenarioResult {
        if let Some((chart, template)) = common.file.strip_suffix("Chart.yaml").zip(self.template.as_ref()) {
            (common.file, common.line) = (format!("{chart}{template}"), self.line.unwrap_or(1));
        }
        let known = self.known.map(|known| format!("{known}: ")).unwrap_or_default();
        let (verdict, class) = match self.status {
            Status::Finding if self.known.is_some() => (Verdict::Skipped, self.class.clone()),
            Status::Finding => (Verdict::Failed, self.class.clone()),
            Status::Error => (Verdict::Error, self.class.clone()),
            Status::Warning => (Verdict::Passed, self.class.clone()),
            Status::Survives => (Verdict::Passed, None),
            Status::Limit => (Verdict::Skipped, Some(ResultClass::HonestLimit)),
            Status::NotHit => (Verdict::Skipped, Some(ResultClass::FaultNotHit)),
            Status::NotTried if self.is_required => (Verdict::Inconclusive, Some(ResultClass::NotTried)),
            Status::NotTried => (Verdict::Skipped, Some(ResultClass::NotTried)),
        };
        let tolerance = Tolerance {
            unit: self.unit,
            survives: self.survives,
            breaks: self.breaks,
            cause: self.class.clone().filter(|_| self.status != Status::Limit),
            scenario: self.scenario.clone().filter(|_| self.suite.is_none()),
            impact: self.impact,
            cure: self.cure.clone(),
            known: self.known,
            ..Tolerance::default()
        };
        ScenarioResult {
            name: self.name.clone(),
            verdict,
            class,
            message: match self.impact {
                Some(impact) => format!("{known}[{impact}] {}: {}", self.title, self.summary),
                None => format!("{}: {}", self.title, self.summary),
            },
            rerun: self.rerun.clone().unwrap_or_default(),
            attempts: self.attempts.clone(),
            tolerance: Some(tolerance),
            ..common
        }
    }
}
