//! `busy-api-server`: requests fail as an overloaded API server fails them.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use anyhow::Result;
use futures::FutureExt;
use parking_lot::Mutex;

use super::{Stage, Undo};
use crate::cluster::api_proxy::{Call, RequestEffect};
use unkind_core::evidence::{Caller, Object};
use unkind_core::faults::{self, BusyApiServer, BusyMode, Clients};
use unkind_core::seed;
use unkind_core::suite::Pattern;

pub async fn arm(fault: &BusyApiServer, stage: Stage) -> Result<Undo> {
    if fault.clients != Clients::Steps {
        stage.cluster.redirect.prove_api_calls().await?;
    }
    // Each caller has its own dice, so that its luck does not depend on how its requests interleave with another's.
    let dice_and_hits: Mutex<HashMap<String, (fastrand::Rng, u32)>> = Mutex::default();
    let (spec, hit, is_spared, seed) = (fault.clone(), stage.counter(), Arc::new(stage.spared()), stage.seed);
    let interference = move |call: &Call| {
        let workload = call.workload.path();
        if !selects(&spec, call) || is_spared(&workload) {
            return None;
        }
        let mut dice_and_hits = dice_and_hits.lock();
        let new = || (fastrand::Rng::with_seed(seed::derive(seed, &[&workload])), 0);
        let (dice, hits) = dice_and_hits.entry(workload.clone()).or_insert_with(new);
        if Some(*hits) == spec.times || dice.f64() >= spec.rate {
            return None;
        }
        *hits = hits.saturating_add(1);
        hit(workload.clone());
        let is_spared = is_spared.clone();
        Some(effect(&spec, call, move || is_spared(&workload)))
    };
    stage.cluster.api_proxy.interfere(Arc::new(interference), stage.lifted.clone());
    let fault = fault.clone();
    Ok(async move { if fault.clients == Clients::Steps { Ok(()) } else { find_bypass(&fault, &stage).await } }.boxed())
}

fn selects(fault: &BusyApiServer, call: &Call) -> bool {
    let side = if matches!(call.caller, Caller::Step(_)) { Clients::Steps } else { Clients::Pods };
    let would_affect = match fault.mode {
        BusyMode::Stale => call.is_event,
        BusyMode::Conflict => call.carries_version(),
        _ => !call.is_event,
    };
    would_affect
        && [Clients::All, side].contains(&fault.clients)
        && call.is_among(&fault.verbs, &fault.paths)
        && Pattern::admits(&fault.resources, &call.resource)
        && faults::selects(&fault.workloads, &call.workload)
}

/// The answers are those that a real API server gives under load.
fn effect(fault: &BusyApiServer, call: &Call, is_over: impl Fn() -> bool + Send + 'static) -> RequestEffect {
    let latency = fault.latency.unwrap_or_default();
    match (fault.mode, fault.status) {
        (BusyMode::Slow, _) => RequestEffect::Delay(latency),
        (BusyMode::Stale, _) => RequestEffect::Lag(Box::new(move || (!is_over()).then_some(latency))),
        (BusyMode::Reset, _) => RequestEffect::Reset,
        (BusyMode::Conflict, _) => {
            let resource = call.resource.iter().rfind(|name| !name.contains('/')).map_or("", String::as_str);
            let message = format!(
                "Operation cannot be fulfilled on {resource} \"{}\": the object has been modified; \
                 please apply your changes to the latest version and try again",
                call.name
            );
            RequestEffect::refusal(409, "Conflict", &message)
        }
        (BusyMode::Throttle, _) => {
            RequestEffect::refusal(429, "TooManyRequests", "Too many requests, please try again later.")
        }
        (BusyMode::Error, 503) => {
            RequestEffect::refusal(503, "ServiceUnavailable", "the server is currently unable to handle the request")
        }
        (BusyMode::Error, 504) => {
            RequestEffect::refusal(504, "Timeout", "Timeout: request did not complete within the allotted timeout")
        }
        (BusyMode::Error, status) => RequestEffect::refusal(status, "InternalError", "etcdserver: request timed out"),
    }
}

/// A network plugin that balances Services itself, or a pod told the server's own address, goes around the proxy.
async fn find_bypass(fault: &BusyApiServer, stage: &Stage) -> Result<()> {
    let (cluster, scope) = (&stage.cluster, &stage.cluster.scope);
    let pods = scope.pods_under_test();
    if pods.is_empty() {
        return Ok(());
    }
    let direct = cluster.redirect.direct_callers().await?;
    let seen: BTreeSet<_> = cluster.api_proxy.clients().into_iter().map(|client| client.caller).collect();
    let goes_around = |pod: &&Object| match pod["spec"]["hostNetwork"] == true {
        // Its address is the kubelet's too, so only its settings can tell.
        true => is_told_another_server(pod) && !seen.contains(&Caller::Pod(pod.reference())),
        false => direct.contains(pod.text("/status/podIP")),
    };
    let workloads: BTreeSet<_> = pods.iter().filter(goes_around).map(|pod| scope.workload(pod)).collect();
    for workload in workloads.iter().filter(|workload| faults::selects(&fault.workloads, workload)) {
        stage.void(format!("the API traffic of {workload} goes around the proxy, straight to the API server"));
    }
    Ok(())
}

fn is_told_another_server(pod: &Object) -> bool {
    let mut variables = pod.containers().filter_map(|container| container["env"].as_array()).flatten();
    variables.any(|variable| variable["name"] == "KUBERNETES_SERVICE_HOST")
}
