//! The images that nodes hold.

use std::collections::BTreeMap;

use anyhow::Result;
use futures::future::try_join_all;

use super::{Cluster, Inventory};

const REFERENCES: &str = "ctr --namespace k8s.io images list --quiet; ctr --namespace k8s.io leases list --quiet";

impl Cluster {
    /// Each node's image references, one a line: tags, digests and bare ids. Then its leases, to tell them from pulls.
    pub(super) async fn image_references(&self) -> Result<BTreeMap<String, String>> {
        let lists =
            self.nodes.iter().map(|node| async { anyhow::Ok((node.name.clone(), node.run(REFERENCES, &[]).await?)) });
        Ok(try_join_all(lists).await?.into_iter().collect())
    }

    /// Removes every image that came after `setup`, so that it has to be pulled again.
    pub async fn evict_images(&self, inventory: &Inventory) -> Result<()> {
        let pods = self.pod_uids().join(" ");
        let evictions = self.nodes.iter().map(|node| async {
            let kept = inventory.images.get(&node.name).map_or("", String::as_str);
            node.run(include_str!("scripts/evict.sh"), &[kept, &pods]).await
        });
        try_join_all(evictions).await.map(drop)
    }

    pub(super) fn pod_uids(&self) -> Vec<String> {
        self.store().of_kind("", "Pod").iter().map(|pod| pod.uid().into()).collect()
    }
}
