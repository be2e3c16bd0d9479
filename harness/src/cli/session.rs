//! What the commands that use a cluster share: their flags, and a session that is closed on every path.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use super::{Exit, Format, Stop, Verbosity, output};
use crate::report::{Report, Reports};
use crate::run::{self, Jobs, Options, Session, Signals};
use unkind_core::plan::Shard;
use unkind_core::results::{Leg, Results};

#[derive(Debug, Clone, clap::Args)]
#[group(skip)]
pub struct Args {
    /// Where reports and evidence go. Inside a chart, the default is a temporary folder unless .helmignore has unkind*
    #[arg(long, value_name = "DIR", default_value = "unkind-results")]
    pub out: PathBuf,
    /// Decides every random choice [default: a new one, which is printed]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// The image of the nodes, such as kindest/node:v1.34.3 [default: kind's own]
    #[arg(long, value_name = "IMAGE", env = "UNKIND_NODE_IMAGE")]
    pub node_image: Option<String>,
    /// Names the results, in place of the nodes' architecture and Kubernetes version
    #[arg(long, value_name = "NAME", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    leg: Option<String>,
    /// How many attempts run side by side, each on a cluster of its own: a number or auto [default: 1, and auto for explore on a chart or manifests]
    #[arg(short, long, value_name = "N")]
    pub jobs: Option<Jobs>,
    /// Leave the cluster running as the last attempt left it, and print its kubeconfig
    #[arg(long)]
    keep: bool,
    /// Keep the cluster for the next run, and use the one that the last run kept
    #[arg(long, conflicts_with = "fresh")]
    reuse: bool,
    #[arg(skip)]
    pub reuses_only_the_last: bool,
    /// Create a cluster for each attempt, in place of resetting one
    #[arg(long)]
    fresh: bool,
    /// After a failure, do not wait to see whether the cluster recovers
    #[arg(long)]
    pub no_recovery: bool,
    /// Store the evidence of every attempt, not only of those that fail
    #[arg(long)]
    all_evidence: bool,
}

impl Args {
    /// Helm would pack the results into each later release, until that is too large to install.
    pub fn out_clear_of_chart(&self) -> std::io::Result<PathBuf> {
        let here = std::env::current_dir()?;
        let would_pack = |folder: &Path| {
            let ignored = std::fs::read_to_string(folder.join(".helmignore")).unwrap_or_default();
            folder.join("Chart.yaml").exists() && !ignored.contains("unkind")
        };
        if self.out != Path::new("unkind-results") || !here.ancestors().any(would_pack) {
            return Ok(self.out.clone());
        }
        let out = tempfile::Builder::new().prefix("unkind-results-").tempdir()?.keep();
        output::err(format_args!("note: writing to {}, as the chart's .helmignore lacks `unkind*`", out.display()));
        Ok(out)
    }

    fn seed(&self) -> u64 {
        self.seed.unwrap_or_else(|| fastrand::u64(..1_000_000))
    }

    /// Does `work` that needs no session, and finishes the reports.
    pub fn drive_without_cluster(
        &self,
        shard: Option<Shard>,
        verbosity: Verbosity,
        format: Format,
        work: impl AsyncFnOnce(Arc<dyn Report>, &mut Results),
    ) -> Result<Exit, Stop> {
        let reports = Arc::new(Reports::new(&self.out, verbosity, format));
        let arch = oci_spec::image::Arch::default().to_string();
        let mut results = run::begin_results(self.seed(), shard, Leg::new(&arch, None, self.leg.as_deref()));
        block_on(async {
            if let Err(exit) = Signals::listen()?.race(work(reports.clone(), &mut results)).await {
                return Ok(exit);
            }
            let exit = reports.exit(&results);
            reports.finish(&results).map(|()| exit).map_err(|error| Stop::unwritten(exit, error))
        })
    }

    /// Opens a session, does `work` in it until that ends or a signal comes, finishes the reports, and cleans up.
    ///
    /// The reports come before the cleaning, because CI systems kill soon after they signal.
    pub fn drive(
        &self,
        shard: Option<Shard>,
        verbosity: Verbosity,
        format: Format,
        work: impl AsyncFnOnce(&mut Session),
    ) -> Result<Exit, Stop> {
        let out = self.out_clear_of_chart()?;
        let reports = Arc::new(Reports::new(&out, verbosity, format));
        let options = Options {
            out,
            seed: self.seed(),
            node_image: self.node_image.clone().filter(|image| !image.is_empty()),
            leg: self.leg.clone(),
            shard,
            keep: self.keep,
            reuse: self.reuse,
            reuses_only_the_last: self.reuses_only_the_last,
            fresh: self.fresh,
            recovery: !self.no_recovery,
            all_evidence: self.all_evidence,
            jobs: self.jobs.unwrap_or(Jobs::Count(1)),
        };
        block_on(async {
            let signals = Signals::listen()?;
            let mut session = match signals.race(Session::open(options, reports.clone())).await {
                Ok(session) => session?,
                Err(exit) => return Ok(exit),
            };
            signals.enforce(session.mark());
            let interruption = signals.race(work(&mut session)).await.err();
            let exit = reports.exit(&session.results);
            let finished =
                reports.finish(&session.results).map(|()| exit).map_err(|error| Stop::unwritten(exit, error));
            let leftovers = tokio::select! {
                leftovers = session.close(interruption.is_some()) => leftovers,
                () = signals.out_of_time() => vec![anyhow::anyhow!("the engine took too long")],
            };
            for error in &leftovers {
                output::err(format_args!("error: could not clean up, so run `unkind gc` later: {error:#}"));
            }
            match (signals.received(), finished) {
                (Some(exit), Ok(_)) => Ok(exit),
                (Some(exit), Err(stop)) => Err(Stop { exit, ..stop }),
                (None, Ok(Exit::Ok)) if !leftovers.is_empty() => Ok(Exit::NoVerdict),
                (None, finished) => finished,
            }
        })
    }
}

/// Runs a command's asynchronous part.
pub fn block_on<T>(command: impl Future<Output = Result<T, Stop>>) -> Result<T, Stop> {
    crate::tls::provider();
    let runtime = tokio::runtime::Runtime::new()?;
    let outcome = runtime.block_on(command);
    // Long enough for tasks to be dropped, which kills their programs. A thread that is stuck is not worth more.
    runtime.shutdown_timeout(Duration::from_millis(500));
    outcome
}
