//! `unkind explore`

use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::Duration;

use anyhow::{Context, anyhow};
use tempfile::TempDir;
use unkind_core::chart::relative;
use unkind_core::explore::{ProbeSelection, Target};
use unkind_core::plan::Shard;
use unkind_core::platform::Platform;
use unkind_core::span;
use unkind_core::suite::{Pattern, Suite};

use super::selection::OneSuite;
use super::{Exit, Format, Stop, Verbosity, output, session};
use crate::chart::{self, HelmOptions, Reader, Request};
use crate::explore::{self, Plan, Platforms, SavedSuites};
use crate::run::Jobs;
use crate::suite_files;

/// What `--variant values=GLOB` knows a chart's defaults by.
const NO_VALUES: &str = "/dev/null";

const EXAMPLES: &str = "\
Examples:
  unkind explore ./chart
  unkind explore oci://example.test/charts/ledger@1.4.0 --set replicas=2 --namespace shop
  unkind explore ./chart --from oci://example.test/charts/ledger@1.3.0
  unkind explore ./chart --probe 'with-*' --skip 'with-metrics.*'
  unkind explore ./chart --probe 'platform*' --platform linux/arm64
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
    helm: HelmOptions,
    /// A platform that the software promises, such as linux/arm64; may be repeated
    #[arg(long, value_name = "OS/ARCH")]
    platform: Vec<Platform>,
    /// Only the probes that match; may be repeated
    #[arg(long, value_name = "GLOB")]
    probe: Vec<Pattern>,
    /// Not the probes that match; may be repeated
    #[arg(long, value_name = "GLOB")]
    skip: Vec<Pattern>,
    /// Only part I of the probes, split into N; `unkind report` joins the parts
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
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
        return Err(Stop::usage(anyhow!("--budget must be more than zero")));
    }
    let selection = ProbeSelection { probes: args.probe.clone(), skips: args.skip.clone(), shard: args.shard };
    selection.check(&explore::kind_names()).map_err(|why| Stop::usage(anyhow!(why)))?;
    let mut session = args.session.clone();
    session.out = session.out_clear_of_chart()?;
    let saved = SavedSuites::new(&session.out);
    let (mut target, _copies) = if is_suite(&args.path) {
        (of_suite(args)?, None)
    } else {
        session.jobs.get_or_insert(Jobs::Auto);
        let (target, copies) = session::block_on(of_software(args, &saved))?;
        (target, Some(copies))
    };
    target.suite.platforms.extend(args.platform.iter().cloned());
    let platforms = Platforms::new(&target, &selection, session.node_image.as_deref()).map(Rc::new);
    let plan = Plan { platforms, target, selection, budget: args.budget, recovery: !session.no_recovery, saved };
    if plan.needs_a_cluster() {
        return session.drive(args.shard, verbosity, args.format, async |session| plan.run(session).await);
    }
    let work = async |report, results: &mut _| plan.run_without_cluster(report, results).await;
    session.drive_without_cluster(args.shard, verbosity, args.format, work)
}

fn of_suite(args: &Args) -> Result<Target, Stop> {
    if args.from.is_some() || !args.helm.is_empty() {
        let flags = "--from, --values, --set and --namespace";
        return Err(Stop::usage(anyhow!("{flags} are for a chart or manifests; a suite's steps say those")));
    }
    let suites = suite_files::load(std::slice::from_ref(&args.path), &args.one.overrides()).map_err(Stop::usage)?;
    Ok(Target::new(args.one.choose(suites)?, None))
}

/// With the folder that holds the copies of charts.
async fn of_software(args: &Args, saved: &SavedSuites) -> Result<(Target, TempDir), Stop> {
    let request = Request { path: args.path.clone(), from: args.from.clone(), helm: args.helm.clone() };
    let (folder, overrides) = (chart::real_path(saved.folder()).map_err(Stop::usage)?, args.one.overrides());
    let outline = "{version: 1, name: explore, steps: [{name: install, run: 'true'}]}";
    let outline = suite_files::parse(outline, &folder.join("unkind.yaml"), &overrides).map_err(Stop::usage)?.remove(0);
    let (ci_files, wants_defaults) = chosen_variants(args, &outline, request.ci_files(), &folder)?;

    let mut reader = Reader::new(&request, &folder, true)?;
    let software = reader.read(&ci_files, wants_defaults).await.map_err(Stop::usage)?;
    for warning in &reader.warnings {
        output::err(format_args!("warning: {warning}"));
    }
    std::fs::create_dir_all(&folder)
        .with_context(|| format!("cannot write to {}: choose another --out", saved.folder().display()))?;
    // Annotations point at the chart, as the suite is in no file.
    let file = Some(args.path.join("Chart.yaml")).filter(|chart| chart.exists()).unwrap_or(args.path.clone());
    let suite = Suite { name: software.current.release.name.clone(), file, folder: folder.clone(), ..outline };
    let kind_config = overrides.kind_config.map(std::path::absolute).transpose()?;
    let saved_config = kind_config.map_or(saved.workers_file.clone(), |path| path.to_string_lossy().into_owned());
    Ok((Target { saved_config, notes: reader.warnings, ..Target::new(suite, Some(software)) }, reader.scratch))
}

/// The ci files that `--variant` leaves, and whether it leaves the defaults.
fn chosen_variants(
    args: &Args,
    outline: &Suite,
    mut files: Vec<PathBuf>,
    folder: &Path,
) -> Result<(Vec<PathBuf>, bool), Stop> {
    let names = files.iter().map(|file| relative(file, folder)).chain([NO_VALUES.into()]);
    let variant =
        |name: String| Suite { name: name.clone(), variant: [("values".into(), name)].into(), ..outline.clone() };
    let chosen = args.one.filter(names.map(variant).collect())?;
    let is_chosen = |name: &str| chosen.iter().any(|suite| suite.name == name);
    files.retain(|file| is_chosen(&relative(file, folder)));
    Ok((files, is_chosen(NO_VALUES)))
}

/// Any other file is a packed chart, a kustomization or a manifest.
fn is_suite(path: &Path) -> bool {
    path.is_file() && suite_files::is_suite(path, false)
}
