//! Makes each CRD 3 s late.

use crate::explore::probe::{LAG, Probe, ProbeKind};
use crate::explore::survey::Survey;
use crate::explore::target::Target;
use crate::results::Family;
use crate::suite::{FaultKind, LateCrd};

pub const KIND: ProbeKind = ProbeKind { name: "late-crd", family: Family::Faults, file: file!(), plan, unneeded: None };

fn plan(_: &Target, survey: &Survey) -> Vec<Probe> {
    let probe = Probe::mild("late-crd", "CRDs 3s late", survey, FaultKind::LateCrd(LateCrd { delay: LAG }));
    Vec::from_iter(survey.touched("apiextensions.k8s.io", "CustomResourceDefinition").next().map(|_| probe))
}
