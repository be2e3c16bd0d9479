//! `slow-node`

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Rules, nodes};
use crate::evidence::Evidence;
use crate::format::Field;
use crate::format::spelling::Cpus;

/// Nodes get less CPU.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SlowNode {
    /// For each node, as 0.25 or 250m.
    #[serde(with = "Cpus")]
    pub cpus: f64,
    /// all, workers, or names and globs such as worker2. Default: the workers, or with none, all.
    #[serde(default)]
    pub nodes: Vec<String>,
}

impl Rules for SlowNode {
    fn checked(self, keys: Field<'_>, all: Option<&[String]>) -> Self {
        let Some(all) = all else { return self };
        // Slowing the control plane slows the API server as well, so it is spared where there are workers.
        let workers: Vec<_> = all.iter().filter(|node| node.starts_with("worker")).cloned().collect();
        let default = if workers.is_empty() { all.to_vec() } else { workers };
        Self { nodes: nodes::resolve(keys.get("nodes"), all).unwrap_or(default), ..self }
    }

    fn why_missed(&self, _: &Evidence) -> String {
        "no pod under test ran on the slowed nodes, or none needed more CPU than they had".into()
    }
}
