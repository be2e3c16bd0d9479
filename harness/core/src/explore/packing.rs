//! One attempt for several probes: its steps, its faults, and how long it waits.

use std::ops::Range;
use std::time::Duration;

use super::probe::{Packing, Probe};
use super::scheduler::Cost;
use super::side_by_side;
use super::survey::{Survey, Surveyed};
use super::target::{PlannedStep, STABLE_FOR, Target, Trial};
use crate::chart::{Operation, Setting};
use crate::suite::{Fault, HealthSpec};

/// A guess at a reset, and at what a step takes besides waiting for pods.
pub const RESET: Duration = Duration::from_secs(4);
const STEP: Duration = Duration::from_secs(2);
/// How much longer an operation may take for each release that it is done to.
const CROWDING: Duration = Duration::from_secs(4);
/// What an operation gets besides three times the baseline's install.
const LEAST: Duration = Duration::from_secs(30);
/// Under a fault, a crashed pod's back-off must fit as well, or a program's retry after a minute.
const LEAST_UNDER_A_FAULT: Duration = Duration::from_secs(90);

/// A trial, and which of its steps are each probe's.
pub struct Packed {
    pub trial: Trial,
    pub parts: Vec<Range<usize>>,
}

/// Each probe comes with the size of its fault.
pub fn pack(probes: &[(&Probe, Option<f64>)], target: &Target, baseline: &Survey) -> Packed {
    let first = probes[0].0;
    let members: Vec<&Probe> = probes.iter().map(|(probe, _)| *probe).collect();
    let is_side_by_side = members.len() > 1 && matches!(first.packing, Packing::SideBySide { .. });
    let (steps, parts) = match is_side_by_side {
        true => (side_by_side::steps(&members), vec![0..first.all_steps().count(); members.len()]),
        false => of_one_release(&members),
    };
    let faults: Vec<_> = probes.iter().flat_map(|(probe, size)| probe.faults_at(*size)).collect();

    let stopping = if steps.len() > 1 && !matches!(first.surveys, Some(Surveyed::Creation(_))) {
        baseline.time_to_stop()
    } else {
        Duration::ZERO
    };
    let least = first.allowance.unwrap_or(if faults.is_empty() { LEAST } else { LEAST_UNDER_A_FAULT });
    let delay: Duration = probes.iter().map(|(probe, size)| probe.delay(*size)).sum();
    let slack = match is_side_by_side {
        // One that needs more has it when it is tried alone.
        true => CROWDING * members.len() as u32,
        false => members.iter().map(|probe| probe.slack).max().unwrap_or_default(),
    };
    let timeout = whole(least + baseline.time_to_ready() * 3 + stopping + delay + slack);
    // The user's own suite keeps the times that it states.
    let mut healthy = match target.software {
        Some(_) => {
            HealthSpec { within: timeout, stable_for: first.watch.unwrap_or(STABLE_FOR), ..HealthSpec::default() }
        }
        None => target.suite.healthy.clone(),
    };
    if let Some(patience) = first.patience.filter(|_| target.software.is_some()) {
        healthy.within = whole((if probes.len() > 1 { patience } else { least }) + baseline.time_to_settle());
    }
    if first.shared_row.is_some() && probes.len() > 1 && !faults.iter().any(Fault::kills_after_writes) {
        // A restart undoes what the errors before it did, and hides those behind it.
        healthy.max_restarts = Some(0);
    }
    Packed { trial: Trial { steps, faults, nodes: first.nodes, healthy, timeout }, parts }
}

/// The steps of all, and which are each probe's.
fn of_one_release(probes: &[&Probe]) -> (Vec<PlannedStep>, Vec<Range<usize>>) {
    let first = probes[0];
    let is_chain = first.packing == Packing::Chain;
    let mut steps: Vec<_> = first.scene.iter().cloned().map(as_precondition).chain(first.steps.clone()).collect();
    let mut parts = Vec::from_iter(std::iter::once(0..steps.len()));
    for probe in &probes[1..] {
        let start = if is_chain { steps.len() } else { 0 };
        match is_chain {
            true => append(&mut steps, probe, &first.scene),
            false => steps.iter_mut().zip(probe.all_steps()).for_each(|(step, more)| add_values(step, more)),
        }
        parts.push(start..steps.len());
    }
    (steps, parts)
}

pub fn cost(probe: &Probe, size: Option<f64>, baseline: &Survey) -> Cost {
    let count = baseline.trial.steps.len();
    let further = probe.all_steps().count().saturating_sub(count) as u32;
    Cost {
        install: RESET + Duration::from_secs_f64(baseline.result.seconds),
        steps: (STEP + baseline.time_to_ready() / count as u32) * further,
        wait: probe.delay(size),
    }
}

/// Whether one install cannot have the values of both.
pub fn clash(one: &Probe, other: &Probe) -> bool {
    let contradict = |(one, other): (&PlannedStep, &PlannedStep)| {
        let common = |setting: &&Setting| settings(one).contains(setting) && settings(other).contains(setting);
        let own = |step| settings(step).iter().filter(|setting| !common(setting));
        own(one).any(|setting| own(other).any(|theirs| setting.contradicts(theirs)))
    };
    let share_values = matches!(one.packing, Packing::Together { .. });
    let is_named = one.clashes_with.contains(&other.name) || other.clashes_with.contains(&one.name);
    share_values && (is_named || one.all_steps().zip(other.all_steps()).any(contradict))
}

fn whole(seconds: Duration) -> Duration {
    Duration::from_secs(seconds.as_secs())
}

fn settings(step: &PlannedStep) -> &[Setting] {
    step.operation.as_ref().map_or(&[], |(_, release)| &release.values.settings)
}

fn as_precondition(mut planned: PlannedStep) -> PlannedStep {
    planned.step.precondition = true;
    planned
}

/// Less the part of its scene that the chain began with, and less the rest where the chain has just done that.
fn append(steps: &mut Vec<PlannedStep>, probe: &Probe, start: &[PlannedStep]) {
    let shared = probe.scene.iter().zip(start).take_while(|(own, first)| own == first).count();
    let last = steps.last_mut().expect("a probe has a step");
    last.step.healthy = true;
    let removal = start[0].operation.as_ref().map(|(_, release)| (Operation::Uninstall, release.clone()));
    let removes = |planned: &PlannedStep| removal.is_some() && planned.operation == removal;
    let must_install_again = removes(last) && !probe.scene.iter().any(removes);
    let done = if must_install_again { 0 } else { shared.max(1) };
    let scene = probe.scene[done..].iter().filter(|planned| planned.operation != last.operation);
    for mut planned in scene.chain(&probe.steps).cloned().collect::<Vec<_>>() {
        if steps.iter().any(|earlier| earlier.step.name == planned.step.name) {
            planned.step.name += &format!("-for-{}", probe.name);
        }
        steps.push(planned);
    }
}

fn add_values(planned: &mut PlannedStep, more: &PlannedStep) {
    if let Some((_, release)) = &mut planned.operation {
        *release = release.with_settings(settings(more));
    }
}
