//! Kills the operator after each write that it makes to create the sample, and to delete it. The write is stored and
//! the operator never hears so. It must still get to where it did undisturbed, with no child too many.
//!
//! One attempt holds many such kills, one after another: each finds the cluster as it would have alone, and the operator
//! forgets all it knew in any case.

use std::time::Duration;

use super::api_calls::{glob, lasting};
use crate::evidence::{ApiCall, ApiWrite, ObjectRef};
use crate::explore::probe::{Probe, ProbeKind};
use crate::explore::rating::Failed;
use crate::explore::survey::Survey;
use crate::explore::target::Target;
use crate::results::{Family, Impact};
use crate::suite::{FaultKind, KillPod, Pattern};

pub const KIND: ProbeKind =
    ProbeKind { name: "crash-NAME", family: Family::Crashes, file: file!(), plan, unneeded: None };

/// Of the changes to one object, the later ones only repeat the first.
const MOST_CHANGES: usize = 3;
const TO_RESTART: Duration = Duration::from_secs(5);
const CURE: &str = "let each reconcile check every child, and take no earlier write as proof that a later one was made. \
    Give children fixed names, and set a status or remove a finalizer only after the work that it stands for.";

fn plan(target: &Target, survey: &Survey) -> Vec<Probe> {
    let Some(work) = survey.work_name(target) else { return Vec::new() };
    let row = (format!("crash-{work}"), format!("the operator killed after each write, {}", survey.title));
    let mut probes = Vec::new();
    for (workload, traffic) in survey.operators() {
        let mut made: Vec<ApiCall> = Vec::new();
        for write in &traffic.writes {
            let call = lasting(&write.call, &workload.name);
            made.push(call.clone());
            let number = made.iter().filter(|earlier| **earlier == call).count();
            let is_worth_it = number <= MOST_CHANGES || ["create", "delete"].contains(&call.verb.as_str());
            let Some(kill) = kill(&workload, &call, number).filter(|_| is_worth_it) else { continue };
            let (name, title) = (format!("{}-{number}", call.name()), title(&workload, write));
            probes.push(Probe {
                adds: TO_RESTART,
                rate: |failed: &Failed| failed.flaw_of_this_fault(Impact::Install, CURE),
                ..Probe::one_of_many(&row, &name, &title, survey, FaultKind::KillPod(kill))
            });
        }
    }
    probes
}

fn kill(workload: &ObjectRef, call: &ApiCall, number: usize) -> Option<KillPod> {
    Some(KillPod {
        workloads: vec![Pattern::escape(&workload.path()).parse().ok()?],
        after_writes: Some(number as u32),
        verbs: vec![serde_json::from_value(call.verb.as_str().into()).ok()?],
        paths: vec![glob(&call.path)?],
        ..KillPod::default()
    })
}

/// `ledger-operator killed after its create of configmaps/main`
fn title(workload: &ObjectRef, ApiWrite { call, name }: &ApiWrite) -> String {
    let object = if call.verb == "create" { format!("{}/{name}", call.object()) } else { call.object().into() };
    format!("{} killed after its {} of {object}", workload.name, call.verb)
}
