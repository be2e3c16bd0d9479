//! How much of one fault an install survives.

mod answer;

use anyhow::{Context, Result, ensure};

pub use answer::Answer;

use super::axis::{Axis, Vary};
use super::bench::{self, Setting, Tried};
use super::bracket::Bracket;
use crate::run::Session;
use unkind_core::results::{AttemptResult, Verdict};
use unkind_core::suite::{Scenario, Suite, hint};

/// A search and all that it has seen so far, so that an interrupted one can still be reported.
pub struct Bisection {
    suite: Suite,
    scenario: Scenario,
    axis: Axis,
    bracket: Bracket,
    baseline: Option<AttemptResult>,
    attempts: Vec<Tried>,
}

impl Bisection {
    pub fn new(suite: Suite, name: &str, vary: &Vary, resolution: Option<&str>, require: Option<&str>) -> Result<Self> {
        let names: Vec<_> = suite.scenarios.iter().map(|scenario| scenario.name.as_str()).collect();
        let scenario = suite.scenarios.iter().find(|scenario| scenario.name == name);
        let scenario = scenario.with_context(|| format!("no scenario is named {name:?}; {}", hint(name, &names)))?;
        let axis = Axis::find(vary, &scenario.faults)?;

        let unit = vary.key.unit();
        let resolution = resolution.map(|text| unit.parse(text)).transpose().context("--resolution")?;
        ensure!(resolution != Some(0.0), "--resolution must be more than zero");
        let required = require.map(|text| unit.parse(text)).transpose().context("--require")?;
        ensure!(
            required.is_none_or(|value| (vary.low..=vary.high).contains(&value)),
            "--require lies outside {}..{}: widen the range of --vary",
            unit.show(vary.low),
            unit.show(vary.high)
        );
        let bracket = Bracket { resolution, required, looks_aside: true, ..Bracket::new(unit, vary.low, vary.high) };
        Ok(Self { scenario: scenario.clone(), suite, axis, bracket, baseline: None, attempts: Vec::new() })
    }

    pub async fn run(&mut self, session: &mut Session) {
        let baseline = self.baseline.insert(bench::baseline(session, &self.suite).await.result);
        if baseline.verdict != Verdict::Passed {
            return;
        }
        while let Some((value, purpose)) = self.bracket.next() {
            let (varied, number) = (Some((self.axis, value)), self.attempts.len() as u32 + 1);
            let setting = Setting { scenario: &self.scenario, varied, purpose, number };
            let reading = bench::attempt(session, &self.suite, setting).await;
            self.bracket.samples.extend(reading.sample);
            self.attempts.push(reading.tried);
        }
    }
}
