//! Running an exploration: its cheap probes, its attempts, and the suites that it saves.

pub mod cheap;
mod saved;
mod subject;
mod value_sets;

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use futures::future::LocalBoxFuture;
use futures::{FutureExt, StreamExt};
use tokio::time::{Instant, timeout_at};
use unkind_core::explore::{Asked, Exploration, Headway, KINDS, ProbeSelection};
use unkind_core::results::{Results, SearchBody};
use unkind_core::schedule::WorkLeft;
use unkind_core::suite::Suite;

use crate::report::{Event, Report};
use crate::run::{Attempt, Order, Schedule, Session};
pub use cheap::Platforms;
pub use saved::SavedSuites;
pub use subject::{Checked, Subject, text_of};

/// How many targets have their cheap probes under way at once. Each keeps a core busy.
const CHEAP_AT_ONCE: usize = 2;

/// What the user has asked for.
pub struct ExplorePlan {
    pub subjects: Vec<Subject>,
    /// Each target has a folder and reports of its own.
    pub are_several: bool,
    pub selection: ProbeSelection,
    pub budget: Duration,
    pub recovery: bool,
    pub accepts: bool,
}

/// Of all kinds of probe, for `--probe` and `--skip`.
pub fn kind_names() -> Vec<&'static str> {
    let cheap = cheap::PROBES.iter().flat_map(|probe| probe.names);
    cheap.copied().chain(KINDS.iter().map(|kind| kind.name)).collect()
}

impl ExplorePlan {
    pub fn needs_a_cluster(&self) -> bool {
        let installs = |Checked { target, selection, .. }: &Checked| target.needs_baseline(selection);
        self.needs_api() || self.subjects.iter().any(|subject| installs(&subject.current))
    }

    fn needs_api(&self) -> bool {
        let mut wanted = self.subjects.iter().flat_map(|subject| cheap::wanted(&subject.current.selection));
        wanted.any(|probe| probe.needs_api)
    }

    pub async fn run(self, session: &mut Session) {
        let targets = self.subjects.iter().map(|subject| &subject.current.target);
        let suites: Vec<_> = targets.map(|target| target.suite_of(&target.baseline())).collect();
        suites.iter().for_each(|suite| session.say_if_unshareable(suite));
        let needs_api = self.needs_api();
        let (mut exploring, cheap) = self.begin(session.shared.report.clone(), session.api().boxed_local());
        exploring.exploration.borrow_mut().set_jobs(session.shared.jobs);
        exploring.update_all(&mut session.results);
        let deadline = exploring.deadline;
        let work = async {
            let attempts = async {
                session.work(&mut exploring).await;
                session.provide_api(suites.first().filter(|_| needs_api)).await;
            };
            tokio::join!(attempts, cheap);
            // For the values of a cheap probe that has outlasted all attempts.
            session.work(&mut exploring).await;
        };
        if timeout_at(deadline, work).await.is_err() {
            session.abandon();
            exploring.exploration.borrow_mut().abandon();
        }
        for (subject, suite) in exploring.subjects.iter().zip(&suites) {
            if let Some(platforms) = &subject.current.platforms {
                platforms.after_attempts(&session.own_images(suite).await).await;
            }
        }
        session.results.unfinished = false;
        exploring.finish(&mut session.results);
    }

    /// For probes that need no cluster, and so no Docker.
    pub async fn run_without_cluster(self, report: Arc<dyn Report>, results: &mut Results) {
        let (mut exploring, cheap) = self.begin(report, async { None }.boxed_local());
        exploring.update_all(results);
        results.unfinished = timeout_at(exploring.deadline, cheap).await.is_err();
        exploring.finish(results);
    }

    /// Gives the schedule, and the work of the cheap probes, each of which adds to it as it ends.
    fn begin(
        self,
        report: Arc<dyn Report>,
        api: LocalBoxFuture<'static, Option<kube::Client>>,
    ) -> (Exploring, impl Future<Output = ()>) {
        let Self { mut subjects, are_several, selection, budget, recovery, accepts } = self;
        let targets = subjects.iter().map(|subject| subject.current.target.clone()).collect();
        let exploration = Rc::new(RefCell::new(Exploration::new(targets, selection, budget, recovery)));
        let (api, shared, began) = (api.shared(), exploration.clone(), Instant::now());
        let progress = report.clone();
        let contexts = |subject: &mut Subject| {
            (subject.current.context(api.clone()), subject.base.take().map(|base| base.context(api.clone())))
        };
        let contexts: Vec<_> = subjects.iter_mut().map(contexts).collect();
        let cheap = futures::stream::iter(contexts).enumerate().for_each_concurrent(
            CHEAP_AT_ONCE,
            move |(number, (current, base))| {
                let (exploration, report) = (shared.clone(), progress.clone());
                async move {
                    let take = |found| {
                        let lines = exploration.borrow_mut().add_cheap(number, found);
                        let name = are_several.then_some(current.target.suite.name.as_str());
                        if !lines.is_empty() {
                            tell(&*report, name, lines, None);
                        }
                    };
                    cheap::run_all(&current, take).await;
                    if let Some(base) = base {
                        cheap::run_named(&base, |found| exploration.borrow_mut().add_cheap_of_base(number, found))
                            .await;
                    }
                }
            },
        );
        let deadline = began + budget;
        (Exploring { exploration, subjects, are_several, accepts, began, deadline, report }, cheap)
    }
}

/// Of probes that are settled. The `target` is named if there are several.
fn tell(report: &dyn Report, target: Option<&str>, mut lines: Vec<String>, headway: Option<Headway>) {
    if let Some(target) = target {
        lines.iter_mut().for_each(|line| line.insert_str(0, &format!("{target} / ")));
    }
    report.on(Event::Explored { lines: &lines, headway });
}

struct Exploring {
    exploration: Rc<RefCell<Exploration>>,
    subjects: Vec<Subject>,
    are_several: bool,
    accepts: bool,
    began: Instant,
    deadline: Instant,
    report: Arc<dyn Report>,
}

impl Exploring {
    /// Takes each platform check as it stands, also if the budget has cut it short, and accepts what is to be.
    fn finish(&mut self, results: &mut Results) {
        for (number, subject) in self.subjects.iter().enumerate() {
            let exploration = &mut *self.exploration.borrow_mut();
            if let Some(platforms) = &subject.current.platforms {
                exploration.add_cheap(number, platforms.result(&subject.current.target));
            }
            let findings = if self.accepts { exploration.to_accept(number, results) } else { Vec::new() };
            if !findings.is_empty() {
                let notice = subject.accept(&findings).inspect(|_| exploration.accept(number, findings));
                self.report.on(Event::Notice(&notice.unwrap_or_else(|error| format!("{error:#}"))));
            }
        }
        self.update_all(results);
    }

    fn update_all(&mut self, results: &mut Results) {
        (0..self.subjects.len()).for_each(|number| self.update(number, results));
    }

    /// Puts what has been shown of one target into the results, and its suites on disk.
    fn update(&mut self, number: usize, results: &mut Results) {
        let mut search = self.exploration.borrow().result(number, results, self.began.elapsed());
        let subject = &mut self.subjects[number];
        let room = if results.search.is_some() { subject.saved.make_room(results) } else { Ok(()) };
        if let SearchBody::Explore(explored) = &mut search.body
            && let Err(error) = room.and_then(|()| subject.saved.write(&mut explored.probes))
        {
            self.report.on(Event::Notice(&format!("{error:#}")));
        }
        *results = search.into_results();
        if self.are_several {
            self.report.on(Event::TargetRecorded { out: &subject.out, results });
        }
    }
}

impl Schedule for Exploring {
    type Ticket = Asked;

    fn next(&mut self, idle: &[Rc<Suite>], coming: &[Rc<Suite>]) -> Option<(Order, Asked)> {
        self.exploration.borrow_mut().set_coming(coming.iter().map(Rc::as_ref));
        let asked = self.exploration.borrow_mut().next_attempt(self.began.elapsed(), idle.iter().map(Rc::as_ref))?;
        let mut order = Order { wants_facts: true, records_end_state: asked.is_reference, ..(&asked.attempt).into() };
        order.ignores_scenario = self.subjects[asked.target].current.target.software.is_some();
        order.only_watches = asked.only_watches();
        order.out = Some(self.subjects[asked.target].out.clone());
        if let Some(reference) = &asked.reference {
            order.compared_with = reference.clone().into();
        }
        Some((order, asked))
    }

    fn waiting(&self, clusters: usize) -> Option<(Rc<Suite>, usize)> {
        Some((self.exploration.borrow().suite_for_cluster(clusters)?.into(), self.left().attempts))
    }

    fn left(&self) -> WorkLeft {
        self.exploration.borrow().work_left(self.began.elapsed())
    }

    fn record(&mut self, asked: Asked, Attempt { result, evidence, facts, .. }: Attempt, results: &mut Results) {
        let (spent, number) = (self.began.elapsed(), asked.target);
        let current = &self.subjects[number].current;
        if let Some(platforms) = &current.platforms {
            platforms.check.borrow_mut().add_attempt(asked.trial(), &evidence);
        }
        let settled = self.exploration.borrow_mut().record(asked, result, evidence, facts, spent);
        let name = self.are_several.then(|| current.target.suite.name.clone());
        self.update(number, results);
        tell(&*self.report, name.as_deref(), settled, Some(self.exploration.borrow().headway(spent)));
        if !self.are_several {
            self.report.on(Event::AttemptRecorded(results));
        }
    }
}
