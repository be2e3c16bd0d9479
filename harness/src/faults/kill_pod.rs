//! `kill-pod`: a pod goes as it does when its node is lost, with no signal that it could catch.

mod after_writes;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use anyhow::Result;
use futures::FutureExt;
use parking_lot::Mutex;
use tokio::task::JoinSet;

use super::{Stage, Undo};
use crate::cluster::Cluster;
use unkind_core::evidence::{Object, ObjectRef};
use unkind_core::faults::KillPod;

/// Signals the processes of the pod whose uid is `$2`, but for its sandbox, and prints their ids.
const SIGNAL: &str = r#"
for file in $(grep -slE "pod${2//-/[-_]}" /proc/[0-9]*/cgroup); do
  if ! grep -qsx pause "${file%cgroup}comm" && kill "-$1" "${file//[!0-9]/}" 2>/dev/null; then echo "$file"; fi
done"#;

struct Killer {
    fault: KillPod,
    stage: Stage,
    /// By workload. It is held through a kill, so that two pods that are due at once do not both take the last turn.
    killed: tokio::sync::Mutex<HashMap<ObjectRef, u32>>,
}

pub async fn arm(fault: &KillPod, stage: Stage) -> Result<Undo> {
    match fault.after_writes {
        Some(writes) => after_writes::arm(fault, writes, stage).await,
        None => Ok(arm_for_starts(fault, stage)),
    }
}

fn arm_for_starts(fault: &KillPod, stage: Stage) -> Undo {
    let before = stage.cluster.scope.pods_under_test();
    let mut seen: HashSet<String> = before.iter().filter(|pod| fault.is_due(pod)).map(|pod| pod.uid().into()).collect();
    let killer = Arc::new(Killer { fault: fault.clone(), stage: stage.clone(), killed: Default::default() });
    let kills = Arc::new(Mutex::new(JoinSet::new()));
    let started = kills.clone();
    let watching = stage.on_pods(move |_, pod| {
        if killer.fault.is_due(pod) && seen.insert(pod.uid().into()) {
            started.lock().spawn(killer.clone().kill(pod.clone()));
        }
    });
    async move {
        watching.await?;
        let kills = std::mem::take(&mut *kills.lock());
        kills.join_all().await.into_iter().collect()
    }
    .boxed()
}

impl Killer {
    async fn kill(self: Arc<Self>, pod: Object) -> Result<()> {
        let (cluster, lifted) = (&self.stage.cluster, &self.stage.lifted);
        lifted.run_until_cancelled(tokio::time::sleep(self.fault.after)).await;
        let workload = cluster.scope.workload(&pod);
        let mut killed = self.killed.lock().await;
        let count = killed.entry(workload.clone()).or_default();
        let is_there = cluster.store().get(pod.uid()).is_some_and(|now| !now.terminating());
        let is_wanted = *count < self.fault.times.unwrap_or(1) && self.fault.selects(&pod, &workload);
        if is_there && is_wanted && !lifted.is_cancelled() && kill(cluster, &pod).await? {
            *count += 1;
            self.stage.hit(workload.path(), 1);
        }
        Ok(())
    }
}

/// False if nothing of it was running.
async fn kill(cluster: &Cluster, pod: &Object) -> Result<bool> {
    let Some(node) = cluster.nodes.iter().find(|node| node.name == pod.text("/spec/nodeName")) else {
        return Ok(false);
    };
    // Stopped first: the kubelet sends SIGTERM even to a pod with no grace, and restarts what dies before its pod.
    if node.run(SIGNAL, &["STOP", pod.uid()]).await?.is_empty() {
        return Ok(false);
    }
    let deleted = async { cluster.access.edit(cluster.store(), pod)?.delete().await }.await;
    node.run(SIGNAL, &["KILL", pod.uid()]).await?;
    deleted.map(|()| true)
}
