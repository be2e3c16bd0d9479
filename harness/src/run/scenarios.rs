//! `run`'s schedule: suites, their scenarios, and each scenario's repeats.
//!
//! The session's results hold each attempt as soon as it ends, since a signal may drop these futures at any point.

use std::rc::Rc;
use std::sync::Arc;

use super::{Attempt, Order, Schedule, Session};
use crate::report::{Event, Report};
use unkind_core::plan::Plan;
use unkind_core::platform::{PlatformSoftware, PlatformValues};
use unkind_core::results::Results;
use unkind_core::schedule::{Queue, QueuedAttempt, WorkLeft};
use unkind_core::suite::Suite;

struct Scenarios<'a> {
    queue: Queue<'a>,
    suites: Vec<Rc<Suite>>,
    /// For each suite with `platforms`, what its attempts have brought.
    software: Vec<Option<PlatformSoftware>>,
    report: Arc<dyn Report>,
    recovery: bool,
    fail_early: bool,
}

/// Runs each suite's baseline and then, if an attempt of that passed, its other scenarios.
pub async fn run(session: &mut Session, plan: &Plan, fail_early: bool) {
    let (options, report) = (session.shared.options.clone(), session.shared.report.clone());
    report.on(Event::RunStarted { seed: options.seed, attempts: plan.attempts() });
    let suites: Vec<_> = plan.suites.iter().map(|planned| Rc::new(planned.suite.clone())).collect();
    suites.iter().for_each(|suite| session.say_if_unshareable(suite));
    let queue = Queue::new(plan, options.node_image.as_deref());
    let software = suites.iter().map(|suite| (!suite.platforms.is_empty()).then(PlatformSoftware::default)).collect();
    let mut scenarios = Scenarios { queue, suites, software, report, recovery: options.recovery, fail_early };
    session.work(&mut scenarios).await;
    for (suite, software) in scenarios.suites.iter().zip(scenarios.software) {
        if let Some(software) = software {
            session.check_platforms(suite, software).await;
        }
    }
    session.results.unfinished = false;
}

impl<'a> Schedule for Scenarios<'a> {
    type Ticket = QueuedAttempt<'a>;

    fn next(&mut self, _idle: &[Rc<Suite>], _coming: &[Rc<Suite>]) -> Option<(Order, QueuedAttempt<'a>)> {
        let turn = self.queue.take()?;
        let (scenario, numbers) = (&turn.planned.scenario, &turn.planned.attempts);
        let order = Order {
            recovery: self.recovery,
            fail_early: self.fail_early,
            is_first: turn.index == 0,
            of: numbers.len() as u32,
            ..Order::new(self.suites[turn.suite].clone(), scenario.clone(), numbers[turn.index])
        };
        Some((order, turn))
    }

    fn waiting(&self, _: usize) -> Option<(Rc<Suite>, usize)> {
        self.queue.waiting().map(|(suite, attempts)| (self.suites[suite].clone(), attempts))
    }

    fn left(&self) -> WorkLeft {
        self.queue.left()
    }

    fn record(&mut self, turn: QueuedAttempt<'a>, attempt: Attempt, results: &mut Results) {
        if let Some(software) = &mut self.software[turn.suite] {
            software.add_attempt(PlatformValues::default(), &attempt.evidence);
        }
        self.queue.record(turn, attempt.result, attempt.hopeless, results);
        let mut has_told = false;
        while let Some(place) = self.queue.finish_next(results) {
            let scenario = &results.scenarios[place];
            if scenario.attempts.is_empty() {
                self.report.on(Event::ScenarioStarted {
                    suite: &scenario.suite,
                    scenario: &scenario.name,
                    attempts: 0,
                });
            }
            self.report.on(Event::ScenarioFinished { scenario, results });
            has_told = true;
        }
        if !has_told {
            self.report.on(Event::AttemptRecorded(results));
        }
    }
}
