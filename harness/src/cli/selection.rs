//! The arguments that choose what to run, shared by `run` and `check`.

use std::path::PathBuf;

use super::Stop;
use crate::plan::{self, Plan, Shard, VariantFilter};
use crate::suite::{self, Overrides, Pattern, Suite};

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

/// The arguments that narrow a search to one variant of one suite.
#[derive(Debug, Clone, clap::Args)]
pub struct OneSuite {
    /// The matrix variant whose KEY matches; may be repeated
    #[arg(long, value_name = "KEY=GLOB")]
    variant: Vec<VariantFilter>,
    /// A kind config to use in place of the suite's own
    #[arg(long, value_name = "FILE")]
    kind_config: Option<PathBuf>,
}

impl OneSuite {
    pub fn overrides(&self) -> Overrides {
        Overrides { kind_config: self.kind_config.clone() }
    }

    pub fn choose(&self, suites: Vec<Suite>) -> Result<Suite, Stop> {
        let selection = plan::Selection { variants: self.variant.clone(), repeat: Some(1), ..Default::default() };
        let mut left = Plan::new(suites, &selection).map_err(Stop::usage)?.suites;
        if let [first, second, ..] = &left[..] {
            let (count, first, second) = (left.len(), &first.suite.name, &second.suite.name);
            return Err(Stop::usage(anyhow::anyhow!(
                "a search takes one suite, and here are {count}, such as {first:?} and {second:?}: \
                 name one file, and choose from its matrix with --variant KEY=GLOB"
            )));
        }
        Ok(left.remove(0).suite)
    }
}
