//! A suite, parsed and validated: nothing downstream checks it again.

mod cluster;
mod document;
mod host;
mod images;
mod matrix;
mod scenarios;
mod slug;
mod steps;
#[cfg(test)]
pub(crate) mod tests;
mod variables;

use std::collections::BTreeMap;
use std::path::PathBuf;

pub use document::{parse, read, schema, top_keys};
pub use host::Host;
pub use slug::slug;
pub use steps::{Action, Condition, Expect, HealthSpec, Step};

use crate::class::Class;
pub use crate::faults::*;
pub use crate::format::print::yaml_text;
pub use crate::format::{At, FileProblem, Invalid, Pattern, amount, hint, limits, nearest};
use crate::platform::Platform;

/// The name of the implicit scenario with no faults.
pub const BASELINE: &str = "baseline";

/// What the command line puts in place of a suite's own settings.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Overrides {
    /// Replaces `cluster.config`. Relative to the current folder.
    pub kind_config: Option<PathBuf>,
}

/// One suite, or one variant of a suite that has a `matrix`.
#[derive(Debug, Clone, PartialEq)]
pub struct Suite {
    /// Unique in a run. A variant's name holds its matrix values.
    pub name: String,
    /// The file as the user named it, for messages and the rerun line.
    pub file: PathBuf,
    /// The absolute folder of the file: where steps run.
    pub folder: PathBuf,
    /// The matrix values of this variant, by key. Empty without a matrix.
    pub variant: BTreeMap<String, String>,
    /// What steps see besides the harness's own variables: `env` and the matrix values.
    pub env: BTreeMap<String, String>,
    /// The names of variables to mask.
    pub secrets: Vec<String>,
    pub cluster: ClusterSpec,
    pub images: Vec<Image>,
    /// Those that the software promises.
    pub platforms: Vec<Platform>,
    pub setup: Vec<Step>,
    /// Never empty. The last has `healthy` set.
    pub steps: Vec<Step>,
    pub teardown: Vec<Step>,
    pub healthy: HealthSpec,
    /// The baseline comes first.
    pub scenarios: Vec<Scenario>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct ClusterSpec {
    pub config: KindConfig,
    /// The file that `--kind-config` put in place of the suite's own.
    pub config_override: Option<PathBuf>,
    pub name: Option<String>,
    /// Whether the harness gives LoadBalancer Services their addresses.
    pub load_balancer: bool,
    /// `reset: recreate`
    pub always_recreate: bool,
}

/// A kind config, with the facts in it that the harness acts on.
#[derive(Debug, Clone, PartialEq)]
pub struct KindConfig {
    /// The whole config, for kind. One default node when the suite names none.
    pub document: serde_json::Value,
    /// False under `networking.disableDefaultCNI`.
    pub default_cni: bool,
    /// kind's node names less the cluster's: `control-plane`, `worker`, `worker2`.
    pub nodes: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Image {
    pub source: ImageSource,
    /// Put on the nodes beforehand, and so never pulled.
    pub preload: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum ImageSource {
    /// A name in the local engine.
    Name(String),
    /// The absolute path of a `docker save` or OCI archive.
    Archive(PathBuf),
}

#[derive(Debug, Clone, PartialEq)]
pub struct Scenario {
    pub name: String,
    /// Where the suite file defines it, from 1.
    pub line: u32,
    pub faults: Vec<Fault>,
    pub repeat: u32,
    pub known_failure: Option<Class>,
    /// `if_not_hit: skip`
    pub skip_if_not_hit: bool,
}
