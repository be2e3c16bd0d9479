//! Installs a second time, and expects no change. A change of labels or annotations alone is minor.

use crate::chart::Operation;
use crate::class::Class;
use crate::explore::probe::{Probe, ProbeKind};
use crate::explore::rating::{Failed, Rating};
use crate::explore::survey::Survey;
use crate::explore::target::{PlannedStep, Target};
use crate::results::{Family, Impact};
use crate::suite::Expect;

pub const KIND: ProbeKind =
    ProbeKind { name: "same-again", family: Family::LifeCycle, file: file!(), plan, unneeded: None };

fn plan(target: &Target, survey: &Survey) -> Vec<Probe> {
    let Some(software) = &target.software else { return Vec::new() };
    let again = PlannedStep::of("upgrade", Operation::Upgrade, &software.current.release);
    let steps = vec![again.expecting(Expect { no_changes: true, ..Expect::default() })];
    vec![Probe { rate, ..Probe::chained("same-again", "the same install again", target, survey, steps) }]
}

pub fn rate(failed: &Failed) -> Rating {
    let began = failed.evidence.steps.last().map(|step| step.started_at);
    let mut versions =
        failed.evidence.objects.iter().filter(|seen| Some(seen.object.reference()) == failed.flaw.object);
    let is_only_relabelled =
        versions.all(|seen| [seen.changed_at, seen.created_at, seen.deleted_at].iter().all(|at| *at < began));
    if failed.class == Class::NotIdempotent && is_only_relabelled {
        failed.flaw(Impact::Minor)
    } else {
        failed.by_class()
    }
}
