//! A leg's JUnit, JSON and HTML, kept up to date on disk.

use std::fs::Permissions;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, anyhow, ensure};
use parking_lot::Mutex;

use super::{Event, Report};
use super::{earlier, html, junit, markdown};
use unkind_core::evidence::without_url_passwords;
use unkind_core::results::Results;
use unkind_core::results::merge::Merged;

/// Within a scenario the files are left alone for this many times as long as they last took to write. So writing takes
/// at most a fiftieth of a run however large they grow, and a kill seldom loses a finished attempt.
const REST: u32 = 50;

pub struct ReportFiles {
    out: PathBuf,
    state: Mutex<FilesState>,
}

#[derive(Default)]
struct FilesState {
    /// Where the files were last written.
    paths: Option<[PathBuf; 3]>,
    rest_until: Option<Instant>,
    error: Option<String>,
}

impl ReportFiles {
    pub fn new(out: &Path) -> Self {
        Self { out: out.into(), state: Mutex::default() }
    }

    /// Why the last write failed. Each write holds all results so far, so one that succeeds mends those before it.
    pub fn error(&self) -> Option<anyhow::Error> {
        self.state.lock().error.clone().map(|error| anyhow!(error))
    }

    fn write(&self, results: &Results, state: &mut FilesState) -> anyhow::Result<()> {
        earlier::set_aside(&self.out, results)?;
        let paths = earlier::report_names(results).map(|name| self.out.join(name));
        let [json, xml, page] = &paths;
        let content = match &results.search {
            Some(search) => serde_json::to_string_pretty(search)?,
            None => serde_json::to_string_pretty(results)?,
        };
        // A URL can get here by ways that no attempt masks, such as a command line.
        replace(json, without_url_passwords(&content).as_bytes())?;
        let merged = Merged::of(results, &self.out);
        replace(xml, &junit::document(&junit::suites(&merged))?)?;
        replace(page, html::page(&merged, &self.out)?.as_bytes())?;

        // The leg is unknown until a cluster is up. Files left under that name would be merged as a second leg.
        for old in state.paths.replace(paths.clone()).into_iter().flatten().filter(|old| !paths.contains(old)) {
            let _ = std::fs::remove_file(old);
        }
        Ok(())
    }
}

impl Report for ReportFiles {
    fn on(&self, event: Event<'_>) {
        let (mut state, began) = (self.state.lock(), Instant::now());
        let results = match event {
            Event::AttemptRecorded(results) if state.rest_until.is_none_or(|until| until <= began) => results,
            Event::ScenarioFinished { results, .. } | Event::RunFinished(results) => results,
            _ => return,
        };
        state.error = self.write(results, &mut state).err().map(|error| format!("{error:#}"));
        state.rest_until = Some(began + began.elapsed() * REST);
    }
}

/// The files of `unkind report`. Returns the path of the page.
pub fn write_merged(merged: &Merged, out: &Path) -> anyhow::Result<PathBuf> {
    let (text, page) = (out.join("report.md"), out.join("report.html"));
    for (path, sign) in [(&text, "## unkind\n"), (&page, " · unkind</title>")] {
        let is_anothers = std::fs::read(path).is_ok_and(|content| !String::from_utf8_lossy(&content).contains(sign));
        ensure!(!is_anothers, "unkind did not write {}, and will not replace it: choose another --out", path.display());
    }
    let mut suites = junit::suites(merged);
    suites.extend(junit::gaps(&merged.gaps));
    replace(&out.join("junit_merged.xml"), &junit::document(&suites)?)?;
    replace(&text, markdown::page(merged, usize::MAX).as_bytes())?;
    replace(&page, html::page(merged, out)?.as_bytes())?;
    Ok(page)
}

/// Writes a file, and its folder if need be, so that a reader or a kill finds the old content or the new.
pub fn replace(path: &Path, content: &[u8]) -> anyhow::Result<()> {
    let write = || {
        let folder = path.parent().unwrap_or(Path::new("."));
        std::fs::create_dir_all(folder)?;
        // A temporary file is private unless told otherwise, and whoever uploads the reports may be another user.
        let mut file = tempfile::Builder::new().permissions(Permissions::from_mode(0o666)).tempfile_in(folder)?;
        file.write_all(content)?;
        file.persist(path).map(drop).map_err(|error| error.error)
    };
    write().with_context(|| format!("cannot write {}; free some space or choose another --out", path.display()))
}
