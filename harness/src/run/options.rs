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
    /// `reuse` keeps only the cluster that each job has at the end, and none that it had before.
    pub reuses_only_the_last: bool,
    pub fresh: bool,
    pub recovery: bool,
    pub all_evidence: bool,
    pub jobs: Jobs,
}

/// How many attempts may run side by side.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Jobs {
    Auto,
    Count(usize),
}

impl std::str::FromStr for Jobs {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.parse() {
            Ok(count @ 1..=64) => Ok(Self::Count(count)),
            _ if text.eq_ignore_ascii_case("auto") => Ok(Self::Auto),
            _ => Err("write a number from 1 to 64, or auto"),
        }
    }
}
