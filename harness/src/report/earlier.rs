//! Keeping the run that was in `--out` before this one.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use jiff::Timestamp;
use serde::Deserialize;
use walkdir::WalkDir;

use unkind_core::results::{Leg, Results};
use unkind_core::suite::slug;

/// Hidden, so that uploads and JUnit readers pass it over. It has a folder for each label, and in that one for each run.
pub const FOLDER: &str = ".earlier";
/// Of each label.
const KEPT: usize = 5;
/// A run's id is within this much of the start of its JSON.
const HEAD: u64 = 1024;

/// The little that is needed of the JSON of `run`, `bisect` or `explore`.
#[derive(Default, Deserialize)]
#[serde(default)]
struct StoredRun {
    run_id: String,
    started: Option<Timestamp>,
    probes: Vec<StoredProbe>,
}

#[derive(Deserialize)]
struct StoredProbe {
    suite: Option<String>,
}

/// A run's JSON, JUnit and HTML.
pub(super) fn report_names(run: &Results) -> [String; 3] {
    let label = run.label();
    let json = if run.search.is_some() { format!("{label}.json") } else { format!("results_{label}.json") };
    [json, format!("junit_{label}.xml"), format!("report_{label}.html")]
}

/// Moves away any other run that `run` would write over or be merged with, and says where to. It is cheap when there
/// is none, and is called before each write, since another run may be writing to the same folder.
pub fn set_aside(out: &Path, run: &Results) -> Result<Option<PathBuf>> {
    // A run that never had a cluster did not learn its leg.
    let leg = Leg::new(&run.leg.arch, None, None);
    let unnamed = Results { leg, scenarios: Vec::new(), search: run.search.clone(), run_id: String::new(), ..*run };
    let mut moved_to = None;
    for named in [&unnamed, run] {
        let reports = report_names(named).map(PathBuf::from);
        if is_of_another_run(&out.join(&reports[0]), &run.run_id) {
            let mut paths = [named, &unnamed].map(|named| evidence_folders(out, &named.label())).concat();
            paths.retain(|folder| !has_evidence_in(run, folder));
            let moved = move_run(out, &named.label(), reports, paths);
            moved_to = Some(moved.with_context(|| format!("cannot keep the earlier run in {}", out.display()))?);
        }
    }
    Ok(moved_to)
}

fn is_of_another_run(json: &Path, run_id: &str) -> bool {
    let mut head = Vec::new();
    let read = File::open(json).and_then(|file| file.take(HEAD).read_to_end(&mut head));
    read.is_ok() && !String::from_utf8_lossy(&head).contains(&format!("\"{run_id}\""))
}

/// Only these are ours: with `--out .`, a leg may have the name of one of the user's folders.
fn evidence_folders(out: &Path, label: &str) -> Vec<PathBuf> {
    let attempts = WalkDir::new(out.join(label)).min_depth(3).max_depth(3).into_iter().flatten();
    let ours = attempts.filter(|folder| folder.path().join("evidence.json").is_file());
    ours.filter_map(|folder| Some(folder.path().strip_prefix(out).ok()?.into())).collect()
}

fn has_evidence_in(run: &Results, folder: &Path) -> bool {
    let mut attempts = run.scenarios.iter().flat_map(|scenario| &scenario.attempts);
    attempts.any(|attempt| attempt.evidence.as_deref().map(Path::new) == Some(folder))
}

/// Those that `explore` wrote and nobody has edited since.
fn saved_suites(out: &Path, run: &StoredRun) -> Vec<PathBuf> {
    let is_saved = |text: String| run.probes.iter().any(|probe| probe.suite.as_ref() == Some(&text));
    let files = out.join("suites").read_dir().into_iter().flatten().flatten();
    let saved = files.filter(|file| fs::read_to_string(file.path()).is_ok_and(is_saved));
    saved.map(|file| Path::new("suites").join(file.file_name())).collect()
}

fn move_run(out: &Path, label: &str, reports: [PathBuf; 3], evidence: Vec<PathBuf>) -> io::Result<PathBuf> {
    let json = out.join(&reports[0]);
    let stored: StoredRun = serde_json::from_slice(&fs::read(&json)?).unwrap_or_default();
    let started = stored.started.unwrap_or_else(Timestamp::now).strftime("%Y-%m-%dT%H%M%SZ");
    let runs = out.join(FOLDER).join(label);
    let folder = runs.join(format!("{started}_{}", slug(&stored.run_id)));
    // The JSON goes last, so that the next run finishes a move that was cut short.
    for path in evidence.iter().chain(&saved_suites(out, &stored)).chain(reports.iter().rev()) {
        if out.join(path).exists() {
            fs::create_dir_all(folder.join(path).with_file_name(""))?;
            crate::claim::remove_all(&folder.join(path))?;
            fs::rename(out.join(path), folder.join(path))?;
        }
    }
    for emptied in evidence.iter().flat_map(|attempt| attempt.ancestors().skip(1).take(3)) {
        let _ = fs::remove_dir(out.join(emptied));
    }
    let mut others: Vec<_> = runs.read_dir()?.flatten().map(|run| run.path()).filter(|run| *run != folder).collect();
    others.sort();
    others.iter().rev().skip(KEPT - 1).try_for_each(|oldest| crate::claim::remove_all(oldest))?;
    Ok(folder)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::report::load::load;
    use crate::report::{Event, Report, ReportFiles, replace};
    use unkind_core::diagnose::Class;
    use unkind_core::results::AttemptResult;
    use unkind_core::results::made_up::{failure, results, scenario};

    /// Writes, as a run does, one that began at that second and failed in the scenario `name`.
    fn write_run(out: &Path, second: i64, name: &str, leg: Option<Leg>) -> Results {
        let mut run = results("amd64", Vec::new());
        (run.run_id, run.started) = (format!("run{second}"), Timestamp::from_second(second).ok());
        run.leg = leg.unwrap_or(run.leg);
        set_aside(out, &run).unwrap();
        let folder = format!("{}/ledger/{name}/1", run.label());
        replace(&out.join(&folder).join("evidence.json"), run.run_id.as_bytes()).unwrap();
        run.scenarios.push(scenario(name, vec![AttemptResult { evidence: Some(folder), ..failure(Class::CrashLoop) }]));
        let files = ReportFiles::new(out);
        files.on(Event::AttemptRecorded(&run));
        files.on(Event::RunFinished(&run));
        assert!(files.error().is_none());
        run
    }

    /// What the evidence of each run that `report` finds there says.
    fn evidence_in(folder: &Path) -> Vec<String> {
        let (runs, gaps) = load(&[folder.into()], None);
        assert_eq!(gaps, []);
        let evidence = |run: Results| run.scenarios[0].attempts[0].evidence.clone().unwrap() + "/evidence.json";
        runs.into_iter().map(|run| fs::read_to_string(evidence(run)).unwrap()).collect()
    }

    #[test]
    fn a_second_run_keeps_the_first_whole_where_report_does_not_look() {
        let out = tempfile::tempdir().unwrap();
        let first = write_run(out.path(), 1, "first", None);
        write_run(out.path(), 2, "second", None);
        assert_eq!(evidence_in(out.path()), ["run2"]);
        assert!(!out.path().join("amd64-v1_34/ledger/first").exists());
        let kept = out.path().join(".earlier/amd64-v1_34/1970-01-01T000001Z_run1");
        assert_eq!(evidence_in(&kept), ["run1"]);
        assert!(report_names(&first).iter().all(|name| kept.join(name).exists()));
    }

    #[test]
    fn five_earlier_runs_are_kept_and_other_legs_stay_where_they_are() {
        let out = tempfile::tempdir().unwrap();
        write_run(out.path(), 0, "same", Some(Leg::new("arm64", Some("v1.34.3"), None)));
        (1..=8).for_each(|second| drop(write_run(out.path(), second, "same", None)));
        assert_eq!(evidence_in(out.path()), ["run0", "run8"]);
        assert_eq!(evidence_in(&out.path().join(FOLDER)), ["run3", "run4", "run5", "run6", "run7"]);
    }

    #[test]
    fn a_run_that_never_had_a_cluster_is_not_merged_with_the_next() {
        let out = tempfile::tempdir().unwrap();
        write_run(out.path(), 1, "same", Some(Leg::new("amd64", None, None)));
        write_run(out.path(), 2, "same", None);
        assert_eq!([evidence_in(out.path()), evidence_in(&out.path().join(FOLDER))], [["run2"], ["run1"]]);
    }

    #[test]
    fn two_runs_at_once_do_not_write_over_each_other() {
        let out = tempfile::tempdir().unwrap();
        let longer = write_run(out.path(), 1, "longer", None);
        write_run(out.path(), 2, "shorter", None);
        ReportFiles::new(out.path()).on(Event::RunFinished(&longer));
        assert_eq!(evidence_in(&out.path().join(FOLDER)), ["run1", "run2"]);
    }

    #[test]
    fn the_users_own_files_stay_among_those_that_are_moved() {
        let out = tempfile::tempdir().unwrap();
        let earlier = json!({"run_id": "earlier", "probes": [{"suite": "saved"}, {"suite": null}]}).to_string();
        let users = ["suites/mine.yaml", "amd64-v1_34/a/b/c/notes"];
        let written = [("results_amd64-v1_34.json", earlier.as_str()), ("suites/saved.yaml", "saved")];
        for (name, content) in users.map(|name| (name, "mine")).into_iter().chain(written) {
            replace(&out.path().join(name), content.as_bytes()).unwrap();
        }
        let kept = set_aside(out.path(), &results("amd64", Vec::new())).unwrap().unwrap();
        assert!(users.iter().all(|name| out.path().join(name).exists()));
        assert!(written.iter().all(|(name, _)| kept.join(name).exists() && !out.path().join(name).exists()));
    }
}
