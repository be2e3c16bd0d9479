//! Fails each distinct API call of a workload once: as it starts, and as it creates and deletes a sample. A pod may
//! restart, but must not stay up and never do its work.

use crate::end_state;
use crate::evidence::{ApiCall, Failure};
use crate::explore::probe::{Packing, Probe, ProbeKind};
use crate::explore::rating::{Failed, Rating};
use crate::explore::scheduler::Urgency;
use crate::explore::survey::{Survey, pods};
use crate::explore::target::Target;
use crate::results::{Family, Impact};
use crate::suite::{BusyApiServer, Clients, FaultKind, Pattern, slug};

pub const KIND: ProbeKind =
    ProbeKind { name: "api-calls-NAME", family: Family::ApiCalls, file: file!(), plan, unneeded: None };

/// Of one workload, so many are tried before the long shots.
const MOST: usize = 60;

/// What sort of code makes a call. The likeliest to mishandle an error comes first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum CallOrigin {
    /// A check as the program starts, such as of `/version`, which nothing repeats.
    StartUp,
    Reconcile,
    /// Client libraries repeat a list or a watch by themselves.
    Informer,
    /// A library asks for each group in turn, by the same code.
    Discovery,
}

impl CallOrigin {
    fn of(call: &ApiCall) -> Self {
        match (call.verb.as_str(), call.object()) {
            ("list" | "watch", _) => Self::Informer,
            (_, "") if call.path.starts_with("/api") => Self::Discovery,
            (_, "") => Self::StartUp,
            _ => Self::Reconcile,
        }
    }
}

fn plan(target: &Target, survey: &Survey) -> Vec<Probe> {
    let work = survey.work_name(target);
    let callers: Vec<(String, Vec<ApiCall>)> = match work {
        Some(_) => survey.operators().into_iter().map(|(workload, traffic)| (workload.path(), traffic.calls)).collect(),
        None => {
            survey.result.api_calls.clone().into_iter().filter(|(caller, _)| !caller.starts_with("step/")).collect()
        }
    };
    let mut probes = Vec::new();
    for (workload, made) in callers {
        let short_name = workload.rsplit('/').next().unwrap_or_default();
        let name = format!(
            "api-calls-{}",
            slug(&[Some(short_name), work.as_deref()].into_iter().flatten().collect::<Vec<_>>().join("-"))
        );
        let when = if work.is_some() { format!(", {}", survey.title) } else { String::new() };
        let row = (name, format!("API calls of {workload}, one at a time{when}"));
        let mut calls =
            distinct(made.iter().filter(|call| work.is_none() || !call.path.contains("/leases")), short_name);
        calls.sort_by_key(CallOrigin::of);
        for (place, call) in calls.iter().enumerate() {
            let Some(kind) = one_error(&workload, call).map(FaultKind::BusyApiServer) else { continue };
            let title = format!("one error on {} {}, to {workload}", call.verb, call.path);
            let is_read = ["get", "list", "watch"].contains(&call.verb.as_str());
            let mut probe = Probe::one_of_many(&row, &call.name(), &title, survey, kind);
            probe.rate = if is_read { rate_read } else { rate };
            // A sample's few calls go together. At a start, a library's many would bury the program's own.
            if work.is_none() && CallOrigin::of(call) >= CallOrigin::Informer {
                probe.packing = Packing::Together { name: format!("{}-library", row.0), most: MOST };
                probe.urgency = Urgency::Usual;
            }
            if place >= MOST || CallOrigin::of(call) == CallOrigin::Discovery {
                probe.urgency = Urgency::LongShot;
            }
            probes.push(probe);
        }
    }
    probes
}

/// In order. Events are nobody's work.
pub fn distinct<'a>(made: impl Iterator<Item = &'a ApiCall>, workload: &str) -> Vec<ApiCall> {
    let mut calls = Vec::new();
    for call in made.map(|call| lasting(call, workload)) {
        if !call.object().starts_with("events") && !calls.contains(&call) {
            calls.push(call);
        }
    }
    calls
}

/// With `*` for the part of a name that is new in each run, as in that of the workload's own pod.
pub fn lasting(call: &ApiCall, workload: &str) -> ApiCall {
    let object = call.object();
    let mut parts: Vec<String> = object.split('/').map(String::from).collect();
    if let [resource, name, ..] = &mut parts[..] {
        let is_own_pod = resource == "pods" && name.starts_with(&format!("{workload}-"));
        *name = if is_own_pod { format!("{workload}-*") } else { end_state::fixed_start(name) };
    }
    let path = format!("{}{}", &call.path[..call.path.len() - object.len()], parts.join("/"));
    ApiCall { verb: call.verb.clone(), path }
}

pub fn glob(path: &str) -> Option<Pattern> {
    path.split('*').map(Pattern::escape).collect::<Vec<_>>().join("*").parse().ok()
}

pub fn one_error(workload: &str, ApiCall { verb, path }: &ApiCall) -> Option<BusyApiServer> {
    Some(BusyApiServer {
        clients: Clients::Pods,
        workloads: vec![Pattern::escape(workload).parse().ok()?],
        verbs: vec![serde_json::from_value(verb.as_str().into()).ok()?],
        paths: vec![glob(path)?],
        times: Some(1),
        ..BusyApiServer::default()
    })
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
    failed.flaw_of_this_fault(impact, "retry this call, or exit when it fails so that the pod is restarted.")
}
