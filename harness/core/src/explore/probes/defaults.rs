//! Lists what the health check of the plain install warned of.

use crate::explore::probe::{Probe, ProbeKind};
use crate::explore::survey::Survey;
use crate::explore::target::Target;
use crate::results::{Family, Impact};

pub const KIND: ProbeKind =
    ProbeKind { name: "defaults", family: Family::LifeCycle, file: file!(), plan, unneeded: None };

fn plan(target: &Target, survey: &Survey) -> Vec<Probe> {
    let has_warnings = target.software.is_some() && !survey.result.warnings.is_empty();
    let probe = Probe::new("defaults", "install", survey, Vec::new(), Vec::new());
    Vec::from_iter(has_warnings.then_some(Probe { rate: |failed| failed.flaw(Impact::Minor), ..probe }))
}
