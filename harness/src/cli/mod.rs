//! The command line. Each command is one file, with its `Args` and its `run`.

mod bisect;
mod check;
mod completions;
mod doctor;
mod explain;
mod explore;
mod gc;
mod init;
mod recheck;
mod report;
mod run;
mod schema;
mod selection;
mod session;
mod stop;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use tracing_subscriber::EnvFilter;

use self::stop::Stop;
use crate::report::{Format, Verbosity, output};
use unkind_core::results::Exit;

const EXAMPLES: &str = "\
Examples:
  unkind init ./chart                   write a suite for a chart
  unkind run suite.yaml                 run it on a new kind cluster
  unkind explore ./chart                find weak points with no scenarios written
  unkind explain job.log                name the cause of a failed CI job
  unkind report results/                merge the results of a CI matrix

Exit codes: 0 as expected, 1 the software under test failed, 2 bad arguments or suite,
3 no verdict, 130 or 143 interrupted.";

/// Runs Kubernetes installs and upgrades on kind clusters under faults, and names the cause of each failure.
///
/// Results go to standard output and progress to standard error. `NO_COLOR` turns colour off.
///
/// On SIGINT, SIGTERM or SIGHUP, a run kills the step and all that it started, writes the reports so far, and removes
/// its cluster unless it has `--keep`. A second signal changes nothing, and under `nohup` SIGHUP stays ignored. If
/// Docker stalls or nobody reads the output, it gives up within 14 s and leaves the rest to `unkind gc`. A step's
/// processes are found by their process group and, on Linux, by the variable `UNKIND_OWNER`, so one that both leaves
/// the group and clears its environment is missed.
#[derive(Parser)]
#[command(name = "unkind", version, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: CliCommand,
    /// Print results only, and no progress
    #[arg(short, long, global = true, conflicts_with = "verbose")]
    quiet: bool,
    /// Also print the output of each step as it runs; twice, also a debug log, which RUST_LOG can narrow
    #[arg(short, long, global = true, action = clap::ArgAction::Count)]
    verbose: u8,
}

#[derive(Subcommand)]
enum CliCommand {
    Run(run::Args),
    Check(check::Args),
    Explain(explain::Args),
    Bisect(bisect::Args),
    Explore(explore::Args),
    Recheck(recheck::Args),
    Report(report::Args),
    Doctor(doctor::Args),
    Gc(gc::Args),
    Init(init::Args),
    Schema(schema::Args),
    Completions(completions::Args),
}

/// The whole command line, from which the manual's reference is written.
pub fn command() -> clap::Command {
    Cli::command()
}

pub fn main() -> ExitCode {
    let cli = Cli::parse();
    let verbosity = match (cli.quiet, cli.verbose) {
        (true, _) => Verbosity::Quiet,
        (_, 1..) => Verbosity::Verbose,
        _ => Verbosity::Normal,
    };
    let level = if cli.verbose > 1 { "unkind=debug" } else { "off" };
    let filter = EnvFilter::try_from_default_env().unwrap_or_else(|_| level.into());
    tracing_subscriber::fmt().with_env_filter(filter).with_writer(std::io::stderr).init();
    let outcome = match cli.command {
        CliCommand::Run(args) => run::run(&args, verbosity),
        CliCommand::Doctor(args) => doctor::run(&args),
        CliCommand::Bisect(args) => bisect::run(&args, verbosity),
        CliCommand::Explore(args) => explore::run(&args, verbosity),
        CliCommand::Gc(args) => gc::run(&args),
        CliCommand::Check(args) => check::run(&args),
        CliCommand::Explain(args) => explain::run(&args),
        CliCommand::Recheck(args) => recheck::run(&args),
        CliCommand::Report(args) => report::run(&args),
        CliCommand::Init(args) => init::run(&args),
        CliCommand::Schema(args) => schema::run(&args),
        CliCommand::Completions(args) => completions::run(&args),
    };
    let exit = outcome.unwrap_or_else(|stop| {
        output::err(format_args!("error: {:#}", stop.error));
        stop.exit
    });
    ExitCode::from(exit as u8)
}
