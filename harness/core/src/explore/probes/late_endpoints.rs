//! Makes each Service's endpoints 3 s late.

use crate::explore::probe::{LAG, Probe, ProbeKind};
use crate::explore::survey::Survey;
use crate::explore::target::Target;
use crate::health::service;
use crate::results::Family;
use crate::suite::{FaultKind, LateEndpoints};

pub const KIND: ProbeKind =
    ProbeKind { name: "late-endpoints", family: Family::Faults, file: file!(), plan, unneeded: None };

fn plan(_: &Target, survey: &Survey) -> Vec<Probe> {
    let has_endpoints = survey.touched("", "Service").any(|seen| {
        !service::is_headless(&seen.object) && survey.pods().any(|pod| service::selects(&seen.object, pod))
    });
    let kind = FaultKind::LateEndpoints(LateEndpoints { delay: LAG, services: Vec::new() });
    Vec::from_iter(has_endpoints.then(|| Probe::mild("late-endpoints", "endpoints 3s late", survey, kind)))
}
