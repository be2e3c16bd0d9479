//! `unkind explain` on an attempt's evidence folder.

use std::path::{Path, PathBuf};

use anyhow::{Context, bail};

use crate::cli::output;
use unkind_core::attempt::{self, Conclusion};
use unkind_core::diagnose::{Diagnosis, diagnose};
use unkind_core::evidence::{self, Evidence};
use unkind_core::journal;

pub const EVIDENCE: &str = "evidence.json";
pub const JOURNAL: &str = "journal.json";

/// The folder's own evidence, or the only evidence below it.
pub fn file_in(folder: &Path) -> anyhow::Result<PathBuf> {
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
pub fn diagnosis_of(file: &Path) -> anyhow::Result<Diagnosis> {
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
