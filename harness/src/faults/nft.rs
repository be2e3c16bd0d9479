//! A table of packet rules that a fault keeps on every node.

use anyhow::Result;
use futures::future::try_join_all;

use crate::cluster::Cluster;

pub struct Table {
    /// sweep.sh knows a fault's table by how this begins.
    pub name: String,
}

impl Table {
    pub fn new() -> Self {
        Self { name: format!("unkind-fault-{}", crate::claim::unique()) }
    }

    /// Puts `rules` in place of the table's rules, in one step. Its sets keep their elements.
    pub async fn write(&self, cluster: &Cluster, rules: &str) -> Result<()> {
        let name = &self.name;
        apply(cluster, &format!("table ip {name}\nflush table ip {name}\ntable ip {name} {{\n{rules}\n}}")).await
    }

    pub async fn remove(&self, cluster: &Cluster) -> Result<()> {
        apply(cluster, &format!("table ip {0}\ndelete table ip {0}", self.name)).await
    }
}

async fn apply(cluster: &Cluster, commands: &str) -> Result<()> {
    // In the script, since the rules for many Services would not fit in an argument. They hold only numbers.
    let script = format!("nft -f - <<'RULES'\n{commands}\nRULES");
    try_join_all(cluster.nodes.iter().map(|node| node.run(&script, &[]))).await.map(drop)
}
