//! Reading the samples that the user has named, or finding the project's own.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use unkind_core::chart::objects::is_object;
use unkind_core::chart::samples::{self, SampleFile};
use unkind_core::chart::{Input, Place, Rendered, Software};
use unkind_core::evidence::Object;
use walkdir::WalkDir;

use super::package::{is_yaml_or_json, real_path};
use super::yaml;

/// Where projects keep samples, the likeliest first. A bundle has them in its ClusterServiceVersion.
const FOLDERS: [&str; 6] = ["config/samples", "bundle/manifests", "examples", "example", "samples", "config/manifests"];
/// How far above the target the project's top may be, and how many files of a folder are read.
const MOST_LEVELS: usize = 4;
const MOST_FILES: usize = 500;
const LARGEST_FILE: u64 = 2 << 20;

/// Each has a name of its own.
pub fn read(named: &[PathBuf], target: &Path, software: &Software) -> Result<Vec<Rendered>> {
    let mut samples = Vec::new();
    for path in named {
        samples.extend(read_named(path, software).with_context(|| format!("--sample {}", path.display()))?);
    }
    if named.is_empty() && target.exists() {
        samples = find(&real_path(target)?, software);
    }
    let mut names = HashSet::new();
    for sample in &mut samples {
        sample.release.name = crate::numbered(&sample.release.name, |name| names.insert(name.to_owned()));
    }
    Ok(samples)
}

fn read_named(path: &Path, software: &Software) -> Result<Vec<Rendered>> {
    ensure!(path.exists(), "there is nothing at that path");
    let mut candidates = Vec::new();
    for file in if path.is_dir() { files_in(path) } else { vec![path.into()] } {
        candidates.extend(candidates_in(&file)?);
    }
    let samples = samples::all(&candidates, software);
    ensure!(!samples.is_empty(), "it holds no custom resource; give other manifests with --setup");
    Ok(samples)
}

/// Those of the nearest folder that has any.
fn find(target: &Path, software: &Software) -> Vec<Rendered> {
    if !software.current.objects.iter().any(|object| object.kind() == "CustomResourceDefinition") {
        return Vec::new();
    }
    let top = target.ancestors().position(|folder| folder.join(".git").exists()).unwrap_or(MOST_LEVELS);
    let levels = target.ancestors().take(top.min(MOST_LEVELS) + 1);
    let folders = levels.flat_map(|level| FOLDERS.map(|folder| level.join(folder))).filter(|folder| folder.is_dir());
    let chosen = |folder: PathBuf| {
        // What cannot be read is a template, or is meant for something else.
        let candidates: Vec<_> = files_in(&folder).iter().flat_map(|file| candidates_in(file)).flatten().collect();
        samples::chosen(&candidates, software)
    };
    folders.map(chosen).find(|samples| !samples.is_empty()).unwrap_or_default()
}

fn files_in(folder: &Path) -> Vec<PathBuf> {
    let is_shown =
        |entry: &walkdir::DirEntry| entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".");
    let entries = WalkDir::new(folder).sort_by_file_name().into_iter().filter_entry(is_shown).flatten();
    let is_small = |path: &PathBuf| path.metadata().is_ok_and(|file| file.is_file() && file.len() <= LARGEST_FILE);
    entries
        .map(walkdir::DirEntry::into_path)
        .filter(|path| is_yaml_or_json(path))
        .filter(is_small)
        .take(MOST_FILES)
        .collect()
}

fn candidates_in(file: &Path) -> Result<Vec<SampleFile>> {
    let documents = yaml::read(file)?.into_iter().filter(is_object).map(Object::from);
    let objects: Vec<Object> =
        documents.filter(|object| !object.name().is_empty() && object.kind() != "Kustomization").collect();
    if let Some(bundle) = objects.iter().find(|object| object.kind() == "ClusterServiceVersion") {
        let examples = Some(bundle.text("/metadata/annotations/alm-examples")).filter(|text| !text.is_empty());
        let examples: Vec<Value> = serde_json::from_str(examples.unwrap_or("[]")).context("in alm-examples")?;
        let candidate =
            |example: Value| SampleFile { input: Input::Text(example.to_string()), objects: vec![example.into()] };
        return Ok(examples.into_iter().filter(is_object).map(candidate).collect());
    }
    let input = Input::File(Place::Path(real_path(file)?));
    Ok(Vec::from_iter((!objects.is_empty()).then_some(SampleFile { input, objects })))
}
