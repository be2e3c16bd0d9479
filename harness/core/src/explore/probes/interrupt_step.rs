//! Cancels a step halfway, and runs it again. A failure is minor, as nobody has said that the step can be run twice.

use crate::class::Class;
use crate::evidence::ApiCall;
use crate::explore::probe::{Probe, ProbeKind, RecoveryTest};
use crate::explore::rating::{Failed, Rating};
use crate::explore::survey::Survey;
use crate::explore::target::Target;
use crate::results::{Family, Impact};
use crate::suite::{FaultKind, InterruptStep};

pub const KIND: ProbeKind =
    ProbeKind { name: "interrupt-step", family: Family::Faults, file: file!(), plan, unneeded: None };

fn plan(_: &Target, survey: &Survey) -> Vec<Probe> {
    let is_write = |call: &&ApiCall| ["create", "update", "patch"].contains(&call.verb.as_str());
    let mut writes = survey.calling_steps().map(|(step, client)| (step, client.calls.iter().filter(is_write).count()));
    let Some((step, writes)) = writes.find(|(_, writes)| *writes > 1) else { return Vec::new() };
    let kind =
        FaultKind::InterruptStep(InterruptStep { after_writes: Some(writes as u32 / 2), ..InterruptStep::default() });
    let probe = Probe::faulted("interrupt-step", &format!("\"{step}\" cancelled halfway, and run again"), survey, kind);
    vec![Probe { recovery: RecoveryTest::Never, rate, ..probe.during(&[step]) }]
}

fn rate(failed: &Failed) -> Rating {
    match failed.class {
        Class::ReleaseConflict => Rating::limit("stock Helm leaves the release pending"),
        _ => failed.flaw(Impact::Minor),
    }
}
