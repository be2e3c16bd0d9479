//! `unkind init`

use std::path::PathBuf;

use super::{Exit, Stop, output, session};
use crate::chart::{HelmOptions, Request};
use crate::init;

const EXAMPLES: &str = "\
Examples:
  unkind init ./chart --github
  unkind init charts --github
  unkind init ./chart -f production.yaml --namespace shop
  unkind init ./chart --from oci://example.test/charts/ledger@1.4.0
  unkind init overlays/ci --out suites/ledger.yaml";

/// Write a suite for a Helm chart, a kustomization or a folder of manifests
///
/// The suite installs, upgrades, restarts and uninstalls, and has a scenario for each fault that is sure to hit. For
/// an operator, it also creates and deletes the samples.
///
/// It also writes `unkind.schema.json` for editors, and overwrites nothing. The suite lists the images that Docker has.
/// For a chart, each `ci/*-values.yaml` is a variant unless you give `-f`, missing dependencies are fetched in `setup`,
/// and `helm test` is part of the health check if Docker can find the tests' images. If the chart needs a value, a
/// warning names it. A password in `--set` is not written: the suite takes it from a variable, which is named.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A chart (folder, .tgz, REPO/CHART or oci://, with an optional @VERSION), a kustomization, or manifests (folder or file); with --github, also a folder of charts, which needs no suite
    path: PathBuf,
    /// The release to upgrade from: a path or a URL, or for a chart also REPO/CHART, with an optional @VERSION
    #[arg(long, value_name = "EARLIER")]
    from: Option<String>,
    #[command(flatten)]
    helm: HelmOptions,
    /// Custom resources for the operator, as a file or a folder; may be repeated. Default: those in the project's config/samples, bundle or examples
    #[arg(long, value_name = "PATH")]
    sample: Vec<PathBuf>,
    /// The suite to write, which must not exist yet
    #[arg(long, value_name = "FILE", default_value = "unkind.yaml")]
    out: PathBuf,
    /// Also write .github/workflows/unkind.yml, which runs the suite on amd64 and arm64, unless one could only fail; a suite that exists is kept
    #[arg(long)]
    github: bool,
}

impl Args {
    fn request(&self) -> Request {
        let (path, from, helm) = (self.path.clone(), self.from.clone(), self.helm.clone());
        Request { path, from, helm, setup: Vec::new(), samples: self.sample.clone() }
    }
}

pub fn run(args: &Args) -> Result<Exit, Stop> {
    if !args.github {
        return write_suite(args);
    }
    if crate::repository::holds_charts(&args.path) {
        return write_workflow(&init::Workflow::for_charts(&args.path).map_err(Stop::usage)?);
    }
    let mut workflow = init::Workflow::for_suite(&args.out).map_err(Stop::usage)?;
    if args.out.is_file() {
        output::out(format_args!("Kept {} as it is.", args.out.display()));
    } else {
        write_suite(args)?;
    }
    if let Some(leg) = session::block_on(async { Ok(init::hopeless_leg(&args.request()).await) })? {
        workflow.leave_out(&leg);
    }
    write_workflow(&workflow)
}

fn write_workflow(workflow: &init::Workflow) -> Result<Exit, Stop> {
    workflow.write().map_err(Stop::usage)?;
    output::out(format_args!("Wrote {}.", workflow.path.display()));
    for warning in &workflow.warnings {
        output::err(format_args!("warning: {warning}"));
    }
    Ok(Exit::Ok)
}

fn write_suite(args: &Args) -> Result<Exit, Stop> {
    let request = args.request();
    let warnings = session::block_on(async { init::write(&request, &args.out).await.map_err(Stop::usage) })?;
    for warning in warnings {
        output::err(format_args!("warning: {warning}"));
    }
    let file = shlex::try_quote(&args.out.to_string_lossy())?.into_owned();
    output::out(format_args!("Wrote {file}. Read it, then: unkind run {file}"));
    Ok(Exit::Ok)
}
