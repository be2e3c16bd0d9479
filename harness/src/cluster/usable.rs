//! "Created" is not "usable": waiting for the nodes, DNS, kube-proxy and the default ServiceAccount.

use std::convert::Infallible;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use k8s_openapi::api::apps::v1::Deployment;
use kube::api::{Api, Patch, PatchParams};
use serde_json::json;
use tokio::time::timeout;

use super::Cluster;
use super::access::Access;
use unkind_core::evidence::{Object, Problem, owners};
use unkind_core::health;

/// It takes some 5 s on two idle cores.
const WITHIN: Duration = Duration::from_secs(300);
const PROBE_EVERY: Duration = Duration::from_millis(250);

/// In its first 10 s the kubelet puts off a new pod's probes by a random part of their period, which for CoreDNS is
/// 10 s. This shortens the period, and leaves CoreDNS the same 30 s of failures. The rollout is quick while no pod is
/// ready, and after that CoreDNS is left as it is.
pub async fn probe_dns_often(kubeconfig: &Path) -> Result<()> {
    let deployments = Api::<Deployment>::namespaced(Access::read(kubeconfig).await?.client, "kube-system");
    let dns = timeout(WITHIN, deployments.get_opt("coredns")).await?.context("could not look for CoreDNS")?;
    // The kind config may leave CoreDNS out.
    if dns.is_none_or(|dns| dns.status.is_some_and(|status| status.ready_replicas > Some(0))) {
        return Ok(());
    }
    let container = json!({"name": "coredns", "readinessProbe": {"periodSeconds": 1, "failureThreshold": 30}});
    let change = Patch::Strategic(json!({"spec": {"template": {"spec": {"containers": [container]}}}}));
    let patched = timeout(WITHIN, deployments.patch("coredns", &PatchParams::default(), &change)).await?;
    patched.map(drop).context("could not shorten CoreDNS's readiness period")
}

impl Cluster {
    pub async fn wait_until_usable(&self) -> Result<()> {
        let usable = tokio::select! {
            usable = self.store().until(WITHIN, || self.unusable().is_empty()) => usable,
            never = self.hurry_dns() => match never {},
        };
        ensure!(usable, "the cluster did not become usable: {}", health::summary(&self.unusable()));
        Ok(())
    }

    /// CoreDNS often just misses its first readiness probe, and the second comes 10 s later. The kubelet also
    /// probes an unready pod whenever the pod changes, so this changes it. An old pod would take as long to stop.
    async fn hurry_dns(&self) -> Infallible {
        let is_unready = |pod: &Object| pod.text("/status/phase") == "Running" && health::problem(pod).is_some();
        loop {
            tokio::time::sleep(PROBE_EVERY).await;
            let pods = self.store().of_kind("", "Pod");
            for pod in pods.iter().filter(|pod| owners::is_kinds_own(&self.scope.root(pod))) {
                let Ok(edit) = self.access.edit(self.store(), pod) else { continue };
                let change = json!({"metadata": {"annotations": {"io.unkind.probed": jiff::Timestamp::now()}}});
                // If either fails, the wait is only longer.
                if pod.terminating() {
                    edit.delete().await.ok();
                } else if is_unready(pod) {
                    edit.patch(change).await.ok();
                }
            }
        }
    }

    fn unusable(&self) -> Vec<Problem> {
        let store = self.store();
        let mut needed = vec![("ServiceAccount", "default", "default"), ("ConfigMap", "default", "kube-root-ca.crt")];
        needed.extend(self.nodes.iter().map(|node| ("Node", "", node.name.as_str())));
        let absent =
            needed.into_iter().filter(|(kind, namespace, name)| store.find("", kind, namespace, name).is_none());
        let absent = absent.map(|(kind, _, name)| Problem::without_object(format!("there is no {kind} {name}")));

        let mut judged = store.of_kind("apps", "DaemonSet");
        if self.default_cni {
            judged.extend(store.all().into_iter().filter(owners::needs_pod_network));
        }
        let unwell = judged.iter().filter_map(|object| {
            let early = object.kind() == "DaemonSet" && object.number("/status/desiredNumberScheduled") == Some(0);
            let message = health::problem(object).or_else(|| early.then(|| "has no pods yet".into()))?;
            Some(Problem::of(object.reference(), message))
        });
        let going = store.of_kind("", "Pod").into_iter().filter(Object::terminating);
        absent.chain(unwell).chain(going.map(|pod| Problem::of(pod.reference(), "is still terminating"))).collect()
    }
}
