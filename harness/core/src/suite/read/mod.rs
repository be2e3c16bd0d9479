//! From the text of a file to suites.

mod cluster;
mod faults;
mod field;
mod images;
mod matrix;
mod scenarios;
mod steps;
mod variables;
mod yaml;

use std::cell::Cell;
use std::collections::{BTreeSet, HashMap};
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use field::{Field, Names, Source, Table};
use variables::Variables;

use super::problem::{At, quoted};
use super::{Invalid, Overrides, Problem, Suite, limits};

const KEYS: &[&str] = &[
    "version",
    "name",
    "matrix",
    "env",
    "cluster",
    "images",
    "setup",
    "steps",
    "teardown",
    "healthy",
    "scenarios",
    "repeat",
    "known_failure",
];

/// Reads a suite held in memory, as if it were saved as `file`. A matrix gives one suite for each variant.
pub fn parse(text: &str, file: &Path, overrides: &Overrides) -> Result<Vec<Suite>, Invalid> {
    let outcome = document(text, file, overrides);
    if outcome.problems.is_empty() { Ok(outcome.suites) } else { Err(Invalid::new(outcome.problems)) }
}

#[derive(Default)]
pub(super) struct Outcome {
    /// Known even when there are problems, so that a clash with another file is reported along with them.
    pub name: Option<(String, At)>,
    /// Of no use unless `problems` is empty.
    pub suites: Vec<Suite>,
    pub problems: BTreeSet<Problem>,
}

pub(super) fn document(text: &str, file: &Path, overrides: &Overrides) -> Outcome {
    let source = Source::new(file);
    let mut outcome = Outcome::default();
    if let Some((root, size)) = source.document(text)
        && let Some(top) = source.field("the suite", &root).mapping().filter(|top| is_this_format(*top))
    {
        top.allow("the suite", KEYS);
        outcome.name = top.require("name", "my-app").and_then(|field| Some((field.name()?, field.node.at)));
        let name = outcome.name.as_ref().map_or("", |(name, _)| name);
        outcome.suites = variants(top, name, size, file, overrides);
    }
    outcome.problems = source.into_problems();
    outcome
}

/// The keys of another format would each be reported as unknown, and bury the one problem that matters.
fn is_this_format(top: Table<'_>) -> bool {
    if let (Some(field), None) = (top.get("apiVersion"), top.get("steps")) {
        field.flag("this is a manifest, a chart or a kind config, not a suite; `unkind init` writes a suite");
        return false;
    }
    let Some(field) = top.require("version", "1") else { return true };
    match field.text().map(str::trim) {
        None | Some("1" | "1.0") => true,
        Some(other) => {
            field.flag(format_args!(
                "this unkind reads suite format 1, not {}; write `version: 1`, or upgrade unkind for a newer format",
                quoted(other)
            ));
            false
        }
    }
}

fn variants(top: Table<'_>, name: &str, size: yaml::Size, file: &Path, overrides: &Overrides) -> Vec<Suite> {
    let folder = folder_of(file);
    let steps = steps::read(top);
    let healthy = steps::health(top);
    let matrix = matrix::read(top, &folder, size);

    let room = Cell::new(limits::ALL_VARIANTS_BYTES);
    let mut configs = cluster::Configs::new(&folder, overrides);
    let mut scenarios_by_nodes = HashMap::new();
    let mut names = Names::default();
    let mut suites = Vec::new();
    for variant in matrix.variants() {
        let variables = Variables::read(top, &variant, &room);
        let images = top.list("images", |item| images::read(item, &variables, &folder));
        let cluster = cluster::read(top, &variables, &mut configs);
        let nodes = cluster.as_ref().map(|cluster| cluster.config.nodes.clone());
        let scenarios = scenarios_by_nodes.entry(nodes).or_insert_with_key(|nodes| {
            scenarios::read(top, &faults::Targets { steps: &steps, nodes: nodes.as_deref() })
        });
        let Some(cluster) = cluster else { continue };
        let name = variant.name(name);
        if let Some(field) = top.get("matrix") {
            names.claim(&name, field, "variant");
        }
        suites.push(Suite {
            name,
            file: file.to_owned(),
            folder: folder.clone(),
            variant: variant.values(),
            env: variables.into_env(),
            cluster,
            images,
            setup: steps.setup.clone(),
            steps: steps.main.clone(),
            teardown: steps.teardown.clone(),
            healthy: healthy.clone(),
            scenarios: scenarios.clone(),
        });
    }
    suites
}

fn folder_of(file: &Path) -> PathBuf {
    let file = std::path::absolute(file).unwrap_or_else(|_| file.to_owned());
    let folder = file.parent().unwrap_or(&file);
    fs::canonicalize(folder).unwrap_or_else(|_| folder.to_owned())
}

/// As much of a file as a suite may hold, and one byte more.
pub(super) fn head_of(file: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(file)?.take(limits::FILE_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

pub(super) fn text_of(file: &Path) -> Result<String, Problem> {
    let bytes = head_of(file).map_err(|error| Problem::new(file, None, format!("cannot read this file: {error}")))?;
    if bytes.len() > limits::FILE_BYTES {
        return Err(Problem::new(file, None, field::too_large()));
    }
    String::from_utf8(bytes).map_err(|error| {
        let good = String::from_utf8_lossy(&error.as_bytes()[..error.utf8_error().valid_up_to()]);
        let column = good.chars().rev().take_while(|c| *c != '\n').count() as u32 + 1;
        let at = At { line: good.matches('\n').count() as u32 + 1, column };
        Problem::new(file, Some(at), "not UTF-8 text; save the file as UTF-8")
    })
}

/// The top-level keys of a file and their text. Where the YAML is broken, those that start a line.
pub(super) fn outline(text: &str) -> Vec<(String, String)> {
    if let Ok(tree) = yaml::parse(text) {
        let source = Source::new(Path::new(""));
        let tops = tree.documents.iter().filter_map(|root| source.field("", root).mapping());
        let pair = |field: Field<'_>| (field.key.to_owned(), field.text().unwrap_or_default().to_owned());
        return tops.flat_map(Table::fields).map(pair).collect();
    }
    let unquote = |text: &str| text.trim().trim_matches(['"', '\'']).to_owned();
    let pairs =
        text.lines().filter(|line| !line.starts_with([' ', '\t', '#', '-'])).filter_map(|line| line.split_once(':'));
    pairs.map(|(key, rest)| (unquote(key), unquote(rest.split('#').next().unwrap_or(rest)))).collect()
}
