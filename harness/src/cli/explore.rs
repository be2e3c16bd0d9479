//! `unkind explore`

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::selection::OneSuite;
use super::{Exit, Format, Stop, Verbosity, output, session};
use crate::{init, search, suite_files};
use unkind_core::search::{Exploration, Variant};
use unkind_core::span;
use unkind_core::suite::{Suite, slug};

const EXAMPLES: &str = "\
Examples:
  unkind explore ./chart
  unkind explore oci://example.test/charts/ledger@1.4.0 --set replicas=2 --namespace shop
  unkind explore overlays/ci --budget 5m
  unkind explore ledger.yaml --format json";

/// Find the weak points of a suite, a chart or manifests, with no scenarios written
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A suite's file, or a chart, a kustomization or manifests, as for `unkind init`
    path: PathBuf,
    /// Stop after this long, creating clusters included
    #[arg(long, value_name = "TIME", default_value = "15m", value_parser = span::parse)]
    budget: Duration,
    /// The release to upgrade from, as for `unkind init`
    #[arg(long, value_name = "EARLIER")]
    from: Option<String>,
    #[command(flatten)]
    helm: init::HelmOptions,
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
    let request = init::Request { path: args.path.clone(), from: args.from.clone(), helm: args.helm.clone() };
    let draft = (!is_suite(&args.path)).then(|| init::for_explore(&request)).transpose().map_err(Stop::usage)?;
    let exploration = match &draft {
        Some(draft) => of_draft(args, draft)?,
        None => of_suite(args)?,
    };
    let mut session = args.session.clone();
    if session.out == Path::new("unkind-results") && is_around_here(&args.path) {
        session.out = tempfile::Builder::new().prefix("unkind-results-").tempdir()?.keep();
        output::err(format_args!("note: writing to {}, as Helm packs all files in a chart", session.out.display()));
    }
    session.drive(None, verbosity, args.format, async |session| search::explore(session, exploration).await)
}

fn of_suite(args: &Args) -> Result<Exploration, Stop> {
    if args.from.is_some() || !args.helm.is_empty() {
        let flags = "--from, --values, --set and --namespace";
        return Err(Stop::usage(anyhow::anyhow!("{flags} are for a chart or manifests; a suite's steps say those")));
    }
    let suites = suite_files::load(std::slice::from_ref(&args.path), &args.one.overrides()).map_err(Stop::usage)?;
    Ok(Exploration::new(args.one.choose(suites)?, args.budget, !args.session.no_recovery))
}

/// The first variant is explored in full, and each other one for what it adds.
fn of_draft(args: &Args, draft: &init::Draft) -> Result<Exploration, Stop> {
    for warning in &draft.warnings {
        output::err(format_args!("warning: {warning}"));
    }
    let suites = suite_files::parse(&draft.text, Path::new("unkind.yaml"), &args.one.overrides());
    let mut suites = args.one.filter(suites.map_err(Stop::usage)?)?;
    suites.iter_mut().for_each(|suite| suite.name.clone_from(&draft.name));
    let first = suites.remove(0);
    let mut notes = draft.warnings.clone();
    notes.extend(values_file(&first).map(|file| format!("explored with ci/{file}")));

    let mut variants = Vec::new();
    if let Some(command) = &draft.tests {
        let mut suite = first.clone();
        suite.healthy.run = Some(command.clone());
        // The tests are this version's, and an earlier one may have others.
        suite.steps.iter_mut().filter(|step| step.precondition).for_each(|step| step.healthy = false);
        variants.push(Variant::new("helm-test".into(), "the chart's own tests".into(), suite));
    }
    for suite in suites {
        let file = values_file(&suite).unwrap_or_default();
        let name = format!("values-{}", slug(file.trim_end_matches("-values.yaml")));
        variants.push(Variant::new(name, format!("with ci/{file}"), suite));
    }
    Ok(Exploration::new(first, args.budget, !args.session.no_recovery).of_generated_suite(variants, notes))
}

fn values_file(suite: &Suite) -> Option<String> {
    let path = suite.variant.get("values").filter(|path| *path != init::NO_VALUES)?;
    Some(Path::new(path).file_name()?.to_string_lossy().into_owned())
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
