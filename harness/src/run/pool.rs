//! Making a schedule's attempts, side by side where that is safe.

use std::rc::Rc;
use std::time::{Duration, Instant};

use futures::future::LocalBoxFuture;
use futures::stream::FuturesUnordered;
use futures::{FutureExt, StreamExt};
use unkind_core::results::Results;
use unkind_core::schedule::WorkLeft;
use unkind_core::suite::Suite;

use super::Session;
use super::attempt::{Attempt, Ended, Order};
use super::job::Job;
use super::load::Load;
use super::options::Jobs;
use crate::report::Event;

const LOOK_EVERY: Duration = Duration::from_secs(1);

/// How a command chooses its attempts.
pub trait Schedule {
    /// What it knows an attempt by.
    type Ticket;

    /// An attempt that may start now, whatever becomes of those under way. The clusters that have none were made for
    /// the suites in `idle`, and others are being made for those in `coming`.
    fn next(&mut self, idle: &[Rc<Suite>], coming: &[Rc<Suite>]) -> Option<(Order, Self::Ticket)>;

    /// A suite with attempts that wait for those under way, and how many, so that clusters can be made meanwhile.
    /// There are so many `clusters` already.
    fn waiting(&self, clusters: usize) -> Option<(Rc<Suite>, usize)>;

    /// As far as it knows.
    fn left(&self) -> WorkLeft {
        WorkLeft { attempts: self.waiting(0).map_or(0, |(_, attempts)| attempts), seconds: 0.0 }
    }

    fn record(&mut self, ticket: Self::Ticket, attempt: Attempt, results: &mut Results);
}

/// It gives its job back.
type Work<'a, T> = LocalBoxFuture<'a, (&'a mut Job, Done<T>)>;

enum Done<T> {
    Cluster(Rc<Suite>),
    Attempt { order: Order, ticket: T, began: Box<Load>, ended: Box<Ended> },
}

impl Session {
    /// Ends when the schedule has no attempt left, and none is under way.
    pub async fn work<S: Schedule>(&mut self, schedule: &mut S) {
        let Self { shared, jobs, results } = self;
        let shared = &*shared;
        let is_auto = shared.options.jobs == Jobs::Auto;
        // With `auto`, a job stays in reserve until a cluster for it would pay.
        let (mut reserve, mut idle): (Vec<&mut Job>, Vec<&mut Job>) =
            jobs.iter_mut().partition(|job| is_auto && job.number > 1 && job.is_unused());
        reserve.reverse();
        let mut busy: FuturesUnordered<Work<S::Ticket>> = FuturesUnordered::new();
        // Taken from the schedule, and waiting for a job or for the machine.
        let mut due: Option<(Order, S::Ticket)> = None;
        let (mut attempts, mut has_the_machine, mut last_start) = (0, false, Instant::now());
        let (mut watchers, mut last_crowded) = (0, None);
        // A cluster that starts keeps two cores busy. More of them at once would all be ready later.
        let (mut coming, most_coming) = (Vec::new(), (shared.jobs / 2).max(1));
        loop {
            let load = Load::now();
            if busy.len() > 1 && load.is_busy() {
                last_crowded = Some(load.at);
            }
            while !idle.is_empty() && !has_the_machine && (attempts == 0 || !load.holds_back(last_start)) {
                let free: Vec<_> = idle.iter().filter_map(|job| job.suite.clone()).collect();
                due = due.or_else(|| schedule.next(&free, &coming));
                let may_start = |order: &Order| !order.alone || busy.len() == watchers;
                let Some((order, _)) = due.as_ref().filter(|(order, _)| may_start(order)) else { break };
                let Some(index) = choose(&idle, &order.suite) else { break };
                let (job, (order, ticket)) = (idle.remove(index), due.take().expect("it was just looked at"));
                (attempts, has_the_machine, last_start) = (attempts + 1, order.alone, Instant::now());
                watchers += usize::from(order.only_watches);
                job.turn_to(&order.suite);
                let attempt = async move {
                    let ended = job.attempt(shared, &order).await.into();
                    (job, Done::Attempt { order, ticket, began: load.into(), ended })
                };
                busy.push(attempt.boxed_local());
            }
            let waits_for_a_cluster = !coming.is_empty() && schedule.left().attempts > 0;
            if attempts == 0 && due.is_none() && !waits_for_a_cluster {
                return;
            }
            while let Some((suite, wanted)) =
                schedule.waiting(shared.jobs - reserve.len() - idle.iter().filter(|job| job.is_unused()).count())
                && due.is_none()
                && !has_the_machine
                && !load.is_short_of_memory
                && suite.unshareable().is_none()
            {
                let clusters = shared.jobs - reserve.len();
                let pays =
                    || shared.pace.lock().wants_another_cluster(shared.clock.now(), &suite, schedule.left(), clusters);
                let has_room = coming.len() < most_coming && !load.is_full();
                let job = match idle.iter().position(|job| job.is_unused()) {
                    Some(index) if busy.len() < wanted => Some(idle.remove(index)),
                    None if schedule.left().attempts > idle.len() && has_room && pays() => reserve.pop(),
                    _ => None,
                };
                let Some(job) = job else { break };
                job.turn_to(&suite);
                coming.push(suite.clone());
                let creation = async move {
                    // The attempt that needs the cluster will try again, and report what goes wrong.
                    job.owner.obtain(&suite).await.ok();
                    (job, Done::Cluster(suite))
                };
                busy.push(creation.boxed_local());
            }

            let Ok(Some((job, done))) = tokio::time::timeout(LOOK_EVERY, busy.next()).await else { continue };
            match done {
                Done::Cluster(suite) => {
                    let place = coming.iter().position(|other| Rc::ptr_eq(other, &suite));
                    coming.remove(place.expect("it was noted when it began"));
                }
                Done::Attempt { order, ticket, began, ended } => {
                    (attempts, has_the_machine) = (attempts - 1, has_the_machine && !order.alone);
                    watchers -= usize::from(order.only_watches);
                    let was_crowded = !order.alone && last_crowded.is_some_and(|at| at > began.at);
                    let crowding = was_crowded.then(|| Load::now().share_stalled_since(&began));
                    let attempt = ended.stored(shared, &order, crowding, results);
                    job.report.on(Event::AttemptFinished(&attempt.result));
                    schedule.record(ticket, attempt, results);
                }
            }
            idle.push(job);
        }
    }
}

/// The job that has least to do to get a cluster for this suite.
fn choose(idle: &[&mut Job], suite: &Suite) -> Option<usize> {
    let able = idle.iter().enumerate().filter(|(_, job)| job.number == 1 || suite.unshareable().is_none());
    able.min_by_key(|(_, job)| (!job.has_cluster_for(suite), !job.is_unused(), job.number)).map(|(index, _)| index)
}
