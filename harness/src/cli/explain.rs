//! `unkind explain`

use std::fs::File;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use anyhow::{Context, bail};

use super::explain_dump::{self, Input};
use super::{Exit, Format, Stop, output};
use unkind_core::attempt::{self, Conclusion};
use unkind_core::diagnose::{Diagnosis, DumpDiagnosis, diagnose, diagnose_dump, diagnose_log};
use unkind_core::evidence::{self, Evidence};
use unkind_core::journal;

const EVIDENCE: &str = "evidence.json";
const JOURNAL: &str = "journal.json";

/// Name the cause of a failure, from any log, an evidence folder or dumped objects
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  unkind explain job.log
  gh run view --log-failed | unkind explain
  kubectl get all -o yaml | unkind explain
  unkind explain unkind-results/amd64-v1_34/ledger/slow-lb/1")]
pub struct Args {
    /// A log, objects as YAML or JSON, an evidence folder, or - for standard input (the default)
    #[arg(value_name = "FILE|DIR|-")]
    input: Option<PathBuf>,
    /// How to print the diagnosis
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    format: Format,
}

pub fn run(args: &Args) -> Result<Exit, Stop> {
    let diagnosis = match explain(args.input.as_deref()).map_err(Stop::usage)? {
        Explained::Failure(diagnosis) => diagnosis,
        Explained::Objects(dump) => {
            explain_dump::print(&dump, args.format)?;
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

fn from_text(input: impl io::Read) -> io::Result<Explained> {
    Ok(match explain_dump::recognise(input)? {
        Input::Objects(objects) => Explained::Objects(diagnose_dump(&objects)),
        Input::Log(log) => Explained::Failure(diagnose_log(log)?),
    })
}

fn explain(input: Option<&Path>) -> anyhow::Result<Explained> {
    match input {
        None if io::stdin().is_terminal() => {
            bail!("nothing to explain: name a log or an evidence folder, or pipe a log in")
        }
        Some(folder) if folder.is_dir() => from_evidence(&evidence_in(folder)?).map(Explained::Failure),
        Some(file) if file.ends_with(EVIDENCE) || file.ends_with(JOURNAL) => {
            from_evidence(file).map(Explained::Failure)
        }
        Some(file) if file != Path::new("-") => {
            File::open(file).and_then(from_text).with_context(|| format!("cannot read {}", file.display()))
        }
        _ => from_text(io::stdin().lock()).context("cannot read standard input"),
    }
}

/// The folder's own evidence, or the only evidence below it.
fn evidence_in(folder: &Path) -> anyhow::Result<PathBuf> {
    // From the results folder down there are four levels: leg, suite, scenario and attempt.
    let root = glob::Pattern::escape(&folder.to_string_lossy());
    let at_depth =
        |depth| glob::glob(&format!("{root}/{}{EVIDENCE}", "*/".repeat(depth))).into_iter().flatten().flatten();
    let found =
        (0..=5).map(|depth| at_depth(depth).collect::<Vec<_>>()).find(|found| !found.is_empty()).unwrap_or_default();
    match found.as_slice() {
        [] => bail!(
            "{} holds no {EVIDENCE}: name the Evidence folder of a failed attempt, or a log file",
            folder.display()
        ),
        [only] => Ok(only.clone()),
        several => {
            let names: Vec<String> =
                several.iter().filter_map(|file| Some(format!("\n  {}", file.parent()?.display()))).collect();
            bail!(
                "{} holds the evidence of {} attempts; name one of them:{}",
                folder.display(),
                names.len(),
                names.concat()
            )
        }
    }
}

/// Replays the journal beside `file`. Evidence from before there were journals is diagnosed as it stands.
fn from_evidence(file: &Path) -> anyhow::Result<Diagnosis> {
    let journal = file.with_file_name(JOURNAL);
    if !journal.exists() {
        return Ok(diagnose(&read::<Evidence>(file, evidence::VERSION)?));
    }
    let replayed = attempt::replay(&read(&journal, journal::VERSION)?);
    // A later release may wait for something that this attempt never looked at.
    let Some(Conclusion { result, evidence, .. }) = replayed else {
        return Ok(diagnose(&read::<Evidence>(&file.with_file_name(EVIDENCE), evidence::VERSION)?));
    };
    let class = result.class.map(|class| format!(" as {class}")).unwrap_or_default();
    let recovery = result.recovery.map(|recovery| format!(", recovery {recovery}")).unwrap_or_default();
    output::err(format_args!("replayed {}: {}{class}{recovery}", journal.display(), result.verdict));
    Ok(result.diagnosis.unwrap_or_else(|| diagnose(&evidence)))
}

fn read<T: serde::de::DeserializeOwned>(file: &Path, newest: u32) -> anyhow::Result<T> {
    #[derive(serde::Deserialize)]
    struct Header {
        version: u32,
    }
    let json = std::fs::read(file).with_context(|| format!("cannot read {}", file.display()))?;
    let invalid = || format!("{} is not evidence that unkind wrote, or it is damaged", file.display());
    // The version comes first, since another one need not parse.
    let Header { version } = serde_json::from_slice(&json).with_context(invalid)?;
    if version > newest {
        bail!("{} has format version {version}, and this unkind reads up to {newest}: upgrade it", file.display());
    }
    serde_json::from_slice(&json).with_context(invalid)
}
