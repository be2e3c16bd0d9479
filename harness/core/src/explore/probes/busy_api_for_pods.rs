//! Answers the pods' API calls with errors for 20 s.

use std::time::Duration;

use crate::explore::probe::{Probe, ProbeKind, RecoveryTest, Size};
use crate::explore::rating::{Failed, Rating, stated_timeouts};
use crate::explore::scheduler::Urgency;
use crate::explore::survey::Survey;
use crate::explore::target::Target;
use crate::key::Key;
use crate::results::{Family, Impact, Recovery};
use crate::suite::{BusyApiServer, Clients, FaultKind, Step};

pub const KIND: ProbeKind = ProbeKind {
    name: "busy-api-for-pods",
    family: Family::Faults,
    file: file!(),
    plan,
    unneeded: Some("no pod calls the API"),
};

/// The low end is so short that only the request that begins it fails.
pub const ERRORS: Size = Size { key: Key::For, low: 0.001, high: 20.0, weight: 1.0 };
/// A pod that crashes on those errors is back within this many seconds, its back-off included.
pub const SETBACK: f64 = 3.0 * ERRORS.high;

fn plan(target: &Target, survey: &Survey) -> Vec<Probe> {
    let kind = FaultKind::BusyApiServer(BusyApiServer { clients: Clients::Pods, ..BusyApiServer::default() });
    let probe = Probe::faulted("busy-api-for-pods", "API, from pods", survey, kind).sized(ERRORS);
    // Under a short timeout, only recovery can tell a pod that was late from one that gave up.
    let suite = &target.suite;
    let of_step = |step: &Step| stated_timeouts(&step.run, suite).into_iter().chain([step.timeout.as_secs_f64()]);
    let mut stated = suite.steps.iter().flat_map(of_step).chain([suite.healthy.within.as_secs_f64()]);
    let recovery = if stated.any(|seconds| seconds <= SETBACK) { RecoveryTest::Always } else { probe.recovery };
    let probe =
        Probe { urgency: Urgency::Likely, slack: Duration::from_secs_f64(SETBACK / 2.0), recovery, rate, ..probe };
    Vec::from_iter(survey.api_clients().next().map(|_| probe))
}

fn rate(failed: &Failed) -> Rating {
    let limit = failed.outlasted(SETBACK).filter(|_| failed.result.recovery == Some(Recovery::ByItself));
    limit.unwrap_or_else(|| failed.by_recovery(Impact::Install))
}
