//! The steps of an attempt, one after another, each under its faults and followed by its health check.

use super::check::{Check, Goal, Health, Hold, is_ignored};
use super::{Command, Known, notes};
use crate::evidence::{Failure, Moment, Problem, Source, StepEnd, StepRecord};
use crate::health::{self, Warning};
use crate::journal::Observation;
use crate::suite::Step;

pub struct Steps<'a> {
    /// Teardown's are counted on from the others.
    index: usize,
    stage: Stage<'a>,
}

enum Stage<'a> {
    Starting,
    Arming,
    Running,
    Ended(StepEnd),
    Checking(Check<'a>),
    /// A step with no health check waits here for its faults' `for`.
    Outlasting,
    Lifting,
    /// After `setup`: an inventory taken while its operators are still starting would not hold.
    Settling(Check<'a>),
}

/// How the steps went.
pub enum End {
    Survived,
    Failed { step: usize, failure: Failure, problems: Vec<Problem> },
}

impl<'a> Steps<'a> {
    pub fn new() -> Self {
        Self { index: 0, stage: Stage::Starting }
    }

    pub fn check(&mut self) -> Option<&mut Check<'a>> {
        match &mut self.stage {
            Stage::Checking(check) | Stage::Settling(check) => Some(check),
            _ => None,
        }
    }

    pub fn observe(&mut self, saw: &Observation, known: &mut Known<'a>) {
        if let (Stage::Running, Some(step)) = (&self.stage, known.spec.step(self.index))
            && let Observation::StepEnded { started_at, ended_at, end, output } = saw
        {
            self.stage = Stage::Ended(*end);
            known.steps.push(StepRecord {
                name: step.name.clone(),
                command: step.run.clone(),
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
            self.stage = match &mut self.stage {
                // A step that is under way still gets its verdict, but no other starts under a fault that stuck.
                Stage::Starting if known.lift_error.is_some() => return Some(End::Survived),
                Stage::Starting => {
                    known.commands.extend(known.faults.iter_mut().filter_map(|fault| fault.arm_for(step)));
                    Stage::Arming
                }
                Stage::Arming if known.faults_are_settled() => {
                    known.commands.push(Command::RunStep { step: self.index, retry: false });
                    Stage::Running
                }
                Stage::Ended(StepEnd::Exit(0)) if step.healthy => Stage::Checking(known.check(known.goal(self.index))),
                Stage::Ended(StepEnd::Exit(0)) => Stage::Outlasting,
                Stage::Ended(_) => {
                    let problems =
                        known.check(Goal { installed: false, ..known.goal(self.index) }).problems(&known.objects);
                    return Some(End::Failed { step: self.index, failure: Failure::Step, problems });
                }
                Stage::Checking(check) => {
                    let (health, began) = (check.advance(now, hold, &known.objects, &mut known.commands)?, check.began);
                    match self.judge(step, health, began, known) {
                        None => Stage::Outlasting,
                        failed => return failed,
                    }
                }
                Stage::Outlasting if hold != Hold::Verdict => {
                    // After the last step all go at once, or a first hit could still come and get none of its `for`.
                    let is_last = known.spec.step(self.index + 1).is_none();
                    let ending = known.faults.iter_mut().filter(|fault| is_last || !fault.spans_attempt());
                    known.commands.extend(ending.filter_map(|fault| fault.lift(now)));
                    Stage::Lifting
                }
                Stage::Lifting if known.faults_are_settled() => {
                    self.index += 1;
                    Stage::Starting
                }
                _ => return None,
            };
        }
    }

    /// A fault that spans the attempt gets its `for` before teardown takes away what could meet it.
    fn hold(&self, known: &Known) -> Hold {
        if !matches!(self.stage, Stage::Checking(_) | Stage::Outlasting) {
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
            Health::Healthy { vacuous, mut warnings, .. } => {
                let is_known =
                    |it: &Warning| known.warnings.iter().any(|old| (old.class, &old.object) == (it.class, &it.object));
                warnings.retain(|warning| goal.installed && !is_known(warning));
                known.warnings.extend(warnings);
                if vacuous && goal.installed {
                    known.notes.push(format!("the health check after \"{}\" had nothing to judge", step.name));
                }
                let all = known.objects.all().map(|seen| &seen.object);
                let counted = all.filter(|it| known.objects.is_touched(it) && !is_ignored(spec, it, &known.objects));
                (spec.healthy.max_restarts.map(|most| notes::over_restarted(counted, most)).unwrap_or_default(), None)
            }
        };
        let text = if problems.is_empty() { "healthy".into() } else { health::summary(&problems) };
        let moment = Moment::new(began, Source::Health, &step.name, text).until(known.now);
        known.moments.push(moment.bad_if(!problems.is_empty()));
        let failure = Failure::Unhealthy { within: goal.within, output };
        (!problems.is_empty()).then_some(End::Failed { step: self.index, failure, problems })
    }

    fn settle(&mut self, known: &mut Known<'a>) -> Option<End> {
        if known.spec.is_setup && self.check().is_none() {
            self.stage = Stage::Settling(known.check(Goal { stable_for: 0.0, ..known.goal(self.index) }));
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
