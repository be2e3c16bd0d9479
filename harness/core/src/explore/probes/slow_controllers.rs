//! Pauses Kubernetes' own controllers for 10 s.

use crate::explore::probe::{PAUSE, Probe, ProbeKind};
use crate::explore::survey::Survey;
use crate::explore::target::Target;
use crate::results::Family;
use crate::suite::{FaultKind, SlowControllers};

pub const KIND: ProbeKind =
    ProbeKind { name: "slow-controllers", family: Family::Faults, file: file!(), plan, unneeded: None };

fn plan(_: &Target, survey: &Survey) -> Vec<Probe> {
    let kind = FaultKind::SlowControllers(SlowControllers {});
    let probe = Probe::mild("slow-controllers", "controllers paused for 10s", survey, kind).lasting(PAUSE);
    Vec::from_iter(survey.has_pods().then_some(probe))
}
