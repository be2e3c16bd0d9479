//! The arguments that choose what to run, shared by `run` and `check`.

use std::path::PathBuf;

use super::Stop;
use crate::suite_files;
use unkind_core::plan::{self, Plan, Shard, VariantFilter};
use unkind_core::suite::{Overrides, Pattern, Suite};

#[derive(Debug, Clone, clap::Args)]
pub struct SelectionArgs {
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

impl SelectionArgs {
    /// An invalid suite is a usage error that holds the [`unkind_core::suite::Invalid`].
    pub fn plan(&self) -> Result<Plan, Stop> {
        let overrides = Overrides { kind_config: self.kind_config.clone() };
        let suites = suite_files::load(&self.suites, &overrides).map_err(Stop::usage)?;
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

    /// Those that `--variant` leaves: at least one.
    pub fn filter(&self, suites: Vec<Suite>) -> Result<Vec<Suite>, Stop> {
        let selection = plan::Selection { variants: self.variant.clone(), repeat: Some(1), ..Default::default() };
        let plan = Plan::new(suites, &selection).map_err(Stop::usage)?;
        Ok(plan.suites.into_iter().map(|planned| planned.suite).collect())
    }

    pub fn choose(&self, suites: Vec<Suite>) -> Result<Suite, Stop> {
        let mut left = self.filter(suites)?;
        if let [first, second, ..] = &left[..] {
            let (count, first, second) = (left.len(), &first.name, &second.name);
            return Err(Stop::usage(anyhow::anyhow!(
                "a search takes one suite, and here are {count}, such as {first:?} and {second:?}: \
                 name one file, and choose from its matrix with --variant KEY=GLOB"
            )));
        }
        Ok(left.remove(0))
    }
}

#[cfg(test)]
mod tests {
    use clap::Parser;
    use proptest::collection::btree_set;
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;
    use unkind_core::suite;

    #[derive(Parser)]
    struct Run {
        #[command(flatten)]
        selection: SelectionArgs,
        #[arg(long)]
        seed: u64,
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

        #[test]
        fn a_rerun_line_selects_its_scenario_and_variant_alone(words in btree_set(r#"[aé*?\[\]{},'"$=!/.\\-]{1,3}"#, 2..5)) {
            let scenarios: String = words.iter().map(|word| format!("{{name: {}}},", suite::yaml_text(word))).collect();
            let text = format!("{{version: 1, name: app, steps: [{{name: i, run: a}}], scenarios: [{scenarios}]}}");
            let mut suite = suite::parse(&text, "suite.yaml".as_ref(), &Overrides::default()).unwrap().remove(0);
            suite.file = "-my suite's.yaml".into();
            let variant = |word: &String| Suite { variant: [("key".into(), word.clone())].into(), ..suite.clone() };
            let all: Vec<_> = words.iter().map(variant).collect();
            for (suite, scenario) in all.iter().zip(&suite.scenarios[1..]) {
                let words = shlex::split(&plan::rerun(suite, scenario, 7, 1, None)).unwrap();
                let Run { selection: args, seed } = Run::try_parse_from(&words[1..]).unwrap();
                prop_assert_eq!((args.suites, seed), (vec!["./-my suite's.yaml".into()], 7));
                let selection = plan::Selection { scenarios: args.scenario, variants: args.variant, ..Default::default() };
                let [planned] = Plan::new(all.clone(), &selection).unwrap().suites.try_into().unwrap();
                prop_assert_eq!(&planned.suite, suite);
                let selected: Vec<_> = planned.scenarios.iter().map(|planned| &planned.scenario).collect();
                prop_assert_eq!(selected, [&suite.scenarios[0], scenario]);
            }
        }
    }
}
