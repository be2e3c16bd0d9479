//! Rolls an upgrade back.

use super::upgrade::PULLS;
use crate::chart::Operation;
use crate::explore::probe::{Probe, ProbeKind};
use crate::explore::survey::Survey;
use crate::explore::target::{PlannedStep, Target};
use crate::results::Family;

pub const KIND: ProbeKind =
    ProbeKind { name: "rollback", family: Family::LifeCycle, file: file!(), plan, unneeded: None };

fn plan(target: &Target, survey: &Survey) -> Vec<Probe> {
    let Some(software) = target.chart() else { return Vec::new() };
    let release = &software.current.release;
    let steps = vec![PlannedStep::of("rollback", Operation::Rollback, release)];
    let mut probe = Probe::chained("rollback", "rollback", target, survey, steps);
    if let Some(earlier) = &software.earlier {
        probe.scene = vec![PlannedStep::of("install-earlier", Operation::Install, &earlier.release)];
        probe.slack = PULLS;
    }
    probe.scene.push(PlannedStep::of("upgrade", Operation::Upgrade, release));
    vec![probe.after(if software.earlier.is_some() { "upgrade" } else { "same-again" })]
}
