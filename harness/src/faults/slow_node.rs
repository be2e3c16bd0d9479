//! `slow-node`: nodes get less CPU, through their containers' quota.

use std::sync::LazyLock;
use std::time::Duration;

use anyhow::{Context, Result};
use futures::FutureExt;
use futures::future::try_join_all;
use tokio_util::task::AbortOnDropHandle;

use super::{Stage, Undo};
use crate::cluster::Node;
use unkind_core::suite::SlowNode;

const PERIOD_MICROS: f64 = 100_000.0;
/// The kernel offers no notice of throttling, so until the first hit it is asked this often.
const POLL: Duration = Duration::from_millis(500);
/// cgroup v2, then v1.
const THROTTLED: &str = "cat /sys/fs/cgroup/cpu.stat /sys/fs/cgroup/cpu/cpu.stat 2>/dev/null || true";

pub async fn arm(fault: &SlowNode, stage: Stage) -> Result<Undo> {
    let nodes = stage.nodes(&fault.nodes);
    // The kernel takes no quota under a millisecond.
    let quota = (fault.cpus * PERIOD_MICROS).round().max(1000.0) as i64;
    set_quota(&stage, &nodes, quota)
        .await
        .context("on cgroup v1, a node cannot get less than a pod's own CPU limit")?;
    let counters: Vec<_> =
        nodes.iter().map(|node| AbortOnDropHandle::new(tokio::spawn(count(stage.clone(), node.clone())))).collect();
    Ok(async move {
        // `--cpus 0` would silently do nothing.
        set_quota(&stage, &nodes, -1).await?;
        try_join_all(counters).await?.into_iter().collect::<Result<()>>()?;
        check_limits(&stage);
        Ok(())
    }
    .boxed())
}

async fn set_quota(stage: &Stage, nodes: &[Node], quota: i64) -> Result<()> {
    let updates = nodes.iter().map(|node| stage.cluster.engine.set_cpu_quota(&node.name, PERIOD_MICROS as i64, quota));
    try_join_all(updates).await.map(drop)
}

/// Counts throttled periods from when the node has a pod under test: before that, only the cluster feels them.
async fn count(stage: Stage, node: Node) -> Result<()> {
    let scope = &stage.cluster.scope;
    let resident = || scope.pods_under_test().into_iter().find(|pod| pod.text("/spec/nodeName") == node.name);
    let mut found = None;
    let arrival = scope.store.until(Duration::MAX, || {
        found = resident();
        found.is_some()
    });
    stage.lifted.run_until_cancelled(arrival).await;
    let Some(pod) = found else { return Ok(()) };

    let mut counted = throttled(&node).await?;
    // Named later: its owners come by other watches, and may not be here yet.
    let workload = LazyLock::new(|| scope.workload(&pod).path());
    loop {
        let pause = if stage.was_hit.is_cancelled() { Duration::MAX } else { POLL };
        let lifted = stage.lifted.run_until_cancelled(tokio::time::sleep(pause)).await.is_none();
        let now = throttled(&node).await?;
        stage.hit(workload.clone(), now.saturating_sub(std::mem::replace(&mut counted, now)));
        if lifted {
            return Ok(());
        }
    }
}

async fn throttled(node: &Node) -> Result<u64> {
    let statistics = node.run(THROTTLED, &[]).await?;
    let count = statistics.lines().find_map(|line| line.strip_prefix("nr_throttled ")?.parse().ok());
    count.with_context(|| format!("node {} keeps no count of throttled periods", node.name))
}

/// On cgroup v1 a pod whose limit is above its node's quota cannot start. That is this fault's doing, not the chart's.
fn check_limits(stage: &Stage) {
    let (store, inventory) = (stage.cluster.store(), stage.cluster.scope.inventory());
    let events = store.of_kind("", "Event").into_iter().filter(|event| inventory.counterpart(event).is_none());
    for event in events.filter(|event| event.text("/message").contains("cpu.cfs_quota_us")) {
        if let Some(pod) = store.get(event.text("/involvedObject/uid")) {
            let pod = pod.reference();
            return stage.misfired(format!(
                "on cgroup v1, {pod} cannot start, since its CPU limit is above `cpus`: raise `cpus`"
            ));
        }
    }
}
