//! Finding and reading the JSON files of `run`, `bisect` and `explore`.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::IgnoredAny;
use walkdir::WalkDir;

use super::earlier;
use unkind_core::results::merge::{Gap, GapKind, locate_evidence};
use unkind_core::results::{Results, Search, SearchBody, VERSION, Verdict};

const MAX_FILE_BYTES: u64 = 256 << 20;

/// The runs in `places`, which are files, or folders to search; and the files that could not be used.
/// The search does not enter the folder `except`, nor those of runs that were set aside.
pub fn load(places: &[PathBuf], except: Option<&Path>) -> (Vec<Results>, Vec<Gap>) {
    let except = except.and_then(|folder| folder.canonicalize().ok());
    let excepted =
        |path: &Path| path.ends_with(earlier::FOLDER) || (except.is_some() && path.canonicalize().ok() == except);
    let mut runs = BTreeMap::new();
    let mut gaps = Vec::new();
    for place in places {
        let walk = WalkDir::new(place).follow_links(true).sort_by_file_name().into_iter();
        for entry in
            walk.filter_entry(|entry| entry.depth() == 0 || !entry.file_type().is_dir() || !excepted(entry.path()))
        {
            let read = match entry {
                Ok(entry) if entry.file_type().is_file() && (entry.depth() == 0 || is_results(entry.path())) => {
                    read(entry.path())
                }
                // A link that loops or leads nowhere hides no results, unless it is named as some.
                Err(error) => match error.path() {
                    Some(path) if is_results(path) || (error.loop_ancestor().is_none() && path.is_dir()) => {
                        Err(unreadable(path, &error))
                    }
                    _ => continue,
                },
                Ok(_) => continue,
            };
            match read {
                Err(gap) => gaps.push(gap),
                // Two copies of one run: the later was saved with more in it.
                Ok(run) => match runs.entry((run.run_id.clone(), run.leg.name.clone(), run.shard, target_of(&run))) {
                    Entry::Vacant(slot) => drop(slot.insert(run)),
                    Entry::Occupied(mut slot) if progress(&run) > progress(slot.get()) => drop(slot.insert(run)),
                    Entry::Occupied(_) => {}
                },
            }
        }
    }
    gaps.sort();
    gaps.dedup();
    (runs.into_values().collect(), gaps)
}

/// One run of `explore` has a file for each of its targets.
fn target_of(run: &Results) -> Option<String> {
    run.search.as_ref().map(|search| search.head.suite.clone())
}

fn is_results(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    ["results_", "bisect_", "explore_"].iter().any(|start| name.starts_with(start)) && name.ends_with(".json")
}

fn progress(run: &Results) -> (bool, usize, usize) {
    (!run.unfinished, run.scenarios.len(), run.scenarios.iter().map(|scenario| scenario.attempts.len()).sum())
}

/// The fields that say what a file is.
#[derive(Deserialize)]
struct FileFormat {
    version: u64,
    outcome: Option<IgnoredAny>,
    probes: Option<IgnoredAny>,
}

impl FileFormat {
    fn parse(&self, bytes: &[u8]) -> serde_json::Result<Results> {
        let body = match (self.outcome, self.probes) {
            (Some(_), _) => SearchBody::Bisect(serde_json::from_slice(bytes)?),
            (_, Some(_)) => SearchBody::Explore(serde_json::from_slice(bytes)?),
            (None, None) => return serde_json::from_slice(bytes),
        };
        Ok(Search { head: serde_json::from_slice(bytes)?, body }.into_results())
    }
}

fn read(path: &Path) -> Result<Results, Gap> {
    if path.metadata().is_ok_and(|file| file.len() > MAX_FILE_BYTES) {
        return Err(unreadable(path, &format!("it is over {} MiB", MAX_FILE_BYTES >> 20)));
    }
    let bytes = std::fs::read(path).map_err(|error| unreadable(path, &error))?;
    let invalid = |error: serde_json::Error| match error.is_eof() {
        true => Gap::of_file(GapKind::Truncated, path, "is truncated"),
        false => unreadable(path, &error),
    };
    let format: FileFormat = serde_json::from_slice(&bytes).map_err(invalid)?;
    let version = format.version;
    if version > u64::from(VERSION) {
        let problem = format!("has the newer format {version}, and this unkind reads up to {VERSION}: upgrade it");
        return Err(Gap::of_file(GapKind::NewerFormat, path, &problem));
    }
    let mut run = format.parse(&bytes).map_err(invalid)?;
    if let Some(shard) = run.shard.filter(|shard| !(1..=shard.count).contains(&shard.index)) {
        return Err(unreadable(path, &format!("there is no shard {}/{}", shard.index, shard.count)));
    }
    locate_evidence(&mut run, path.parent().unwrap_or(Path::new("")));
    keep_known_failures(&mut run);
    Ok(run)
}

fn unreadable(path: &Path, why: &dyn std::fmt::Display) -> Gap {
    Gap::of_file(GapKind::Unreadable, path, &format!("cannot be read: {why}"))
}

/// A migration: in files of 05edfc7, `known_failure` may have excused a class that had been split from the one that it
/// names. The stored verdict stands.
fn keep_known_failures(run: &mut Results) {
    for scenario in run.scenarios.iter_mut().filter(|scenario| scenario.verdict == Verdict::KnownFailure) {
        scenario.known_failure = scenario.class.clone();
    }
}
