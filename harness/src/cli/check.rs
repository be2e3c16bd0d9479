//! `unkind check`

use super::selection::SelectionArgs;
use super::{Exit, Format, Stop, output};
use unkind_core::plan::outline::Outline;
use unkind_core::suite::Invalid;

const EXAMPLES: &str = "\
Examples:
  unkind check suites/
  unkind check suite.yaml --repeat 300 --shard 2/30 --format json";

/// Validate suites and print what `run` would do; needs no Docker
///
/// `run` chooses its suites in the same way. In a folder, hidden entries and links to folders are passed over. A
/// `.yaml` or `.yml` file is taken for a suite, and must then be valid, in three cases: it is named `unkind.yaml`; it
/// has top-level `steps` or `scenarios`, even misspelt, and a command or a fault; or it has `version: 1`, a `name` and
/// no `apiVersion`, and in a chart or with `values` in its name also `steps`. A note names every other YAML file,
/// except for values, templates and Kubernetes objects. A folder with no suite is an error.
///
/// A `--scenario` or `--variant` that matches nothing is an error. Filters on one key of the matrix add up, those on
/// different keys must all match, and a suite without the key is kept.
///
/// Give every shard the same other arguments. Shards get equal numbers of attempts, give or take one, and a variant's
/// attempts stay together where they can. A shard that has attempts of a suite but no baseline of it runs one more,
/// numbered `repeat + I`.
///
/// The JSON has `version`, `valid`, `errors` (each with `file`, `line`, `column` and `message`), `shard`, the number of
/// `attempts`, and `suites` with their defaults filled in. It lists the names in `env` but not their values.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    selection: SelectionArgs,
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
