//! `unkind recheck`

use std::path::PathBuf;

use anyhow::{Context, anyhow};
use unkind_core::render::SavedFlaw;

use super::{Exit, Stop, output};
use crate::chart::helm;
use crate::render::{self, RenderRequest};

/// Look again for one flaw that the probe `render` found; its saved suite runs this
///
/// It renders with plain Helm, and makes a dry run on the cluster of `KUBECONFIG`. The exit code is 1 while the flaw is
/// there.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  unkind run unkind-results/suites/render-replicas.yaml")]
pub struct Args {
    /// The release's name
    name: String,
    /// The chart, as Helm takes it
    chart: PathBuf,
    /// The flaw, as `explore` wrote it
    #[arg(long, value_name = "JSON")]
    flaw: String,
    /// The version of a remote chart
    #[arg(long)]
    version: Option<String>,
    /// The release's namespace
    #[arg(long, default_value = "default")]
    namespace: String,
    /// A values file; may be repeated
    #[arg(long, value_name = "FILE")]
    values: Vec<String>,
    /// A value, as for Helm; may be repeated
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
}

pub fn run(args: &Args) -> Result<Exit, Stop> {
    let saved: SavedFlaw =
        serde_json::from_str(&args.flaw).context("--flaw is not as `explore` wrote it").map_err(Stop::usage)?;
    if saved.version != 1 {
        return Err(Stop::usage(anyhow!("--flaw is of version {}, which needs a later unkind", saved.version)));
    }
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let found = runtime.block_on(async {
        let scratch = tempfile::tempdir()?;
        let chart = match args.chart.exists() {
            true => args.chart.clone(),
            false => helm::pull(&args.chart.to_string_lossy(), args.version.as_deref(), scratch.path()).await?,
        };
        let files = args.values.iter().map(|file| format!("--values={file}"));
        let flags = files.chain(args.set.iter().map(|setting| format!("--set={setting}"))).collect();
        let request = RenderRequest {
            chart,
            flags,
            release: args.name.clone(),
            namespace: args.namespace.clone(),
            earlier: None,
            crds: Vec::new(),
        };
        let mut config = kube::Config::infer().await.context("it needs a cluster, for a dry run")?;
        // The cluster is on this machine, whatever HTTPS_PROXY says.
        config.proxy_url = None;
        let client = kube::Client::try_from(config)?;
        render::recheck(&request, &saved, Some(client)).await
    })?;
    let Some(symptom) = found else { return Ok(Exit::Ok) };
    output::err(format_args!("error: {}: {}", symptom.id.template, symptom.message));
    Ok(Exit::Failed)
}
