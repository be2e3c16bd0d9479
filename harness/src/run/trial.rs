//! Steps run and watched on one cluster: an attempt's, or those of `setup`.

use std::sync::Arc;

use anyhow::Result;

use super::check::Health;
use super::echo::Echo;
use super::shell::Shell;
use super::{Event, Report, aftermath};
use crate::cluster::Cluster;
use crate::faults::Faults;
use crate::observe::{Clock, Recorder};
use unkind_core::evidence::{self, Evidence, Failure, Moment, Problem, Source, StepEnd, StepRecord};
use unkind_core::health;
use unkind_core::suite::{HealthSpec, Step, Suite};

pub struct Trial<'a> {
    pub cluster: Arc<Cluster>,
    pub suite: &'a Suite,
    pub report: &'a dyn Report,
    pub shell: &'a Shell,
    pub clock: Clock,
    pub recorder: Recorder,
    /// `setup` is spared by the API proxy, and is not held to the suite's own conditions.
    is_setup: bool,
    records: Vec<StepRecord>,
    /// The health checks.
    pub moments: Vec<Moment>,
    pub notes: Vec<String>,
}

/// The step at which a trial stopped.
pub struct Stumble<'a> {
    pub step: &'a Step,
    pub failure: Failure,
    pub problems: Vec<Problem>,
}

impl<'a> Trial<'a> {
    pub fn begin(
        cluster: Arc<Cluster>,
        suite: &'a Suite,
        report: &'a dyn Report,
        shell: &'a Shell,
        is_setup: bool,
    ) -> Self {
        let (clock, scope) = (Clock::start(), cluster.scope.clone());
        cluster.api_proxy.begin_attempt(clock);
        let recorder =
            Recorder::start(cluster.store(), cluster.access.client.clone(), clock, move |it| scope.is_touched(it));
        Self {
            cluster,
            suite,
            report,
            shell,
            clock,
            recorder,
            is_setup,
            records: vec![],
            moments: vec![],
            notes: vec![],
        }
    }

    /// Runs each step, and its health check, until one fails. That one's faults are left armed.
    pub async fn run(&mut self, steps: &'a [Step], faults: &mut Faults) -> Result<Option<Stumble<'a>>> {
        for step in steps {
            faults.before(step).await?;
            let record = self.command(step, &step.name, &step.run).await?;
            let end = record.end;
            self.records.push(record);
            if end != StepEnd::Exit(0) {
                return Ok(Some(Stumble { step, failure: Failure::Step, problems: self.problems() }));
            }
            if step.healthy
                && let Some(stumble) = self.judge(step).await?
            {
                return Ok(Some(stumble));
            }
            faults.after_step().await?;
        }
        Ok(None)
    }

    /// Runs one script on behalf of a step, and brings the store up to date with what it did.
    pub(super) async fn command(&self, step: &Step, title: &str, script: &str) -> Result<StepRecord> {
        self.report.on(Event::StepStarted(title));
        self.cluster.api_proxy.set_step((!self.is_setup).then_some(&step.name));
        let (echo, started_at) = (Echo::new(self.report, &self.recorder), self.clock.now());
        let ran = tokio::select! {
            ran = self.shell.run(script, step.timeout, |bytes| echo.hear(bytes)) => ran,
            never = echo.pass_on() => match never {},
        };
        let ended_at = self.clock.now();
        self.cluster.api_proxy.set_step(None);
        let ran = ran?;
        self.cluster.observer.sync().await?;
        echo.finish();
        self.report.on(Event::StepFinished {
            name: title,
            seconds: ended_at - started_at,
            ok: ran.end == StepEnd::Exit(0),
        });
        let (name, command, timeout) = (step.name.clone(), script.into(), step.timeout.as_secs_f64());
        Ok(StepRecord { name, command, started_at, ended_at, timeout, end: ran.end, output: ran.output })
    }

    /// What must hold once this step has run. The suite's `conditions` and `run` describe the installed software,
    /// so they do not apply to `setup` or `teardown`, nor to a step that is only being checked for recovery.
    pub(super) fn health_after(&self, step: &Step) -> HealthSpec {
        let installs = step.healthy && self.suite.steps.contains(step);
        if installs { self.suite.healthy.clone() } else { self.suite.healthy.of_objects() }
    }

    /// Without kind's own pod network, nodes and DNS are judged with whatever brings one: the steps, or a
    /// DaemonSet in `setup`.
    pub(super) fn judges_pod_network(&self) -> bool {
        let installed =
            || self.cluster.store().of_kind("apps", "DaemonSet").iter().any(|it| self.cluster.scope.is_touched(it));
        !self.cluster.default_cni && (!self.is_setup || installed())
    }

    async fn judge(&mut self, step: &'a Step) -> Result<Option<Stumble<'a>>> {
        let (spec, began) = (self.health_after(step), self.clock.now());
        let (problems, output) = match self.check(&spec).await? {
            Health::Unhealthy { problems, output } => (problems, output),
            Health::Healthy { vacuous, .. } => {
                if vacuous && self.suite.steps.contains(step) {
                    self.notes.push(format!("the health check after \"{}\" had nothing to judge", step.name));
                }
                let counted = self.recorder.objects().into_iter().filter(|seen| !self.is_ignored(&seen.object));
                (spec.max_restarts.map(|most| aftermath::over_restarted(counted, most)).unwrap_or_default(), None)
            }
        };
        let text =
            if problems.is_empty() { "healthy".into() } else { self.recorder.mask().text(&health::summary(&problems)) };
        let moment = Moment::new(began, Source::Health, &step.name, text).until(self.clock.now());
        self.moments.push(moment.bad_if(!problems.is_empty()));
        let failure = Failure::Unhealthy { within: spec.within.as_secs_f64(), output };
        Ok((!problems.is_empty()).then_some(Stumble { step, failure, problems }))
    }

    /// All that was observed so far, masked. A failure's evidence is taken before anything is lifted or retried.
    pub async fn evidence(&self, failure: Option<Failure>, problems: Vec<Problem>) -> Evidence {
        let mut evidence = Evidence {
            version: evidence::VERSION,
            ended_at: self.clock.now(),
            steps: self.records.clone(),
            problems,
            objects: self.recorder.objects(),
            events: self.recorder.events(),
            api_clients: self.cluster.api_proxy.clients(),
            pulls: self.cluster.pull_proxy.take_pulls(self.clock.0),
            logs: if matches!(failure, None | Some(Failure::Cluster { .. })) {
                vec![]
            } else {
                self.recorder.logs().await
            },
            node_logs: Vec::new(),
            failure,
        };
        self.recorder.mask().evidence(&mut evidence);
        evidence
    }
}
