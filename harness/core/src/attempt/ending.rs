//! From the end of the steps to the outcome: collect the evidence, lift the faults, check the machine, try recovery.

use std::collections::BTreeSet;

use super::check::HealthWait;
use super::outcome::Outcome;
use super::recovery::Recovering;
use super::{Command, Known, blame};
use crate::diagnose::{Class, Diagnosis, diagnose};
use crate::evidence::{Evidence, Failure};
use crate::journal::{Defect, Observation, Part};
use crate::results::ResultClass;

pub struct Ending<'a> {
    /// The step that failed.
    step: Option<usize>,
    /// As things stood at the end, before anything was lifted or retried.
    pub evidence: Evidence,
    stage: EndingStage<'a>,
}

enum EndingStage<'a> {
    Collecting,
    Lifting,
    CheckingMachine,
    MachineChecked,
    Recovering(Box<(Recovering<'a>, Diagnosis)>),
}

impl<'a> Ending<'a> {
    pub fn begin(step: Option<usize>, evidence: Evidence, known: &mut Known) -> Self {
        known.commands.extend([Command::Cancel, Command::Collect { logs: step.is_some() }]);
        Self { step, evidence, stage: EndingStage::Collecting }
    }

    /// For an attempt whose first step never ran.
    pub fn at_once(evidence: Evidence) -> Self {
        Self { step: None, evidence, stage: EndingStage::MachineChecked }
    }

    pub fn check(&mut self) -> Option<&mut HealthWait<'a>> {
        match &mut self.stage {
            EndingStage::Recovering(recovering) => recovering.0.check(),
            _ => None,
        }
    }

    pub fn observe(&mut self, saw: &Observation, known: &mut Known) {
        match (&mut self.stage, saw) {
            (EndingStage::Collecting, Observation::Collected { logs, api_clients, pulls }) => {
                let evidence = &mut self.evidence;
                (evidence.logs, evidence.api_clients, evidence.pulls) =
                    (logs.clone(), api_clients.clone(), pulls.clone());
                self.stage = EndingStage::Lifting;
            }
            (EndingStage::CheckingMachine, Observation::MachineChecked { defects, node_logs }) => {
                known.defects.extend_from_slice(defects);
                self.evidence.node_logs.clone_from(node_logs);
                self.stage = EndingStage::MachineChecked;
            }
            (EndingStage::Recovering(recovering), saw) => recovering.0.observe(saw),
            _ => {}
        }
    }

    pub fn advance(&mut self, known: &mut Known<'a>) -> Option<Outcome> {
        match &mut self.stage {
            EndingStage::Collecting | EndingStage::CheckingMachine => None,
            EndingStage::Lifting => {
                let now = known.now;
                known.commands.extend(known.faults.iter_mut().filter_map(|fault| fault.lift(now)));
                if !known.faults_are_settled() {
                    return None;
                }
                if self.step.is_none() && known.defects.is_empty() && known.lift_error.is_none() {
                    return Some(self.survived(known));
                }
                known.commands.push(Command::CheckMachine);
                self.stage = EndingStage::CheckingMachine;
                None
            }
            EndingStage::MachineChecked => match self.blame(known) {
                Outcome::Failed(diagnosis, _) if self.can_try_recovery(known) => {
                    let recovering = Recovering::begin(self.step?, &self.evidence, &diagnosis, known);
                    self.stage = EndingStage::Recovering(Box::new((recovering, diagnosis)));
                    self.advance(known)
                }
                outcome => Some(outcome),
            },
            EndingStage::Recovering(recovering) => {
                let (recovering, diagnosis) = &mut **recovering;
                if let Some(defect) = known.defects.first() {
                    known.notes.push(format!("recovery could not be judged: {}", defect.message));
                    return Some(Outcome::Failed(diagnosis.clone(), None));
                }
                recovering.advance(known).map(|recovered| Outcome::Failed(diagnosis.clone(), Some(recovered)))
            }
        }
    }

    /// A pass counts only if every fault, action and expectation was put to the test.
    fn survived(&self, known: &Known) -> Outcome {
        let misses: BTreeSet<_> =
            known.faults.iter().filter_map(|fault| fault.miss(&self.evidence)).chain(known.untested.clone()).collect();
        if misses.is_empty() { Outcome::Passed } else { Outcome::Inconclusive(misses.into_iter().collect()) }
    }

    fn can_try_recovery(&self, known: &Known) -> bool {
        // Downtime that has happened cannot be taken back, and what is hopeless is not waited for.
        let can_heal =
            self.step.is_some() && !matches!(self.evidence.failure, Some(Failure::Unmet | Failure::Hopeless));
        known.spec.recovery && can_heal && known.lift_error.is_none() && known.defects.is_empty()
    }

    /// A failure counts against the software only if what it stood on was sound.
    fn blame(&mut self, known: &mut Known) -> Outcome {
        let mut defects = known.defects.clone();
        match (&self.evidence.failure, &known.lift_error) {
            (Some(_), Some(error)) => known.notes.push(error.clone()),
            (None, Some(error)) => defects.push(Defect::new(Part::Harness, error)),
            (_, None) => {}
        }
        let machines = blame::machines_defect(&defects, known.spec, &known.objects);
        if let Some(defect) = machines.or_else(|| defects.first().filter(|_| self.evidence.failure.is_none()).cloned())
        {
            known.defects.push(defect.clone());
            return self.error_of(defect);
        }
        known.notes.extend(defects.iter().map(|defect| format!("the steps broke the cluster: {}", defect.message)));

        let diagnosis = diagnose(&self.evidence);
        if let Some(pull) = blame::refused_pull(&self.evidence, &diagnosis) {
            let (image, status) = (&pull.image, pull.refused.unwrap_or_default());
            let message =
                format!("the pull of {image} got a {status} that no fault caused: its registry is in trouble");
            return Outcome::Error { class: ResultClass::Harness, message, diagnosis: Some(diagnosis) };
        }
        let step = self.step.and_then(|index| known.spec.step(index));
        let (class, what, step) = match step {
            Some(step) if known.spec.is_setup => (Class::ClusterSetup.into(), "setup", step),
            Some(step) if step.precondition => (ResultClass::Precondition, "the precondition", step),
            _ => return Outcome::Failed(diagnosis, None),
        };
        let message = format!("{what} failed, in \"{}\": {}", step.name, diagnosis.summary);
        Outcome::Error { class, message, diagnosis: Some(diagnosis) }
    }

    fn error_of(&mut self, Defect { part, message }: Defect) -> Outcome {
        self.evidence.failure = Some(Failure::Cluster { message: message.clone() });
        if matches!(part, Part::Registry | Part::Harness) {
            return Outcome::Error { class: ResultClass::Harness, message, diagnosis: None };
        }
        // Where it is known which program died, a sound node's usual warnings would only mislead.
        let node_logs = if part == Part::Node { self.evidence.node_logs.clone() } else { Vec::new() };
        let diagnosis =
            diagnose(&Evidence { failure: self.evidence.failure.clone(), node_logs, ..Evidence::default() });
        Outcome::Error {
            class: Class::ClusterSetup.into(),
            message: diagnosis.summary.clone(),
            diagnosis: Some(diagnosis),
        }
    }
}
