//! `busy-api-server`: requests fail as an overloaded API server fails them.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use anyhow::Result;
use futures::FutureExt;
use http::Response;
use parking_lot::Mutex;
use serde_json::json;

use super::{Stage, Undo};
use crate::cluster::api_proxy::{Call, Effect};
use unkind_core::evidence::{Caller, Object};
use unkind_core::faults::{self, BusyApiServer, BusyMode, Clients};
use unkind_core::seed;
use unkind_core::suite::Pattern;

pub async fn arm(fault: &BusyApiServer, stage: Stage) -> Result<Undo> {
    if fault.clients != Clients::Steps {
        stage.cluster.redirect.prove_api_calls().await?;
    }
    // Each caller has its own, so that its luck does not depend on how its requests interleave with another's.
    let dice: Mutex<HashMap<String, fastrand::Rng>> = Mutex::default();
    let (spec, hit, is_spared, seed) = (fault.clone(), stage.counter(), stage.spared(), stage.seed);
    let interference = move |call: &Call| {
        let workload = call.workload.path();
        if !selects(&spec, call) || is_spared(&workload) {
            return None;
        }
        let new = || fastrand::Rng::with_seed(seed::derive(seed, &[&workload]));
        if dice.lock().entry(workload.clone()).or_insert_with(new).f64() >= spec.rate {
            return None;
        }
        hit(workload);
        Some(effect(&spec))
    };
    stage.cluster.api_proxy.interfere(Arc::new(interference), stage.lifted.clone());
    let fault = fault.clone();
    Ok(async move { if fault.clients == Clients::Steps { Ok(()) } else { find_bypass(&fault, &stage).await } }.boxed())
}

fn selects(fault: &BusyApiServer, call: &Call) -> bool {
    let side = if matches!(call.caller, Caller::Step(_)) { Clients::Steps } else { Clients::Pods };
    [Clients::All, side].contains(&fault.clients)
        && (fault.verbs.is_empty() || fault.verbs.iter().any(|verb| verb.to_string() == call.verb))
        && Pattern::admits(&fault.resources, &call.resource)
        && faults::selects(&fault.workloads, &call.workload)
}

/// The answers are those that a real API server gives under load.
fn effect(fault: &BusyApiServer) -> Effect {
    let (code, reason, message) = match (fault.mode, fault.status) {
        (BusyMode::Slow, _) => return Effect::Delay(fault.latency.unwrap_or_default()),
        (BusyMode::Reset, _) => return Effect::Reset,
        (BusyMode::Throttle, _) => (429, "TooManyRequests", "Too many requests, please try again later."),
        (BusyMode::Error, 503) => (503, "ServiceUnavailable", "the server is currently unable to handle the request"),
        (BusyMode::Error, 504) => (504, "Timeout", "Timeout: request did not complete within the allotted timeout"),
        (BusyMode::Error, status) => (status, "InternalError", "etcdserver: request timed out"),
    };
    let mut status = json!({"kind": "Status", "apiVersion": "v1", "metadata": {}, "status": "Failure",
        "message": message, "reason": reason, "code": code});
    let mut answer = Response::builder().status(code).header("content-type", "application/json");
    if fault.mode == BusyMode::Throttle {
        status["details"] = json!({"retryAfterSeconds": 1});
        answer = answer.header("retry-after", "1");
    }
    Effect::Answer(answer.body(status.to_string()).expect("the status and headers are valid"))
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
