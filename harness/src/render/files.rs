//! A chart's files, read into memory so that copies can be made and the original is never written to.

use std::io::Read;
use std::path::{Component, Path};

use anyhow::{Context, Result, ensure};
use unkind_core::render::ChartFiles;

/// Helm's own limit for a chart that is unpacked.
const MAX_BYTES: u64 = 100 << 20;

pub fn read(chart: &Path) -> Result<ChartFiles> {
    let mut reader = FileReader { files: ChartFiles::new(), bytes_left: MAX_BYTES };
    let read = if chart.is_dir() { reader.folder(chart) } else { reader.archive(&std::fs::read(chart)?, None) };
    read.with_context(|| format!("could not read the chart {}", chart.display()))?;
    Ok(reader.files)
}

pub fn write<'a>(files: impl IntoIterator<Item = (&'a String, &'a Vec<u8>)>, folder: &Path) -> Result<()> {
    for (name, bytes) in files {
        let path = folder.join(name);
        std::fs::create_dir_all(path.parent().unwrap_or(folder))?;
        std::fs::write(&path, bytes).with_context(|| format!("could not write {}", path.display()))?;
    }
    Ok(())
}

struct FileReader {
    files: ChartFiles,
    bytes_left: u64,
}

impl FileReader {
    fn folder(&mut self, folder: &Path) -> Result<()> {
        let ignored = std::fs::read_to_string(folder.join(".helmignore")).unwrap_or_default();
        let rules = ignored.lines().map(str::trim).filter(|rule| !rule.is_empty() && !rule.starts_with(['#', '!']));
        let rules: Vec<_> = rules.chain([".git", "templates/.?*"]).collect();
        let is_kept = |entry: &walkdir::DirEntry| {
            let path = entry.path().strip_prefix(folder).unwrap_or(entry.path());
            !rules.iter().any(|rule| is_ignored_by(rule, path, entry.file_type().is_dir()))
        };
        for entry in walkdir::WalkDir::new(folder).min_depth(1).follow_links(true).into_iter().filter_entry(is_kept) {
            let entry = entry?;
            if entry.file_type().is_file() {
                let name = entry.path().strip_prefix(folder)?.to_string_lossy().into_owned();
                self.add(name, std::fs::File::open(entry.path())?)?;
            }
        }
        Ok(())
    }

    /// `charts` is the folder that a subchart's archive lies in.
    fn archive(&mut self, bytes: &[u8], charts: Option<&str>) -> Result<()> {
        for entry in tar::Archive::new(flate2::read::GzDecoder::new(bytes)).entries()? {
            let entry = entry?;
            let path = entry.path()?.into_owned();
            ensure!(
                path.components().all(|part| matches!(part, Component::Normal(_))),
                "{} leaves its archive",
                path.display()
            );
            let path = path.to_string_lossy();
            if let Some((top, inner)) = path.split_once('/').filter(|_| entry.header().entry_type().is_file()) {
                self.add(charts.map_or_else(|| inner.into(), |charts| format!("{charts}/{top}/{inner}")), entry)?;
            }
        }
        Ok(())
    }

    fn add(&mut self, name: String, file: impl Read) -> Result<()> {
        let mut bytes = Vec::new();
        self.bytes_left -= file.take(self.bytes_left).read_to_end(&mut bytes)? as u64;
        ensure!(self.bytes_left > 0, "it is larger than the limit of {} MiB", MAX_BYTES >> 20);
        match name
            .rsplit_once('/')
            .filter(|(folder, file)| folder.rsplit('/').next() == Some("charts") && file.ends_with(".tgz"))
        {
            Some((charts, _)) => self.archive(&bytes, Some(charts))?,
            None => drop(self.files.insert(name, bytes)),
        }
        Ok(())
    }
}

/// As Helm reads a line of .helmignore: one with a slash is for the whole path, and any other for the name.
fn is_ignored_by(rule: &str, path: &Path, is_folder: bool) -> bool {
    let pattern = rule.trim_end_matches('/');
    let subject = if pattern.contains('/') { path } else { Path::new(path.file_name().unwrap_or_default()) };
    let options = glob::MatchOptions { require_literal_separator: true, ..glob::MatchOptions::new() };
    (is_folder || !rule.ends_with('/'))
        && glob::Pattern::new(pattern.trim_start_matches('/'))
            .is_ok_and(|pattern| pattern.matches_path_with(subject, options))
}
