//! The arguments that choose what to run, shared by `run` and `check`.

use std::path::PathBuf;

use super::Stop;
use crate::plan::{self, Plan, Shard, VariantFilter};
use crate::suite::{self, Overrides, Pattern};

#[derive(Debug, Clone, clap::Args)]
pub struct Selection {
    /// Suite files, or folders to search for them
    #[arg(value_name = "SUITE", required = true)]
    pub suites: Vec<PathBuf>,
    /// Only the scenarios that match, and the baseline; may be repeated
    #[arg(long, value_name = "GLOB")]
    pub scenario: Vec<Pattern>,
    /// Only the matrix variants whose KEY matches; may be repeated
    #[arg(long, value_name = "KEY=GLOB")]
    pub variant: Vec<VariantFilter>,
    /// Attempts of each scenario, the baseline included, in place of the suite's `repeat`
    #[arg(long, value_name = "N")]
    pub repeat: Option<u32>,
    /// Only part I of the attempts, split evenly into N
    #[arg(long, value_name = "I/N")]
    pub shard: Option<Shard>,
    /// A kind config to use in place of each suite's own
    #[arg(long, value_name = "FILE")]
    pub kind_config: Option<PathBuf>,
}

impl Selection {
    /// An invalid suite is a usage error that holds the [`suite::Invalid`].
    pub fn plan(&self) -> Result<Plan, Stop> {
        let overrides = Overrides { kind_config: self.kind_config.clone() };
        let suites = suite::load(&self.suites, &overrides).map_err(Stop::usage)?;
        let selection = plan::Selection {
            scenarios: self.scenario.clone(),
            variants: self.variant.clone(),
            repeat: self.repeat,
            shard: self.shard,
        };
        Plan::new(suites, &selection).map_err(Stop::usage)
    }
}
