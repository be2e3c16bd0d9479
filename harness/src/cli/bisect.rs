//! `unkind bisect`

use std::path::PathBuf;

use super::selection::OneSuite;
use super::{Exit, Format, Stop, Verbosity, session};
use crate::{bisect, suite_files};
use unkind_core::bisect::{Bisection, Vary};

const EXAMPLES: &str = "\
Examples:
  unkind bisect ledger.yaml --scenario slow-lb --vary delay=0s..5m
  unkind bisect ledger.yaml --scenario slow-lb --vary delay=0s..5m --require 4m
  unkind bisect ledger.yaml --scenario bad-day --vary slow-node.cpus=0.1..2 --resolution 0.1";

/// Find how much of a fault the install survives
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The suite's file
    suite: PathBuf,
    /// The scenario whose fault is varied
    #[arg(long, value_name = "NAME")]
    scenario: String,
    /// delay, latency, for, rate, bandwidth or cpus, and its range; TYPE.KEY when several faults have the key
    #[arg(long, value_name = "KEY=LOW..HIGH")]
    vary: Vary,
    /// How close the two ends must come [default: 2s, 0.05, or a tenth of the bandwidth; less in a narrow range]
    #[arg(long, value_name = "VALUE")]
    resolution: Option<String>,
    /// Exit with 1 unless the install survives this value
    #[arg(long, value_name = "VALUE")]
    require: Option<String>,
    /// How to print the result
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    format: Format,
    #[command(flatten)]
    one: OneSuite,
    #[command(flatten)]
    session: session::Args,
}

pub fn run(args: &Args, verbosity: Verbosity) -> Result<Exit, Stop> {
    let suites = suite_files::load(std::slice::from_ref(&args.suite), &args.one.overrides()).map_err(Stop::usage)?;
    let (resolution, require) = (args.resolution.as_deref(), args.require.as_deref());
    let bisection = Bisection::new(args.one.choose(suites)?, &args.scenario, &args.vary, resolution, require);
    let bisection = bisection.map_err(|why| Stop::usage(anyhow::Error::msg(why)))?;
    args.session.drive(None, verbosity, args.format, async |session| bisect::run(session, bisection).await)
}
