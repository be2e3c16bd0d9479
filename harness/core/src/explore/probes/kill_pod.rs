//! Kills a workload's pod as it starts.

use crate::explore::probe::{Probe, ProbeKind};
use crate::explore::survey::Survey;
use crate::explore::target::Target;
use crate::results::Family;
use crate::suite::{FaultKind, KillPod, Pattern};

pub const KIND: ProbeKind = ProbeKind { name: "kill-pod", family: Family::Faults, file: file!(), plan, unneeded: None };

fn plan(_: &Target, survey: &Survey) -> Vec<Probe> {
    let names = survey.workloads().map(|workload| Pattern::escape(&workload.reference().path()));
    let workloads: Vec<_> = names.filter_map(|name| name.parse().ok()).collect();
    if workloads.is_empty() {
        return Vec::new();
    }
    let kind = FaultKind::KillPod(KillPod { workloads, ..KillPod::default() });
    vec![Probe::mild("kill-pod", "a pod killed as it starts", survey, kind)]
}
