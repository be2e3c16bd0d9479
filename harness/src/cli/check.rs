//! `unkind check`

use super::selection::Selection;
use super::{Exit, Format, Stop, output};
use unkind_core::plan::outline::Outline;
use unkind_core::suite::Invalid;

const EXAMPLES: &str = "\
Examples:
  unkind check suites/
  unkind check suite.yaml --repeat 300 --shard 2/30 --format json";

/// Validate suites and print what `run` would do; needs no Docker
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    selection: Selection,
    /// How to print the plan, or the problems
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    format: Format,
}

pub fn run(args: &Args) -> Result<Exit, Stop> {
    match (args.selection.plan(), args.format) {
        (Ok(plan), Format::Text) => output::out(Outline::of(&plan)),
        (Ok(plan), Format::Json) => output::json(&Outline::of(&plan))?,
        (Err(stop), format) => {
            if let (Some(invalid), Format::Json) = (stop.error.downcast_ref::<Invalid>(), format) {
                output::json(&Outline::invalid(&invalid.errors))?;
            }
            return Err(stop);
        }
    }
    Ok(Exit::Ok)
}
