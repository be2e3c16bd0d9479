//! `unkind report`

use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow};

use super::{Exit, Format, Stop, output};
use crate::report::load::load;
use crate::report::{self, GitHub, summary, text};
use unkind_core::results::merge::{Gap, GapKind, Merged};

const EXAMPLES: &str = "\
Examples:
  unkind report artifacts/ --expect amd64-v1_34,arm64-v1_34
  unkind report tonight/ --compare last-night/ --out merged/";

/// Merge the results of many legs, shards and runs
///
/// It pools each scenario's attempts on each leg, and decides the verdicts again. Copies of a run count once. The
/// results of `explore` and `bisect` are shown beside those of `run` but not pooled: of two with one name, the worse is
/// shown. To require one of those, give `--expect` its file's name, as in `explore_amd64-v1_34`.
///
/// A failure rate comes with its Wilson 95% interval, and leaves out errors and inconclusive attempts. Failures are
/// grouped by fingerprint. A scenario is said to fail more on one architecture or Kubernetes version by Fisher's exact
/// test with Holm's correction, at 0.05; run every combination to tell those two apart.
///
/// Missing legs and shards, unfinished runs, and files that are unreadable, newer or over 256 MiB give exit code 3 and
/// a JUnit error. The JSON has `version`, `legs`, `scenarios`, `groups`, `skews`, `changes` and `gaps`.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Folders to search, at any depth, for the JSON files of run, bisect and explore; or such files
    #[arg(required = true, value_name = "DIR")]
    folders: Vec<PathBuf>,
    /// Where to write report.html, report.md and junit_merged.xml
    #[arg(long, value_name = "DIR", default_value = "unkind-results")]
    out: PathBuf,
    /// Earlier results, to tell what newly fails and what is fixed
    #[arg(long, value_name = "DIR")]
    compare: Option<PathBuf>,
    /// Fail only for what newly fails
    #[arg(long, requires = "compare")]
    only_new: bool,
    /// Legs that must have results
    #[arg(long, value_name = "LEG,...", value_delimiter = ',')]
    expect: Vec<String>,
    /// What to print
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    format: Format,
}

pub fn run(args: &Args) -> Result<Exit, Stop> {
    for folder in args.folders.iter().chain(&args.compare) {
        folder
            .metadata()
            .with_context(|| format!("cannot read results from {}", folder.display()))
            .map_err(Stop::usage)?;
    }
    let earlier = args.compare.as_deref().map(earlier).transpose()?;

    let (runs, mut gaps) = load(&args.folders, args.compare.as_deref());
    if runs.is_empty() && gaps.is_empty() {
        gaps.extend(
            args.folders.iter().map(|folder| Gap::of_file(GapKind::NoResults, folder, "holds no results_*.json")),
        );
    }
    let expected: Vec<_> = args.expect.iter().map(|leg| leg.trim().to_owned()).filter(|leg| !leg.is_empty()).collect();
    let mut merged = Merged::new(runs, gaps, &expected);
    if let Some(earlier) = earlier {
        merged.compare_with(&earlier);
    }

    let written = report::write_merged(&merged, &args.out);
    if let Some(github) = GitHub::from_env() {
        github.summarise(&merged);
    }
    match args.format {
        Format::Json => output::json(&summary::json(&merged))?,
        Format::Text => output::out(summary::text(&merged)),
    }
    let exit = if args.only_new { merged.exit_for_new() } else { merged.exit() };
    let page = written.map_err(|error| Stop::unwritten(exit, error))?;
    if args.format == Format::Text {
        output::out(text::line(&format!("Report: {}", page.display())));
    }
    Ok(exit)
}

fn earlier(folder: &Path) -> Result<Merged, Stop> {
    let (runs, gaps) = load(&[folder.into()], None);
    if runs.is_empty() && gaps.is_empty() {
        let folder = folder.display();
        return Err(Stop::usage(anyhow!(
            "{folder} holds no results_*.json; give --compare the --out of an earlier run"
        )));
    }
    Ok(Merged::new(runs, gaps, &[]))
}
