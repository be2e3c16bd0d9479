//! The health check: waiting for the cluster to become healthy and stay so.

use std::time::Duration;

use super::Command;
use super::closing::{self, AGAIN, LONGEST_WATCH, Look, Tries, View};
use super::objects::Objects;
use super::settling::Settling;
use crate::class::Class;
use crate::end_state::EndState;
use crate::evidence::{Object, Problem, StepEnd, owners};
use crate::health::probe::Answers;
use crate::health::{self, Tally, Warning, ignore, runs};
use crate::journal::AttemptSpec;
use crate::span;

/// The pause between two tries of `healthy.run`, or of a listing.
const RETRY: f64 = 1.0;
/// `healthy.run` gets at least this long, even when the objects became healthy at the last moment.
const LEAST_RUN: f64 = 5.0;
/// The probes go out this long before `stable_for` is over, so that they cost no time.
const AHEAD: f64 = 1.0;

/// What one check asks for.
#[derive(Clone, Copy)]
pub struct Goal {
    pub within: f64,
    pub stable_for: f64,
    /// The suite's `conditions` and `run` apply. They describe the installed software.
    pub installed: bool,
    /// No later step is checked, so the software is to be in its end state.
    pub is_last: bool,
    /// An operator's work is what is judged, so it must have come to rest.
    pub awaits_rest: bool,
}

/// What a fault whose `for` is running does to the check.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Hold {
    Nothing,
    /// The time does not count towards `within`.
    Deadline,
    /// Nor can the check pass, since the fault would be lifted then.
    Verdict,
}

pub enum Health {
    Healthy {
        /// There was nothing to judge.
        vacuous: bool,
        since: f64,
        warnings: Vec<Warning>,
        end_state: Option<EndState>,
    },
    Unhealthy {
        problems: Vec<Problem>,
        /// Of `healthy.run`, when it failed.
        output: Option<String>,
    },
}

pub struct HealthWait<'a> {
    spec: &'a AttemptSpec,
    goal: Goal,
    pub began: f64,
    now: f64,
    deadline: f64,
    hold: Hold,
    /// The nodes, DNS and the storage provisioner are judged too, though no step touched them.
    pod_network: bool,
    tally: Tally<'a>,
    healthy_since: Option<f64>,
    last_restart: Option<Problem>,
    run: HealthRun,
    /// Nothing is healthy while a type cannot be listed, as its objects may have failed unseen.
    unreadable: Vec<Problem>,
    /// When to try listing those again. `None` while that is under way.
    sync_at: Option<f64>,
    closing: Closing,
    settling: Option<Settling<'a>>,
    /// How much time has been added to the deadline, for watching containers that had crashed.
    watched: f64,
    /// By a liveness probe that was being waited for.
    killed: Option<Problem>,
}

/// The looks of one healthy spell.
#[derive(Default)]
struct Closing {
    last: Look,
    next_at: f64,
    tries: Tries,
    is_probing: bool,
}

/// The state of `healthy.run`.
enum HealthRun {
    NotAsked,
    Due,
    Running,
    Failed { at: f64, end: StepEnd, output: String },
    Passed,
}

impl<'a> HealthWait<'a> {
    pub fn begin(spec: &'a AttemptSpec, goal: Goal, objects: &Objects, now: f64) -> Self {
        // Without kind's own pod network, it is judged with whatever brings one: the steps, or a DaemonSet in `setup`.
        let brought = || objects.existing().any(|object| object.is("apps", "DaemonSet") && objects.is_touched(object));
        let mut check = Self {
            spec,
            goal,
            began: now,
            now,
            deadline: now + goal.within,
            hold: Hold::Nothing,
            pod_network: !spec.default_cni && (!spec.is_setup || brought()),
            tally: Tally::new(&[]),
            healthy_since: None,
            last_restart: None,
            unreadable: Vec::new(),
            sync_at: None,
            run: if goal.installed && spec.healthy.run.is_some() { HealthRun::Due } else { HealthRun::NotAsked },
            closing: Closing::default(),
            settling: goal.is_last.then(|| Settling::new(&spec.end_state, now + goal.within, goal.awaits_rest)),
            watched: 0.0,
            killed: None,
        };
        check.recount(objects);
        check.synced(now, &objects.unreadable);
        check
    }

    fn recount(&mut self, objects: &Objects) {
        self.tally = Tally::new(if self.goal.installed { &self.spec.healthy.conditions } else { &[] });
        objects.existing().for_each(|object| self.changed(object, objects));
    }

    pub fn changed(&mut self, object: &Object, objects: &Objects) {
        if let Some((uid, container)) = runs::about(object, "Killing", "failed liveness probe")
            && let Some(pod) = objects.index.by_uid(&uid).filter(|_| self.closing.last.failing_liveness.contains(&uid))
        {
            let message = format!("had its container {container} killed by its liveness probe");
            self.killed = Some(Problem::of(pod.reference(), message).classed(Class::ProbeFailing));
        }
        if is_ignored(self.spec, object, objects) {
            return self.tally.forget(object);
        }
        let in_scope = objects.is_touched(object) || (self.pod_network && owners::needs_pod_network(object));
        let is_a = |name: &str| objects.type_of(object).is_some_and(|resource| resource.is_called(name));
        if let Some(restart) = self.tally.see(&objects.index, object, in_scope, is_a) {
            (self.healthy_since, self.last_restart) = (None, Some(restart));
        }
    }

    pub fn deleted(&mut self, object: &Object) {
        self.tally.forget(object);
    }

    /// The software gets the whole of `within` from now on.
    pub fn begin_anew(&mut self, now: f64) {
        self.deadline = self.deadline.max(now + self.goal.within);
    }

    pub fn synced(&mut self, at: f64, unreadable: &[Problem]) {
        self.unreadable = unreadable.to_vec();
        self.sync_at = (!unreadable.is_empty()).then_some(at + RETRY);
    }

    fn is_healthy(&self, objects: &Objects) -> bool {
        self.tally.is_healthy(&objects.index) && self.unreadable.is_empty()
    }

    pub fn is_running_command(&self) -> bool {
        matches!(self.run, HealthRun::Running)
    }

    pub fn command_ended(&mut self, at: f64, end: StepEnd, output: &str) {
        if self.is_running_command() {
            self.run = if end == StepEnd::Exit(0) {
                HealthRun::Passed
            } else {
                HealthRun::Failed { at, end, output: output.into() }
            };
        }
    }

    pub fn probed(&mut self, at: f64, answers: &Answers) {
        if std::mem::take(&mut self.closing.is_probing) {
            self.closing.tries.add(at, &self.closing.last.probes, answers);
            self.closing.next_at = at;
        }
    }

    /// What the statuses show, and a DNS that has gone, which may be why.
    pub fn problems(&self, objects: &Objects) -> Vec<Problem> {
        let dns = closing::dns_gone(objects, &|object| !is_ignored(self.spec, object, objects));
        in_order([self.tally.problems(&objects.index), Vec::from_iter(dns), self.unreadable.clone()].concat())
    }

    /// Gives the result once there is one.
    pub fn advance(&mut self, now: f64, hold: Hold, objects: &Objects, commands: &mut Vec<Command>) -> Option<Health> {
        self.pass_time(now, hold);
        let overdue = hold == Hold::Nothing && now >= self.deadline;
        if overdue && self.healthy_since.is_none() {
            // A pod that came before its owner was judged without knowing whether that owner counts.
            self.recount(objects);
        }
        commands.extend(self.sync_at.take_if(|at| *at <= now).map(|_| Command::Sync));
        if !self.is_healthy(objects) {
            self.start_over();
        } else if self.healthy_since.is_none() && (!overdue || self.last_restart.is_none()) {
            (self.healthy_since, self.closing) = (Some(now), Closing::default());
        }

        let is_due = match &self.run {
            // Once started, it is left to finish: it may well start pods of its own, as `helm test` does.
            HealthRun::Running => return None,
            _ if hold == Hold::Verdict => return None,
            HealthRun::Failed { at, end, output } if overdue && *at >= self.deadline => {
                let found = self
                    .healthy_since
                    .map_or_else(|| self.problems(objects), |since| self.look(since, objects).problems);
                let problems = in_order([found, vec![run_problem(*end)]].concat());
                return Some(Health::Unhealthy { problems, output: Some(output.clone()) });
            }
            HealthRun::Failed { at, .. } => overdue || now >= at + RETRY,
            HealthRun::Due => self.healthy_since.is_some(),
            HealthRun::NotAsked | HealthRun::Passed => false,
        };
        if let Some(killed) = self.killed.take() {
            return Some(Health::Unhealthy { problems: vec![killed], output: None });
        }
        if is_due {
            self.run = HealthRun::Running;
            commands.push(Command::RunHealth { limit: Duration::from_secs_f64((self.deadline - now).max(LEAST_RUN)) });
            return None;
        }
        match self.healthy_since {
            Some(since) if self.look_at().is_some_and(|at| at <= now) => self.close(since, overdue, objects, commands),
            None if overdue => {
                let problems = if self.is_healthy(objects) {
                    Vec::from_iter(self.last_restart.take())
                } else {
                    self.problems(objects)
                };
                Some(Health::Unhealthy { problems, output: None })
            }
            _ => None,
        }
    }

    fn look(&self, healthy_since: f64, objects: &Objects) -> Look {
        let counts = &|object: &Object| !is_ignored(self.spec, object, objects);
        let (tries, strict) = (&self.closing.tries, self.goal.installed && self.spec.healthy.strict);
        let (check_began, now, deadline, installed) = (self.began, self.now, self.deadline, self.goal.installed);
        let awaits_rest = self.goal.awaits_rest;
        View { objects, counts, tries, check_began, healthy_since, now, deadline, installed, strict, awaits_rest }
            .look()
    }

    fn close(&mut self, since: f64, overdue: bool, objects: &Objects, commands: &mut Vec<Command>) -> Option<Health> {
        let (mut look, stable_at) = (self.look(since, objects), self.stable_at()?);
        if let Some(settling) = &mut self.settling {
            settling.look(self.now, objects, &|object| !is_ignored(self.spec, object, objects), &mut look);
        }
        if self.now >= stable_at && !look.awaits_answer {
            if look.problems.is_empty() && look.undecided.is_none() {
                let vacuous = self.tally.is_vacuous() && matches!(self.run, HealthRun::NotAsked);
                let settling = self.settling.as_ref();
                let since = settling.and_then(|settling| settling.diverged_at).map_or(since, |at| at.max(since));
                let end_state = settling.and_then(Settling::end_state);
                return Some(Health::Healthy { vacuous, since, warnings: look.warnings, end_state });
            } else if !look.problems.is_empty() && overdue {
                return Some(Health::Unhealthy { problems: in_order(look.problems), output: None });
            }
        }
        self.closing.is_probing = !look.probes.is_empty();
        commands.extend(self.closing.is_probing.then(|| Command::Probe(look.probes.clone())));
        let coming = [stable_at, self.deadline].into_iter().filter(|at| *at > self.now && *at >= stable_at);
        self.closing.next_at = coming.fold(self.now + AGAIN, f64::min);
        self.closing.last = look;
        None
    }

    fn look_at(&self) -> Option<f64> {
        let first = self.stable_at()? - AHEAD;
        (!self.closing.is_probing).then_some(first.max(self.closing.next_at))
    }

    fn pass_time(&mut self, now: f64, hold: Hold) {
        let is_settling =
            self.healthy_since.is_some() && self.settling.as_ref().is_some_and(|settling| settling.is_waiting);
        if self.hold != Hold::Nothing || is_settling {
            self.deadline += now - self.now;
        } else if self.closing.last.watches_crash && self.stable_at().is_some_and(|stable| stable <= self.now) {
            let more = (now - self.now).min(LONGEST_WATCH - self.watched);
            (self.deadline, self.watched) = (self.deadline + more, self.watched + more);
        }
        if self.hold == Hold::Verdict {
            // Health has to hold after the fault, whatever was seen during it.
            self.start_over();
            (self.last_restart, self.killed) = (None, None);
        }
        (self.now, self.hold) = (now, hold);
    }

    fn start_over(&mut self) {
        self.healthy_since = None;
        if matches!(self.run, HealthRun::Passed) {
            self.run = HealthRun::Due;
        }
    }

    fn stable_at(&self) -> Option<f64> {
        let since = self.healthy_since.filter(|_| matches!(self.run, HealthRun::NotAsked | HealthRun::Passed))?;
        Some(since + self.goal.stable_for)
    }

    /// When time alone next changes something.
    pub fn wake_at(&self) -> Option<f64> {
        let deadline = Some(self.deadline).filter(|_| self.hold == Hold::Nothing);
        let own = match &self.run {
            HealthRun::Running => None,
            _ if self.hold == Hold::Verdict => None,
            HealthRun::Failed { at, .. } => Some(deadline.map_or(at + RETRY, |deadline| deadline.min(at + RETRY))),
            _ if self.stable_at().is_some() => self.look_at(),
            _ => deadline,
        };
        own.into_iter().chain(self.sync_at).reduce(f64::min)
    }

    pub fn waiting_for(&self, objects: &Objects) -> String {
        match (self.healthy_since, &self.run) {
            (_, HealthRun::Running | HealthRun::Failed { .. }) => "healthy.run to pass".into(),
            (None, _) => health::summary(&self.problems(objects)),
            _ if self.hold == Hold::Verdict => "a fault to last as long as its `for`".into(),
            _ if !self.closing.last.problems.is_empty() => health::summary(&self.closing.last.problems),
            _ => match &self.closing.last.undecided {
                Some(undecided) => undecided.clone(),
                None => format!("health to hold for {}", span::seconds(self.goal.stable_for)),
            },
        }
    }
}

/// Ignoring a workload ignores its pods.
pub fn is_ignored(spec: &AttemptSpec, object: &Object, objects: &Objects) -> bool {
    let ignore = &spec.healthy.ignore;
    let is_named = |owner: &Object| ignore.iter().any(|pattern| ignore::names(pattern, owner, objects.type_of(owner)));
    let named = || objects.lineage(object).iter().any(is_named);
    objects.is_of_health_run(object) || (!ignore.is_empty() && named())
}

/// A note for each pattern of `healthy.ignore` that no object of the attempt has matched.
pub fn unmatched(spec: &AttemptSpec, objects: &Objects) -> Vec<String> {
    let matches =
        |pattern| objects.all().any(|seen| ignore::names(pattern, &seen.object, objects.type_of(&seen.object)));
    let unmatched = spec.healthy.ignore.iter().filter(|pattern| !matches(pattern));
    unmatched.map(|pattern| format!("{pattern} in healthy.ignore matched no object")).collect()
}

/// By their objects' names, and those with no object last.
fn in_order(mut problems: Vec<Problem>) -> Vec<Problem> {
    problems.sort_by(|a, b| (a.object.is_none(), &a.object).cmp(&(b.object.is_none(), &b.object)));
    problems
}

fn run_problem(end: StepEnd) -> Problem {
    Problem::without_object(match end {
        StepEnd::Exit(code) => format!("healthy.run exited with {code}"),
        StepEnd::TimedOut => "healthy.run did not end in time".into(),
    })
}
