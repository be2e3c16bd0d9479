//! Doing what the state machine asks, and telling it what is seen. Nothing is decided here.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use futures::future::{FusedFuture, LocalBoxFuture};
use futures::stream::FuturesUnordered;
use futures::{FutureExt, StreamExt};
use tokio::sync::mpsc::{self, UnboundedSender};
use tokio::time::{MissedTickBehavior, sleep_until};
use tokio_util::sync::CancellationToken;
use unkind_core::attempt::{Command, Conclusion, StateMachine};
use unkind_core::evidence::{Mask, Secrets, StepEnd};
use unkind_core::journal::{AttemptSpec, Defect, Journal, Observation, Part, Recording};
use unkind_core::suite::Step;

use super::actions;
use super::echo::Echo;
use super::images::Images;
use super::recorder::Recorder;
use super::shell::Shell;
use crate::cluster::Cluster;
use crate::faults::Faults;
use crate::observe::Clock;
use crate::report::{Event, Report};

/// How often a step's output is passed on, and what is being waited for is told.
const TELL: Duration = Duration::from_millis(250);

/// What an attempt is run with.
#[derive(Clone, Copy)]
pub struct Driver<'a> {
    pub cluster: &'a Arc<Cluster>,
    pub images: &'a Images,
    pub shell: &'a Shell,
    pub report: &'a dyn Report,
}

/// An attempt under way.
struct Underway<'a> {
    driver: Driver<'a>,
    spec: &'a AttemptSpec,
    clock: Clock,
    echo: &'a Echo<'a>,
    recorder: Recorder,
    faults: &'a mut Faults,
    queue: UnboundedSender<Observation>,
    /// Each ends in the answer to a command.
    answers: FuturesUnordered<LocalBoxFuture<'a, Result<Observation>>>,
    /// The title of the step that is running.
    step: Option<String>,
    stop_measuring: CancellationToken,
}

impl Driver<'_> {
    /// Gives the journal, what follows from it, and what hides the secrets in both.
    pub async fn run(self, spec: AttemptSpec, faults: &mut Faults, secrets: Secrets) -> (Journal, Conclusion, Mask) {
        let dns = self.cluster.probe_dns().await;
        let (cluster, clock, echo) = (self.cluster, Clock::start(), Echo::new(self.report));
        cluster.api_proxy.begin_attempt(clock);
        let recorder = Recorder::start(cluster, secrets, dns);
        let (queue, mut queued) = mpsc::unbounded_channel();
        cluster.api_proxy.tell_of_pods(queue.clone());
        let mut attempt = Underway {
            driver: self,
            spec: &spec,
            clock,
            echo: &echo,
            recorder,
            faults,
            queue,
            answers: FuturesUnordered::new(),
            step: None,
            stop_measuring: CancellationToken::new(),
        };
        let (mut machine, mut recording) = (StateMachine::new(&spec), Recording::default());
        let mut lost = std::pin::pin!(self.lost().fuse());
        let mut telling = tokio::time::interval(TELL);
        telling.set_missed_tick_behavior(MissedTickBehavior::Delay);

        let conclusion = loop {
            if let Some(conclusion) = machine.conclusion() {
                break conclusion.clone();
            }
            let wake = machine.wake_at().map(|at| clock.instant(at));
            // In this order, so that all that led to an answer is in the journal before it.
            let (seen, saw) = tokio::select! {
                biased;
                change = attempt.recorder.next() => change,
                Some(saw) = queued.recv() => (Instant::now(), saw),
                defect = &mut lost, if !lost.is_terminated() => (Instant::now(), Observation::Broke(defect)),
                Some(answer) = attempt.answers.next() => {
                    // The answer may have come of this very poll, with the last changes queued just before it.
                    attempt.queue.send(answer.unwrap_or_else(harness_failed)).ok();
                    continue;
                }
                () = sleep_until(wake.unwrap_or(clock.0).into()), if wake.is_some() => (Instant::now(), Observation::Tick),
                _ = telling.tick() => {
                    attempt.tell(machine.waiting_for());
                    continue;
                }
            };
            attempt.announce(&saw);
            let entry = recording.entry(clock.at(seen), saw);
            let commands = machine.observe(&entry);
            let has_moved_on = commands.iter().any(|command| !matches!(command, Command::Probe(_) | Command::Sync));
            for command in commands {
                tracing::debug!(entry.at, ?command);
                attempt.obey(command);
            }
            recording.push(entry, has_moved_on);
        };
        let mask = attempt.recorder.mask();
        cluster.api_proxy.set_step(None);
        (Journal { entries: recording.into_entries(), ..Journal::new(spec.clone()) }, conclusion, mask)
    }

    /// Ends when a node or the registry is lost.
    async fn lost(self) -> Defect {
        tokio::select! {
            why = self.cluster.lost() => Defect::new(Part::Node, why),
            () = self.images.lost() => registry_lost(),
        }
    }

    async fn check_machine(self) -> Result<Observation> {
        let (mut defects, registry_answers) = tokio::join!(self.cluster.defects(), self.images.is_alive());
        defects.extend((!registry_answers).then(registry_lost));
        defects.extend(crate::open_files::check().err().map(|error| Defect::new(Part::Node, format!("{error:#}"))));
        let node_logs = if defects.is_empty() { Vec::new() } else { self.cluster.node_logs().await };
        Ok(Observation::MachineChecked { defects, node_logs })
    }
}

impl<'a> Underway<'a> {
    fn obey(&mut self, command: Command) {
        let (Driver { cluster, shell, .. }, clock) = (self.driver, self.clock);
        match command {
            Command::Arm { fault } => {
                self.faults.arm(fault, &self.spec.faults[fault].kind, cluster.clone(), self.queue.clone());
            }
            Command::Spare { fault, workload } => self.faults.spare(fault, workload),
            Command::Lift { fault } => self.faults.lift(fault),
            Command::RunStep { step, retry } => self.run_step(self.spec.step(step).expect("it is in the spec"), retry),
            Command::StopStep => self.faults.stop_step(),
            Command::RunHealth { limit } => {
                let (script, queue) = (self.spec.healthy.run.as_deref().unwrap_or_default(), self.queue.clone());
                self.answer(async move {
                    let ran = shell.run(script, limit, |_| {}).await?;
                    queue.send(synced(cluster).await?).ok();
                    Ok(Observation::HealthRunEnded { end: ran.end, output: ran.output })
                });
            }
            Command::Probe(probes) => self.answer(async move { Ok(Observation::Probed(cluster.probe(&probes).await)) }),
            Command::Collect { logs } => {
                let (api_clients, pulls) = (cluster.api_proxy.clients(), cluster.pull_proxy.take_pulls(clock.0));
                let logs = futures::future::OptionFuture::from(logs.then(|| self.recorder.logs()));
                self.answer(async {
                    Ok(Observation::Collected { logs: logs.await.unwrap_or_default(), api_clients, pulls })
                });
            }
            Command::StartMeasuring => {
                self.stop_measuring = CancellationToken::new();
                let (queue, stop) = (self.queue.clone(), self.stop_measuring.clone());
                let begun = move || drop(queue.send(Observation::Measuring));
                self.answer(async move { cluster.probe_services(clock, begun, stop).await.map(Observation::Measured) });
            }
            Command::StopMeasuring => self.stop_measuring.cancel(),
            Command::Sync => self.answer(synced(cluster)),
            Command::CheckMachine => self.answer(self.driver.check_machine()),
            Command::Cancel => self.answers.clear(),
        }
    }

    fn answer(&self, work: impl Future<Output = Result<Observation>> + 'a) {
        self.answers.push(work.boxed_local());
    }

    fn run_step(&mut self, step: &'a Step, retry: bool) {
        let (Driver { cluster, shell, report, .. }, clock, echo) = (self.driver, self.clock, self.echo);
        let script = step.retry.as_ref().filter(|_| retry).unwrap_or(&step.run);
        let title = if retry { format!("{} (retry)", step.name) } else { step.name.clone() };
        report.on(Event::StepStarted(self.step.insert(title)));
        // `setup` is spared by the API proxy.
        cluster.api_proxy.set_step((!self.spec.is_setup).then_some(&step.name));
        let (queue, interruption) = (self.queue.clone(), self.faults.interruption());
        self.answer(async move {
            let started_at = clock.now();
            let ran = match step.action {
                None => shell.run_until(script, step.timeout, interruption, |bytes| echo.hear(bytes)).await,
                Some(action) => actions::run(action, cluster, step.timeout, &|bytes| echo.hear(bytes), &queue).await,
            };
            cluster.api_proxy.set_step(None);
            let ran = ran?;
            queue.send(synced(cluster).await?).ok();
            let (ended_at, end, output) = (clock.at(ran.ended), ran.end, ran.output);
            Ok(match ran.was_interrupted {
                true => Observation::StepInterrupted { started_at, ended_at, end, output },
                false => Observation::StepEnded { started_at, ended_at, end, output },
            })
        });
    }

    fn announce(&mut self, saw: &Observation) {
        if let Observation::StepEnded { started_at, ended_at, end, .. }
        | Observation::StepInterrupted { started_at, ended_at, end, .. } = saw
        {
            self.echo.finish(&self.recorder.mask());
            let (name, seconds) = (&self.step.take().unwrap_or_default(), ended_at - started_at);
            self.driver.report.on(Event::StepFinished { name, seconds, ok: *end == StepEnd::Exit(0) });
        }
    }

    fn tell(&mut self, waiting_for: Option<String>) {
        self.echo.pass_on(|| self.recorder.mask());
        if let Some(text) = waiting_for {
            self.driver.report.on(Event::Waiting(&self.recorder.mask().text(&text)));
        }
    }
}

/// Ends once the store shows all that has happened so far.
async fn synced(cluster: &Cluster) -> Result<Observation> {
    cluster.observer.sync().await?;
    Ok(Observation::Synced { unreadable: cluster.store().unreadable() })
}

fn harness_failed(error: anyhow::Error) -> Observation {
    Observation::Broke(Defect::new(Part::Harness, format!("{error:#}")))
}

fn registry_lost() -> Defect {
    Defect::new(Part::Registry, "the image registry's container stopped answering")
}
