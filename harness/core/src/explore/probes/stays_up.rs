//! Watches the plain install for a minute, in which it must stay healthy.

use std::time::Duration;

use crate::explore::probe::{Probe, ProbeKind};
use crate::explore::rating::{Failed, Sign};
use crate::explore::survey::Survey;
use crate::explore::target::Target;
use crate::results::{Family, Impact};

pub const KIND: ProbeKind =
    ProbeKind { name: "stays-up", family: Family::LifeCycle, file: file!(), plan, unneeded: None };

const WATCH: Duration = Duration::from_secs(60);

fn plan(target: &Target, survey: &Survey) -> Vec<Probe> {
    let probe = Probe::new("stays-up", "a minute after the install", survey, Vec::new(), survey.trial.steps.clone());
    let rate = |failed: &Failed| {
        if failed.flaw.sign == Sign::Warning { failed.by_class() } else { failed.flaw(Impact::Outage) }
    };
    let probe = Probe { watch: Some(WATCH), adds: WATCH, rate, ..probe };
    Vec::from_iter((target.software.is_some() && survey.has_pods()).then_some(probe))
}
