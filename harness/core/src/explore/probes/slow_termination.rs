//! Makes each deletion 3 s slower.

use crate::explore::probe::{LAG, Probe, ProbeKind};
use crate::explore::survey::Survey;
use crate::explore::survey::pods;
use crate::explore::target::{PlannedStep, Target};
use crate::results::Family;
use crate::suite::{Action, FaultKind, SlowTermination};

pub const KIND: ProbeKind =
    ProbeKind { name: "slow-termination", family: Family::Faults, file: file!(), plan, unneeded: None };

fn plan(target: &Target, survey: &Survey) -> Vec<Probe> {
    let kind = FaultKind::SlowTermination(SlowTermination { delay: LAG, resources: Vec::new() });
    let probe = Probe::mild("slow-termination", "deletions 3s slower", survey, kind);
    if pods(&survey.evidence).any(|pod| pod.deleted_at.is_some()) {
        return vec![probe];
    }
    let restart = PlannedStep::action("restart", Action::RestartWorkloads);
    let probe = Probe { nodes: survey.roomy_nodes(target), ..probe.during_added(restart).after("restart") };
    Vec::from_iter((target.software.is_some() && survey.workloads().next().is_some()).then_some(probe))
}
