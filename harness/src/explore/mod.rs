//! Running an exploration: its cheap probes, its attempts, and the suites that it saves.

pub mod cheap;
mod saved;

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use futures::future::{LocalBoxFuture, join_all};
use tokio::time::{Instant, timeout_at};
use unkind_core::explore::{Asked, Exploration, KINDS, ProbeSelection, Target};
use unkind_core::results::{Results, SearchBody};
use unkind_core::suite::Suite;

use crate::report::{Event, Report};
use crate::run::{Attempt, Order, Schedule, Session};
use cheap::Context;
pub use cheap::Platforms;
pub use saved::SavedSuites;

/// What the user has asked for.
pub struct Plan {
    pub target: Target,
    pub selection: ProbeSelection,
    pub platforms: Option<Rc<Platforms>>,
    pub budget: Duration,
    pub recovery: bool,
    pub saved: SavedSuites,
}

/// Of all kinds of probe, for `--probe` and `--skip`.
pub fn kind_names() -> Vec<&'static str> {
    let cheap = cheap::PROBES.iter().flat_map(|probe| probe.names);
    cheap.copied().chain(KINDS.iter().map(|kind| kind.name)).collect()
}

impl Plan {
    pub fn needs_a_cluster(&self) -> bool {
        self.needs_api() || self.target.needs_baseline(&self.selection)
    }

    fn needs_api(&self) -> bool {
        cheap::wanted(&self.selection).any(|probe| probe.needs_api)
    }

    pub async fn run(self, session: &mut Session) {
        session.say_if_unshareable(&self.target.suite);
        let (suite, needs_api) = (self.target.suite_of(&self.target.baseline()), self.needs_api());
        let (mut exploring, cheap) = self.begin(session.shared.report.clone(), session.api().boxed_local());
        exploring.exploration.borrow_mut().set_jobs(session.shared.jobs);
        exploring.update(&mut session.results);
        let deadline = exploring.deadline;
        let work = async {
            let attempts = async {
                session.work(&mut exploring).await;
                session.provide_api(Some(&suite).filter(|_| needs_api)).await;
            };
            tokio::join!(attempts, cheap);
            // For the values of a cheap probe that has outlasted all attempts.
            session.work(&mut exploring).await;
        };
        if timeout_at(deadline, work).await.is_err() {
            session.abandon();
            exploring.exploration.borrow_mut().abandon();
        }
        if let Some(platforms) = &exploring.platforms {
            platforms.after_attempts(&session.own_images(&suite).await).await;
        }
        exploring.take_platforms();
        session.results.unfinished = false;
        exploring.update(&mut session.results);
    }

    /// For probes that need no cluster, and so no Docker.
    pub async fn run_without_cluster(self, report: Arc<dyn Report>, results: &mut Results) {
        let (mut exploring, cheap) = self.begin(report, async { None }.boxed_local());
        exploring.update(results);
        results.unfinished = timeout_at(exploring.deadline, cheap).await.is_err();
        exploring.take_platforms();
        exploring.update(results);
    }

    /// Gives the schedule, and the work of the cheap probes, each of which adds to it as it ends.
    fn begin(
        self,
        report: Arc<dyn Report>,
        api: LocalBoxFuture<'static, Option<kube::Client>>,
    ) -> (Exploring, impl Future<Output = ()>) {
        let Self { target, selection, platforms, budget, recovery, saved } = self;
        let exploration = Exploration::new(vec![target.clone()], selection.clone(), budget, recovery);
        let (exploration, began) = (Rc::new(RefCell::new(exploration)), Instant::now());
        let (context, shared) = (
            Context {
                platforms: platforms.clone(),
                target: target.clone(),
                selection,
                api: api.shared(),
                rendered: Default::default(),
            },
            exploration.clone(),
        );
        let cheap = async move {
            let run = async |probe: &cheap::CheapProbe| {
                let found = (probe.run)(&context).await;
                shared.borrow_mut().add_cheap(0, found);
            };
            join_all(cheap::wanted(&context.selection).map(run)).await;
        };
        (Exploring { exploration, target, platforms, began, deadline: began + budget, report, saved }, cheap)
    }
}

struct Exploring {
    exploration: Rc<RefCell<Exploration>>,
    target: Target,
    platforms: Option<Rc<Platforms>>,
    began: Instant,
    deadline: Instant,
    report: Arc<dyn Report>,
    saved: SavedSuites,
}

impl Exploring {
    /// The platform check as it stands, also if the budget has cut it short.
    fn take_platforms(&self) {
        if let Some(platforms) = &self.platforms {
            self.exploration.borrow_mut().add_cheap(0, platforms.result(&self.target));
        }
    }

    /// Puts what has been shown so far into the results, and its suites on disk.
    fn update(&mut self, results: &mut Results) {
        let mut search = self.exploration.borrow().result(0, results, self.began.elapsed());
        let room = if results.search.is_some() { self.saved.make_room(results) } else { Ok(()) };
        if let SearchBody::Explore(explored) = &mut search.body
            && let Err(error) = room.and_then(|()| self.saved.write(&mut explored.probes))
        {
            self.report.on(Event::Notice(&format!("{error:#}")));
        }
        *results = search.into_results();
    }
}

impl Schedule for Exploring {
    type Ticket = Asked;

    fn next(&mut self, idle: &[Rc<Suite>]) -> Option<(Order, Asked)> {
        let asked = self.exploration.borrow_mut().next_attempt(self.began.elapsed(), idle.iter().map(Rc::as_ref))?;
        let mut order = Order { wants_facts: true, records_end_state: asked.is_reference, ..(&asked.attempt).into() };
        if let Some(reference) = &asked.reference {
            order.compared_with = reference.clone().into();
        }
        Some((order, asked))
    }

    fn waiting(&self) -> Option<(Rc<Suite>, usize)> {
        Some((self.exploration.borrow().usual_suite()?.into(), self.left()))
    }

    fn left(&self) -> usize {
        self.exploration.borrow().headway(self.began.elapsed()).attempts_left
    }

    fn record(&mut self, asked: Asked, Attempt { result, evidence, facts, .. }: Attempt, results: &mut Results) {
        let spent = self.began.elapsed();
        if let Some(platforms) = &self.platforms {
            platforms.check.borrow_mut().add_attempt(asked.trial(), &evidence);
        }
        let settled = self.exploration.borrow_mut().record(asked, result, evidence, facts, spent);
        self.update(results);
        let headway = self.exploration.borrow().headway(spent);
        self.report.on(Event::Explored { lines: &settled, headway });
        self.report.on(Event::AttemptRecorded(results));
    }
}
