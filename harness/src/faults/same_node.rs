//! `same-node`: a replacement pod lands beside the pod it replaces, whenever the scheduler allows that.
//!
//! All nodes are cordoned, so a new pod waits. The node of the pod that it replaces is then opened first.

use std::collections::{BTreeSet, HashSet};
use std::time::Duration;

use anyhow::Result;
use futures::FutureExt;
use futures::future::try_join_all;
use serde_json::json;
use tokio_util::task::AbortOnDropHandle;

use super::{Stage, Undo};
use unkind_core::evidence::{Object, ObjectRef};

/// The scheduler's longest back-off is 10 s.
const DECISION: Duration = Duration::from_secs(12);

struct Narrowing {
    stage: Stage,
    /// Those that took pods when the fault was armed. The user's own cordons are left alone.
    nodes: Vec<Object>,
    open: BTreeSet<String>,
    /// The pods that have run so far, oldest first, less those that already have a replacement.
    placed: Vec<(ObjectRef, Object)>,
    /// The uids of the pods that are in `placed` or ever were.
    known: HashSet<String>,
}

pub async fn arm(stage: Stage) -> Result<Undo> {
    let mut nodes = stage.cluster.store().of_kind("", "Node");
    nodes.retain(|node| node["spec"]["unschedulable"] != true);
    if nodes.len() < 2 {
        stage.remark("with one node there is no choice to narrow: give the cluster two workers".into());
        return Ok(async { Ok(()) }.boxed());
    }
    let open = nodes.iter().map(|node| node.name().into()).collect();
    let mut narrowing = Narrowing { stage, nodes, open, placed: Vec::new(), known: HashSet::new() };
    narrowing.review().await?;
    let task = AbortOnDropHandle::new(tokio::spawn(async move {
        let followed = narrowing.follow().await;
        followed.and(narrowing.open_only(narrowing.everywhere()).await)
    }));
    Ok(async { task.await? }.boxed())
}

impl Narrowing {
    async fn follow(&mut self) -> Result<()> {
        let (lifted, (_, mut changes)) = (self.stage.lifted.clone(), self.stage.cluster.store().subscribe());
        while let Some(change) = lifted.run_until_cancelled(changes.recv()).await.flatten() {
            if change.object.is("", "Pod") {
                while changes.try_recv().is_ok() {}
                self.review().await?;
            }
        }
        Ok(())
    }

    async fn review(&mut self) -> Result<()> {
        let scope = self.stage.cluster.scope.clone();
        let mut pods = scope.store.of_kind("", "Pod");
        pods.sort_by(|a, b| a.text("/metadata/creationTimestamp").cmp(b.text("/metadata/creationTimestamp")));
        let (mut placed, mut waiting): (Vec<_>, Vec<_>) = pods.into_iter().partition(is_placed);
        placed.retain(|pod| self.known.insert(pod.uid().into()));
        waiting.retain(|pod| !pod.terminating() && !is_gated(pod));
        if waiting.is_empty() {
            self.open_only(BTreeSet::new()).await?;
        }
        // Until the scheduler has turned a pod down, it may yet overwrite a nomination.
        let is_refused = |pod: &Object| refusal(pod).is_some();
        let can_steer = !waiting.is_empty() && self.open.len() < self.nodes.len() && waiting.iter().all(is_refused);
        if can_steer || !placed.is_empty() {
            self.stage.cluster.observer.sync_workloads().await?;
        }
        self.placed.extend(placed.into_iter().map(|pod| (scope.workload(&pod), pod)));
        if !can_steer {
            return Ok(());
        }
        let mut targets: Vec<(String, Object)> = Vec::new();
        for pod in waiting.iter().filter(|pod| scope.is_under_test(pod)) {
            if let Some(node) = self.take_predecessors_node(&scope.workload(pod), pod) {
                targets.push((node, pod.clone()));
            }
        }
        self.steer(&targets).await?;
        // What was refused there, and every other pod, goes wherever it can. Nodes stay open while any waits.
        let still_waits = |pod: &Object| scope.store.get(pod.uid()).is_some_and(|now| !is_placed(&now));
        if waiting.iter().any(still_waits) { self.open_only(self.everywhere()).await } else { Ok(()) }
    }

    async fn steer(&mut self, targets: &[(String, Object)]) -> Result<()> {
        let cluster = self.stage.cluster.clone();
        let nodes: BTreeSet<String> = targets.iter().map(|(node, _)| node.clone()).collect();
        let elsewhere = |old: &Object| !nodes.contains(old.text("/spec/nodeName")) && cluster.scope.is_under_test(old);
        let spread = nodes.len() > 1 || self.placed.iter().any(|(_, old)| elsewhere(old));
        if spread && self.nodes.len() == cluster.nodes.len() {
            // An open node would draw the replacements of other nodes' pods too. So all stay closed, and each pod
            // is let past the cordon with its node nominated, which the scheduler tries before any other.
            let pass = json!({"key": "node.kubernetes.io/unschedulable", "operator": "Exists", "effect": "NoSchedule"});
            for (node, pod) in targets {
                let edit = cluster.access.edit(cluster.store(), pod)?;
                edit.patch_status(json!({"nominatedNodeName": node})).await?;
                let tolerations = [pod.list("/spec/tolerations"), std::slice::from_ref(&pass)].concat();
                edit.patch(json!({"spec": {"tolerations": tolerations}})).await?;
            }
        } else {
            self.open_only(nodes).await?;
        }
        let decided = |pod: &Object| cluster.store().get(pod.uid()).is_none_or(|now| refusal(&now) != refusal(pod));
        let all_decided = cluster.store().until(DECISION, || targets.iter().all(|(_, pod)| decided(pod)));
        self.stage.lifted.run_until_cancelled(all_decided).await;
        for (_, pod) in targets {
            if decided(pod) {
                self.stage.hit(cluster.scope.workload(pod).path(), 1);
            }
        }
        Ok(())
    }

    /// A pod replaces one of the same workload that has another template, or that is gone or going.
    fn take_predecessors_node(&mut self, workload: &ObjectRef, pod: &Object) -> Option<String> {
        let store = self.stage.cluster.store();
        let running = |old: &Object| store.get(old.uid()).is_some_and(|now| !now.terminating());
        let candidates = self
            .placed
            .iter()
            .enumerate()
            .filter(|(_, (owner, old))| owner == workload && (old.owner_uid() != pod.owner_uid() || !running(old)));
        let (index, _) = candidates.min_by_key(|(_, (_, old))| (old.name() != pod.name(), !running(old)))?;
        Some(self.placed.remove(index).1.text("/spec/nodeName").into())
    }

    fn everywhere(&self) -> BTreeSet<String> {
        self.nodes.iter().map(|node| node.name().into()).collect()
    }

    async fn open_only(&mut self, open: BTreeSet<String>) -> Result<()> {
        let before = std::mem::replace(&mut self.open, open);
        let cluster = &self.stage.cluster;
        let turned = self.nodes.iter().filter(|node| before.contains(node.name()) != self.open.contains(node.name()));
        let patches = turned.map(|node| async {
            let cordoned = (!self.open.contains(node.name())).then_some(true);
            cluster.access.edit(cluster.store(), node)?.patch(json!({"spec": {"unschedulable": cordoned}})).await
        });
        try_join_all(patches.collect::<Vec<_>>()).await.map(drop)
    }
}

fn is_placed(pod: &Object) -> bool {
    !pod.text("/spec/nodeName").is_empty()
}

/// The scheduler does not look at it yet.
fn is_gated(pod: &Object) -> bool {
    !pod.list("/spec/schedulingGates").is_empty()
}

/// Why the scheduler last turned it down, the cordons aside.
///
/// A cordon's taint outlives it by a moment, and a refusal for that taint is not yet a decision about the node.
fn refusal(pod: &Object) -> Option<Vec<String>> {
    let condition = pod.condition("PodScheduled").filter(|condition| condition["status"] == "False")?;
    let message = condition["message"].as_str().unwrap_or_default();
    let reasons = message.split(". ").next().unwrap_or_default().split(", ");
    Some(
        reasons
            .filter(|reason| !reason.contains("unschedulable") && !reason.contains("taint"))
            .map(String::from)
            .collect(),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_taint_that_a_cordon_leaves_behind_is_no_new_refusal() {
        let refused = |reasons: &str| {
            let message =
                format!("0/3 nodes are available: {reasons}. preemption: 0/3 nodes are available: 3 {reasons}.");
            let condition = json!({"type": "PodScheduled", "status": "False", "message": message});
            refusal(&json!({"status": {"conditions": [condition]}}).into())
        };
        let cordoned = refused("3 node(s) were unschedulable");
        assert_eq!(refused("1 node(s) had untolerated taint(s), 2 node(s) were unschedulable"), cordoned);
        assert_ne!(refused("1 node(s) didn't have free ports, 2 node(s) were unschedulable"), cordoned);
    }
}
