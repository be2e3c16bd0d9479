//! The flags that `run`, `bisect` and `explore` share.

use std::path::PathBuf;

use unkind_core::plan::Shard;

#[derive(Debug, Clone)]
pub struct Options {
    pub out: PathBuf,
    pub seed: u64,
    pub node_image: Option<String>,
    pub leg: Option<String>,
    pub shard: Option<Shard>,
    pub keep: bool,
    pub reuse: bool,
    pub fresh: bool,
    pub recovery: bool,
    pub all_evidence: bool,
}
