//! Installs into another namespace than `default`, unless you name one.
//!
//! A `default` that is written into a binding or a Service's address shows nowhere else.

use crate::chart::Release;
use crate::explore::probe::{Probe, ProbeKind};
use crate::explore::rating::{Failed, Rating, Sign};
use crate::explore::survey::Survey;
use crate::explore::target::{PlannedStep, Target};
use crate::results::Family;

pub const KIND: ProbeKind =
    ProbeKind { name: "other-namespace", family: Family::LifeCycle, file: file!(), plan, unneeded: None };

fn plan(target: &Target, survey: &Survey) -> Vec<Probe> {
    let release = target.chart().map(|software| &software.current.release);
    let Some(release) = release.filter(|release| release.namespace.is_none()) else { return Vec::new() };
    let steps = vec![PlannedStep::install(&Release { namespace: Some("elsewhere".into()), ..release.clone() })];
    vec![Probe {
        rate,
        ..Probe::new("other-namespace", "install with --namespace elsewhere", survey, Vec::new(), steps)
    }]
}

fn rate(failed: &Failed) -> Rating {
    match failed.by_class() {
        // What the baseline warns of has another name here, and is no news.
        Rating::Flaw(flaw)
            if failed.baseline.result.warnings.iter().any(|old| old.class == failed.class)
                && flaw.sign == Sign::Warning =>
        {
            Rating::Sound("passes".into())
        }
        rating => failed.refusal().unwrap_or(rating),
    }
}
