//! The health check: waiting, on watches, for the cluster to become healthy and stay so.

use std::collections::HashSet;
use std::time::Duration;

use anyhow::{Context, Result};
use futures::future::{Fuse, FusedFuture, FutureExt};
use tokio::time::{Instant, sleep_until};

use super::Event;
use super::trial::Trial;
use unkind_core::evidence::{Object, Problem, StepEnd};
use unkind_core::health::{self, Tally};
use unkind_core::span;
use unkind_core::suite::HealthSpec;

const RETRY: Duration = Duration::from_secs(1);
/// `healthy.run` gets at least this long, even when the objects became healthy at the last moment.
const LEAST_RUN: Duration = Duration::from_secs(5);
/// How often what is being waited for is told.
const TELL: Duration = Duration::from_millis(250);

pub enum Health {
    Healthy {
        /// There was nothing to judge.
        vacuous: bool,
        since: Instant,
    },
    Unhealthy {
        problems: Vec<Problem>,
        /// Of `healthy.run`, when it was what failed.
        output: Option<String>,
    },
}

/// A [`Tally`] that knows which objects count.
struct Watch<'a> {
    trial: &'a Trial<'a>,
    spec: &'a HealthSpec,
    tally: Tally<'a>,
    /// Judged though no step touched them.
    also: HashSet<String>,
}

impl Watch<'_> {
    fn see(&mut self, object: &Object) -> Option<Problem> {
        let cluster = &self.trial.cluster;
        if self.trial.is_ignored(object) {
            self.tally.forget(object);
            return None;
        }
        let in_scope = self.also.contains(object.uid()) || cluster.scope.is_touched(object);
        let resource = cluster.store().resource_of(object).filter(|_| !self.spec.conditions.is_empty());
        self.tally.see(object, in_scope, |name| resource.as_ref().is_some_and(|resource| resource.is_called(name)))
    }
}

impl Trial<'_> {
    /// Ignoring a workload ignores its pods.
    pub(super) fn is_ignored(&self, object: &Object) -> bool {
        let ignore = &self.suite.healthy.ignore;
        let lineage = || self.cluster.store().lineage(object);
        !ignore.is_empty() && lineage().iter().any(|owner| health::is_ignored(ignore, &owner.reference()))
    }

    fn watch<'a>(&'a self, spec: &'a HealthSpec, objects: &[Object]) -> Watch<'a> {
        let also = if self.judges_pod_network() { self.cluster.needs_pod_network() } else { Vec::new() };
        let also = also.iter().map(|object| object.uid().into()).collect();
        let mut watch = Watch { trial: self, spec, tally: Tally::new(&spec.conditions), also };
        objects.iter().for_each(|object| drop(watch.see(object)));
        watch
    }

    /// What is wrong with the objects right now.
    pub(super) fn problems(&self) -> Vec<Problem> {
        self.watch(&self.suite.healthy.of_objects(), &self.cluster.store().all()).tally.problems()
    }

    /// The caller has synced the store since the last step ended.
    pub(super) async fn check(&self, spec: &HealthSpec) -> Result<Health> {
        let deadline = Instant::now() + spec.within;
        let (objects, mut changes) = self.cluster.store().subscribe();
        let mut watch = self.watch(spec, &objects);
        let mut command = std::pin::pin!(Fuse::terminated());
        let mut command_passed = spec.run.is_none();
        // What is healthy when the check begins counts, however short `within` is.
        let mut since = watch.tally.is_healthy().then(Instant::now);
        let mut last_restart = None;
        let mut next_telling = Instant::now();
        loop {
            let now = Instant::now();
            if since.is_none() && now >= deadline {
                // A pod that came before its owner was judged without knowing whether that owner counts.
                watch = self.watch(spec, &self.cluster.store().all());
            }
            if !watch.tally.is_healthy() {
                (since, command_passed) = (None, spec.run.is_none());
                command.set(Fuse::terminated());
            }
            if since.is_none() && watch.tally.is_healthy() && (now < deadline || last_restart.is_none()) {
                since = Some(now);
            } else if since.is_none() && now >= deadline {
                let problems =
                    if watch.tally.is_healthy() { Vec::from_iter(last_restart) } else { watch.tally.problems() };
                return Ok(Health::Unhealthy { problems, output: None });
            }
            let stable_at = since.map(|since| since + spec.stable_for);
            if let (Some(since), true) = (since, command_passed && stable_at <= Some(now)) {
                return Ok(Health::Healthy { vacuous: watch.tally.is_vacuous() && spec.run.is_none(), since });
            }
            if let Some(script) =
                spec.run.as_deref().filter(|_| since.is_some() && !command_passed && command.is_terminated())
            {
                command.set(self.retry(script, deadline).fuse());
            }
            if now >= next_telling {
                next_telling = now + TELL;
                let waiting = match (since, command_passed) {
                    (None, _) => self.recorder.mask().text(&health::summary(&watch.tally.problems())),
                    (_, false) => "healthy.run to pass".into(),
                    _ => format!("health to hold for {}", span::show(spec.stable_for)),
                };
                self.report.on(Event::Waiting(&waiting));
            }

            let wake = stable_at.filter(|_| command_passed).or(since.is_none().then_some(deadline));
            tokio::select! {
                biased;
                change = changes.recv() => {
                    let change = change.context("the cluster's watches ended")?;
                    if change.deleted {
                        watch.tally.forget(&change.object);
                    } else if let Some(restart) = watch.see(&change.object) {
                        (since, last_restart) = (None, Some(restart));
                    }
                }
                failure = &mut command => match failure? {
                    None => command_passed = true,
                    Some((message, output)) => {
                        return Ok(Health::Unhealthy { problems: vec![Problem::without_object(message)], output: Some(output) });
                    }
                },
                () = sleep_until(wake.map_or(next_telling, |wake| wake.min(next_telling))) => {}
            }
        }
    }

    /// Runs `healthy.run` until it passes. At the deadline it gives how the last try ended, and what it printed.
    async fn retry(&self, script: &str, deadline: Instant) -> Result<Option<(String, String)>> {
        loop {
            let limit = deadline.saturating_duration_since(Instant::now()).max(LEAST_RUN);
            let ran = self.shell.run(script, limit, |_| {}).await?;
            let message = match ran.end {
                StepEnd::Exit(0) => return Ok(None),
                StepEnd::Exit(code) => format!("healthy.run exited with {code}"),
                StepEnd::TimedOut => "healthy.run did not end in time".into(),
            };
            if Instant::now() >= deadline {
                return Ok(Some((message, ran.output)));
            }
            sleep_until(deadline.min(Instant::now() + RETRY)).await;
        }
    }
}
