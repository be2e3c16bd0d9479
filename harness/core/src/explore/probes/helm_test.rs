//! Runs the chart's own tests.

use std::time::Duration;

use crate::chart::Operation;
use crate::explore::probe::{Probe, ProbeKind};
use crate::explore::rating::Failed;
use crate::explore::survey::Survey;
use crate::explore::target::{PlannedStep, Target};
use crate::results::Family;

pub const KIND: ProbeKind =
    ProbeKind { name: "helm-test", family: Family::LifeCycle, file: file!(), plan, unneeded: None };

fn plan(target: &Target, survey: &Survey) -> Vec<Probe> {
    let Some(software) = target.chart() else { return Vec::new() };
    let steps = vec![PlannedStep::of("test", Operation::Test, &software.current.release)];
    let rate = |failed: &Failed| if failed.may_lack() { failed.lacking() } else { failed.by_class() };
    let probe = Probe::chained("helm-test", "the chart's own tests", target, survey, steps);
    Vec::from_iter((!software.current.tests.is_empty()).then_some(Probe {
        slack: Duration::from_secs(120),
        rate,
        ..probe
    }))
}
