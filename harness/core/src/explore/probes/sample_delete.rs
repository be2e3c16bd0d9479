//! Deletes the sample, and expects it, its children and its finalizers to go. A PVC that stays is minor.

use super::sample::rate_later;
use crate::chart::Operation;
use crate::explore::probe::{Packing, Probe, ProbeKind};
use crate::explore::survey::{Survey, Surveyed};
use crate::explore::target::{PlannedStep, Target};
use crate::results::Family;

pub const KIND: ProbeKind =
    ProbeKind { name: "sample-NAME-delete", family: Family::Samples, file: file!(), plan, unneeded: None };

fn plan(target: &Target, survey: &Survey) -> Vec<Probe> {
    let (Some(sample), Surveyed::Creation(place)) = (survey.created(target), survey.of) else { return Vec::new() };
    let (name, title) = (format!("sample-{}-delete", sample.name), format!("deleting the sample {}", sample.name));
    let probe = Probe::in_samples_life(&name, &title, survey, PlannedStep::of("delete", Operation::Uninstall, sample));
    vec![Probe { packing: Packing::Alone, surveys: Some(Surveyed::Deletion(place)), rate: rate_later, ..probe }]
}
