//! Answers a pod's first update with a conflict.

use crate::explore::probe::{Probe, ProbeKind};
use crate::explore::survey::Survey;
use crate::explore::target::Target;
use crate::results::Family;
use crate::suite::{BusyApiServer, BusyMode, Clients, FaultKind};

pub const KIND: ProbeKind =
    ProbeKind { name: "write-conflict", family: Family::Faults, file: file!(), plan, unneeded: None };

fn plan(_: &Target, survey: &Survey) -> Vec<Probe> {
    let busy =
        BusyApiServer { clients: Clients::Pods, mode: BusyMode::Conflict, times: Some(1), ..BusyApiServer::default() };
    let probe = Probe::mild("write-conflict", "a write conflict", survey, FaultKind::BusyApiServer(busy));
    Vec::from_iter(survey.pods_call("update").then_some(probe))
}
