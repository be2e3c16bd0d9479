//! `slow-controllers`: the controller manager is stopped by a signal, from the first write that it would have to answer.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, ensure};
use futures::FutureExt;
use futures::future::try_join_all;
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

use super::policy::Policy;
use super::{Stage, Undo};
use crate::cluster::Cluster;
use crate::cluster::api_proxy::{Call, RequestEffect};
use unkind_core::faults::SlowControllers;

/// By its port, since a pod under test may run a controller manager too.
const SIGNAL: &str =
    r#"kill "-$1" "$(ss --no-header --listening --tcp --processes 'sport = :10257' | grep -oP -m1 'pid=\K\d+')""#;
/// After a pause of 40 s, the node controller could take its own stale cache for silent nodes.
const LONG_PAUSE: Duration = Duration::from_secs(25);
const BY_NODE_CONTROLLER: &str = "request.userInfo.username == 'system:serviceaccount:kube-system:node-controller'";
/// Its next look at the nodes, with a fresh cache, comes within this.
const NODE_MONITOR_PERIOD: Duration = Duration::from_secs(5);
const PATIENCE: Duration = Duration::from_secs(60);

pub fn arm(stage: Stage) -> Undo {
    let (wanted, paused) = (CancellationToken::new(), CancellationToken::new());
    let (hit, tokens) = (Arc::new(stage.counter()), (wanted.clone(), paused.clone()));
    let interference = move |call: &Call| {
        if !call.is_write() || !SlowControllers::must_answer(&call.verb, &call.resource) {
            return None;
        }
        let ((wanted, paused), hit, workload) = (tokens.clone(), hit.clone(), call.workload.path());
        Some(RequestEffect::Before(Box::pin(async move {
            wanted.cancel();
            paused.cancelled().await;
            hit(workload);
        })))
    };
    stage.cluster.api_proxy.interfere(Arc::new(interference), stage.lifted.clone());
    let pausing = AbortOnDropHandle::new(tokio::spawn(async move {
        if stage.lifted.run_until_cancelled(wanted.cancelled()).await.is_none() {
            return Ok(());
        }
        let guard = pause(&stage, paused).await;
        if let Err(error) = &guard {
            stage.misfired(format!("slow-controllers could not pause the controller manager: {error:#}"));
        }
        signal(&stage.cluster, "CONT").await?;
        if let Ok(Some(policy)) = guard {
            tokio::time::sleep(NODE_MONITOR_PERIOD).await;
            policy.remove().await?;
        }
        Ok(())
    }));
    async { pausing.await? }.boxed()
}

/// Until the fault is lifted. Gives the policy that guards the nodes, if the pause was long.
async fn pause(stage: &Stage, paused: CancellationToken) -> Result<Option<Policy>> {
    // It exits if a renewal of its lease takes 10 s, so it is stopped in the 2 s between two of them.
    let store = stage.cluster.store();
    let lease = || store.find("coordination.k8s.io", "Lease", "kube-system", "kube-controller-manager");
    let before = lease();
    ensure!(before.is_none() || store.until(PATIENCE, || lease() != before).await, "it does not renew its lease");
    signal(&stage.cluster, "STOP").await?;
    paused.cancel();
    if stage.lifted.run_until_cancelled(tokio::time::sleep(LONG_PAUSE)).await.is_none() {
        return Ok(None);
    }
    let policy = Policy::refuse(&stage.cluster, "", "nodes/status", BY_NODE_CONTROLLER).await?;
    stage.lifted.cancelled().await;
    Ok(Some(policy))
}

async fn signal(cluster: &Cluster, name: &str) -> Result<()> {
    let (control_planes, args) = (cluster.nodes.iter().filter(|node| node.role.starts_with("control-plane")), [name]);
    try_join_all(control_planes.map(|node| node.run(SIGNAL, &args))).await.map(drop)
}
