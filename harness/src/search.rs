//! The schedules of `bisect` and `explore`.

use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

use tokio::time::{Instant, timeout_at};

use crate::report::{self, Event, Report};
use crate::run::{Attempt, Order, Schedule, Session};
use unkind_core::results::{AttemptResult, Results, Search, SearchBody};
use unkind_core::search::{Asked, Bisection, Exploration, NextAttempt, WORKERS_CONFIG, WORKERS_FILE};
use unkind_core::suite::{Suite, slug};

/// Under `--out`: where `explore` writes the suites that show its findings.
pub const SUITES_FOLDER: &str = "suites";

pub async fn bisect(session: &mut Session, bisection: Bisection) {
    session.say_if_unshareable(&bisection.suite);
    session.results = bisection.result(&session.results).into_results();
    let mut schedule = Bisecting { bisection, report: session.shared.report.clone() };
    session.work(&mut schedule).await;
    session.results.unfinished = false;
    session.results = schedule.bisection.result(&session.results).into_results();
}

pub async fn explore(session: &mut Session, mut exploration: Exploration) {
    let (began, report) = (Instant::now(), session.shared.report.clone());
    let deadline = began + exploration.budget;
    session.say_if_unshareable(&exploration.suite);
    exploration.jobs = session.shared.jobs;
    session.results = exploration.result(&session.results, began.elapsed()).into_results();
    let mut schedule = Exploring { exploration, began, report, suites: session.shared.options.out.join(SUITES_FOLDER) };
    if timeout_at(deadline, session.work(&mut schedule)).await.is_err() {
        session.abandon();
        schedule.exploration.run_out();
    }
    session.results.unfinished = false;
    session.results = schedule.exploration.result(&session.results, began.elapsed()).into_results();
}

struct Bisecting {
    bisection: Bisection,
    report: Arc<dyn Report>,
}

impl Schedule for Bisecting {
    type Ticket = NextAttempt;

    fn next(&mut self) -> Option<(Order, NextAttempt)> {
        self.bisection.next_attempt().map(|next| (order(&next), next))
    }

    fn waiting(&self) -> Option<(Rc<Suite>, usize)> {
        self.bisection.is_at_baseline().then(|| (self.bisection.suite.clone().into(), usize::MAX))
    }

    fn record(&mut self, next: NextAttempt, attempt: Attempt, results: &mut Results) {
        self.bisection.record(&next, told(&*self.report, &next, attempt.result));
        *results = self.bisection.result(results).into_results();
        self.report.on(Event::AttemptRecorded(results));
    }
}

struct Exploring {
    exploration: Exploration,
    began: Instant,
    report: Arc<dyn Report>,
    suites: PathBuf,
}

impl Schedule for Exploring {
    type Ticket = Asked;

    fn next(&mut self) -> Option<(Order, Asked)> {
        let asked = self.exploration.next_attempt(self.began.elapsed())?;
        Some((Order { wants_facts: true, ..order(&asked.attempt) }, asked))
    }

    fn waiting(&self) -> Option<(Rc<Suite>, usize)> {
        self.exploration.is_at_baseline().then(|| (self.exploration.suite.clone().into(), usize::MAX))
    }

    fn record(&mut self, asked: Asked, Attempt { result, evidence, facts, .. }: Attempt, results: &mut Results) {
        let result = told(&*self.report, &asked.attempt, result);
        self.exploration.record(asked, result, evidence, &facts, self.began.elapsed());
        let search = self.exploration.result(results, self.began.elapsed());
        if let Err(error) = self.write_suites(&search) {
            self.report.on(Event::Notice(&format!("{error:#}")));
        }
        *results = search.into_results();
        self.report.on(Event::AttemptRecorded(results));
    }
}

impl Exploring {
    fn write_suites(&self, search: &Search) -> anyhow::Result<()> {
        let SearchBody::Explore(explored) = &search.body else { return Ok(()) };
        for (name, suite) in explored.probes.iter().filter_map(|probe| Some((&probe.name, probe.suite.as_ref()?))) {
            report::replace(&self.suites.join(format!("{}.yaml", slug(name))), suite.as_bytes())?;
            if suite.contains(WORKERS_FILE) {
                report::replace(&self.suites.join(WORKERS_FILE), WORKERS_CONFIG.as_bytes())?;
            }
        }
        Ok(())
    }
}

fn order(next: &NextAttempt) -> Order {
    Order {
        title: next.title(),
        recovery: next.recovery,
        fail_early: next.fail_early,
        alone: next.alone,
        ..Order::new(next.suite.clone().into(), next.scenario.clone(), next.number)
    }
}

/// Adds what the result shows to the search, and says that.
fn told(report: &dyn Report, next: &NextAttempt, mut result: AttemptResult) -> AttemptResult {
    result.setting = next.setting(&result);
    if !next.is_baseline() {
        report.on(Event::Notice(&format!("{}: {}", next.title(), result.effect_in_words())));
    }
    result
}
