//! Uninstalls, and looks for leftovers, which are minor.

use crate::chart::Operation;
use crate::explore::probe::{Probe, ProbeKind};
use crate::explore::survey::Survey;
use crate::explore::target::{PlannedStep, Target};
use crate::results::Family;
use crate::suite::Expect;

pub const KIND: ProbeKind =
    ProbeKind { name: "uninstall", family: Family::LifeCycle, file: file!(), plan, unneeded: None };

fn plan(target: &Target, survey: &Survey) -> Vec<Probe> {
    let Some(software) = &target.software else { return Vec::new() };
    let uninstall = PlannedStep::of("uninstall", Operation::Uninstall, &software.current.release);
    let steps = vec![uninstall.expecting(Expect { no_leftovers: true, ..Expect::default() })];
    vec![Probe::chained("uninstall", "uninstall", target, survey, steps)]
}
