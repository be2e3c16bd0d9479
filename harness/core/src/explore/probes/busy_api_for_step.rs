//! Does the same to one step. It is a limit if stock Helm or kubectl fails, and a retry would mend it.

use super::busy_api_for_pods::{ERRORS, SETBACK};
use crate::chart::Operation;
use crate::class::Class;
use crate::evidence::Failure;
use crate::explore::probe::{Probe, ProbeKind, RecoveryTest, Size};
use crate::explore::rating::{Failed, Rating};
use crate::explore::scheduler::Urgency;
use crate::explore::survey::Survey;
use crate::explore::target::{PlannedStep, Target};
use crate::results::{Family, Impact, Recovery};
use crate::suite::{BusyApiServer, Clients, FaultKind};

pub const KIND: ProbeKind =
    ProbeKind { name: "busy-api-for-step-NAME", family: Family::Faults, file: file!(), plan, unneeded: None };

fn plan(target: &Target, survey: &Survey) -> Vec<Probe> {
    // A chart's can seldom show more than that Helm and kubectl do not retry, and so do not wait either.
    let (urgency, size) = match target.software {
        Some(_) => (Urgency::LongShot, Size { weight: 0.0, ..ERRORS }),
        None => (Urgency::Usual, ERRORS),
    };
    let probe = |step: &str| {
        let kind = FaultKind::BusyApiServer(BusyApiServer { clients: Clients::Steps, ..BusyApiServer::default() });
        let probe =
            Probe::faulted(&format!("busy-api-for-step-{step}"), &format!("API, from \"{step}\""), survey, kind);
        Probe { urgency, recovery: RecoveryTest::Always, rate, ..probe.sized(size) }
    };
    // One step at a time, since the first to fail would hide the others.
    let mut probes: Vec<_> = survey.calling_steps().map(|(step, _)| probe(step).during(&[step])).collect();
    if let Some(software) = &target.software {
        let upgrade = PlannedStep::of("upgrade", Operation::Upgrade, &software.current.release);
        probes.push(probe("upgrade").during_added(upgrade).after("same-again"));
    }
    probes
}

fn rate(failed: &Failed) -> Rating {
    let has_recovered = failed.result.recovery.is_some_and(|recovery| recovery != Recovery::Never);
    let program = failed.facts.failed_agent.split('/').next().unwrap_or_default();
    let stock_tool = ["Helm", "kubectl"].into_iter().find(|tool| program.eq_ignore_ascii_case(tool));
    let limit = match stock_tool.filter(|_| failed.evidence.failure == Some(Failure::Step)) {
        Some(tool) if has_recovered => Some(Rating::limit(&format!("stock {tool} does not retry"))),
        Some("Helm") if failed.result.retry_class == Some(Class::ReleaseConflict) => {
            Some(Rating::limit("stock Helm leaves the release pending"))
        }
        _ => failed.outlasted(SETBACK).filter(|_| has_recovered),
    };
    limit.unwrap_or_else(|| failed.by_recovery(Impact::Install))
}
