//! Fetching the dependencies that a chart lacks, into a copy, since the chart itself is the user's.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use walkdir::WalkDir;

use super::helm::DOWNLOAD;
use super::package::real_path;
use super::yaml;
use crate::program::Program;

/// The URLs of the repositories that Helm must have been told of.
pub fn repositories(chart: &Path) -> Vec<String> {
    let mut urls: Vec<_> = sources(chart).filter(|url| url.starts_with("http")).collect();
    urls.sort();
    urls.dedup();
    urls
}

/// Gives the copy, which is under `scratch`.
pub async fn build_in_copy(chart: &Path, scratch: &Path) -> Result<PathBuf> {
    let copy = copy(chart, scratch)?;
    let build = |helm: Program| helm.args(["dependency", "build"]).arg(&copy).timeout(DOWNLOAD).output();
    let (built, urls) = (build(Program::new("helm")).await, repositories(chart));
    if built.is_ok() || urls.is_empty() {
        return built.map(|_| copy);
    }
    // With a Chart.lock, Helm knows only repositories that were added, and the user's list is not ours to add to.
    let helm = || {
        let helm = Program::new("helm").env("HELM_REPOSITORY_CONFIG", scratch.join("repositories.yaml"));
        helm.env("HELM_REPOSITORY_CACHE", scratch.join("cache"))
    };
    for (url, number) in urls.iter().zip(1..) {
        helm().args(["repo", "add", &format!("dependency-{number}"), url]).timeout(DOWNLOAD).output().await?;
    }
    build(helm()).await?;
    Ok(copy)
}

/// It lies as deep as the chart, so that a dependency at `file://../common` has a place for its link.
fn copy(chart: &Path, scratch: &Path) -> Result<PathBuf> {
    let mirrored = |path: &Path| scratch.join("root").join(path.strip_prefix("/").unwrap_or(path));
    let entries = WalkDir::new(chart).follow_links(true).into_iter();
    for entry in entries.filter_entry(|entry| entry.file_name() != ".git") {
        let entry = entry.context("could not copy the chart")?;
        match entry.file_type().is_dir() {
            true => fs::create_dir_all(mirrored(entry.path()))?,
            false => drop(fs::copy(entry.path(), mirrored(entry.path()))?),
        }
    }
    for relative in local_dependencies(chart).filter(|path| path.is_relative()) {
        let link = real_path(&mirrored(chart).join(&relative))?;
        if link.starts_with(scratch) && !link.exists() {
            fs::create_dir_all(link.parent().unwrap_or(scratch))?;
            std::os::unix::fs::symlink(chart.join(relative), link)?;
        }
    }
    Ok(mirrored(chart))
}

/// Those at `file://`, by their paths from the chart.
pub fn local_dependencies(chart: &Path) -> impl Iterator<Item = PathBuf> {
    sources(chart).filter_map(|url| url.strip_prefix("file://").map(PathBuf::from))
}

/// The `repository` of each dependency.
fn sources(chart: &Path) -> impl Iterator<Item = String> {
    let files = ["Chart.yaml", "requirements.yaml"].map(|name| yaml::read(&chart.join(name)).unwrap_or_default());
    let all = files.into_iter().flatten().flat_map(|file| file["dependencies"].as_array().cloned().unwrap_or_default());
    all.filter_map(|dependency| dependency["repository"].as_str().map(String::from))
}
