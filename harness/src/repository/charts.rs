//! The charts in a folder, and how they depend on each other.

use std::path::{Path, PathBuf};

use anyhow::Result;
use unkind_core::chart::objects::is_object;
use walkdir::{DirEntry, WalkDir};

use crate::chart::{local_dependencies, real_path, yaml};

pub fn is_chart(path: &Path) -> bool {
    path.join("Chart.yaml").is_file()
}

pub fn is_library(path: &Path) -> bool {
    yaml::read(&path.join("Chart.yaml")).is_ok_and(|documents| documents.iter().any(|chart| chart["type"] == "library"))
}

/// Whether it is a folder of charts. One with manifests or a kustomization of its own is a target itself.
pub fn holds_charts(path: &Path) -> bool {
    let is_installable = |file: PathBuf| {
        let is_yaml = file.extension().is_some_and(|extension| extension == "yaml" || extension == "yml");
        file.file_stem().is_some_and(|stem| stem.eq_ignore_ascii_case("kustomization"))
            || (is_yaml && yaml::read(&file).is_ok_and(|documents| documents.iter().any(is_object)))
    };
    let mut files = path.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    path.is_dir() && !is_chart(path) && !files.any(is_installable) && !under(path).is_empty()
}

/// At any depth, less the subcharts inside them.
pub fn under(folder: &Path) -> Vec<PathBuf> {
    let is_visible = |entry: &DirEntry| entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".");
    let mut entries = WalkDir::new(folder).sort_by_file_name().into_iter().filter_entry(is_visible);
    let mut charts = Vec::new();
    while let Some(entry) = entries.next() {
        let Some(chart) = entry.ok().filter(|entry| is_chart(entry.path())) else { continue };
        if chart.file_type().is_dir() {
            entries.skip_current_dir();
        }
        charts.push(chart.into_path());
    }
    charts
}

/// The chart, those that it names by `file://`, those that they name, and so on. All are absolute, as `chart` is.
pub fn with_dependencies(chart: &Path) -> Vec<PathBuf> {
    let (mut all, mut read) = (vec![chart.to_owned()], 0);
    while let Some(chart) = all.get(read).cloned() {
        for dependency in local_dependencies(&chart).filter_map(|path| real_path(&chart.join(path)).ok()) {
            if !all.contains(&dependency) {
                all.push(dependency);
            }
        }
        read += 1;
    }
    all
}

/// The charts beside a library chart that depend on it.
pub fn users_of(library: &Path) -> Result<Vec<PathBuf>> {
    let real = real_path(library)?;
    let beside = library.parent().filter(|parent| library.file_name().is_some() && parent.is_dir());
    let uses_it = |chart: &PathBuf| real_path(chart).is_ok_and(|chart| with_dependencies(&chart)[1..].contains(&real));
    Ok(under(beside.unwrap_or(&real.with_file_name(""))).into_iter().filter(uses_it).collect())
}
