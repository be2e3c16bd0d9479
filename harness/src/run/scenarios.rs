//! The order of a run's attempts: suites, their scenarios, and each scenario's repeats.
//!
//! The session's results hold each attempt as soon as it ends, since a signal may drop these futures at any point.

use std::collections::HashSet;

use super::Session;
use crate::report::Event;
use unkind_core::plan::{self, Plan, PlannedScenario};
use unkind_core::results::{AttemptResult, ScenarioResult, Verdict};
use unkind_core::suite::{BASELINE, Scenario, Suite};

/// Runs each suite's baseline and then, if an attempt of that passed, its other scenarios.
pub async fn run(session: &mut Session, plan: &Plan) {
    session.report.on(Event::RunStarted { seed: session.options.seed, attempts: plan.attempts() });
    for planned in &plan.suites {
        let mut baseline_passed = false;
        for scenario in &planned.scenarios {
            let is_baseline = scenario.scenario.name == BASELINE;
            run_scenario(session, &planned.suite, scenario, is_baseline || baseline_passed).await;
            let results = &session.results;
            let scenario = results.scenarios.last().expect("the scenario was added");
            baseline_passed |= is_baseline && scenario.attempts.iter().any(|it| it.verdict == Verdict::Passed);
            session.report.on(Event::ScenarioFinished { scenario, results });
        }
    }
    session.results.unfinished = false;
}

async fn run_scenario(session: &mut Session, suite: &Suite, planned: &PlannedScenario, worth_running: bool) {
    let scenario = &planned.scenario;
    let numbers = if worth_running { &planned.attempts[..] } else { &[] };
    let attempts = numbers.len() as u32;
    session.report.on(Event::ScenarioStarted { suite: &suite.name, scenario: &scenario.name, attempts });
    if numbers.is_empty() {
        let why = match planned.attempts.is_empty() {
            true => "its attempts fall to other shards",
            false => "no attempt of the baseline passed, so it could tell nothing",
        };
        let skipped = ScenarioResult { message: why.into(), ..without_attempts(session, suite, scenario) };
        return session.results.scenarios.push(skipped);
    }
    let mut fingerprints = HashSet::new();
    for (done, number) in numbers.iter().enumerate() {
        let mut attempt = session.attempt(suite, scenario, *number).await;
        // One timeline tells the story of all the failures that share its fingerprint.
        if attempt.result.diagnosis.as_ref().is_some_and(|it| !fingerprints.insert(it.fingerprint.clone())) {
            attempt.result.timeline = Vec::new();
        }
        if done == 0 {
            session.results.scenarios.push(without_attempts(session, suite, scenario));
        }
        let is_last = attempt.hopeless || done + 1 == numbers.len();
        record(session, suite, scenario, attempt.result, is_last);
        if is_last {
            break;
        }
        session.report.on(Event::AttemptRecorded(&session.results));
    }
}

fn without_attempts(session: &Session, suite: &Suite, scenario: &Scenario) -> ScenarioResult {
    ScenarioResult {
        known_failure: scenario.known_failure.map(Into::into),
        skip_if_not_hit: scenario.skip_if_not_hit,
        file: suite.file.to_string_lossy().into_owned(),
        line: scenario.line,
        rerun: plan::rerun(suite, scenario, session.options.seed, 1, session.options.node_image.as_deref()),
        ..ScenarioResult::new(&suite.name, &scenario.name)
    }
}

fn record(session: &mut Session, suite: &Suite, scenario: &Scenario, attempt: AttemptResult, is_last: bool) {
    let (options, result) = (&session.options, session.results.scenarios.last_mut().expect("the scenario was added"));
    if attempt.verdict != Verdict::Passed && result.attempts.iter().all(|earlier| earlier.verdict == Verdict::Passed) {
        result.rerun = plan::rerun(suite, scenario, options.seed, attempt.number, options.node_image.as_deref());
    }
    result.attempts.push(attempt);
    result.unfinished = !is_last;
    result.settle(options.shard.is_none_or(|shard| shard.count == 1));
}
