//! What attempts leave on the nodes, where the API server does not show it: processes and images.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use futures::future::try_join_all;

use super::{Cluster, Inventory};
use unkind_core::evidence::Object;

impl Cluster {
    /// Ends the pods that are deleted, for good. Gives each node's state, to compare with an earlier one.
    pub(super) async fn sweep_nodes(&self) -> Result<BTreeMap<String, String>> {
        // In this order, so that no pod is killed before it is barred.
        let (kept, deleted) = (self.pod_uids(), self.store().take_deleted_pods());
        let sweeps = self.nodes.iter().map(|node| async {
            let its_own = deleted.iter().filter(|pod| pod.text("/spec/nodeName") == node.name);
            let logs: Vec<_> = its_own.map(|pod| [pod.namespace(), pod.name(), pod.uid()].join("_")).collect();
            let args: Vec<_> = [&kept].into_iter().chain(&logs).map(String::as_str).collect();
            anyhow::Ok((node.name.clone(), node.run(include_str!("scripts/sweep.sh"), &args).await?))
        });
        Ok(try_join_all(sweeps).await?.into_iter().collect())
    }

    /// Each node's image references, one a line: tags, digests and bare ids.
    pub(super) async fn image_references(&self) -> Result<BTreeMap<String, String>> {
        let lists = self.nodes.iter().map(|node| async {
            anyhow::Ok((node.name.clone(), node.run("ctr --namespace k8s.io images list --quiet", &[]).await?))
        });
        Ok(try_join_all(lists).await?.into_iter().collect())
    }

    /// Removes every image that came after `setup`, so that it has to be pulled again. It follows a reset.
    pub async fn evict_images(&self, inventory: &Inventory) -> Result<()> {
        let pods = self.pod_uids();
        let evictions = self.nodes.iter().map(|node| async {
            let busy = node.run(include_str!("scripts/await-kubelet.sh"), &[]).await?;
            let (name, pods_left) = (&node.name, busy.trim());
            ensure!(pods_left.is_empty(), "node {name} is still pulling for, or stopping, the deleted {pods_left}");
            let kept = inventory.images.get(name).map_or("", String::as_str);
            node.run(include_str!("scripts/evict.sh"), &[kept, &pods]).await
        });
        try_join_all(evictions).await.map(drop)
    }

    fn pod_uids(&self) -> String {
        self.store().of_kind("", "Pod").iter().map(Object::uid).collect::<Vec<_>>().join(" ")
    }
}
