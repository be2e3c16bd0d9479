//! Installs each `ci/*-values.yaml`, unless you give `-f`. Where they can, they are installed side by side.

use std::time::Duration;

use crate::chart::{CiFile, Software, objects};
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
    for file in &software.ci_files {
        let name = file.probe_name();
        let steps = vec![PlannedStep::install(&file.rendered.release)];
        let packing = packing("ci-files", file, software);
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

/// A file is installed alone if it has an image to wait for, or gives faults something new to hit, as those are planned
/// from its own attempt.
pub fn packing(name: &str, file: &CiFile, software: &Software) -> Packing {
    let may_call_for_faults = |object: &&Object| {
        objects::is_load_balancer(object) || objects::is_workload(object) || object.kind().ends_with("RoleBinding")
    };
    let count = |all: &[Object]| all.iter().filter(may_call_for_faults).count();
    let fits = |rendered: &[Object]| {
        count(rendered) <= count(&software.current.objects)
            && software.new_images(rendered).is_empty()
            && side_by_side::fits(rendered, software)
    };
    let all = software.ci_files.iter().map(|file| &file.rendered.objects[..]);
    if fits(&file.rendered.objects) {
        side_by_side::packing(name, all.filter(|other| fits(other)))
    } else {
        Packing::Alone
    }
}

fn rate(failed: &Failed) -> Rating {
    match failed.class {
        _ if failed.may_lack() => failed.lacking(),
        // A chart often offers a port that only some configurations listen on.
        Class::ServiceUnreachable if failed.flaw.sign == Sign::Warning => failed.flaw(Impact::Minor),
        _ => failed.by_class(),
    }
}
