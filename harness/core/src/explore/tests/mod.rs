//! Whole explorations, against installs that are functions of their attempts.

mod chart;
mod suite;

use std::time::Duration;

use serde_json::Value;

use super::*;
use crate::bisect::NextAttempt;
use crate::class::Class;
use crate::evidence::{ApiClient, Caller, Evidence, Failure, Observed, StepEnd, StepRecord};
use crate::results::{AttemptResult, ExploreResult, ProbeResult, Results, SearchBody, Verdict, made_up};
use crate::suite::Suite;

pub fn seen(created_at: f64, object: Value) -> Observed {
    Observed {
        object: object.into(),
        touched: true,
        created_at: Some(created_at),
        changed_at: None,
        undid_change_at: None,
        deleted_at: None,
        history: Vec::new(),
    }
}

fn client(caller: Caller) -> ApiClient {
    ApiClient { requests: 1, ..ApiClient::new(caller, String::new(), 0.0) }
}

fn parse(text: &str) -> Suite {
    let suites = crate::suite::parse(text, "s.yaml".as_ref(), &Default::default());
    suites.unwrap_or_else(|invalid| panic!("{invalid}\n{text}")).remove(0)
}

/// An attempt that passes unless it is told otherwise.
struct MadeUp<'a> {
    asked: &'a NextAttempt,
    result: AttemptResult,
    evidence: Evidence,
    facts: ClusterFacts,
}

impl MadeUp<'_> {
    fn has_fault(&self, words: &str) -> bool {
        self.asked.scenario.faults.iter().any(|fault| fault.to_string().contains(words))
    }

    /// The first step whose name or script holds these words. A plain word is looked for in names alone.
    fn step(&self, words: &str) -> Option<usize> {
        self.asked.suite.steps.iter().position(|step| {
            step.name.contains(words) || (!words.chars().all(char::is_alphabetic) && step.run.contains(words))
        })
    }

    /// Whether it had such a step.
    fn fail_at(&mut self, words: &str, class: Class, failure: Failure) -> bool {
        let Some(place) = self.step(words) else { return false };
        self.evidence.steps.truncate(place + 1);
        self.evidence.failure = Some(failure);
        let (step, faults) = (Some(self.asked.suite.steps[place].name.clone()), self.result.faults.clone());
        self.result = AttemptResult { step, faults, ..made_up::failure(class) };
        true
    }
}

struct Explored {
    /// Each attempt's scenario, and the suite that it ran.
    attempts: Vec<(String, NextAttempt)>,
    results: Results,
}

impl Explored {
    fn body(&self) -> &ExploreResult {
        let Some(SearchBody::Explore(body)) = self.results.search.as_ref().map(|search| &search.body) else { panic!() };
        body
    }

    fn row(&self, name: &str) -> &ProbeResult {
        self.body()
            .probes
            .iter()
            .find(|row| row.name == name)
            .unwrap_or_else(|| panic!("no {name}: {:?}", self.names()))
    }

    fn names(&self) -> Vec<&str> {
        self.attempts.iter().map(|(name, _)| name.as_str()).collect()
    }

    fn count(&self, name: &str) -> usize {
        self.names().into_iter().filter(|other| *other == name).count()
    }
}

/// One attempt after another, each of ten seconds, in which `objects` come to be.
fn explore(
    target: Target,
    selection: ProbeSelection,
    budget: u64,
    objects: &[Value],
    install: impl Fn(&mut MadeUp),
) -> Explored {
    let shard = selection.shard;
    let mut exploration = Exploration::new(vec![target], selection, Duration::from_secs(budget), true);
    let (mut attempts, mut spent) = (Vec::<(String, NextAttempt)>::new(), Duration::ZERO);
    while let Some(asked) = exploration.next_attempt(spent, attempts.last().map(|(_, last)| &last.suite).into_iter()) {
        let attempt = asked.attempt.clone();
        assert!(attempts.len() < 200, "it never ends: {}", attempt.title());
        let record = |step: &crate::suite::Step| StepRecord {
            name: step.name.clone(),
            command: step.run.clone(),
            started_at: 0.0,
            ended_at: 2.0,
            timeout: 600.0,
            end: StepEnd::Exit(0),
            output: String::new(),
        };
        let evidence = Evidence {
            steps: attempt.suite.steps.iter().map(record).collect(),
            objects: objects.iter().map(|object| seen(1.0, object.clone())).collect(),
            ended_at: 6.0,
            ..Evidence::default()
        };
        let mut result = made_up::attempt(Verdict::Passed);
        result.faults = vec![result.faults[0].clone(); attempt.scenario.faults.len()];
        result.seconds = if result.faults.is_empty() { 6.0 } else { 300.0 };
        let mut made_up = MadeUp { asked: &attempt, result, evidence, facts: ClusterFacts::default() };
        install(&mut made_up);
        spent += Duration::from_secs(10);
        exploration.record(asked, made_up.result, made_up.evidence, made_up.facts, spent);
        attempts.push((attempt.scenario.name.clone(), attempt));
    }
    let run = Results { shard, ..made_up::results("amd64", Vec::new()) };
    Explored { attempts, results: exploration.result(0, &run, spent).into_results() }
}
