//! `unkind explore`

mod subjects;

use std::collections::HashSet;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::anyhow;
use serde_json::json;
use unkind_core::explore::ProbeSelection;
use unkind_core::plan::Shard;
use unkind_core::platform::Platform;
use unkind_core::suite::Pattern;
use unkind_core::{results, span};

use self::subjects::{Subjects, is_suite};
use super::selection::OneSuite;
use super::{Exit, Format, Stop, Verbosity, output, session};
use crate::chart::HelmOptions;
use crate::explore::{self, ExplorePlan};
use crate::report::text;
use crate::repository::{self, Members};
use crate::run::Jobs;

/// Under `--out`, since saved suites upgrade from it. It is hidden from uploads.
const COPY_OF_BASE: &str = ".base";

const EXAMPLES: &str = "\
Examples:
  unkind explore ./chart
  unkind explore oci://example.test/charts/ledger@1.4.0 --set replicas=2 --namespace shop
  unkind explore ./chart --from oci://example.test/charts/ledger@1.3.0
  unkind explore ./chart --probe 'with-*' --skip 'with-metrics.*'
  unkind explore ./chart --probe 'platform*' --platform linux/arm64
  unkind explore charts --since origin/main
  unkind explore config/default --sample config/samples
  unkind explore overlays/ci --budget 5m
  unkind explore ledger.yaml --format json";

/// Find the weak points of a suite, a chart or manifests, with no scenarios written
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A suite's file, or a chart, a kustomization or manifests, as for `unkind init`; or a folder of charts
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Only the charts that changed since the merge base with this commit, and only findings that are new
    #[arg(long, value_name = "REF")]
    since: Option<String>,
    /// Add the findings to unkind-accepted.yaml in the target's folder, so that they no longer count
    #[arg(long)]
    accept: bool,
    /// Manifests, such as CRDs and Secrets, to apply once to each cluster; may be repeated
    #[arg(long, value_name = "PATH")]
    setup: Vec<PathBuf>,
    /// Custom resources for the operator, as a file or a folder; may be repeated. Default: those in the project's config/samples, bundle or examples
    #[arg(long, value_name = "PATH")]
    sample: Vec<PathBuf>,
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
    let copies = session.out.join(COPY_OF_BASE);
    let Members { members, are_several, notes } = session::block_on(async {
        repository::members(&args.paths, args.since.as_deref(), &copies).await.map_err(Stop::usage)
    })?;
    for note in notes {
        output::err(format_args!("note: {note}"));
    }
    if members.is_empty() {
        match args.format {
            Format::Json => output::json(&json!({"version": results::VERSION, "targets": []}))?,
            Format::Text => output::out(text::line(&format!(
                "No chart has changed since {}.",
                args.since.as_deref().unwrap_or_default()
            ))),
        }
        return Ok(Exit::Ok);
    }
    if are_several && args.from.is_some() {
        return Err(Stop::usage(anyhow!("--from is one target's earlier release: for several, use --since")));
    }
    if members.iter().all(|member| !is_suite(&member.path)) {
        session.jobs.get_or_insert(Jobs::Auto);
    }
    // Its jobs swap clusters as the plan needs, and those that were left running would crowd the machine.
    session.reuses_only_the_last = true;

    let mut reader = Subjects {
        args,
        selection: &selection,
        out: &session.out,
        are_several,
        copies: Vec::new(),
        names: HashSet::new(),
    };
    let subjects = session::block_on(reader.read_all(&members))?;
    let (budget, recovery, accepts) = (args.budget, !session.no_recovery, args.accept);
    let plan = ExplorePlan { subjects, are_several, selection: selection.clone(), budget, recovery, accepts };
    if plan.needs_a_cluster() {
        return session.drive(args.shard, verbosity, args.format, async |session| plan.run(session).await);
    }
    let work = async |report, results: &mut _| plan.run_without_cluster(report, results).await;
    session.drive_without_cluster(args.shard, verbosity, args.format, work)
}
