//! Restarts the operator, and expects the sample's children to stay as they are.

use super::sample::rate_later;
use crate::chart::word;
use crate::evidence::ObjectRef;
use crate::explore::probe::{Probe, ProbeKind};
use crate::explore::survey::Survey;
use crate::explore::target::Target;
use crate::results::Family;
use crate::suite::Step;

pub const KIND: ProbeKind =
    ProbeKind { name: "sample-NAME-restart", family: Family::Samples, file: file!(), plan, unneeded: None };

fn plan(target: &Target, survey: &Survey) -> Vec<Probe> {
    let Some(sample) = survey.created(target) else { return Vec::new() };
    let restart = |ObjectRef { kind, namespace, name }: ObjectRef| {
        let workload = format!("--namespace {} {}", word(&namespace), word(&format!("{}/{name}", kind.to_lowercase())));
        format!("kubectl rollout restart {workload}\nkubectl rollout status {workload} --timeout 2m")
    };
    let script: Vec<_> = survey.operators().into_iter().map(|(workload, _)| restart(workload)).collect();
    let (name, title) =
        (format!("sample-{}-restart", sample.name), format!("restarting the operator of {}", sample.name));
    let probe = Probe::in_samples_life(&name, &title, survey, Step::new("restart-operator", &script.join("\n")).into());
    Vec::from_iter((!script.is_empty()).then_some(Probe { rate: rate_later, ..probe }))
}
