//! Keeps the operator's watches 3 s behind while it creates or deletes the sample.

use crate::explore::probe::{LAG, Probe, ProbeKind, RecoveryTest, TO_RECONCILE};
use crate::explore::rating::Failed;
use crate::explore::survey::Survey;
use crate::explore::target::Target;
use crate::results::{Family, Impact};
use crate::suite::{BusyApiServer, BusyMode, Clients, FaultKind};

pub const KIND: ProbeKind =
    ProbeKind { name: "sample-NAME-stale-watch", family: Family::Samples, file: file!(), plan, unneeded: None };

const CURE: &str = "do not trust the cache to show a write at once: give children fixed names, and take AlreadyExists \
    and a conflict as a reason to look again.";

fn plan(target: &Target, survey: &Survey) -> Vec<Probe> {
    let Some(work) = survey.work_name(target).filter(|_| survey.pods_call("watch")) else { return Vec::new() };
    let busy =
        BusyApiServer { clients: Clients::Pods, mode: BusyMode::Stale, latency: Some(LAG), ..BusyApiServer::default() };
    let name = format!("sample-{work}-stale-watch");
    let probe = Probe::faulted(&name, "watches 3s behind", survey, FaultKind::BusyApiServer(busy));
    let rate = |failed: &Failed| failed.flaw_of_this_fault(Impact::Install, CURE);
    vec![Probe { adds: LAG * 3, patience: Some(TO_RECONCILE), recovery: RecoveryTest::Never, rate, ..probe }]
}
