//! The order of a run's attempts: suites, their scenarios, and each scenario's repeats.

use std::collections::HashSet;

use super::Session;
use crate::report::Event;
use unkind_core::plan::{self, Plan, PlannedScenario};
use unkind_core::results::{ScenarioResult, Verdict};
use unkind_core::suite::{BASELINE, Suite};

/// Runs each suite's baseline and then, if an attempt of that passed, its other scenarios.
pub async fn run(session: &mut Session, plan: &Plan) {
    session.report.on(Event::RunStarted { seed: session.options.seed, attempts: plan.attempts() });
    for planned in &plan.suites {
        let mut baseline_passed = false;
        for scenario in &planned.scenarios {
            let is_baseline = scenario.scenario.name == BASELINE;
            let result = run_scenario(session, &planned.suite, scenario, is_baseline || baseline_passed).await;
            baseline_passed |= is_baseline && result.attempts.iter().any(|attempt| attempt.verdict == Verdict::Passed);
            session.results.scenarios.push(result.clone());
            session.report.on(Event::ScenarioFinished { scenario: &result, results: &session.results });
        }
    }
    session.results.unfinished = false;
}

async fn run_scenario(
    session: &mut Session,
    suite: &Suite,
    planned: &PlannedScenario,
    worth_running: bool,
) -> ScenarioResult {
    let scenario = &planned.scenario;
    let numbers = if worth_running { &planned.attempts[..] } else { &[] };
    session.report.on(Event::ScenarioStarted {
        suite: &suite.name,
        scenario: &scenario.name,
        attempts: numbers.len() as u32,
    });
    let (mut attempts, mut fingerprints) = (Vec::new(), HashSet::new());
    for number in numbers {
        let mut attempt = session.attempt(suite, scenario, *number).await;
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
        known_failure: scenario.known_failure.map(Into::into),
        skip_if_not_hit: scenario.skip_if_not_hit,
        file: suite.file.to_string_lossy().into_owned(),
        line: scenario.line,
        rerun: plan::rerun(suite, scenario, session.options.seed, first_bad, session.options.node_image.as_deref()),
        attempts,
    };
    result.settle(session.options.shard.is_none_or(|shard| shard.count == 1));
    result
}
