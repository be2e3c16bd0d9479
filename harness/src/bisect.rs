//! The schedule of `bisect`.

use std::rc::Rc;
use std::sync::Arc;

use unkind_core::bisect::{Bisection, NextAttempt};
use unkind_core::results::Results;
use unkind_core::suite::Suite;

use crate::report::{Event, Report};
use crate::run::{Attempt, Order, Schedule, Session};

pub async fn run(session: &mut Session, bisection: Bisection) {
    session.say_if_unshareable(&bisection.suite);
    session.results = bisection.result(&session.results).into_results();
    let mut schedule = Bisecting { bisection, report: session.shared.report.clone() };
    session.work(&mut schedule).await;
    session.results.unfinished = false;
    session.results = schedule.bisection.result(&session.results).into_results();
}

struct Bisecting {
    bisection: Bisection,
    report: Arc<dyn Report>,
}

impl Schedule for Bisecting {
    type Ticket = NextAttempt;

    fn next(&mut self, _idle: &[Rc<Suite>], _coming: &[Rc<Suite>]) -> Option<(Order, NextAttempt)> {
        self.bisection.next_attempt().map(|next| (Order::from(&next), next))
    }

    fn waiting(&self, _: usize) -> Option<(Rc<Suite>, usize)> {
        self.bisection.is_at_baseline().then(|| (self.bisection.suite.clone().into(), usize::MAX))
    }

    fn record(&mut self, next: NextAttempt, Attempt { mut result, .. }: Attempt, results: &mut Results) {
        result.setting = next.setting(&result);
        if !next.is_baseline() {
            self.report.on(Event::Notice(&format!("{}: {}", next.title(), result.effect_in_words())));
        }
        self.bisection.record(&next, result);
        *results = self.bisection.result(results).into_results();
        self.report.on(Event::AttemptRecorded(results));
    }
}
