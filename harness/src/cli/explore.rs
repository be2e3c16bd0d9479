//! `unkind explore`

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::selection::OneSuite;
use super::{Exit, Format, Stop, Verbosity, output, session};
use crate::{init, search, suite_files};
use unkind_core::search::Exploration;
use unkind_core::span;
use unkind_core::suite::Suite;

const EXAMPLES: &str = "\
Examples:
  unkind explore ./chart
  unkind explore overlays/ci --budget 5m
  unkind explore ledger.yaml --format json";

/// Find the weak points of a suite, a chart or manifests, with no scenarios written
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A suite's file, a chart, a kustomization, or manifests
    path: PathBuf,
    /// Stop after this long, creating clusters included
    #[arg(long, value_name = "TIME", default_value = "15m", value_parser = span::parse)]
    budget: Duration,
    /// The release to upgrade from, as for `unkind init`
    #[arg(long, value_name = "EARLIER")]
    from: Option<String>,
    /// How to print the result
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    format: Format,
    #[command(flatten)]
    one: OneSuite,
    #[command(flatten)]
    session: session::Args,
}

pub fn run(args: &Args, verbosity: Verbosity) -> Result<Exit, Stop> {
    if args.budget.is_zero() {
        return Err(Stop::usage(anyhow::anyhow!("--budget must be more than zero")));
    }
    let is_suite = is_suite(&args.path);
    let suite = args.one.choose(suites(args, is_suite).map_err(Stop::usage)?)?;
    let mut session = args.session.clone();
    if session.out == Path::new("unkind-results") && is_around_here(&args.path) {
        session.out = tempfile::Builder::new().prefix("unkind-results-").tempdir()?.keep();
        output::err(format_args!("note: writing to {}, as Helm packs all files in a chart", session.out.display()));
    }
    let mut exploration = Exploration::new(suite, args.budget, !session.no_recovery);
    if !is_suite {
        exploration.notes.push("`unkind init` writes the suite that the scenarios of findings go into".into());
    }
    session.drive(None, verbosity, args.format, async |session| search::explore(session, exploration).await)
}

fn suites(args: &Args, is_suite: bool) -> anyhow::Result<Vec<Suite>> {
    if is_suite {
        anyhow::ensure!(
            args.from.is_none(),
            "--from is for a chart or manifests; a suite's steps say what is upgraded"
        );
        return Ok(suite_files::load(std::slice::from_ref(&args.path), &args.one.overrides())?);
    }
    let draft = init::draft(&args.path, args.from.as_deref(), Path::new("."))?;
    for warning in &draft.warnings {
        output::err(format_args!("warning: {warning}"));
    }
    Ok(suite_files::parse(&draft.text, Path::new("unkind.yaml"), &args.one.overrides())?)
}

/// Any other file is a packed chart, a kustomization or a manifest.
fn is_suite(path: &Path) -> bool {
    path.is_file() && suite_files::is_suite(path, false)
}

/// Whether `path` is a chart that holds the current folder.
fn is_around_here(path: &Path) -> bool {
    let folder = path.canonicalize().map(|path| if path.is_file() { path.with_file_name("") } else { path });
    folder.is_ok_and(|folder| {
        folder.join("Chart.yaml").exists() && std::env::current_dir().is_ok_and(|here| here.starts_with(folder))
    })
}
