//! Installs each `ci/*-values.yaml`, unless you give `-f`. Where they can, they are installed side by side.

use std::time::Duration;

use crate::chart::{Software, objects};
use crate::class::Class;
use crate::evidence::Object;
use crate::explore::probe::{Packing, Probe, ProbeKind};
use crate::explore::rating::{Failed, Rating, Sign};
use crate::explore::scheduler::Urgency;
use crate::explore::side_by_side;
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
    for (file, packing) in software.ci_files.iter().zip(packings("ci-files", software)) {
        let name = file.probe_name();
        let steps = vec![PlannedStep::install(&file.rendered.release)];
        let is_alone = packing == Packing::Alone;
        probes.push(Probe {
            packing,
            new_images: software.new_images(&file.rendered.objects),
            obstacle: software.obstacle_to(&file.rendered.objects, &file.text),
            urgency: if probes.len() < MOST || !is_alone { Urgency::Usual } else { Urgency::LongShot },
            // It may install far more than the baseline did.
            slack: Duration::from_secs(120),
            rate,
            surveys: is_alone.then_some(Surveyed::OtherValues),
            ..Probe::new(&name, &format!("with ci/{}", file.name()), survey, Vec::new(), steps)
        });
    }
    probes
}

/// That of each file, in their order. One is installed alone if it has an image to wait for, or gives faults something
/// new to hit, as those are planned from its own attempt.
pub fn packings(name: &str, software: &Software) -> Vec<Packing> {
    let may_call_for_faults = |object: &&Object| {
        objects::is_load_balancer(object) || objects::is_workload(object) || object.kind().ends_with("RoleBinding")
    };
    let count = |all: &[Object]| all.iter().filter(may_call_for_faults).count();
    let fits = |rendered: &&[Object]| {
        count(rendered) <= count(&software.current.objects)
            && software.new_images(rendered).is_empty()
            && side_by_side::fits(rendered, software)
    };
    let fitting: Vec<_> = software.ci_files.iter().map(|file| Some(&file.rendered.objects[..]).filter(fits)).collect();
    let shared = side_by_side::packing(name, fitting.iter().flatten().copied());
    fitting.iter().map(|rendered| if rendered.is_some() { shared.clone() } else { Packing::Alone }).collect()
}

fn rate(failed: &Failed) -> Rating {
    match failed.class {
        _ if failed.may_lack() => failed.lacking(),
        // A chart often offers a port that only some configurations listen on.
        Class::ServiceUnreachable if failed.flaw.sign == Sign::Warning => failed.flaw(Impact::Minor),
        _ => failed.by_class(),
    }
}
