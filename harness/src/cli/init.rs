//! `unkind init`

use std::path::PathBuf;

use super::{Exit, Stop, output};
use crate::init;

const EXAMPLES: &str = "\
Examples:
  unkind init ./chart -f production.yaml --namespace shop
  unkind init ./chart --from oci://example.test/charts/ledger@1.4.0
  unkind init overlays/ci --out suites/ledger.yaml";

/// Write a suite for a Helm chart, a kustomization or a folder of manifests
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A chart (folder, .tgz, REPO/CHART or oci://, with an optional @VERSION), a kustomization, or manifests (folder or file)
    path: PathBuf,
    /// The release to upgrade from: a path or a URL, or for a chart also REPO/CHART, with an optional @VERSION
    #[arg(long, value_name = "EARLIER")]
    from: Option<String>,
    #[command(flatten)]
    helm: init::HelmOptions,
    /// The suite to write, which must not exist yet
    #[arg(long, value_name = "FILE", default_value = "unkind.yaml")]
    out: PathBuf,
}

pub fn run(args: &Args) -> Result<Exit, Stop> {
    let request = init::Request { path: args.path.clone(), from: args.from.clone(), helm: args.helm.clone() };
    let warnings = init::write(&request, &args.out).map_err(Stop::usage)?;
    for warning in warnings {
        output::err(format_args!("warning: {warning}"));
    }
    let file = shlex::try_quote(&args.out.to_string_lossy())?.into_owned();
    output::out(format_args!("Wrote {file}. Read it, then: unkind run {file}"));
    Ok(Exit::Ok)
}
