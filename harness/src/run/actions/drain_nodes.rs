//! `drain-nodes`: each worker in turn is cordoned, emptied through the Eviction API and uncordoned, as in an upgrade.

use std::time::{Duration, Instant};

use anyhow::Result;
use k8s_openapi::api::core::v1::Pod;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;
use kube::Api;
use kube::api::{DeleteParams, EvictParams, Preconditions};
use kube::core::{Selector, SelectorExt};
use serde_json::json;
use unkind_core::evidence::Object;
use unkind_core::health;
use unkind_core::journal::Observation;

use super::ActionContext;

const RETRY: Duration = Duration::from_millis(500);
/// How long a budget must allow nothing with all its pods ready. Its status lags behind its pods.
const FOR_GOOD: Duration = Duration::from_secs(5);

pub(super) async fn run(context: &ActionContext<'_>) -> Result<bool> {
    let (cluster, mut had_pods) = (context.cluster, false);
    for worker in cluster.nodes.iter().filter(|node| node.role.starts_with("worker")) {
        let mut pods = context.pods_on(&worker.name);
        pods.retain(|pod| cluster.scope.workload(pod).kind != "DaemonSet");
        had_pods |= !pods.is_empty();
        let node = cluster.store().find("", "Node", "", &worker.name).filter(|_| !pods.is_empty());
        if let Some(node) = node
            && !(Drain { context, node, evicted: Vec::new() }).run(pods).await?
        {
            return Ok(false);
        }
    }
    if !had_pods {
        context.had_nothing_to_do("no worker ran a pod under test that a drain evicts");
    }
    Ok(true)
}

struct Drain<'a> {
    context: &'a ActionContext<'a>,
    node: Object,
    evicted: Vec<Object>,
}

impl Drain<'_> {
    async fn run(mut self, mut waiting: Vec<Object>) -> Result<bool> {
        let mut blocked_since = None;
        self.cordon(true).await?;
        while !waiting.is_empty() || !self.have_all_moved() {
            for pod in std::mem::take(&mut waiting) {
                if self.evict(&pod).await { self.evicted.push(pod) } else { waiting.push(pod) }
            }
            match waiting.iter().find_map(|pod| Some((pod, self.blocking_budget(pod)?))) {
                Some((pod, budget)) if blocked_since.get_or_insert_with(Instant::now).elapsed() >= FOR_GOOD => {
                    self.context
                        .observe(Observation::EvictionBlocked { pod: pod.reference(), budget: budget.reference() });
                    return self.cordon(false).await.map(|()| false);
                }
                Some(_) => {}
                None => blocked_since = None,
            }
            self.let_stranded_pods_return().await?;
            tokio::time::sleep(RETRY).await;
        }
        self.cordon(false).await.map(|()| true)
    }

    async fn cordon(&self, cordoned: bool) -> Result<()> {
        let cluster = self.context.cluster;
        let change = json!({"spec": {"unschedulable": cordoned.then_some(true)}});
        cluster.access.edit(cluster.store(), &self.node)?.patch(change).await?;
        self.context.say(format!("{} {}", self.node.reference(), if cordoned { "cordoned" } else { "uncordoned" }));
        Ok(())
    }

    /// False when it has to be tried again, as kubectl does. The step's timeout bounds that.
    async fn evict(&self, pod: &Object) -> bool {
        let api = Api::<Pod>::namespaced(self.context.cluster.access.client_without_retries.clone(), pod.namespace());
        // The uid keeps it off a StatefulSet's next pod of the same name.
        let this_pod = Preconditions { uid: Some(pod.uid().into()), resource_version: None };
        let params =
            EvictParams { delete_options: Some(DeleteParams::default().preconditions(this_pod)), ..<_>::default() };
        let evicted = match api.evict(pod.name(), &params).await {
            Ok(_) => true,
            Err(kube::Error::Api(status)) => [404, 409].contains(&status.code),
            Err(_) => false,
        };
        if evicted {
            self.context.say(format!("{} evicted", pod.reference()));
        }
        evicted
    }

    /// One that allows no disruption even while all its pods are ready.
    fn blocking_budget(&self, pod: &Object) -> Option<Object> {
        let budgets = self.context.cluster.store().of_kind("policy", "PodDisruptionBudget");
        budgets.into_iter().find(|budget| {
            let status = &budget["status"];
            covers(budget, pod)
                && status["observedGeneration"] == budget["metadata"]["generation"]
                && status["disruptionsAllowed"] == 0
                && status["currentHealthy"].as_i64() >= status["expectedPods"].as_i64()
        })
    }

    /// The pods of the same workload as one that was evicted.
    fn siblings(&self, evicted: &Object) -> Vec<Object> {
        let scope = &self.context.cluster.scope;
        let mut pods = scope.pods_under_test();
        pods.retain(|pod| pod.owner_uid().is_some() && pod.owner_uid() == evicted.owner_uid());
        pods
    }

    /// Upgrading a real node takes minutes, so the next drain would find these pods ready.
    fn have_all_moved(&self) -> bool {
        let store = self.context.cluster.store();
        self.evicted.iter().all(|pod| {
            let is_back = |object: &Object| health::problem(object).is_none();
            let has_successor =
                || pod.text("/spec/restartPolicy") != "Always" || store.lineage(pod)[1..].iter().all(is_back);
            store.get(pod.uid()).is_none() && self.siblings(pod).iter().all(is_back) && has_successor()
        })
    }

    /// A pod with a local volume, or with no spare node, can run only here. That is kind's limit and not the chart's.
    async fn let_stranded_pods_return(&self) -> Result<()> {
        let is_refused =
            |pod: &Object| pod.condition("PodScheduled").is_some_and(|condition| condition["status"] == "False");
        let is_stranded = |evicted: &&Object| self.siblings(evicted).iter().any(is_refused);
        let stranded: Vec<_> = self.evicted.iter().filter(is_stranded).collect();
        if stranded.is_empty() {
            return Ok(());
        }
        for pod in &stranded {
            self.context.say(format!("{} can run on no other node, so it may return", pod.reference()));
            self.context.observe(Observation::Stranded { uid: pod.uid().into() });
        }
        self.cordon(false).await?;
        self.context.cluster.store().until(Duration::MAX, || !stranded.iter().any(is_stranded)).await;
        self.cordon(true).await
    }
}

fn covers(budget: &Object, pod: &Object) -> bool {
    let selector = serde_json::from_value::<LabelSelector>(budget["spec"]["selector"].clone()).ok();
    let labels = serde_json::from_value(pod["metadata"]["labels"].clone()).unwrap_or_default();
    budget.namespace() == pod.namespace()
        && selector
            .and_then(|selector| Selector::try_from(selector).ok())
            .is_some_and(|selector| selector.matches(&labels))
}
