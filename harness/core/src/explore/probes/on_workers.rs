//! Runs a suite of yours on two workers with no fault, so that `slow-node` is not blamed for the move.

use crate::explore::probe::{Probe, ProbeKind};
use crate::explore::rating::{Failed, Rating};
use crate::explore::survey::Survey;
use crate::explore::target::Target;
use crate::results::Family;

pub const KIND: ProbeKind =
    ProbeKind { name: "on-workers", family: Family::Faults, file: file!(), plan, unneeded: None };

fn plan(target: &Target, survey: &Survey) -> Vec<Probe> {
    let nodes = target.with_workers();
    let probe = Probe::new("on-workers", "two workers", survey, Vec::new(), survey.trial.steps.clone());
    let rate = |failed: &Failed| Rating::NotTried(format!("it needs its one node: {}", failed.flaw.summary));
    let is_needed = target.software.is_none() && nodes != survey.trial.nodes && survey.has_pods();
    Vec::from_iter(is_needed.then_some(Probe { nodes, rate, ..probe }))
}
