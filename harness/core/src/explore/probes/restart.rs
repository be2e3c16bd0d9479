//! Replaces the pods, and watches for downtime and lost PVCs. Downtime is minor unless the workload promises none, with
//! `maxUnavailable: 0` or two replicas.

use crate::chart::objects;
use crate::explore::probe::{Probe, ProbeKind};
use crate::explore::survey::Survey;
use crate::explore::target::{PlannedStep, Target};
use crate::results::Family;
use crate::suite::Action;

pub const KIND: ProbeKind =
    ProbeKind { name: "restart", family: Family::LifeCycle, file: file!(), plan, unneeded: None };

/// A rollout drops a request only now and then.
const RESTARTS: usize = 3;

fn plan(target: &Target, survey: &Survey) -> Vec<Probe> {
    if target.software.is_none() || survey.workloads().next().is_none() {
        return Vec::new();
    }
    let expect = survey.goes_unnoticed();
    let is_promised = expect.max_downtime.is_some() && survey.workloads().any(objects::promises_no_downtime);
    let restart =
        |number| PlannedStep::action(&format!("restart-{number}"), Action::RestartWorkloads).expecting(expect.clone());
    let steps = (1..=if is_promised { RESTARTS } else { 1 }).map(restart).collect();
    vec![Probe::chained("restart", "restart", target, survey, steps)]
}
