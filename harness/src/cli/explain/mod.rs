//! `unkind explain`

mod dump;
mod packing;
mod stored;

use std::fs::File;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use anyhow::{Context, bail};

use super::{Exit, Format, Stop, output};
use dump::DumpInput;
use packing::Unpacked;
use stored::{EVIDENCE, JOURNAL};
use unkind_core::diagnose::{Diagnosis, DumpDiagnosis, diagnose_dump, diagnose_jobs, diagnose_log};

/// Name the cause of a failure, from any log, an evidence folder or dumped objects
///
/// It needs no cluster and no Docker. It exits 0 whenever it could read its input, even if the class is `unknown`, and
/// 2 on other binary input or an archive that unpacks to more than 1 GiB.
///
/// A log is judged by its last error, the 60 messages before it, and what follows, and a later success clears an
/// earlier warning. In a GitHub job only the failed step counts, with the state of objects that later steps print, and
/// in a `.zip` only the failed job that shows its cause best. The last 384 KB are read closely, and as much again of
/// earlier parts with errors. A log cannot show whether a pod has `hostNetwork`, so `address already in use` is taken
/// for `host-port-conflict`. An error that the log went on from does not decide, and one from Docker Compose, a cloud
/// or a unit test is `unknown`.
///
/// The JSON has `class`, `summary` and `advice`; `confidence`, which is `low` for `unknown` and for a hint from loose
/// wording, and otherwise `high`; `evidence`, the deciding facts, each with `text` and a `line` or `at` in seconds;
/// `symptoms`, other classes that fit; `independent`, up to eight other failures; `changed`, what a failed upgrade had
/// `created`, `updated` or `deleted` and not rolled back; and `fingerprint`, which is the same for the same failure in
/// any run. Except for a log, it also has the `object` at fault, and a `deadline` if time ran out, with `owner`
/// (`installer`, `progress`, `step` or `health-check`), `at`, `waited` and `sentence`.
///
/// Dumped objects, up to 64 MiB, are judged by the rules of the health check. The JSON then has `unhealthy`, each with
/// `object`, `state` (`failed` or `progressing`), `message`, `class` and `fails`.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  unkind explain job.log
  gh run view --log-failed | unkind explain
  kubectl get all -o yaml | unkind explain
  unkind explain unkind-results/amd64-v1_34/ledger/slow-lb/1")]
pub struct Args {
    /// A log (also .gz, or a .zip of job logs), objects as YAML or JSON, an evidence folder, or - for standard input (the default)
    #[arg(value_name = "FILE|DIR|-")]
    input: Option<PathBuf>,
    /// How to print the diagnosis
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    format: Format,
}

pub fn run(args: &Args) -> Result<Exit, Stop> {
    let diagnosis = match explain(args.input.as_deref()).map_err(Stop::usage)? {
        Explained::Failure(diagnosis) => diagnosis,
        Explained::Objects(objects) => {
            dump::print(&objects, args.format)?;
            return Ok(Exit::Ok);
        }
    };
    match args.format {
        Format::Json => output::json(&diagnosis)?,
        Format::Text => output::out(format_args!("{}\n{diagnosis}\n  Fix:      {}", diagnosis.class, diagnosis.advice)),
    }
    Ok(Exit::Ok)
}

enum Explained {
    Failure(Diagnosis),
    Objects(DumpDiagnosis),
}

fn from_stream(input: impl io::Read) -> anyhow::Result<Explained> {
    let text = match packing::unpack(input)? {
        Unpacked::Jobs(jobs) => return Ok(Explained::Failure(diagnose_jobs(jobs))),
        Unpacked::Text(text) => text,
    };
    Ok(match dump::recognise(text)? {
        DumpInput::Objects(objects) => Explained::Objects(diagnose_dump(&objects)),
        DumpInput::Log(log) => Explained::Failure(diagnose_log(log)?),
    })
}

fn explain(input: Option<&Path>) -> anyhow::Result<Explained> {
    match input {
        None if io::stdin().is_terminal() => {
            bail!("nothing to explain: name a log or an evidence folder, or pipe a log in")
        }
        Some(folder) if folder.is_dir() => stored::diagnosis_of(&stored::file_in(folder)?).map(Explained::Failure),
        Some(file) if file.ends_with(EVIDENCE) || file.ends_with(JOURNAL) => {
            stored::diagnosis_of(file).map(Explained::Failure)
        }
        Some(file) if file != Path::new("-") => {
            let opened = File::open(file).map_err(anyhow::Error::from);
            opened.and_then(from_stream).with_context(|| format!("cannot read {}", file.display()))
        }
        _ => from_stream(io::stdin().lock()).context("cannot read standard input"),
    }
}
