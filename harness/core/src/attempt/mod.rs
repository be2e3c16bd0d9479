//! One attempt as a state machine: it takes an observation, and gives commands.
//!
//! It alone decides when a fault ends, when health holds, whether to try recovery, and the outcome. It has no
//! clock, so replaying a journal decides all of that again in the same way.

mod blame;
mod check;
mod children;
mod closing;
mod command;
mod controllers;
mod ending;
mod expect;
mod fault;
mod hopeless;
mod notes;
mod objects;
mod outcome;
mod recovery;
mod replay;
mod rest;
mod settling;
mod steps;
#[cfg(test)]
mod tests;

pub use command::Command;
pub use outcome::Conclusion;
pub use replay::{as_shown, replay, trimmed};

use self::check::{Goal, HealthWait};
use self::ending::Ending;
use self::fault::FaultState;
use self::objects::Objects;
use self::steps::{End, StepsUnderway};
use crate::end_state::EndState;
use crate::evidence::{self, Denial, Evidence, Failure, Moment, Object, Problem, StepRecord};
use crate::facts::Readings;
use crate::health::Warning;
use crate::health::probe::{Answer, HealthProbe};
use crate::journal::{AttemptSpec, Defect, Entry, Observation};
use crate::results::Downtime;
use crate::suite::Fault;

pub struct StateMachine<'a> {
    known: Known<'a>,
    phase: Phase<'a>,
}

enum Phase<'a> {
    New,
    Steps(Box<StepsUnderway<'a>>),
    Ending(Box<Ending<'a>>),
    Done(Box<Conclusion>),
}

/// What all phases read and add to.
struct Known<'a> {
    /// Only in the replay of a masked journal.
    readings: Readings,
    spec: &'a AttemptSpec,
    now: f64,
    objects: Objects,
    faults: Vec<FaultState<'a>>,
    steps: Vec<StepRecord>,
    defects: Vec<Defect>,
    lift_error: Option<String>,
    /// The health checks.
    moments: Vec<Moment>,
    notes: Vec<String>,
    warnings: Vec<Warning>,
    downtime: Vec<Downtime>,
    /// Why an action or an expectation could show nothing.
    untested: Vec<String>,
    /// How far the software got, if that was to be recorded.
    end_state: Option<EndState>,
    /// Not yet handed out.
    commands: Vec<Command>,
}

impl<'a> StateMachine<'a> {
    pub fn new(spec: &'a AttemptSpec) -> Self {
        let faults = spec.faults.iter().enumerate().map(|(index, fault)| FaultState::new(index, fault)).collect();
        let known = Known {
            readings: Readings::default(),
            spec,
            now: 0.0,
            objects: Objects::default(),
            faults,
            steps: Vec::new(),
            defects: Vec::new(),
            lift_error: None,
            moments: Vec::new(),
            notes: Vec::new(),
            warnings: Vec::new(),
            downtime: Vec::new(),
            untested: Vec::new(),
            end_state: None,
            commands: Vec::new(),
        };
        Self { known, phase: Phase::New }
    }

    /// An observation that answers no open command is passed over.
    pub fn observe(&mut self, entry: &Entry) -> Vec<Command> {
        let now = self.known.now.max(entry.at);
        self.known.now = now;
        self.learn(&entry.saw);
        let known = &mut self.known;
        known.commands.extend(known.faults.iter_mut().flat_map(|fault| fault.expire(now)));
        while let Some(next) = self.next_phase(&entry.saw) {
            self.phase = next;
        }
        std::mem::take(&mut self.known.commands)
    }

    /// When it needs a [`Observation::Tick`], unless something else is observed first.
    pub fn wake_at(&mut self) -> Option<f64> {
        let check = self.phase.check().and_then(|check| check.wake_at());
        let steps = if let Phase::Steps(steps) = &self.phase { steps.wake_at(&self.known) } else { None };
        self.known.faults.iter().filter_map(FaultState::next_end).chain(check).chain(steps).reduce(f64::min)
    }

    /// What the health check or a step is waiting for, in words that are not masked.
    pub fn waiting_for(&mut self) -> Option<String> {
        let of_check = self.phase.check().map(|check| check.waiting_for(&self.known.objects));
        of_check.or_else(|| if let Phase::Steps(steps) = &self.phase { steps.waiting_for(&self.known) } else { None })
    }

    pub fn conclusion(&self) -> Option<&Conclusion> {
        match &self.phase {
            Phase::Done(conclusion) => Some(conclusion),
            _ => None,
        }
    }

    fn learn(&mut self, saw: &Observation) {
        let has_begun = !matches!(self.phase, Phase::New);
        let (known, mut check) = (&mut self.known, self.phase.check());
        let now = known.now;
        match saw {
            Observation::Type(resource) => known.objects.add_type(resource),
            Observation::Present(object) => known.objects.add_present(object),
            Observation::Changed { object, edited } => {
                let in_health_run = check.as_ref().is_some_and(|check| check.is_running_command());
                known.objects.change(now, object, *edited, in_health_run);
                check.iter_mut().for_each(|check| check.changed(object, &known.objects));
            }
            Observation::Deleted(object) => {
                known.objects.delete(now, object);
                check.iter_mut().for_each(|check| check.deleted(object));
            }
            Observation::PodWrote { uid, created } => known.objects.pod_writes.add(now, uid, *created),
            Observation::Synced { unreadable } => {
                known.objects.unreadable.clone_from(unreadable);
                check.iter_mut().for_each(|check| check.synced(now, unreadable));
            }
            Observation::HealthRunEnded { end, output } => {
                check.iter_mut().for_each(|check| check.command_ended(now, *end, output));
            }
            Observation::Probed(answers) if !has_begun => {
                known.objects.dns_worked = answers.get(HealthProbe::DNS) == Some(&Answer::Passed);
            }
            Observation::Probed(answers) => check.iter_mut().for_each(|check| check.probed(now, answers)),
            Observation::Denied { workload, caller, permission } => {
                known.objects.denials.denied(now, workload, caller, permission);
            }
            Observation::Allowed { workload, permission } => known.objects.denials.allowed(workload, permission),
            Observation::FaultArmed { fault } => known.with_fault(*fault, |state| state.armed(now)),
            Observation::FaultHit { fault, workload, times, ago } => {
                // A search packs faults that strike one after another, and each must get as long as it would alone.
                let strikes_once = known.spec.faults.get(*fault).is_some_and(|fault| fault.strikes_once());
                if known.spec.fail_early && known.faults.len() > 1 && strikes_once {
                    check.iter_mut().for_each(|check| check.begin_anew(now));
                }
                known.with_fault(*fault, |state| state.hit(now - ago.unwrap_or_default(), workload, *times))
            }
            Observation::FaultHindered { fault, why, void } => {
                known.with_fault(*fault, |state| state.hindered(why, *void))
            }
            Observation::FaultLifted { fault, error } => {
                known.with_fault(*fault, |state| state.lifted(now));
                known.lift_error = known.lift_error.take().or(error.clone());
            }
            Observation::NodeRestarting { node } => known.objects.reboots.push(node.clone()),
            Observation::Broke(defect) => known.defects.push(defect.clone()),
            _ => match &mut self.phase {
                Phase::Steps(steps) => steps.observe(saw, known),
                Phase::Ending(ending) => ending.observe(saw, known),
                Phase::New | Phase::Done(_) => {}
            },
        }
    }

    fn next_phase(&mut self, saw: &Observation) -> Option<Phase<'a>> {
        let known = &mut self.known;
        let ending = match (&mut self.phase, saw) {
            (Phase::New, Observation::Began) => return Some(Phase::Steps(StepsUnderway::new().into())),
            (Phase::New, Observation::WrongArchitecture { image, message }) => {
                let failure = Failure::Image { image: image.clone(), message: message.clone() };
                Ending::at_once(known.evidence(Some(failure), Vec::new()))
            }
            (Phase::New, Observation::MachineChecked { defects, node_logs }) if !defects.is_empty() => {
                known.defects.clone_from(defects);
                Ending::at_once(Evidence { node_logs: node_logs.clone(), ..known.evidence(None, Vec::new()) })
            }
            (Phase::Steps(_), _) if !known.defects.is_empty() => {
                Ending::begin(None, known.evidence(None, Vec::new()), known)
            }
            (Phase::Steps(steps), _) => match steps.advance(known)? {
                End::Survived => Ending::begin(None, known.evidence(None, Vec::new()), known),
                End::Failed { step, failure, problems } => {
                    Ending::begin(Some(step), known.evidence(Some(failure), problems), known)
                }
            },
            (Phase::Ending(ending), _) => {
                let outcome = ending.advance(known)?;
                return Some(Phase::Done(Conclusion::of(outcome, std::mem::take(&mut ending.evidence), known).into()));
            }
            (Phase::New | Phase::Done(_), _) => return None,
        };
        Some(Phase::Ending(ending.into()))
    }
}

impl<'a> Phase<'a> {
    fn check(&mut self) -> Option<&mut HealthWait<'a>> {
        match self {
            Self::Steps(steps) => steps.check(),
            Self::Ending(ending) => ending.check(),
            Self::New | Self::Done(_) => None,
        }
    }
}

impl<'a> Known<'a> {
    fn with_fault(&mut self, index: usize, change: impl FnOnce(&mut FaultState<'a>)) {
        self.faults.get_mut(index).map(change);
    }

    fn faults_are_settled(&self) -> bool {
        self.faults.iter().all(FaultState::is_settled)
    }

    /// What must hold once this step has run. The suite's `conditions` and `run` do not apply to `setup` or
    /// `teardown`, nor to a step that is only being checked for recovery.
    fn goal(&self, step: usize) -> Goal {
        let healthy = &self.spec.healthy;
        let installed = !self.spec.is_setup && self.spec.steps.get(step).is_some_and(|step| step.healthy);
        let is_last = installed && self.spec.steps.iter().rposition(|step| step.healthy) == Some(step);
        let judges_children = |index| self.spec.step(index).is_some_and(|step| step.expect.children_follow);
        let is_after_a_crash = is_last && self.spec.faults.iter().any(Fault::kills_after_writes);
        let awaits_rest = judges_children(step) || judges_children(step + 1) || is_after_a_crash;
        let (within, stable_for) = (healthy.within.as_secs_f64(), healthy.stable_for.as_secs_f64());
        Goal { within, stable_for, installed, is_last, awaits_rest }
    }

    fn check(&self, goal: Goal) -> HealthWait<'a> {
        HealthWait::begin(self.spec, goal, &self.objects, self.now)
    }

    /// Less those of pods that the suite ignores.
    fn denials(&self) -> Vec<Denial> {
        let is_ignored = |caller: &Object| check::is_ignored(self.spec, caller, &self.objects);
        let mut denials = self.objects.denials.all();
        denials.retain(|denial| !self.objects.versions_of(&denial.caller).any(is_ignored));
        denials
    }

    fn evidence(&self, failure: Option<Failure>, problems: Vec<Problem>) -> Evidence {
        Evidence {
            version: evidence::VERSION,
            failure,
            ended_at: self.now,
            steps: self.steps.clone(),
            problems,
            objects: self.objects.for_evidence(),
            events: self.objects.events(),
            denials: self.denials(),
            readings: self.readings.clone(),
            ..Evidence::default()
        }
    }
}
