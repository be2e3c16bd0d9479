//! Keeps the pods' watches 3 s behind.

use crate::explore::probe::{LAG, Probe, ProbeKind};
use crate::explore::survey::Survey;
use crate::explore::target::Target;
use crate::results::Family;
use crate::suite::{BusyApiServer, BusyMode, Clients, FaultKind};

pub const KIND: ProbeKind =
    ProbeKind { name: "stale-watch", family: Family::Faults, file: file!(), plan, unneeded: None };

fn plan(_: &Target, survey: &Survey) -> Vec<Probe> {
    let busy =
        BusyApiServer { clients: Clients::Pods, mode: BusyMode::Stale, latency: Some(LAG), ..BusyApiServer::default() };
    let probe = Probe::mild("stale-watch", "watches 3s behind", survey, FaultKind::BusyApiServer(busy));
    Vec::from_iter(survey.pods_call("watch").then_some(probe))
}
