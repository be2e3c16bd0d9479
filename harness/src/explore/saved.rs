//! The files of the suites that show findings. No file is ever replaced that this run did not write.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use unkind_core::chart::word;
use unkind_core::explore::Nodes;
use unkind_core::explore::own_cluster::config_text;
use unkind_core::results::{ProbeResult, Results};
use unkind_core::suite::slug;

use crate::report;

pub struct SavedSuites {
    folder: PathBuf,
    /// The names in it of our own kind configs.
    pub configs: HashMap<Nodes, String>,
    /// By the probe's name.
    written: HashMap<String, PathBuf>,
}

impl SavedSuites {
    pub fn new(out: &Path) -> Self {
        let folder = out.join("suites");
        let stems = [(Nodes::AsGiven, "one-node"), (Nodes::TwoWorkers, "two-workers")];
        let configs = stems.map(|(nodes, stem)| (nodes, free_name(&folder, stem, &config_text(nodes)))).into();
        Self { folder, configs, written: HashMap::new() }
    }

    /// Where they go, and where the steps run, so that their paths are the same.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Moves away those of an earlier run, with its reports.
    pub fn make_room(&self, run: &Results) -> Result<()> {
        report::earlier::set_aside(&self.folder.with_file_name(""), run).map(drop)
    }

    /// Brings the files up to date with the rows, and gives each of those its `rerun`.
    pub fn write(&mut self, rows: &mut [ProbeResult]) -> Result<()> {
        for row in rows {
            let Some(suite) = &row.suite else {
                // Its flaw has been cleared, or has turned out to be another probe's.
                self.written.remove(&row.name).map(fs::remove_file).transpose()?;
                continue;
            };
            let free = || self.folder.join(free_name(&self.folder, &slug(&row.name), suite));
            let path = self.written.entry(row.name.clone()).or_insert_with(free);
            report::replace(path, suite.as_bytes())?;
            row.rerun = Some(format!("unkind run {}", word(&path.to_string_lossy())));
            for (nodes, name) in self.configs.iter().filter(|(_, name)| suite.contains(*name)) {
                let config = self.folder.join(name);
                if config.symlink_metadata().is_err() {
                    report::replace(&config, config_text(*nodes).as_bytes())?;
                }
            }
        }
        Ok(())
    }
}

/// `STEM.yaml`, or else `STEM-2.yaml` and so on: the first that is not there, or holds this very text.
fn free_name(folder: &Path, stem: &str, text: &str) -> String {
    let is_free = |stem: &str| {
        let path = folder.join(format!("{stem}.yaml"));
        path.symlink_metadata()
            .map_or(true, |file| file.is_file() && fs::read(path).is_ok_and(|held| held == text.as_bytes()))
    };
    crate::numbered(stem, is_free) + ".yaml"
}

#[cfg(test)]
mod tests {
    use unkind_core::results::Status;

    use super::*;

    #[test]
    fn a_saved_suite_gets_the_cluster_that_it_failed_on() {
        let out = tempfile::tempdir().unwrap();
        let mut saved = SavedSuites::new(out.path());
        for (nodes, name) in saved.configs.clone() {
            let text = format!("{{version: 1, name: s, cluster: {{config: {name}}}, steps: [{{name: i, run: x}}]}}");
            let row = ProbeResult::new("drain", "", "none", Status::Finding, String::new());
            saved.write(&mut [ProbeResult { suite: Some(text.clone()), ..row }]).unwrap();
            let path = saved.folder().join("drain.yaml");
            let suites = crate::suite_files::parse(&text, &path, &Default::default()).unwrap();
            assert_eq!(suites[0].cluster.config, unkind_core::explore::own_cluster::config(nodes));
        }
    }

    #[test]
    fn a_file_of_the_users_is_left_alone_and_ours_follows_its_row() {
        let out = tempfile::tempdir().unwrap();
        let path = |name: &str| out.path().join("suites").join(name);
        ["drain.yaml", "two-workers.yaml"].iter().for_each(|name| report::replace(&path(name), b"mine").unwrap());
        let mut saved = SavedSuites::new(out.path());
        let mut rows = [ProbeResult::new("drain", "", "none", Status::Finding, String::new())];
        for text in ["first", "config: two-workers-2.yaml"] {
            rows[0].suite = Some(text.into());
            saved.write(&mut rows).unwrap();
            assert_eq!(fs::read_to_string(path("drain-2.yaml")).unwrap(), text);
        }
        assert!(rows[0].rerun.as_ref().unwrap().ends_with("drain-2.yaml") && path("two-workers-2.yaml").exists());
        rows[0].suite = None;
        saved.write(&mut rows).unwrap();
        assert!(!path("drain-2.yaml").exists());
        assert_eq!(["drain.yaml", "two-workers.yaml"].map(|name| fs::read_to_string(path(name)).unwrap()), ["mine"; 2]);
    }
}
