//! Installs again after an uninstall.

use crate::chart::Operation;
use crate::explore::probe::{Probe, ProbeKind};
use crate::explore::survey::Survey;
use crate::explore::target::{PlannedStep, Target};
use crate::results::Family;

pub const KIND: ProbeKind =
    ProbeKind { name: "reinstall", family: Family::LifeCycle, file: file!(), plan, unneeded: None };

fn plan(target: &Target, survey: &Survey) -> Vec<Probe> {
    let Some(software) = &target.software else { return Vec::new() };
    let release = &software.current.release;
    let steps = vec![PlannedStep::of("reinstall", Operation::Install, release)];
    let mut probe = Probe::chained("reinstall", "reinstall", target, survey, steps);
    probe.scene.push(PlannedStep::of("uninstall", Operation::Uninstall, release));
    vec![probe.after("uninstall")]
}
