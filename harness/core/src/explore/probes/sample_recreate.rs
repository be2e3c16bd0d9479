//! Deletes the sample and creates it again at once, and expects it to get its children and its status again.

use super::sample::rate_later;
use crate::chart::Operation;
use crate::explore::probe::{Probe, ProbeKind};
use crate::explore::survey::Survey;
use crate::explore::target::{PlannedStep, Target};
use crate::results::Family;

pub const KIND: ProbeKind =
    ProbeKind { name: "sample-NAME-recreate", family: Family::Samples, file: file!(), plan, unneeded: None };

fn plan(target: &Target, survey: &Survey) -> Vec<Probe> {
    let Some(sample) = survey.created(target) else { return Vec::new() };
    let name = format!("sample-{}-recreate", sample.name);
    let title = format!("deleting the sample {}, and creating it again at once", sample.name);
    let probe = Probe::in_samples_life(&name, &title, survey, PlannedStep::of("recreate", Operation::Replace, sample));
    vec![Probe { rate: rate_later, ..probe }]
}
