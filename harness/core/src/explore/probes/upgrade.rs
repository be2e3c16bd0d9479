//! With `--from`, upgrades that release, and watches for downtime and lost PVCs.

use std::time::Duration;

use crate::chart::{Operation, Software};
use crate::explore::probe::{Probe, ProbeKind};
use crate::explore::survey::Survey;
use crate::explore::target::{PlannedStep, Target};
use crate::results::Family;

pub const KIND: ProbeKind =
    ProbeKind { name: "upgrade", family: Family::LifeCycle, file: file!(), plan, unneeded: None };

/// The baseline did not need the earlier release's images.
pub const PULLS: Duration = Duration::from_secs(120);

fn plan(target: &Target, survey: &Survey) -> Vec<Probe> {
    let Some(Software { current, earlier: Some(earlier), .. }) = &target.software else { return Vec::new() };
    let scene = vec![PlannedStep::of("install-earlier", Operation::Install, &earlier.release)];
    let steps =
        vec![PlannedStep::of("upgrade", Operation::Upgrade, &current.release).expecting(survey.goes_unnoticed())];
    vec![Probe {
        scene,
        slack: PULLS,
        ..Probe::chained("upgrade", "upgrade from the earlier release", target, survey, steps)
    }]
}
