//! The result of `bisect`, and its verdict.

use serde::{Deserialize, Serialize};

use super::{AttemptResult, Effect, ResultClass, ScenarioResult, SearchHead, Tolerance, Verdict};
use crate::key::{Key, Unit};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct BisectResult {
    pub scenario: String,
    pub fault: String,
    pub key: Key,
    pub unit: Unit,
    pub outcome: BisectOutcome,
    pub survives: Option<f64>,
    pub breaks: Option<f64>,
    pub class: Option<ResultClass>,
    pub confirmed: bool,
    pub require: Option<Requirement>,
    pub attempts: Vec<AttemptResult>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum BisectOutcome {
    Found,
    NothingBreaks,
    EverythingBreaks,
    /// One value both broke it and did not.
    Noisy,
    /// It survived a harsher value than one that broke it.
    NotMonotonic,
    Inconclusive,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Requirement {
    pub value: f64,
    /// `None` when no attempt showed it either way.
    pub met: Option<bool>,
}

impl BisectResult {
    pub(super) fn scenario(&self, head: &SearchHead, common: ScenarioResult) -> ScenarioResult {
        let (verdict, class) = match head.failed_baseline() {
            Some((verdict, class)) => (verdict, Some(class)),
            None => self.verdict(head.unfinished),
        };
        let mut message = head.summary.clone();
        if let Some(Requirement { value, met }) = self.require {
            let met = met.map_or("not shown either way", |met| if met { "met" } else { "NOT MET" });
            message += &format!("; {} {} is required: {met}", self.key, self.unit.show(value));
        }
        let tolerance = Tolerance {
            unit: Some(self.unit),
            survives: self.survives,
            breaks: self.breaks,
            cause: self.class.clone().or(class.clone()),
            ..Tolerance::default()
        };
        ScenarioResult {
            name: format!("{} {}", self.scenario, self.key),
            verdict,
            class,
            message,
            unfinished: head.unfinished,
            attempts: head.baseline.iter().chain(&self.attempts).cloned().collect(),
            tolerance: Some(tolerance),
            ..common
        }
    }

    fn verdict(&self, unfinished: bool) -> (Verdict, Option<ResultClass>) {
        let error = self.attempts.last().filter(|attempt| attempt.verdict == Verdict::Error);
        let fell_short = |attempt: &AttemptResult| {
            attempt.setting.is_some_and(|setting| setting.effect == Effect::NotHit || setting.applied.is_some())
        };
        match (self.require.map(|require| require.met), error) {
            (Some(Some(false)), _) => (Verdict::Failed, self.class.clone()),
            (Some(Some(true)), _) => (Verdict::Passed, None),
            (None, _) if self.outcome != BisectOutcome::Inconclusive => (Verdict::Passed, None),
            (_, Some(error)) => (Verdict::Error, Some(error.class().clone())),
            _ if !unfinished && self.attempts.iter().any(fell_short) => {
                (Verdict::Inconclusive, Some(ResultClass::FaultNotHit))
            }
            _ => (Verdict::Error, Some(ResultClass::Harness)),
        }
    }
}
