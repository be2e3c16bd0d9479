//! Installs each `ci/*-values.yaml`, unless you give `-f`.

use std::time::Duration;

use crate::class::Class;
use crate::explore::probe::{Probe, ProbeKind};
use crate::explore::rating::{Failed, Rating, Sign};
use crate::explore::scheduler::Urgency;
use crate::explore::survey::{Survey, Surveyed};
use crate::explore::target::{PlannedStep, Target};
use crate::results::{Family, Impact};

pub const KIND: ProbeKind =
    ProbeKind { name: "values-NAME", family: Family::CiFiles, file: file!(), plan, unneeded: None };

/// So many are tried before the long shots.
const MOST: usize = 4;

fn plan(target: &Target, survey: &Survey) -> Vec<Probe> {
    let Some(software) = target.chart() else { return Vec::new() };
    let mut probes = Vec::new();
    for file in &software.ci_files {
        let name = file.probe_name();
        let steps = vec![PlannedStep::install(&file.rendered.release)];
        probes.push(Probe {
            obstacle: software.obstacle_to(&file.rendered.objects, &file.text),
            urgency: if probes.len() < MOST { Urgency::Usual } else { Urgency::LongShot },
            // It may install far more than the baseline did.
            slack: Duration::from_secs(120),
            rate,
            surveys: Some(Surveyed::OtherValues),
            ..Probe::new(&name, &format!("with ci/{}", file.name()), survey, Vec::new(), steps)
        });
    }
    probes
}

fn rate(failed: &Failed) -> Rating {
    match failed.class {
        _ if failed.may_lack() => failed.lacking(),
        // A chart often offers a port that only some configurations listen on.
        Class::ServiceUnreachable if failed.flaw.sign == Sign::Warning => failed.flaw(Impact::Minor),
        _ => failed.by_class(),
    }
}
