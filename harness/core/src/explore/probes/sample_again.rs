//! Applies the sample a second time, and expects its children to stay as they are.

use super::sample::rate_later;
use crate::chart::Operation;
use crate::explore::probe::{Probe, ProbeKind};
use crate::explore::survey::Survey;
use crate::explore::target::{PlannedStep, Target};
use crate::results::Family;

pub const KIND: ProbeKind =
    ProbeKind { name: "sample-NAME-again", family: Family::Samples, file: file!(), plan, unneeded: None };

fn plan(target: &Target, survey: &Survey) -> Vec<Probe> {
    let Some(sample) = survey.created(target) else { return Vec::new() };
    let (name, title) = (format!("sample-{}-again", sample.name), format!("applying the sample {} again", sample.name));
    let step = PlannedStep::of("apply-again", Operation::Upgrade, sample);
    vec![Probe { rate: rate_later, ..Probe::in_samples_life(&name, &title, survey, step) }]
}
