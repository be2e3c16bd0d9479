//! `unkind run`

use super::selection::SelectionArgs;
use super::{Exit, Format, Stop, Verbosity, session};
use crate::run::scenarios;
use unkind_core::platform::Platform;

const EXAMPLES: &str = "\
Examples:
  unkind run suites/                                every suite in a folder
  unkind run ledger.yaml --scenario 'slow-*'        some scenarios, and the baseline
  unkind run ledger.yaml --reuse                    the edit-and-run loop: keep the cluster between runs
  unkind run ledger.yaml --repeat 300 --shard 7/30  one runner's part of a long hunt";

/// Run suites on kind clusters, and write their reports
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    selection: SelectionArgs,
    /// Stop a step as soon as it can no longer succeed, without waiting for its timeout
    #[arg(long)]
    fail_early: bool,
    /// A platform that the software promises, such as linux/arm64, besides each suite's `platforms`; may be repeated
    #[arg(long, value_name = "OS/ARCH")]
    platform: Vec<Platform>,
    #[command(flatten)]
    session: session::Args,
}

pub fn run(args: &Args, verbosity: Verbosity) -> Result<Exit, Stop> {
    let mut plan = args.selection.plan()?;
    plan.suites.iter_mut().for_each(|planned| planned.suite.platforms.extend(args.platform.iter().cloned()));
    let work = async |session: &mut _| scenarios::run(session, &plan, args.fail_early).await;
    args.session.drive(plan.shard, verbosity, Format::Text, work)
}
