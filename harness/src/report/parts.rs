//! The reports of a run with several targets: each has its own files in `OUT/NAME`, and one report covers them all.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use parking_lot::Mutex;
use unkind_core::results::Results;
use unkind_core::results::merge::{Merged, locate_evidence};

use super::{Event, Report, ReportFiles};

#[derive(Default)]
pub struct ReportParts(Mutex<BTreeMap<PathBuf, ReportPart>>);

struct ReportPart {
    files: ReportFiles,
    results: Results,
}

impl ReportParts {
    pub fn record(&self, out: &Path, results: &Results) {
        let mut parts = self.0.lock();
        let part = parts
            .entry(out.into())
            .or_insert_with(|| ReportPart { files: ReportFiles::new(out), results: results.clone() });
        part.results.clone_from(results);
        part.files.on(Event::AttemptRecorded(results));
    }

    pub fn is_empty(&self) -> bool {
        self.0.lock().is_empty()
    }

    /// Each target's folder and results.
    pub fn all(&self) -> Vec<(PathBuf, Results)> {
        self.0.lock().iter().map(|(out, part)| (out.clone(), part.results.clone())).collect()
    }

    pub fn merged(&self) -> Merged {
        let located = |(out, mut results): (PathBuf, Results)| {
            locate_evidence(&mut results, &out);
            results
        };
        Merged::new(self.all().into_iter().map(located).collect(), Vec::new(), &[])
    }

    /// Writes every target's files a last time.
    pub fn finish(&self) -> anyhow::Result<()> {
        let parts = self.0.lock();
        parts.values().for_each(|part| part.files.on(Event::RunFinished(&part.results)));
        parts.values().find_map(|part| part.files.error()).map_or(Ok(()), Err)
    }
}
