//! Answers each of the operator's updates with a conflict, once, while it creates or deletes the sample.

use super::api_calls::{distinct, one_error};
use crate::explore::probe::{Probe, ProbeKind};
use crate::explore::rating::Failed;
use crate::explore::survey::Survey;
use crate::explore::target::Target;
use crate::results::{Family, Impact};
use crate::suite::{BusyApiServer, BusyMode, FaultKind};

pub const KIND: ProbeKind =
    ProbeKind { name: "sample-NAME-conflicts", family: Family::Samples, file: file!(), plan, unneeded: None };

const CURE: &str =
    "on a conflict, read the object again and retry, or return the error so that the resource is queued again.";

fn plan(target: &Target, survey: &Survey) -> Vec<Probe> {
    let Some(work) = survey.work_name(target) else { return Vec::new() };
    let row = (format!("sample-{work}-conflicts"), format!("write conflicts, {}", survey.title));
    let mut probes = Vec::new();
    for (workload, traffic) in survey.operators() {
        let updates = traffic
            .writes
            .iter()
            .map(|write| &write.call)
            .filter(|call| ["update", "patch"].contains(&call.verb.as_str()));
        for call in distinct(updates, &workload.name) {
            let Some(busy) = one_error(&workload.path(), &call) else { continue };
            let kind = FaultKind::BusyApiServer(BusyApiServer { mode: BusyMode::Conflict, ..busy });
            let title = format!("a conflict on {} {}", call.verb, call.path);
            let rate = |failed: &Failed| failed.flaw_of_this_fault(Impact::Install, CURE);
            probes.push(Probe { rate, ..Probe::one_of_many(&row, &call.name(), &title, survey, kind) });
        }
    }
    probes
}
