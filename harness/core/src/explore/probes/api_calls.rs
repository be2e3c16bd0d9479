//! Fails each of a workload's first 60 API calls once. A pod may restart, but must not stay up and never do its work.

use crate::evidence::{ApiCall, Failure};
use crate::explore::probe::{Packing, Probe, ProbeKind, RecoveryTest};
use crate::explore::rating::{Failed, Rating};
use crate::explore::survey::{Survey, pods};
use crate::explore::target::Target;
use crate::results::{Family, Impact};
use crate::suite::{BusyApiServer, Clients, FaultKind, Pattern, slug};

pub const KIND: ProbeKind =
    ProbeKind { name: "api-calls-NAME", family: Family::ApiCalls, file: file!(), plan, unneeded: None };

/// Of one workload, and in one attempt.
const MOST: usize = 60;
const TOGETHER: usize = 20;

fn plan(_: &Target, survey: &Survey) -> Vec<Probe> {
    let mut probes = Vec::new();
    for (workload, made) in survey.result.api_calls.iter().filter(|(workload, _)| !workload.starts_with("step/")) {
        let short_name = workload.rsplit('/').next().unwrap_or_default();
        let row = format!("api-calls-{}", slug(short_name));
        for call in distinct(made, short_name).into_iter().take(MOST) {
            let Some(kind) = fault(workload, &call) else { continue };
            let ApiCall { verb, path } = call;
            let name = format!("{row}-{}", slug(&format!("{verb}{}", path.replace('/', "-"))));
            let is_read = ["get", "list", "watch"].contains(&verb.as_str());
            probes.push(Probe {
                packing: Packing::Together { name: row.clone(), most: TOGETHER },
                shared_row: Some((row.clone(), format!("API calls of {workload}, one at a time"))),
                recovery: RecoveryTest::Never,
                rate: if is_read { rate_read } else { rate },
                ..Probe::faulted(&name, &format!("one error on {verb} {path}, to {workload}"), survey, kind)
            });
        }
    }
    probes
}

/// In order, with `*` for a name that is made from the workload's, as a pod's is. Events are nobody's work.
fn distinct(made: &[ApiCall], workload: &str) -> Vec<ApiCall> {
    let mut calls = Vec::new();
    for ApiCall { verb, path } in made {
        let path = match path.rsplit_once("/pods/") {
            Some((before, pod)) if pod.starts_with(&format!("{workload}-")) => format!("{before}/pods/*"),
            _ => path.clone(),
        };
        let call = ApiCall { verb: verb.clone(), path };
        if !call.path.contains("/events") && !calls.contains(&call) {
            calls.push(call);
        }
    }
    calls
}

fn fault(workload: &str, ApiCall { verb, path }: &ApiCall) -> Option<FaultKind> {
    let glob = path.split('*').map(Pattern::escape).collect::<Vec<_>>().join("*");
    Some(FaultKind::BusyApiServer(BusyApiServer {
        clients: Clients::Pods,
        workloads: vec![Pattern::escape(workload).parse().ok()?],
        verbs: vec![serde_json::from_value(verb.as_str().into()).ok()?],
        paths: vec![glob.parse().ok()?],
        times: Some(1),
        ..BusyApiServer::default()
    }))
}

/// A pack ends at the first restart. If each error so far has ended a run, none was passed over. And a read has changed
/// nothing, so the next start is like the baseline's.
fn rate_read(failed: &Failed) -> Rating {
    let containers = pods(failed.evidence).flat_map(|pod| pod.object.container_statuses());
    let restarted =
        containers.filter_map(|status| Some((status["restartCount"].as_u64().filter(|count| *count > 0)?, status)));
    let exits: u64 = restarted.map(|(count, status)| count + u64::from(status["state"]["running"].is_null())).sum();
    let errors: u64 = failed.result.faults.iter().map(|fault| fault.hits).sum();
    let has_exited = failed.is_packed && failed.evidence.failure == Some(Failure::Hopeless) && exits >= errors;
    if has_exited { Rating::Sound("it exits, and is restarted".into()) } else { rate(failed) }
}

fn rate(failed: &Failed) -> Rating {
    let impact = if failed.evidence.failure == Some(Failure::Step) { Impact::Install } else { Impact::Outage };
    failed.flaw_with_cure(impact, "retry this call, or exit when it fails so that the pod is restarted.")
}
