//! The steps of an attempt, one after another, each under its faults and followed by its health check.

use super::check::{Goal, Health, HealthWait, Hold, is_ignored};
use super::expect::Expectations;
use super::hopeless::Hopeless;
use super::{Command, Known, notes};
use crate::evidence::{Failure, Moment, MomentSource, Object, Observed, Problem, StepEnd, StepRecord};
use crate::health::{self, Warning};
use crate::journal::{AttemptSpec, Observation};
use crate::suite::Step;

/// What a step has waited for this long is worth telling.
const LONG_WAIT: f64 = 5.0;

pub struct StepsUnderway<'a> {
    /// Teardown's are counted on from the others.
    index: usize,
    stage: StepStage<'a>,
    expected: Expectations,
    hopeless: Hopeless,
}

enum StepStage<'a> {
    Starting,
    /// Until the downtime probe knows which Services answer.
    AwaitingProbe,
    Ready,
    Arming,
    Running,
    /// It can no longer succeed, for these reasons, and has been told to end.
    Stopping(Vec<Problem>),
    Stopped(Vec<Problem>),
    Ended(StepEnd),
    Checking(HealthWait<'a>),
    /// The old pods have until then to go, and children to follow their resources.
    AwaitingOldPods(f64),
    AwaitingDowntime,
    Judging,
    /// A step with no health check waits here for its faults' `for`.
    Outlasting,
    Lifting,
    /// After `setup`: an inventory taken while its operators are still starting would not hold.
    Settling(HealthWait<'a>),
}

/// How the steps went.
pub enum End {
    Survived,
    Failed { step: usize, failure: Failure, problems: Vec<Problem> },
}

impl<'a> StepsUnderway<'a> {
    pub fn new() -> Self {
        Self { index: 0, stage: StepStage::Starting, expected: Expectations::default(), hopeless: Hopeless::default() }
    }

    pub fn check(&mut self) -> Option<&mut HealthWait<'a>> {
        match &mut self.stage {
            StepStage::Checking(check) | StepStage::Settling(check) => Some(check),
            _ => None,
        }
    }

    pub fn wake_at(&self, known: &Known) -> Option<f64> {
        match self.stage {
            StepStage::AwaitingOldPods(until) => Some(until),
            StepStage::Running | StepStage::Checking(_) if known.spec.fail_early => Some(self.hopeless.next_look),
            _ => None,
        }
    }

    /// What is not ready while a step runs, pods first.
    pub fn waiting_for(&self, known: &Known) -> Option<String> {
        let objects = &known.objects;
        let is_old = |seen: &&Observed| seen.history.first().is_some_and(|first| first.at + LONG_WAIT <= known.now);
        let old = objects.all().filter(is_old).filter(|seen| seen.deleted_at.is_none()).map(|seen| &seen.object);
        let unready = |object: &Object| {
            let state = match self.stage {
                StepStage::Running | StepStage::AwaitingOldPods(_) if object.terminating() => "is terminating".into(),
                StepStage::Running => health::problem(object)?,
                _ => return None,
            };
            objects.is_touched(object).then(|| Problem::of(object.reference(), state))
        };
        let mut problems: Vec<_> = old.filter_map(unready).collect();
        problems.sort_by_key(|problem| problem.object.as_ref().is_none_or(|object| object.kind != "Pod"));
        (!problems.is_empty()).then(|| health::summary(&problems))
    }

    pub fn observe(&mut self, saw: &Observation, known: &mut Known<'a>) {
        self.expected.observe(saw);
        match (&self.stage, saw) {
            (StepStage::AwaitingProbe, Observation::Measuring) => self.stage = StepStage::Ready,
            (StepStage::AwaitingDowntime, Observation::Measured(_)) => self.stage = StepStage::Judging,
            (StepStage::Running, Observation::NothingToActOn { why }) => {
                let action = known.spec.step(self.index).and_then(|step| step.action);
                known.untested.extend(action.map(|action| format!("{action} had nothing to act on: {why}")));
            }
            _ => {}
        }
        if let (StepStage::Running | StepStage::Stopping(_), Some(step)) = (&self.stage, known.spec.step(self.index))
            && let Observation::StepEnded { started_at, ended_at, end, output }
            | Observation::StepInterrupted { started_at, ended_at, end, output } = saw
        {
            let is_second_run = known.steps.last().is_some_and(|last| last.name == step.name);
            let command = step.retry.as_ref().filter(|_| is_second_run).unwrap_or(&step.run).clone();
            match (&mut self.stage, saw) {
                (StepStage::Stopping(problems), _) => self.stage = StepStage::Stopped(std::mem::take(problems)),
                (_, Observation::StepEnded { .. }) => self.stage = StepStage::Ended(*end),
                _ => known.commands.push(Command::RunStep { step: self.index, retry: true }),
            }
            known.steps.push(StepRecord {
                name: step.name.clone(),
                command: step.action.map_or(command, |action| action.to_string()),
                started_at: *started_at,
                ended_at: *ended_at,
                timeout: step.timeout.as_secs_f64(),
                end: *end,
                output: output.clone(),
            });
        }
    }

    /// Goes as far as it can without another observation. A failed step's faults are left armed.
    pub fn advance(&mut self, known: &mut Known<'a>) -> Option<End> {
        loop {
            let (now, hold) = (known.now, self.hold(known));
            let Some(step) = known.spec.step(self.index) else { return self.settle(known) };
            self.stop_if_hopeless(step, known);
            self.stage = match &mut self.stage {
                StepStage::Stopped(problems) => {
                    let problems = std::mem::take(problems);
                    known.notes.push(format!("stopped early, as {}", health::summary(&problems)));
                    return Some(End::Failed { step: self.index, failure: Failure::Hopeless, problems });
                }
                // A step that is under way still gets its verdict, but no other starts under a fault that stuck.
                StepStage::Starting if known.lift_error.is_some() => return Some(End::Survived),
                StepStage::Starting if step.expect.max_downtime.is_some() => {
                    known.commands.push(Command::StartMeasuring);
                    StepStage::AwaitingProbe
                }
                StepStage::Starting | StepStage::Ready => {
                    known.commands.extend(known.faults.iter_mut().filter_map(|fault| fault.arm_for(step)));
                    StepStage::Arming
                }
                StepStage::Arming if known.faults_are_settled() => {
                    self.expected = Expectations::of(step, known);
                    known.commands.push(Command::RunStep { step: self.index, retry: false });
                    StepStage::Running
                }
                StepStage::Ended(StepEnd::Exit(0)) if is_checked(known.spec, self.index) => {
                    StepStage::Checking(known.check(known.goal(self.index)))
                }
                StepStage::Ended(StepEnd::Exit(0)) => StepStage::Outlasting,
                StepStage::Ended(_) if self.expected.blocked.is_some() => {
                    return Some(self.unmet(Vec::from_iter(self.expected.blocked.clone())));
                }
                StepStage::Ended(_) => {
                    let problems =
                        known.check(Goal { installed: false, ..known.goal(self.index) }).problems(&known.objects);
                    return Some(End::Failed { step: self.index, failure: Failure::Step, problems });
                }
                StepStage::Checking(check) => {
                    let (health, began) = (check.advance(now, hold, &known.objects, &mut known.commands)?, check.began);
                    match self.judge(step, health, began, known) {
                        None if step.needs_a_running_system() => {
                            StepStage::AwaitingOldPods(now + known.goal(self.index).within)
                        }
                        None => StepStage::Outlasting,
                        failed => return failed,
                    }
                }
                StepStage::AwaitingOldPods(until) if now < *until && self.expected.is_worth_waiting(step, known) => {
                    return None;
                }
                StepStage::AwaitingOldPods(_) if step.expect.max_downtime.is_some() => {
                    known.commands.push(Command::StopMeasuring);
                    StepStage::AwaitingDowntime
                }
                StepStage::AwaitingOldPods(_) | StepStage::Judging => match self.expected.broken(step, known) {
                    broken if broken.is_empty() => StepStage::Outlasting,
                    broken => return Some(self.unmet(broken)),
                },
                StepStage::Outlasting if hold != Hold::Verdict => {
                    // After the last step all go at once, or a first hit could still come and get none of its `for`.
                    let is_last = known.spec.step(self.index + 1).is_none();
                    let ending = known.faults.iter_mut().filter(|fault| is_last || !fault.spans_attempt());
                    known.commands.extend(ending.filter_map(|fault| fault.lift(now)));
                    StepStage::Lifting
                }
                StepStage::Lifting if known.faults_are_settled() => {
                    self.index += 1;
                    StepStage::Starting
                }
                _ => return None,
            };
        }
    }

    fn stop_if_hopeless(&mut self, step: &Step, known: &mut Known) {
        if !known.spec.fail_early || !matches!(self.stage, StepStage::Running | StepStage::Checking(_)) {
            return;
        }
        let problems = self.hopeless.look(known);
        match self.stage {
            _ if problems.is_empty() => {}
            StepStage::Checking(_) => self.stage = StepStage::Stopped(problems),
            _ if step.action.is_none() => {
                known.commands.push(Command::StopStep);
                self.stage = StepStage::Stopping(problems);
            }
            _ => {}
        }
    }

    fn unmet(&self, problems: Vec<Problem>) -> End {
        End::Failed { step: self.index, failure: Failure::Unmet, problems }
    }

    /// A fault that spans the attempt gets its `for` before teardown takes away what could meet it.
    fn hold(&self, known: &Known) -> Hold {
        if !matches!(self.stage, StepStage::Checking(_) | StepStage::Outlasting) {
            return Hold::Nothing;
        }
        let is_last = self.index + 1 == known.spec.steps.len() || known.spec.step(self.index + 1).is_none();
        let holding = known.faults.iter().filter(|fault| !fault.is_settled() || fault.is_being_met(&known.objects));
        let holds = holding.map(|fault| if is_last || !fault.spans_attempt() { Hold::Verdict } else { Hold::Deadline });
        holds.max().unwrap_or(Hold::Nothing)
    }

    fn judge(&self, step: &Step, health: Health, began: f64, known: &mut Known) -> Option<End> {
        let (spec, goal) = (known.spec, known.goal(self.index));
        let (problems, output) = match health {
            Health::Unhealthy { problems, output } => (problems, output),
            Health::Healthy { vacuous, mut warnings, end_state, .. } => {
                known.end_state = end_state.or(known.end_state.take());
                let is_known = |new: &Warning| {
                    known.warnings.iter().any(|old| (old.class, &old.object) == (new.class, &new.object))
                };
                warnings.retain(|warning| goal.installed && !is_known(warning));
                known.warnings.extend(warnings);
                if vacuous && goal.installed {
                    known.notes.push(format!("the health check after \"{}\" had nothing to judge", step.name));
                }
                let all = known.objects.all().map(|seen| &seen.object);
                let counted =
                    all.filter(|object| known.objects.is_touched(object) && !is_ignored(spec, object, &known.objects));
                (
                    spec.healthy
                        .max_restarts
                        .map(|most| notes::over_restarted(counted, most, &known.objects))
                        .unwrap_or_default(),
                    None,
                )
            }
        };
        let text = if problems.is_empty() { "healthy".into() } else { health::summary(&problems) };
        let moment = Moment::new(began, MomentSource::Health, &step.name, text).until(known.now);
        known.moments.push(moment.bad_if(!problems.is_empty()));
        let failure = Failure::Unhealthy { within: goal.within, output };
        (!problems.is_empty()).then_some(End::Failed { step: self.index, failure, problems })
    }

    fn settle(&mut self, known: &mut Known<'a>) -> Option<End> {
        if known.spec.is_setup && self.check().is_none() {
            self.stage = StepStage::Settling(known.check(Goal { stable_for: 0.0, ..known.goal(self.index) }));
        }
        if let Some(check) = self.check()
            && let Health::Unhealthy { problems, .. } =
                check.advance(known.now, Hold::Nothing, &known.objects, &mut known.commands)?
        {
            known
                .notes
                .push(format!("going on, though `setup` left the cluster unhealthy: {}", health::summary(&problems)));
        }
        Some(End::Survived)
    }
}

/// Whether a health check follows this step: for its own sake, or so that the next finds the cluster healthy.
fn is_checked(spec: &AttemptSpec, index: usize) -> bool {
    spec.step(index).is_some_and(|step| step.healthy || step.needs_a_running_system())
        || spec.step(index + 1).is_some_and(Step::needs_a_running_system)
}
