//! Killing a pod between a write to the API and the answer to it.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::Result;
use futures::FutureExt;
use serde_json::json;
use tokio::sync::{mpsc, oneshot};
use tokio_util::task::AbortOnDropHandle;

use crate::cluster::Cluster;
use crate::cluster::api_proxy::{Call, RequestEffect};
use crate::faults::{Stage, Undo};
use unkind_core::evidence::{Caller, Object, ObjectRef};
use unkind_core::faults::{self, KillPod};

/// A write that has been stored. Its answer is held back for as long as this lives.
struct StoredWrite {
    pod: ObjectRef,
    workload: ObjectRef,
    _held: oneshot::Sender<()>,
}

pub async fn arm(fault: &KillPod, writes: u32, stage: Stage) -> Result<Undo> {
    stage.cluster.redirect.prove_api_calls().await?;
    let (sender, stored) = mpsc::unbounded_channel();
    let spec = fault.clone();
    let interference = move |call: &Call| {
        let Caller::Pod(pod) = &call.caller else { return None };
        let counts = call.is_work() && call.is_among(&spec.verbs, &spec.paths);
        if !counts || !faults::selects(&spec.workloads, &call.workload) {
            return None;
        }
        let (sender, (held, released)) = (sender.clone(), oneshot::channel());
        let write = StoredWrite { pod: pod.clone(), workload: call.workload.clone(), _held: held };
        Some(RequestEffect::AfterChange(Box::pin(async move {
            sender.send(write).ok();
            released.await.ok();
        })))
    };
    stage.cluster.api_proxy.interfere(Arc::new(interference), stage.lifted.clone());
    // A task of its own, since the request is dropped when its caller dies.
    let killing = AbortOnDropHandle::new(tokio::spawn(kill_when_due(fault.clone(), writes, stored, stage)));
    Ok(async move { killing.await? }.boxed())
}

async fn kill_when_due(
    fault: KillPod,
    writes: u32,
    mut stored: mpsc::UnboundedReceiver<StoredWrite>,
    stage: Stage,
) -> Result<()> {
    let (cluster, mut counts) = (&stage.cluster, HashMap::<ObjectRef, u32>::new());
    while let Some(Some(write)) = stage.lifted.run_until_cancelled(stored.recv()).await {
        let count = counts.entry(write.workload.clone()).or_default();
        *count += 1;
        let is_due = count.is_multiple_of(writes) && *count / writes <= fault.times.unwrap_or(1);
        let pod = cluster.store().find("", "Pod", &write.pod.namespace, &write.pod.name);
        if let Some(pod) = pod.filter(|pod| is_due && fault.selects(pod, &write.workload))
            && super::kill(cluster, &pod).await?
        {
            stage.hit(write.workload.path(), 1);
            release_leases(cluster, &pod).await?;
        }
    }
    Ok(())
}

/// As client-go does when it steps down.
async fn release_leases(cluster: &Cluster, pod: &Object) -> Result<()> {
    for lease in cluster.store().of_kind("coordination.k8s.io", "Lease") {
        if lease.is_held_by(pod.name()) {
            let released = json!({"spec": {"holderIdentity": "", "leaseDurationSeconds": 1}});
            cluster.access.edit(cluster.store(), &lease)?.patch(released).await?;
        }
    }
    Ok(())
}
