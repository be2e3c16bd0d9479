//! Uninstalls with the sample still there. If that hangs it is minor, as the user has kept the resource.

use crate::chart::Operation;
use crate::explore::probe::{Probe, ProbeKind};
use crate::explore::rating::Failed;
use crate::explore::scheduler::Urgency;
use crate::explore::survey::Survey;
use crate::explore::target::{PlannedStep, Target};
use crate::results::{Family, Impact};

pub const KIND: ProbeKind =
    ProbeKind { name: "sample-NAME-uninstall", family: Family::Samples, file: file!(), plan, unneeded: None };

const CURE: &str = "tell users to delete their custom resources before they uninstall, or keep the CRDs out of the \
    uninstall, so that nothing waits for a finalizer whose operator is gone.";

fn plan(target: &Target, survey: &Survey) -> Vec<Probe> {
    let (Some(sample), Some(software)) = (survey.created(target), &target.software) else { return Vec::new() };
    let name = format!("sample-{}-uninstall", sample.name);
    let title = format!("uninstalling with the sample {} still there", sample.name);
    let steps = vec![PlannedStep::of("uninstall", Operation::Uninstall, &software.current.release)];
    let rate = |failed: &Failed| failed.flaw_with_cure(Impact::Minor, CURE);
    let probe = Probe::chained(&name, &title, target, survey, steps);
    vec![Probe { nodes: survey.trial.nodes, urgency: Urgency::Usual, rate, ..probe }]
}
