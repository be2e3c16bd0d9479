//! Installs a second release beside the first, under another name. A clash is minor, as some software is meant to run
//! once. Charts with CRDs, ports on a node or a `fullnameOverride` are left out.

use crate::chart::{Operation, Release, objects};
use crate::evidence::Object;
use crate::explore::probe::{Probe, ProbeKind};
use crate::explore::rating::{Failed, Rating, Sign};
use crate::explore::scheduler::Urgency;
use crate::explore::survey::Survey;
use crate::explore::target::{PlannedStep, Target};
use crate::results::{Family, Impact};

pub const KIND: ProbeKind =
    ProbeKind { name: "second-release", family: Family::LifeCycle, file: file!(), plan, unneeded: None };

fn plan(target: &Target, survey: &Survey) -> Vec<Probe> {
    let Some(software) = target.chart() else { return Vec::new() };
    let is_one_of_a_kind = |object: &Object| {
        object.is("apiextensions.k8s.io", "CustomResourceDefinition") || objects::takes_a_node_port(object)
    };
    let has_a_fixed_name = software.values["fullnameOverride"].as_str().is_some_and(|name| !name.is_empty());
    if has_a_fixed_name || software.current.objects.iter().any(is_one_of_a_kind) {
        return Vec::new();
    }
    let second = Release { name: "second".into(), ..software.current.release.clone() };
    let steps = vec![PlannedStep::of("install-second", Operation::Install, &second)];
    let probe = Probe::new("second-release", "a second release", survey, survey.trial.steps.clone(), steps);
    vec![Probe { urgency: Urgency::LongShot, rate, ..probe }]
}

fn rate(failed: &Failed) -> Rating {
    match failed.flaw.sign {
        // The second release has the first one's warnings under other names.
        Sign::Warning => Rating::Sound("passes".into()),
        _ if failed.may_lack() => failed.lacking(),
        _ => failed.refusal().unwrap_or_else(|| failed.flaw(Impact::Minor)),
    }
}
