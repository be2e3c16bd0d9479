//! `unkind doctor`

use console::style;

use super::{Exit, Format, Stop, output, session};
use crate::doctor::{self, DoctorCheck, DoctorStatus};
use crate::report::text;
use crate::run::Signals;

const JSON_VERSION: u32 = 1;

const EXAMPLES: &str = "\
Examples:
  unkind doctor
  unkind doctor --node-image kindest/node:v1.34.3 --format json

Exit codes: 0 runs can work here, perhaps with warnings; 3 they cannot.";

/// Check that this machine can run suites, and say how to fix what is wrong
///
/// It fails when Docker or kind is missing or refused, when Docker has under 128 MiB of disk or the machine under 512
/// MiB of memory, when a container cannot connect to unkind, when the node image lacks a program such as `nft`, and on
/// cgroup v1 with Kubernetes 1.35 or later.
///
/// It warns of a kind older than 0.23, no kubectl, under 256 inotify instances or 65,536 watches, under 4 GiB of disk,
/// under 2 GiB of memory or 1 GiB available, and cgroup v1 with an unknown Kubernetes version. It pulls nothing, and
/// skips a check for which Docker has no image.
///
/// The JSON has `version`, `ok` and `checks`. Each check has a `name` (`engine`, `kind`, `kubectl`, `inotify`, `disk`,
/// `memory`, `cgroups`, `network` or `image`), a `status` (`ok`, `warning`, `failed` or `skipped`), a `detail` and a
/// `fix`.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The image of the nodes that runs will use [default: kind's own]
    #[arg(long, value_name = "IMAGE", env = "UNKIND_NODE_IMAGE")]
    node_image: Option<String>,
    /// How to print the checks
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    format: Format,
}

pub fn run(args: &Args) -> Result<Exit, Stop> {
    session::block_on(async {
        let signals = Signals::listen()?;
        // A signal waits for the checks, which are short, so that their container is removed.
        let checks = tokio::select! {
            checks = doctor::examine(args.node_image.as_deref().filter(|image| !image.is_empty())) => checks,
            () = signals.out_of_time() => Vec::new(),
        };
        if let Some(exit) = signals.received() {
            return Ok(exit);
        }
        let ok = checks.iter().all(|check| check.status != DoctorStatus::Failed);
        match args.format {
            Format::Json => output::json(&serde_json::json!({"version": JSON_VERSION, "ok": ok, "checks": checks}))?,
            Format::Text => checks.iter().for_each(print),
        }
        Ok(if ok { Exit::Ok } else { Exit::NoVerdict })
    })
}

fn print(check: &DoctorCheck) {
    let word = match check.status {
        DoctorStatus::Ok => style("ok").green(),
        DoctorStatus::Warning => style("warning").yellow(),
        DoctorStatus::Failed => style("FAILED").red().bold(),
        DoctorStatus::Skipped => style("skipped").dim(),
    };
    output::out(format_args!("{word:<8} {:<8} {}", check.name, text::line(&check.detail)));
    if let Some(fix) = &check.fix {
        output::out(format_args!("{:17} Fix: {fix}", ""));
    }
}
